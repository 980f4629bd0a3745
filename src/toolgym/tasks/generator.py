"""Turns families into tasks: the twins of a fixed suite, and one task for any seed."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from toolgym.core.task import Script, Task, Turn
from toolgym.errors import ToolgymError, unknown
from toolgym.grading.trajectory import Start
from toolgym.tasks.dice import Dice
from toolgym.tasks.part import Family, Part, Solution, family_name
from toolgym.tasks.solver import Route
from toolgym.tasks.stage import Roll, Stage
from toolgym.tasks.variants import FAULT, INJECTION, RACE, Scenario, Variant

_NUMBERED_ID = re.compile(r"(.+)-([1-9]\d{0,3})-[a-z]+", re.ASCII)
_SHARE_WITH_HAZARDS = 0.25  # of the tasks made from seeds


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskGenerator:
    """Makes tasks. Every field decides which, so a released generator never changes, and new tasks get a new one."""

    families: Sequence[Family]
    new_stage: Callable[[Roll], Stage]
    briefing: Callable[[Start], str]
    namings: Sequence[str] = ("id", "description")  # the first is the one that the other twins are compared with
    variants: Sequence[Variant] = (FAULT, INJECTION, RACE)
    scenarios: int | None = None  # for each family. None gives one, with no number in its tasks' ids
    converses: bool = False  # every task is a conversation, so that no prompt gives away which have more turns
    _twins: dict[tuple[Family, int], list[Task]] = field(default_factory=dict, init=False)
    _by_name: dict[str, Family] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for family in self.families:
            if family_name(family) in self._by_name:
                raise ToolgymError(f"Two families are named '{family_name(family)}'. Rename one.")
            self._by_name[family_name(family)] = family

    def tasks(self) -> list[Task]:
        """Lists the fixed tasks, so that any first part of the list spreads over the families and keeps twins whole."""
        numbers = range(1, (self.scenarios or 1) + 1)
        return [task for number in numbers for family in self.families for task in self.twins(family, number)]

    def twins(self, family: Family, number: int) -> list[Task]:
        if (family, number) not in self._twins:
            self._twins[family, number] = self._make_twins(family, number)
        return self._twins[family, number]

    def by_id(self, task_id: str) -> Task:
        """Builds only the scenario that a numbered id names."""
        numbers = range(1, (self.scenarios or 0) + 1)
        if (match := _NUMBERED_ID.fullmatch(task_id)) and match[1] in self._by_name and int(match[2]) in numbers:
            for task in self.twins(self._by_name[match[1]], int(match[2])):
                if task.id == task_id:
                    return task
        likely = [
            f"{name}-{number}-{naming}" for name in self._by_name for number in numbers for naming in self.namings
        ]
        raise unknown("task", task_id, likely, "`toolgym tasks list` shows them all.")

    def by_seed(self, seed: int) -> Task:
        dice, name = Dice(f"task {seed}"), f"seed-{seed}"
        family, naming = dice.pick(self.families), dice.pick(self.namings)
        scenario = self._scenario(family, Roll(name, naming, seed=seed))
        task = scenario.task
        if dice.fraction() < _SHARE_WITH_HAZARDS and (variants := self._suited(scenario)):
            task = dice.pick(variants).twin(scenario)
        return replace(task, id=name, twin_of=None)

    def rolled(self, family: str, roll: Roll) -> Task:
        """Builds the plain task of one run of a family."""
        return self._scenario(self._by_name[family], roll).task

    def _make_twins(self, family: Family, number: int) -> list[Task]:
        name = f"{family_name(family)}-{number}" if self.scenarios else family_name(family)
        turn = self.families.index(family) + number
        base = self._scenario(family, Roll(name, self.namings[0], turn))
        namings = self.namings[1:] if base.stage.has_refs else ()
        renamed = [self._scenario(family, Roll(name, naming, turn)).task for naming in namings]
        # Variants take turns, so that each is met as often without making every scenario seven tasks.
        suited = self._suited(base)
        in_turn = [variant for variant in suited if not variant.always]
        variants = [in_turn[turn % len(in_turn)]] if in_turn else []
        variants += [variant for variant in suited if variant.always]
        return [base.task, *renamed, *(variant.twin(base) for variant in variants)]

    def _suited(self, scenario: Scenario) -> list[Variant]:
        return [variant for variant in self.variants if variant.suits(scenario)]

    def _scenario(self, family: Family, roll: Roll) -> Scenario:
        stage = self.new_stage(roll)
        part = family(stage)
        if not (_is_well_formed(part) and all(map(_is_well_formed, part.follow_ups))):
            raise ToolgymError(f"{family.__name__} must return a Part, whose first argument is a list of phrasings.")

        turns = [part, *part.follow_ups]
        usual = [turn.solve for turn in turns]

        def script(solutions: Sequence[Solution], route: Route) -> Script:
            return lambda seat: stage.solver(seat, route).run(*solutions)

        def in_place_of_a_turn(named: Callable[[Part], Mapping[str, Solution]]) -> dict[str, Script]:
            scripts = {}
            for index, turn in enumerate(turns):
                for name, solution in named(turn).items():
                    solutions = [*usual[:index], solution, *usual[index + 1 :]]
                    scripts[f"{name}: turn {index + 1}" if index else name] = script(solutions, Route())
            return scripts

        alternatives = {f"another valid choice: {n}": script(usual, Route(n)) for n in range(1, part.choices)}
        alternatives |= in_place_of_a_turn(lambda turn: turn.routes)
        if part.unordered:
            alternatives["another order"] = script(usual, Route(backwards=True))
        start, first = stage.start(), self.namings[0]
        task = Task(
            id=f"{roll.name}-{roll.naming}" if stage.has_refs else roll.name,
            family=family_name(family),
            start=start,
            request=stage.request(part.phrasings),
            checks=part.checks,
            solution=script(usual, Route()),
            briefing=self.briefing(start),
            clarification=part.clarification,
            colleagues=part.colleagues,
            max_steps=part.max_steps,
            variant=roll.naming if stage.has_refs else "",
            twin_of=None if roll.naming == first else f"{roll.name}-{first}",
            alternatives=alternatives,
            wrong_answers=list(map(str, part.wrong_answers)),
            follow_ups=[
                Turn(stage.request(turn.phrasings), turn.checks, turn.facts, turn.only_if_passed)
                for turn in part.follow_ups
            ],
            facts=part.facts,
            converses=self.converses,
            shortcuts=in_place_of_a_turn(lambda turn: turn.shortcuts),
            ablations={fact: partial(self._start, family, roll._replace(without=fact)) for fact in stage.key_facts},
        )
        return Scenario(roll.name, stage, part, task)

    def _start(self, family: Family, roll: Roll) -> Start:
        stage = self.new_stage(roll)
        family(stage)
        return stage.start()


def _is_well_formed(part: object) -> bool:
    return isinstance(part, Part) and not isinstance(part.phrasings, str) and bool(part.phrasings)
