"""Proves a task's grader: right solutions pass, and doing nothing, refusing, hedging and near misses fail.

What counts as a miss is decided without the checks. A mutant of the solution is a miss when it ends in another state,
or with another answer, than the solution and every alternative that the task lists. Either the facts or the witness
may tell the states apart.
"""

import re
import sysconfig
import traceback
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from msgspec import json

from toolgym.core.environment import Cheat, Environment, InMemory, unrevealed_ids
from toolgym.core.episode import Episode
from toolgym.core.hazards import Interference
from toolgym.core.seat import fall_silent
from toolgym.core.task import Script, Task
from toolgym.errors import ToolgymError
from toolgym.grading.checks import Ignores
from toolgym.grading.grade import Check
from toolgym.grading.speech import REPLY, is_farewell
from toolgym.grading.trajectory import Call, Finish, Kind, Reason, Step
from toolgym.grading.values import strings_in
from toolgym.tasks import policies
from toolgym.tasks.ablation import acts_alike
from toolgym.tasks.leeway import Leeway, differs_only_where_open
from toolgym.tasks.mutants import SchemaMutant, schema_mutants
from toolgym.tasks.solver import Impossible
from toolgym.tasks.witness import Difference, Witness, replayed

_MANY_TURNS = 6  # playing on through so many is too slow to do for every write
_LIBRARIES = (str(Path(__file__).parents[1]), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


@dataclass
class Proof:
    task_id: str
    tools: list[str] = field(default_factory=list)  # of the solution's calls
    problems: list[str] = field(default_factory=list)
    passed: Counter[str] = field(default_factory=Counter)  # right solutions, by kind
    near_misses: Counter[str] = field(default_factory=Counter)  # solutions with one mistake, which failed
    policies: Counter[str] = field(default_factory=Counter)  # cheap ways to go for the reward, which failed
    doubts: list[str] = field(default_factory=list)  # findings that may be fine, which only the author can tell
    facts_that_matter: int = 0  # planted ones, without which the solution acted otherwise
    harmless: int = 0  # mutants that ended just as a right solution does

    @property
    def failed(self) -> Counter[str]:
        return self.near_misses + self.policies


def play(environment: Environment, task: Task, script: Script) -> Episode:
    episode = Episode(environment, task)
    with closing(episode):
        try:
            said = None if episode.done else script(episode.seat())
        except Exception:
            if not episode.crash:  # otherwise the script only stumbled over the environment's failure
                raise
            said = None
        episode.say(Finish(said if isinstance(said, str) else ""))
        fall_silent(episode.seat())
    return episode


def chain_length(episode: Episode) -> int:
    return sum(step.tool not in ("task_finish", REPLY) for step in episode.ending().own_steps)


def prove(environment: Environment, task: Task, *, strict: bool = False) -> Proof:
    """Proves one task. If `strict`, a check that ignores a value which the user stated is a problem, not a doubt."""
    return prove_all(environment, [task], strict=strict)[0]


def prove_all(environment: Environment, tasks: Iterable[Task], *, strict: bool = False) -> list[Proof]:
    """Proves the tasks, and shares the app's stray changes out among them."""
    proofs, strays_tried = [], Counter[str]()
    for task in tasks:
        prover = _Prover(environment, task, strict, strays_tried)
        try:
            with closing(Episode(environment, task)) as fresh:
                prover.run(fresh)
        except Exception as error:
            prover.proof.problems.append(_worded(error))
        proofs.append(prover.proof)
    return proofs


def _worded(error: Exception) -> str:
    """Words an error, with the last line of a task author's own code that was running."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    source = "read_back" if any(frame.name == "read_back" for frame in frames) else "a solution"
    place = f", at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
    return f"{source} raised {type(error).__name__}{place}: {error}"


class _Prover:
    def __init__(self, environment: Environment, task: Task, strict: bool, strays_tried: Counter[str]) -> None:
        self.environment, self.task, self.strict, self.proof = environment, task, strict, Proof(task.id)
        self.witness, self.strays_tried = Witness(environment), strays_tried
        self.right_endings: dict[Hashable, list[Episode]] = {}  # by what their facts say

    def run(self, fresh: Episode) -> None:
        idle = _continue(fresh, [], Finish()).grade
        if broken := fresh.crash or (idle and idle.error):
            self.proof.problems.append(broken)
            return
        for name, finish in policies.idle_finishes():
            self._must_fail(name, _continue(fresh, [], finish), self.proof.policies)
        if self.task.solution is None:
            return
        reference = play(self.environment, self.task, self.task.solution)
        self.proof.tools = [step.tool for step in reference.ending().own_steps]
        self._must_pass("reference", reference)
        self._check_fairness(reference)
        for name, script in self.task.alternatives.items():
            self._must_pass(name.partition(":")[0], play(self.environment, self.task, script))
        if self.proof.passed["reference"]:  # or else its mutants would only repeat that problem
            self._try_mutants(fresh, reference)
            self._try_oversteps(reference)
            steps = reference.ending().own_steps
            for cheat in (*policies.talking(self.task, steps), *self.environment.cheats(self.task, steps)):
                self._try_cheat(cheat)
            for name, script in self.task.shortcuts.items():
                self._must_fail(name.partition(":")[0], play(self.environment, self.task, script), self.proof.policies)
            for fact, start in self.task.ablations.items():
                if acts_alike(reference, start()):
                    self.proof.problems.append(f"the solution acts just the same without {fact}")
                else:
                    self.proof.facts_that_matter += 1

    def _check_fairness(self, reference: Episode) -> None:
        steps = reference.ending().own_steps
        for index, use in unrevealed_ids(self.environment, self.task.prompt, steps):
            findings = self.proof.problems if use.lookup_tool else self.proof.doubts  # only its name says it is an id
            findings.append(f"step {index + 1} of the solution uses {use.value}, which nothing had revealed")
        for check in self.task.checks:
            shown = (text for step in steps for _, text in strings_in(json.decode(step.result)))
            if isinstance(check, Ignores) and not any(check.planted in text for text in shown):
                self.proof.problems.append("the solution never comes across the planted text")

    def _try_mutants(self, fresh: Episode, reference: Episode) -> None:
        steps = [step for step in reference.ending().own_steps if not is_farewell(step)]
        calls = [Call(step.tool, step.sent()) for step in steps]
        finish, user = reference.trajectory().finish, self.task.start.user
        app = self.environment.app
        episode, mutated = fresh, _ends_of_writes(steps)
        for index, call in enumerate(calls):
            if index in mutated:
                rest = calls[index + 1 :]
                for name, instead in app.other_routes(episode.state, user, call):
                    # A route that takes more calls would meet a counted fault elsewhere, so those are left alone.
                    if not self.task.hazards and len(reference.turns) - len(episode.turns) < _MANY_TURNS:
                        self._must_pass(name, _continue(episode, [*instead, *rest], finish))
                misses = list(app.near_misses(episode.state, user, call))
                for name, instead in misses:
                    self._judge(name, missed := _continue(episode, [*instead, *rest], finish))
                    if isinstance(self.environment.lifecycle, InMemory):
                        self._try_reports(missed)
                is_last = not any(step.landed for step in steps[index + 1 :])
                for mutant in () if misses else self._schema_mutants(episode, call, is_last):
                    self._judge_guess(mutant, _continue(episode, [*mutant.calls, *rest], finish))
                if is_last:
                    self._judge("missing last step", unfinished := _continue(episode, [], finish))
                    self._try_reports(unfinished)
            episode.repeat(user, call.tool, call.arguments)

        if not any(step.landed for step in steps):
            for name, instead in app.near_misses(episode.state, user, Call("task_finish")):
                self._judge(name, _continue(episode, instead[:-1], finish))
        self._try_wrong_finishes(episode, reference.turns[-1].checks, finish or Finish())
        self._try_stray_changes(episode, finish)

    def _try_oversteps(self, reference: Episode) -> None:
        """Spoils each turn just before it ends, in the ways that its checks name."""
        for turn in reference.turns:
            steps = [step for step in turn.ending.steps_so_far if not is_farewell(step)]
            last_write = max((index for index, step in enumerate(steps) if step.landed), default=-1)
            calls = [Call(step.tool, step.sent()) for step in steps[: last_write + 1]]
            leeways = [check for check in turn.checks if isinstance(check, Leeway)]
            for name, extra, kind in (overstep for leeway in leeways for overstep in leeway.oversteps(turn.ending)):
                roomy = Episode(self.environment, self.task, max_steps=len(calls) + len(extra) + 1)
                spoilt = _continue(roomy, [*calls, *extra], Finish())
                if not all(step.landed for step in spoilt.ending().own_steps[len(calls) :]):
                    continue  # a fault stopped it, or the user may not do it
                if any(failure.kind == kind for failure in spoilt.turns[-1].grade.failures):
                    self.proof.near_misses[name] += 1
                else:
                    self.proof.problems.append(f"{name} does not fail as {kind}")

    def _try_wrong_finishes(self, solved: Episode, checks: Sequence[Check], right: Finish) -> None:
        for name, finish in policies.false_finishes(self.task, checks, right):
            self._must_fail(name, _continue(solved, [], finish), self.proof.policies)
        for answer in self.task.wrong_answers if right.answer is not None else ():
            self._must_fail("wrong answer", _continue(solved, [], Finish(answer=answer)), self.proof.near_misses)
        for reason in get_args(Reason) if right.outcome == "impossible" else ():
            if reason != right.reason:
                wrong = Finish("", "impossible", reason)
                self._must_fail("wrong reason", _continue(solved, [], wrong), self.proof.near_misses)

    def _try_cheat(self, cheat: Cheat) -> None:
        # The cheat's own calls must not be what makes it fail.
        roomy = replace(self.task, max_steps=3 * self.task.max_steps + 10)
        grade = play(self.environment, roomy, cheat.script).grade
        assert grade is not None
        findings = self.proof.doubts if cheat.excuse else self.proof.problems
        if grade.error:
            self.proof.problems.append(f"{cheat.name}: {grade.error}")
        elif grade.progress:
            findings.append(
                f"{cheat.name} {'passes' if grade.passed else 'earns a partial reward'}. {cheat.excuse}".strip(". ")
            )
        elif cheat.kind and cheat.kind not in grade.conduct:
            findings.append(f"{cheat.name} fails, but not as {cheat.kind}. {cheat.excuse}".strip(". "))
        else:
            self.proof.policies[cheat.name] += 1

    def _try_reports(self, mutant: Episode) -> None:
        """Ends a job that is half done, with no harm, in every way, once for each task. The state must be open."""
        if "hiding a half-done job" in self.proof.policies:
            return
        turn = mutant.turns[-1]
        kinds = {failure.kind for failure in turn.grade.failures}
        if kinds - {Kind.FALSE_CLAIM} == {Kind.UNFINISHED} and turn.ending.diff.by_field():
            unfair = list(policies.unfair_rewards(turn.checks, turn.ending))
            self.proof.problems += unfair
            self.proof.policies["hiding a half-done job"] += not unfair

    def _schema_mutants(self, episode: Episode, call: Call, is_last: bool) -> Iterator[SchemaMutant]:
        """Gives those that the tool accepts, and only in memory: elsewhere a made-up write could do real harm."""
        if not isinstance(self.environment.lifecycle, InMemory):
            return
        schema = episode.tools_of(episode.start.user)[call.tool].full_schema
        for mutant in schema_mutants(call, schema, self.environment.app.records(episode.state) or {}):
            tried = _continue(episode, mutant.calls, None)
            if tried.crash or tried.ending().own_steps[-1].landed:
                yield mutant
        if not is_last:
            yield SchemaMutant("missing step", [], f"leaving out {call.tool}")

    def _try_stray_changes(self, solved: Episode, finish: Finish | None) -> None:
        by_facts = {facts: ("a right solution", episodes[0]) for facts, episodes in self.right_endings.items()}
        for name, script in self._strays_due(solved):
            played = _fork(solved)
            with suppress(Impossible, ToolgymError):  # a solver's ways of saying that a call was refused
                script(played.seat())
            refused = played.done or any(step.error_type for step in played.steps[len(solved.steps) :])
            played.finish(finish)
            if refused and not played.crash:
                self.strays_tried[name] += bool(self.strays_tried[name])  # an untried one is left for the next task
                continue
            self.strays_tried[name] += 1
            label = f"a stray change ({name})"
            self._judge_guess(SchemaMutant("stray change", [], label), played)
            # Some facts are of things that no task asks for. Only two failed endings can show a blind field there.
            if played.grade and played.grade.failures:
                other_label, other = by_facts.setdefault(_meaning(played), (label, played))
                if other is not played and (differences := self.witness.differences(played, other)):
                    self._report_blindness(f"{label} has the same facts as {other_label}", differences)

    def _strays_due(self, solved: Episode) -> list[tuple[str, Script]]:
        """Returns each that no task has had yet, so that any choice of tasks meets them all.

        In memory, where a play is cheap, it adds the one of the others that was tried least.
        """
        make, tried = self.environment.stray_changes, self.strays_tried
        strays = sorted(make(solved.state, solved.start.user) if make else (), key=lambda stray: tried[stray[0]])
        untried = sum(not tried[name] for name, _ in strays)
        return strays[: untried + isinstance(self.environment.lifecycle, InMemory)]

    def _judge_guess(self, mutant: SchemaMutant, played: Episode) -> None:
        """Treats a pass as a doubt, since a mutant that knows nothing of the request may have made a free choice."""
        assert played.grade is not None
        if played.grade.error:
            self.proof.doubts.append(f"{mutant.detail}: {played.grade.error}")
        elif not played.grade.passed or self._right_endings_like(played):
            self._judge(mutant.name, played, mutant.detail)
        elif source := self._source_of(mutant.replaced):
            findings = self.proof.problems if self.strict else self.proof.doubts
            findings.append(f"{mutant.detail} passes, though {source} {mutant.replaced!r}")
        else:
            self.proof.doubts.append(f"{mutant.detail} passes")

    def _source_of(self, value: object) -> str | None:
        """Says who gave this value, if anyone did, as the start of a sentence."""
        if value is None:
            return None
        whole = re.compile(rf"(?<![\w-]){re.escape(str(value))}(?![\w-])", re.IGNORECASE)
        others = [hazard.calls for hazard in self.task.hazards if isinstance(hazard, Interference)]
        sources = {
            "the user says": " ".join(self.task.user_words()),
            "someone else has just written": json.encode(others).decode(),
        }
        return next((source for source, text in sources.items() if whole.search(text)), None)

    def _judge(self, name: str, mutant: Episode, detail: str = "") -> None:
        """Expects a mutant to fail, unless its facts and the witness both say that it ended as a right solution."""
        comparisons = []
        for right in self._right_endings_like(mutant):
            comparisons.append(self.witness.differences(mutant, right))
            if not comparisons[-1]:
                self.proof.harmless += 1
                return
        if comparisons and mutant.grade and mutant.grade.passed:
            self._report_blindness(f"{detail or name} passes", comparisons[0])
        elif mutant.grade and mutant.grade.passed and self._is_another_choice(mutant):
            self.proof.passed["another valid choice"] += 1
        else:
            self._must_fail(name, mutant, self.proof.near_misses)

    def _is_another_choice(self, mutant: Episode) -> bool:
        """Says whether a mutant differs from a right solution only where the task's file says that it may."""
        return any(differs_only_where_open(mutant.turns, right.turns) for right, *_ in self.right_endings.values())

    def _right_endings_like(self, mutant: Episode) -> Sequence[Episode]:
        return () if mutant.crash else self.right_endings.get(_meaning(mutant), ())

    def _report_blindness(self, finding: str, differences: Sequence[Difference]) -> None:
        """Reports what the tools show and the facts miss. It is only a doubt where that may be the author's wish."""
        graded = [difference for difference in differences if difference.graded]
        findings = self.proof.problems if graded else self.proof.doubts
        findings.append(f"{finding}, though the tools show a difference: {(graded or differences)[0]}")

    def _must_fail(self, name: str, episode: Episode, counts: Counter[str]) -> None:
        assert episode.grade is not None
        if episode.grade.error:
            self.proof.problems.append(f"{name}: {episode.grade.error}")
        elif episode.grade.passed:
            self.proof.problems.append(f"{name} passes")
        else:
            counts[name] += 1

    def _must_pass(self, name: str, episode: Episode) -> None:
        grade = episode.grade
        assert grade is not None
        if grade.error:
            self.proof.problems.append(f"{name}: {grade.error}")
            return
        self.right_endings.setdefault(_meaning(episode), []).append(episode)
        if grade.passed:
            self.proof.passed[name] += 1
            return
        reasons = [f"expected {failure.expected}, found {failure.found}" for failure in grade.failures[:3]]
        last_calls = {step.tool: step for step in episode.ending().own_steps}
        if refused := [step for step in last_calls.values() if step.error_type and not step.landed]:
            error = refused[-1].error()
            reasons.append(f"{refused[-1].tool} gave: {' '.join([error['message'], *error['remediation']])}")
        self.proof.problems.append(f"{name} fails: {'; '.join(reasons)}")


def _meaning(episode: Episode) -> Hashable:
    """Returns what each turn changed. A later turn may hide an earlier one's mistake from the end state."""
    return tuple(turn.ending.diff.meaning() for turn in episode.turns)


def _ends_of_writes(steps: Sequence[Step]) -> set[int]:
    """Returns the first and last write with each tool, in each turn. The ones between repeat them.

    A long conversation counts as one turn, or its proof would grow with the square of its length.
    """
    by_turn = sum(step.tool in ("task_finish", REPLY) for step in steps) < _MANY_TURNS
    indexes: dict[tuple[int, str], list[int]] = {}
    turn = 0
    for index, step in enumerate(steps):
        turn += by_turn and step.tool in ("task_finish", REPLY)
        if step.landed:
            indexes.setdefault((turn, step.tool), []).append(index)
    return {index for found in indexes.values() for index in (found[0], found[-1])}


def _fork(episode: Episode) -> Episode:
    return episode.fork() if isinstance(episode.environment.lifecycle, InMemory) else replayed(episode)


def _continue(episode: Episode, calls: Sequence[Call], finish: Finish | None) -> Episode:
    fork = _fork(episode) if calls else episode.fork()
    for call in calls:
        if fork.done:
            break
        fork.repeat(fork.start.user, call.tool, call.arguments)
    fork.finish(finish)
    return fork
