import email
import gzip
import json
import random
from base64 import urlsafe_b64encode

import httpx2
import pytest

from tests.support.office import ANA, BEN, WORLD, at
from toolgym.loading.registry import load_environment
from toolgym.server.app import create_app, serving
from toolgym.server.sessions import Sessions

EVENTS, BATCH = "/calendar/v3/calendars/primary/events", "/batch/calendar/v3"
OPERATOR = {"Authorization": "Bearer operator"}
MULTIPART = {"Content-Type": 'multipart/mixed; boundary="=cut="'}
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def http():
    app = create_app(Sessions(load_environment("calendar")), token="operator")
    with serving(app) as url, httpx2.Client(base_url=url, timeout=60) as client:
        yield client


def start(http, **options):
    session = http.post("/sessions", json=options or {"world": WORLD}, headers=OPERATOR).json()
    return session | {"bearer": {"Authorization": f"Bearer {session['token']}"}}


@pytest.fixture
def session(http):
    """Its token goes with every request that names no other."""
    started = start(http)
    http.headers.update(started["bearer"])
    return started


def multipart(*requests, newline="\r\n"):
    head = "--=cut=\nContent-Type: application/http\nContent-ID: <a +\n {}>\n\n"
    parts = [head.format(number) + f"{request}\n" for number, request in enumerate(requests)]
    return ("".join(parts) + "--=cut=--").replace("\n", newline).encode()


def answers(reply):
    """Each part's id, status and body, as the standard library reads them."""
    whole = email.message_from_bytes(f"Content-Type: {reply.headers['content-type']}\n\n".encode() + reply.content)
    found = []
    for part in whole.get_payload():
        head, body = part.get_payload(decode=True).split(b"\r\n\r\n")
        found.append((part["Content-ID"], int(head.split()[1]), json.loads(body or "null")))
    return found


def steps(http, session):
    return http.get("/state", params={"session_id": session["session_id"]}, headers=OPERATOR).json()["step_count"]


def refresh(http, token, path="/token"):
    reply = http.post(path, data={"grant_type": "refresh_token", "refresh_token": token})
    return reply.status_code, reply.json().get("access_token") or reply.json()["error"]


def test_the_token_alone_chooses_the_episode(http, session):
    other = start(http)
    http.post(EVENTS, json=at())
    for url in (EVENTS, session["rest_url"] + EVENTS[1:], session["root_url"] + EVENTS[1:]):
        assert len(http.get(url).json()["items"]) == 1
    assert http.get(EVENTS, headers=other["bearer"]).json()["items"] == []
    http.delete(f"/sessions/{other['session_id']}", headers=OPERATOR)
    for stranger in (other["token"], "operator", session["session_id"], session["rest_url"].split("/")[-3]):
        assert http.get(EVENTS, headers={"Authorization": f"Bearer {stranger}"}).json()["error"]["code"] == 401
        assert refresh(http, stranger) == (400, "invalid_grant")


def test_googles_paths_keep_the_guards_and_lead_to_nothing_of_the_operators(http, session):
    for path in (EVENTS, BATCH, "/token"):
        assert http.post(path, headers={"Host": "www.googleapis.com"}).status_code == 421
        assert http.post(path, headers={"Origin": "https://page.example"}).status_code == 403
    paths = ("/sessions", "/reset", "/token/x", "/batch/x", "/calendar/v3/%2e%2e/%2e%2e/reset", "/calendar/v3/tools/x")
    assert [http.post(path).status_code for path in paths] == [401, 401, 401, 401, 404, 404]
    other = start(http)
    parts = [
        "POST /reset",
        f"GET {other['rest_url']}colors",
        f"GET {EVENTS}\nAuthorization: Bearer {other['token']}",
        f"POST {BATCH}",
    ]
    reply = http.post(BATCH, content=multipart(*parts), headers=MULTIPART)
    assert [status for _, status, _ in answers(reply)] == [404, 404, 401, 404]
    assert (steps(http, session), steps(http, other)) == (0, 0)


