"""Reads a caller's JSON, within limits on its shape, and a piece at a time if it is large."""

from collections.abc import Iterator
from typing import Any

from msgspec import DecodeError, Raw, json

from toolgym.core.errors import ToolgymError, clip
from toolgym.core.pauses import pause

MAX_DEPTH = 100
MAX_VALUES = 1_000_000
MAX_KEYS = 50_000  # of one object
PIECE_BYTES = 64 << 10
LONG_BYTES = 2 << 20
_NOT_MARKS = bytes(set(range(256)) - set(b"[]{},:"))
_COMMA, _COLON = b",:"
_split_object, _split_array = json.Decoder(dict[str, Raw]).decode, json.Decoder(list[Raw]).decode


class BadJson(ToolgymError):
    pass


def decode(text: bytes) -> Any:
    if len(text) > PIECE_BYTES or not is_shallow(text):
        _check_shape(text)
    try:
        return _in_pieces(text if len(text) <= PIECE_BYTES else json.decode(text, type=Raw))
    except (DecodeError, UnicodeError) as error:
        raise BadJson(f"Not valid JSON: {clip(str(error))}.") from None


def is_shallow(text: bytes) -> bool:
    """True only where it has too few brackets to nest beyond the limit."""
    return text.count(b"{") + text.count(b"[") <= MAX_DEPTH


def _in_pieces(text: bytes | Raw) -> Any:
    if len(text) <= PIECE_BYTES:
        return json.decode(text)
    if len(text) > LONG_BYTES:
        pause()
    opening = bytes(memoryview(text)[:1])
    if opening == b"{":
        return {key: _in_pieces(part) for key, part in _split_object(text).items()}
    return [_in_pieces(part) for part in _split_array(text)] if opening == b"[" else json.decode(text)


def _check_shape(text: bytes) -> None:
    values, keys = 0, [0]  # keys so far, in each array or object that is open
    for mark in _marks(text):
        if mark == _COLON:
            keys[-1] += 1
            if keys[-1] > MAX_KEYS:
                raise BadJson(f"An object in the JSON has more than the limit of {MAX_KEYS:,} keys.")
        elif mark in b"]}":
            keys.pop()
            if not keys:
                return  # malformed, as the decoder will say
        else:
            values += 1
            if values > MAX_VALUES:
                raise BadJson(f"The JSON holds more than the limit of {MAX_VALUES:,} values. Send less at once.")
            if mark != _COMMA:
                keys.append(0)
                if len(keys) > MAX_DEPTH + 1:
                    raise BadJson(f"The JSON nests deeper than the limit of {MAX_DEPTH} levels.")


def _marks(text: bytes) -> Iterator[int]:
    """The brackets, commas and colons that lie outside strings."""
    start = in_string = 0
    while start < len(text):
        piece = text[start : start + PIECE_BYTES].replace(b"\\\\", b"")
        start += PIECE_BYTES + piece.endswith(b"\\")  # with the character that it escapes
        parts = piece.replace(b'\\"', b"").split(b'"')
        yield from b"".join(parts[in_string::2]).translate(None, _NOT_MARKS)
        in_string = (in_string + len(parts) - 1) % 2
