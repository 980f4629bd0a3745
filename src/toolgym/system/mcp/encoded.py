"""Finds long base64 in a server's reply. A model cannot read it, and one picture would fill its context."""

import re
from typing import Any

LONGEST_KEPT = 4_096  # so that a token, a key or a certificate gets through
_CHARACTER = r"(?:[A-Za-z0-9+/_-]|\\/|\\u002[Bb])"  # some writers of JSON escape / and +
_FULL_LINE = rf"(?:{_CHARACTER}{{76}}|{_CHARACTER}{{64}}|{_CHARACTER}{{60}})(?:\r?\n|(?:\\r)?\\n)"  # MIME, PEM, Ruby
# A run starts a word, or follows an escape. Trying it at every letter would take many times as long.
_START = r"(?:(?<![A-Za-z0-9+/_\\-])|(?<=\\[nrt])|(?<=\\u(?!002[Bb])....))(?=[A-Za-z0-9+/_\\-]{60})"
_RUN = re.compile(rf"{_START}(?:(?:{_FULL_LINE}){{2,}}+{_CHARACTER}*+|{_CHARACTER}{{60,}}+)={{0,2}}")


def without_base64(data: Any) -> Any:
    """Returns the data with a note in place of each long run of base64, at any depth and inside any text."""
    if isinstance(data, dict):
        binary = ("data", "blob") if "mimeType" in data else ()
        return {
            key: _note(item) if key in binary and _is_one_long_run(item) else without_base64(item)
            for key, item in data.items()
        }
    if isinstance(data, list):
        return [without_base64(item) for item in data]
    return _RUN.sub(_shortened, data) if isinstance(data, str) and len(data) > LONGEST_KEPT else data


def _is_one_long_run(item: Any) -> bool:
    return isinstance(item, str) and len(item) > LONGEST_KEPT and _RUN.fullmatch(item) is not None


def _shortened(found: re.Match[str]) -> str:
    run = found[0]
    if len(run) <= LONGEST_KEPT:
        return run
    # Hashes, digits, rules of dashes and DNA use the same characters, but in one case only.
    letters = run.replace("\\r", "").replace("\\n", "")
    is_mixed = letters not in (letters.lower(), letters.upper())
    return _note(run) if is_mixed or found.string.endswith(";base64,", 0, found.start()) else run


def _note(run: str) -> str:
    return f"[{len(run):,} characters of base64 left out]"
