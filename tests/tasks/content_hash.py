"""Hashes all that an agent could meet in the fixed suite, or in some training tasks. A date moves the clock."""

import sys
from contextlib import nullcontext
from hashlib import sha256

import time_machine
from msgspec import json

from toolgym.core.proof import play
from toolgym.core.registry import load_environment


def content_hash(tasks, calendar):
    digest, seen = sha256(), set()
    for task in tasks:
        world = task.start.state
        stores = [store for _, store in sorted(world.stores.items()) if id(store) not in seen]
        seen.update(map(id, stores))
        events = [[event for _, event in sorted(store.by_id.items())] for store in stores]
        runs = [play(calendar, task, script).trajectory() for script in (task.solution, lambda seat: None)]
        content = [
            task.id,
            task.prompt,
            task.clarification,
            task.hazards,
            dict(world.calendars),
            world.users,
            events,
            runs,
        ]
        digest.update(json.encode(content, order="deterministic", enc_hook=dict))
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    with time_machine.travel(sys.argv[2]) if sys.argv[2:] else nullcontext():
        environment = load_environment("calendar")
        chosen = (
            environment.suite("calendar").tasks
            if sys.argv[1] == "suite"
            else list(map(environment.training_task, range(150)))
        )
        print(content_hash(chosen, environment))
