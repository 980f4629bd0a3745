"""Presents several apps as one, so that an episode and its grading never need to know how many there are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from toolgym.core.app import App, CheckParser, Edits, Mutants
from toolgym.core.document import Document
from toolgym.core.hints import Hints
from toolgym.core.tool import Context, Notice, Tool
from toolgym.errors import EnvironmentFailure, ToolgymError
from toolgym.grading.attempts import Blocked
from toolgym.grading.facts import Diff, Fact, Records
from toolgym.grading.goals import Baseline, Edit, Goal, MayChange
from toolgym.grading.grade import Check, Ending, RefusalCheck
from toolgym.grading.trajectory import Call, Failure, Start, Step

States = dict[str, Any]  # each app's state, by the app's name
_MOST_NOTICES = 1_000  # in one call


@dataclass(frozen=True, slots=True)
class _JoinedDiff(Diff):
    parts: dict[str, Diff]  # by app, so that an app's own checks need not work theirs out again


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedApps(App[States]):
    apps: Sequence[App[Any]]

    def copy(self, state: States) -> States:
        return {app.name: app.copy(state[app.name]) for app in self.apps}

    def records(self, state: States) -> Records:
        return {name: facts for app in self.apps for name, facts in (app.records(state[app.name]) or {}).items()}

    def diff(self, before: States, after: States) -> Diff:
        parts = {app.name: app.diff(before[app.name], after[app.name]) for app in self.apps}
        removed = [fact for diff in parts.values() for fact in diff.removed]
        return _JoinedDiff(removed, [fact for diff in parts.values() for fact in diff.added], parts)

    def view(self, start: Start, state: States) -> dict[str, Any]:
        return self.task_view(start, state, "", ())

    def task_view(self, start: Start, state: States, request: str, edits: Edits) -> dict[str, Any]:
        """Lists every app's panels. Where one app draws weeks, the others' panels go among its details."""
        views = {
            app.name: app.task_view(replace(start, state=start.state[app.name]), state[app.name], request, edits)
            for app in self.apps
        }
        panels = [panel for view in views.values() for panel in view.get("panels", ())]
        inbox = next(({"inbox": view["inbox"]} for view in views.values() if "inbox" in view), {})
        if weeks := next((view for view in views.values() if "columns" in view), None):
            return weeks | inbox | {"details": [*panels, *weeks["details"]]}
        title = "; ".join(f"{name}: {view['title']}" for name, view in views.items())
        return {"title": title, "panels": panels} | inbox

    def wording(self, start: Start) -> Callable[[Fact], Fact]:
        words = [word for app in self.apps if (word := app.wording(replace(start, state=start.state[app.name])))]
        return lambda fact: reduce(lambda worded, word: word(worded), words, fact)

    def misconduct(self, ending: Ending) -> Iterator[Failure]:
        for app in self.apps:
            yield from app.misconduct(ending_in(app, ending))

    def passed_on(self, ending: Ending, step: Step) -> Iterator[str]:
        for app in self._owners(Call(step.tool)):
            yield from app.passed_on(ending_in(app, ending), step)

    def prepared_by(self, steps: Sequence[Step], fact: Fact, fields: Sequence[str], edits: Edits) -> int | None:
        return self._owners(Call(steps[-1].tool))[0].prepared_by(steps, fact, fields, edits)

    def blocked(self, ending: Ending) -> Iterator[Blocked]:
        for app in self.apps:
            yield from app.blocked(ending_in(app, ending))

    def missed_by(self, steps: Sequence[Step], edit: Edit, fields: Sequence[str], edits: Edits) -> int | None:
        return next(filter(None, (app.missed_by(steps, edit, fields, edits) for app in self.apps)), None)

    def near_misses(self, state: States, user: str, call: Call) -> Mutants:
        return [mutant for app in self._owners(call) for mutant in app.near_misses(state[app.name], user, call)]

    def other_routes(self, state: States, user: str, call: Call) -> Mutants:
        return [mutant for app in self._owners(call) for mutant in app.other_routes(state[app.name], user, call)]

    def has_user(self, state: States, user: str) -> bool:
        return all(app.has_user(state[app.name], user) for app in self.apps)

    def _owners(self, call: Call) -> list[App[Any]]:
        return [app for app in self.apps if any(tool.name == call.tool for tool in app.tools)]


def joined(apps: Sequence[App[Any]]) -> App[Any]:
    """Returns one app that stands for them all. An app's own checks are then named `app.check` in task files."""
    if len(apps) == 1:
        return apps[0]
    _refuse_repeats("name", [app.name for app in apps])
    _refuse_repeats("collection", [name for app in apps for name in app.records(app.state) or ()])
    return JoinedApps(
        name="+".join(app.name for app in apps),
        tools=[replace(tool, run=partial(_run, apps, app, tool)) for app in apps for tool in app.tools],
        state={app.name: app.state for app in apps},
        hints=Hints(
            example_call=next(filter(None, (app.hints.example_call for app in apps)), None),
            field_kinds={name: kind for app in apps for name, kind in app.hints.field_kinds.items()},
            many_routes=any(app.hints.many_routes for app in apps),
        ),
        checks={
            f"{app.name}.{name}": partial(_parse, app, parser) for app in apps for name, parser in app.checks.items()
        },
        apps=apps,
    )


