"""Builds the small mailbox in which an episode with no world and no task starts."""

from datetime import UTC, datetime

from toolgym.authoring import Start
from toolgym.envs.mail.state.letter import Attachment
from toolgym.envs.mail.state.world import Answer, MailWorld

ANA, BEN, CHEN = "ana@example.com", "ben@example.com", "chen@example.com"
_NOW, _HOUR = int(datetime(2026, 1, 12, 9, tzinfo=UTC).timestamp()), 3_600


def sample_world() -> Start:
    world = MailWorld(_NOW)
    world.add_user(f"Ana Silva <{ANA}>", time_zone="Europe/Lisbon", labels=["Finance"])
    world.add_user(f"Ben Okafor <{BEN}>")
    world.add_user(f"Chen Wei <{CHEN}>")
    world.add_group("team@example.com", [ANA, BEN, CHEN])
    world.add_correspondent(BEN, Answer("Thursday works for me.", about=("Thursday",), after=20 * 60))
    world.deliver_thread(
        "Budget review",
        [
            {"sender": BEN, "to": ANA, "cc": CHEN, "at": _NOW - 70 * _HOUR, "text": "Can we go over the budget?"},
            {"sender": ANA, "at": _NOW - 69 * _HOUR, "text": "Yes, next week. Chen, are the figures ready?"},
            {"sender": CHEN, "at": _NOW - 2 * _HOUR, "text": "They are. Ana, which day suits you?"},
        ],
    )
    world.deliver(
        sender="Paper Mill <billing@papermill.example>",
        to=ANA,
        at=_NOW - 30 * _HOUR,
        subject="Invoice 2041",
        text="Your invoice is attached, and is due on 30 January.",
        attachments=[Attachment("invoice-2041.csv", b"item,total\npaper,312.50\n", "text/csv")],
    )
    world.deliver(
        sender="Design Weekly <news@designweekly.example>",
        to=ANA,
        at=_NOW - 20 * _HOUR,
        subject="Ten grids worth a look",
        html="<h1>This week</h1><p>Ten grids, and one <b>very</b> long table.</p>",
        labels=["INBOX", "CATEGORY_PROMOTIONS"],
    )
    world.deliver(sender=CHEN, to="team@example.com", at=_NOW - _HOUR, subject="Lunch", text="Noodles at 12:30?")
    world.settle()
    return Start(world, ANA, _NOW)
