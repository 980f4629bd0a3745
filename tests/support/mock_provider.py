"""A loopback stand-in for hosted models, in each provider's documented wire format."""

import json
import re
import struct
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.solutions import solution_of
from toolgym.loading.registry import load_environment

TOKENS_IN, TOKENS_OUT = 100, 10


@dataclass
class Turn:
    """A request, whatever its format."""

    prompt: str
    results: list  # of earlier calls, as text
    tools: dict  # schemas by name
    body: dict
    headers: dict


@dataclass
class Refusal:
    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)
    body: dict | str | None = None  # in place of the error, such as a reply that is odd in some way


@cache
def solutions(suite="calendar-smoke"):
    return {task.prompt: solution_of(task.id) for task in load_environment("calendar").suites.suite(suite).tasks}


def solver(turn):
    """A model that knows the smoke suite's solutions. A reply is text, a list of (name, arguments), or a Refusal."""
    return solutions()[turn.prompt][len(turn.results) : len(turn.results) + 1] or "Done."


def scripted(*replies):
    """A model that gives these replies, and then solves the task."""
    remaining = list(replies)
    return lambda turn: remaining.pop(0) if remaining else solver(turn)


def stopped(reason, usage=None, **message):
    """A Chat Completions reply with this finish reason, and exactly these fields."""
    choice = {"index": 0, "message": {"role": "assistant", "content": None, **message}, "finish_reason": reason}
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    return Refusal(200, body=body | {"provider": "Mock"})


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(body, ask, bill=None):
    said = {role: [_text(m["content"]) for m in body["messages"] if m["role"] == role] for role in ("user", "tool")}
    text, calls = ask(
        said["user"][0],
        said["tool"],
        {t["function"]["name"]: t["function"]["parameters"] for t in body.get("tools", ())},
    )
    listed = [
        {"id": key, "type": "function", "function": {"name": name, "arguments": _encoded(sent)}}
        for key, name, sent in calls
    ]
    message = {"role": "assistant", "content": text, **({"tool_calls": listed} if calls else {})}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    reply = {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "provider": "Mock",  # OpenRouter always names the one that it chose
        "choices": [choice],
        "usage": bill(body, message) if bill else usage,
    }
    return _chat_stream(reply, body.get("stream_options", {}).get("include_usage")) if body.get("stream") else reply


def _pieces(text):
    return [text[start : start + 4] for start in range(0, len(text or ""), 4)]  # of about one token


