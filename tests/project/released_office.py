"""What a program can observe of the office's released tasks, in the form of released.py.

`python -m tests.project.released_office NAME` prints the pins of `office`, `office-seeds` or `office-skills`.
"""

import sys
from itertools import product

import toolgym
from tests.project.released import Recorder, digest, tools, verdict
from toolgym.core.curriculum import Draw
from toolgym.loading.registry import load_environment

COLUMNS = ["id", "labels", "limit", "prompt", "user", "tools", "calls", "verdict", "idle", "world"]
SKILLS = ("chain", "reference", "queue", "scheduling", "search", "conversation")


def task_ids(name):
    if name == "office":
        return [task.id for task in load_environment("office").suites.suite(name).tasks]
    if name == "office-seeds":  # seeds that are 64 apart share a company, which is slow to build
        return [f"seed-{seed}{split}" for seed in range(-32, 32 * 60, 32) for split in ("", "-test")]
    settled = load_environment("office").suites.curriculum.settled
    draws = product(SKILLS, range(1, 12), ("train", "test"))
    return [settled(Draw(level, skill, level, None, split)).id for skill, level, split in draws]


def world(env):
    call = Recorder(env)
    call("events_list", {"maxResults": 250})
    call("messages_list", {"q": "in:anywhere", "maxResults": 200, "fields": ["date", "labels", "body"]})
    return digest(call.calls)


def observe(env, task_id):
    task = load_environment("office").suites.task(task_id)
    start = env.reset(task=task_id).observation
    idle, listed, call = verdict(env.fork().finish()), digest(tools(env)), Recorder(env)
    held = "-" if task.variant == "warned" else world(env.fork())  # that twin shares the `overlooked` one's

    def say(text):
        return env.say(text).observation.prompt

    task.solution(toolgym.Seat(start.metadata["user"], start.prompt, list, call, lambda: env.state().done, say=say))
    labels = [task.family, task.variant, task.twin_of, task.skill, task.level]
    said = digest(start.prompt), digest(task.user_words())
    played = digest(call.calls), digest(verdict(env.finish())), digest(idle)
    return [task_id, digest(labels), str(task.max_steps), *said, listed, *played, held]


if __name__ == "__main__":
    with toolgym.make("office") as client:
        rows = [COLUMNS, *(observe(client, task_id) for task_id in task_ids(sys.argv[1]))]
    sys.stdout.writelines(" ".join(row) + "\n" for row in rows)
