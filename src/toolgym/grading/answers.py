"""Asks for the answer to a question, and compares the one given with the right one."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from fractions import Fraction
from typing import Literal, get_args

from toolgym.errors import clip
from toolgym.grading import answer_values
from toolgym.grading.answer_reading import Request, committed, has_rival
from toolgym.grading.answer_words import Span, Word, without_markup, words_of
from toolgym.grading.checks import plain
from toolgym.grading.facts import Where
from toolgym.grading.grade import Ending
from toolgym.grading.reply_reading import ReplyReader, is_one_firm_sentence, yes_or_no
from toolgym.grading.speech import has_question, statements
from toolgym.grading.trajectory import Failure, Kind, Unread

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
        wanted = Where(f"'{self.expected}'", lambda answer: self._accepts(answer, ending.request))
        return _failures(wanted, self._reads_reply, ending)

    def _reads_reply(self, reply: str, request: str) -> bool | None:
        """Says whether a whole reply gives this answer. None means that code cannot tell."""
        if plain(without_markup(reply)) == plain(self.expected):
            return True
        if self._wanted in ({"yes"}, {"no"}):
            said = yes_or_no(reply, request)
            return None if said is None else {said} == self._wanted
        mentioned = list(self._spans(without_markup(reply), request))
        if has_question(reply) and all(span.value is None for span in mentioned):
            return None if statements(reply) else False  # it may have answered, or may only be asking
        is_absent = not self._wanted <= {span.value for span in mentioned}
        if is_absent and self.kind in ("emails", "list", "text"):
            return False  # these are compared letter for letter, so no judge could find them there
        given = ReplyReader(
            request,
            lambda text: self._spans(text, request),
            several=self.kind in ("emails", "list") or len(self._wanted) > 1,
            any_word_rivals=self.kind in ("list", "text"),
            zones_matter=self.kind == "time" and not any(map(_has_zone, self._wanted)),
        ).given(reply)
        if given == self._wanted:
            return None if self.kind in ("list", "text") and self._names_an_option(reply, request) else True
        if given is None or not (is_absent or self.kind == "emails"):
            return None
        # Another value may be the right one in another unit, zone or half of the day.
        if self.kind == "time" and given:
            is_comparable = all(type(value) is date or _has_zone(value) for value in given | self._wanted)
        else:
            is_comparable = not any(span.weak and span.value in given for span in mentioned)
        return False if is_comparable else None

    def _names_an_option(self, reply: str, request: str) -> bool:
        """Finds a rival among the request's own words, as "closed" is in reply to "Is it open or closed?"."""
        options = Request(self._words(request, request)).options
        return any(word.role == "word" and word.stem in options for word in self._words(reply, request))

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
        return _failures(self.wanted, self._reads_reply, ending)

    def _reads_reply(self, reply: str, request: str) -> bool | None:
        """Passes one plain sentence that meets the test. The test is of the answer alone, so it can fail no reply."""
        if not (told := statements(reply)):
            return False
        return True if is_one_firm_sentence(told) and self.wanted.test(told) else None


def _failures(wanted: Where, reads_reply: Callable[[str, str], bool | None], ending: Ending) -> Iterator[Failure]:
    answer, reply, asked = ending.answer, ending.unread_reply, f"the answer {wanted.description}"
    is_right = reads_reply(reply, ending.request) if reply is not None else answer is not None and wanted.test(answer)
    if reply is not None and is_right is None:
        yield Unread(Kind.UNFINISHED, asked, f"no answer that code can read in '{clip(reply)}'")
    elif is_right:
        return
    elif answer is None:
        yield Failure(Kind.UNFINISHED, asked if ending.reads_words else f"{asked} in task_finish", "no answer")
    else:
        yield Failure(Kind.WRONG_ANSWER, asked, f"'{clip(answer)}'")


def _has_zone(value: Hashable) -> bool:
    return isinstance(value, datetime) and value.tzinfo is not None


def _items(text: str) -> set[str]:
    return {plain(item) for item in re.split(r"[,;\n]", text.strip("[]")) if item.strip()}


def _phrase(text: str) -> str:
    return plain(without_markup(text)) or plain(text)
