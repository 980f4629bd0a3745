"""Reads Gmail's search syntax, and finds the messages that match."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from toolgym.authoring import invalid
from toolgym.envs.mail.state.letter import spaced_words
from toolgym.envs.mail.state.mailbox import BINS, DRAFT, INBOX, SENT, UNREAD, Mailbox, Message, Position, as_of

_PST = timezone(timedelta(hours=-8))
_MOST_TOKENS = 200
_TOKEN = re.compile(r'[(){}]|-(?=\S)|[A-Za-z_0-9]+:(?=[^\s)}])|"[^"]*"?|[^\s(){}"]+')
_WORD_FIELDS = ("from", "to", "cc", "bcc", "subject", "filename", "rfc822msgid")
_OTHER_OPERATORS = ("label", "in", "is", "has", "category", "after", "before", "newer", "older")
_OPERATORS = {f"{name}:" for name in (*_WORD_FIELDS, *_OTHER_OPERATORS, "newer_than", "older_than")}
_ALIASES = {"drafts": DRAFT, "bin": "TRASH", "primary": "CATEGORY_PERSONAL"}
_UNIT_SECONDS = {"h": 3_600, "d": 86_400, "m": 30 * 86_400, "y": 365 * 86_400}


class Filter(NamedTuple):
    test: Callable[[Message], bool]
    places: Sequence[int] | None = None  # on the shelf, of all the messages that might pass. None is anywhere


def search(
    box: Mailbox,
    query: str,
    now: int,
    *,
    label_ids: Iterable[str] = (),
    with_bins: bool = False,
    start: Position | None = None,
    until: int | None = None,
) -> Iterator[Message]:
    """Gives the matches that have arrived by now, or by `until`, newest first. It reads only the rarest term's."""
    reader = _Reader(box, query, now)
    test, places = _all_of([*map(reader.has_label, label_ids), *reader.terms("", "")])
    with_bins = with_bins or reader.names_a_bin
    newest = as_of(until or now)
    for message in box.newest_first(max(start or newest, newest), places):
        if (with_bins or BINS.isdisjoint(message.labels)) and test(message):
            yield message


