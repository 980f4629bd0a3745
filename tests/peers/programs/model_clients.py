"""Holds the same conversation through each API of the official clients, unstreamed and then streamed."""

import anthropic
import openai

gpt, claude = openai.OpenAI(), anthropic.Anthropic()
SCHEMA = {"type": "object", "properties": {"at": {"type": "string"}}}
LOOK = {"name": "look", "description": "Looks."}


def chat(stream):
    messages = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": f"chat {stream}"}]
    asked = {
        "model": "gpt-5",
        "messages": messages,
        "tools": [{"type": "function", "function": LOOK | {"parameters": SCHEMA}}],
    }
    if stream:
        with gpt.chat.completions.stream(**asked) as events:
            reply = events.get_final_completion()
    else:
        reply = gpt.chat.completions.create(**asked)
    [call] = reply.choices[0].message.tool_calls
    messages += [reply.choices[0].message.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": "Blue"}]
    if stream:  # as most code does, this takes for granted that every chunk has a choice
        return "".join(c.choices[0].delta.content or "" for c in gpt.chat.completions.create(**asked, stream=True))
    return gpt.chat.completions.create(**asked).choices[0].message.content


def responses(stream):
    def ask(items):
        tools = [{"type": "function", **LOOK, "parameters": SCHEMA}]
        reply = gpt.responses.create(model="gpt-5", instructions="Be brief.", input=items, tools=tools, stream=stream)
        return list(reply)[-1].response if stream else reply

    items = [{"role": "user", "content": f"responses {stream}"}]
    [call] = ask(items).output
    return ask([*items, call, {"type": "function_call_output", "call_id": call.call_id, "output": "Blue"}]).output_text


def messages(stream):
    def ask(sent):
        tools = [LOOK | {"input_schema": SCHEMA}]
        asked = {"model": "claude-haiku-4-5", "max_tokens": 99, "system": "Be brief.", "messages": sent, "tools": tools}
        if not stream:
            return claude.messages.create(**asked)
        with claude.messages.stream(**asked) as events:
            return events.get_final_message()

    sent = [{"role": "user", "content": [{"type": "text", "text": f"messages {stream}"}]}]
    [call] = ask(sent).content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "Blue"}
    return ask([*sent, {"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]).content[0].text


print(*(api(stream) for api in (chat, responses, messages) for stream in (False, True)))
