"""Holds Google's own methods as the office has them: served over REST, listed to no model, and sending real mail."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from msgspec import json

from toolgym.core.tool import Context, Tool
from toolgym.envs.calendar.state.records import Mail
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.tools import TOOLS
from toolgym.envs.office.invitations import letter_about

PREFIX = "calendar_"  # the plain tools have the methods' own names


def _run_and_mail(tool: Tool, ctx: Context[World], arguments: Any) -> object:
    earlier = len(ctx.state.outbox)
    result = tool.run(ctx, arguments)
    for sent in reversed(list(islice(ctx.state.outbox, len(ctx.state.outbox) - earlier))):
        if isinstance(sent, Mail) and sent.to in ctx.state.users:
            ctx.notify("mail", **letter_about(ctx.state, sent))
    return result


METHODS = {
    tool.name: replace(tool, name=PREFIX + tool.name, listed=False, run=partial(_run_and_mail, tool))
    for tool in TOOLS
    if tool.route
}


def call(ctx: Context[World], name: str, /, **arguments: Any) -> Any:
    """Calls one of the methods, without the arguments that are None."""
    method, given = METHODS[name], {key: value for key, value in arguments.items() if value is not None}
    return json.decode(json.encode(method.run(ctx, method.parse(json.encode(given)))))
