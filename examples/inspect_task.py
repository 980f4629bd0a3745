"""Inspect: `pip install 'toolgym[inspect]'`, then `inspect eval examples/inspect_task.py --model PROVIDER/NAME`."""

from inspect_ai import task

from toolgym.integrations.inspect import suite_task


@task
def calendar():
    return suite_task("calendar-smoke")
