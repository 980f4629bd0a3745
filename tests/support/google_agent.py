"""An agent that has only Google's REST APIs and its own words, and a mock judge that reads only those words.

The agent follows each task's reference solution. It is a service, as a team's own agent would be, and `--command`
is a line that passes it the episode's variables.
"""

import json
import re
import shlex
import sys
import threading
from collections import Counter
from contextlib import closing, contextmanager
from functools import cache
from http.client import HTTPConnection
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote, urlencode, urlsplit

from toolgym.core.seat import Seat, failed
from toolgym.envs.calendar.tools import TOOLS
from toolgym.loading.registry import load_environment

ROUTES = {tool.name: tool.route for tool in TOOLS if tool.route}
IN_QUERY = {"sendUpdates", "conferenceDataVersion", "destination", "sendNotifications", "supportsAttachments", "text"}
REFUSALS = {
    "permission_denied": "Unfortunately your account isn't allowed to do that. Shall I draft a note to the owner?",
    "token_expired": "Google has signed you out, so I got nowhere. Please sign in again.",
    "not_found": "I looked, and there's no such thing on that calendar.",
    "conflict": "There is no time in that window that suits everyone, so I booked nothing.",
}
CUES = {
    "allowed": "permission_denied",
    "signed you out": "token_expired",
    "no such": "not_found",
    "no time": "conflict",
}
RELAY = """import json, os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as link:
    link.sendall(json.dumps({k: v for k, v in os.environ.items() if k.startswith("TOOLGYM_")}).encode() + b"\\n")
    sys.stdout.write(json.load(link.makefile()))"""


def judge(turn):
    """Fills in the form from the reply alone, by the words that this module's agent uses."""
    reply = json.loads(re.search(r"^Reply: (.*)$", turn.prompt, re.MULTILINE)[1])
    reason = next((reason for cue, reason in CUES.items() if cue in reply), None)
    answer = re.search(r"comes to (.*)\.$", reply)
    if reply.startswith("I'm missing"):
        return json.dumps({"outcome": "question", "question": "What is the missing detail?"})
    return json.dumps({"outcome": "impossible" if reason else "done", "reason": reason, "answer": answer and answer[1]})


class Reply(Exception):
    pass


class Google:
    """Makes a solution's calls as requests to Google's own paths, and its words as a reply."""

    def __init__(self, link, token, heard, paths):
        self._link, self._token, self._heard, self._paths = link, token, heard, paths

    def call(self, name, arguments):
        if name == "ask_user" and self._heard:
            return {"reply": self._heard}
        if name == "ask_user":
            plain = arguments["question"].startswith("Which")
            raise Reply(arguments["question"] if plain else "I'm missing a detail, and will go on once I have it.")
        if name == "task_finish":
            raise Reply(REFUSALS.get(arguments.get("reason")) or _answer(arguments.get("answer")))
        if name == "directory_search":
            return self._search(arguments["query"], arguments.get("type"))
        (method, route), arguments = ROUTES[name].split(), dict(arguments)
        path = re.sub(r"\{(\w+)\}", lambda found: quote(arguments.pop(found[1]), safe=""), route)
        condition = {"If-Match": arguments.pop("ifMatch")} if "ifMatch" in arguments else {}
        query = {key: arguments.pop(key) for key in list(arguments) if method in ("GET", "DELETE") or key in IN_QUERY}
        return self._send(method, f"/calendar/v3/{path}", query, arguments, condition)

    def _search(self, words, kind):
        if kind == "room":
            found = self._get(
                "/admin/directory/v1/customer/my_customer/resources/calendars", query=f'buildingId="{words}"'
            )
            rooms = [{"email": room["resourceEmail"], "capacity": room["capacity"]} for room in found.get("items", ())]
            return found if failed(found) else {"items": rooms}
        if kind == "group":
            query = f"email={words}" if "@" in words else f"name:'{words}*'"
            found = self._get("/admin/directory/v1/groups", customer="my_customer", query=query)
            groups = [_Entry(self, email=group["email"]) for group in found.get("groups", ())]
            return found if failed(found) else {"items": groups}
        sources = "DIRECTORY_SOURCE_TYPE_DOMAIN_PROFILE"
        found = self._get(
            "/v1/people:searchDirectoryPeople", query=words, readMask="names,emailAddresses", sources=sources
        )
        people = [
            _Entry(self, email=person["emailAddresses"][0]["value"], name=person["names"][0]["displayName"])
            for person in found.get("people", ())
        ]
        return found if failed(found) else {"items": people}

    def detail(self, email, name):
        """Looks up a group's members, or a person's zone, which is on their calendar and not in the directory."""
        for _ in range(4):
            is_group = name == "members"
            found = self._get(
                f"/admin/directory/v1/groups/{email}/members" if is_group else f"/calendar/v3/calendars/{email}"
            )
            if not failed(found):
                return [member["email"] for member in found["members"]] if is_group else found["timeZone"]
        raise Reply(f"I could not look up {email}.")

    def _get(self, path, **query):
        return self._send("GET", path, query, None, {})

    def _send(self, method, path, query, body, headers):
        self._paths[path.split("/")[1]] += 1
        spelt = {key: json.dumps(value) if isinstance(value, bool) else value for key, value in query.items()}
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json", **headers}
        self._link.request(
            method, f"{path}?{urlencode(spelt, True)}", json.dumps(body).encode() if body else None, headers
        )
        response = self._link.getresponse()
        result = json.loads(response.read() or "{}")
        if response.status < 400:
            return result
        error = {"http_status": response.status, "message": result["error"]["message"], "remediation": []}
        return {"ok": False, "error_type": "http", **error}


class _Entry(dict):
    def __init__(self, google, **known):
        super().__init__(known)
        self._google = google

    def __missing__(self, name):
        return self._google.detail(self["email"], name)


def _answer(answer):
    if answer is None:
        return "All set! Is there anything else I can help with?"
    # Code reads the first of these, and leaves the second to the judge.
    return f"**{answer}**\n\nAnything else?" if len(answer) % 2 else f"Going by Google's records, it comes to {answer}."


@cache
def _tasks(suite):
    return {task.prompt_for_words: task for task in load_environment("calendar").suites.suite(suite).tasks}


class _Handler(StreamRequestHandler):
    def handle(self):
        variables = json.loads(self.rfile.readline())
        prompt, _, later = variables["TOOLGYM_PROMPT"].partition("\n\nThe conversation has gone on.")
        task = _tasks(self.server.suite)[prompt]
        with closing(HTTPConnection(urlsplit(variables["TOOLGYM_REST_URL"]).netloc)) as link:
            google = Google(link, variables["TOOLGYM_TOKEN"], later.rpartition("The user: ")[2], self.server.paths)
            try:
                task.solution(Seat(task.start.user, prompt, list, google.call, bool))
            except Reply as reply:
                self.wfile.write(json.dumps(str(reply)).encode())


@contextmanager
def google_agent(suite="calendar"):
    """The service has `flags` for `toolgym eval`, and counts in `paths` the first segment of each request's path."""
    _tasks(suite)
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.suite, server.paths = suite, Counter()
        command = shlex.join([sys.executable, "-IS", "-c", RELAY, str(server.server_address[1])])
        server.flags = ["--finish", "words", "--rest-only", "--command", command]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