@pytest.mark.parametrize(
    ("url", "newline"),
    [(BATCH, "\r\n"), ("/batch", "\n"), ("{rest_url}batch", "\r\n"), ("{rest_url}" + BATCH[1:], "\n")],
)
def test_each_part_of_a_batch_is_a_call_of_its_own(http, session, url, newline):
    body = json.dumps({"id": "event1", "summary": "Té --=cut=--", **at()}, ensure_ascii=False)
    parts = [
        f"POST {EVENTS} HTTP/1.1\nContent-Type: application/json\n\n{body}",
        f"POST {EVENTS}\n\n{{broken",
        f"GET {session['rest_url']}calendars/primary/events/event1?fields=summary",
        f'DELETE {EVENTS}/event1\nIf-Match: "1"',
        f"DELETE https://www.googleapis.com{EVENTS}/event1 HTTP/1.1",
    ]
    reply = http.post(
        f"{url.format(**session)}?fields=id", content=multipart(*parts, newline=newline), headers=MULTIPART
    )
    ids, statuses, bodies = zip(*answers(reply), strict=True)
    assert ids == tuple(f"<response-a + {number}>" for number in range(5))
    assert statuses == (200, 400, 200, 412, 204)
    assert (bodies[0], bodies[2], steps(http, session)) == ({"id": "event1"}, {"summary": "Té --=cut=--"}, 4)


def test_a_batch_holds_1000_requests_and_a_bounded_reply(http, session, monkeypatch):
    monkeypatch.setattr("toolgym.server.rest._MOST_BATCH_REPLY_BYTES", 1)
    reply = http.post(BATCH, content=multipart(*[f"GET {EVENTS}"] * 1000), headers=MULTIPART)
    first, *rest = answers(reply)
    assert (first[1], len(rest), steps(http, session)) == (200, 999, 1)
    assert {body["error"]["errors"][0]["reason"] for _, _, body in rest} == {"responseTooLarge"}


GOOD = f"GET {EVENTS}"
BAD_BATCHES = {
    "at most 1,000": (multipart(*[GOOD] * 1001), MULTIPART),
    "Part 2 of the batch does not begin": (multipart(GOOD, "hello"), MULTIPART),
    "Part 2 of the batch has headers": (multipart(GOOD, GOOD + "\nA: b" * 200), MULTIPART),
    "Part 2 of the batch has a URL": (multipart(GOOD, GOOD + "x" * 70_000), MULTIPART),
    "closing boundary": (multipart(GOOD, GOOD)[:-9], MULTIPART),
    "no request": (multipart(), MULTIPART),
    "multipart/mixed": (multipart(GOOD), {"Content-Type": "application/json"}),
    "8,388,608 bytes": (gzip.compress(b" " * (9 << 20)), MULTIPART | GZIP),
}


@pytest.mark.parametrize("problem", BAD_BATCHES)
def test_a_malformed_batch_is_refused_whole(http, session, problem):
    content, headers = BAD_BATCHES[problem]
    assert problem in http.post(BATCH, content=content, headers=headers).json()["error"]["message"]
    assert steps(http, session) == 0


def test_a_damaged_batch_never_breaks_the_server(http, session):
    dice, statuses = random.Random(0), set()
    whole = multipart(f"POST {EVENTS}?sendUpdates=all HTTP/1.1\nIf-Match: *\n\n{json.dumps(at())}", GOOD)
    for _ in range(150):
        place = dice.randrange(len(whole))
        damage = dice.choice([b"", b"\r\n", b"\r", b"\xff", b"\0", b"%", b":", b" ", b"\n--=cut=\n", "é".encode()])
        content = whole[:place] + damage + whole[place + dice.randrange(4) :]
        statuses.add(http.post(BATCH, content=content, headers=MULTIPART).status_code)
    assert statuses == {200, 400}


