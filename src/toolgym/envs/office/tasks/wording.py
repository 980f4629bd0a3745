"""Composes wording from parts. In a template, `[a|b|]` stands for "a", "b" or nothing, and such choices may nest."""

import re

from toolgym.tasks.dice import Dice

_INNERMOST_CHOICE = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]")


def composed(template: str, dice: Dice) -> str:
    """Makes each choice in a template. Brackets with no bar in them are plain text."""
    choices = 1
    while choices:
        template, choices = _INNERMOST_CHOICE.subn(lambda choice: dice.pick(choice[1].split("|")), template)
    return template


def spellings(template: str) -> set[str]:
    """Returns every text that a template can give."""
    if not (choice := _INNERMOST_CHOICE.search(template)):
        return {template}
    before, after = template[: choice.start()], template[choice.end() :]
    return {text for option in choice[1].split("|") for text in spellings(before + option + after)}
