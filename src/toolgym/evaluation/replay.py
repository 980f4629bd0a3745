"""Makes a run's calls again, without its agent, to confirm each observation and grade."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from toolgym.agents.call_log import CallLog
from toolgym.core.environment import Environment
from toolgym.core.episode import Episode
from toolgym.core.hazards import has_race
from toolgym.core.seat import Seat
from toolgym.core.task import Task
from toolgym.errors import ToolgymError, clip
from toolgym.evaluation.plan import fingerprint
from toolgym.evaluation.records import Detail
from toolgym.evaluation.store import RunReader
from toolgym.grading.grade import GRADING_VERSION
from toolgym.grading.trajectory import Step, Trajectory
from toolgym.system.secrets import HIDDEN


class Divergence(Struct, frozen=True):
    task_id: str
    trial: int
    what: str


class Replay(Struct, frozen=True):
    episodes: int
    steps: int
    passed: int  # as graded now
    skipped: int  # errors, which have no verdict to confirm, and those with a check that asks a model
    divergences: list[Divergence]
    corrected: list[Divergence]  # differences that come from a correction to toolgym's grading since the run
    corrected_results: int = 0  # steps whose result an earlier release passed on wrongly


def replay(run: RunReader) -> Replay:
    environment, suite = run.info.config.load_suite()
    if not environment.lifecycle.replayable:
        problem = f"The environment '{environment.name}' declares that it cannot be replayed exactly."
        raise ToolgymError(f"{problem} Run it again instead.")
    tasks = {task.id: task for task in suite.tasks}
    episodes = steps = passed = skipped = corrected_results = 0
    divergences, corrected = [], []
    planned, is_older = run.tasks(), run.info.grading_version < GRADING_VERSION
    for record in run.records():
        outcome, stored = record.outcome, record.detail.trajectory
        log = record.detail.call_log
        if outcome.error or (stored.grade and stored.grade.judged):
            skipped += 1
            continue
        task = tasks.get(outcome.task_id) or environment.suites.task(outcome.task_id)
        fresh = play_again(environment, task, record.detail, words=run.info.config.words).trajectory()
        episodes, steps = episodes + 1, steps + len(log.calls if log else stored.steps)
        passed += bool(fresh.grade and fresh.grade.passed)
        if is_older:
            stored, count = _with_corrected_results(environment, stored, fresh)
            corrected_results += count
        if what := next(_differences(stored, fresh, log), None):
            is_same_task = planned[task.id].fingerprint == fingerprint(environment, suite.version, task)
            if is_older and is_same_task and (why := _correction(task, stored, fresh)):
                corrected.append(Divergence(outcome.task_id, outcome.trial, why))
            else:
                if any(HIDDEN in step.arguments for step in stored.steps):
                    what += ". A key was hidden in its calls, which may be why"
                divergences.append(Divergence(outcome.task_id, outcome.trial, what))
    return Replay(episodes, steps, passed, skipped, divergences, corrected, corrected_results)


def play_again(environment: Environment, task: Task, detail: Detail, *, words: bool) -> Episode:
    stored = detail.trajectory
    requests = detail.call_log.requests if detail.call_log else ()
    unexposed = {request.step for request in requests if not request.exposed}

    def next_step() -> Step | None:
        made = len(episode.steps)
        return stored.steps[made] if made < len(stored.steps) and not episode.done else None

    def colleague_turn(seat: Seat) -> None:
        while (step := next_step()) and step.user == seat.user:
            episode.call(step.user, step.tool, step.arguments)

    seats = dict.fromkeys((colleague.user for colleague in task.colleagues), colleague_turn)
    episode = Episode(environment, task, tools=detail.tools, max_steps=len(stored.steps) + 1, seats=seats, words=words)
    while step := next_step():
        if len(episode.steps) + 1 in unexposed:
            episode.call(step.user, step.tool, step.arguments, exposed=False)
        else:
            (episode.call if step.error_type else episode.repeat)(step.user, step.tool, step.arguments)
    episode.finish(stored.finish)
    return episode


def _with_corrected_results(environment: Environment, stored: Trajectory, fresh: Trajectory) -> tuple[Trajectory, int]:
    """Puts the fresh step in place of each one whose difference a correction explains, and counts them."""
    steps, count = list(stored.steps), 0
    for index, (then, now) in enumerate(zip(stored.steps, fresh.steps, strict=False)):
        if then.result != now.result and environment.corrects_result(then, now):
            steps[index], count = now, count + 1
    return replace(stored, steps=tuple(steps)), count


def _correction(task: Task, stored: Trajectory, fresh: Trajectory) -> str | None:
    """Words a difference that a correction explains: another grade for the same calls, or a race that comes later."""
    if not any(other_observations(stored, fresh)):
        return f"a corrected verdict changes its grade: it {_verdict(stored)}, and has now {_verdict(fresh)}"
    for then, now in zip(stored.steps, fresh.steps, strict=False):
        if then.writes and has_race(task.hazards):
            why = "after a write that used to disarm its race. Run it again"
            return f"a corrected verdict may change its grade: it {_verdict(stored)} {why}"
        if then.result != now.result:
            break
    return None


def _differences(stored: Trajectory, fresh: Trajectory, log: CallLog | None) -> Iterator[str]:
    yield from other_observations(stored, fresh, log)
    if _verdict(stored) != _verdict(fresh):
        yield f"it {_verdict(stored)}, and has now {_verdict(fresh)}"


def other_observations(stored: Trajectory, fresh: Trajectory, log: CallLog | None = None) -> Iterator[str]:
    for number, (then, now) in enumerate(zip(stored.steps, fresh.steps, strict=False), start=1):
        # Arguments too large or strange to keep were refused unread, and can't be sent again.
        if then.arguments and then.result != now.result:
            what = log.place_of(number) if log else f"step {number}, {then.tool}"
            yield f"{what}, gave {_text(then)} and now gives {_text(now)}"
    if len(stored.steps) != len(fresh.steps):
        yield f"it had {len(stored.steps)} steps, and now ends after {len(fresh.steps)}"


def _verdict(trajectory: Trajectory) -> str:
    """Words the verdict by its failures' kinds, because a later release may word the same failure differently."""
    grade = trajectory.grade
    assert grade is not None
    kinds = ", ".join(sorted({failure.kind for failure in grade.failures}))
    progress = f" with progress {grade.progress:.2g}" if grade.progress else ""
    return "passed" if grade.passed else f"failed ({grade.error or kinds}){progress}"


def _text(step: Step) -> str:
    return clip(bytes(step.result).decode(), 120)