def test_javas_requests_are_gzipped_and_override_their_method(http, session):
    def send(path, method, body):
        return http.post(path, content=gzip.compress(body.encode()), headers=GZIP | {"X-HTTP-Method-Override": method})

    event = f"{EVENTS}/{send(EVENTS, 'POST', json.dumps(at())).json()['id']}"
    assert send(event, "PUT", json.dumps({"summary": "Put", **at()})).json()["summary"] == "Put"
    assert send(event, "PATCH", '{"location": "Roof"}').json()["location"] == "Roof"
    assert send(EVENTS, "GET", "q=roof&fields=items(summary)").json() == {"items": [{"summary": "Put"}]}
    assert http.get(event, headers={"X-HTTP-Method-Override": "DELETE"}).status_code == 200  # only a POST overrides
    assert send(event, "DELETE", "").status_code == 204
    signed = multipart(f"{GOOD}\nAuthorization: {http.headers.pop('Authorization')}")
    assert answers(http.post(BATCH, content=gzip.compress(signed), headers=MULTIPART | GZIP))[0][1] == 200


@pytest.mark.parametrize(
    ("content", "encoding", "status"),
    [
        (gzip.compress(b" " * (3 << 20)), "gzip", 413),
        (gzip.compress(json.dumps(at()).encode())[:-4], "gzip", 400),
        (gzip.compress(json.dumps(at()).encode()) * 2, "gzip", 400),
        (json.dumps(at()).encode(), "gzip", 400),
        (b"{}", "br", 415),
    ],
    ids=["too large", "cut short", "two streams", "not gzip", "another encoding"],
)
def test_a_body_that_cannot_be_inflated_is_refused(http, session, content, encoding, status):
    reply = http.post(EVENTS, content=content, headers={"Content-Encoding": encoding})
    assert (reply.json()["error"]["code"], steps(http, session)) == (status, 0)


def test_scalars_are_converted_as_google_converts_them_but_not_for_tools(http, session):
    def body(five, ten, no):
        reminders = {"useDefault": no, "overrides": [{"method": "popup", "minutes": ten}]}
        return {"colorId": five, "reminders": reminders, "extendedProperties": {"private": {"n": five}}}

    event = http.post(EVENTS, json=body(5, "10", "false") | at()).json()
    assert event.items() >= body("5", 10, False).items()
    channel = {"id": "c", "type": "web_hook", "address": "https://hook.example", "expiration": 1803400000000}
    assert http.post(f"{EVENTS}/watch", json=channel).json()["expiration"] == "1803400000000"
    assert http.post(EVENTS, json=body(5, "ten", False) | at()).status_code == 400
    by_name = f"{session['rest_url']}tools/events_insert"
    assert http.post(by_name, json={"calendarId": "primary", "colorId": 5, **at()}).status_code == 400


def test_nodes_null_parameters_count_as_absent(http, session):
    assert http.get(f"{EVENTS}?pageToken=&syncToken=&q=").status_code == 200


def test_a_token_that_expired_for_good_is_refreshed_no_more_until_the_next_episode(http):
    session = start(http, task="expired-token-1-id")
    token, paths = session["token"], ("/token", "/oauth2/v4/token", "/o/oauth2/token", f"{session['rest_url']}token")
    assert http.get(EVENTS, headers=session["bearer"]).status_code == 401
    assert {refresh(http, token, path) for path in paths} == {(400, "invalid_grant")}
    http.post("/reset", json={"world": WORLD, "session_id": session["session_id"]}, headers=OPERATOR)
    assert {refresh(http, token, path) for path in paths} == {(200, token)}
    assert refresh(http, start(http)["token"], paths[-1]) == (400, "invalid_grant")
    assert steps(http, session) == 0


def test_a_service_account_acts_only_as_the_episodes_user(http, session):
    def grant(**claims):
        assertion = f"e30.{urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"
        form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
        return http.post("/token", json=form).json().get("error")

    account = f"{session['token']}@any.example"
    assert [grant(iss=account, sub=user) for user in (None, account, ANA, BEN)] == [*[None] * 3, "unauthorized_client"]
    assert (grant(iss="real@project.example"), grant()) == ("invalid_grant", "invalid_grant")
    assert http.post("/token", data={"grant_type": "authorization_code"}).json()["error"] == "unsupported_grant_type"
    assert http.post("/token", content=b"{broken").json()["error"] == "invalid_request"
