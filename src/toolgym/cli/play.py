"""`toolgym play`: one episode, a call at a time. Episodes are deterministic, so its calls are all its state."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import DecodeError, Struct, json, to_builtins

from toolgym.cli.common import AsJson, output, print_json, verdict
from toolgym.cli.tasks import find_task
from toolgym.core.errors import ToolgymError, unknown
from toolgym.core.text import inert

if TYPE_CHECKING:
    from toolgym.core.episode import Episode

_DEFAULT_SESSION = Path(".toolgym/play.json")
_HOW = """Call a tool:         {play} TOOL '{{"name": "value"}}'
List the tools:      {play} --tools
See one's arguments: {play} --tools TOOL"""


class _Game(Struct):
    task: str | None
    suite: str | None
    world: str | None
    calls: list[tuple[str, str]] = []


def play(
    tool: Annotated[str | None, typer.Argument(help="The tool to call.")] = None,
    arguments: Annotated[
        str, typer.Argument(help="Its arguments as JSON, or - to read them from standard input.")
    ] = "{}",
    task: Annotated[str | None, typer.Option(metavar="ID", help="Start this task.")] = None,
    suite: Annotated[str | None, typer.Option(help="The suite or task file that has the task.")] = None,
    seed: Annotated[int | None, typer.Option(help="Start the training task with this seed.")] = None,
    world: Annotated[Path | None, typer.Option(metavar="FILE", help="Start free play in this world.")] = None,
    free: Annotated[bool, typer.Option("--free", help="Start free play in the bundled world.")] = False,
    tools: Annotated[bool, typer.Option("--tools", help="List the tools, or describe the one named.")] = False,
    session: Annotated[
        Path, typer.Option(envvar="TOOLGYM_SESSION", help="The file that keeps the episode.")
    ] = _DEFAULT_SESSION,
    as_json: AsJson = False,
) -> None:
    """Play one episode from the shell, a call at a time. With no arguments, show where it stands."""
    task = f"seed-{seed}" if seed is not None else task
    starting = bool(task or world or free or not session.exists())
    game = _Game(task, _anchored(suite), str(world.resolve()) if world else None) if starting else _load(session)
    episode = _replayed(game)
    if tools:
        _describe(episode, tool, as_json)
    elif tool:
        game.calls.append((tool, sys.stdin.read() if arguments == "-" else arguments))
        reply = episode.call(episode.start.user, *game.calls[-1])
        game.calls[-1] = (tool, game.calls[-1][1].encode(errors="replace").decode())
        print_json({"result": reply.result, **_standing(episode)} if as_json else reply.result)
    elif as_json:
        print_json({"prompt": episode.prompt, **_standing(episode)})
    else:
        command = "toolgym play" + f" --session {shlex.quote(str(session))}" * (session != _DEFAULT_SESSION)
        _say(f"{episode.prompt}\n\n{_HOW.format(play=command)}")
    with output(session) as stream:
        stream.write(json.encode(game).decode())
    if episode.grade and not (as_json or tools):
        print(verdict(episode.grade))


def _replayed(game: _Game) -> "Episode":
    from toolgym.core.documents import read_document
    from toolgym.core.episode import Episode
    from toolgym.core.registry import DEFAULT_ENVIRONMENT, load_environment

    if game.task:
        episode = Episode(*find_task(game.task, game.suite))
    else:
        environment = load_environment(DEFAULT_ENVIRONMENT)
        episode = Episode(
            environment,
            environment.load_world(read_document(Path(game.world))) if game.world else environment.free_play(),
        )
    for name, arguments in game.calls:
        episode.call(episode.start.user, name, arguments)
    return episode


def _describe(episode: "Episode", name: str | None, as_json: bool) -> None:
    offered = episode.tools_of(episode.start.user)
    if name and name not in offered:
        raise unknown("tool", name, list(offered))
    if name or as_json:
        print_json(offered[name].listing() if name else offered.listing)
    else:
        _say("\n".join(f"{tool.name}: {tool.description}" for tool in offered.values()))


def _standing(episode: "Episode") -> dict[str, object]:
    return {"steps": episode.step_count, "done": episode.done, "grade": to_builtins(episode.grade)}


def _load(session: Path) -> _Game:
    try:
        return json.decode(session.read_bytes(), type=_Game)
    except (OSError, DecodeError):
        raise ToolgymError(f"{session} holds no episode. Start one with --task, --seed, --world or --free.") from None


def _anchored(name: str | None) -> str | None:
    """So that the episode goes on after a change of directory."""
    return str(Path(name).resolve()) if name and Path(name).exists() else name


def _say(text: str) -> None:
    print(inert(text))
