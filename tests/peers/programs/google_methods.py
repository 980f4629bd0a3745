"""Tests with Google's Python client. test_google_clients.py runs them, in a namespace that has only loopback."""

import httpx2
import pytest
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from tests.support.discovery import check_value, methods
from tests.support.office import ANA, BEN, MARCH, TEAM, at, world_with
from toolgym.loading.registry import load_environment
from toolgym.server.app import create_app, serving
from toolgym.server.sessions import Sessions


@pytest.fixture(scope="module")
def server():
    with serving(create_app(Sessions(load_environment("calendar")))) as url:
        yield url


@pytest.fixture
def service(server):
    session = httpx2.post(f"{server}/sessions", json={"world": world_with(ana={"admin": True})}).json()
    with build(
        "calendar",
        "v3",
        credentials=Credentials(session["token"]),
        client_options={"api_endpoint": session["rest_url"]},
    ) as built:
        yield built


def test_googles_client_calls_all_38_methods(service):
    by_id, called = {method["id"]: method for method in methods().values()}, set()

    def run(request):
        called.add(request.methodId)
        reply = request.execute()
        check_value(by_id[request.methodId].get("response", {"type": "string"}), reply, request.methodId)
        return reply

    calendars, listing, acl, events = service.calendars(), service.calendarList(), service.acl(), service.events()
    on = {"calendarId": run(calendars.insert(body={"summary": "Side"}))["id"]}
    run(calendars.update(**on, body=run(calendars.get(**on)) | {"description": "Ours"}))
    run(calendars.patch(**on, body={"location": "Here"}))
    run(listing.update(**on, body=run(listing.get(**on))))
    assert run(listing.patch(**on, body={"hidden": True}))["location"] == "Here"
    assert len(run(listing.list(showHidden=True))["items"]) == 3
    run(listing.delete(calendarId=run(listing.insert(body={"id": "oak@rooms.example.com"}))["id"]))

    rule = on | {
        "ruleId": run(acl.insert(**on, body={"role": "reader", "scope": {"type": "user", "value": BEN}}))["id"]
    }
    run(acl.update(**rule, body=run(acl.get(**rule)) | {"role": "writer"}))
    run(acl.patch(**rule, body={"role": "owner"}, sendNotifications=False))
    assert [found["role"] for found in run(acl.list(**on))["items"]] == ["owner", "owner"]
    run(acl.delete(**rule))

    body = {**at(zone="UTC"), "recurrence": ["RRULE:FREQ=DAILY;COUNT=3"]}
    event = on | {"eventId": run(events.insert(**on, body=body, sendNotifications=True))["id"]}
    run(events.update(**event, body=run(events.get(**event, alwaysIncludeEmail=True)) | {"summary": "Daily"}))
    run(events.patch(**event, body={"location": "Roof"}))
    assert [item["summary"] for item in run(events.instances(**event))["items"]] == ["Daily"] * 3
    run(events.import_(**on, body={"iCalUID": "u1", **at()}))
    run(events.quickAdd(**on, text="Lunch tomorrow at noon"))
    assert len(run(events.list(**on, eventTypes=["default", "birthday"]))["items"]) == 3
    run(events.move(**event, destination=ANA))
    assert len(run(service.freebusy().query(body=MARCH | {"items": [{"id": ANA}]}))["calendars"][ANA]["busy"]) == 3
    run(events.delete(**event | {"calendarId": "primary"}))

    for number, (resource, arguments) in enumerate([(events, on), (acl, on), (listing, {}), (service.settings(), {})]):
        channel = run(
            resource.watch(
                **arguments, body={"id": f"c{number}", "type": "web_hook", "address": "https://hook.example"}
            )
        )
        run(service.channels().stop(body=channel))
    assert run(service.settings().get(setting="timezone")) in run(service.settings().list())["items"]
    run(service.colors().get())
    run(calendars.transferOwnership(calendarId=TEAM, newDataOwner=BEN, useAdminAccess=True))
    run(calendars.clear(calendarId="primary"))
    run(calendars.delete(**on))
    assert called == by_id.keys()


def test_errors_come_in_googles_envelope(service):
    with pytest.raises(HttpError) as refused:
        service.events().insert(calendarId="primary", body=at("11:00", "10:00")).execute()
    assert (refused.value.status_code, "time range is empty" in refused.value.reason) == (400, True)
    assert b'"errors":[{"domain":"calendar","reason":"timeRangeEmpty"' in refused.value.content


@pytest.mark.parametrize(("header", "status"), [("If-Match", 412), ("If-None-Match", 304)])
def test_conditional_requests(service, header, status):
    event = service.events().insert(calendarId="primary", body=at()).execute()
    address = {"calendarId": "primary", "eventId": event["id"]}
    request = service.events().delete(**address) if status == 412 else service.events().get(**address)
    request.headers[header] = '"1"' if status == 412 else event["etag"]
    with pytest.raises(HttpError) as refused:
        request.execute()
    assert refused.value.status_code == status


def test_paging_partial_responses_and_long_queries(service):
    events = service.events()
    events.insert(
        calendarId="primary", body={"summary": "Daily", **at(zone="UTC"), "recurrence": ["RRULE:FREQ=DAILY;COUNT=3"]}
    ).execute()
    query = {
        "singleEvents": True,
        "maxResults": 2,
        "q": "daily " * 500,
        "fields": "nextPageToken,items(summary,start/timeZone)",
    }
    request = events.list(calendarId="primary", **query)
    first = request.execute()
    assert first["items"] == [{"summary": "Daily", "start": {"timeZone": "UTC"}}] * 2
    assert events.list(calendarId="primary", pageToken=first["nextPageToken"], **query).execute() == {
        "items": first["items"][:1]
    }
    with pytest.raises(HttpError, match="fields"):
        events.list(calendarId="primary", fields="items(id").execute()
