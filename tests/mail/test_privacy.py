"""No reply tells a user anything of another's mail.

Ana makes the same calls in two worlds, which differ only in what she may not know. Her replies must be the same bytes.
That covers ids, counts, order and errors, and not only words.
"""

import json
import random

import pytest

from tests.support.mail import ANA, BEN, CHEN, DANA, MAIL, NOW, TEAM, encoded, new_world
from toolgym.authoring import Context, ToolError
from toolgym.envs.mail import Attachment
from toolgym.envs.mail.rules import sending
from toolgym.envs.mail.state import mailbox

TOOLS = {tool.name: tool for tool in MAIL.tools}
WORDS = ["budget", "secret", "lunch", "bcc:chen", "to:chen", "in:drafts", "in:anywhere", "label:private", "", "is:read"]


def raw(body="Hello.", **headers):
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return encoded("\n".join([*lines, "", body]).encode())


class Run:
    """Holds a world whose clock the test sets, since the time of day is no secret."""

    def __init__(self):
        self.world, self.now = new_world(), NOW

    def call(self, user, name, arguments):
        context = Context(self.world.copy(), user, self.now)
        try:
            result = TOOLS[name].run(context, TOOLS[name].parse(json.dumps(arguments).encode()))
        except ToolError as error:
            return error.payload(name)
        self.world = context.state
        return result


def known_to(world, user):
    box = world.boxes[user]
    messages = list(box.newest_first(mailbox.as_of(2 * NOW)))
    return {
        "ids": [each.id for each in messages],
        "threads": [each.thread for each in messages],
        "drafts": [each.draft_id for each in messages if each.draft_id],
        "labels": list(box.labels),
        "headers": [f"<{each.letter.message_id}>" for each in messages],
    }


def random_call(dice, name, known, people, users):
    def one(kind):
        return dice.choice(known[kind] or ["ab"])

    own = next((kind for kind in ("threads", "drafts", "labels") if f"_{kind}_" in name), "ids")
    to, subject = dice.choice(people), dice.choice(["Budget", "Re: Budget", "Lunch"])
    mime = raw(To=to, Bcc=dice.choice(people), Subject=subject, References=one("headers"), Message_ID=one("headers"))
    values = {
        "id": one(own),
        "ids": [one("ids")],
        "messageId": one("ids"),
        "draftId": one("drafts"),
        "raw": mime,
        "message": {"raw": mime},
        "to": [to],
        "name": dice.choice(["Private", "Plans", "Old"]),
        "minutes": 1,
        "q": dice.choice(WORDS),
        "startHistoryId": "1",
        "filename": "a.txt",
        "add": [dice.choice(["STARRED", "Private"])],
        "addLabelIds": [dice.choice(["STARRED", one("labels")])],
    }
    sometimes = {
        "userId": dice.choice(users),
        "threadId": one("threads"),
        "inReplyTo": one("ids"),
        "forward": one("ids"),
        "format": dice.choice(["raw", "metadata"]),
        "maxResults": 2,
        "replyAll": True,
        "subject": subject,
        "bcc": [dice.choice(people)],
        "labelIds": [one("labels")],
        "threadIds": [one("threads")],
    }
    values |= {key: value for key, value in sometimes.items() if dice.random() < 0.15}
    return {key: value for key, value in values.items() if key in TOOLS[name].arguments.model_fields}


def first_leak(seed, succeeded):
    dice, plain, secretive = random.Random(seed), Run(), Run()
    for number in range(8):
        shared = {"sender": BEN, "to": dice.choice([ANA, TEAM]), "subject": "Budget", "at": NOW - 99 + number}
        shared["attachments"] = [Attachment("a.txt", b"lunch")]
        plain.world.deliver(**shared)
        secretive.world.deliver(**shared | {"text": "secret", "to": CHEN, "labels": ["Private"]})
        secretive.world.deliver(**shared, bcc=[CHEN, DANA])
    for step in range(2 * len(TOOLS)):
        plain.now = secretive.now = NOW + 2 * step
        other = dice.choice([BEN, CHEN])
        theirs = known_to(secretive.world, other)
        # Whatever the others do among themselves. A reply to all, or to Ana, would be no secret.
        name = dice.choice([name for name, tool in TOOLS.items() if tool.writes])
        arguments = random_call(dice, name, theirs, [BEN, CHEN, DANA], ["me"])
        secretive.call(other, name, {key: value for key, value in arguments.items() if key != "replyAll"})
        if step % 6 == 0:
            plain.call(BEN, "gmail_messages_send", {"raw": raw(f"Open {step}", To=ANA)})
            secretive.call(BEN, "gmail_messages_send", {"raw": raw(f"Open {step}", To=ANA, Bcc=CHEN)})
        plain.now = secretive.now = NOW + 2 * step + 1
        known = known_to(plain.world, ANA) if dice.random() < 0.7 else theirs
        name = dice.choice(list(TOOLS))
        arguments = random_call(dice, name, known, [BEN, CHEN, DANA, TEAM], [ANA, BEN, "nobody@acme.test"])
        replies = [run.call(ANA, name, arguments) for run in (plain, secretive)]
        if json.dumps(replies[0]) != json.dumps(replies[1]):
            return name, arguments, replies
        if "error_type" not in replies[0]:
            succeeded.add(name)
    return None


def test_no_reply_depends_on_anothers_mail():
    succeeded = set()
    assert [leak for seed in range(20) if (leak := first_leak(seed, succeeded))] == []
    assert set(TOOLS) - succeeded == {"gmail_messages_attachments_get"}  # its id cannot be guessed


@pytest.mark.parametrize("fault", ["bcc", "ids"])
def test_the_property_notices_a_leak(monkeypatch, fault):
    if fault == "bcc":
        monkeypatch.setattr(sending, "_without_bcc", lambda letter: letter)
    else:
        counter = iter(range(10**9))
        monkeypatch.setattr(sending, "draft_id_for", lambda _: f"r{next(counter)}")
    assert any(first_leak(seed, set()) for seed in range(20))
