"""Describes what the notes of a trail can say. Each of these is the meaning of one planted sentence."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Way(Enum):
    """Says where the next note is, and by what it is told from the others with its title."""

    MAIL_FROM = auto()
    MAIL_FOR_AMOUNT = auto()
    ANSWER_FROM = auto()
    MEETING_BY = auto()
    MEETING_ON = auto()
    MEETING_IN = auto()
    MEETING_IN_BOOKED_ROOM = auto()


MAILS = (Way.MAIL_FROM, Way.MAIL_FOR_AMOUNT)
MEETINGS = (Way.MEETING_BY, Way.MEETING_ON, Way.MEETING_IN, Way.MEETING_IN_BOOKED_ROOM)


@dataclass(frozen=True)
class Clue:
    """Describes a person, a day, a room or an amount without stating it."""

    words: str
    kind: str  # names the method of `Follower` that works it out
    details: tuple[Any, ...] = ()  # that method's arguments, which are all in the words


@dataclass(frozen=True)
class Pointer:
    way: Way
    title: str
    clue: Clue


@dataclass(frozen=True)
class Number:
    value: str
    is_current: bool


@dataclass(frozen=True)
class Retraction:
    """Takes back the correction before it."""


@dataclass(frozen=True)
class Cover:
    """Names a stand-in for the next time that the trail leads to someone."""

    absent: str
    stand_in: str


@dataclass(frozen=True)
class Swap:
    """Says that two people have traded their days on a rota."""

    one: str
    other: str
