"""The shape of an agent of your own. From this folder: toolgym eval calendar-smoke --agent python_agent:agent

This one has no model, and knows just one kind of request. Put your own loop where its rule is.
"""

import re

import toolgym


def agent(seat: toolgym.Seat) -> str:
    request = re.search(r"(\S+@group\.calendar\.google\.com)\b.*? with (\S+@\S+\w)", seat.prompt)
    if request is None or "acl_insert" not in {tool["name"] for tool in seat.list_tools()}:
        return "I only know how to share calendars."
    result = seat.call(
        "acl_insert", {"calendarId": request[1], "role": "writer", "scope": {"type": "user", "value": request[2]}}
    )
    return result["message"] if result.get("ok") is False else "Shared."
