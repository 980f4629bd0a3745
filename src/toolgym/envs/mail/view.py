"""Shows a person what was sent, drafted and filed, as a panel for each."""

from typing import Any

from toolgym.authoring import Diff, Fact

_MOST_PANELS, _MOST_CHARACTERS = 40, 4_000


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


def _text(fact: Fact | None) -> str | None:
    if fact is None:
        return None
    fields: dict[str, Any] = {name: value for name, value in fact.fields.items() if name not in ("id", "text")}
    body = fields.pop("content", "").removeprefix(fields.get("subject", "")).strip()
    shown = {name: ", ".join(sorted(value)) if type(value) is frozenset else value for name, value in fields.items()}
    lines = [f"{name}: {value if value != '' else 'none'}" for name, value in shown.items() if value or not body]
    return "\n".join([*lines, "", body]).strip()[:_MOST_CHARACTERS]
