"""how many ways the office's user has of saying things, in each split, outside the skills

A template is one spelling of a message, with names, topics, numbers, dates, case and punctuation taken out. Only one
scene of each family is counted, so that a value which the mask misses cannot pass for a new template.
"""

import re
from functools import cache
from itertools import chain
from statistics import median

from toolgym.envs.calendar.company import vocabulary as calendar_words
from toolgym.envs.calendar.time.english import DAY_NAMES, MONTH_NAMES
from toolgym.envs.office.company import vocabulary as words
from toolgym.envs.office.tasks import everyday, judgement
from toolgym.envs.office.tasks.dilemma import STANDING_INSTRUCTION, TRAIN_INSTRUCTIONS
from toolgym.envs.office.tasks.judgement.rules import CONCESSIONS
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.suites import HELD_OUT
from toolgym.envs.office.tasks.wording import spellings
from toolgym.tasks.part import family_name
from toolgym.tasks.stage import Roll

FAMILIES = {"test": [*judgement.FAMILIES, *everyday.FAMILIES]}
FAMILIES["train"] = [family for family in FAMILIES["test"] if family_name(family) not in HELD_OUT]
_INSTRUCTIONS = {"train": TRAIN_INSTRUCTIONS, "test": [STANDING_INSTRUCTION]}
_OFFICES = (*calendar_words.AMERICAN_OFFICES, *calendar_words.EUROPEAN_OFFICES, *calendar_words.FAR_OFFICES)
_NAMES = {
    name.lower()
    for names in (
        *(calendar_words.FIRST_NAMES, calendar_words.LAST_NAMES, calendar_words.ROOM_NAMES, DAY_NAMES, MONTH_NAMES),
        *(words.OTHER_FIRST_NAMES, words.OTHER_LAST_NAMES, words.OTHER_FIRMS, words.TOPICS, words.MEETING_KINDS),
        [office.city for office in _OFFICES],
    )
    for name in names
}
_VALUES = (
    *(kind.wording.format(r"\d+") for kind in CONCESSIONS),
    r"[\w.]+@[\w.-]+",
    r"(?:half an|an|two) hours?",
    r"(?:\w+-)?\d\w*(?: min\w*)?",
    *(re.escape(name) for name in sorted(_NAMES, key=len, reverse=True)),
)
_VALUE = re.compile(rf"\b(?:{'|'.join(_VALUES)})(?:'s)?(?!\w)")


class _Listening(OfficeStage):
    """Keeps the templates of the user's answers to questions."""

    asides = ()

    def aside(self, *, train, test):
        self.asides = (*self.asides, self.worded(train=train, test=test))
        return super().aside(train=train, test=test)


@cache
def masked(template):
    """Returns a template's spellings as bare words, with "_" for each value or run of values."""
    texts = (" ".join(re.findall(r"[\w']+", text)) for text in spellings(_VALUE.sub("_", template.lower())))
    return {re.sub(r"_(?: (?:and |at |from )?_)+", "_", text) for text in texts}


def messages(family, split, scene=0):
    """Returns the masked spellings of each thing that the user may say in a scene, the request first."""
    stage = _Listening(Roll(f"wording-{scene}", "overlooked", turn=scene, split=split))
    if family in judgement.FAMILIES:
        found = family.__wrapped__(stage)
        said = [found.as_told.phrasings, found.instead.phrasings, found.go_ahead, _INSTRUCTIONS[split]]
    else:
        part = family(stage)
        said = [turn.phrasings for turn in (part, *part.follow_ups)]
    # A rule and the request after it are counted apart, and not in every pairing.
    paragraphs = ({part for each in templates for part in each.split("\n\n")} for templates in (*said, *stage.asides))
    return [set().union(*map(masked, templates)) for templates in paragraphs]


def run():
    for split in ("train", "test"):
        said = [messages(family, split) for family in FAMILIES[split]]
        requests = [request for request, *_ in said]
        sizes = [len(request) for request in requests]
        yield f"{split}: families", len(said)
        yield f"{split}: templates of all that the user says", f"{len(set().union(*chain(*said))):,}"
        yield f"{split}: templates of first requests", f"{len(set().union(*requests)):,}"
        yield f"{split}: of one family's, least and median", f"{min(sizes)}, {median(sizes):.0f}"
