"""An agent that solves a skill's tasks up to the level PASSES, and no others. It finds its task in the run RUN."""

import os
import time
from pathlib import Path

from toolgym.core.seat import fall_silent
from toolgym.evaluation.store import RunReader
from toolgym.loading.registry import load_environment


def agent(seat):
    with RunReader(Path(os.environ["RUN"])) as run:
        [planned] = [task for task in run.tasks().values() if task.prompt == seat.prompt]
    if f"-seed-{os.environ.get('HANGS_AT_SEED')}-" in planned.id:
        Path(os.environ["RUN"]).with_suffix(".hung").touch()
        time.sleep(60)
    if planned.level > int(os.environ.get("CRASHES_ABOVE", "99")):
        raise MemoryError("too long")
    if planned.level <= int(os.environ["PASSES"]):
        load_environment("office").suites.task(planned.id).solution(seat)
    while "DAWDLES" in os.environ and not seat.is_done():
        seat.call("messages_list", {})
    fall_silent(seat)
