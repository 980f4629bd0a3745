"""the CPU that --record-model adds to a model call, in whole runs with and without it"""

import json
import multiprocessing
import shlex
import socket
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from socketserver import ThreadingTCPServer
from statistics import median
from urllib.parse import urlsplit

from benchmarks.timing import milli
from tests.support.mock_provider import mock_provider
from toolgym.evaluation import runner
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import make_plan
from toolgym.evaluation.player import Player
from toolgym.evaluation.store import RunWriter

CALLS, TOKENS, ROUNDS, PAUSE = 20, 100, 5, 0.001
REPLY = "word" * TOKENS  # the mock streams four characters an event
CLIENT = Path(__file__).with_name("peers") / "model_client.py"
PATHS = {"Chat Completions": "/chat/completions", "Responses": "/responses", "Anthropic": "/messages"}


def models(pipe):
    with mock_provider(lambda _: REPLY, pause=0) as instant, mock_provider(lambda _: REPLY, pause=PAUSE) as paced:
        pipe.send((f"{instant.url}/v1", f"{paced.url}/v1"))
        pipe.recv()


@contextmanager
def bare_relay(url):
    """Copies bytes both ways and reads none of them, which is the least that anything in between can do."""

    def copy(source, sink):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)

    def serve(program, *_):
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as provider:
            for each in (program, provider):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            threading.Thread(target=copy, args=(program, provider), daemon=True).start()
            copy(provider, program)

    with ThreadingTCPServer(("127.0.0.1", 0), serve) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}/v1"
        finally:
            relay.shutdown()


def requests(api, tools, stream):
    """Each repeats the tools and all that was said, and adds 2 KB, as a tool's result would."""
    messages = []
    for number in range(CALLS):
        text = json.dumps([{"id": f"{number}-{item}", "summary": "Weekly planning, room 4"} for item in range(40)])
        messages.append({"role": "user", "content": [{"type": "text", "text": text}]})
        body = {"model": "gpt-5", "stream": stream}
        functions = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in tools
        ]
        if api == "Chat Completions":
            yield body | {"messages": messages[:], "tools": [{"type": "function", "function": f} for f in functions]}
        elif api == "Responses":
            yield body | {"input": messages[:], "tools": [{"type": "function", **f} for f in functions]}
        else:
            yield body | {"messages": messages[:], "tools": tools, "model": "claude-sonnet-4-5"}
        messages.append({"role": "assistant", "content": [{"type": "text", "text": REPLY}]})


def cpu_of_run(player):
    """Plays and stores one episode. The program and the model are other processes, whose CPU isn't counted."""
    outcomes, plan = [], make_plan(player.environment, player.suite, player.config)
    with tempfile.TemporaryDirectory() as folder, RunWriter.create(Path(folder, "run.db"), *plan) as store:
        began = time.process_time()
        runner.run(store, runner.Threads(player, 1), outcomes.append)
        spent = time.process_time() - began
    [outcome] = outcomes
    assert outcome.error is None, outcome.error
    assert sum(bool(call.cost_usd) for call in outcome.usage.calls) == (CALLS if player.config.record_model else 0)
    return spent


def added(script, tools, api, url, *, stream, relay=None, rounds=ROUNDS):
    """The CPU for a call, beyond that of a run whose program goes straight to the model."""
    bodies = list(requests(api, tools, stream))
    script.write_text(json.dumps({"path": PATHS[api], "requests": bodies}))

    def player(goes_to, **options):
        command = shlex.join([sys.executable, "-S", str(CLIENT), str(script), *goes_to])
        return closing(Player(RunConfig("calendar-smoke", command=command, limit=1, **options)))

    with player([url]) as direct, player([relay]) if relay else player([], record_model=url) as other:
        # Taking turns, after a round to warm up.
        return median([cpu_of_run(other) - cpu_of_run(direct) for _ in range(rounds + 1)][1:]) / CALLS


def run():
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=models, args=(theirs,), daemon=True).start()
    instant, paced = ours.recv()
    config, chat = RunConfig("calendar-smoke", agent="noop"), "Chat Completions"
    tools = make_plan(*config.load_suite(), config)[0].tools
    yield "the mean size of a request", f"{len(json.dumps(list(requests(chat, tools, False)))) // CALLS // 1000} KB"
    with tempfile.TemporaryDirectory() as folder, bare_relay(paced) as relay:
        cost = partial(added, Path(folder, "requests.json"), tools)
        for api in PATHS:
            yield f"{api}, not streamed", milli(cost(api, instant, stream=False))
            yield f"{api}, {TOKENS} events that arrive together", milli(cost(api, instant, stream=True))
        recorded, bare = (cost(chat, paced, stream=True, relay=each, rounds=1) for each in (None, relay))
        yield f"{chat}, {TOKENS} events that arrive one by one", milli(recorded)
        yield "the same through a relay that only copies bytes", f"{milli(bare)} ({bare / recorded:.2f} x)"
    ours.send("stop")
