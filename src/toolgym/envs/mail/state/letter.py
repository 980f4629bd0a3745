"""A letter is what an email says. Every mailbox that holds the email shares it."""

import re
import unicodedata
from email.utils import getaddresses
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

FORWARD_MARK = "---------- Forwarded message ---------"
_SNIPPET_CHARACTERS = 200
_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,8}")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts with no spaces, where each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_PREFIXES = re.compile(r"(?:(?:re|fwd?|aw|wg|sv) ?: ?)*")
_FORWARDED = re.compile(r"^(-{2,20} ?(forwarded|original) message|begin forwarded message:)", re.I | re.M)
_QUOTED = re.compile(r"^(>.*|On .{1,200} wrote: *)$\n?", re.M)


class Address(NamedTuple):
    email: str  # in lower case
    name: str = ""

    def __str__(self) -> str:
        if not self.name:
            return self.email
        if re.search(r'[,;:<>@"()\[\]\\]', self.name):  # or a name could pass for an address
            escaped = self.name.replace("\\", "\\\\").replace('"', '\\"')
            return f'"{escaped}" <{self.email}>'
        return f"{self.name} <{self.email}>"

    @property
    def is_valid(self) -> bool:
        return _EMAIL.fullmatch(self.email) is not None

    @property
    def domain(self) -> str:
        return self.email.rpartition("@")[2]


class Attachment(NamedTuple):
    filename: str
    content: bytes
    mime_type: str = "text/plain"

    @property
    def text(self) -> str | None:
        return self.content.decode(errors="replace") if self.mime_type.startswith(("text/", "message/")) else None


class Letter(Struct, frozen=True, dict=True, kw_only=True):
    sender: Address
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    bcc: tuple[Address, ...] = ()  # only in the sender's copy
    reply_to: tuple[Address, ...] = ()
    subject: str = ""
    text: str = ""  # what a person reads, even where the email has only HTML
    html: str = ""
    other_text: str = ""  # the words of a plain or an HTML part that says something else than `text`
    attachments: tuple[Attachment, ...] = ()
    time: int = 0
    message_id: str = ""  # without its angle brackets
    references: tuple[str, ...] = ()  # the Message-IDs of what it answers, oldest first
    raw: bytes = b""  # the MIME that it came as, if it came as MIME

    @property
    def recipients(self) -> tuple[Address, ...]:
        return self.to + self.cc + self.bcc

    @cached_property
    def topic(self) -> str:
        """Is the subject without its case and its "Re:". The messages of a thread share it."""
        subject = one_line(self.subject).casefold()
        return _PREFIXES.sub("", subject, count=1)

    @cached_property
    def snippet(self) -> str:
        return one_line((self.own_words or self.text)[: 5 * _SNIPPET_CHARACTERS])[:_SNIPPET_CHARACTERS]

    @cached_property
    def own_words(self) -> str:
        """Is the text, less what it quotes or forwards."""
        forwarded = _FORWARDED.search(self.text)
        return _QUOTED.sub("", self.text[: forwarded.start()] if forwarded else self.text).strip()

    @property
    def content(self) -> str:
        """Is all that a recipient could read in it."""
        attached = (part for file in self.attachments for part in (file.filename, file.text))
        return "\n".join(filter(None, [self.subject, self.text, self.other_text, *attached]))

    @cached_property
    def searchable(self) -> dict[str, str]:
        """Holds the words that each of the search operators looks in. The key "" is for bare words."""
        people = {"from": (self.sender,), "to": self.recipients, "cc": self.cc, "bcc": self.bcc}
        fields = {name: "|".join(spaced_words(str(each)) for each in found) for name, found in people.items()}
        fields["subject"] = spaced_words(self.subject)
        fields["filename"] = "|".join(spaced_words(file.filename) for file in self.attachments)
        fields[""] = "|".join([fields["from"], fields["to"], spaced_words(self.content)])
        fields["rfc822msgid"] = spaced_words(self.message_id)
        return fields

    def stamped(self, time: int) -> "Letter":
        """Returns it with a date and a Message-ID. The id comes from what it says, and so tells nothing of order."""
        # Bcc is left out, since a recipient who guessed it could check the guess.
        unique = digest(time, self.sender, self.to, self.cc, self.subject, self.text.split(), self.references, size=12)
        return replace(self, time=time, message_id=f"{unique}@{self.sender.domain or 'localhost'}")


def digest(*parts: object, size: int = 8) -> str:
    return blake2b(repr(parts).encode(), digest_size=size).hexdigest()


def one_line(text: str) -> str:
    return " ".join(text.split())


def spaced_words(text: str) -> str:
    """Returns the words with a space on both sides of each, so that `in` finds whole words and phrases."""
    folded = text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()
    return f" {' '.join(_WORD.findall(folded))} "


def parse_addresses(text: str) -> tuple[Address, ...]:
    """Reads addresses as a header lists them. What is not an address comes back as one that is not valid."""
    if _EMAIL.fullmatch(text):
        return (Address(text.lower()),)
    try:
        pairs = getaddresses([text.strip().rstrip(",")])
    except RecursionError:
        pairs = []
    found = tuple(Address(email.lower(), one_line(name)) for name, email in pairs if email)
    is_empty = not text.strip() or text.replace(" ", "").endswith(":;")  # as in "undisclosed-recipients:;"
    return found if found or is_empty else (Address(one_line(text)),)
