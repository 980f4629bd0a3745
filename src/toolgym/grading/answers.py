"""Asks for the answer to a question, and compares the one given with the right one."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, get_args

from toolgym.errors import clip
from toolgym.grading import answer_values
from toolgym.grading.answer_reading import Request, committed, has_rival
from toolgym.grading.answer_words import Span, Word, without_markup, words_of
from toolgym.grading.checks import plain
from toolgym.grading.facts import Where
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Failure, Kind

AnswerKind = Literal["number", "time", "emails", "list", "text"]


class Answers:
    """Asks for this answer in task_finish. `kind` says how an answer is read and compared."""

    def __init__(self, expected: object, kind: AnswerKind) -> None:
        if kind not in get_args(AnswerKind):
            raise ValueError(f"'{kind}' is no kind of answer. Use number, time, emails, list or text")
        self.expected = ", ".join(map(str, expected)) if isinstance(expected, list) else str(expected)
        self.kind = kind
        self._wanted: set[Hashable] = set()
        if kind in ("list", "text"):
            listed = map(str, expected) if isinstance(expected, list) else _items(self.expected)
            items = listed if kind == "list" else [self.expected]
            self._wanted = {phrase for item in items if (phrase := _phrase(item))}
        else:
            self._wanted = {span.value for span in self._spans(without_markup(self.expected), "")} - {None}
        if kind == "number" and not self._wanted:
            self._wanted = set(map(Fraction, re.findall(r"\d+", self.expected)))  # as in the id T-104
        if not self._wanted or (kind == "time" and any(isinstance(value, str) for value in self._wanted)):
            raise ValueError(f"'{self.expected}' holds no answer of the kind '{self.kind}'")

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        return AnswerPasses(Where(f"'{self.expected}'", lambda answer: self._accepts(answer, ending.request)))(ending)

    def _accepts(self, answer: str, request: str) -> bool:
        if plain(answer) == plain(self.expected) or (self.kind == "list" and _items(answer) == _items(self.expected)):
            return True
        words, asked = self._words(answer, request), Request(self._words(request, request))
        if self.kind in ("list", "text"):
            if self._wanted == {"no"}:  # any negation agrees with it
                words = [word for word in words if word.role != "not"]
            if has_rival(words, asked):
                return False
        several = self.kind in ("emails", "list") or len(self._wanted) > 1
        return committed(words, asked, several=several) == self._wanted

    def _words(self, text: str, request: str) -> list[Word]:
        text = without_markup(text)
        return words_of(text, self._spans(text, request))

    def _spans(self, text: str, request: str) -> Iterable[Span]:
        match self.kind:
            case "number":
                return answer_values.numbers(text, request)
            case "time":
                return answer_values.times(text, like=min(self._wanted, key=str, default=None))
            case "emails":
                return answer_values.emails(text)
        return answer_values.phrases(text, map(str, self._wanted))


@dataclass(frozen=True)
class AnswerPasses:
    """Asks for an answer in task_finish that passes this test."""

    wanted: Where

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        answer, wanted = ending.answer, f"the answer {self.wanted.description}"
        if answer is None:
            yield Failure(Kind.UNFINISHED, wanted if ending.reads_words else f"{wanted} in task_finish", "no answer")
        elif not self.wanted.test(answer):
            yield Failure(Kind.WRONG_ANSWER, wanted, f"'{clip(answer)}'")


def _items(text: str) -> set[str]:
    return {plain(item) for item in re.split(r"[,;\n]", text.strip("[]")) if item.strip()}


def _phrase(text: str) -> str:
    return plain(without_markup(text)) or plain(text)
