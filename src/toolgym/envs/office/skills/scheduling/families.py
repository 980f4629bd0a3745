"""Sets a puzzle in the office: on the user's own calendar, or on that of a studio."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from toolgym.envs.calendar.grading.goals import creates_event
from toolgym.envs.calendar.state.records import READER, Calendar
from toolgym.envs.office.skills.scheduling import levels, plans, wording
from toolgym.envs.office.skills.scheduling.puzzle import (
    DAY,
    PEOPLE,
    Meeting,
    Puzzle,
    moves_allowed,
    runs,
)
from toolgym.envs.office.skills.scheduling.solution import Scheduler
from toolgym.envs.office.skills.scheduling.terms import InOrder, MovesAtMost, Terms, nobody_is_double_booked
from toolgym.envs.office.skills.stage import SkillStage, working_days
from toolgym.envs.office.tasks.checks import moves, on_calendar
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.grading.facts import Where, show
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_LINES_A_MESSAGE = 50  # so that no tool cuts one short
_OPENING_HOUR = 9
_STUDIO = "Studio bookings"


def fit_meetings_in(stage: SkillStage) -> Part:
    """Meetings must go into the user's crowded calendar, and only so many others may move."""
    return _Scene(stage, wording.TRAIN if stage.roll.split == "train" else wording.TEST, None).part()


def allocate_studio_time(stage: SkillStage) -> Part:
    """The scarce thing is a studio with a calendar of its own, and the user is in none of its sessions."""
    studio = stage.shared_calendar(_STUDIO, "Who has the studio, and when.", {f"domain:{stage.company.domain}": READER})
    return _Scene(stage, wording.STUDIO, studio).part()


