"""The recorder between a bare HTTP client and a provider, so that every byte on each side is the test's own."""

import gzip
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest

from tests.support.mock_provider import Refusal, mock_provider, stopped
from tests.support.processes import wait_until
from toolgym.agents.attempt import AgentError, Attempt, CutOff, FatalAgentError, Timer
from toolgym.agents.model_calls import server, transcripts
from toolgym.agents.model_calls.server import model_recorder
from toolgym.agents.model_calls.upstream import Upstream
from toolgym.core.seat import Seat
from toolgym.errors import ToolgymError

TOOLS = [{"type": "function", "function": {"name": "look", "description": "Looks.", "parameters": {"type": "object"}}}]
USAGE = {"prompt_tokens": 7, "completion_tokens": 3}


def said(role, text):
    return {"role": role, "content": text}


def chat(*messages, **more):
    return {"model": "gpt-5", "messages": list(messages) or [said("user", "Hi")], "tools": TOOLS, **more}


def new_attempt(**options):
    return Attempt(Seat("ana", "Hi", list, lambda *_: None, lambda: False), Timer(time.monotonic() + 60), **options)


@contextmanager
def program(url, attempt):
    """A client whose base URL is the one that OpenAI's would be given."""
    with (
        model_recorder(url) as recording,
        recording(attempt) as variables,
        httpx2.Client(base_url=variables["OPENAI_BASE_URL"], trust_env=False, verify=False, timeout=30) as client,
    ):
        client.ask = lambda body, **options: client.post("chat/completions", json=body, **options)
        client.anthropic = variables["ANTHROPIC_BASE_URL"]
        yield client


