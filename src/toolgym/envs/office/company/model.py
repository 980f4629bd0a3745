"""Describes a company as families see it, beside its calendars and mail."""

from datetime import date
from typing import NamedTuple

from msgspec import Struct

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.world import World
from toolgym.envs.mail import MailWorld
from toolgym.grading.trajectory import Start


class Contact(NamedTuple):
    """Is someone at another firm."""

    email: str
    first: str
    name: str
    firm: str


Person = Employee | Contact


class Company(Struct, frozen=True):
    name: str
    domain: str
    today: date
    user: Employee  # whose mailbox and calendar are filled, and for whom the agent acts
    people: tuple[Employee, ...]
    topics: tuple[str, ...]  # which nothing in the company mentions yet
    contacts: tuple[Contact, ...]  # likewise
    calendar: World
    mail: MailWorld

    def start(self) -> Start:
        return Start({"calendar": self.calendar, "mail": self.mail}, self.user.email, self.calendar.epoch)
