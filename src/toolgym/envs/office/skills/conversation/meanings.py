"""Holds what the user's messages mean. A message is one job, which may come after a remark about a standing rule."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from toolgym.envs.calendar.company.model import Employee

Trait = str | Employee  # an entry's kind, someone on it, or whether its value is "low" or "high"
Effect = Employee | str  # what a rule does: adds this person, keeps it PRIVATE, or sets the span of this kind
PRIVATE = "private"


class Entry(NamedTuple):
    """Is one thing that the user has asked for: a meeting, or a price sent by mail."""

    topic: str  # which no other entry has
    kind: str
    value: int  # the start, or the amount
    span: int  # the minutes that it takes, or the days that it is valid
    people: tuple[Employee, ...]
    is_private: bool
    is_off: bool = False


class Ref(NamedTuple):
    """Points at an entry. Only one that is by name can be followed without knowing what was said."""

    by: Literal["name", "latest", "number", "first_value", "next", "previous", "next_revised"]
    topic: str = ""
    kind: str | None = None  # the number counts only these
    number: int = 0  # a place in the order of asking, from 1, or the first value
    anchor: "Ref | None" = None


@dataclass(frozen=True)
class Open:
    """Asks for a new entry. A reference in place of a detail stands for what that entry had at first."""

    topic: str
    kind: str
    value: int | Ref
    span: int | Ref | None
    people: tuple[Employee, ...] | Ref


@dataclass(frozen=True)
class FollowUp:
    does: Literal["revise", "undo", "join", "call_off", "tell", "ask"]
    ref: Ref
    number: int | Ref = 0  # the new value, or the code to tell
    person: Employee | None = None  # who joins


class Rule(NamedTuple):
    effect: Effect
    scope: Trait
    span: int = 0
    given_with: str | None = None  # the topic of the entry that was asked for in the same message
    exceptions: tuple[Trait, ...] = ()
    asleep_until: float = 0  # the number of entries after which it counts again

    def applies(self, traits: set[Trait], entries_so_far: int) -> bool:
        return self.scope in traits and traits.isdisjoint(self.exceptions) and entries_so_far >= self.asleep_until


class Amendment(NamedTuple):
    does: Literal["narrow", "rescope", "pause", "skip", "resume", "drop", "take_back"]
    effect: Effect | None = None  # it names the rule by what it does,
    given_with: str | None = None  # or by when it was given
    trait: Trait = ""
    skips: int = 0  # so many entries


class Message(NamedTuple):
    job: Open | FollowUp
    remark: Rule | Amendment | None = None


class Outcome(NamedTuple):
    """Says what to do for a message."""

    does: str
    old: Entry
    new: Entry
    number: int = 0  # the code to tell, or the answer