@contextmanager
def raw_provider(answer):
    """`answer(request)` gives a status, headers and pieces, each sent as it is yielded. None among them hangs up."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            provider.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=self.body))
            status, headers, pieces = answer(self)
            self.send_response(status)
            for header in (headers | {"Transfer-Encoding": "chunked"}).items():
                self.send_header(*header)
            self.end_headers()
            for piece in pieces:
                if piece is None:
                    self.close_connection = True
                    return
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as provider:
        provider.requests, provider.url = [], f"http://127.0.0.1:{provider.server_port}"
        provider.handle_error = lambda *_: None
        threading.Thread(target=provider.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()


def event(data, gap="\n\n"):
    return f"data: {data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)}{gap}".encode()


def words(text, reason=None, gap="\n\n"):
    return event({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": reason}]}, gap)


STREAM = {"Content-Type": "text/event-stream"}
REPLY = json.dumps(stopped("stop", USAGE, content="Hello").body).encode()


def tokens(attempt):
    return [(call.input_tokens, call.output_tokens) for call in attempt.usage.calls]


def texts(messages):
    return [message.text for message in messages]


@pytest.mark.parametrize(
    ("path", "openai", "anthropic"),
    [
        ("", "/v1/models?a=1", "/v1/models?a=1"),
        ("/v1/", "/v1/models?a=1", "/v1/models?a=1"),
        ("/api/v1", "/api/v1/models?a=1", "/api/v1/models?a=1"),
        ("/gate?version=2", "/gate/models?version=2&a=1", "/gate/v1/models?version=2&a=1"),
    ],
)
def test_other_paths_pass_unrecorded_to_where_each_client_would_send_them(path, openai, anthropic):
    attempt = new_attempt()
    with raw_provider(lambda _: (200, {}, [b"a", b"b"])) as provider, program(provider.url + path, attempt) as client:
        assert client.get("models?a=1").content == client.get(f"{client.anthropic}/v1/models?a=1").content == b"ab"
        assert client.get("%2e%2e/admin").status_code == 404
        assert client.get(client.base_url.copy_with(path="/ended/openai/v1/models")).status_code == 404
    assert [request.path for request in provider.requests] == [openai, anthropic]
    assert attempt.usage.calls == []


@pytest.mark.parametrize("url", ["", "localhost:8080", "ftp://host", "http://", "http://host:port", "http://a b"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(ToolgymError, match="should be an address such as"):
        Upstream(url)


def test_a_stream_is_passed_on_as_it_arrives_with_its_bytes_unchanged():
    pieces = [b": waiting\n\n", words("Héllo")[:-46], words("Héllo")[-46:], words("!", "stop")]
    pieces += [event({"choices": [], "usage": USAGE}), event("[DONE]")]
    taken, attempt, received = threading.Semaphore(0), new_attempt(), []

    def paced():
        for piece in pieces:
            yield piece
            assert taken.acquire(timeout=30)

    request = json.dumps(chat(stream=True, stream_options={"include_usage": True}), indent=3).encode()
    with (
        raw_provider(lambda _: (200, STREAM, paced())) as provider,
        program(provider.url, attempt) as client,
        client.stream("POST", "chat/completions", content=iter([request[:9], request[9:]])) as reply,
    ):
        for piece in reply.iter_raw():
            received.append(piece)
            taken.release()
    assert (received, provider.requests[0].body) == (pieces, request)
    assert (tokens(attempt), texts(attempt.transcripts[0].messages)) == ([(7, 3)], ["Hi", "Héllo!"])


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n"])
@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_stream_that_asked_for_no_usage_is_counted_and_never_sees_it(gap, size):
    wanted = [event({"choices": [], "prompt_filter_results": []}, gap), words('"usage": {', "stop", gap)]
    sent = b"".join([*wanted, event({"choices": [], "usage": USAGE}, gap), event("[DONE]", gap)])
    pieces, attempt = [sent[start : start + size] for start in range(0, len(sent), size)], new_attempt()
    with raw_provider(lambda _: (200, STREAM, pieces)) as provider, program(provider.url, attempt) as client:
        assert client.ask(chat(stream=True)).content == b"".join([*wanted, event("[DONE]", gap)])
    assert json.loads(provider.requests[0].body) == chat(stream=True, stream_options={"include_usage": True})
    assert tokens(attempt) == [(7, 3)]


def test_a_server_that_refuses_to_give_usage_is_asked_once_and_its_cost_is_unknown():
    def answer(request):
        return (
            (400, {}, [b"{}"]) if b"stream_options" in request.body else (200, STREAM, [words("Hi"), event("[DONE]")])
        )

    attempt = new_attempt()
    with raw_provider(answer) as provider, program(provider.url, attempt) as client:
        assert [client.ask(chat(stream=True)).status_code for _ in range(2)] == [200, 200]
    assert len(provider.requests) == 3
    assert [(call.input_tokens, call.cost_usd) for call in attempt.usage.calls] == [(0, None)] * 2


@pytest.mark.parametrize("stream", [False, True])
def test_a_compressed_call_is_read_and_passed_on_compressed(stream):
    plain = words("Hello", "stop") + event({"choices": [], "usage": USAGE}) if stream else REPLY
    headers, packed, attempt = (
        {"Content-Encoding": "gzip"} | (STREAM if stream else {}),
        gzip.compress(plain),
        new_attempt(),
    )
    request = gzip.compress(json.dumps(chat(stream=stream)).encode())
    offers = {"Content-Encoding": "gzip", "Accept-Encoding": "br, gzip"}
    with (
        raw_provider(lambda _: (200, headers, [packed[:20], packed[20:]])) as provider,
        program(provider.url, attempt) as client,
        client.stream("POST", "chat/completions", content=request, headers=offers) as reply,
    ):
        assert b"".join(reply.iter_raw()) == packed
    assert (provider.requests[0].body, provider.requests[0].headers["accept-encoding"]) == (request, "gzip")
    assert (tokens(attempt), texts(attempt.transcripts[0].messages)) == ([(7, 3)], ["Hi", "Hello"])


def test_anthropics_usage_is_joined_from_its_events_and_priced_with_the_cache():
    start = {"input_tokens": 1000, "cache_read_input_tokens": 20_000, "cache_creation_input_tokens": 3000}
    start |= {"cache_creation": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000}}
    events = [
        {"type": "message_start", "message": {"model": "claude-sonnet-4-5", "usage": start | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm."}},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "Hello"}},
        {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 500}},
        {"type": "message_stop"},
    ]
    attempt, picture = new_attempt(), {"type": "image", "source": {"data": "A" * 100}}
    with (
        raw_provider(lambda _: (200, STREAM, map(event, events))) as provider,
        program(provider.url, attempt) as client,
    ):
        body = {"model": "fast", "system": "Be brief.", "messages": [said("user", [picture])], "stream": True}
        client.post(f"{client.anthropic}/v1/messages?beta=true", json=body)
    [call] = attempt.usage.calls
    assert (tokens(attempt), call.cache_read_tokens, call.cache_write_tokens) == ([(24_000, 500)], 20_000, 3000)
    assert call.cost_usd == pytest.approx((1000 * 3 + 20_000 * 0.3 + 1000 * 3.75 + 2000 * 6 + 500 * 15) / 1e6)
    assert texts(attempt.transcripts[0].messages) == ["Be brief.", "[image]", "Hello"]


@pytest.mark.parametrize(
    ("model", "more", "cost"),
    [
        ("gpt-5", {}, (600 * 1.25 + 400 * 0.125 + 100 * 10) / 1e6),
        ("openai/gpt-5", {}, (600 * 1.25 + 400 * 0.125 + 100 * 10) / 1e6),
        ("claude-sonnet-4-5", {}, (600 * 3 + 400 * 0.3 + 100 * 15) / 1e6),
        ("gpt-oss-20b", {}, None),
        ("gpt-oss-20b", {"cost": 0.25}, 0.25),
    ],
)
def test_cached_and_reasoning_tokens_are_counted_and_priced(model, more, cost):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
    usage |= {"completion_tokens_details": {"reasoning_tokens": 60}} | more
    attempt = new_attempt()
    with mock_provider(lambda _: "Hi", lambda *_: usage) as provider, program(provider.url, attempt) as client:
        client.ask(chat(model=model))
    [call] = attempt.usage.calls
    assert (call.cache_read_tokens, call.reasoning_tokens, call.cost_usd) == (400, 60, pytest.approx(cost))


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


def test_parallel_calls_of_concurrent_episodes_each_stay_with_their_own():
    together = threading.Barrier(12, timeout=30)

    def episode(name):
        attempt = new_attempt()
        with recording(attempt) as variables, httpx2.Client(trust_env=False, verify=False, timeout=60) as client:
            url = variables["OPENAI_BASE_URL"] + "/chat/completions"
            list(pool.map(lambda n: client.post(url, json=chat(said("user", f"{name}{n}"))), range(4)))
        return sorted(texts(transcript.messages) for transcript in attempt.transcripts)

    with (
        mock_provider(lambda turn: together.wait() * "" + turn.prompt.upper()) as provider,
        model_recorder(provider.url) as recording,
        ThreadPoolExecutor(15) as pool,
    ):
        assert list(pool.map(episode, "abc")) == [[[f"{c}{n}", f"{c.upper()}{n}"] for n in range(4)] for c in "abc"]


def test_side_prompts_and_trimmed_histories_are_kept_once_and_exactly_as_sent():
    replies, attempt = iter("ABCDE"), new_attempt()
    system, one, two, three = said("system", "S"), said("user", "1"), said("user", "2"), said("user", "3")
    requests = [
        chat(system, one),
        chat(said("user", "Name this chat"), tools=[]),
        chat(system, one, said("assistant", "A"), two),
        chat(said("system", "S, later"), two, said("assistant", "C"), three),
        chat(system, one),
    ]
    with mock_provider(lambda _: next(replies)) as provider, program(provider.url, attempt) as client:
        for request in requests:
            client.ask(request)
    kept = [["S", "1", "A", "2", "C", "S, later", "3", "D"], ["Name this chat", "B"], ["S", "1", "E"]]
    assert [texts(transcript.messages) for transcript in attempt.transcripts] == kept
    sent = {e.call: texts(t.as_sent(e))[:-1] for t in attempt.transcripts for e in t.exchanges}
    assert sent == {number: [m["content"] for m in request["messages"]] for number, request in enumerate(requests)}


@pytest.mark.parametrize(("first", "then"), [({}, {"previous_response_id": "r"}), ({"conversation": "c"},) * 2])
def test_a_history_that_the_provider_keeps_is_one_conversation_across_runs_of_the_program(first, then):
    attempt = new_attempt()
    with mock_provider(lambda turn: turn.prompt.upper()) as provider:
        for text, more in (("a", first), ("b", then)):
            with program(provider.url, attempt) as client:
                client.post(
                    "responses", json={"model": "m", "instructions": "S", "input": [said("user", text)], **more}
                )
    [transcript] = attempt.transcripts
    assert texts(transcript.as_sent(transcript.exchanges[1])) == texts(transcript.messages) == ["S", "a", "A", "b", "B"]


def test_calls_that_are_odd_or_beyond_the_limit_are_still_counted(monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_BYTES", 1000)
    attempt = new_attempt()
    bodies = [
        json.dumps(chat(said("user", "\ud83d"))),
        "[1",
        json.dumps(chat(7)),
        json.dumps(chat(said("user", "x" * 999))),
    ]
    with raw_provider(lambda _: (200, {}, [REPLY])) as provider, program(provider.url, attempt) as client:
        assert [client.post("chat/completions", content=body).content for body in bodies] == [REPLY] * 4
    assert tokens(attempt) == [(7, 3)] * 4
    assert [texts(transcript.messages) for transcript in attempt.transcripts] == [["?", "Hello"]]
