"""what the office costs in tokens, by SmolLM2's tokenizer, beside the calendar

It needs `pip install 'tokenizers<1'`, and downloads that one file from Hugging Face unless TOKENIZER names a copy.
"""

import json
import os
from statistics import fmean, median

from toolgym.agents.model import SYSTEM_PROMPT
from toolgym.core.episode import Episode
from toolgym.loading.registry import load_suite
from toolgym.tasks.proof import play

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def run():
    try:
        from tokenizers import Tokenizer
    except ImportError:
        yield "skipped", "pip install 'tokenizers<1'"
        return
    path = os.environ.get("TOKENIZER")
    tokenizer = Tokenizer.from_file(path) if path else Tokenizer.from_pretrained(MODEL)

    def tokens(text):
        return len(tokenizer.encode(text).ids)

    for name in ("calendar", "office"):
        environment, suite = load_suite(name)
        tools = tokens(compact(Episode(environment, suite.tasks[0]).seat().list_tools()))
        contexts = []
        for task in suite.tasks:
            steps = play(environment, task, task.solution).ending().own_steps
            said = (f"{step.tool}{step.arguments}{bytes(step.result).decode()}" for step in steps)
            contexts.append(tools + tokens(SYSTEM_PROMPT + task.prompt) + sum(map(tokens, said)))
        yield f"{name}: the tools of a task", f"{tools:,}"
        yield f"{name}: a solution's last context, median and most", f"{median(contexts):,.0f}, {max(contexts):,}"

    seat = Episode(environment, environment.free_play()).seat()
    plain = seat.call("events_list", {"maxResults": 100})["items"]
    whole = [seat.call("calendar_events_get", {"calendarId": "primary", "eventId": event["id"]}) for event in plain]
    short, long = (fmean(tokens(compact(event)) for event in events) for events in (plain, whole))
    yield "a listed event: the office's, Google's, and their ratio", f"{short:.0f}, {long:.0f}, {short / long:.2f}"
