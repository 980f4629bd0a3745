"""Composes a text from its parts."""

import re

from toolgym.tasks.dice import Dice

_CHOICE = re.compile(r"\[([^\[\]]*)\]")


def worded(dice: Dice, template: str, **facts: object) -> str:
    """Picks one way for each `[this|that]`, and fills in the facts. `{Topic}` is `{topic}` with a capital."""
    capitals = {name.capitalize(): str(value).capitalize() for name, value in facts.items()}
    return _CHOICE.sub(lambda choice: dice.pick(choice[1].split("|")), template).format(**facts, **capitals).strip()


def figures(dice: Dice) -> dict[str, int]:
    """Returns the numbers that any text may use, so that a thread's messages agree on them."""
    return {"few": dice.between(3, 9), "many": dice.between(12, 88), "number": dice.between(1_000, 9_999)}
