"""a step, a search and a reset in mail, beside the calendar's step"""

import random
from datetime import UTC, datetime
from itertools import count
from statistics import median

import toolgym
from benchmarks import workload
from benchmarks.timing import cpu_each, micro, milli
from toolgym.authoring import Start
from toolgym.core.episode import Episode
from toolgym.envs.mail import MailWorld
from toolgym.loading.registry import installed_environment

NOW, USER, USUAL = 1_800_000_000, "u0@example.com", 400
WORDS = [f"w{number}" for number in range(2_000)]
SELECTIVE = ("zebra", "from:dana", 'w1 "striped zebra" in:inbox', "label:rare", f"after:{NOW - 3_000}")


def messages(number):
    """Mail of 60 words for one user. Five, whatever the number, are those that the selective queries find."""
    dice = random.Random(0)
    for index in range(number):
        text = " ".join(dice.choices(WORDS, k=60))
        usual = {"sender": f"u{1 + index % 20}@example.com", "subject": text[:30], "text": text, "labels": ["INBOX"]}
        rare = {"sender": "dana@client.example", "text": f"w1 striped zebra {text}", "labels": ["INBOX", "Rare"]}
        yield usual | (rare if index % (number // 5) == 0 else {}), NOW - 600 * (index + 1)


def built(number):
    world = MailWorld(NOW)
    for user in range(21):
        world.add_user(f"User {user} <u{user}@example.com>")
    for parts, time in messages(number):
        world.deliver(to=USER, at=time, **parts)
    world.settle()
    return world


def client(number):
    listed = [
        {"from": parts["sender"], "to": USER, "date": f"{datetime.fromtimestamp(time, UTC)}", "body": parts["text"]}
        | {key: parts[key] for key in ("subject", "labels")}
        for parts, time in messages(number)
    ]
    users = [{"email": f"u{user}@example.com", "name": f"User {user}"} for user in range(21)]
    env = toolgym.make("mail")
    env.reset(world={"now": f"{datetime.fromtimestamp(NOW, UTC)}", "users": users, "messages": listed})
    return env


def caller(env):
    def call(tool, arguments):
        seen = env.call(tool, arguments).observation
        assert seen.success
        return seen.tool_result

    return call


def mail_steps(call, number):
    """The calendar's five steps in kind: a search, a read, and three writes."""
    hit = call("messages_list", {"q": f"w{number % 2_000}"})["messages"][0]
    call("threads_get", {"id": hit["threadId"]})
    call("messages_send", {"inReplyTo": hit["id"], "body": "Thursday suits me."})
    call("drafts_create", {"to": ["u1@example.com"], "subject": "Plan", "body": "A first thought."})
    call("messages_modify", {"ids": [hit["id"]], "remove": ["INBOX"]})


def step_time(env, play):
    numbers = count()

    def episode():
        call = caller(env.fork())
        for _ in range(workload.STEPS_AN_EPISODE // 5):
            play(call, next(numbers))

    return cpu_each(episode, 50, rounds=1) / workload.STEPS_AN_EPISODE


def run():
    calendar, usual, large = toolgym.make("calendar"), client(USUAL), client(10 * USUAL)
    calendar.reset()
    rounds = [(step_time(calendar, workload.play), step_time(usual, mail_steps)) for _ in range(7)]
    yield "a calendar step", micro(median(theirs for theirs, _ in rounds))
    ratio = median(ours / theirs for theirs, ours in rounds)
    yield f"a mail step, among {USUAL} messages", f"{micro(median(ours for _, ours in rounds))} ({ratio:.1f} x)"

    call = caller(usual)
    first = {"id": call("messages_list", {})["messages"][0]["id"]}
    yield "REST's messages.get, with its tree of parts", micro(cpu_each(lambda: call("gmail_messages_get", first), 200))

    for query in SELECTIVE:
        times = []
        for call in map(caller, (usual, large)):
            assert len(call("messages_list", {"q": query})["messages"]) == 5
            times.append(cpu_each(lambda call=call, query=query: call("messages_list", {"q": query}), 200))
        yield f"{query}, in ten times the mail", f"{' to '.join(map(micro, times))} ({times[1] / times[0]:.1f} x)"

    shared, environment = built(USUAL), installed_environment("mail")

    def reset():
        world = shared.copy()
        for index in range(5):
            world.deliver(sender="u1@example.com", to=USER, at=NOW - index, subject="Planted", text="A cue.")
        assert Episode(environment, Start(world, USER, NOW)).call(USER, "messages_list", {"q": "cue"}).error is None

    yield f"building a world of {USUAL} messages", milli(cpu_each(lambda: built(USUAL), 1, rounds=3))
    yield "copying it, adding five, starting an episode and searching", milli(cpu_each(reset, 50))
