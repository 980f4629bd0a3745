"""Finds the tasks that several runs have in common: the same id, and the same content."""

from collections.abc import Container, Sequence

from msgspec import Struct

from toolgym.errors import ToolgymError
from toolgym.evaluation.records import Outcome, PlannedTask
from toolgym.evaluation.store import RunReader


class Overlap(Struct, frozen=True):
    shared: list[str]
    changed: list[str]  # every run has the id, but not with the same content
    lacking: list[str]  # some run doesn't have the id
    hint: str  # says why tasks that were never edited may be among the changed, if they may


def finished_outcomes(run: RunReader) -> list[Outcome]:
    """Refuses an unfinished run, since the episodes that it lacks may be the ones that would fail."""
    outcomes = run.outcomes()
    if missing := len(run.plan()) - len(outcomes):
        raise ToolgymError(f"{run.path} still has {missing} episodes to run. Finish it with `{run.resume_command}`.")
    if not outcomes:
        raise ToolgymError(f"{run.path} has no episodes. Record some first.")
    return outcomes


def overlap(runs: Sequence[RunReader]) -> Overlap:
    """Sorts the runs' tasks. Raises if none is shared, since an empty comparison would look like a pass."""
    tasks = [run.tasks() for run in runs]
    shared, changed, lacking, hint = [], [], [], ""
    for name in dict.fromkeys(name for held in tasks for name in held):
        versions = [held[name] for held in tasks if name in held]
        if len(versions) < len(runs):
            lacking.append(name)
        elif _are_the_same(versions):
            shared.append(name)
        else:
            changed.append(name)
            hint = hint or _hint(runs, versions)
    if shared:
        return Overlap(shared, changed, lacking, hint)
    if changed:
        problem = f"The runs share no task: {len(changed):,} tasks changed between the runs, such as {changed[0]}."
        raise ToolgymError(" ".join(filter(None, (problem, hint, "Run the older one again."))))
    holder = next(run for run, held in zip(runs, tasks, strict=True) if lacking[0] in held)
    raise ToolgymError(
        f"The runs share no task: each has different tasks, such as {lacking[0]} in {holder.path}. "
        "Run them on the same suite, with filters that overlap."
    )


def without_known(shared: Sequence[str], known_failures: Container[str]) -> list[str]:
    if not (kept := [name for name in shared if name not in known_failures]):
        raise ToolgymError("Every task that the runs share is a known failure, so none is left to compare.")
    return kept


def _are_the_same(versions: Sequence[PlannedTask]) -> bool:
    own = {task.own_fingerprint for task in versions}
    return len({task.fingerprint for task in versions} if None in own else own) == 1


def _hint(runs: Sequence[RunReader], versions: Sequence[PlannedTask]) -> str:
    older = [run for run, task in zip(runs, versions, strict=True) if task.own_fingerprint is None]
    if older and len({(run.info.suite_version, run.info.environment_version) for run in runs}) > 1:
        return f"{older[0].path} identifies its tasks by the version of their whole suite, which differs."
    return ""
