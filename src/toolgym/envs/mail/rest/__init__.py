"""Offers Gmail's REST methods in Gmail's own shapes. Each is a tool that is left out of the list that models see."""

from toolgym.authoring import Tool
from toolgym.envs.mail.rest import account, drafts, messages, threads

REST_METHODS = tuple(
    value
    for module in (messages, threads, drafts, account)
    for value in vars(module).values()
    if isinstance(value, Tool)
)
