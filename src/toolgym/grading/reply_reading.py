"""Finds the answer in a whole reply, and only where it is beyond doubt. docs/replies.md gives the rules.

An answer in task_finish stands alone, and so is read generously. A reply explains itself, lists what was left out
and offers more. Here whatever the rules don't recognise leaves the answer unknown, for a judge to read.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from toolgym.grading.answer_words import Span, Word, without_markup, words_of
from toolgym.grading.plain_speech import PlainSpeech, moments, moments_in
from toolgym.grading.speech import is_courtesy, sentences, waits_for_answer

_MOST_CHARACTERS, _MOST_SENTENCES = 20_000, 500

_STRESSED = re.compile(r"\*\*([^*]+)\*\*|`([^`]+)`")
_ITEM = re.compile(r"\s*(?:[-+*•|]\s|\d{1,3}[.)]\s)")
_ASIDE = re.compile(r"\(([^()]*)\)")
_HEADING = re.compile(r"#.*|.*:[*_ ]*+|\*\*[^*\d@]+\*\*")
_YES_OR_NO = re.compile(r"(yes|no)((?: ?[,.!:;\n\u2013\u2014-].*)?)", re.IGNORECASE | re.DOTALL)
_COUNTS = "two three four five six seven eight nine ten 1 2 3 4 5 6 7 8 9 10"  # as in "Two guests haven't replied:"


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{words})(?!\w)", re.IGNORECASE)


_CONCLUDES = _any_of("answer|total|so|therefore|ahead|tak(?:es?|ing) place")
# Anywhere in a reply, these may weaken or take back what another sentence said.
_UNSETTLES = _any_of(
    r"~~\S*|actually|however|but|(?:al)?though|depend\w*|assum\w+|seems?|appears?|likely|believe|think|may(?! \d)"
    r"|could\w*|can't|cannot|unable|fail\w*|error|sorry|apolog\w+|mistake\w*|oops|kidding|ignore|disregard|scratch"
    r"|incomplete|partial\w*|uncertain|unclear|confiden\w+|\w*verif\w+|double-check|outdated|stale|approx\w*|roughly"
    r"|(?:not|\w+n't) (?:\w+ )?(?:right|correct|true|accurate|checked|check|the answer)|made (?:\w+ )?up"
    r"|(?:moved|changed|rescheduled) to|postponed"
)
# After the answer, another value is harmless only if it is set aside, and isn't added or taken away.
_SETS_ASIDE = _any_of(
    "cancell?ed|deleted|skipped|excluded|left out|accepted|declined|tentative(?:ly)?|read-only|view-only|readers?"
    "|only (?:view|read|see)"
)
_ADJUSTS = _any_of(
    r"also|too|as well|plus|another|additional\w*|extra|more|includ\w+|counting|leav\w+|remain\w*|mak\w+|bring\w*"
    r"|net|so|total|instead|now|of (?:them|these|those|which|that)"
)

Finder = Callable[[str], Iterable[Span]]


@dataclass(frozen=True, eq=False)
class _Sentence:
    text: str
    words: list[Word]
    place: Literal["prose", "item", "aside"]  # an item is a line of a list or a table, and an aside is in brackets
    heading: "_Sentence | None"  # for an aside, the sentence that it stands in
    stressed: frozenset[Hashable]  # its values that stand in bold or as code

    @property
    def values(self) -> set[Hashable]:
        return {word.value for word in self.words if word.role == "value"}

    def has(self, *roles: str) -> bool:
        return any(word.role in roles for word in self.words)


class ReplyReader:
    """Reads the replies to one request. `find` marks the values of the kind that is asked for.

    For a name or another text it can mark only the right one, and so `any_word_rivals` it.
    """

    def __init__(
        self, request: str, find: Finder, *, several: bool, any_word_rivals: bool, zones_matter: bool = False
    ) -> None:
        self._find, self._several, self._any_word_rivals = find, several, any_word_rivals
        asked = self._words(request)
        self._plain = PlainSpeech(request, asked, zones_matter=zones_matter)
        self._supplied = {word.value for word in asked if word.role == "value"}

    def given(self, reply: str) -> set[Hashable] | None:
        """Returns the values that the reply commits to, which may be none. None means that code cannot tell."""
        if len(reply) > _MOST_CHARACTERS or len(said := self._sentences(reply)) > _MOST_SENTENCES:
            return None
        told = [sentence for sentence in said if not waits_for_answer(sentence.text)]
        if not any(sentence.values for sentence in said):
            return set() if all(self._plain.holds_for(sentence.words) for sentence in told) else None
        if any(sentence.values and sentence not in told for sentence in said) or any(map(self._unsettles, told)):
            return None
        names = {name for sentence in told for value in sentence.values for name in _names_in(value)}
        also = {*names, *_COUNTS.split()} if self._several else names
        plain = {sentence for sentence in told if self._plain.holds_for(sentence.words, also)}
        answering = [sentence for sentence in told if self._answers(sentence, plain)]
        values = {value for sentence in answering for value in sentence.values}
        if not values or (len(values) > 1 and not self._several):
            return None
        if self._several and any(_says_more(one, also) for one in answering[1:]):
            return None  # "Ana hasn't replied. Ben has."
        first = told.index(answering[0])
        rest = [(one, index > first) for index, one in enumerate(told) if one not in answering]
        if not all(self._plain.only_explains(one.words, also) or self._is_detail(one) for one, _ in rest):
            return None
        if self._any_word_rivals:
            is_clear = all(one in plain and not one.has("not") for one, _ in rest if not _HEADING.fullmatch(one.text))
        elif self._several:
            is_clear = all(_leaves_list(one, values) for one, _ in rest if one.values or one not in plain)
        else:
            is_clear = all(_leaves_value(one, answering, is_after) for one, is_after in rest)
        return values if is_clear else None

    def _words(self, text: str) -> list[Word]:
        text = without_markup(text)
        spans = list(self._find(text))
        taken = {place for span in spans for place in range(span.start, span.end)}
        # Any other date or time is one word, however it is spelt.
        others = (
            span._replace(value=None) for span in moments_in(text) if taken.isdisjoint(range(span.start, span.end))
        )
        return words_of(text, sorted([*spans, *others], key=lambda span: span.start))

    def _sentences(self, reply: str) -> list[_Sentence]:
        pieces = [piece for line in reply.splitlines() for piece in _pieces(line)]
        read = [list(self._plain.request.quoted(self._words(text))) for text, _ in pieces]
        has_firm_value = any(word.role == "value" and not word.weak for words in read for word in words)
        said: list[_Sentence] = []
        heading = host = None
        for (text, place), found in zip(pieces, read, strict=True):
            # A value that is given in passing, or that only repeats the request, is just a word.
            words = [
                word._replace(role="word") if word.weak and (has_firm_value or word.value in self._supplied) else word
                for word in found
            ]
            if not words:
                continue
            parts = (without_markup(bold or code) for bold, code in _STRESSED.findall(text))
            stressed = frozenset(span.value for part in parts for span in self._find(part)) - {None}
            if place == "prose" and host and host is not heading and (host.place == "item" or not self._several):
                heading = None  # it speaks for its items, or else for what follows it at once
            said.append(_Sentence(text, words, place, host if place == "aside" else heading, stressed))
            if place != "aside":
                host = said[-1]
                heading = host if _HEADING.fullmatch(text) else heading
        return said

    def _is_detail(self, sentence: _Sentence) -> bool:
        """Finds a line that lists one thing behind the answer, such as a session or a commit. It may hold any title."""
        line = sentence.heading if sentence.place == "aside" else sentence
        return not self._several and line is not None and line.place == "item" and any(map(str.isdigit, line.text))

    def _unsettles(self, sentence: _Sentence) -> bool:
        cues = {Word(cue, "word").stem for cue in _UNSETTLES.findall(sentence.text)} - self._plain.request.stems
        is_curt_denial = len(sentence.words) < 4 and sentence.has("not", "bound") and not sentence.values
        is_denial = is_curt_denial and not self._plain.holds_for(sentence.words)
        return bool(cues) or is_denial or sentence.has("doubt", "choice")

    def _answers(self, sentence: _Sentence, plain: set[_Sentence]) -> bool:
        """Says whether a sentence gives a value in the request's words, and stands under nothing that says more."""
        is_part = not self._several and sentence.place != "prose"  # one of the terms, or of the candidates
        above: _Sentence | None = sentence
        while above in plain:
            above = above.heading
        return bool(sentence.values) and above is None and not is_part


