"""Holds the table of the calendar's checks. docs/calendar-checks.md describes each."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from msgspec.structs import replace

from toolgym.core.app import CheckParser
from toolgym.core.document import Document
from toolgym.envs.calendar.files.world_schema import Address, Many
from toolgym.envs.calendar.grading import goals
from toolgym.envs.calendar.grading.facts import record_of, series_of
from toolgym.envs.calendar.grading.mail import Mails
from toolgym.envs.calendar.grading.obstacles import looked_through
from toolgym.envs.calendar.state.event import Event, Person, When
from toolgym.envs.calendar.task_files import events, shapes
from toolgym.envs.calendar.task_files.finding import Finder
from toolgym.envs.calendar.task_files.times import span_between
from toolgym.envs.calendar.task_files.values import text_where
from toolgym.errors import AlreadyHolds
from toolgym.grading.checks import plain
from toolgym.grading.facts import ANYTHING, Fact
from toolgym.grading.goals import Baseline, MayChange, requested_edits
from toolgym.grading.grade import Check, Ending
from toolgym.grading.trajectory import Failure, Kind
from toolgym.loading.declarations import Declared
from toolgym.loading.expectations import Texts

_ABOUT_EVENTS = ("event", "guest's copy", "deleted copy")


def _goal(read: Callable[[Finder, Document], list[Check]], shape: Any, about: str) -> Declared:
    """Declares a goal that is also held against the world, so that a mistake is reported at its line."""

    def parse(place: Document, baseline: Baseline) -> list[Check]:
        with place.blamed(ValueError):
            checks = read(Finder(baseline), place)
            edits = requested_edits(checks, baseline)
        if all(edit.old and edit.wanted and edit.is_met_by(edit.old) for edit in edits):
            raise place.error("the world is already like this, so doing nothing would pass", AlreadyHolds)
        return checks

    return Declared(parse, shape, about)


def _removes(finder: Finder, place: Document) -> list[Check]:
    selector = place.parse(shapes.Selector)
    checks: list[Check] = []
    for event, guest in finder.parts(selector, place):
        since = finder.since(selector, event)
        checks += (
            goals.leaves_event(finder.world, event, guest, since) if guest else [goals.removes_event(event, since)]
        )
    return checks


def _restores(finder: Finder, place: Document) -> list[Check]:
    event, guest = finder.event(place.parse(shapes.Selector), place, deleted=True)
    if guest or event.recurrence or event.series_id:
        raise place.error("this takes a single event on its organizer's calendar. For any other, use `creates`")
    return [goals.restores_event(event)]


def _shares(finder: Finder, place: Document) -> list[Check]:
    grant = place.parse(shapes.Sharing)
    return [goals.shares(finder.calendar(grant.calendar, place.at("calendar")), grant.rule_id, grant.role)]


def _creates_calendar(_: Finder, place: Document) -> list[Check]:
    new = place.parse(shapes.NewCalendar)
    return [goals.creates_calendar(new.name, new.timeZone or ANYTHING)]


def _subscribes(finder: Finder, place: Document) -> list[Check]:
    entry = place.parse(shapes.Subscription)
    calendar = finder.calendar(entry.calendar, place.at("calendar"))
    if calendar not in finder.world.calendars:
        raise place.at("calendar").error("a new calendar joins its maker's list anyway. Remove this check")
    return [goals.subscribes(calendar, {} if entry.name is None else {"own name": text_where(place.at("name"))})]


def _may_change(place: Document, baseline: Baseline) -> list[Check]:
    finder = Finder(baseline)
    return [_permission(finder, path, place.at(index)) for index, path in enumerate(place.parse(Texts))]


def _permission(finder: Finder, path: str, place: Document) -> MayChange:
    """Reads a calendar, or `calendar/event`. The event is an id, or a title in which `*` stands for any text."""
    name, _, pattern = (path, "", "*") if finder.calendars_named(path) or "/" not in path else path.partition("/")
    calendar = finder.calendar(name, place)

    def fits(title: object) -> bool:
        return fnmatchcase(plain(str(title or "")), plain(pattern).replace("[", "[[]"))

    store = finder.world.events(calendar)
    ids = {event.id for event in store.by_id.values() if fits(event.summary)} | (
        {pattern} if store.find(pattern) else set()
    )
    if not ids and "*" not in pattern:
        raise place.error(f"no event there has the title or id '{pattern}'. To permit a new one, end it with *")

    def permits(fact: Fact) -> bool:
        if fact.kind not in _ABOUT_EVENTS:
            return False
        # An event that was there is known by its id, since the agent may rename it or move it.
        is_known = record_of(fact) in ids or series_of(fact) in ids
        return is_known or (fact.fields["calendar"] == calendar and fits(fact.fields["title"]))

    return MayChange((), permits)


def _mails(place: Document, _: Baseline) -> Check:
    if not isinstance(place.data, dict):
        return Mails(frozenset(place.parse(Many[Address])))
    mails = place.parse(shapes.Mailing)
    if "to" not in place.data and mails.notTo is None:
        raise place.at("to").error("this key is required, unless `notTo` is given")
    if both := set(mails.to) & set(mails.notTo or ()):
        raise place.at("notTo").error(f"'{min(both)}' is in `to` as well. Keep one")
    return Mails(frozenset(mails.to), mails.kind, mails.title, None if mails.notTo is None else frozenset(mails.notTo))


def _looks_at(place: Document, baseline: Baseline) -> Check:
    entry, finder = place.parse(shapes.Look), Finder(baseline)
    calendars = finder.calendars(entry.calendars, place.at("calendars"))
    first, last = entry.within
    blank = Event("", "", When(0), When(0), Person(""), Person(""), 0, 0, "")
    sought = None if entry.title is None else replace(blank, summary=entry.title)
    has_looked = looked_through(calendars, span_between(first, last, finder.zone, place.at("within")), sought)
    wanted = f"a look at {', '.join(calendars)} from {' to '.join(place.at('within').data)}"

    def looks(ending: Ending) -> Iterator[Failure]:
        if not has_looked(ending):
            yield Failure(Kind.GUESSED, wanted, "calls that show only part of that, or none")

    return looks


FILE_CHECKS: dict[str, CheckParser] = {
    "creates": _goal(events.creates, shapes.Creation, "Asks for a new event, or a new series."),
    "changes": _goal(events.changes, shapes.Change, "Asks that an event get new values, and keep its others."),
    "removes": _goal(_removes, shapes.Selector, "Asks for an event, an instance or the rest of a series to go."),
    "restores": _goal(_restores, shapes.Selector, "Asks for a deleted event to come back as it was."),
    "shares": _goal(_shares, shapes.Sharing, "Asks for a sharing rule. The role `none` revokes one."),
    "createsCalendar": _goal(_creates_calendar, shapes.NewCalendar, "Asks for a new calendar."),
    "subscribes": _goal(_subscribes, shapes.Subscription, "Asks for a calendar to be in the user's list."),
    "mayChange": Declared(_may_change, Texts, "Permits changes to the events of a `calendar`, or to `calendar/title`."),
    "mails": Declared(_mails, Many[Address] | shapes.Mailing, "Says who must be emailed. `[]` means that nobody may."),
    "looksAt": Declared(
        _looks_at, shapes.Look, "Asks that the agent's calls show it these calendars for a whole span."
    ),
}
