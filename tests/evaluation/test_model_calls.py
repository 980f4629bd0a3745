"""The recorder between a bare HTTP client and a provider, so that every byte on each side is the test's own."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from types import SimpleNamespace

import httpx2
import pytest

from tests.support.mock_provider import mock_provider
from tests.support.model_calls import (
    REPLY,
    STREAM,
    USAGE,
    chat,
    event,
    new_attempt,
    program,
    raw_provider,
    said,
    texts,
    tokens,
    words,
)
from toolgym.agents.model_calls import transcripts, upstream
from toolgym.agents.model_calls.framing import Arrivals
from toolgym.agents.model_calls.server import model_recorder
from toolgym.agents.model_calls.upstream import Upstream
from toolgym.agents.model_calls.wire import events_in
from toolgym.errors import ToolgymError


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


@pytest.mark.parametrize("size", [1, 5, 10_000])
def test_chunks_are_read_however_the_network_divides_them(size):
    framed = b"3\r\nabc\r\nA;note=1\r\n0\r\n\r\n56789\r\n0\r\n\r\n"

    def read(sent):
        source = BytesIO(sent)
        arrivals = Arrivals(
            SimpleNamespace(chunked=True, fp=SimpleNamespace(read1=lambda _: source.read(size)), close=list)
        )
        return b"".join(arrivals), arrivals.is_whole

    assert read(framed) == (b"abc0\r\n\r\n56789", True)
    assert not any(read(framed[:end])[1] for end in range(len(framed)))


def test_an_event_may_have_other_fields_and_several_lines_of_data():
    stream = b': data: {"a": 0}\n\nevent: e\ndata:{"a":\ndata: 1}\nid: 7\n\ndata: [DONE]\n\ndata: {"a": 2'
    assert list(events_in(stream)) == [{"a": 1}]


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


@pytest.mark.parametrize("dialect", ["openai", "anthropic"])
def test_a_providers_own_address_is_not_given_the_others_calls_and_keys(monkeypatch, dialect):
    monkeypatch.setitem(upstream._ONLY_DIALECT, "127.0.0.1", dialect)
    with (
        raw_provider(None) as provider,
        model_recorder(provider.url) as recording,
        recording(new_attempt()) as variables,
    ):
        assert {name.partition("_")[0] for name in variables} == {dialect.upper()}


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