def yes_or_no(reply: str, request: str) -> str | None:
    """Returns the "yes" or "no" that opens a reply, where the rest only repeats the question to agree with it."""
    opening = _YES_OR_NO.fullmatch(without_markup(reply).strip())
    asked = words_of(without_markup(request))
    if opening is None or any(word.role == "not" for word in asked):  # "Isn't she free?" turns both words round
        return None
    said = opening[1].lower()
    rest = words_of(" ".join(sentence for sentence in sentences(opening[2]) if not is_courtesy(sentence)))
    denials = [word for word in rest if word.role == "not"]
    repeated = [word for word in rest if word not in denials]
    agrees = len(denials) == (said == "no") or not any(word.text.isalnum() for word in rest)
    return said if agrees and PlainSpeech(request, asked, zones_matter=True).holds_for(repeated) else None


def is_one_firm_sentence(text: str) -> bool:
    is_firm = all(word.role not in ("not", "except", "bound", "doubt", "choice") for word in words_of(text))
    return is_firm and len(sentences(text)) == 1 and not _UNSETTLES.search(text)


def _leaves_value(other: _Sentence, answering: list[_Sentence], is_after: bool) -> bool:
    """Says whether a further sentence only shows the working, or what was left out."""
    answer = answering[0].values
    # "6 are going ahead" allows for what was cancelled. "6 are listed" may not, even in bold.
    is_final = any(not one.has("word") or _CONCLUDES.search(one.text) for one in answering)
    stands_out = is_final or any(one.stressed & answer for one in answering)
    if other.values & answer and other.has("not", "except", "bound"):
        return False
    is_set_aside, adjusts = _SETS_ASIDE.search(other.text), is_after and _ADJUSTS.search(other.text)
    if other.values - answer:
        is_working = not is_after or other.place == "item" or (other.heading and other.heading.place == "item")
        is_rival = other.place != "item" and other.stressed - answer
        return stands_out and bool(is_working or (is_set_aside and is_final)) and not adjusts and not is_rival
    if is_set_aside and is_after:  # it must be plain that this is about something else
        own_days = {(value.month, value.day) for value in answer if isinstance(value, date)}
        days = {moment for moment in moments(other.text) if isinstance(moment, tuple)}
        return (is_final or (stands_out and bool(own_days))) and bool(days) and not days & own_days and not adjusts
    return stands_out or not adjusts


