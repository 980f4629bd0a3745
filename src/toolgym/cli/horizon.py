"""Defines the options of `toolgym horizon`, most of which are `eval`'s. horizon_run.py does the work."""

from inspect import Parameter, signature
from typing import Annotated, Any, Literal

from typer import Argument, Option

from toolgym.cli.evaluate import evaluate

# The search chooses the tasks, and a share of passes means nothing in it.
_ONLY_FOR_EVAL = (
    *("world", "family", "variant", "task", "seeds", "level", "limit", "trials", "seat"),
    *("fail_under", "known_failures", "junit"),
)


def horizon(
    suite: Annotated[str | None, Argument(metavar="[ENV]", help="An environment with skills. Default: office.")] = None,
    skill: Annotated[list[str] | None, Option(metavar="NAMES", help="Only these skills. Default: all.")] = None,
    split: Annotated[Literal["train", "test"] | None, Option(metavar="train|test", help="Default: test.")] = None,
    episodes: Annotated[int | None, Option(min=1, max=1000, metavar="N", help="For each skill. Default: 30.")] = None,
    max_level: Annotated[int | None, Option(min=1, metavar="N", help="Play no level above this one.")] = None,
    max_seconds: Annotated[
        float | None, Option(min=0.01, max=10**6, metavar="N", help="Time for an episode. Default: 3600.")
    ] = None,
    **shared: Any,
) -> None:
    """Find the level of each skill at which an agent's success falls to a half."""
    from toolgym.cli.evaluate_options import job_from
    from toolgym.cli.horizon_run import HorizonJob

    job_from(HorizonJob, locals() | shared).run(resume=shared["resume"], mix_versions=shared["mix_versions"])


def _parameters() -> list[Parameter]:
    """Lists the command's own parameters, and those of `eval` in place of **shared."""
    every = {**signature(evaluate).parameters, **signature(horizon).parameters}
    return [parameter for name, parameter in every.items() if name not in (*_ONLY_FOR_EVAL, "shared")]


horizon.__dict__["__signature__"] = signature(horizon).replace(parameters=_parameters())