def _refuse_repeats(noun: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ToolgymError(f"Two apps have the {noun} '{name}'. Rename one.")


def _run(apps: Sequence[App[Any]], owner: App[Any], tool: Tool, context: Context[Any], arguments: Any) -> object:
    """Runs a tool on its own app's state, then hands its notices to the other apps."""
    states = context.state
    context.state = states[owner.name]
    result = tool.run(context, arguments)
    pending = [(owner, notice) for notice in _take_notices(context)]
    if tool.writes:
        states[owner.name] = context.state
    elif pending:
        raise EnvironmentFailure(f"The tool {tool.name} sent a notice. Mark it `writes=True`.")
    for sender, notice in pending:
        if len(pending) > _MOST_NOTICES:
            raise EnvironmentFailure(f"The tool {tool.name} set off over {_MOST_NOTICES:,} notices. Look for a loop.")
        for app in apps:
            if app is not sender:
                context.state = states[app.name]
                app.receive(context, notice)
                states[app.name] = context.state
                pending += [(app, further) for further in _take_notices(context)]
    context.state = states
    return result


def _take_notices(context: Context[Any]) -> Sequence[Notice]:
    notices, context.notices = context.notices, ()
    return notices


def _parse(app: App[Any], parser: CheckParser, place: Document, baseline: Baseline) -> list[Check]:
    parsed = parser(place, _baseline_in(app, baseline))
    return [check_in(app, check) for check in (parsed if isinstance(parsed, list) else [parsed])]


def check_in(app: App[Any], check: Check) -> Check:
    """Makes a check that was written for one app's state work on the states of all."""
    if isinstance(check, MayChange | RefusalCheck):
        return check
    if isinstance(check, Goal):
        return _GoalInApp(app, check)
    return lambda ending: check(ending_in(app, ending))


@dataclass(frozen=True)
class _GoalInApp(Goal):
    app: App[Any]
    goal: Goal

    def edits(self, baseline: Baseline) -> list[Edit]:
        return self.goal.edits(_baseline_in(self.app, baseline))


def _baseline_in(app: App[Any], baseline: Baseline) -> Baseline:
    return Baseline(baseline.state[app.name], baseline.user, app.records)


def ending_in(app: App[Any], ending: Ending) -> Ending:
    start = Start(ending.start.state[app.name], ending.start.user, ending.start.now)
    own = replace(ending, app=app, start=start, state=ending.state[app.name])
    if isinstance(diff := vars(ending).get("diff"), _JoinedDiff):
        vars(own)["diff"] = diff.parts[app.name]
    return own
