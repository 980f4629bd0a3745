"""Plays one planned episode with the configured agent, and makes its record."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from toolgym.agents import remedies
from toolgym.agents.attempt import Agent, Attempt, CutOff, FatalAgentError, Timer
from toolgym.agents.dialogue import Dialogue, Voice
from toolgym.agents.in_words import in_words
from toolgym.agents.python_agent import PythonAgent
from toolgym.agents.scripted import SCRIPTED
from toolgym.agents.usage import Usage
from toolgym.agents.voice import reworded
from toolgym.core.episode import Episode
from toolgym.core.seat import Seat
from toolgym.core.task import Script
from toolgym.errors import ToolgymError, clip, unknown
from toolgym.evaluation.agent_version import agent_version
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.judge import JudgedReplies
from toolgym.evaluation.recording import make_record
from toolgym.evaluation.records import PlannedTask, Record, Stop
from toolgym.evaluation.seats import LockedSeat, colleague_script
from toolgym.system.secrets import redacted

if TYPE_CHECKING:
    from toolgym.agents.model import ModelAgent
    from toolgym.agents.own_tools import OwnTools

logger = logging.getLogger(__name__)


class Player:
    def __init__(self, config: RunConfig) -> None:
        """Sets up the agents, and so raises whatever is wrong with the configuration before anything is run."""
        self.config = config
        self.environment, self.suite = config.load_suite()
        self._tasks = {task.id: task for task in self.suite.tasks}
        example = self.environment.app.hints.example_call
        if config.example and example is None:
            raise ToolgymError(f"The environment '{self.environment.name}' has no example call. Leave out --example.")
        self._example = remedies.example_text(example) if config.example and example else None
        self._cleanup = ExitStack()
        self._episodes: WeakSet[Episode] = WeakSet()
        self._unrecorded: dict[int, Usage] = {}  # by id
        self.agent_version = agent_version(config)
        self._agent = self._first_agent()
        self._own_tools = self._start_own_tools() if config.mcp_server else None
        self._judge = self._aside(config.judge, config.judge_base_url) if config.judge else None
        self._user = self._aside(config.user_model, config.user_base_url) if config.user_model else None
        self._seat_agents = {
            number: self._model(spec) if number in config.model_seats else PythonAgent(spec)
            for number, spec in config.seats.items()
        }

    def close(self) -> None:
        """Ends whatever the agent and the episodes under way have left running."""
        self._cleanup.close()
        for episode in list(self._episodes):
            episode.close()

    def unrecorded(self) -> list[Usage]:
        """Hands over, once, what was used by episodes that are still under way or that stopped the run."""
        usages, self._unrecorded = self._unrecorded, {}
        return list(usages.values())

    def play(self, planned: PlannedTask, trial: int) -> Record:
        """Plays one episode. It raises only what should stop the whole run."""
        usage = Usage()
        self._unrecorded[id(usage)] = usage
        with ExitStack() as episode_end:
            record = self._play(planned, trial, usage, episode_end)
        self._unrecorded.pop(id(usage), None)
        return record

    def _play(self, planned: PlannedTask, trial: int, usage: Usage, episode_end: ExitStack) -> Record:
        config, task = self.config, self._tasks.get(planned.id) or self.environment.suites.task(planned.id)
        has_program = config.command or config.mcp_server  # which is read at each start
        version = agent_version(config) if has_program else self.agent_version
        seats: dict[str, Script] = {}
        judge = partial(self._judge, usage) if self._judge else None
        episode = Episode(
            self.environment,
            task,
            tools=config.tools,
            max_steps=config.max_steps,
            seats=seats,
            judge=judge,
            traced=True,
            words=config.words,
        )
        self._episodes.add(episode)
        timer = Timer(math.inf)
        replies = JudgedReplies(episode, judge, timer)
        locked = LockedSeat(episode, replies.seat)
        served = episode_end.enter_context(self._own_tools.serving(episode, locked.lock)) if self._own_tools else None
        began = time.monotonic()  # a server's start is not the agent's time
        timer.deadline = began + config.max_seconds
        dialogue = Dialogue(served.seat(locked.seat) if served else locked.seat, self._voice(usage, timer, locked))
        solution = in_words(task.solution) if config.words and task.solution else task.solution
        attempt = Attempt(self._adapted(dialogue.seat), timer, config.max_tokens, solution, usage=usage)
        attempt.task_id, attempt.trial, attempt.now = task.id, trial, task.start.now
        attempt.steps_taken = lambda: len(episode.steps)
        for number, colleague in enumerate(task.colleagues, start=2):
            if number in self._seat_agents:
                agent, seat = self._seat_agents[number], episode.seat(colleague)
                seats[colleague.user] = colleague_script(agent, seat, attempt, locked)

        stop: Stop = "finished"
        error = None
        try:
            dialogue.hold(self._agent, attempt)
        except CutOff as cut:
            stop = cut.limit
        except FatalAgentError:
            raise
        except ToolgymError as failure:
            error = redacted(str(failure))
        except Exception as failure:
            logger.debug("The agent crashed on %s", task.id, exc_info=True)
            error = redacted(clip(repr(failure), 500))
        if locked.fatal:
            raise locked.fatal
        if episode.truncated:
            stop = "steps"
        log = served.relay.close() if served else None
        locked.cut_off()
        seconds = max(0, time.monotonic() - began - usage.aside_seconds)
        attempt.heard = dialogue.heard if self._user else ()
        record = make_record(episode, planned, trial, attempt, stop, error, seconds, config.credentials, version, log)
        return replies.explained(record)

    def _start_own_tools(self) -> "OwnTools":
        from toolgym.evaluation.server_setup import own_tools  # imports the MCP SDK

        return self._cleanup.enter_context(own_tools(self.environment, self.config))

    def _first_agent(self) -> Agent:
        config, name = self.config, self.config.agent or ""
        if config.model:
            return self._model(config.model)
        if config.command:
            from toolgym.agents.command import command_agent

            agent = command_agent(
                config.command,
                self.environment,
                intercept_google=config.intercept_google,
                record_model=config.record_model,
            )
            return self._cleanup.enter_context(agent)
        if ":" in name:
            return PythonAgent(name)
        if name not in SCRIPTED:
            raise unknown("agent", name, list(SCRIPTED), "Use reference, noop, or your own as module:function.")
        return SCRIPTED[name]

    def _adapted(self, seat: Seat) -> Seat:
        config = self.config
        if config.guard:
            seat = remedies.with_lookup_guard(seat, self.environment)
        if config.plain_errors:
            seat = remedies.with_plain_errors(seat)
        if config.descriptions:
            seat = remedies.with_descriptions(seat, config.descriptions)
        if config.model is None:  # a model has these in its system prompt
            seat = replace(seat, prompt="\n\n".join(filter(None, (config.system_prompt, self._example, seat.prompt))))
        return seat

    def _voice(self, usage: Usage, timer: Timer, locked: LockedSeat) -> Voice | None:
        if (ask := self._user) is None:
            return None

        def voice(said: str, scripted: str) -> str:
            try:
                with timer.paused():
                    return reworded(partial(ask, usage), said, scripted)
            except FatalAgentError as error:  # the agent's own code is on the stack, and might swallow it
                locked.fatal = error
                return scripted

        return voice

    def _aside(self, spec: str, base_url: str | None) -> Callable[[Usage, str], str]:
        """Returns a function that asks a model which holds no seat."""
        from toolgym.agents.model import ModelAgent

        model = ModelAgent(spec, base_url, "", {}, self.config.retries)
        return lambda usage, question: model.answer(question, self.config.max_seconds, usage)

    def _model(self, spec: str) -> "ModelAgent":
        from toolgym.agents.model import SYSTEM_PROMPT, ModelAgent  # takes about a second

        config = self.config
        given = {"temperature": config.temperature, "max_tokens": config.max_reply_tokens}
        settings: Any = {name: value for name, value in given.items() if value is not None}
        instructions = SYSTEM_PROMPT if config.system_prompt is None else config.system_prompt
        prompt = "\n\n".join(filter(None, (instructions, self._example)))
        return ModelAgent(spec, config.url_of(spec), prompt, settings | config.settings_of(spec), config.retries)
