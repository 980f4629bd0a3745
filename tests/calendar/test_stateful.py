"""Random histories of writes by three users, with what must hold after each."""

from copy import copy

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.support.office import ANA, BEN, CAL, ROOM, TEAM, Office, all_day, answers, at, guests

CALENDARS = {ANA: "ana", BEN: "ben", CAL: "cal", TEAM: "ana", ROOM: "ana"}
users = st.sampled_from(["ana", "ben", "cal"])
parties = st.lists(st.sampled_from([ANA, BEN, CAL, ROOM]), unique=True)
times = st.builds(
    lambda day, hour: at(f"{hour}:00", f"{hour + 1}:00", f"2027-03-0{day}", "Europe/Madrid"),
    st.integers(1, 4),
    st.integers(10, 12),
)
rules = st.sampled_from(
    [[], ["RRULE:FREQ=DAILY;COUNT=4"], ["RRULE:FREQ=DAILY;COUNT=2"], ["RRULE:FREQ=DAILY;INTERVAL=2;COUNT=3"]]
)
edits = st.one_of(
    times,
    st.fixed_dictionaries({"summary": st.sampled_from(["A", "B", "C"])}),
    st.fixed_dictionaries({"attendees": parties.map(lambda emails: guests(*emails))}),
    st.fixed_dictionaries({"recurrence": rules}),
    st.fixed_dictionaries({"status": st.sampled_from(["confirmed", "cancelled"])}),
    st.just({"start": {"dateTime": "2027-12-01T10:00:00Z"}, "summary": "Never"}),
    st.just({"ifMatch": "stale", "summary": "Never"}),
)


class Histories(RuleBasedStateMachine):
    @initialize()
    def start(self):
        self.office = Office()
        self.mirrors = {(name, expand): ({}, None) for name in (ANA, BEN) for expand in (False, True)}
        self.deleted_by_guest = set()

    def caller(self, calendar):
        return getattr(self.office, CALENDARS[calendar])

    def attempt(self, caller, tool, **arguments):
        before = copy(self.office.state)
        seen = caller.attempt(tool, **arguments)
        assert seen.success or self.office.state == before
        return seen.success

    def choose(self, data, calendar, wanted):
        listed = self.caller(calendar).listed
        events = [*listed(calendar, showDeleted=True), *listed(calendar, singleEvents=True)]
        events = [event for event in events if "organizer" in event and wanted(event)]
        return data.draw(st.sampled_from(events)) if events else None

    @rule(
        calendar=st.sampled_from([ANA, BEN, TEAM]),
        party=parties,
        when=times | st.just(all_day("2027-03-02", "2027-03-03")),
        recurrence=rules,
    )
    def create(self, calendar, party, when, recurrence):
        self.caller(calendar).add(calendar, attendees=guests(*party), recurrence=recurrence, **when)

    @rule(data=st.data(), calendar=st.sampled_from([ANA, BEN, TEAM]), edit=edits)
    def edit_as_organizer(self, data, calendar, edit):
        if event := self.choose(data, calendar, lambda event: event["organizer"].get("self")):
            self.attempt(self.caller(calendar), "events_patch", calendarId=calendar, eventId=event["id"], **edit)

    @rule(data=st.data(), calendar=st.sampled_from([ANA, TEAM]))
    def move(self, data, calendar):
        if event := self.choose(data, calendar, lambda event: event["organizer"].get("self")):
            self.attempt(
                self.office.ana,
                "events_move",
                calendarId=calendar,
                eventId=event["id"],
                destination=TEAM if calendar == ANA else ANA,
            )

    @rule(
        data=st.data(),
        guest=st.sampled_from([ANA, BEN, CAL]),
        response=st.sampled_from(["accepted", "declined", "colour", "delete"]),
    )
    def act_as_guest(self, data, guest, response):
        if event := self.choose(data, guest, lambda event: not event["organizer"].get("self")):
            if response == "delete":
                self.caller(guest).delete(event)
                self.deleted_by_guest.add((guest, event["iCalUID"]))
            elif response == "colour":
                self.caller(guest).patch(event, colorId="4")
            else:
                self.caller(guest).answer(event, response)

    @rule(user=users)
    def write_in_a_fork(self, user):
        before = getattr(self.office, user).listed(showDeleted=True)
        twin = self.office.env.fork().actor(getattr(self.office, user).email)
        assert twin.call("calendars_clear", {"calendarId": "primary"}).observation.success
        assert twin.call("events_list", {"calendarId": "primary"}).observation.tool_result["items"] == []
        assert getattr(self.office, user).listed(showDeleted=True) == before

    @rule(
        size=st.integers(1, 3),
        query=st.sampled_from(
            [{}, {"singleEvents": True}, {"singleEvents": True, "orderBy": "updated"}, {"showDeleted": True}]
        ),
    )
    def pages_add_up_to_the_whole(self, size, query):
        assert self.paged(ANA, maxResults=size, **query)[0] == self.office.ana.listed(**query)

    @rule(calendar=st.sampled_from([ANA, BEN]), expand=st.booleans())
    def deltas_rebuild_the_list(self, calendar, expand):
        mirror, token = self.mirrors[calendar, expand]
        delta, token = self.paged(calendar, singleEvents=expand, syncToken=token, maxResults=2)
        self.mirrors[calendar, expand] = mirror = (mirror | {event["id"]: event for event in delta}, token)
        live = self.caller(calendar).listed(singleEvents=expand)
        assert _live(mirror[0].values()) == _live(live)

    def paged(self, calendar, **query):
        items, page = [], {}
        while not items or "nextPageToken" in page:
            page = self.caller(calendar).events_list(calendarId=calendar, pageToken=page.get("nextPageToken"), **query)
            items += page["items"]
            if not items:
                break
        return items, page.get("nextSyncToken")

    @invariant()
    def copies_agree_with_the_organizers(self):
        lists = {name: self.caller(name).listed(name, singleEvents=True, timeZone="UTC") for name in CALENDARS}
        originals = [event for events in lists.values() for event in events if event["organizer"].get("self")]
        for name, events in lists.items():
            held = [event for event in events if not event["organizer"].get("self")]
            due = [event for event in originals if name in answers(event) and event["organizer"]["email"] != name]
            # A guest who deleted something may lack it, but what they do hold must still be right.
            ids = {event["id"] for event in held}
            due = [
                event for event in due if event["id"] in ids or (name, event["iCalUID"]) not in self.deleted_by_guest
            ]
            assert _shared(held) == _shared(due)


def _live(events):
    return {event["id"]: event for event in events if event["status"] != "cancelled"}


def _shared(events):
    return {event["id"]: (event.get("summary"), event["start"], event["end"], answers(event)) for event in events}


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=60, stateful_step_count=30)
