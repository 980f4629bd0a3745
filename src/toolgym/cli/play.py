"""Defines `toolgym play`, which makes one call at a time. Episodes are deterministic, so it keeps only the calls."""

import shlex
import sys
from contextlib import closing, redirect_stdout
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import DecodeError, Raw, Struct, json, to_builtins

from toolgym.cli.common import AsJson, output, print_json, verdict
from toolgym.cli.tasks import find_task
from toolgym.errors import ToolgymError, unknown
from toolgym.system.terminal import escape_controls

if TYPE_CHECKING:
    from toolgym.core.environment import Environment
    from toolgym.core.episode import Episode
    from toolgym.core.task import Task
    from toolgym.grading.trajectory import Start

DEFAULT_SESSION = Path(".toolgym/play.json")
_HOW = """Call a tool:         {play} TOOL '{{"name": "value"}}'
List the tools:      {play} --tools
See one's arguments: {play} --tools TOOL
Reply to the user:   {play} --say TEXT"""
_INSTEAD = "`play` makes the earlier calls again each time; `toolgym mcp` and `toolgym serve` keep an episode open."


class SavedPlay(Struct):
    task: str | None
    suite: str | None
    world: str | None
    # The tool, its arguments, and a digest of its result, to notice an environment that doesn't repeat itself.
    calls: list[tuple[str, str, str]] = []


def play(
    tool: Annotated[str | None, typer.Argument(help="The tool to call.")] = None,
    arguments: Annotated[
        str, typer.Argument(help="Its arguments as JSON, or - to read them from standard input.")
    ] = "{}",
    task: Annotated[str | None, typer.Option(metavar="ID", help="Start this task.")] = None,
    suite: Annotated[
        str | None, typer.Option("--env", "--suite", metavar="ENV", help="An environment or suite: a name, or a path.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Start the generated task with this seed.")] = None,
    world: Annotated[Path | None, typer.Option(metavar="FILE", help="Start free play in this world.")] = None,
    free: Annotated[bool, typer.Option("--free", help="Start free play in the environment's own world.")] = False,
    say: Annotated[str | None, typer.Option(metavar="TEXT", help="Reply to the user.")] = None,
    tools: Annotated[bool, typer.Option("--tools", help="List the tools, or describe the one named.")] = False,
    session: Annotated[
        Path, typer.Option(envvar="TOOLGYM_SESSION", help="The file that keeps the episode.")
    ] = DEFAULT_SESSION,
    as_json: AsJson = False,
) -> None:
    """Play one episode from the shell, a call at a time. With no arguments, show where it stands."""
    from toolgym.agents.attempt import as_text
    from toolgym.grading.speech import REPLY
    from toolgym.loading.registry import anchored

    if tool and say is not None:
        raise ToolgymError("Call a tool or give --say, one at a time.")
    task = f"seed-{seed}" if seed is not None else task
    saved = SavedPlay(task, suite and anchored(suite), str(world.resolve()) if world else None)
    if not (task or world or free) and session.exists():
        stored = load_play(session)
        saved = stored if saved.suite in (None, stored.suite) else saved
    with closing(_replayed(saved)) as episode:
        if tools:
            _describe(episode, tool, as_json)
        elif tool or say is not None:
            text = sys.stdin.read() if arguments == "-" else arguments
            call = (as_text(tool), as_text(text)) if tool else (REPLY, as_text({"text": as_text(say)}))
            result = _call(episode, *call)
            saved.calls.append((*call, _digest(result)))
            print_json({"result": result, **_progress(episode)} if as_json else result)
        elif as_json:
            print_json({"prompt": episode.prompt, **_progress(episode)})
        else:
            option = "" if session == DEFAULT_SESSION else f" --session {shlex.quote(str(session))}"
            _say(f"{episode.prompt}\n\n{_HOW.format(play='toolgym play' + option)}".lstrip())
    with output(session) as stream:
        stream.write(json.encode(saved).decode())
    if episode.grade and not (as_json or tools):
        print(verdict(episode.grade))


def origin_of(saved: SavedPlay) -> "tuple[Environment, Task | Start]":
    from toolgym.loading.files import read_document
    from toolgym.loading.registry import DEFAULT_ENVIRONMENT, environment_names, is_path, load_environment, load_suite

    world = Path(saved.world) if saved.world else None
    if saved.task:
        return find_task(saved.task, saved.suite, world)
    name = saved.suite or DEFAULT_ENVIRONMENT
    environment = load_environment(name) if is_path(name) or name in environment_names() else load_suite(name)[0]
    return environment, environment.load_world(read_document(world)) if world else environment.free_play()


def _replayed(saved: SavedPlay) -> "Episode":
    from toolgym.core.episode import Episode

    environment, origin = origin_of(saved)
    if not environment.lifecycle.replayable:
        raise ToolgymError(f"The environment '{environment.name}' cannot be replayed exactly. {_INSTEAD}")
    episode = Episode(environment, origin)
    if episode.done and episode.crash:
        raise ToolgymError(episode.crash)
    for number, (name, arguments, digest) in enumerate(saved.calls, start=1):
        if _digest(_call(episode, name, arguments)) != digest:
            raise ToolgymError(
                f"Call {number}, to {name}, gave another result when it was made again: the environment has been "
                f"edited, or is not deterministic. {_INSTEAD}"
            )
    return episode


def _call(episode: "Episode", name: str, arguments: str) -> Raw:
    with redirect_stdout(sys.stderr):  # a user's own tool may print
        result = episode.repeat(episode.start.user, name, arguments)
    if episode.crash:
        raise ToolgymError(episode.crash)
    return result


def _digest(result: Raw) -> str:
    return blake2b(result, digest_size=8).hexdigest()


def _describe(episode: "Episode", name: str | None, as_json: bool) -> None:
    offered = episode.tools_of(episode.start.user)
    if name and name not in offered:
        raise unknown("tool", name, list(offered))
    if name or as_json:
        print_json(offered[name].listing() if name else offered.listing)
    else:
        _say("\n".join(f"{tool.name}: {tool.description}" for tool in offered.values()))


def _progress(episode: "Episode") -> dict[str, object]:
    return {"steps": episode.step_count, "done": episode.done, "grade": to_builtins(episode.grade)}


def load_play(session: Path) -> SavedPlay:
    try:
        return json.decode(session.read_bytes(), type=SavedPlay)
    except (OSError, DecodeError):
        raise ToolgymError(f"{session} holds no episode. Start one with --task, --seed, --world or --free.") from None


def _say(text: str) -> None:
    print(escape_controls(text))
