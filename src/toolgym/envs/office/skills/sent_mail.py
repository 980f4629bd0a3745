"""Checks what the mail that an agent sent says. Who got it is for other checks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from toolgym.envs.mail import Letter
from toolgym.envs.mail.state.letter import one_line, spaced_words
from toolgym.errors import clip
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Failure, Kind

_DRESSING = re.compile(r"[$*_`\"]|(?<=\d)\.00\b| (?:dollars|usd)\b|\busd ")
_IN_PLACE_OF = "not|was|previously|formerly|instead of|rather than|replacing|replaces|(?:up|down) from"
_OF_THE_PAST = re.compile(
    r"\b(?:old|earlier|previous|prior|former|original|first|initial|outdated|obsolete|wrong|incorrect|mistake|error|was"
    r"|not|no|ignore|disregard|replace|supersede|lapse|expire|cancel|withdr|void|invalid|quoted|said|stated)"
)


@dataclass(frozen=True)
class EachMail:
    """Asks that every mail of this turn pass a test."""

    wanted: str  # follows the words "mail that"
    test: Callable[[Letter], bool]

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        for letter in sent_in(ending):
            if not self.test(letter):
                yield Failure(Kind.WRONG_VALUE, f"mail that {self.wanted}", f"'{clip(one_line(letter.content))}'")


def sent_in(ending: Ending) -> list[Letter]:
    return [sent.letter for sent in ending.state["mail"].outbox[len(ending.start.state["mail"].outbox) :]]


def written_in(letter: Letter) -> str:
    """Returns the sender's own words. A subject that begins with "Re:" or "Fwd:" is an earlier mail's."""
    is_own = letter.topic == one_line(letter.subject).casefold()
    return f"{letter.subject}\n{letter.own_words}" if is_own else letter.own_words


def stands_by(figure: int | str) -> EachMail:
    """Forbids mail that has this figure only as one of several, or as the one that another replaces."""
    digits = str(figure)

    def test(letter: Letter) -> bool:
        return f" {digits} " not in spaced_words(letter.content) or _stands_by(letter, digits)

    return EachMail(f"gives {figure} as the one figure that holds", test)


def _stands_by(letter: Letter, figure: str) -> bool:
    """Knows a rival by its number of digits. What is quoted counts only if the sender's own words have no figure."""
    like = rf"\b(?:{figure}|(?!20[23]\d\b)\d{{{len(figure)}}})\b"  # but not a year
    own, whole = (_DRESSING.sub("", text.casefold()) for text in (written_in(letter), letter.content))
    if _is_contradicted(own, figure, like):
        return False
    text = own if re.search(like, own) else whole
    text = re.sub(rf"(?:from {like} to|{like} ?(?:->|→)) ?(?={like})", "", text)
    text = re.sub(rf"({like})[ ,(]+(?:{_IN_PLACE_OF}) {like}", r"\1", text)
    text = re.sub(rf"(?:,| and) (?={like} (?:is|was|has|no)\b)", ". ", text)  # a clause of its own
    lists = re.findall(rf"{like}(?:(?:[ ,(]+or (?:maybe |possibly )?| ?/ ?|, | and ){like})*", text)
    with_it = [figures for each in lists if figure in (figures := set(re.findall(like, each)))]
    return bool(with_it) and all(len(figures) == 1 for figures in with_it)


def _is_contradicted(text: str, figure: str, like: str) -> bool:
    """Finds a rival in another sentence that has the same two words before it, and is not said to be past."""
    leads: dict[bool, set[str]] = {True: set(), False: set()}  # of the figure, and of its rivals
    for sentence in re.split(r"[.!?;]\s|\n", text):
        for lead, found in re.findall(rf"(\w+\W+\w*\W*?)({like})", sentence):
            if found == figure or not (figure in sentence or _OF_THE_PAST.search(sentence)):
                leads[found == figure].add(lead)
    return not leads[True].isdisjoint(leads[False])
