"""Shows a person the top of the inbox, and a panel for each thing that was sent, drafted or filed."""

from itertools import islice
from typing import Any

from toolgym.authoring import Diff, Fact
from toolgym.envs.mail.state.mailbox import INBOX, UNREAD, Mailbox, as_of
from toolgym.envs.mail.tools.shown import shown as shown_message

_MOST_PANELS, _MOST_CHARACTERS = 40, 4_000
_MOST_IN_INBOX, _MOST_SEARCHED = 10, 500


def mail_view(diff: Diff) -> dict[str, Any]:
    old, new = ({fact.source: fact for fact in facts} for facts in (diff.removed, diff.added))
    facts = list((old | new).values())
    panels = [
        {"label": fact.label[:300], "before": _text(old.get(fact.source)), "after": _text(new.get(fact.source))}
        for fact in facts[:_MOST_PANELS]
    ]
    title = {0: "Nothing has changed", 1: "1 change"}.get(len(facts), f"{len(facts):,} changes")
    if len(facts) > _MOST_PANELS:
        title += f", of which these are the first {_MOST_PANELS}"
    return {"title": title, "panels": panels}


def inbox_view(box: Mailbox, now: int) -> list[dict[str, Any]]:
    """Lists the newest messages in the inbox."""
    recent = (message for message in islice(box.newest_first(as_of(now)), _MOST_SEARCHED) if INBOX in message.labels)
    return [
        shown_message(box, message, ("from", "subject", "snippet", "date")) | {"unread": UNREAD in message.labels}
        for message in islice(recent, _MOST_IN_INBOX)
    ]


def _text(fact: Fact | None) -> str | None:
    if fact is None:
        return None
    fields: dict[str, Any] = {name: value for name, value in fact.fields.items() if name not in ("id", "text")}
    body = fields.pop("content", "").removeprefix(fields.get("subject", "")).strip()
    shown = {name: ", ".join(sorted(value)) if type(value) is frozenset else value for name, value in fields.items()}
    lines = [f"{name}: {value if value != '' else 'none'}" for name, value in shown.items() if value or not body]
    return "\n".join([*lines, "", body]).strip()[:_MOST_CHARACTERS]
