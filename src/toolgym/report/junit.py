"""Writes JUnit XML, with a test case for each task. A failure is the agent's, and an error leaves no verdict."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from toolgym.evaluation.compare import Comparison
from toolgym.evaluation.failing import FailingTask, by_task
from toolgym.evaluation.horizon.compare import HorizonComparison
from toolgym.evaluation.known_failures import KnownFailures
from toolgym.evaluation.records import Outcome, PlannedTask
from toolgym.evaluation.store import RunReader
from toolgym.report.gate_log import left_out, tallies, why
from toolgym.report.horizon.wording import change_of
from toolgym.report.wording import for_lack, spaced
from toolgym.system.terminal import escape_controls

OVERALL = "success over all shared tasks"
_NOT_XML = re.compile(r"[\ud800-\udfff\ufffe\uffff]")  # besides the control characters
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_MOST_TRIALS = 10  # described under one task


def run_suite(run: RunReader, failing: Sequence[FailingTask], known: KnownFailures) -> Element:
    """Describes a run. A task passes only if all its trials did."""
    suite, played = _suite(run, run.info.config.label), by_task(run.outcomes())
    problems = {task.task_id: task for task in failing}
    for name, task in run.tasks().items():
        case = _case(suite, run, task, played[name])
        if name in known.failing:
            _add(case, "skipped", message=_known(known.failing[name]))
        elif problem := problems.get(name):
            _add_problem(case, problem, f"Passed {problem.passed}/{problem.trials}", played[name])
    for name, lack in run.info.left_out_tasks.items():
        case = _add(suite, "testcase", name=name, classname=run.info.config.suite_label, time="0")
        _add(case, "skipped", message=f"Left out {for_lack(lack)}.")
    return suite


def comparison_suite(a: RunReader, b: RunReader, comparison: Comparison) -> Element:
    """Describes a comparison. A task fails only if it regressed, so the file has a problem just when the gate has."""
    suite = _suite(b, f"{b.info.label or b.path.name} against {a.info.label or a.path.name}")
    overall = _add(suite, "testcase", name=OVERALL, classname=b.info.config.suite_label, time="0")
    if comparison.worse_overall:
        _add(overall, "failure", comparison.verdict, message=comparison.verdict, type="regression")
    elif comparison.undecided:
        _add(overall, "error", comparison.undecided, message=comparison.undecided, type="undecided")
    _add(overall, "system-out", "\n".join([comparison.verdict, *comparison.notes]))

    known, flagged, played = comparison.known_failures, set(comparison.regressed), by_task(b.outcomes())
    skipped = {
        name: f"Left out as a task {reason}." for reason, names in left_out(comparison).items() for name in names
    }
    skipped |= dict.fromkeys(known.passing, "Listed as a known failure, but it passed every trial.")
    skipped |= {name: _known(comment) for name, comment in known.failing.items()}
    problems = {task.task_id: task for task in comparison.failing}
    lost = {flip.task_id: f"Went from {tallies(flip)}" for flip in comparison.lost}
    for name, task in (a.tasks() | b.tasks()).items():
        case, problem = _case(suite, b, task, played[name]), problems.get(name)
        if name in skipped:
            _add(case, "skipped", message=skipped[name])
        elif problem:
            tally = lost.get(name, f"Passed {problem.passed}/{problem.trials}")
            if name in flagged or problem.errors == problem.trials:
                _add_problem(case, problem, tally, played[name])
            else:
                _add(case, "system-out", f"{tally}, which is not flagged as a regression. {why(problem)}")
    return suite


def horizons_suite(a: RunReader, b: RunReader, comparison: HorizonComparison) -> Element:
    """Describes a comparison of horizons, with a test case for each skill and one for their mean."""
    suite = _suite(b, f"{b.info.label or b.path.name} against {a.info.label or a.path.name}")
    for name, change in {"mean over the skills": comparison.mean, **comparison.skills}.items():
        case = _add(suite, "testcase", name=name, classname=b.info.config.suite_label, time="0")
        message = f"Change in levels, with its 95% interval: {change_of(change)}"
        if name in comparison.known_failures:
            _add(case, "skipped", message=_known(""))
        elif change.regressed:
            _add(case, "failure", message, message=message, type="regression")
        elif change is comparison.mean and comparison.undecided:
            _add(case, "error", comparison.undecided, message=comparison.undecided, type="undecided")
        _add(case, "system-out", message)
    return suite


def write_junit(suites: Sequence[Element], out: TextIO) -> None:
    root = Element("testsuites", name="toolgym")
    root.extend(suites)
    for group in (root, *suites):
        cases = list(group.iter("testcase"))
        group.set("tests", str(len(cases)))
        for attribute, tag in _COUNTED.items():
            group.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
        group.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    del root.attrib["skipped"]  # Jenkins's schema has it only on a suite
    indent(root)
    out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _suite(run: RunReader, title: str) -> Element:
    info = run.info
    name = _as_xml(f"{info.config.suite_label}: {title}")
    suite = Element("testsuite", name=name, timestamp=info.started.removesuffix("Z"))
    properties = _add(suite, "properties")
    facts: Mapping[str, str | None] = {"run": str(run.path), "label": info.label, "commit": info.commit}
    for key, value in facts.items():
        if value:
            _add(properties, "property", name=key, value=value)
    return suite


def _case(suite: Element, run: RunReader, task: PlannedTask, outcomes: Iterable[Outcome]) -> Element:
    group = run.info.config.suite_label + ("" if task.family == task.id else f".{task.family}")
    seconds = sum(outcome.seconds for outcome in outcomes)
    return _add(suite, "testcase", name=task.id, classname=group, time=f"{seconds:.3f}")


def _add_problem(case: Element, task: FailingTask, tally: str, outcomes: Iterable[Outcome]) -> None:
    trials = [_describe(outcome) for outcome in outcomes if not outcome.passed]
    if more := len(trials[_MOST_TRIALS:]):
        trials[_MOST_TRIALS:] = [f"...and {more:,} more trials."]
    tag = "failure" if task.failed else "error"
    _add(case, tag, "\n".join(trials), message=f"{tally}. {why(task)}", type=next(iter(task.root_causes), tag))


def _describe(outcome: Outcome) -> str:
    if outcome.error is not None:
        return f"Trial {outcome.trial} ended in an error: {outcome.error}"
    lines = [f"Trial {outcome.trial} failed."]
    for cause in outcome.causes:
        lines.append(f"  {spaced(cause.name)}{f' at step {cause.step}' if cause.step else ''}: {cause.detail}")
    return "\n".join(lines)


def _known(comment: str) -> str:
    return f"Known failure: {comment}" if comment else "Known failure."


def _add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    child = SubElement(parent, tag, {name: _as_xml(value) for name, value in attributes.items()})
    child.text = text and _as_xml(text)
    return child


def _as_xml(text: str) -> str:
    """Spells out the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], escape_controls(text))
