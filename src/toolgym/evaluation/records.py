"""Defines what a run stores. This is its file format: add fields with defaults, and never change or remove one."""

from typing import Any, Literal

from msgspec import Struct, field

from toolgym.agents.attempt import Message, Transcript
from toolgym.agents.call_log import CallLog
from toolgym.agents.usage import Usage
from toolgym.evaluation.config import RunConfig
from toolgym.grading.trajectory import Kind, Trajectory

Stop = Literal["finished", "steps", "time", "tokens", "context", "error"]
Lack = Literal["tools", "judge"]  # what a task needs, and a run doesn't have
Status = Literal["right", "wrong", "missing", "unasked"]


class PlannedSkill(Struct, frozen=True):
    name: str
    unit: str
    sizes: tuple[int, ...]  # in that unit, of each level that the run may play, from level 1

    @property
    def top_level(self) -> int:
        return len(self.sizes)


class RunInfo(Struct, frozen=True):
    config: RunConfig
    environment: str
    environment_version: str
    suite_version: str
    toolgym_version: str
    started: str
    tools: list[dict[str, Any]]  # as the agent was shown them
    left_out: int = 0  # tasks that need tools which the agent couldn't reach
    grading_version: int = 1
    unplayable: tuple[str, ...] = ()  # why each further task of the suite's files could not be played
    label: str | None = None
    commit: str | None = None  # of the git repository in which the run was begun
    uncommitted_changes: bool = False
    left_out_for_judge: int = 0  # of `left_out`: tasks that expect a refusal, from an agent whose words nobody reads
    left_out_tasks: dict[str, Lack] = {}  # by id. Release 1 only counted them
    skills: tuple[PlannedSkill, ...] = ()  # those whose horizons it finds


class PlannedTask(Struct, frozen=True):
    id: str
    family: str
    variant: str
    twin_of: str | None
    prompt: str
    fingerprint: str  # changes with anything in the task's suite
    chain: int | None  # calls in the reference solution
    solution_writes: tuple[str, ...] = ()  # the write tools that it uses
    solution_targets: tuple[str, ...] = ()  # the ids that it writes to
    own_fingerprint: str | None = None  # changes with this task alone. Only users' tasks have one, since release 2
    skill: str | None = None
    level: int | None = None
    held_out: bool = False  # no training seed gives its family

    @property
    def cluster(self) -> str:
        """Names the task's group of twins. They share a world and a goal, so their results are not independent."""
        return self.twin_of or self.id


class Cause(Struct, frozen=True):
    name: str
    step: int | None  # counting from 1; None where no call is at fault, or it cannot be known which
    detail: str


class CallError(Struct, frozen=True):
    error_type: str
    cause: str
    recovered: bool  # a later call to the same tool succeeded, or this one had landed after all


class Change(Struct, frozen=True):
    """Holds one line of the list that sets what was asked against what changed."""

    status: Status
    asked: str  # empty where nothing was
    found: str  # empty where nothing happened
    step: int | None = None  # counting from 1; None where there is none, or it cannot be known


class Outcome(Struct, frozen=True):
    """Holds the part of an episode that statistics need."""

    task_id: str
    trial: int
    passed: bool
    stop: Stop
    error: str | None = None
    steps: int = 0
    seconds: float = 0
    usage: Usage = field(default_factory=Usage)
    causes: tuple[Cause, ...] = ()  # the root cause first
    conduct: tuple[Kind, ...] = ()
    call_errors: tuple[CallError, ...] = ()
    judged: bool = False  # a model decided one of its checks, or read a reply for one
    # Who read what a failed episode claimed. None where it said nothing, or where no claim could have been false.
    claim_read_by: Literal["task_finish", "judge", "nobody"] | None = None
    agent_version: str | None = None  # a digest of the files of a user's own agent
    server_calls: int | None = None  # with --mcp-server: the agent's calls that went to the server
    server_requests: int | None = None  # and the server's requests that reached a tool


class Detail(Struct, frozen=True):
    trajectory: Trajectory
    messages: list[Message] = []
    view: dict[str, Any] = {}
    tools: tuple[str, ...] | None = None  # those offered, which on a server differ between episodes; None is all
    changes: tuple[Change, ...] = ()
    transcripts: tuple[Transcript, ...] = ()  # of a program's own model calls, if they were recorded
    call_log: CallLog | None = None  # with --mcp-server. Every step's number in the record is then one of its calls
    heard: tuple[str, ...] = ()  # with --user-model: each of the user's answers. The steps keep the scripted words


class Record(Struct, frozen=True):
    outcome: Outcome
    detail: Detail