def _chat_stream(reply, with_usage):
    [choice] = reply["choices"]
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(choice["message"]["content"]))]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        parts = [call | {"function": call["function"] | {"arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in _pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [part | {"index": index}]} for part in parts]
    choices = [{"delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"delta": {}, "finish_reason": choice["finish_reason"]})
    start = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": reply["model"]}
    events = [start | {"choices": [{"index": 0, **each}]} for each in choices]
    if with_usage:
        events = [*(event | {"usage": None} for event in events), start | {"choices": [], "usage": reply["usage"]}]
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"


def _named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _responses_stream(reply):
    events = [{"type": "response.created", "response": reply | {"status": "in_progress", "output": [], "usage": None}}]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        is_call = item["type"] == "function_call"
        kind, text = (
            ("function_call_arguments", item["arguments"]) if is_call else ("output_text", _text(item["content"]))
        )
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        events += [{"type": f"response.{kind}.delta", **at, "delta": piece} for piece in _pieces(text)]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": reply})
    return _named_events(event | {"sequence_number": number} for number, event in enumerate(events))


def _responses(body, ask, bill=None):
    prompt = next((_text(item["content"]) for item in body["input"] if item.get("role") == "user"), "")
    results = [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]
    text, calls = ask(prompt, results, {tool["name"]: tool["parameters"] for tool in body.get("tools", ())})
    output = [
        {"type": "function_call", "id": f"fc_{key}", "call_id": key, "name": name, "arguments": _encoded(sent)}
        for key, name, sent in calls
    ]
    message = {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    reply = {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "completed",
        "output": output or [message],
        "usage": bill(body, output) if bill else usage,
    }
    return _responses_stream(reply) if body.get("stream") else reply


def _anthropic(body, ask, bill=None):
    blocks = [block for message in body["messages"] for block in message["content"]]
    results = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
    text, calls = ask(blocks[0]["text"], results, {tool["name"]: tool["input_schema"] for tool in body["tools"]})
    content = [{"type": "tool_use", "id": key, "name": name, "input": sent} for key, name, sent in calls] or [
        {"type": "text", "text": text}
    ]
    usage = bill(body, content) if bill else {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    message = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "usage": usage,
        **stop,
    }
    if not body.get("stream"):
        return message
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(content):
        if calls:
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in _pieces(json.dumps(block["input"]))]
        else:
            deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(text)]
        events += [
            {
                "type": "content_block_start",
                "index": index,
                "content_block": block | ({"input": {}} if calls else {"text": ""}),
            },
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return _named_events(events)


def _gemini(body, ask):
    parts = [part for content in body["contents"] for part in content["parts"]]
    results = [json.dumps(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]
    declared = [entry for tool in body["tools"] for entry in tool["functionDeclarations"]]
    text, calls = ask(
        parts[0]["text"],
        results,
        {e["name"]: e.get("parametersJsonSchema") or e["parameters_json_schema"] for e in declared},
    )
    said = [{"functionCall": {"name": name, "args": sent}} for _, name, sent in calls] or [{"text": text}]
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    return {
        "candidates": [{"content": {"role": "model", "parts": said}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def _bedrock(body, ask):
    blocks = [block for message in body["messages"] for block in message["content"]]
    results = [_text(block["toolResult"]["content"]) for block in blocks if "toolResult" in block]
    specs = [tool["toolSpec"] for tool in body["toolConfig"]["tools"] if "toolSpec" in tool]
    text, calls = ask(blocks[0]["text"], results, {spec["name"]: spec["inputSchema"]["json"] for spec in specs})
    content = [{"toolUse": {"toolUseId": key, "name": name, "input": sent}} for key, name, sent in calls]
    return {
        "output": {"message": {"role": "assistant", "content": content or [{"text": text}]}},
        "stopReason": "tool_use" if calls else "end_turn",
        "usage": {"inputTokens": TOKENS_IN, "outputTokens": TOKENS_OUT, "totalTokens": TOKENS_IN + TOKENS_OUT},
    }


def _bedrock_stream(body, ask):
    reply, events = _bedrock(body, ask), [("messageStart", {"role": "assistant"})]
    for index, block in enumerate(reply["output"]["message"]["content"]):
        at, delta = {"contentBlockIndex": index}, block
        if call := block.get("toolUse"):
            delta = {"toolUse": {"input": json.dumps(call.pop("input"))}}
            events.append(("contentBlockStart", at | {"start": block}))
        events += [("contentBlockDelta", at | {"delta": delta}), ("contentBlockStop", at)]
    events += [("messageStop", {"stopReason": reply["stopReason"]}), ("metadata", {"usage": reply["usage"]})]
    return b"".join(_aws_event(*event) for event in events)


def _aws_event(kind, payload):
    def with_checksum(data):
        return data + struct.pack(">I", zlib.crc32(data))

    fields = {b":message-type": b"event", b":event-type": kind.encode()}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    content = headers + json.dumps(payload).encode()
    return with_checksum(with_checksum(struct.pack(">II", len(content) + 16, len(headers))) + content)


_FORMATS = {
    "/converse-stream": _bedrock_stream,
    "/openai/deployments/mock/chat/completions": _chat,
    "/converse": _bedrock,
    "/v1/chat/completions": _chat,
    "/v1/responses": _responses,
    "/v1/messages": _anthropic,
    ":generateContent": _gemini,
}


class _Refused(Exception):
    pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))

        def ask(prompt, results, tools):
            turn = Turn(prompt, results, tools, body, {name.lower(): value for name, value in self.headers.items()})
            self.server.turns.append(turn)
            reply = self.server.brain(turn)
            if isinstance(reply, Refusal):
                raise _Refused(reply)
            if isinstance(reply, list):
                return None, [(f"call_{len(results) + index}", *call) for index, call in enumerate(reply)]
            return reply, []

        answer = next((answer for path, answer in _FORMATS.items() if self.path.partition("?")[0].endswith(path)), None)
        try:
            if answer is None:
                raise _Refused(Refusal(404))
            self._send(200, answer(body, ask, self.server.bill) if self.server.bill else answer(body, ask), {})
        except _Refused as refused:
            [refusal] = refused.args
            error = {"error": {"code": refusal.status, "message": refusal.message}}
            self._send(refusal.status, error if refusal.body is None else refusal.body, refusal.headers)

    def _send_in_chunks(self, stream):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in re.split(rb"(?<=\n\n)", stream.encode()):  # the last is empty, which ends the reply
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
            if self.server.pause:
                self.wfile.flush()
                time.sleep(self.server.pause)

    def _send(self, status, reply, headers):
        if self.server.pause is not None and isinstance(reply, str):
            self._send_in_chunks(reply)
            return
        data = reply if isinstance(reply, bytes) else _encoded(reply).encode()
        kind = "text/event-stream" if isinstance(reply, str) else "application/json"
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def mock_provider(brain=solver, bill=None, pause=None):
    """The server has `url`, `turns`, a `brain` that can be swapped, and `flags` for `toolgym eval`.

    For Anthropic's and OpenAI's formats, `bill` gives the usage of a request and its reply. With a `pause`, each
    event of a stream is a chunk of its own, sent that many seconds after the last.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.brain, server.turns, server.block_on_close = brain, [], False
        server.bill, server.pause = bill, pause
        server.handle_error = lambda *_: None  # clients are killed on purpose
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.flags = ["--model", "openai:mock", "--base-url", f"{server.url}/v1"]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