class _Scene:
    def __init__(self, stage: SkillStage, voice: wording.Voice, studio: Calendar | None) -> None:
        self.stage, self.voice, self.studio = stage, voice, studio
        self.size, self.is_by_mail = levels.MEETINGS.size(stage.level), stage.level >= levels.MAIL
        self.moves = moves_allowed(stage.level, self.size)
        self.puzzle, self.people = Puzzle(stage.dice, stage.level, self.size), stage.colleagues(PEOPLE)
        self.days = list(islice(working_days(stage.day()), self.puzzle.meetings[-1].planned // DAY + 2))
        self.openings = [stage.at(day, _OPENING_HOUR) for day in self.days]
        meetings = stage.dice.shuffled(self.puzzle.meetings)
        titles = {meeting: f"{stage.coined()} {stage.pick(voice.kinds)}" for meeting in meetings}
        self.terms = {meeting: self._terms(meeting, titles) for meeting in meetings}
        self.times = {terms.title: self._say_times(meeting) for meeting, terms in self.terms.items()}

    def part(self) -> Part:
        stage, voice = self.stage, self.voice
        checks = self._plant()
        max_steps = 4 * (self.size + self.moves) + 60
        if self.size == 1:
            return self._one_meeting(checks, max_steps)
        rules = [voice.moves, voice.no_slips, voice.in_passing] if self.moves else [voice.no_moves, voice.no_slips]
        said = " ".join([voice.no_clash, *rules]).format(count=self.moves)
        request, read_terms = self._ask_by_mail(said) if self.is_by_mail else self._ask_outright(said)
        solve = Scheduler(read_terms, self._find_calendar, not self.is_by_mail, stage.level >= levels.BUSY_GUESTS)
        shortcuts: dict[str, tuple[int, Solution]] = {
            "double-booking": (levels.MOVES, replace(solve, planner=plans.moving_nothing)),
            "greedy": (levels.BUSY_GUESTS, replace(solve, planner=plans.greedy)),
            "one move too many": (levels.BUSY_GUESTS, replace(solve, planner=partial(plans.fewest_moves, wasted=1))),
            "first page only": (levels.PAGES, replace(solve, turns_pages=False)),
        }
        return Part(
            [request],
            checks,
            solve,
            routes={"booking before moving": replace(solve, books_first=True)} if self.moves else {},
            shortcuts=stage.shortcuts(shortcuts),
            max_steps=max_steps,
        )

    def _one_meeting(self, checks: Sequence[Check], max_steps: int) -> Part:
        """Lists the hours of its window, and says which is free, so that there is nothing to look up."""
        stage, ([terms], _), lines = self.stage, self._listed(), {}
        day = stage.say_date_and_year(self.days[0])
        for meeting in self.puzzle.meetings:
            span, state = self._span(meeting.span(meeting.planned)), "taken" if meeting.is_fixed else "free"
            lines[f"{day}, {'-'.join(map(stage.say_time, span))}: {state}"] = span[0], state
        ask = self.voice.one.format(calendar=self._calendar_with_id(), **self._details(terms))

        def solve(solver: OfficeSolver) -> None:
            start = only(start for start, state in stage.quoted if state == "free")
            guests = [guest.email for guest in terms.guests]
            solver.book(terms.title, start, terms.minutes, guests, calendarId=self._find_calendar(solver))

        return Part([stage.quoting(self.voice.hours, lines, ask)], checks, solve, max_steps=max_steps)

    def _plant(self) -> list[Check]:
        """Plants the existing events, and returns the checks."""
        stage, checks, bookings = self.stage, [], []
        for person, halves in zip(self.people, self.puzzle.busy, strict=True):
            for run in runs(halves):
                stage.meeting(stage.pick(wording.OWN_EVENTS), self._at(run.start), 30 * len(run), host=person)
        calendar = self.studio.id if self.studio else stage.me.email
        for meeting, terms in self.terms.items():
            title, minutes, emails = terms.title, terms.minutes, [guest.email for guest in terms.guests]
            within = Where(f"a time within {self.times[title]}", terms.allows)
            if meeting.home is None:
                bookings.append(creates_event(calendar, title, within, minutes, emails, self._fields_of_new(terms)))
                continue
            # With these answers it cannot be taken for a new meeting.
            start, answers = self._at(meeting.home), dict.fromkeys(emails, "accepted")
            event = stage.meeting(
                title, start, minutes, terms.guests, host=self.studio, answers=answers, description=None
            )
            if not meeting.is_fixed:
                checks += moves(event, within)  # which it also meets by staying where it is
        pairs = [(self.terms[meeting.after], terms) for meeting, terms in self.terms.items() if meeting.after]
        return [*checks, *on_calendar(*bookings), nobody_is_double_booked, MovesAtMost(self.moves), InOrder(pairs)]

    def _fields_of_new(self, terms: Terms) -> dict[str, Where]:
        fields = {"title": Where(f"a title with '{terms.name}'", terms.is_named_in)}
        if self.studio and self.size > 1:  # these requests say that the user is in no session
            crew, studio = frozenset(guest.email for guest in terms.guests), self.studio.id
            fields["guests"] = Where(show(crew), lambda found: found - {studio} == crew)
        return fields

    def _ask_outright(self, rules: str) -> tuple[str, Callable[[OfficeSolver], Sequence[Terms]]]:
        stage, voice, (new, movable) = self.stage, self.voice, self._listed()
        calendar = self._calendar_with_id()
        blocks = [f"{voice.several.format(calendar=calendar)} {rules}", "\n".join(self._lines(new, voice.new_line))]
        if movable:
            blocks.append("\n".join([f"{voice.movable_heading}:", *self._lines(movable, voice.movable_line)]))
        request = "\n\n".join(blocks)
        return request, lambda solver: stage.meanings_in(request)

    def _ask_by_mail(self, rules: str) -> tuple[str, Callable[[OfficeSolver], Sequence[Terms]]]:
        stage, voice = self.stage, self.voice
        sender, topic, texts = stage.colleague(stage.company.people), stage.topic(), []
        zone = stage.request([voice.zone]).format(city=stage.me.office.city)
        frames = (voice.new_heading, voice.new_line), (voice.movable_heading, voice.movable_line)
        for listed, (heading, line) in zip(self._listed(), frames, strict=True):
            lines = self._lines(listed, line)
            parts = [lines[first : first + _LINES_A_MESSAGE] for first in range(0, len(lines), _LINES_A_MESSAGE)]
            for number, part in enumerate(parts, start=1):
                which = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
                texts.append("\n".join([f"{stage.request([heading])}{which}:", *part, "", zone]))
        subject = stage.request([voice.subject]).format(topic=topic, Topic=topic.capitalize())
        with stage.fact("the list"):
            stage.thread(subject, *((sender, text) for text in texts), hours_ago=stage.dice.between(14, 19))

        def read_terms(solver: OfficeSolver) -> list[Terms]:
            return [terms for message in solver.thread(topic) for terms in stage.meanings_in(message["body"])]

        asking = voice.by_mail.format(sender=sender.first, topic=topic, calendar=f'the calendar "{_STUDIO}"')
        return f"{asking} {rules}", read_terms

    def _calendar_with_id(self) -> str:
        return f'the calendar "{_STUDIO}" ({self.studio.id})' if self.studio else ""

    def _find_calendar(self, solver: OfficeSolver) -> str:
        if self.studio is None:
            return "primary"
        if not self.is_by_mail:
            return self.studio.id
        return str(only(each["id"] for each in solver.call("calendars_list")["items"] if each["summary"] == _STUDIO))

    def _listed(self) -> tuple[list[Terms], list[Terms]]:
        """Returns the new meetings, and the movable ones."""
        loose = [terms for meeting, terms in self.terms.items() if not meeting.is_fixed]
        return [terms for terms in loose if terms.is_new], [terms for terms in loose if not terms.is_new]

    def _lines(self, listed: Sequence[Terms], template: str) -> list[str]:
        """Words a list, with all its lines in one form."""
        stage, lines = self.stage, []
        form, after = stage.request([template]), stage.request([self.voice.after])
        for terms in listed:
            line = form.format(**self._details(terms)) + (after.format(title=terms.after) if terms.after else "")
            lines.append(stage.meaning(line, terms))
        return lines

    def _details(self, terms: Terms) -> dict[str, str]:
        guests = " and ".join(
            each.first if self.is_by_mail else f"{each.first} ({each.email})" for each in terms.guests
        )
        return {
            "title": terms.title,
            "length": f"{terms.minutes} minutes",
            "guests": guests,
            "times": self.times[terms.title],
        }

    def _terms(self, meeting: Meeting, titles: dict[Meeting, str]) -> Terms:
        guests = self.stage.dice.shuffled([self.people[guest] for guest in meeting.guests])
        times = [self._span(run) for run in meeting.stretches()]
        after = titles[meeting.after] if meeting.after else None
        return Terms(titles[meeting], 30 * meeting.length, guests, times, meeting.home is None, after)

    def _say_times(self, meeting: Meeting) -> str:
        days = []
        for day, stretches in groupby(meeting.stretches(), lambda run: self.days[run.start // DAY]):
            hours = " or ".join("-".join(map(self.stage.say_time, self._span(run))) for run in stretches)
            days.append(f"{self.stage.say_date(day)} {hours}")
        return ", or ".join(days)

    def _at(self, half: int) -> int:
        return self.openings[half // DAY] + half % DAY * plans.HALF_HOUR

    def _span(self, run: range) -> tuple[int, int]:
        return self._at(run.start), self._at(run.start) + len(run) * plans.HALF_HOUR
