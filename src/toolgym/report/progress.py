"""Shows a run's progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from toolgym.evaluation.records import Outcome
from toolgym.evaluation.spending import is_own, reply_seconds, why_unheard, why_unknown
from toolgym.evaluation.store import RunReader
from toolgym.report.costs import dollars, duration, unknown_cost
from toolgym.report.terminal import console, say
from toolgym.system.terminal import escape_controls

_LOG_EVERY = 15  # seconds


class _Meter:
    """Keeps the whole run's cost, from before it was resumed too, and the latency since."""

    def __init__(self, run: RunReader) -> None:
        earlier = run.usages()
        self._config, self._is_known = run.info.config, why_unknown(run, earlier) is None
        self._spent = sum(usage.priced_usd for usage in earlier)
        has_model = bool(self._config.model) or is_own(self._config)
        self._times_replies = bool(self._config.model or self._config.record_model)
        self._awaits_reply = has_model and not any(usage.model_calls for usage in earlier)
        self._seconds: list[float] = []  # sorted

    def add(self, outcome: Outcome) -> None:
        self._spent += outcome.usage.priced_usd
        self._awaits_reply &= not outcome.usage.model_calls
        self._is_known &= not (outcome.usage.unpriced_calls or why_unheard(self._config, [outcome]))
        for seconds in reply_seconds(self._config, outcome.usage) if self._times_replies else [outcome.seconds]:
            insort(self._seconds, seconds)

    def __str__(self) -> str:
        is_known = self._is_known and not self._awaits_reply
        cost = dollars(self._spent) if is_known else f"cost {unknown_cost(self._spent)}"
        if not self._seconds:
            return cost
        median = self._seconds[len(self._seconds) // 2]
        return f"{cost}, {duration(median)} {'a reply' if self._times_replies else 'an episode'}"


class _BarOverTally(Progress):
    """Gives the tally a line of its own, as 80 columns have no room for both."""

    def get_renderables(self) -> Iterator[RenderableType]:
        yield from super().get_renderables()
        yield from (Text(task.fields["tally"]) for task in self.tasks)


@contextmanager
def showing_progress(run: RunReader, total: int) -> Iterator[Callable[[Outcome], None]]:
    out, counts, label, meter = console(stderr=True), Counter[str](), run.info.config.label, _Meter(run)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    bar = _BarOverTally(*columns, console=out, transient=True, speed_estimate_period=3600, disable=not out.is_terminal)
    row = bar.add_task(escape_controls(label)[:40], total=total, tally="")
    began = logged = time.monotonic()

    def advance(outcome: Outcome) -> None:
        nonlocal logged
        tokens = outcome.usage.input_tokens + outcome.usage.output_tokens
        counts.update(done=1, passed=int(outcome.passed), errors=int(outcome.error is not None), tokens=tokens)
        meter.add(outcome)
        used = f"{counts['tokens']:,} tokens, " if counts["tokens"] else ""
        tally = f"{counts['passed']:,} passed, {counts['errors']:,} errors, {used}{meter}"
        bar.update(row, advance=1, tally=tally)
        now = time.monotonic()
        if not out.is_terminal and (now - logged >= _LOG_EVERY or counts["done"] == total):
            logged, left = now, (now - began) / counts["done"] * max(total - counts["done"], 0)
            say(out, f"{label}: {counts['done']:,}/{total:,} episodes, {tally}, {left:.0f} s left")

    if out.is_terminal:
        with bar:
            yield advance
    else:
        yield advance
