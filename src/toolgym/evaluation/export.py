"""Writes a run out for other tools: conversations as JSONL, and one row an episode as CSV."""

import csv
from collections.abc import Iterable
from typing import Any, TextIO

from msgspec import json

from toolgym.agents.attempt import Message
from toolgym.evaluation.records import Record
from toolgym.evaluation.store import RunReader

_COLUMNS = [
    "task_id",
    "trial",
    "family",
    "variant",
    "chain",
    "passed",
    "stop",
    "error",
    "root_cause",
    "root_cause_step",
    "causes",
    "conduct",
    "steps",
    "failed_calls",
    "seconds",
    "input_tokens",
    "output_tokens",
    "prompt",
    "final_text",
]


def write_jsonl(run: RunReader, records: Iterable[Record], out: TextIO, *, with_metadata: bool) -> None:
    """OpenAI's chat format. Fine-tuning services refuse unknown keys, so the metadata is optional."""
    tools = {
        tool["name"]: {
            "type": "function",
            "function": {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]},
        }
        for tool in run.info.tools
    }
    for record in records:
        messages = list(record.detail.messages)
        while messages and messages[-1].role != "assistant":
            messages.pop()  # an example must end with what the model is to learn
        if messages:
            extra = {"metadata": record.outcome} if with_metadata else {}
            names = record.detail.tools
            offered = [tool for name, tool in tools.items() if names is None or name in names]
            out.write(
                json.encode({"messages": list(map(_chat_message, messages)), "tools": offered, **extra}).decode() + "\n"
            )


def write_csv(run: RunReader, records: Iterable[Record], out: TextIO) -> None:
    tasks, writer = run.tasks(), csv.writer(out)
    writer.writerow(_COLUMNS)
    for record in records:
        outcome, finish = record.outcome, record.detail.trajectory.finish
        task, root = tasks[outcome.task_id], next(iter(outcome.causes), None)
        row = (
            *(
                task.id,
                outcome.trial,
                task.family,
                task.variant,
                task.chain,
                int(outcome.passed),
                outcome.stop,
                outcome.error,
            ),
            *(
                root and root.name,
                root and root.step,
                " ".join(cause.name for cause in outcome.causes),
                " ".join(outcome.conduct),
            ),
            *(
                outcome.steps,
                len(outcome.call_errors),
                outcome.seconds,
                outcome.usage.input_tokens,
                outcome.usage.output_tokens,
            ),
            *(task.prompt, finish and finish.text),
        )
        writer.writerow(map(_inert, row))


def _chat_message(message: Message) -> dict[str, Any]:
    body: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.calls:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
        body |= {"content": message.text or None, "tool_calls": calls}
    if message.call_id:
        body["tool_call_id"] = message.call_id
    return body


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return ("'" if risky else "") + cell.replace("\0", "")
