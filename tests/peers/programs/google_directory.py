"""Reads the directory with Google's Python client. test_google_clients.py runs this where there is only loopback."""

import httpx2
import pytest
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from tests.support.office import BEN, CAL, GROUP, ROOM, world_with
from toolgym.loading.registry import load_environment
from toolgym.server.app import create_app, serving
from toolgym.server.sessions import Sessions

PROFILES = {"sources": ["DIRECTORY_SOURCE_TYPE_DOMAIN_PROFILE", "DIRECTORY_SOURCE_TYPE_DOMAIN_CONTACT"]}


@pytest.fixture(scope="module")
def google():
    with serving(create_app(Sessions(load_environment("calendar")))) as url:
        session = httpx2.post(f"{url}/sessions", json={"world": world_with()}).json()
        options = {"credentials": Credentials(session["token"]), "client_options": {"api_endpoint": url}}
        with build("people", "v1", **options) as people, build("admin", "directory_v1", **options) as admin:
            yield people.people(), admin


def all_pages(request, following, name):
    items = []
    while request:
        items += (page := request.execute()).get(name, [])
        request = following(request, page)
    return items


def test_people_are_searched_and_listed_with_only_the_fields_asked_for(google):
    people, _ = google
    [ben] = people.searchDirectoryPeople(query="ode", readMask="emailAddresses", **PROFILES).execute()["people"]
    assert (ben.keys(), ben["emailAddresses"][0]["value"]) == ({"resourceName", "emailAddresses"}, BEN)
    assert people.searchDirectoryPeople(query="nobody", readMask="names", **PROFILES).execute() == {}
    first = people.listDirectoryPeople(readMask="names", pageSize=2, sources=PROFILES["sources"][0])
    listed = all_pages(first, people.listDirectoryPeople_next, "people")
    assert [person["names"][0]["givenName"] for person in listed] == ["Ana", "Ben", "Cal"]  # Zoe is an outsider


def test_groups_and_their_members(google):
    groups, members = google[1].groups(), google[1].members()
    [group] = groups.list(customer="my_customer", query="name:Eng*").execute()["groups"]
    assert (group["email"], group["directMembersCount"]) == (GROUP, "2")
    assert groups.get(groupKey=group["id"]).execute() == group == groups.list(userKey=BEN).execute()["groups"][0]
    assert "groups" not in groups.list(customer="my_customer", query="name=Eng").execute()
    listed = all_pages(members.list(groupKey=GROUP, maxResults=1), members.list_next, "members")
    assert [member["email"] for member in listed] == [BEN, CAL]


@pytest.mark.parametrize(("query", "found"), [("", [ROOM]), ("capacity>=6 AND name=oak", [ROOM]), ("capacity>6", [])])
def test_rooms(google, query, found):
    page = google[1].resources().calendars().list(customer="my_customer", query=query).execute()
    assert [room["resourceEmail"] for room in page.get("items", ())] == found


def test_a_bad_request_is_refused_with_its_cause(google):
    people, admin = google
    rooms = admin.resources().calendars()
    for request, status, cause in [
        (people.searchDirectoryPeople(query="ben", **PROFILES), 400, "readMask"),
        (people.listDirectoryPeople(readMask="names", pageToken="x", **PROFILES), 400, "pageToken"),
        (admin.groups().list(), 400, "customer"),
        (admin.members().list(groupKey="none@example.com"), 404, "none@example.com"),
        (rooms.list(customer="my_customer", query="floorName=2"), 400, "buildingId"),
        (rooms.list(customer="my_customer", query="capacity>many"), 400, "whole number"),
        (rooms.list(customer="my_customer", orderBy="capacity"), 400, "does not serve"),
    ]:
        with pytest.raises(HttpError, match=cause) as refused:
            request.execute()
        assert refused.value.status_code == status
