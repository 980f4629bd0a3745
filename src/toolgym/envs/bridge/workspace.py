"""Makes one episode's folder, runs its server and commands, and removes them all at the end."""

import os
import re
import shutil
import subprocess
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from toolgym.envs.bridge.bridge_file import BridgeFile, filled
from toolgym.errors import EnvironmentFailure, ToolError, clip
from toolgym.grading.facts import Records
from toolgym.grading.trajectory import Call
from toolgym.system.mcp.messages import MAX_REPLY_BYTES, CallResult, ListedTool, RpcError, ServerFault, describe_exit
from toolgym.system.mcp.results import data_of, rpc_refusal
from toolgym.system.processes import Tail
from toolgym.system.scratch import Scratch
from toolgym.system.secrets import HIDDEN, redacted
from toolgym.system.threads import in_daemon_thread

# What agents see in place of the folder's real path, which differs in every episode.
FOLDER = "/episode"
_FOLDER_PATH = re.compile(rf"\A(file://)?{FOLDER}(?=/[^\n]*\Z|\Z)")
# What programs need in order to start, as MCP hosts pass on. No key or token is among them.
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE"),
    *("APPDATA", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "USERPROFILE"),
)


@dataclass(frozen=True)
class Recipe:
    name: str
    file: BridgeFile
    here: Path  # the bridge file's folder
    fixture: Path | None
    secrets: Sequence[str]


class Output(NamedTuple):
    status: int
    text: str
    log: str

    def complaint(self) -> str:
        return describe_exit(self.status, self.log or self.text)


