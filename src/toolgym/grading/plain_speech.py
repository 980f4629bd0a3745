"""Tells whether a sentence keeps to the words of a request, and so can do nothing but answer it."""

import re
from collections.abc import Collection, Hashable, Iterator
from datetime import date, time
from itertools import pairwise

from toolgym.grading import answer_values
from toolgym.grading.answer_reading import Request
from toolgym.grading.answer_words import EDGE, Span, Word

# These may stand in an answer to any request.
_NEUTRAL_TEXT = """done ok okay sure finished found find see show checked looked list listed calendar event session
meeting occurrence instance people person guest attendee invitee individual colleague email address minute hour
time date start begin scheduled going go ahead happen take place during period range window inclusive
through from until day altogether overall combined according one access edit write writer owner editor permission
able needsaction response responded replied answered"""
_NEUTRAL_WORDS = frozenset(_NEUTRAL_TEXT.split())
_NEUTRAL_STEMS = frozenset(Word(text, "word").stem for text in _NEUTRAL_WORDS)
# These may also stand in a sentence that explains an answer. None of them can weaken it.
_EXPLAINING_TEXT = """cancelled canceled deleted skipped excluded left out moved usual regular slot originally series
weekly recurring note accepted declined tentative tentatively read-only view-only view read reader reference else
everyone group expanded merged block busy free marked overlap overlapping counted once happy help"""
_EXPLAINING_STEMS = frozenset(Word(text, "word").stem for text in _EXPLAINING_TEXT.split())
_ZONE = re.compile(r"UTC|GMT|[A-Z]{1,2}[ESD]T|[A-Z][a-z]+/[A-Za-z/]+")
_PAST = re.compile(r"[a-z]{3,}ed|was|were")


class PlainSpeech:
    def __init__(self, text: str, words: list[Word], *, zones_matter: bool) -> None:
        """Takes a request as text and as words. Where `zones_matter`, naming one changes what a time means."""
        self.request, self._moments, self._zones_matter = Request(words), moments(text), zones_matter
        self._spellings = _NEUTRAL_WORDS | {word.text.lower() for word in words}
        if any(_PAST.fullmatch(word.text) for word in words):  # "Who changed it?" "It was changed by Ana."
            self._spellings |= {"was"}
        self._stems = _NEUTRAL_STEMS | self.request.stems
        if ("end", "of") in self.request.pairs:  # "at the end of Thursday" doesn't ask when anything ends
            self._stems -= {"end"}
        if self._stems & {"end", "last", "latest"}:
            self._stems -= {"start", "begin"} - self.request.stems
        if self._stems & {"first", "next"}:
            self._stems |= {"first", "next"}
        self._denied = {stem for stems in _denied(words) for stem in stems}
        self._reversing = self._denied & {"reply", *self.request.negated}

    def holds_for(self, words: list[Word], also: Collection[str] = ()) -> bool:
        """Says whether the words add nothing to the request: no other subject, tense, bound or negation."""
        denials = list(_denied(words))
        if any(not stems or stems[0] not in self._denied for stems in denials):
            return False
        if not denials and any(word.stem in self._reversing for word in words):
            return False  # "Ana has replied", where the request asks who has not
        pairs = pairwise([*words, EDGE])
        return all(word.text.lower() in also or self._adds_nothing(word, after) for word, after in pairs)

    def only_explains(self, words: list[Word], also: Collection[str] = ()) -> bool:
        """Says whether each word is the request's, a date or a time, or one that can only explain."""
        if any(word.role in ("not", "bound", "except") for word in words):
            return self.holds_for(words, also)
        known = self._stems | _EXPLAINING_STEMS
        strange = (word.text for word in words if word.role == "word" and word.stem not in known)
        return all(text.lower() in also or _ZONE.fullmatch(text) or moments(text) for text in strange)

    def _adds_nothing(self, word: Word, after: Word) -> bool:
        text = word.text.lower()
        if word.role in ("doubt", "choice", "except", "equals") or text in ("+", "%", "/"):
            return False
        if word.role == "bound":
            return after.role != "value" and (text in self._spellings or self._is_requests_moment(after))
        if text == "by" and isinstance(after.value, date | time):
            return False
        if word.role != "value" and _PAST.fullmatch(text):
            return text in self._spellings
        if _ZONE.fullmatch(word.text):
            return not self._zones_matter
        return word.role != "word" or word.stem in self._stems or self._is_requests_moment(word)

    def _is_requests_moment(self, word: Word) -> bool:
        named = moments(word.text)
        return bool(named) and named <= self._moments


def moments_in(text: str) -> list[Span]:
    return [span for like in (date(2000, 1, 1), time()) for span in answer_values.times(text, like)]


def moments(text: str) -> set[Hashable]:
    """Returns the days of the year and the times of day that a text names, however it spells them."""
    found = (span.value for span in moments_in(text))
    return {(value.month, value.day) if isinstance(value, date) else value for value in found}


def _denied(words: list[Word]) -> Iterator[list[str]]:
    """Gives the two telling words that follow each negation."""
    for index, word in enumerate(words):
        if word.role == "not":
            yield [later.stem for later in words[index + 1 : index + 8] if later.role == "word"][:2]
