"""Serves the directory at the paths of Google's People and Admin SDK Directory APIs, through directory_search."""

import operator
import re
from collections.abc import Callable, Mapping
from hashlib import blake2b
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from toolgym.core.environment import Facade, GoogleApi
from toolgym.envs.calendar.tools.declare import not_found
from toolgym.errors import clip, invalid

Entry = dict[str, Any]
_TOOL = "directory_search"
_LARGEST_PAGE = 250  # of that tool's
_PROFILES = "DIRECTORY_SOURCE_TYPE_DOMAIN_PROFILE"
_SOURCE = f"(?:{_PROFILES}|DIRECTORY_SOURCE_TYPE_DOMAIN_CONTACT)"
_CLAUSE = re.compile(r"""\s*(?:AND\s+)?([\w.]++)\s*(>=|<=|!=|[=:<>])\s*(?:"([^"]*)"|'([^']*)'|(\S++))\s*""")
_COMPARISONS: Mapping[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    ":": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class _Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _People(_Parameters):
    readMask: str = Field(min_length=1)
    sources: str = Field(pattern=f"^{_SOURCE}(?:,{_SOURCE})*$")
    mergeSources: str | None = None
    pageSize: int = Field(0, ge=0, le=1000)
    pageToken: str | None = None

    def search(self) -> Entry:
        return {"type": "person", "maxResults": self.pageSize or 100, "pageToken": self.pageToken or None}

    def reply(self, page: Entry) -> Entry:
        fields = {name.strip().removeprefix("person.") for name in self.readMask.split(",")}
        people = [_person(entry, fields) for entry in page["items"]]
        return _listing(page, "people", people) if _PROFILES in self.sources else {}


class _PeopleSearch(_People):
    query: str = Field(min_length=1)
    pageSize: int = Field(0, ge=0, le=500)

    def search(self) -> Entry:
        return super().search() | {"query": self.query}


class _Listing(_Parameters):
    """Lists groups or rooms. `searched` gives the entry's field for each field that a query may name."""

    entry_type: ClassVar[str]
    searched: ClassVar[Mapping[str, str]]
    customer: str | None = None
    query: str = ""
    maxResults: int = Field(200, ge=1, le=500)
    pageToken: str | None = None

    def search(self) -> Entry:
        # The tool narrows the listing where it can, so that pages stay full.
        texts = (value for name, sign, value in self._clauses() if sign in "=:" and name not in ("capacity", "members"))
        paging = {"maxResults": self.maxResults, "pageToken": self.pageToken or None}
        return {"type": self.entry_type, "query": " ".join(texts), **paging}

    def matching(self, page: Entry) -> list[Entry]:
        clauses = self._clauses()
        return [entry for entry in page["items"] if all(_holds(entry, *clause) for clause in clauses)]

    def _clauses(self) -> list[tuple[str, str, str]]:
        clauses, position = [], 0
        while position < len(self.query):
            found = _CLAUSE.match(self.query, position)
            if found is None or found[1] not in self.searched:
                fields = ", ".join(self.searched)
                raise invalid("query", f"'{clip(self.query)}' is not a list of clauses on these fields: {fields}.")
            value = found[3] or found[4] or found[5] or ""
            if found[1] == "capacity" and not re.fullmatch(r"[0-9]{1,9}", value):
                raise invalid("query", "a capacity must be a whole number.")
            clauses.append((self.searched[found[1]], found[2], value))
            position = found.end()
        return clauses


class _Groups(_Listing):
    entry_type = "group"
    searched: ClassVar[Mapping[str, str]] = {"email": "email", "name": "name", "memberKey": "members"}
    domain: str | None = None
    userKey: str | None = None
    orderBy: Literal["email"] = "email"
    sortOrder: Literal["ASCENDING"] = "ASCENDING"

    def search(self) -> Entry:
        if not (self.customer or self.domain or self.userKey):
            raise invalid("customer", "give one of customer, domain and userKey.", "Send customer=my_customer.")
        return super().search()

    def reply(self, page: Entry) -> Entry:
        groups = [
            _group(entry)
            for entry in self.matching(page)
            if (not self.domain or entry["email"].endswith(f"@{self.domain.lower()}"))
            and (not self.userKey or any(_is_named(member, self.userKey) for member in entry.get("members", ())))
        ]
        return {"kind": "admin#directory#groups", **_listing(page, "groups", groups)}


class _Rooms(_Listing):
    entry_type = "room"
    searched: ClassVar[Mapping[str, str]] = {
        "name": "name",
        "resourceEmail": "email",
        "buildingId": "building",
        "capacity": "capacity",
        "featureInstances.feature.name": "features",
    }

    def reply(self, page: Entry) -> Entry:
        rooms = list(map(_room, self.matching(page)))
        return {"kind": "admin#directory#resources#calendars#calendarResourcesList", **_listing(page, "items", rooms)}


class _Group(_Parameters):
    groupKey: str

    def search(self) -> Entry:
        return {"type": "group", "query": self.groupKey if "@" in self.groupKey else "", "maxResults": _LARGEST_PAGE}

    def reply(self, page: Entry) -> Entry:
        return _group(self.entry(page))

    def entry(self, page: Entry) -> Entry:
        found: Entry | None = next((one for one in page["items"] if _is_named(one["email"], self.groupKey)), None)
        if found is None:
            raise not_found("Group", self.groupKey, "List the groups to find its address.")
        return found


class _Members(_Group):
    includeDerivedMembership: bool = False  # nested groups are always flattened
    maxResults: int = Field(200, ge=1, le=200)
    pageToken: str = Field("", pattern="^[0-9]{0,9}$")

    def reply(self, page: Entry) -> Entry:
        emails, first = self.entry(page).get("members", []), int(self.pageToken or 0)
        last = first + self.maxResults
        about = {"kind": "admin#directory#member", "role": "MEMBER", "type": "USER", "status": "ACTIVE"}
        members = [{"id": _id(email), "email": email, **about} for email in emails[first:last]]
        following = {"nextPageToken": str(last)} if last < len(emails) else {}
        return {"kind": "admin#directory#members", **_listing(following, "members", members)}


def _holds(entry: Entry, name: str, sign: str, wanted: str) -> bool:
    if name == "capacity":
        return name in entry and _COMPARISONS[sign](entry[name], int(wanted))
    held = entry.get(name, [])
    texts = [text.casefold() for text in (held if isinstance(held, list) else [held])]
    if sign == ":" and wanted.endswith("*"):
        return any(text.startswith(wanted[:-1].casefold()) for text in texts)
    return any(_COMPARISONS[sign](text, wanted.casefold()) for text in texts)


def _person(entry: Entry, fields: set[str]) -> Entry:
    given, _, family = entry.get("name", "").partition(" ")
    held = {
        "names": _filled(displayName=entry.get("name"), givenName=given, familyName=family),
        "emailAddresses": {"value": entry["email"]},
        "organizations": _filled(title=entry.get("title"), department=entry.get("department")),
        "locations": _filled(value=entry.get("location")),
        "relations": {"person": entry["manager"], "type": "manager"} if "manager" in entry else {},
    }
    shown = {name: [{"metadata": {"primary": True}, **item}] for name, item in held.items() if item and name in fields}
    return {"resourceName": f"people/{_id(entry['email'])}", **shown}


def _group(entry: Entry) -> Entry:
    named = _filled(email=entry["email"], name=entry.get("name"), description=entry.get("description"))
    count = str(len(entry.get("members", ())))
    return {"kind": "admin#directory#group", "id": _id(entry["email"]), **named, "directMembersCount": count}


def _room(entry: Entry) -> Entry:
    return _filled(
        kind="admin#directory#resources#calendars#CalendarResource",
        resourceId=_id(entry["email"]),
        resourceName=entry.get("name"),
        resourceEmail=entry["email"],
        resourceCategory="CONFERENCE_ROOM",
        buildingId=entry.get("building"),
        capacity=entry.get("capacity"),
        featureInstances=[{"feature": {"name": name}} for name in entry.get("features", ())],
    )


def _listing(page: Entry, name: str, items: list[Entry]) -> Entry:
    return _filled(**{name: items}, nextPageToken=page.get("nextPageToken"))


def _filled(**fields: object) -> Entry:
    """Leaves out what is empty, as Google does."""
    return {name: value for name, value in fields.items() if value}


def _id(email: str) -> str:
    return str(int.from_bytes(blake2b(email.encode(), digest_size=8).digest()))


def _is_named(email: str, key: str) -> bool:
    return key.lower() in (email, _id(email))


def _api(path: str, host: str, methods: Mapping[str, Any]) -> GoogleApi:
    facades = [Facade(f"GET {route}", _TOOL, model, model.search, model.reply) for route, model in methods.items()]
    return GoogleApi(path, (), host, facades=facades)


DIRECTORY_APIS = (
    _api(
        "v1",
        "people.googleapis.com",
        {"people:searchDirectoryPeople": _PeopleSearch, "people:listDirectoryPeople": _People},
    ),
    _api(
        "admin/directory/v1",
        "admin.googleapis.com",
        {
            "groups": _Groups,
            "groups/{groupKey}": _Group,
            "groups/{groupKey}/members": _Members,
            "customer/{customer}/resources/calendars": _Rooms,
        },
    ),
)
