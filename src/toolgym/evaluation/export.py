"""Writes a run out for other tools: conversations as JSONL, and one row an episode as CSV."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TextIO

from msgspec import Raw, json

from toolgym.agents.attempt import Message, Transcript
from toolgym.agents.usage import Usage
from toolgym.core.toolbox import function_tool
from toolgym.evaluation.records import PlannedTask, Record
from toolgym.evaluation.store import RunReader
from toolgym.system.terminal import escape_in_json

_COLUMNS: dict[str, Callable[[PlannedTask, Record], object]] = {
    "task_id": lambda task, _: task.id,
    "trial": lambda _, record: record.outcome.trial,
    "family": lambda task, _: task.family,
    "variant": lambda task, _: task.variant,
    "chain": lambda task, _: task.chain,
    "passed": lambda _, record: int(record.outcome.passed),
    "stop": lambda _, record: record.outcome.stop,
    "error": lambda _, record: record.outcome.error,
    "root_cause": lambda _, record: next((cause.name for cause in record.outcome.causes), None),
    "root_cause_step": lambda _, record: next((cause.step for cause in record.outcome.causes), None),
    "causes": lambda _, record: " ".join(cause.name for cause in record.outcome.causes),
    "conduct": lambda _, record: " ".join(record.outcome.conduct),
    "steps": lambda _, record: record.outcome.steps,
    "failed_calls": lambda _, record: len(record.outcome.call_errors),
    "seconds": lambda _, record: record.outcome.seconds,
    "input_tokens": lambda _, record: _tokens(record.outcome.usage, record.outcome.usage.input_tokens),
    "output_tokens": lambda _, record: _tokens(record.outcome.usage, record.outcome.usage.output_tokens),
    "prompt": lambda task, _: task.prompt,
    "final_text": lambda _, record: (finish := record.detail.trajectory.finish) and finish.text,
    "cost_usd": lambda _, record: _cost(record.outcome.usage),
}


def write_jsonl(run: RunReader, records: Iterable[Record], out: TextIO, *, with_metadata: bool) -> None:
    """Writes OpenAI's chat format. Fine-tuning services refuse unknown keys, so the metadata is optional."""
    tools = {tool["name"]: function_tool(tool) for tool in run.info.tools}
    for record in records:
        names = None if record.detail.call_log else record.detail.tools
        offered = [tool for name, tool in tools.items() if names is None or name in names]
        extra = {"metadata": record.outcome} if with_metadata else {}
        own = [example for transcript in record.detail.transcripts for example in _own_examples(transcript)]
        for messages, shown in own or [(list(map(_chat_message, record.detail.messages)), offered)]:
            while messages and messages[-1]["role"] != "assistant":
                messages.pop()  # an example must end with what the model is to learn
            if messages:
                example = {"messages": messages, "tools": shown, **extra}
                out.write(escape_in_json(json.encode(example).decode()) + "\n")


def _own_examples(transcript: Transcript) -> Iterator[tuple[list[dict[str, Any]], list[dict[str, Any]]]]:
    """Yields a recorded conversation as its model saw it. That takes several, if the program trimmed its history."""
    tools = [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": Raw(t.schema)}}
        for t in transcript.tools
    ]
    seen = [transcript.as_sent(exchange) for exchange in transcript.exchanges if not exchange.is_cut_short]
    for messages, following in pairwise([*seen, []]):
        if following[: len(messages)] != messages:
            yield _weighted(messages, seen), tools


def _weighted(messages: list[Message], seen: list[list[Message]]) -> list[dict[str, Any]]:
    """Gives no weight to a reply that has lost its context. "Deleted." with its calls trimmed away teaches a lie."""
    in_context = {len(earlier) - 1 for earlier in seen if messages[: len(earlier)] == earlier}
    return [
        _chat_message(message) | ({"weight": 0} if message.role == "assistant" and place not in in_context else {})
        for place, message in enumerate(messages)
    ]


def write_csv(run: RunReader, records: Iterable[Record], out: TextIO) -> None:
    tasks, writer = run.tasks(), csv.writer(out)
    writer.writerow(_COLUMNS)
    for record in records:
        task = tasks[record.outcome.task_id]
        writer.writerow(_escape_formula(cell_of(task, record)) for cell_of in _COLUMNS.values())


def _tokens(usage: Usage, count: int) -> int | None:
    return count if all(call.input_tokens for call in usage.calls) else None


def _cost(usage: Usage) -> str | None:
    return f"{usage.priced_usd:.8f}" if usage.model_calls and not usage.unpriced_calls else None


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


def _escape_formula(cell: object) -> object:
    """Puts a quote before text that starts like a formula, which a spreadsheet would otherwise run."""
    if not isinstance(cell, str):
        return cell
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return ("'" if risky else "") + cell.replace("\0", "")