class Workspace:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._scratch = recipe, Scratch()
        self.folder = self._scratch.path / FOLDER.strip("/")
        self.instructions = ""
        self.before: Records = {}
        self.latest: Records | None = None  # the last reading, until a call makes it stale
        self._cleanup = ExitStack()
        self._close = weakref.finalize(self, self._cleanup.close)  # the client's thread would keep a dropped one alive
        self._calling, self._copies = threading.Lock(), count()
        self._broken: str | None = None

    def prepare(self) -> None:
        fixture = self.recipe.fixture
        try:
            (self._scratch.path / "tmp").mkdir()
            self._scratch.copy(fixture, self.folder.name) if fixture else self.folder.mkdir()
        except OSError as error:
            raise EnvironmentFailure(f"Cannot make the episode's folder: {error}.") from None
        for command in self.recipe.file.prepare:
            if (output := self.run(command)).status:
                raise EnvironmentFailure(f"The command `{' '.join(command)}` in `prepare` {output.complaint()}")

    def start(self) -> None:
        """Starts the server or connects to it, and learns its instructions."""
        server = self.recipe.file.server
        command = [*(server.command or ()), *server.args]
        process = self._spawn(command, self.folder, subprocess.PIPE) if command else None

        # The server starts while the SDK is imported.
        from toolgym.system.mcp.client import Client
        from toolgym.system.mcp.transports import Http, Stdio

        transport: Http | Stdio
        if process:
            transport = Stdio(process, partial(self._scratch.stop, process), ignore_noise=server.ignoreNoise)
        else:
            transport = Http(self._filled(server.url or "", self.folder), self._all_filled(server.headers, self.folder))
        self._client = Client(transport, server.timeout, "If it needs longer, raise `timeout`")
        self._cleanup.callback(self._client.close)
        self._cleanup.callback(self._scratch.close)  # this runs first, and frees a client that waits on a full pipe
        with self._using_server():
            self.instructions = self.masked(self._client.greet())

    def close(self) -> None:
        self._broken = "The episode has been closed."
        self._close()
        self._scratch.close()

    def list_tools(self) -> list[ListedTool]:
        with self._using_server():
            return [
                ListedTool(tool.name, self.masked(tool.description), self.masked(tool.inputSchema), tool.annotations)
                for tool in self._client.list_tools()
            ]

    def call(self, call: Call) -> CallResult:
        """Calls a tool and returns its masked result. Raises ToolError if the server answers with no result."""
        self.latest = None
        with self._using_server():
            try:
                result = self._client.call(call.tool, _map_strings(call.arguments, self._with_real_path))
            except RpcError as error:
                raise rpc_refusal(RpcError(error.code, *self.masked([error.message, error.data]))) from None
            result.content, result.structuredContent = self.masked([result.content, result.structuredContent])
        return result

    def set_up(self, calls: Sequence[Call]) -> None:
        for call in calls:
            try:
                data_of(self.call(call))
            except ToolError as error:
                raise EnvironmentFailure(
                    f"The call to {call.tool} in `setup` failed: {clip(error.message, 2_000)}"
                ) from None

    def run(self, command: Sequence[str], folder: Path | None = None) -> Output:
        folder, timeout = folder or self.folder, self.recipe.file.server.timeout
        process = self._spawn(command, folder, subprocess.DEVNULL)
        log, reading = Tail(process.stderr), in_daemon_thread(lambda: _read_capped(process.stdout))
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            self._scratch.stop(process)  # with whatever it left running, which would hold the pipe open
        if status is None or not wait([reading], timeout).done:
            raise EnvironmentFailure(f"`{' '.join(command)}` took more than {timeout:g} s. Raise `timeout`.")
        if len(reading.result()) > MAX_REPLY_BYTES:
            raise EnvironmentFailure(f"`{' '.join(command)}` printed more than {MAX_REPLY_BYTES >> 20} MB. Narrow it.")
        texts = (reading.result().decode(errors="replace"), log.text())
        return Output(status, *(self.masked(text.replace(str(folder), FOLDER)) for text in texts))

    @contextmanager
    def copy(self) -> Iterator[Path]:
        """Yields a temporary copy of the folder, for a command that might change what is being graded."""
        try:
            folder = self._scratch.copy(self.folder, f"copy-{next(self._copies)}")
        except OSError as error:
            raise EnvironmentFailure(f"Cannot copy the episode's folder: {error}.") from None
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def masked(self, data: Any) -> Any:
        """Returns the data without the folder's real path or the user's keys."""

        def mask(text: str) -> str:
            for secret in self.recipe.secrets:
                text = text.replace(secret, HIDDEN)
            return text.replace(str(self._scratch.path), "")

        return _map_strings(data, mask)

    def _with_real_path(self, text: str) -> str:
        """Restores the real folder in a value that is a path. A document that mentions one is left alone."""
        return _FOLDER_PATH.sub(lambda match: self.folder.as_uri() if match[1] else str(self.folder), text)

    @contextmanager
    def _using_server(self) -> Iterator[None]:
        with self._calling:
            if self._broken:
                raise EnvironmentFailure(self._broken)
            try:
                yield
            except (ServerFault, RecursionError) as fault:
                cause = fault if isinstance(fault, ServerFault) else "sent data that nests too deeply"
                self._broken = redacted(
                    self.masked(f"The server of '{self.recipe.name}' {cause}".removesuffix(".") + ".")
                )
                raise EnvironmentFailure(self._broken) from None

    def _spawn(self, command: Sequence[str], folder: Path, stdin: int) -> "subprocess.Popen[bytes]":
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        variables |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch.path / "tmp"))
        variables |= self._all_filled(self.recipe.file.server.env, folder)
        program, *arguments = (self._filled(word, folder) for word in command)
        # A path to a program is taken from the bridge file: one in the episode's folder, the agent could rewrite.
        found = (
            self.recipe.here / Path(program).expanduser()
            if "/" in program
            else shutil.which(program, path=variables.get("PATH"))
        )
        if found is None:
            raise EnvironmentFailure(f"The program '{command[0]}' is not on PATH. Install it, or give its path.")
        try:
            pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            return self._scratch.start([str(Path(found).absolute()), *arguments], cwd=folder, env=variables, **pipes)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise EnvironmentFailure(f"Cannot run '{command[0]}': {reason}. Check its path and permissions.") from None

    def _filled(self, text: str, folder: Path) -> str:
        return filled(text, folder, self.recipe.here)

    def _all_filled(self, texts: Mapping[str, str], folder: Path) -> dict[str, str]:
        return {name: self._filled(text, folder) for name, text in texts.items()}


def _map_strings(data: Any, change: Any) -> Any:
    if isinstance(data, dict):
        return {change(key): _map_strings(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [_map_strings(item, change) for item in data]
    return change(data) if isinstance(data, str) else data


def _read_capped(pipe: IO[bytes] | None) -> bytes:
    """Reads a pipe up to the cap and closes it, which ends a command that has more to say."""
    assert pipe is not None
    with pipe:
        return pipe.read(MAX_REPLY_BYTES + 1)
