"""A bare HTTP client and a bare provider, to put on either side of the recorder of model calls."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2

from tests.support.mock_provider import stopped
from toolgym.agents.attempt import Attempt, Timer
from toolgym.agents.model_calls.server import model_recorder
from toolgym.core.seat import Seat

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
