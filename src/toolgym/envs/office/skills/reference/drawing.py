"""Draws a description, the thing that it means, and the look-alikes.

The things of a step are dealt evenly among the branches of its hop, so that only reading the hop tells which branch is
right. Within a branch, each either fits every clause or fails exactly one.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from toolgym.envs.office.skills.reference import levels
from toolgym.envs.office.skills.reference.description import (
    AMOUNT,
    AUTHOR,
    FACETS,
    KIND,
    PEOPLE,
    ROOM,
    Clause,
    Nickname,
    Step,
    Thing,
    singled_out,
)
from toolgym.envs.office.skills.stage import SkillStage

Values = dict[str, list[Any]]  # by facet
_POOL = 6  # people for each role, and rooms, in one step
_SHARE_FITTING, _SHARE_NEGATED = 0.45, 0.35


class Puzzle:
    """Puts a thing at each of the `times`, which are in order. The one meant has one of these `places` among them."""

    def __init__(
        self,
        stage: SkillStage,
        times: Sequence[int],
        places: range,
        kinds: Sequence[str],
        amounts: Sequence[int],
        nicknames: Sequence[str],
    ) -> None:
        self._stage, self._dice, self._level = stage, stage.dice, stage.level
        self._fixed_pools: Values = {KIND: list(kinds), AMOUNT: list(amounts)}
        self._unused_nicknames = stage.dice.shuffled(nicknames)
        self._people = [person.email for person in stage.everyone_else()]
        self._rooms = [room.name for room in stage.calendar.rooms.values()]
        self._entries = _directory(stage)
        self.steps: list[Step] = []
        self.things: list[Thing] = []
        self.nicknames: list[Nickname] = []

        place = stage.pick(places)
        shares = self._shared_out(times, place)
        hop: tuple[str, list[Any]] | None = None
        for share in shares[:-1]:
            hop = self._add_step(share, stage.pick(share), hop, leads_on=True)
        self._add_step(shares[-1], times[place], hop, leads_on=False)
        self.things.sort(key=lambda thing: thing.time)
        self.meant = self.things[place]

    def _shared_out(self, times: Sequence[int], place: int) -> list[list[int]]:
        """Deals the times to the steps. The last gets that of the thing meant, and a later one if there is any."""
        count = levels.HOPS[self._level - 1] + 1
        kept = [times[place], *self._dice.sample(times[place + 1 :], 1)]
        dealt = [*self._dice.shuffled([time for time in times if time not in kept]), *kept]
        size = len(times) // count
        starts = [step * size for step in range(count)]
        return [sorted(dealt[start:end]) for start, end in zip(starts, [*starts[1:], len(dealt)], strict=True)]

    def _add_step(
        self, times: list[int], own_time: int, hop: tuple[str, list[Any]] | None, *, leads_on: bool
    ) -> tuple[str, list[Any]] | None:
        """Takes and returns a hop: a facet of the thing singled out, and its branches with the right one first."""
        dice, topic = self._dice, self._topic()
        source, branches = hop or ("", [None])
        hop_facet = dice.pick(PEOPLE) if source in PEOPLE else source
        free = [facet for facet in dice.shuffled(FACETS) if facet != hop_facet]
        onward = free.pop() if leads_on else None
        pools = self._pools(without=branches)
        clauses, allowed = self._clauses(free, pools)
        direction, roles = self._roles(times.index(own_time), len(times), list(allowed), branches)

        things = []
        for time, (branch, failed) in zip(times, roles, strict=True):
            choices = pools | allowed
            if failed:
                choices[failed] = [value for value in pools[failed] if value not in allowed[failed]]
            facets = {facet: dice.pick(choices[facet]) for facet in FACETS}
            things.append(Thing(topic, time, facets | ({hop_facet: branch} if hop else {})))
        own = things[times.index(own_time)]
        if hop:
            clauses.append(Clause(hop_facet, "hop", source))
            allowed[hop_facet] = branches[:1]
        rank = direction and direction * (singled_out(things, allowed, 0)[::direction].index(own) + 1)
        self.steps.append(Step(topic, clauses, rank))
        self.things += things

        misreadings = [allowed | {hop_facet: [branch]} for branch in branches[1:]]
        misreadings += [{facet: allowed[facet] for facet in allowed if facet != skipped} for skipped in allowed]
        if clauses[0].test == "nickname":
            counted = [thing for thing in things if (thing.time - own_time) * direction <= 0]
            misreadings += self._add_nickname(clauses[0], own, counted, allowed, pools)
        if onward is None:
            return None
        rivals = [thing for misread in misreadings for thing in singled_out(things, misread, rank)[:2]]
        rivals += [
            thing for off in (-1, 1) if rank and rank + off for thing in singled_out(things, allowed, rank + off)
        ]
        return onward, self._lead_on(onward, pools[onward], own, rivals, things)

    def _topic(self) -> str:
        topic = self._stage.topic()
        return self._stage.topic() if topic == "hosting" else topic  # a request says who is hosting

    def _pools(self, without: Sequence[Any]) -> Values:
        """Picks the values of each facet. No two roles share a person, so nobody hosts a meeting and declines it."""
        people = self._dice.sample((email for email in self._people if email not in without), _POOL * len(PEOPLE))
        by_role = {role: people[index :: len(PEOPLE)] for index, role in enumerate(PEOPLE)}
        return by_role | {ROOM: self._dice.sample(self._rooms, _POOL)} | self._fixed_pools

    def _clauses(self, facets: list[str], pools: Values) -> tuple[list[Clause], Values]:
        """Returns clauses on some of these facets, and the values that each admits."""
        clauses, allowed = [], {}
        if self._level == 1:
            facets = [facet for facet in facets if facet in (AUTHOR, ROOM)]
        if self._level >= levels.NICKNAMES:
            role = next(facet for facet in facets if facet in PEOPLE)
            facets = [facet for facet in facets if facet != role]
            clauses.append(Clause(role, "nickname", self._unused_nicknames.pop()))
            allowed[role] = pools[role][: _POOL // 2]
        for facet in facets[: levels.CLAUSES[self._level - 1] - len(clauses)]:
            # If each look-alike differed in one value from the only thing that fits, a vote would find it.
            must_negate = bool(clauses) and self._level < levels.COUNTING
            negated = must_negate or (self._level > levels.NEGATIONS and self._dice.fraction() < _SHARE_NEGATED)
            clause = Clause(facet, *self._dice.pick(list(self._tests(facet, pools[facet]))), negated)
            clauses.append(clause)
            allowed[facet] = [value for value in pools[facet] if clause.admits(value, self._entries.__getitem__)]
        return clauses, allowed

    def _tests(self, facet: str, pool: list[Any]) -> Iterator[tuple[str, Any]]:
        """Gives tests that some of the pool pass and some fail."""
        yield ("over", self._dice.pick(sorted(pool)[:-1])) if facet == AMOUNT else ("is", self._dice.pick(pool))
        if self._level >= levels.DIRECTORY and facet in (*PEOPLE, ROOM):
            for field in self._entries[pool[0]]:
                found = [self._entries[value][field] for value in pool]
                if len(set(found)) > 1:
                    yield field, self._dice.pick(list(filter(None, found)))

    def _roles(
        self, place: int, count: int, facets: list[str], branches: list[Any]
    ) -> tuple[int, list[tuple[Any, str | None]]]:
        """Returns the way to count, and for each thing its branch and the facet in which it fails, if any."""
        dice, counts = self._dice, self._level >= levels.COUNTING
        usual = [None, *facets, *([None] if counts else [])]
        roles = [(branch, failed) for branch in branches for failed in usual]
        while len(roles) < count:
            failed = None if counts and dice.fraction() < _SHARE_FITTING else dice.pick(facets)
            roles += [(branch, failed) for branch in dice.shuffled(branches)]
        own, misses, rest = roles[0], roles[1 : len(facets) + 1], roles[len(facets) + 1 : count]
        if len(branches) > 1:
            misses.append(rest.pop(rest.index((branches[1], None))))
        before, after = list(range(place)), list(range(place + 1, count))
        sides = {1: before, -1: after} if counts else {0: before + after}
        # Each clause has a miss that the count passes on its way, so that leaving out any clause changes the result.
        direction = dice.pick([way for way, side in sides.items() if len(side) >= len(misses)])
        placed = {place: own, **dict(zip(dice.sample(sides[direction], len(misses)), misses, strict=True))}
        others = iter(dice.shuffled(rest))
        return direction, [placed.get(index) or next(others) for index in range(count)]

    def _add_nickname(
        self, clause: Clause, own: Thing, counted: list[Thing], allowed: Values, pools: Values
    ) -> list[Values]:
        """Gives the nickname a history in which each change alters the count. Returns the ways to misread it."""
        role, members = clause.facet, allowed[clause.facet]
        but_for_it = singled_out(counted, allowed | {role: pools[role]}, 0)
        people = [thing.facets[role] for thing in but_for_it]
        joiner, leaver = (
            self._dice.pick([each for each in people if (each in members) == way]) for way in (True, False)
        )
        others = self._dice.sample((each for each in pools[role] if each != own.facets[role]), len(members))
        self.nicknames.append(
            Nickname(
                clause.value,
                members,
                joiner if self._level >= levels.JOINERS else None,
                leaver if self._level >= levels.LEAVERS else None,
                others if self._level >= levels.OTHERS_NICKNAMES else (),
            )
        )
        stayed = [each for each in members if each != joiner]
        return [allowed | {role: misread} for misread in (stayed, [*members, leaver], [*stayed, leaver], others)]

    def _lead_on(self, facet: str, pool: list[Any], own: Thing, rivals: list[Thing], things: list[Thing]) -> list[Any]:
        """Spreads some values of a facet evenly, so that whatever a slip would single out leads to a wrong branch."""
        branches = self._dice.sample(pool, levels.BRANCHES[self._level - 1])
        uses = dict.fromkeys(branches, 0)
        for thing in dict.fromkeys([own, *rivals, *self._dice.shuffled(things)]):
            options = branches[:1] if thing is own else branches[1:] if thing in rivals else branches
            thing.facets[facet] = value = min(self._dice.shuffled(options), key=uses.__getitem__)
            uses[value] += 1
        return branches


def _directory(stage: SkillStage) -> dict[str, dict[str, Any]]:
    """Returns what the directory says of each person, by address, and of each room, by name."""
    people = {
        each.email: {"department": each.team, "location": each.office.city, "manager": each.manager}
        for each in stage.company.people
    }
    rooms = stage.calendar.rooms.values()
    return {**people, **{room.name: {"capacity": room.capacity, "building": room.building} for room in rooms}}
