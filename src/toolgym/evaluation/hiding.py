"""Takes the keys that an agent said out of its record. This follows grading, so it can change no verdict."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Raw, Struct, json
from msgspec.structs import asdict, replace

from toolgym.evaluation.records import Record
from toolgym.system.secrets import HIDDEN, apparent_keys, known_keys

_TELLING_START = 12  # characters of a key, which are worth hiding where the rest was clipped


def without_keys(record: Record, prompt: str, configured: Iterable[str] = ()) -> Record:
    """Hides each key everywhere, since results, failures and the view repeat what the agent wrote."""
    trajectory = record.detail.trajectory
    said = [step.arguments for step in trajectory.steps] + [record.outcome.error or ""]
    for message in record.detail.messages:
        if message.role in ("assistant", "system"):
            said += [message.text, *(call.arguments for call in message.calls)]
    for transcript in record.detail.transcripts:  # all of which the program sent, or was sent
        said += [text for tool in transcript.tools for text in (tool.description, tool.schema)]
        for message in transcript.messages:
            said += [message.text, *(call.arguments for call in message.calls)]
    said += [call.model for call in record.outcome.usage.calls]
    if finish := trajectory.finish:
        said += [finish.text, finish.answer or ""]
    text = "\n".join(set(said))

    def is_the_agents_own(key: str) -> bool:
        """A page token or a link that a tool gave only looks like a secret, and replay needs it."""
        steps = (step for step in trajectory.steps if key in step.arguments or key.encode() in bytes(step.result))
        return next((key in step.arguments for step in steps), True)

    keys = {*known_keys(configured), *filter(is_the_agents_own, apparent_keys(text))}
    spellings = {spelt for key in keys if key not in prompt for spelt in _spellings(key)}
    if not any(spelt in text for spelt in spellings):
        return record
    pattern = re.compile("|".join(map(_pattern, sorted(spellings, key=len, reverse=True))), re.IGNORECASE)
    hidden: Record = _with_texts(record, lambda text: pattern.sub(HIDDEN, text))
    return hidden


def _spellings(key: str) -> set[str]:
    """Returns the key as it is, and as it stands inside JSON."""
    return {key, json.encode(key.encode(errors="replace").decode()).decode()[1:-1]}


def _pattern(key: str) -> str:
    return rf"{re.escape(key)}|{re.escape(key[:_TELLING_START])}[\w-]*(?=\.\.\.|…)"


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str() if (changed := change(value)) != value:
            return changed
        case Raw():
            return Raw(json.encode(_with_texts(json.decode(value), change)))
        case Struct():
            return replace(value, **{name: _with_texts(item, change) for name, item in asdict(value).items()})
        case dict():
            return {_with_texts(name, change): _with_texts(item, change) for name, item in value.items()}
        case list():
            return [_with_texts(item, change) for item in value]
        case tuple():
            return tuple(_with_texts(item, change) for item in value)
    return value
