"""Recognises the results that release 1 stored, which lacked some of what a server said."""

from msgspec import json

from toolgym.grading.trajectory import Step
from toolgym.system.mcp.encoded import without_base64


def completes(stored: Step, fresh: Step) -> bool:
    """Says whether a result differs from one that release 1 stored only by what that dropped, or by its base64."""
    then, now = without_base64(json.decode(stored.result)), json.decode(fresh.result)
    if stored.error_type or fresh.error_type:
        return stored.error_type == fresh.error_type and now["message"].startswith(then["message"].removesuffix("..."))
    kept = then if isinstance(then, dict) else {"result": then}
    return then == now or (isinstance(now, dict) and kept.items() <= now.items())
