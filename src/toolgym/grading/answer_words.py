"""Splits English into words, clauses and statements, and marks the words that deny or weaken what is said."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from toolgym.grading.speech import STRAIGHT_QUOTES

_MARKUP = re.compile(
    r"""[*`]|(?<![^\W_])_|_(?![^\W_])|\(mailto:[^()\s]*+\)|\b[Nn]o\.(?=[ ]?\d)
    |^[ \t]*+(?:[-+•]|\#++)[ ]
    |(?<=\n)[ \t]*+\d{1,3}[.)][ ]|\A1[.)][ ](?=(?s:.*)\n2[.)][ ])  # a lone "3." is no list""",
    re.VERBOSE | re.MULTILINE,
)
_ANGLED = re.compile(r"<([^<>\s]++)>")

# The first role that fits wins, so a phrase comes before its words.
_PHRASES = {
    "filler": "(?:excluding|except|besides|apart from|other than|not(?: counting| including)?) (?:you|yourself)"
    r"|i\.e|tak(?:es?|ing) place",
    "doubt": "(?<!replied )(?<!answered )(?<!responded )(?<!said )maybe|perhaps|possibly|probably|might|guess|estimate"
    "|(?:could|may) be|unsure|not sure|not certain|doubt|unlikely|otherwise|alternatively|wait|wrong|incorrect"
    "|correction|etc|(?:and|among) others|one of|give or take|at (?:the )?(?:least|most|earliest|latest)|minimum"
    r"|max(?:imum)?|tops|and up|, ?\.\.\.",
    "except": "except|exception|excluding|besides|minus|without(?! an?y? )|(?:other|rather) than|instead of"
    r"|(?:apart|aside|moved) from|not (?:counting|including)|(?:all|any\w*|every\w*)(?: \w+)? but",
    "bound": "than|up to|over|under|above|below|about|around|roughly|approx(?:imately)?|nearly|almost|circa|before"
    "|after|between|near|close to|in excess of",
    "not": r"not|no|without|never|neither|nobody|cannot|unable|excluded|used to|\w+n't",
    "choice": "or|and/or|if|unless",
    "pause": "but|because|whereas",
}
_WORD = re.compile(
    "|".join(rf"(?P<{role}>(?:{phrases})(?![\w@]|[-./]\w))" for role, phrases in _PHRASES.items())
    + r"""|(?P<word>\w++(?:[-./:@'+]\w++)*+)|(?P<stop>[.!](?!\S)|[;\n]|[ ][-\u2013][ ]|\u2014)|(?P<equals>=>?|->|→)"""
    + r"""|(?P<sign>[^\s"'\[\]{}$€£#.|])""",
    re.IGNORECASE,
)
_SIGN_ROLES = {",": "pause", "?": "choice", "&": "filler", **dict.fromkeys("<>~≈≤≥", "bound")}
_FILLER_TEXT = """a an the this that these those it its he she they his her their him them there i me my we our you your
who which what is are was were be been am has have had do does did will would can s of in on at to for by with as and
also too either both all only just exactly still yet already now currently actually really so then therefore total
answer final result number count correct right think here following namely nor any name named called based located
moved held situated resides"""
_FILLER = frozenset(_FILLER_TEXT.split())
_SYNONYMS = dict.fromkeys(("respon", "replie", "reply", "rsvp", "answer"), "reply")


class Word(NamedTuple):
    text: str
    role: str  # "value", "word", "filler", "sign", or another group of the pattern above
    value: Hashable = None
    weak: bool = False  # a value that is the answer only if there is no other

    @property
    def stem(self) -> str:
        """Returns enough of the word to match its other forms. Names and ids stay whole."""
        word = self.text.casefold().removesuffix("'s")
        if not word.isalpha():
            return word
        return _SYNONYMS.get(word[:6]) or re.sub(r"(?<=...)(?:ing|ers?|ed|es|e|s)$", "", word)


EDGE = Word("", "stop")  # stands before the first word, and after the last


class Span(NamedTuple):
    """Marks where a value stands in a text. With no value, it marks what only looks like one."""

    start: int
    end: int
    value: Hashable
    weak: bool = False


@dataclass
class Statement:
    """Holds a sentence, a line, or what stands in brackets."""

    aside_of: "Statement | None" = None
    clauses: list[list[Word]] = field(default_factory=lambda: [[]])
    has_value: bool = False

    @property
    def words(self) -> list[Word]:
        return [word for clause in self.clauses for word in clause]


def without_markup(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(STRAIGHT_QUOTES).replace("\u2212", "-")
    text = _MARKUP.sub(" ", text.strip())
    return re.sub(r"[^\S\n]+", " ", _ANGLED.sub(r" \1 ", text))


def words_of(text: str, spans: Iterable[Span] = ()) -> list[Word]:
    words: list[Word] = []
    position = 0
    for start, end, value, weak in spans:
        words += _words_between(text, position, start)
        words.append(Word(text[start:end], "word" if value is None else "value", value, weak))
        position = end
    return [*words, *_words_between(text, position, len(text))]


def _words_between(text: str, start: int, end: int) -> Iterator[Word]:
    for found in _WORD.finditer(text, start, end):
        is_filler = found[0].casefold().partition("'")[0] in _FILLER
        role = _SIGN_ROLES.get(found[0], found.lastgroup or "")
        yield Word(found[0], "filler" if is_filler and role == "word" else role)


def statements_of(words: list[Word], *, lists: bool) -> list[Statement]:
    """Groups the words. With `lists`, values in a row share a clause, and so does one that stands alone in brackets."""
    current = Statement()
    statements = [current]
    padded = [EDGE, EDGE, *words, EDGE, EDGE]
    for index, word in enumerate(words):
        earlier, before, _, after, later = padded[index : index + 5]
        if lists and (
            (word.text, after.role, later.text) == ("(", "value", ")")
            or (earlier.text, before.role, word.text) == ("(", "value", ")")
            or (before.role, word.text, after.role) == ("value", ",", "value")
        ):
            continue
        if word.text.strip() in ("-", "\u2013") and before.role == after.role == "value":
            continue  # a range or a subtraction
        if word.text == "\n" and before.text in (":", "\n") and not current.has_value:
            continue  # a heading speaks for the line below it
        if word.text == "(":
            statements.append(current := Statement(aside_of=current))
        elif word.text == ")":
            current = current.aside_of or current
        elif word.role == "stop" or (word.text == ":" and current.has_value):
            statements.append(current := Statement(aside_of=None if word.text == "\n" else current.aside_of))
        elif word.role == "pause" or (word.text in ("that", "which", "who") and current.has_value):
            current.clauses.append([])
        else:
            current.clauses[-1].append(word)
            current.has_value |= word.role == "value"
    return statements
