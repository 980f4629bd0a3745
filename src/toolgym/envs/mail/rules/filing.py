"""Changes labels: those on messages, and a mailbox's own."""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from toolgym.authoring import ToolError
from toolgym.envs.mail.rules.access import Request, bad_argument
from toolgym.envs.mail.state.letter import one_line
from toolgym.envs.mail.state.mailbox import BINS, DRAFT, INBOX, SENT, SYSTEM_LABELS, TRASH, Label, Message

MOST_IDS, MOST_LABELS = 1_000, 10_000
_LONGEST_NAME = 225


def relabel(request: Request, messages: Iterable[Message], add: Collection[str], remove: Collection[str]) -> int:
    """Adds and removes labels by id, and returns how many messages changed."""
    check_label_ids(request, [*add, *remove])
    if fixed := {SENT, DRAFT, "CHAT"} & {*add, *remove}:
        raise bad_argument("labelIds", f"{min(fixed)} cannot be added or removed.")
    if both := set(add) & set(remove):
        raise bad_argument("labelIds", f"{min(both)} cannot be both added and removed.")
    # A message lies in at most one of the inbox, the spam and the trash.
    place = next((each for each in (TRASH, *BINS, INBOX) if each in add), None)
    dropped = {*remove, *({INBOX, *BINS} - {place} if place else ())}
    changed = []
    for old in {message.id: message for message in messages}.values():
        labels = (old.labels.union(add) if not old.draft_id else old.labels | ({TRASH} & set(add))) - dropped
        if labels != old.labels:
            changed.append((old, replace(old, labels=labels, changed_at=request.now)))
    request.change(changed)
    return len(changed)


def labellable(message: Message, add: Collection[str]) -> Message:
    """Refuses to label a draft that was named by itself. In a thread, a draft is passed over."""
    if message.draft_id and set(add) - {TRASH}:
        raise bad_argument("id", f"{message.id} is a draft, and drafts take no labels.")
    return message


def check_label_ids(request: Request, label_ids: Iterable[str]) -> None:
    for given in label_ids:
        if given not in SYSTEM_LABELS and given not in request.box.labels:
            meant = request.box.label_named(given)
            advice = f"Use its id, {meant}, and not its name." if meant else "List the labels to find their ids."
            raise ToolError(400, "invalidArgument", f"Invalid label: {given[:80]}", advice)


def save_label(request: Request, old: Label | None, name: str, look: Mapping[str, object]) -> Label:
    name, box = one_line(name), request.box
    if not 0 < len(name) <= _LONGEST_NAME or name.upper() in (*SYSTEM_LABELS, "DRAFTS"):
        raise bad_argument("name", f"a label's name has 1 to {_LONGEST_NAME} characters, and is no system label's.")
    if box.label_named(name) not in (None, old and old.id):
        raise ToolError(409, "aborted", "Label name exists or conflicts", "Use that label, or choose another name.")
    if old is None:
        if len(box.labels) >= MOST_LABELS:
            raise ToolError(403, "quotaExceeded", f"A mailbox may have {MOST_LABELS:,} labels.", "Delete some.")
        box = box.with_label(name)
    label = Label(old.id if old else box.label_named(name) or name, name, look)
    request.world.put(replace(box, labels={**box.labels, label.id: label}))
    return label


def delete_label(request: Request, label: Label) -> None:
    box = request.box.shelved()
    relabel(request, (box.shelf.ordered[place] for place in box.shelf.places_of("label", label.id)), (), [label.id])
    kept = {key: each for key, each in box.labels.items() if each is not label}
    request.world.put(replace(request.box, labels=kept))
