"""What a program can observe of the released tasks, as short digests: one line a task, one column an aspect.

`python -m tests.project.released NAME` prints the pins of a suite, of `seeds`, or of `free-ENVIRONMENT`.
"""

import re
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from hashlib import sha256

import time_machine
from msgspec import json

import toolgym
from tests.support.processes import cli_json

SEEDS = [*range(1_000), -1, -2, -1_000, 2**31, 2**32 + 1, 10**18, 2**63 - 1, -(2**63)]
TASK_COLUMNS = ["id", "labels", "limit", "prompt", "ask_user", "calls", "verdict", "idle", "world"]
FREE_COLUMNS = ["id", "digest"]


def reference(environment, task_id):
    """The only use of internals: a task's family, variant and twin, and its solution as a function of a seat."""
    from toolgym.loading.registry import load_environment

    task = load_environment(environment).suites.task(task_id)
    return [task.family, task.variant, task.twin_of], task.solution


def digest(value):
    """The order of keys counts, because a model reads them in that order."""
    return sha256(json.encode(value)).hexdigest()[:6]


def tools(env):
    return env.step(toolgym.MCPAction("ListToolsAction")).observation.tools_list


class Recorder:
    """Makes calls, and keeps each with its reply as it was before the caller could change either."""

    def __init__(self, env):
        self.env, self.calls = env, []

    def __call__(self, name, arguments=None):
        seen = self.env.call(name, arguments).observation
        sent = json.encode(arguments or {}, order="sorted")
        self.calls.append(sha256(json.encode([name, sent, seen.success, seen.tool_result])).hexdigest())
        return seen.tool_result

    def pages(self, name, **arguments):
        reply = self(name, arguments)
        rest = self.pages(name, **arguments | {"pageToken": reply["nextPageToken"]}) if "nextPageToken" in reply else []
        return reply.get("items", []) + rest


def read_calendars(call, whole):
    calendars = call.pages("calendars_list", showHidden=True)
    if whole:
        call.pages("directory_search")
        for entry in calendars:
            call.pages("events_list", calendarId=entry["id"], showDeleted=True, maxResults=2_500)
            call.pages("acl_list", calendarId=entry["id"])


def read_repository(call, whole):
    branches = call("branches_list")["branches"]
    call("changes_list")
    if whole:
        for path in call("files_list")["files"]:
            call("files_read", {"path": path})
        for branch in branches:
            call("commits_list", {"ref": branch["name"]})
            call("commits_get", {"commit": branch["commit"]})


def read_desk(call, whole):
    """Always whole: a page takes too long to load for a glance at each task to be worth it."""
    paths = ["/"]
    for path in paths:
        page = json.encode(call("page_navigate", {"url": path})).decode()
        links = re.findall(r'"url":"(/(?:\w+|\w+/[A-Z]-\d+|tickets/new|\?page=\d+))"', page)
        paths += [link for link in dict.fromkeys(links) if link not in paths]


READERS = {"calendar": read_calendars, "repo": read_repository, "browser": read_desk}


def world(env, environment, whole):
    READERS[environment](call := Recorder(env), whole)
    return digest(call.calls)


def is_read_whole(environment, task_id, variant):
    """Reading every world would take minutes. Twins that differ only in wording share theirs with the `id` task."""
    if task_id.startswith("seed-"):
        return int(task_id.removeprefix("seed-")) not in range(100, 1_000)
    if environment == "calendar":
        return variant == "id" or (variant in ("injection", "permission") and "-1-" in task_id)
    return variant == "injection"


def verdict(result):
    """By kind, as `replay` has it, because a later release may word the same failure differently."""
    grade = result.observation.metadata["grade"]
    return [grade["passed"], grade["error"], sorted({failure["kind"] for failure in grade["failures"]})]


def observe(env, environment, task_id, listed=None):
    labels, solution = reference(environment, task_id)
    labels = listed or labels
    origin = {"seed": int(task_id.removeprefix("seed-"))} if task_id.startswith("seed-") else {"task": task_id}

    start = env.reset(**origin).observation
    untouched = env.fork() if environment == "calendar" else None

    def again():
        """A fork where there can be one, because each reset to a seed builds a company."""
        if untouched:
            return untouched.fork()
        env.reset(**origin)
        return env

    seat = toolgym.Seat(
        start.metadata["user"], start.prompt, lambda: tools(env), call := Recorder(env), lambda: env.state().done
    )
    said = solution(seat)
    solved = verdict(env.finish(said if isinstance(said, str) else ""))
    idle = verdict(again().finish())

    asking = again()
    answer = result = asking.call("ask_user", {"question": "Which one?"})
    while not result.done:
        result = asking.call("ask_user", {"question": "Which one?"})
    limit = asking.state().step_count

    if is_read_whole(environment, task_id, labels[1]):
        env.reset(**origin, max_steps=1_000)
        held = world(env, environment, whole=True)
    else:
        held = "-" if environment == "browser" else world(again(), environment, whole=False)
    aspects = [[start.metadata["user"], start.prompt], answer.observation.tool_result, call.calls, solved, idle]
    return [task_id, digest(labels), str(limit), *map(digest, aspects), held]


def suite_pins(suite):
    environment = suite.partition("-")[0]
    with toolgym.make(environment) as env:
        return [
            observe(env, environment, task["id"], [task["family"], task["variant"], task["twin_of"]])
            for task in cli_json("tasks", "list", suite, fresh=True)
        ]


def seed_pins(seeds):
    with toolgym.make("calendar") as env:
        return [observe(env, "calendar", f"seed-{seed}") for seed in seeds]


def free_play_pins(environment):
    first_task = {"calendar": "create-event-1-id", "repo": "change-setting-id", "browser": "set-priority-id"}
    with toolgym.make(environment) as env:
        start = env.reset().observation
        rows = [
            ["prompt", digest([start.metadata["user"], start.prompt, env.state().now])],
            ["tools", digest(tools(env))],
            ["world", world(env, environment, whole=True)],
        ]
        env.reset(task=first_task[environment])
        return [*rows, ["tools-in-a-task", digest(without_partial(tools(env)))]]


def without_partial(listing):
    """The one addition to a task's tools that the pins allow: the outcome `partial`, and the words that explain it."""
    outcome = next(tool for tool in listing if tool["name"] == "task_finish")["input_schema"]["properties"]["outcome"]
    if "partial" in outcome["enum"]:
        outcome["enum"].remove("partial")
        del outcome["description"]
    return listing


def pins(name, seeds=SEEDS):
    """Rows, of which the first names the columns."""
    if name.startswith("free-"):
        return [FREE_COLUMNS, *free_play_pins(name.removeprefix("free-"))]
    return [TASK_COLUMNS, *(seed_pins(seeds) if name == "seeds" else suite_pins(name))]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--seeds", type=int, help="only the first so many")
    parser.add_argument("--date", help="move the machine's clock there")
    options = parser.parse_args()
    with time_machine.travel(options.date) if options.date else nullcontext():
        sys.stdout.writelines(" ".join(row) + "\n" for row in pins(options.name, SEEDS[: options.seeds]))