class _Reader:
    def __init__(self, box: Mailbox, query: str, now: int) -> None:
        self._box, self._now, self.names_a_bin = box, now, False
        straight = query.replace("\u201c", '"').replace("\u201d", '"')
        self._tokens = _TOKEN.findall(re.sub(r"(?<!\S)-(?!\S)", "", straight))[::-1]  # a lone hyphen negates nothing
        if len(self._tokens) > _MOST_TOKENS:
            raise invalid("q", f"a query may have {_MOST_TOKENS} words and signs.", reason="invalidArgument")

    def terms(self, operator: str, closing: str) -> list[Filter]:
        """Reads up to the closing bracket. OR binds tighter than a space, and a bracket may be left open."""
        choices: list[list[Filter]] = []
        joins = False
        while self._tokens and (token := self._tokens.pop()) != closing:
            if token in ("OR", "|"):
                joins = bool(choices)
            elif token != "AND" and (term := self._term(token, operator)):
                if not joins:
                    choices.append([])
                choices[-1].append(term)
                joins = False
        return [_any_of(choice) for choice in choices]

    def has_label(self, label_id: str) -> Filter:
        self.names_a_bin |= label_id in BINS
        return Filter(lambda message: label_id in message.labels, self._box.shelf.places_of("label", label_id))

    def _term(self, token: str, operator: str) -> Filter | None:
        if token in ("(", "{"):
            terms = self.terms(operator, ")" if token == "(" else "}")
            return (_all_of if token == "(" else _any_of)(terms) if terms else None
        if token == "-" and self._tokens:
            named_a_bin, term = self.names_a_bin, self._term(self._tokens.pop(), operator)
            self.names_a_bin = named_a_bin
            return term and _none_of(term)
        if token.lower() in _OPERATORS and self._tokens:
            return self._term(self._tokens.pop(), token.lower()[:-1])
        return self._value(operator, token.strip('"'))

    def _value(self, operator: str, value: str) -> Filter | None:
        match operator, value.lower():
            case "after" | "newer" | "before" | "older", _:
                return self._dated(_instant(value), later=operator in ("after", "newer"))
            case "newer_than" | "older_than", _:
                return self._dated(self._now - _seconds(value), later=operator == "newer_than")
            case "has", "attachment":
                return Filter(lambda message: bool(message.letter.attachments))
            case "has", "userlabels" | "nouserlabels" as wanted:
                unlabelled = Filter(lambda message: message.labels.isdisjoint(self._box.labels))
                return unlabelled if wanted == "nouserlabels" else _none_of(unlabelled)
            case "in", "anywhere" | "all" as where:
                self.names_a_bin |= where == "anywhere"
                return Filter(lambda message: True)
            case "in", "archive":
                return _none_of(_any_of([self.has_label(each) for each in (INBOX, SENT, DRAFT)]))
            case "is", "read":
                return _none_of(self.has_label(UNREAD))
            case "label" | "in" | "is" | "has" | "category", name:
                return self.has_label(self._label_id(name))
            case "rfc822msgid", _:
                exact, near = value.strip("<>"), self._phrase(operator, value)
                return Filter(lambda message: message.letter.message_id == exact, near.places if near else None)
            case "from" | "to" | "cc" | "bcc", "me":
                return self._phrase(operator, self._box.owner.email)
        return self._phrase(operator, value)

    def _label_id(self, name: str) -> str:
        """A hyphen may stand for a space or a slash in a label's name."""
        for label in self._box.labels.values():
            if re.sub("[ /]", "-", label.name.lower()) == re.sub("[ /]", "-", name):
                return label.id
        return self._box.label_named(_ALIASES.get(name, name)) or f"CATEGORY_{name.upper()}"

    def _phrase(self, field: str, text: str) -> Filter | None:
        phrase = spaced_words(text)
        if phrase.isspace():
            return None
        rarest = min((self._box.shelf.places_of(field, word) for word in phrase.split()), key=len)
        return Filter(lambda message: phrase in message.letter.searchable[field], rarest)

    def _dated(self, instant: int, *, later: bool) -> Filter:
        first_earlier = self._box.shelf.first_from(as_of(instant - 1))
        if later:
            return Filter(lambda message: message.time >= instant, range(first_earlier))
        return Filter(lambda message: message.time < instant, range(first_earlier, len(self._box.shelf.by_id)))


def _all_of(filters: Sequence[Filter]) -> Filter:
    if len(filters) == 1:
        return filters[0]
    known = [each.places for each in filters if each.places is not None]
    if spans := [places for places in known if isinstance(places, range)]:
        known.append(range(max(span.start for span in spans), min(span.stop for span in spans)))
    return Filter(lambda message: all(each.test(message) for each in filters), min(known, key=len, default=None))


def _any_of(filters: Sequence[Filter]) -> Filter:
    if len(filters) == 1:
        return filters[0]
    known = [each.places for each in filters if each.places is not None]
    places = sorted(set().union(*known)) if len(known) == len(filters) else None
    return Filter(lambda message: any(each.test(message) for each in filters), places)


def _none_of(unwanted: Filter) -> Filter:
    return Filter(lambda message: not unwanted.test(message))


def _instant(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,12}", text):
        return int(text)
    for form in ("%Y/%m/%d", "%m/%d/%Y"):
        try:
            return int(datetime.strptime(text.replace("-", "/"), form).replace(tzinfo=_PST).timestamp())
        except ValueError:
            continue
    problem = f"'{text[:40]}' is not a date. Write 2027/03/01, or seconds since 1970."
    raise invalid("q", problem, reason="invalidArgument")


def _seconds(text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,6})([hdmy])", text.lower())):
        raise invalid("q", f"'{text[:40]}' is not an age. Write 6h, 2d, 3m or 1y.", reason="invalidArgument")
    return int(found[1]) * _UNIT_SECONDS[found[2]]
