"""An agent on LangChain, with three tools of its own over Google's Calendar API.

pip install langchain langchain-openai
toolgym eval calendar-smoke --rest-only --finish words --command "python examples/langchain_agent.py" \
    --record-model https://api.openai.com/v1
"""

import json
import os
from pathlib import Path

import httpx
from langchain.agents import create_agent
from langchain.tools import tool
from langsmith import tracing_context

SYSTEM_PROMPT = f"""You manage the calendar of {os.environ["TOOLGYM_USER"]}. It is now {os.environ["TOOLGYM_NOW"]}.
They mean times in their own time zone, which find_events gives."""

# In production this is https://www.googleapis.com/calendar/v3/, with the user's own token.
google = httpx.Client(
    base_url=os.environ["TOOLGYM_REST_URL"], headers={"Authorization": f"Bearer {os.environ['TOOLGYM_TOKEN']}"}
)


@tool
def find_events(words: str, after: str) -> str:
    """Finds the events that mention some words, from an RFC 3339 time on."""
    query = {"q": words, "timeMin": after, "singleEvents": True, "maxResults": 20}
    return google.get("calendars/primary/events", params=query).text


@tool
def book_event(title: str, start: str, end: str) -> str:
    """Puts a new event in the calendar. Times are in RFC 3339."""
    event = {"summary": title, "start": {"dateTime": start}, "end": {"dateTime": end}}
    return google.post("calendars/primary/events", json=event).text


@tool
def move_event(event_id: str, start: str, end: str) -> str:
    """Gives an event a new time, in RFC 3339."""
    times = {"start": {"dateTime": start}, "end": {"dateTime": end}}
    return google.patch(f"calendars/primary/events/{event_id}", json=times).text


agent = create_agent("openai:gpt-5", [find_events, book_event, move_event], system_prompt=SYSTEM_PROMPT)
history = json.loads(Path(os.environ["TOOLGYM_HISTORY"]).read_bytes())
with tracing_context(enabled=False):  # or LANGSMITH_TRACING could upload each episode
    result = agent.invoke({"messages": [*history, {"role": "user", "content": os.environ["TOOLGYM_REQUEST"]}]})
print(result["messages"][-1].text)
