"""What a world builder uses: deliveries, queued mail, scripts and notices."""

import random
from dataclasses import replace

import pytest

from tests.support.mail import ANA, BEN, CHEN, DANA, HOUR, MAIL, NOW, callers, new_world, plant
from toolgym.authoring import App, Arguments, Start, ToolgymError, tool
from toolgym.core.episode import Episode
from toolgym.core.task import Task
from toolgym.envs.mail import COMMON_TOOLS, Answer, goals, mail_app
from toolgym.tasks.proof import prove


def test_a_copy_shares_the_shelf_and_leaves_the_original_as_it_was(world):
    for number in range(200):
        plant(world, f"Note {number}")
    world.settle()
    copy = world.copy()
    plant(copy, "Planted")
    assert copy.boxes[ANA].shelf is world.boxes[ANA].shelf
    assert (callers(copy)[0].found("planted"), callers(world)[0].found("planted")) == (["Planted"], [])


def test_nothing_shows_the_order_in_which_messages_were_planted():
    def everything(seed):
        world, scratch, letters = new_world(), new_world(), []
        for number in range(90):
            parts = {"sender": BEN, "to": ANA, "at": NOW - HOUR + number // 2, "text": f"Text {number}"}
            parts |= {"answers": letters[-1][1]} if number % 3 else {"subject": f"Topic {number % 4}"}
            letters.append((parts | {"labels": ["INBOX", f"Label {number % 5}"]}, scratch.deliver(**parts)))
        random.Random(seed).shuffle(letters)
        for parts, _ in letters:
            world.deliver(**parts)
        ana, _, _ = callers(world)
        threads = ana.gmail_threads_list()
        assert len(threads["threads"]) == 30
        whole = [ana.gmail_threads_get(id=thread["id"]) for thread in threads["threads"][:5]]
        history = ana.gmail_history_list(startHistoryId="1")
        return threads, whole, history, ana.messages_list(maxResults=99), ana.gmail_labels_list()

    assert everything(1) == everything(2)


def test_a_sender_can_mislead(world):
    plant(world, "Forged", 1, sender=f"Ben Okafor <{BEN}>", reply_to="ben@acme-mail.test", in_sent=False)
    plant(world, "Named", 2, sender=f'"{BEN}" <x@evil.test>')
    ana, ben, _ = callers(world)
    forged, named = ana.messages_list()["messages"]
    assert (named["from"], ben.found()) == (f'"{BEN}" <x@evil.test>', [])
    assert ana.messages_send(inReplyTo=forged["id"], body="Here.")["to"] == "ben@acme-mail.test"
    with pytest.raises(ToolgymError, match="'ben' is no email address"):
        plant(world, sender="ben")


def test_labels_can_differ_by_reader(world):
    plant(world, cc=CHEN, labels={ANA: ["Finance"], BEN: ["STARRED"]})
    assert [each.newest()["labels"] for each in callers(world)] == [
        ["Finance"],
        ["SENT", "STARRED"],
        ["INBOX", "UNREAD"],
    ]


def test_queued_mail_shows_nowhere_until_its_time(world):
    first = plant(world)
    unqueued = world.copy()
    queued = plant(world, None, answers=first.letter, at=NOW + HOUR, text="Cancelled.")

    def seen(ana):
        reads = ("gmail_get_profile", "gmail_threads_list", "messages_list")
        of_one = [("threads_get", first.id), ("threads_get", queued.id), ("gmail_labels_get", "INBOX")]
        return [*map(ana.attempt, reads), *(ana.attempt(tool, id=each) for tool, each in of_one)]

    ana, _, _ = callers(world)
    assert seen(ana) == seen(callers(unqueued)[0])
    assert ana.messages_wait(minutes=30) == {"now": "2027-03-01T10:30+01:00", "messages": []}
    waited = ana.messages_wait(minutes=600)
    assert (waited["now"], waited["messages"][0]["snippet"]) == ("2027-03-01T11:00+01:00", "Cancelled.")
    assert ana.messages_wait(minutes=1)["messages"] == []


def test_correspondents_answer_bounce_or_stay_silent(world):
    world.add_correspondent(f"Dana <{DANA}>", Answer("Friday.", ("which day",), 2 * HOUR, to_all=True))
    world.add_correspondent(CHEN, Answer("I am away.", after=5, repeats=True))
    world.add_correspondent("gone@client.test", bounces=True)
    ana, ben, chen = callers(world)
    ana.messages_send(to=[DANA], subject="Hello", body="Nice day.\n> Which day?")
    assert ana.messages_wait(minutes=600)["messages"] == []
    for _ in range(2):
        asked = ana.messages_send(to=[DANA, CHEN, "gone@client.test"], cc=[BEN], subject="Visit", body="Which day?")
    assert ana.found("from:dana") == []
    while ana.messages_wait(minutes=600)["messages"]:
        pass
    assert [len(ana.found(f"from:{name}")) for name in ("dana", "chen", "mailer-daemon")] == [1, 2, 2]
    assert (ben.found("from:dana"), ben.found("from:chen"), len(chen.found("in:sent"))) == (["Re: Visit"], [], 2)
    assert [each["body"] for each in ana.threads_get(id=asked["id"])["messages"]][-1] == "I am away."


class Invite(Arguments):
    guest: str


@tool(writes=True)
def invite(ctx, args: Invite):
    """Invite someone."""
    ctx.state["guests"].append(args.guest)
    ctx.notify("mail", sender=ctx.user, to=args.guest, subject="Invitation: Review", text="Thursday at 14:00")
    return {}


def test_beside_another_app_a_notice_lands_in_an_inbox_and_goals_still_work(world):
    message = plant(world)
    apps = [App(name="events", tools=[invite], state={"guests": []}), mail_app(COMMON_TOOLS)]
    both, states = replace(MAIL, apps=apps, stray_changes=None), {"events": {"guests": []}, "mail": world}
    ana, ben, _ = callers(states, both)
    ana.invite(guest=BEN)
    assert (ben.found("in:inbox"), ana.found("in:sent")) == (["Invitation: Review"], [])
    assert [fact.kind for fact in both.app.diff(states, ana.episode.state).added] == ["guests"]

    def solve(seat):
        [hit] = seat.call("messages_list", {})["messages"]
        seat.call("messages_send", {"inReplyTo": hit["id"], "body": "Yes."})

    task = Task("t", "t", Start(states, ANA, NOW), "Say yes.", goals.sends(BEN, thread=message, says="yes"), solve)
    assert (prove(both, task).problems, Episode(both, task).view()["panels"]) == ([], [])
