"""The repository's tools."""

from toolgym.core.tool import Tool
from toolgym.envs.repo.tools import branches, changes, commits, files

TOOLS = tuple(
    value
    for module in (files, changes, commits, branches)
    for value in vars(module).values()
    if isinstance(value, Tool)
)
