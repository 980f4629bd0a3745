"""Registers the mail app as the environment `mail`, with its world files and its place among Google's APIs."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cache
from typing import Any

from toolgym.authoring import Start
from toolgym.core.environment import Environment, GoogleApi, Serving, TaskFiles, Worlds
from toolgym.envs.mail.app import mail_app
from toolgym.envs.mail.files.world_file import bundle_world, load_world
from toolgym.envs.mail.grading.drafts import draft_checks
from toolgym.envs.mail.grading.mutants import stray_changes
from toolgym.envs.mail.rest import REST_METHODS
from toolgym.envs.mail.sample import sample_world
from toolgym.envs.mail.state.world import MailWorld
from toolgym.envs.mail.tools import COMMON_TOOLS, TOOLS
from toolgym.envs.mail.tools.shown import zone_named

VERSION = "1"
GMAIL_API = GoogleApi("gmail/v1", [tool.name for tool in REST_METHODS], "gmail.googleapis.com", batch_limit=100)
_MANY_MESSAGES = 1_000  # indexing as many takes about 170 ms
_LONG_TEXT = 10_000  # MIME that is built to be slow takes about 5 ms for each thousand
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")  # strftime's vary by locale


def mail_environment() -> Environment:
    return Environment(
        name="mail",
        version=VERSION,
        description="Gmail, with its threads, labels, drafts, search and scopes. Nothing is sent anywhere.",
        apps=[mail_app()],
        free_play=cache(sample_world),
        briefing=briefing,
        stray_changes=stray_changes,
        tool_sets={"common": [tool.name for tool in COMMON_TOOLS]},
        worlds=Worlds(load_world, bundle_world),
        task_files=TaskFiles(user_of=_user_of, at_time=_at_time, draft=draft_checks),
        serving=Serving(
            size_of=MailWorld.size,
            is_large=_is_large,
            is_heavy_call=_is_heavy_call,
            google_apis=[GMAIL_API],
            covered_by_rest=[tool.name for tool in TOOLS if tool.name != "messages_wait"],
        ),
    )


def briefing(start: Start) -> str:
    box = start.state.boxes[start.user]
    now = datetime.fromtimestamp(start.now, zone_named(box.time_zone))
    return (
        f"You are the mail assistant of {box.owner}. "
        f"It is {_DAYS[now.weekday()]} {now:%Y-%m-%d}, {now:%H:%M} in their time zone, {box.time_zone}."
    )


def _is_large(world: MailWorld) -> bool:
    return world.messages_filed > _MANY_MESSAGES


def _is_heavy_call(tool_name: object, arguments: Mapping[str, Any]) -> bool:
    message = arguments.get("message")
    texts = (arguments.get("body"), (message if isinstance(message, dict) else arguments).get("raw"))
    return any(isinstance(text, str) and len(text) > _LONG_TEXT for text in texts)


def _user_of(start: Start) -> tuple[str, tzinfo]:
    box = start.state.boxes[start.user]
    return box.owner.name or start.user, zone_named(box.time_zone)


def _at_time(start: Start, now: int) -> Start:
    world = start.state.copy()
    world.now = now
    return replace(start, state=world, now=now)
