"""Defines Gmail's methods on a mailbox as a whole: its profile, labels and history."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from toolgym.envs.mail.rest import resources
from toolgym.envs.mail.rest.resources import ById, Call, Page, Resource
from toolgym.envs.mail.rules import filing
from toolgym.envs.mail.rules.access import MOST_IN_A_PAGE, READ, Request, bad_argument, method, not_found
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import SYSTEM_LABELS, UNREAD, Change, Label, Message, as_of

HistoryType = Literal["messageAdded", "messageDeleted", "labelAdded", "labelRemoved"]
_KEYS: dict[HistoryType, str] = {
    "messageAdded": "messagesAdded",
    "messageDeleted": "messagesDeleted",
    "labelAdded": "labelsAdded",
    "labelRemoved": "labelsRemoved",
}
_SHOWN = {"messageListVisibility": "show", "labelListVisibility": "labelShow"}


@method(f"{READ} compose metadata", route="GET profile")
def gmail_get_profile(request: Request, args: Call) -> dict[str, Any]:
    """Gives the user's address, and how much mail they have."""
    messages = list(request.box.newest_first(as_of(request.now)))
    return {"emailAddress": request.user, **_counts(messages, "Total"), "historyId": _latest_history_id(request)}


def _counts(messages: list[Message], suffix: str) -> dict[str, int]:
    return {f"messages{suffix}": len(messages), f"threads{suffix}": len({message.thread for message in messages})}


def _latest_history_id(request: Request) -> str:
    newest = next(request.box.newest_first(as_of(request.now)), None)
    return str(max(newest.time if newest else 1, request.box.changed_at))


@method(f"{READ} labels metadata", route="GET labels")
def gmail_labels_list(request: Request, args: Call) -> dict[str, Any]:
    """Lists the labels, without their counts."""
    return {"labels": [_label(request, each) for each in (*SYSTEM_LABELS, *sorted(request.box.labels))]}


@method(f"{READ} labels metadata", route="GET labels/{id}")
def gmail_labels_get(request: Request, args: ById) -> dict[str, Any]:
    """Gives a label with its counts."""
    label, messages = _label(request, args.id), list(search(request.box, "", request.now, label_ids=[args.id]))
    return label | _counts(messages, "Total") | _counts([each for each in messages if UNREAD in each.labels], "Unread")


def _label(request: Request, label_id: str) -> dict[str, Any]:
    if label_id in SYSTEM_LABELS:
        return {"id": label_id, "name": label_id, "type": "system"}
    label = _own_label(request, label_id)
    return {"id": label.id, "name": label.name, **_SHOWN, **label.look, "type": "user"}


def _own_label(request: Request, label_id: str) -> Label:
    if label_id in SYSTEM_LABELS:
        raise bad_argument("id", "a system label cannot be changed or deleted.")
    if label_id not in request.box.labels:
        raise not_found("label", label_id, "List the labels to find their ids.")
    return request.box.labels[label_id]


class Color(Resource):
    textColor: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")
    backgroundColor: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")


class NewLabel(Call):
    name: str = ""
    messageListVisibility: Literal["show", "hide"] | None = None
    labelListVisibility: Literal["labelShow", "labelShowIfUnread", "labelHide"] | None = None
    color: Color | None = None

    def look(self) -> dict[str, Any]:
        return self.model_dump(include={*_SHOWN, "color"}, exclude_none=True)


class OldLabel(NewLabel):
    id: str


@method("labels modify", writes=True, route="POST labels")
def gmail_labels_create(request: Request, args: NewLabel) -> dict[str, Any]:
    """Makes a label."""
    return _label(request, filing.save_label(request, None, args.name, args.look()).id)


@method("labels modify", writes=True, route="PUT labels/{id}")
def gmail_labels_update(request: Request, args: OldLabel) -> dict[str, Any]:
    """Replaces a label's name and look."""
    return _label(request, filing.save_label(request, _own_label(request, args.id), args.name, args.look()).id)


@method("labels modify", writes=True, route="PATCH labels/{id}")
def gmail_labels_patch(request: Request, args: OldLabel) -> dict[str, Any]:
    """Changes what is given of a label's name and look."""
    old = _own_label(request, args.id)
    return _label(request, filing.save_label(request, old, args.name or old.name, {**old.look, **args.look()}).id)


@method("labels modify", writes=True, route="DELETE labels/{id}")
def gmail_labels_delete(request: Request, args: ById) -> dict[str, Any]:
    """Deletes a label, and takes it off every message."""
    filing.delete_label(request, _own_label(request, args.id))
    return {}


class ListHistory(Page):
    startHistoryId: str = Field(pattern=r"^[0-9]{1,20}$")
    pageToken: str | None = Field(default=None, pattern=r"^[0-9]{0,20}$")
    historyTypes: list[HistoryType] = []
    labelId: str | None = None


@method(f"{READ} metadata", route="GET history")
def gmail_history_list(request: Request, args: ListHistory) -> dict[str, Any]:
    """Lists what has changed since a history id, oldest first. The changes of one second share a record."""
    since, records = int(args.pageToken or args.startHistoryId), dict[int, dict[str, Any]]()
    due = (each for each in request.box.log if since < each.time <= request.now)
    for change in sorted(due, key=lambda each: (each.time, [side.id for side in (each.new, each.old) if side])):
        for kind, message, label_ids in _events(change):
            has_label = args.labelId is None or args.labelId in message.labels | label_ids
            if has_label and kind in (args.historyTypes or _KEYS) and message.time <= request.now:
                record = records.setdefault(change.time, {"id": str(change.time), "messages": {}})
                record["messages"][message.id] = resources.stub(message)
                labels = {"labelIds": sorted(label_ids)} if label_ids else {}
                record.setdefault(_KEYS[kind], []).append({"message": resources.receipt(message), **labels})
    size = min(args.maxResults, MOST_IN_A_PAGE)
    page = [record | {"messages": list(record["messages"].values())} for record in list(records.values())[:size]]
    more = {"nextPageToken": page[-1]["id"]} if len(records) > size else {}
    return {**({"history": page} if page else {}), **more, "historyId": _latest_history_id(request)}


def _events(change: Change) -> Iterator[tuple[HistoryType, Message, frozenset[str]]]:
    old, new = change.old, change.new
    if old and new and old.id == new.id:
        if added := new.labels - old.labels:
            yield "labelAdded", new, added
        if removed := old.labels - new.labels:
            yield "labelRemoved", new, removed
        return
    if old:
        yield "messageDeleted", old, frozenset()
    if new:
        yield "messageAdded", new, frozenset()
