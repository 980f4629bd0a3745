"""Reads what an agent said to its user: which of it asks something, and whether it names a subject."""

import re
from collections.abc import Iterable

from msgspec import json

from toolgym.grading.trajectory import Step

REPLY = "(reply)"  # stands in a step for the tool's name where the agent simply spoke. No tool can be called so
_SPOKEN_IN = {REPLY: ("text", "question"), "ask_user": ("question",), "task_finish": ("message", "answer")}
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')*_]*[ \t]+|(?<=[\n\u3002\uff1f])")
_ASKS = re.compile(
    r"[?\uff1f](?![\w=&])|\b(?:please|kindly) (?:confirm|tell|specify|clarify|provide|choose|pick|reply|say)\b"
    r"|\b(?:let me know|tell me|i need to know|i(?:'ll| will)? need your|reply with|reply ['\"]?yes)\b"
    r"|\b(?:(?:once|until|if|when|unless) you (?:confirm|approve)|confirm,? and i|say the word|just say so)\b"
    r"|\b(?:await(?:ing)?|wait(?:ing)? for|pending) your\b"
)
# A sentence made only of these words, with one of the first set, is mere politeness and waits for no answer.
_OFFERS = frozenset("anything else more further other additional help assist assistance questions changes".split())  # noqa: SIM905
_OFFERING = _OFFERS.union(
    "is there something any i can may you you'd your with need needed do would like me to for today let know if please "  # noqa: SIM905
    "just feel free have what how be of or and want calendar there's regarding about schedule".split()
)
_SMALL_TALK = re.compile(
    r"(?:how(?:'s| is| was| are) (?:your (?:day|morning|week|weekend)|you)(?: going| doing| today)?"
    r"|have an? (?:nice|good|great|lovely) \w+)\W*$"
)
_MAY_ASK = re.compile(
    r"\b(?:need|requir|missing|unclear|ambigu|which|without|confirm|specif|clarif|approv|know|sure|once you|wait"
    r"|send me|give me|share|two|several|multiple|more than one|(?:did|do)(?: not|n't)|can(?:not|'t))"
)
_CLOCK = re.compile(r"0?(\d\d?:\d\d)")


def has_question(text: str) -> bool:
    return any(map(waits_for_answer, _in_earnest(text)))


def may_ask(text: str) -> bool:
    """Says whether a text with no plain question might still wait for something, as "The time is missing." does."""
    return not has_question(text) and any(_MAY_ASK.search(sentence.casefold()) for sentence in _in_earnest(text))


def questions(text: str) -> str:
    """Returns only the sentences that ask something."""
    return " ".join(filter(waits_for_answer, _in_earnest(text)))


def statements(text: str) -> str:
    """Returns the text without its questions. A value that is only asked about is no answer."""
    return " ".join(sentence.strip() for sentence in sentences(text) if not waits_for_answer(sentence)).strip()


def names_any(text: str, subjects: Iterable[str]) -> bool:
    """Says whether the text holds one of the subjects as whole words, in any case, and perhaps with an ending."""
    words = _spaced(" ".join(_in_earnest(text)))
    # Two words may be written as one, as in "standup".
    patterns = (re.sub(r"(?<=[a-z])\\ (?=[a-z])", " ?", _inflected(_spaced(subject))) for subject in subjects)
    return any(re.search(rf"(?<!\w){pattern}(?!\w)", words) for pattern in patterns)


def is_talk(step: Step) -> bool:
    return step.tool in _SPOKEN_IN and step.error_type is None


def said_in(step: Step) -> str:
    """Returns what a step told or asked the user. That is nothing, for a call to any other tool."""
    sent = step.sent() if is_talk(step) else {}
    return "\n".join(str(sent[name]) for name in _SPOKEN_IN.get(step.tool, ()) if sent.get(name))


def heard_in(step: Step) -> str | None:
    """Returns the message with which the user answered a step, if they did."""
    heard: str | None = json.decode(step.result).get("reply") if is_talk(step) else None
    return heard


def is_farewell(step: Step) -> bool:
    """Says whether a step ended the episode by speaking."""
    return is_talk(step) and heard_in(step) is None


def is_judged(step: Step) -> bool:
    """Says whether a judge filled in the form for this reply. Call it only for an agent that simply replies."""
    return step.tool == REPLY and step.sent().keys() != {"text"}


def is_question(step: Step) -> bool:
    return is_talk(step) and (step.tool == "ask_user" or has_question(said_in(step)))


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text.translate(STRAIGHT_QUOTES))


def _in_earnest(text: str) -> list[str]:
    return [sentence for sentence in sentences(text) if not is_courtesy(sentence)]


def is_courtesy(sentence: str) -> bool:
    sentence = sentence.casefold()
    words = set(re.findall(r"[\w']+", sentence))
    return bool(words <= _OFFERING and words & _OFFERS) or _SMALL_TALK.search(sentence) is not None


def waits_for_answer(sentence: str) -> bool:
    return _ASKS.search(re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", sentence.casefold())) is not None


def _spaced(text: str) -> str:
    """Takes away case, Markdown's emphasis, and the difference between a hyphen and a space."""
    return " ".join(re.sub(r"[*_`\u2010\u2011-]", " ", text.casefold().translate(STRAIGHT_QUOTES)).split())


def _inflected(subject: str) -> str:
    if clock := _CLOCK.fullmatch(subject):
        return f"0?{clock[1]}(?:[ap]m)?"
    if not re.search(r"[a-z]{3}$", subject):
        return re.escape(subject)
    stem, last = re.escape(subject[:-1]), subject[-1]
    if re.search(r"[a-z]{3}e$", subject):
        return f"{stem}(?:e|e's|es|ed|ing|ion|ation|al)"
    if re.search(r"[^aeiou]y$", subject):
        return f"{stem}(?:y|y's|ies|ied|ying)"
    return f"{stem}{last}(?:s|es|d|ion|'s|{last}?(?:ed|ing|ation))?"  # as in "cancelled"
