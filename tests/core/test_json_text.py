import json
import random

import pytest

from toolgym.core import json_text
from toolgym.core.json_text import MAX_DEPTH, MAX_KEYS, MAX_VALUES, BadJson, decode


def any_value(dice, depth=0):
    def text():
        return "".join(dice.choices('\\\\""[]{},:é😀\n a', k=dice.randrange(9)))

    kind = dice.randrange(5 if depth < 5 else 3) if depth else 3
    if kind < 3:
        return [text(), dice.choice([None, True, 0, -1.5, 10**18]), text()][kind]
    parts = [any_value(dice, depth + 1) for _ in range(dice.randrange(5))]
    return parts if kind == 3 else {text(): part for part in parts}


def depth_of(value):
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if parts is None else 1 + max(map(depth_of, parts), default=0)


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 50])
def test_text_reads_the_same_and_nests_as_deep_wherever_the_pieces_end(monkeypatch, piece):
    monkeypatch.setattr(json_text, "PIECE_BYTES", piece)
    dice = random.Random(piece)
    for _ in range(300):
        value = any_value(dice)
        text = f" {json.dumps(value, ensure_ascii=dice.random() < 0.5, indent=dice.choice([None, 1]))}\n".encode()
        monkeypatch.setattr(json_text, "MAX_DEPTH", depth_of(value))
        assert decode(text) == value
        monkeypatch.setattr(json_text, "MAX_DEPTH", depth_of(value) - 1)
        with pytest.raises(BadJson, match="nests deeper"):
            decode(text)


@pytest.mark.parametrize(
    ("build", "most", "cause"),
    [
        (lambda size: "[" * size + "]" * size, MAX_DEPTH, "nests deeper than the limit of 100 levels"),
        (lambda size: json.dumps([0] * size), MAX_VALUES, "limit of 1,000,000 values"),
        (lambda size: json.dumps([dict.fromkeys(range(size))] * 2), MAX_KEYS, "limit of 50,000 keys"),
    ],
)
def test_each_limit_is_exact(build, most, cause):
    assert decode(build(most).encode()) == json.loads(build(most))
    with pytest.raises(BadJson, match=cause):
        decode(build(most + 1).encode())


def test_marks_inside_strings_count_for_nothing():
    sql = "({[1, 2:" * MAX_VALUES
    assert decode(json.dumps({"sql": sql}).encode()) == {"sql": sql}


@pytest.mark.parametrize("tail", [b"", b"]]", b",]", b',"\xff"]', b',"\\ud83d"]', b",1e999]", b",NaN]", b"] 1"])
def test_a_fault_in_a_large_text_is_found(tail):
    with pytest.raises(BadJson, match="Not valid JSON"):
        decode(b"[" + b'"abc",' * 20_000 + b"1" + tail)
