"""Small damage to something valid, which gets much further into a parser than noise does."""

import copy
import re

from tests.fuzz import values

_WORD = re.compile(r"[\w@./+-]+")


def of_data(rng, data):
    """Replaces, drops, repeats or moves one value of JSON data."""
    root = [copy.deepcopy(data)]
    slots = list(_slots(root))
    (holder, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
    match rng.randrange(11):
        case 0 if holder is not root:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.append(copy.deepcopy(holder[key]))
        case 1:
            holder[str(other_key)] = copy.deepcopy(other[other_key])
        case 2:
            holder[key] = copy.deepcopy(other[other_key])
        case 3 | 4 if isinstance(holder[key], str):
            holder[key] = of_text(rng, holder[key])
        case 5 | 6:
            holder[key] = values.anything(rng)
        case _:
            holder[key] = copy.copy(rng.choice(values.SHARPEST))
    return root[0]


def of_text(rng, text):
    words = list(_WORD.finditer(text))
    at = rng.randint(0, len(text))
    match rng.randrange(6):
        case 0 | 1 if words:
            word = rng.choice(words)
            other = rng.choice([str(values.scalar(rng)), rng.choice(words)[0], word[0].swapcase()])
            return text[: word.start()] + other + text[word.end() :]
        case 2:
            return text[:at] + re.sub(r"\d+", lambda found: _other_number(rng, found[0]), text[at:], count=1)
        case 3:
            return text[:at] + text[at + rng.choice([1, 1, 5, len(text)]) :]
    return text[:at] + rng.choice(values.TEXTS) + text[at:]


def of_lines(rng, text, extra=()):
    """Drops, repeats, moves or damages one line, or adds one of `extra`."""
    lines = text.split("\n")
    at = rng.randrange(len(lines))
    match rng.randrange(7):
        case 0:
            del lines[at]
        case 1:
            lines.insert(at, rng.choice(lines))
        case 2 | 3 if extra:
            lines.insert(at, rng.choice(extra))
        case _:
            lines[at] = of_text(rng, lines[at])
    return "\n".join(lines)


def of_bytes(rng, content):
    at = rng.randint(0, len(content))
    return content[:at] + rng.randbytes(rng.randint(0, 3)) + content[at + rng.choice([0, 1, len(content)]) :]


def _other_number(rng, digits):
    return rng.choice(["0" * len(digits), "9" * len(digits), "1".zfill(len(digits)), digits * 2, f"-{digits}"])


def _slots(holder):
    for key in range(len(holder)) if isinstance(holder, list) else holder:
        yield holder, key
        if isinstance(holder[key], list | dict):
            yield from _slots(holder[key])
