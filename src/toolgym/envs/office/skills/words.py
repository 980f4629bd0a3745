"""Holds what the skills share to word their texts."""

from collections.abc import Sequence
from typing import NamedTuple

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


class Words(NamedTuple):
    """Has a template for each split, or several to pick from. A held-out family needs none for training."""

    train: str | Sequence[str] = ""
    test: str | Sequence[str] = ""


def ordinal(number: int, spelled_up_to: int = len(_ORDINALS)) -> str:
    """Returns a word such as "third" for a small number, and a form such as "23rd" for any other."""
    if number <= spelled_up_to:
        return _ORDINALS[number - 1]
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
