"""Turns an HTML body into the text that a person would read."""

import re
from html import unescape

# Not html.parser, which takes quadratic time on broken markup, and a tool's caller chooses the markup.
_PIECE = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([A-Za-z!?][\w:]*+)([^<>]*+)>|[^<]+|<", re.DOTALL)
_LINK = re.compile(r"""\bhref\s*=\s*["']?(https?://[^"'\s]+)""", re.IGNORECASE)
_UNSHOWN = {"style", "script", "title"}
_BLOCKS = {"p", "div", "tr", "li", "table", "blockquote", "hr", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}


def text_of_html(html: str) -> str:
    """Keeps the line breaks and the addresses of links, and marks quoted lines with ">"."""
    lines: list[str] = []
    words: list[str] = []
    link, is_shown, quotes = "", True, 0

    def end_line(*, even_if_empty: bool) -> None:
        line = " ".join("".join(words).split())
        if line or (even_if_empty and lines and lines[-1]):
            lines.append(f"> {line}" if quotes > 0 and line else line)
        words.clear()

    for piece in _PIECE.finditer(html):
        closes, tag = bool(piece[1]), (piece[2] or "").lower()
        if tag in _UNSHOWN:
            is_shown = closes
        elif tag == "br" or tag in _BLOCKS:
            end_line(even_if_empty=tag == "br")
            if tag == "blockquote":
                quotes += -1 if closes else 1
        elif tag == "a":
            if closes and link and words and link != words[-1].strip():
                words.append(f" <{link}>")
            link = unescape(found[1]) if (found := _LINK.search(piece[3])) else ""
        elif tag in ("td", "th"):
            words.append(" ")
        elif not tag and is_shown and not piece[0].startswith("<!--"):
            words.append(unescape(piece[0]))
    end_line(even_if_empty=False)
    return "\n".join(lines).strip()
