"""Turns MIME into letters, and letters into MIME.

It reads with the email package's older policy, which is several times faster than the newer, and takes any header.
"""

import re
from base64 import b64decode, b64encode
from binascii import Error as Base64Error
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import EmailMessage
from email.message import Message as Part
from email.policy import SMTP, Compat32
from email.utils import format_datetime, formataddr, parsedate_to_datetime
from typing import Any

from toolgym.envs.mail.state.html_text import text_of_html
from toolgym.envs.mail.state.letter import Address, Attachment, Letter, digest, one_line, parse_addresses

MOST_PARTS, MOST_DEPTH, MOST_REFERENCES = 1_000, 30, 100
_MOST_PARAMETERS, _MOST_HEADER_BYTES = 50, 128 << 10
_PLACEHOLDER_CHARACTERS = 200
# Mail programs write the name of a charset, and use a larger one.
_WIDER = {"iso-8859-1": "cp1252", "us-ascii": "utf-8", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}
_FILE_TYPE = re.compile(r"(application|audio|image|text|video)/[\w.+-]+", re.ASCII)
_HEADER_END = re.compile(rb"\r?\n\r?\n|\Z")


class Unreadable(ValueError):
    """Says why some bytes are not an email."""


class _AsWritten(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return value  # with its bare bytes, which the usual policy would replace


class _LenientPart(Part):
    def get_param(self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True) -> Any:
        """Gives a parameter as text. A malformed one, on which the email package would raise, counts as absent."""
        if str(self.get(header, "")).count(";") > _MOST_PARAMETERS:  # splitting them takes quadratic time
            return failobj
        try:
            value = super().get_param(param, None, header, unquote)
            if isinstance(value, tuple):  # in RFC 2231's encoding
                return _decoded(value[2].encode("latin-1", errors="surrogateescape"), value[0])
            return failobj if value is None else value
        except (ValueError, TypeError):
            return failobj


def parts_in(raw: bytes) -> Part:
    """Parses MIME that we wrote, or that `parse` has accepted."""
    return message_from_bytes(raw, _LenientPart, policy=_AsWritten())


def parse(raw: bytes) -> Part:
    # Counted first, because the parser tests each line against every boundary that is open.
    if raw.lower().count(b"boundary=") > MOST_PARTS // 10:
        raise Unreadable(f"it has more than {MOST_PARTS // 10} multipart sections")
    try:
        top = parts_in(raw)
    except RecursionError:
        raise Unreadable(f"its parts nest deeper than {MOST_DEPTH} levels") from None
    if not top.keys():
        raise Unreadable("it does not begin with headers, such as 'To: ana@example.com'")
    parts = [part for _, part in parts_of(top)]
    if sum(len(value) for part in parts for _, value in part.raw_items()) > _MOST_HEADER_BYTES:
        raise Unreadable(f"its headers take more than {_MOST_HEADER_BYTES >> 10} KB")
    if len(parts) > MOST_PARTS:
        raise Unreadable(f"it has more than {MOST_PARTS:,} parts")
    return top


def parts_of(part: Part, part_id: str = "") -> Iterator[tuple[str, Part]]:
    """Gives a part and all those in it, with the ids that Gmail gives them."""
    if part_id.count(".") > MOST_DEPTH:
        raise Unreadable(f"its parts nest deeper than {MOST_DEPTH} levels")
    yield part_id, part
    for child_id, child in children_of(part, part_id):
        yield from parts_of(child, child_id)


def children_of(part: Part, part_id: str) -> list[tuple[str, Part]]:
    """An attached email counts as one file, and so has none."""
    inner = part.get_payload() if part.get_content_maintype() == "multipart" else None
    children = [child for child in inner if isinstance(child, Part)] if isinstance(inner, list) else []
    return [(f"{part_id}.{index}".lstrip("."), child) for index, child in enumerate(children)]


def content_of(part: Part) -> bytes:
    if isinstance(content := part.get_payload(decode=True), bytes):
        return content
    with suppress(UnicodeError, HeaderParseError, RecursionError):
        return b"".join(inner.as_bytes() for inner in part.get_payload() or () if isinstance(inner, Part))
    return b""


def filename_of(part: Part) -> str:
    name = header_text(part.get_filename() or "")
    is_body = part.get_content_type() in ("text/plain", "text/html") and part.get_content_disposition() != "attachment"
    return name or ("" if is_body or part.get_content_maintype() == "multipart" else "noname")


def headers_of(part: Part) -> list[tuple[str, str]]:
    return [(name, header_text(value, part.get_content_charset())) for name, value in part.raw_items()]


def header_text(value: str, charset: str | None = None) -> str:
    """Decodes a header's bare bytes, which are mostly UTF-8, and then its encoded words."""
    if not value.isascii():
        value = _decoded(value.encode(errors="surrogateescape"), "utf-8", charset)
    return one_line(re.sub(r"(?:=\?[^?\s]+\?[BbQq]\?[^?]*\?=(?:\s+(?==\?))?)+", _encoded_words, value))


def _encoded_words(found: re.Match[str]) -> str:
    try:
        pieces = decode_header(one_line(found[0]))
    except HeaderParseError:
        return found[0]
    return "".join(text if isinstance(text, str) else _decoded(text, charset) for text, charset in pieces)


def _decoded(content: bytes, *charsets: str | None) -> str:
    for charset in filter(None, (*charsets, "utf-8")):
        with suppress(LookupError, ValueError):
            return content.decode(_WIDER.get(charset.lower(), charset)).encode().decode()
    return content.decode("cp1252", errors="replace")


def time_of(text: str) -> int | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if 1970 < moment.year < 2200 else None


def read_letter(raw: bytes, top: Part | None = None) -> Letter:
    """Reads an email. Its `time` is 0 and its `message_id` is empty where the headers give none."""
    top = top or parse(raw)
    charset = next(filter(None, (part.get_content_charset() for _, part in parts_of(top))), None)
    headers: dict[str, list[str]] = {}
    for name, value in top.raw_items():
        headers.setdefault(name.lower(), []).append(value)

    def first(name: str) -> str:
        return header_text(headers.get(name, [""])[0], charset)

    def people(name: str) -> tuple[Address, ...]:
        # Split before decoding, since an encoded name may hold a comma.
        found = (each for value in headers.get(name, ()) for each in parse_addresses(one_line(value)))
        return tuple(Address(header_text(email, charset), header_text(shown, charset)) for email, shown in found)

    bodies: dict[str, list[str]] = {"plain": [], "html": []}
    attachments = []
    for part_id, part in parts_of(top):
        if filename := filename_of(part):
            attachments.append(Attachment(filename, _attached(part), header_text(part.get_content_type())))
        elif not children_of(part, part_id):
            bodies.get(part.get_content_subtype(), bodies["plain"]).append(_text(part))
    plain, html = "\n".join(bodies["plain"]).strip(), "\n".join(bodies["html"])
    text, other = plain, text_of_html(html)
    if len(plain) < min(_PLACEHOLDER_CHARACTERS, len(other) / 2):
        text, other = other, plain
    references = re.findall(r"<([^<>\s]+)>", f"{first('references')} {first('in-reply-to')}")
    return Letter(
        sender=next(iter(people("from")), Address("")),
        to=people("to"),
        cc=people("cc"),
        bcc=people("bcc"),
        reply_to=people("reply-to"),
        subject=first("subject"),
        text=text,
        html=html,
        other_text="" if one_line(other) == one_line(text) else other,
        attachments=tuple(attachments),
        time=time_of(first("date")) or 0,
        message_id=first("message-id").strip("<> "),
        references=tuple(dict.fromkeys(references))[-MOST_REFERENCES:],
        raw=raw,
    )


def _text(part: Part) -> str:
    text = _decoded(content_of(part), part.get_content_charset()).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":  # a line that ends in a space goes on in the next
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        return re.sub(r"(?<!\n--) \n(?=[^>\n])", joint, text)
    return text


def _attached(part: Part) -> bytes:
    charset = part.get_content_charset()
    return _decoded(content_of(part), charset).encode() if charset else content_of(part)


def with_headers(raw: bytes, headers: dict[str, str | None]) -> bytes:
    """Replaces these headers, or with None removes them. All else stays as it was, byte for byte."""
    end = _HEADER_END.search(raw)
    assert end is not None
    names = "|".join(map(re.escape, headers)).encode()
    fields = re.split(rb"(?:\r\n|\n|\r(?!\n))(?![ \t])", raw[: end.start()])
    kept = [field for field in fields if field and not re.match(rb"(?i)(%s)[ \t]*:" % names, field)]
    added = [f"{name}: {value}".encode() for name, value in headers.items() if value is not None]
    return b"\r\n".join([*added, *kept, b"", raw[end.end() :]])


def address_header(*people: Address) -> str:
    return ", ".join(formataddr((name, email)) if email.isascii() else email for email, name in people)


def date_header(time: int) -> str:
    return format_datetime(datetime.fromtimestamp(time, UTC))


def raw_of(letter: Letter) -> bytes:
    """Returns the MIME that a letter came as, or else makes some. The same letter always gives the same bytes."""
    if not letter.raw and "made_raw" not in vars(letter):  # kept with the letter, since it takes a millisecond
        vars(letter)["made_raw"] = _written(letter)
    return letter.raw or vars(letter)["made_raw"]


def _written(letter: Letter) -> bytes:
    body = EmailMessage(SMTP.clone(cte_type="7bit"))
    is_html_only = bool(letter.html) and not letter.other_text
    body.set_content(letter.html if is_html_only else letter.text, subtype="html" if is_html_only else "plain")
    if letter.html and not is_html_only:
        body.add_alternative(letter.html, subtype="html")
    for filename, content, mime_type in letter.attachments:
        main, sub = (mime_type if _FILE_TYPE.fullmatch(mime_type) else "application/octet-stream").split("/")
        body.add_attachment(content, maintype=main, subtype=sub, filename=filename)
    for index, part in enumerate(body.walk()):
        if part.is_multipart():
            part.set_boundary(digest(letter.message_id, index, size=14))
    people = {"From": (letter.sender,), "To": letter.to, "Cc": letter.cc, "Bcc": letter.bcc}
    headers = {name: address_header(*found) for name, found in {**people, "Reply-To": letter.reply_to}.items()}
    references = [f"<{each}>" for each in letter.references]
    is_plain = letter.subject.isascii() and letter.subject.isprintable() and "=?" not in letter.subject
    headers |= {
        "Subject": letter.subject if is_plain else Header(letter.subject, "utf-8").encode(linesep="\r\n"),
        "Date": date_header(letter.time),
        "Message-ID": f"<{letter.message_id}>",
        "In-Reply-To": "".join(references[-1:]),
        "References": "\r\n ".join(references),
    }
    return with_headers(body.as_bytes(), {name: value or None for name, value in headers.items()})


def to_base64url(content: bytes) -> str:
    return b64encode(content, altchars=b"-_").decode()


def from_base64url(text: str) -> bytes:
    """Takes either alphabet, with or without padding and line breaks, as Google does."""
    bare = "".join(text.split()).rstrip("=")
    try:
        return b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)
    except (Base64Error, ValueError):
        raise Unreadable("it is not base64url") from None