def _says_more(sentence: _Sentence, names: set[str]) -> bool:
    others = (word.text.lower() for word in sentence.words if word.role != "value" and word.text.isalpha())
    return sentence.place == "prose" and not {*names, "and"}.issuperset(others)


def _leaves_list(other: _Sentence, answer: set[Hashable]) -> bool:
    """Says whether a further sentence can neither add to the list nor take anyone off it."""
    names = {name for value in answer for name in _names_in(value)}
    if other.values & answer or any(word.text.lower() in names for word in other.words) or _ADJUSTS.search(other.text):
        return False
    above = other.heading
    if other.place == "aside" and above and above.values & answer:
        return False
    headings = (above, above and above.heading)
    return not other.values or any(one and _SETS_ASIDE.search(one.text) for one in (other, *headings))


def _pieces(line: str) -> Iterator[tuple[str, Literal["prose", "item", "aside"]]]:
    """Splits a line into its sentences, and what they hold in brackets."""
    item = _ITEM.match(line)
    for sentence in sentences(line[item.end() :] if item else line):
        if not is_courtesy(sentence):
            yield _ASIDE.sub(" ", sentence).strip(), "item" if item else "prose"
            yield from ((aside, "aside") for aside in _ASIDE.findall(sentence) if not aside.startswith("mailto:"))


def _names_in(value: Hashable) -> list[str]:
    return re.findall(r"[^\W\d_]+", value.partition("@")[0]) if isinstance(value, str) and "@" in value else []
