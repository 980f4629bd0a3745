"""Finds the thing meant from what the tools return."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from toolgym.envs.office.skills.reference.description import Step, Thing, singled_out
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.tasks.solver import only


def resolved(stage: SkillStage, solver: OfficeSolver, steps: Sequence[Step], things: Sequence[Thing]) -> list[Thing]:
    """Returns what the last step singles out, or nothing if an earlier one finds nothing. `things` are in order."""

    @cache
    def directory() -> dict[str, Item]:
        entries = solver.call("directory_search")["items"]
        return {entry["name" if entry["type"] == "room" else "email"]: entry for entry in entries}

    found: list[Thing] = []
    for step in steps:
        own = [thing for thing in things if thing.topic == step.topic]
        allowed: dict[str, set[Any]] = {}
        for clause in step.clauses:
            if clause.test == "hop":
                allowed[clause.facet] = {only(found).facets[clause.value]} if found else set()
            elif clause.test == "nickname":
                allowed[clause.facet] = _members(stage, solver, clause.value)
            else:
                values = (thing.facets[clause.facet] for thing in own)
                allowed[clause.facet] = {
                    value for value in values if clause.admits(value, lambda key: directory()[key])
                }
        found = singled_out(own, allowed, step.rank)
    return found


def _members(stage: SkillStage, solver: OfficeSolver, nickname: str) -> set[str]:
    members: set[str] = set()
    for hit in reversed(solver.search_mail(f'from:me "{nickname}"', fields=["body"])):
        for _, change, people in stage.meanings_in(hit["body"]):
            members = members | people if change == "add" else members - people
    return members
