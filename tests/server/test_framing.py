"""Frames that are answered at once and frames that go the long way must add up to one ordered stream."""

import itertools
import json
import random
import socket
import time

import pytest
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

SIZES = (0, 20, 300, 70_000)  # one for each way of writing a frame's length


def inserting(number, size):
    times = {"start": {"date": "2026-02-02"}, "end": {"date": "2026-02-03"}}
    arguments = {"calendarId": "primary", "summary": f"é{number}", "description": "x" * size, **times}
    action = {"action_type": "ToolCallAction", "tool_name": "events_insert", "arguments": arguments}
    return json.dumps({"type": "step", "data": action} if size else {"type": "state"}, ensure_ascii=False).encode()


@pytest.mark.parametrize("seed", range(4))
def test_replies_keep_their_order_however_the_bytes_are_cut(server, seed):
    dice, protocol = random.Random(seed), ClientProtocol(parse_uri("ws://localhost/ws"), max_size=None)
    replies, expected = [], []

    def read(raw):
        protocol.receive_data(raw.recv(1 << 20))
        events = protocol.events_received()
        replies.extend(json.loads(e.data) for e in events if isinstance(e, Frame) and e.opcode == Opcode.TEXT)

    with socket.create_connection(("127.0.0.1", int(server.rpartition(":")[2])), timeout=60) as raw:
        raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        protocol.send_request(protocol.connect())
        raw.sendall(b"".join(protocol.data_to_send()))
        read(raw)
        for _ in range(25):
            for _ in range(dice.choice((1, 1, 3))):
                text = inserting(len(expected), size := dice.choice(SIZES))
                expected.append(
                    f"é{len(expected)}" if size else len([item for item in expected if str(item)[0] == "é"])
                )
                if dice.random() < 0.2:
                    protocol.send_text(text[:9], fin=False)
                    protocol.send_ping(b"")
                    protocol.send_continuation(text[9:], fin=True)
                else:
                    protocol.send_text(text)
            stream = b"".join(protocol.data_to_send())
            cuts = sorted(
                {
                    0,
                    len(stream),
                    *(dice.choice((1, 3, 7, dice.randrange(len(stream)))) for _ in range(dice.randrange(3))),
                }
            )
            for start, end in itertools.pairwise(cuts):
                raw.sendall(stream[start:end])
                time.sleep(0.002)
            while len(replies) < len(expected):
                read(raw)
    found = [reply["data"] for reply in replies]
    assert [
        data.get("step_count", data.get("observation", {}).get("tool_result", {}).get("summary")) for data in found
    ] == expected


def test_the_middle_of_a_frame_is_never_taken_for_a_frame(server):
    def frame(kind, payload):
        return bytes((kind, 0x80 | len(payload), 0, 0, 0, 0)) + payload

    inner, state = frame(0x81, inserting(0, 0)), frame(0x81, b'{"type":"dance"}')
    protocol = ClientProtocol(parse_uri("ws://localhost/ws"))
    protocol.send_request(protocol.connect())
    pieces = [b"".join(protocol.data_to_send()), state + frame(0x82, inner)[:6], inner]
    with socket.create_connection(("127.0.0.1", int(server.rpartition(":")[2])), timeout=60) as raw:
        for piece in pieces:
            raw.sendall(piece)
            protocol.receive_data(raw.recv(1 << 16))
    _, *frames = protocol.events_received()
    assert [json.loads(frame.data)["data"].get("code") for frame in frames] == ["UNKNOWN_TYPE", "INVALID_JSON"]
