"""Reads what a file says that a value should be: the value itself, or a test such as `{contains: text}`.

Every environment reads values through this module, so that a test means the same in all of them.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from toolgym.core.document import Document, Section
from toolgym.errors import clip
from toolgym.grading.checks import folded, plain
from toolgym.grading.facts import Where
from toolgym.grading.goals import FromOld
from toolgym.grading.values import brief, same, text_of

FIRST_TESTS = frozenset({"equals", "contains", "lacks", "matches"})  # a record's own keys never hide these


def as_list(given: Any) -> Any:
    """Lets one value stand for a list of one."""
    return given if isinstance(given, list) else [given]


def parse_time(text: str) -> datetime | None:
    """Reads a time in ISO 8601, in which the hour may have one digit."""
    try:
        return datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", text.strip()))
    except ValueError:
        return None


def _rank(value: Any, *, latest: bool = False) -> tuple[str, float] | None:
    """Places a number, a date or a time on its scale. A date stands for its first moment, or its `latest`."""
    text = str(value[0] if isinstance(value, list) and len(value) == 1 else value).strip()
    with suppress(ValueError):
        return "number", float(text)
    with suppress(ValueError):
        return "time", datetime.combine(date.fromisoformat(text), time.max if latest else time.min, UTC).timestamp()
    moment = parse_time(text)
    return ("time", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if moment else None


def _bound(given: str) -> str:
    if _rank(given) is None:
        raise ValueError("a bound is a number, a date or a time, such as 30 or 2027-03-04 14:00")
    return given


_Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[_Text], BeforeValidator(as_list)]
_Items = Annotated[list[Any], BeforeValidator(as_list)]
_Bound = Annotated[str, AfterValidator(_bound)]


class Expectation(Section):
    """Tests a value in every way that is given."""

    anything: bool = Field(
        default=False, alias="any", description="With `true`, any value passes. `{}` means the same."
    )
    equals: Any = Field(default=None, description="The value must be this one.")
    oneOf: list[Any] = Field(default=[], min_length=1, description="The value must be one of these.")
    contains: Texts = Field(default=[], description="The text must hold each of these.")
    lacks: Texts = Field(default=[], description="The text must hold none of these.")
    matches: re.Pattern[str] | None = Field(
        default=None, description="A regular expression that must be found in the text."
    )
    ignoreCase: bool = Field(default=False, description="Compares text without regard to case and spacing.")
    between: tuple[_Bound, _Bound] | None = Field(
        default=None, description="The lowest and the highest value that pass."
    )
    atLeast: _Bound | None = Field(default=None, description="The lowest number, or the earliest time, that passes.")
    atMost: _Bound | None = Field(default=None, description="The highest number, or the latest time, that passes.")
    includes: _Items = Field(default=[], description="The list must have each of these items.")
    excludes: _Items = Field(default=[], description="The list must have none of these items.")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if "anything" in self.model_fields_set and (not self.anything or self.wording()):
            raise ValueError("`any: true` stands alone, since it takes every value")
        if self.between and (self.atLeast or self.atMost):
            raise ValueError("give `between`, or else `atLeast` and `atMost`")
        low, high = _rank(self.bounds[0]), _rank(self.bounds[1], latest=True)
        if low and high and (low[0] != high[0] or low > high):
            raise ValueError("give the lower bound first, and both of one kind")
        return self

    @property
    def bounds(self) -> tuple[str | None, str | None]:
        return self.between or (self.atLeast, self.atMost)

    @property
    def choices(self) -> list[list[Any]]:
        """Gives lists of values. A value must equal something in each."""
        return [*([[self.equals]] if "equals" in self.model_fields_set else []), *([self.oneOf] if self.oneOf else [])]

    def holds(self, value: Any) -> bool:
        fold: Callable[[str], str] = folded if self.ignoreCase else str
        text, items = text_of(value), [] if value is None else as_list(value)
        flags = re.IGNORECASE if self.ignoreCase else 0
        return (
            all(any(self._is(wanted, value) for wanted in options) for options in self.choices)
            and all(fold(part) in fold(text) for part in self.contains)
            and not any(fold(part) in fold(text) for part in self.lacks)
            and (self.matches is None or re.search(self.matches.pattern, text, flags) is not None)
            and all(any(self._is(wanted, item) for item in items) for wanted in self.includes)
            and not any(self._is(unwanted, item) for unwanted in self.excludes for item in items)
            and self._is_in_bounds(value)
        )

    def in_any_case(self) -> Self:
        """Returns the test for a text whose case and spacing mean nothing, such as a title or an answer."""
        return self.model_copy(update={"ignoreCase": True})

    def wording(self) -> str:
        """Says what it expects, or returns an empty text if it expects nothing."""
        parts = [" or ".join(map(brief, options)) for options in self.choices]
        lists = {"containing": self.contains, "without": [*self.lacks, *self.excludes], "including": self.includes}
        parts += [f"{word} {', '.join(map(brief, items))}" for word, items in lists.items() if items]
        bounds = zip(("at least", "at most"), self.bounds, strict=True)
        parts += [f"{word} {bound}" for word, bound in bounds if bound is not None]
        return " and ".join([*parts, f"matching /{self.matches.pattern}/"] if self.matches else parts)

    def where(self) -> Where:
        return Where(self.wording() or "anything", self.holds)

    def _is(self, wanted: Any, value: Any) -> bool:
        if self.ignoreCase and isinstance(value, str) and not isinstance(wanted, dict | list | None):
            return plain(str(wanted)) == plain(value)
        return same(wanted, value)

    def _is_in_bounds(self, value: Any) -> bool:
        if self.bounds == (None, None):
            return True
        found = _rank(value)
        low, high = _rank(self.bounds[0]) or found, _rank(self.bounds[1], latest=True) or found
        return bool(found and low and high and low[0] == found[0] == high[0] and low[1] <= found[1] <= high[1])


class FileTest(Expectation):
    """Says what one file must hold at the end. With no test, it must only have changed."""

    path: str = Field(description="The file's path.")
    absent: bool = Field(default=False, description="With `true`, the file must be gone.")
    copyOf: str | None = Field(default=None, description="Another file, whose content at the start it must have.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.absent + (self.copyOf is not None) + bool(self.wording()) > 1:
            raise ValueError("give only one of `absent`, `copyOf` and what the file must hold")
        return self


class ListChange(Section):
    """Says how a list must differ from what it was. Its other items stay, in any order."""

    add: _Items = Field(default=[], description="Items that the list must gain.")
    remove: _Items = Field(default=[], description="Items that the list must lose.")

    def wanted(self) -> FromOld:
        def from_old(old: Any) -> Where:
            kept = [item for item in as_list(old or []) if not any(same(gone, item) for gone in self.remove)]
            wanted = [*kept, *(new for new in self.add if not any(same(new, item) for item in kept))]
            return Where(brief(wanted), lambda found: _same_items(wanted, as_list(found or [])))

        return FromOld(from_old)


def _same_items(wanted: list[Any], found: list[Any]) -> bool:
    left = list(found)
    for item in wanted:
        index = next((index for index, other in enumerate(left) if same(item, other)), None)
        if index is None:
            return False
        del left[index]
    return not left


def require_plain(place: Document) -> None:
    if isinstance(place.data, dict | list):
        raise place.error(
            f"expected plain text, but found {clip(repr(place.data), 60)}. Put it in quotes if it is text"
        )


def require_no_keys(place: Document) -> None:
    """Accepts plain text, and lists of it at any depth."""
    if isinstance(place.data, list):
        for index in range(len(place.data)):
            require_no_keys(place.at(index))
    else:
        require_plain(place)


def require_only(place: Document, allowed: str, what: str) -> None:
    """Refuses a test that could never hold for this sort of value, such as `between` for a title."""
    for key in place.data:
        if key not in ("any", *allowed.split()):
            raise place.at(key).error(f"this is no test of {what}. Use {', '.join(allowed.split())} or any")


TEXT_TESTS = "equals oneOf contains lacks matches ignoreCase"
ORDER_TESTS = "equals oneOf between atLeast atMost"
_TESTS = {field.alias or name for name, field in Expectation.model_fields.items()}


def is_test(data: object) -> bool:
    """Tells a test from a value. `{}` is a test that takes anything."""
    return isinstance(data, dict) and data.keys() <= _TESTS


def is_list_change(data: object) -> bool:
    return isinstance(data, dict) and bool(data) and data.keys() <= ListChange.model_fields.keys()


def expectation(place: Document) -> Expectation:
    return place.parse(Expectation) if is_test(place.data) else Expectation(equals=place.data)


def text_test(place: Document) -> Expectation:
    """Reads a text, or a test of one. Keys can only be a test here, so a misspelt one is refused."""
    if not isinstance(place.data, dict):
        return Expectation(equals=place.parse(str))
    test = place.parse(Expectation)
    require_only(place, TEXT_TESTS, "a text")
    require_plain(place.at("equals"))
    require_no_keys(place.at("oneOf"))
    return test
