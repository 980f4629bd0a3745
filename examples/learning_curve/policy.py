"""Loads the model, and plays tasks with it."""

from pathlib import Path

import torch
from thrifty import ThriftyLlama
from transformers import AutoTokenizer
from trl.chat_template_utils import parse_response

from toolgym.integrations.chat import ChatEnv

BASE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FAMILY, LEVEL, TOOL = "keep-the-diary", 1, "events_insert"
FROZEN_LAYERS = 15  # of 30. The backward pass stops there, which saves a third of a step
MAX_TOKENS = 64  # room for one call, and not for its result
BATCH = 50

# Reads back the calls that chat_template.jinja writes.
RESPONSE_TEMPLATE = {
    "defaults": {"role": "assistant"},
    "start_anchor": "<|im_start|>assistant\n",
    "fields": {
        "tool_calls": {
            "open_pattern": r"@(?P<name>\w+)(?=\{)",
            "close_pattern": r"\n|<\|im_end\|>",
            "repeats": True,
            "content": "json",
            "transform": {"type": "function", "function": {"name": "{name}", "arguments": "{content}"}},
        },
        "content": {"close_pattern": r"<\|im_end\|>", "content": "text"},
    },
}


def load(name):
    tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL, padding_side="left")
    tokenizer.chat_template = Path(__file__).with_name("chat_template.jinja").read_text()
    tokenizer.response_template = RESPONSE_TEMPLATE
    model = ThriftyLlama.from_pretrained(name, dtype=torch.float32)
    model.model.embed_tokens.requires_grad_(False)
    model.model.layers[:FROZEN_LAYERS].requires_grad_(False)
    return model, tokenizer


def play(model, tokenizer, seeds, split, *, sample=False):
    """Plays each seed as GRPO does: the model writes one message, its calls run, and the episode ends."""
    decoding = {"do_sample": True, "temperature": 1.0, "top_k": 0} if sample else {"do_sample": False}
    episodes = []
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        envs = [ChatEnv("office", tools=[TOOL], family=FAMILY, level=LEVEL, split=split) for _ in batch]
        chats = [env.reset(seed=seed) for env, seed in zip(envs, batch, strict=True)]
        inputs = tokenizer.apply_chat_template(
            chats, tools=envs[0].tools, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        outputs = model.eval().generate(**inputs, max_new_tokens=MAX_TOKENS, **decoding)
        for env, chat, prompt, output in zip(envs, chats, inputs["input_ids"].tolist(), outputs.tolist(), strict=True):
            written = output[len(prompt) :]
            message = parse_response(tokenizer, written, prefix=prompt)
            with env:
                results = env.step(message).messages if message.get("tool_calls") else []
                ending = env.finish()
                episodes.append(
                    {
                        "task": env.task,
                        "messages": [*chat, message, *results],
                        "passed": ending.info["grade"]["passed"],
                        "grade": ending.info["grade"],
                    }
                )
    return episodes
