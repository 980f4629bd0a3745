"""Puts a plan into the company's mail and calendars."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.time.zones import HOUR, MINUTE
from toolgym.envs.mail import Letter, Message
from toolgym.envs.office.skills.queue import dealing, levels
from toolgym.envs.office.skills.queue.plan import Entry, Plan
from toolgym.envs.office.skills.queue.rules import Withdrawal
from toolgym.envs.office.skills.queue.wording import AT_WORK_ELSEWHERE, LEAVE, Setting, Wording
from toolgym.envs.office.skills.stage import SkillStage

_OPENS, _MINUTES_A_DAY, _BOOKING_MINUTES = 9, 8 * 60, 30
_NEW = ("INBOX", "UNREAD")


class Planter:
    def __init__(self, stage: SkillStage, setting: Setting, count: int) -> None:
        self._stage, self._name = stage, setting.name
        self.plan, self.wording = Plan(stage, count, setting.kinds), Wording(stage, setting)

    def background(self) -> None:
        """Plants all but the requests: the handbook, its amendments, and who is away."""
        stage, plan = self._stage, self.plan
        if stage.level >= levels.HANDBOOK:
            stage.mail.deliver(
                at=stage.at(plan.past_days[0] - timedelta(weeks=1), _OPENS),
                sender=f"Company policies <policies@{stage.company.domain}>",
                to=stage.me.email,
                subject=f"The {self._name} handbook",
                text=self.wording.handbook(plan),
                labels=(),
            )
        if plan.notices:
            with stage.fact("the amendments"):
                self._amendments()
        for entry in plan.entries:
            if entry.twist is dealing.Twist.AWAY:
                title = stage.pick(AT_WORK_ELSEWHERE if entry.is_approved else LEAVE)
                stage.all_day(entry.sender, title, entry.ask.day)

    def requests_by_mail(self) -> Iterator[tuple[Entry, Message]]:
        stage, days = self._stage, self.plan.past_days
        minutes = iter(stage.dice.sample(range(len(days) * _MINUTES_A_DAY), len(self.plan.entries)))
        for entries in self._by_day():
            for entry, minute in zip(entries, sorted(next(minutes) for _ in entries), strict=True):
                time = stage.at(days[minute // _MINUTES_A_DAY], _OPENS) + minute % _MINUTES_A_DAY * MINUTE
                subject = f"{self._name.capitalize()} request {entry.ask.reference}"
                letter = self._mail(entry.sender, time, self.wording.ask(entry.ask), _NEW, subject=subject)
                self._follow_up(entry, self._soon_after(time), answers=letter)
                yield entry, stage.mail.find(stage.me.email, letter)

    def requests_by_invitation(self) -> Iterator[tuple[Entry, Event]]:
        stage, unanswered = self._stage, {self._stage.me.email: "needsAction"}
        for entries in self._by_day():
            minutes = sorted(stage.dice.sample(range(0, _MINUTES_A_DAY, _BOOKING_MINUTES), len(entries)))
            for entry, minute in zip(entries, minutes, strict=True):
                title = f"{self._name.capitalize()} booking {entry.ask.reference}"
                span = stage.at(entry.ask.day, _OPENS + minute / 60), _BOOKING_MINUTES
                text = self.wording.ask(entry.ask)
                event = stage.meeting(title, *span, [stage.me], host=entry.sender, answers=unanswered, description=text)
                self._follow_up(entry, stage.now - stage.dice.between(HOUR, 23 * HOUR), subject=title)
                yield entry, event

    def _amendments(self) -> None:
        for notice in self.plan.notices:
            name = notice.amendment.reference
            time = self._stage.at(notice.sent, _OPENS) + self._stage.dice.between(0, _MINUTES_A_DAY) * MINUTE
            subject = f"Amendment {name} to the {self._name} handbook"
            letter = self._mail(notice.sender, time, self.wording.note(notice.amendment), (), subject=subject)
            if notice.retracted_by:
                text = self.wording.note(Withdrawal(name))
                self._mail(notice.retracted_by, self._soon_after(time), text, (), answers=letter)

    def _follow_up(self, entry: Entry, time: int, **place: Any) -> None:
        if entry.follow_up:
            sender, says = entry.follow_up
            self._mail(sender, time, self.wording.note(says), _NEW, **place)

    def _mail(self, sender: Employee, time: int, text: str, labels: Sequence[str], **place: Any) -> Letter:
        people = {"sender": sender.email, "to": self._stage.me.email}
        return self._stage.mail.deliver(at=time, text=text, labels=labels, in_sent=False, **people, **place)

    def _soon_after(self, time: int) -> int:
        return time + self._stage.dice.between(20 * MINUTE, 4 * HOUR)

    def _by_day(self) -> list[list[Entry]]:
        ordered = sorted(self.plan.entries, key=lambda entry: entry.ask.day)
        return [list(entries) for _, entries in groupby(ordered, key=lambda entry: entry.ask.day)]
