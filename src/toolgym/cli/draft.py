"""Defines `toolgym tasks draft`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs

from toolgym.cli.common import AsJson, is_database, output, print_json
from toolgym.cli.play import DEFAULT_SESSION, load_play, origin_of
from toolgym.errors import ToolgymError, unknown
from toolgym.system.terminal import escape_controls

if TYPE_CHECKING:
    from toolgym.core.episode import Episode
    from toolgym.evaluation.drafts import Source


def draft(
    episode: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="A run, a session of `toolgym play`, or the playground's calls.")
    ] = DEFAULT_SESSION,
    task: Annotated[str | None, typer.Option(metavar="ID", help="In a run: the task that was played.")] = None,
    trial: Annotated[int | None, typer.Option(min=1, help="In a run: which trial. Default: the first.")] = None,
    env: Annotated[
        str | None, typer.Option("--env", metavar="ENV", help="For the playground's calls: what was served.")
    ] = None,
    task_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="The new task's id.")] = None,
    request: Annotated[str | None, typer.Option(metavar="TEXT", help="The user's words, for free play.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here. No file is overwritten.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn an episode into a draft task file, with checks taken from its changes and its calls as the solution."""
    from toolgym.evaluation import drafts

    if out is not None and out.exists():
        raise ToolgymError(f"{out} exists already, and nothing was written. Choose another --out.")
    if not episode.exists():
        raise ToolgymError(f"There is no episode at {episode}. Name a run, or play one first with `toolgym play`.")
    is_run = is_database(episode)
    if is_run and env:
        raise ToolgymError("A run knows its environment. Leave out --env.")
    if not is_run and (task or trial):
        raise ToolgymError(f"--task and --trial pick an episode of a run, and {episode} is no run. Leave them out.")
    with redirect_stdout(sys.stderr):  # a user's own tool may print
        played, source = _stored(episode, task, trial) if is_run else _played(episode, env)
    # Opening the file makes its folder, through which the proof reaches the draft's world.
    with output(out) as stream, redirect_stdout(sys.stderr):
        drafted = drafts.draft(played, source, out or Path("draft.yaml"), task_id, request)
        if out or not as_json:
            stream.write(drafted.text)
    if as_json:
        print_json({"text": drafted.text, "todo": drafted.todo})
    else:
        notes = [f"To do: {note}" for note in drafted.todo] or ["The draft passes the proof as it is."]
        print(escape_controls("\n".join(notes)), file=sys.stderr)


def _stored(path: Path, task_id: str | None, trial: int | None) -> "tuple[Episode, Source]":
    from toolgym.evaluation.drafts import Source, require_isolated
    from toolgym.evaluation.replay import other_observations, play_again
    from toolgym.evaluation.store import RunReader

    with RunReader(path) as run:
        config, outcomes = run.info.config, run.outcomes()
        ids = list(dict.fromkeys(outcome.task_id for outcome in outcomes))
        if task_id is None and len(ids) != 1:
            raise ToolgymError(f"{path} holds episodes of {len(ids):,} tasks. Name one with --task.")
        task_id = task_id or ids[0]
        if task_id not in ids:
            raise unknown("task", task_id, ids)
        trials = [outcome.trial for outcome in outcomes if outcome.task_id == task_id]
        if trial not in (None, *trials):
            raise ToolgymError(f"{path} has no trial {trial} of {task_id}. Choose from: {', '.join(map(str, trials))}.")
        planned = run.tasks()[task_id]
        detail = next(record.detail for record in run.records([task_id]) if trial in (None, record.outcome.trial))
    environment, suite = config.load_suite()
    require_isolated(environment)
    task = next((task for task in suite.tasks if task.id == task_id), None) or environment.suites.task(task_id)
    if planned.prompt not in (task.prompt, task.prompt_for_words):
        advice = "Draft with the files that the run had, or run the task again."
        raise ToolgymError(f"{task_id} now has another prompt than it had in {path}. {advice}")
    played = play_again(environment, task, detail, words=config.words)
    drift = next(other_observations(detail.trajectory, played.trajectory(), detail.call_log), None)
    return played, Source(config.suite, config.world, drift)


def _played(path: Path, environment: str | None) -> "tuple[Episode, Source]":
    from toolgym.evaluation.drafts import Source, played

    saved = load_play(path)
    saved = structs.replace(saved, suite=environment or saved.suite)
    try:
        origin = origin_of(saved)
    except ToolgymError as error:
        advice = "" if environment else " If the episode was in an environment of your own, name it with --env."
        raise ToolgymError(f"{error}{advice}") from None
    return played(*origin, [(tool, arguments) for tool, arguments, _ in saved.calls]), Source(saved.suite, saved.world)
