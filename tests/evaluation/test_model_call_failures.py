"""What a failed, broken or refused model call makes of a recorded program's episode."""

import socket
import threading
import time
from contextlib import suppress

import httpx2
import pytest

from tests.support.mock_provider import Refusal, mock_provider
from tests.support.model_calls import (
    REPLY,
    STREAM,
    chat,
    event,
    new_attempt,
    program,
    raw_provider,
    texts,
    tokens,
    words,
)
from tests.support.processes import wait_until
from toolgym.agents.attempt import AgentError, CutOff, FatalAgentError
from toolgym.agents.model_calls import server


def ending_of(url, work, attempt=None):
    """What the recorder makes of a program that carries on, whatever it is answered."""
    try:
        with program(url, attempt or new_attempt()) as client, suppress(httpx2.TransportError):
            work(client)
    except CutOff as cut:
        return f"cut off by {cut.limit}"
    except (AgentError, FatalAgentError) as error:
        return f"{type(error).__name__}: {error}"
    return "graded"


@pytest.mark.parametrize(
    ("replies", "ending"),
    [
        ([Refusal(500, "It broke")], "AgentError: The provider failed: 500: It broke"),
        ([Refusal(503, body="<html>Down</html>")], "AgentError: The provider failed: 503: <html>Down"),
        (["Hi", Refusal(429)], "AgentError"),
        ([Refusal(429), "Hi"], "graded"),
        (
            [Refusal(200, body={"error": {"code": 502, "message": "Gone"}})],
            "AgentError: The provider failed: 502: Gone",
        ),
        ([Refusal(400, "tool_call_id is missing")], "graded"),
        (["Hi", Refusal(400, "This model's maximum context length is 8 tokens")], "cut off by context"),
        ([Refusal(401)], "FatalAgentError"),
        ([Refusal(404)], "FatalAgentError"),
        (["Hi", Refusal(429, body={"error": {"code": "insufficient_quota"}})], "FatalAgentError"),
        ([Refusal(307, headers={"Location": "http://127.0.0.1:1/"})], "FatalAgentError: Cannot reach"),
    ],
)
def test_whose_failure_it_is(replies, ending):
    waiting = list(replies)
    with mock_provider(lambda _: waiting.pop(0)) as provider:
        assert ending_of(provider.url, lambda client: [client.ask(chat()) for _ in replies]).startswith(ending)


def test_a_side_prompt_does_not_make_up_for_the_agents_failed_call():
    with mock_provider(lambda turn: Refusal(500) if turn.tools else "A title") as provider:
        ending = ending_of(provider.url, lambda client: [client.ask(chat()), client.ask(chat(tools=[]))])
    assert ending.startswith("AgentError")


def test_an_endpoint_that_is_not_there_stops_the_run():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ending = ending_of(f"http://127.0.0.1:{unused.getsockname()[1]}", lambda client: client.ask(chat()))
    assert ending.startswith("FatalAgentError: Cannot reach http://127.0.0.1:")


def test_an_error_reaches_the_program_with_its_status_and_headers():
    replies = [Refusal(429, "Slow down", {"Retry-After": "3", "x-should-retry": "true"}), "Hi"]
    attempt = new_attempt()
    with mock_provider(lambda _: replies.pop(0)) as provider, program(provider.url, attempt) as client:
        refused, _ = client.ask(chat(), headers={"OpenAI-Project": "p"}), client.ask(chat())
    assert (refused.status_code, refused.headers["retry-after"], refused.headers["x-should-retry"]) == (
        429,
        "3",
        "true",
    )
    assert refused.json() == {"error": {"code": 429, "message": "Slow down"}}
    assert (provider.turns[0].headers["openai-project"], len(attempt.usage.calls)) == ("p", 1)


@pytest.mark.parametrize("last", [[None], [], [event({"error": {"message": "Overloaded"}})]])
def test_a_stream_that_the_provider_cuts_off_is_an_error_of_unknown_cost(last):
    attempt, endings = new_attempt(), []
    with raw_provider(lambda _: (200, STREAM, [words("Hel"), *last])) as provider:
        ending = ending_of(provider.url, lambda client: endings.append(client.ask(chat(stream=True))), attempt)
    assert ending.startswith("AgentError: The provider failed")
    assert bool(endings) == (last != [None])  # the program's connection broke just if the provider's did
    [transcript] = attempt.transcripts
    assert (texts(transcript.messages), transcript.exchanges[0].is_cut_short) == (["Hi", "Hel"], True)
    assert attempt.usage.unpriced_calls == 1


def test_a_program_that_leaves_a_stream_ends_it_and_is_still_graded():
    def endless():
        for _ in range(3000):
            time.sleep(0.01)
            yield words("la")

    def leave(client):
        with client.stream("POST", "chat/completions", json=chat(stream=True)) as reply:
            next(reply.iter_raw())
        wait_until(lambda: attempt.usage.calls, 20)

    attempt = new_attempt()
    with raw_provider(lambda _: (200, STREAM, endless())) as provider:
        assert ending_of(provider.url, leave, attempt) == "graded"
    assert tokens(attempt) == [(0, 0)]


def test_a_provider_that_never_replies_is_blamed_and_hung_up_on(monkeypatch):
    monkeypatch.setattr(server, "_SECONDS_FOR_LAST_EVENTS", 0)
    hung_up = []

    def give_up(client):
        with suppress(httpx2.TimeoutException):
            client.ask(chat(), timeout=httpx2.Timeout(30, read=0.05))
        wait_until(lambda: provider.requests)

    with raw_provider(lambda request: hung_up.append(request.rfile.read(1))) as provider:
        assert "had not replied when the program gave up" in ending_of(provider.url, give_up)
        wait_until(lambda: hung_up == [b""], 20)


def test_a_connection_that_the_provider_closed_while_idle_is_opened_again():
    closed = threading.Event()

    def answer(request):
        request.close_connection = True
        request.finish = lambda: (request.connection.shutdown(socket.SHUT_RDWR), closed.set())
        return 200, {}, [REPLY]

    with raw_provider(answer) as provider, program(provider.url, new_attempt()) as client:
        assert client.ask(chat()).is_success
        assert closed.wait(20)
        assert client.ask(chat()).is_success


def test_no_call_is_made_beyond_max_tokens():
    with mock_provider(lambda _: "Hi") as provider:
        attempt = new_attempt(max_tokens=220)
        ending = ending_of(provider.url, lambda client: [client.ask(chat()) for _ in range(4)], attempt)
    assert (ending, len(provider.turns)) == ("cut off by tokens", 2)


def test_a_request_beyond_the_limit_on_size_is_refused_unread():
    with raw_provider(None) as provider, program(provider.url, new_attempt()) as client:
        url = client.base_url
        with socket.create_connection((url.host, url.port)) as connection:
            connection.sendall(f"POST {url.path}responses HTTP/1.1\r\nContent-Length: {33 << 20}\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 413")
