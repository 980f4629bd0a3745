"""A mailbox is one user's messages and labels. It is immutable, and a changed one shares nearly all with the old."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from msgspec import Struct, field
from msgspec.structs import replace
from rpds import List

from toolgym.envs.mail.state.letter import Address, Letter, digest

INBOX, SENT, DRAFT, SPAM, TRASH, UNREAD = "INBOX", "SENT", "DRAFT", "SPAM", "TRASH", "UNREAD"
CATEGORIES = tuple(f"CATEGORY_{name}" for name in ("PERSONAL", "SOCIAL", "PROMOTIONS", "UPDATES", "FORUMS"))
SYSTEM_LABELS = (INBOX, SENT, DRAFT, SPAM, TRASH, UNREAD, "STARRED", "IMPORTANT", "CHAT", *CATEGORIES)
BINS = frozenset({SPAM, TRASH})
FULL_ACCESS = "mail.google.com"
_FEW_CHANGES = 64

Position = tuple[int, str]  # sorts messages newest first


class Message(Struct, frozen=True):
    """Is one mailbox's copy of a letter. Nothing shows it before its `time`, which is how mail is queued."""

    id: str
    thread: str
    letter: Letter
    time: int
    labels: frozenset[str]  # their ids
    draft_id: str = ""
    changed_at: int = 0

    def position(self) -> Position:
        return -self.time, self.id


class Label(Struct, frozen=True):
    id: str
    name: str
    look: Mapping[str, object] = {}  # its colour and where it shows, under Gmail's keys


class Change(Struct, frozen=True):
    time: int
    old: Message | None
    new: Message | None
    by_owner: bool  # and not a delivery


class Shelf:
    """Holds many messages with their indexes. Each index is built at its first use, for all episodes."""

    def __init__(self, messages: Mapping[str, Message]) -> None:
        self.by_id = messages
        self._indexes: dict[str, dict[str, list[int]]] = {}

    @cached_property
    def ordered(self) -> list[Message]:
        return sorted(self.by_id.values(), key=Message.position)

    def places_of(self, kind: str, key: str) -> Sequence[int]:
        """Returns where in `ordered` the messages are that have this label, thread or word."""
        if kind not in self._indexes:
            index = defaultdict(list)
            for place, message in enumerate(self.ordered):
                for each in _keys(message, kind):
                    index[each].append(place)
            self._indexes[kind] = dict(index)
        return self._indexes[kind].get(key, ())

    def first_from(self, position: Position) -> int:
        return bisect_left(self.ordered, position, key=Message.position)


def _keys(message: Message, kind: str) -> Iterable[str]:
    match kind:
        case "label":
            return message.labels
        case "thread":
            return (message.thread,)
    return set(message.letter.searchable[kind].split())


class Mailbox(Struct, frozen=True):
    owner: Address
    time_zone: str = "UTC"
    scopes: frozenset[str] = frozenset({FULL_ACCESS})
    labels: Mapping[str, Label] = {}  # the user's own, by id
    shelf: Shelf = Shelf({})
    unshelved: Mapping[str, Message | None] = {}  # what has changed since the shelf was made. None is deleted
    log: "List[Change]" = field(default_factory=List)  # the latest first
    changed_at: int = 0  # by its owner

    def get(self, message_id: str) -> Message | None:
        return self.unshelved[message_id] if message_id in self.unshelved else self.shelf.by_id.get(message_id)

    def thread(self, thread_id: str) -> list[Message]:
        """Returns a thread's messages, oldest first, with any that are yet to arrive."""
        shelved = (self.shelf.ordered[place] for place in self.shelf.places_of("thread", thread_id))
        found = [message for message in shelved if message.id not in self.unshelved]
        found += [message for message in self.unshelved.values() if message and message.thread == thread_id]
        return sorted(found, key=lambda message: (message.time, len(message.letter.references), message.id))

    def newest_first(self, start: Position, places: Sequence[int] | None = None) -> Iterator[Message]:
        """Gives the messages from `start` on. Of those on the shelf, it gives only the ones at `places`."""
        ordered, unshelved = self.shelf.ordered, self.unshelved
        places = range(len(ordered)) if places is None else places
        due = range(bisect_left(places, self.shelf.first_from(start)), len(places))
        shelved = (message for index in due if (message := ordered[places[index]]).id not in unshelved)
        others = [message for message in unshelved.values() if message and message.position() >= start]
        if not others:
            return shelved
        return iter(heapq.merge(shelved, sorted(others, key=Message.position), key=Message.position))

    def id_for(self, letter: Letter) -> str:
        return digest(self.owner.email, letter.message_id, letter.topic)

    def thread_for(self, letter: Letter) -> str:
        """Returns the thread of the message that a letter answers, where their subjects match, or else a new one."""
        ids = (digest(self.owner.email, earlier, letter.topic) for earlier in reversed(letter.references))
        thread = None
        for thread in ids:
            if answered := self.get(thread):
                return answered.thread
        # The id that the first message has or would have, so that the order of delivery makes no difference.
        return thread or self.id_for(letter)

    def label_named(self, name: str) -> str | None:
        """Returns a label's id, given its name in any case."""
        if name.upper() in SYSTEM_LABELS:
            return name.upper()
        return next((label.id for label in self.labels.values() if label.name.casefold() == name.casefold()), None)

    def names_of(self, label_ids: Iterable[str]) -> list[str]:
        return sorted(self.labels[each].name if each in self.labels else each for each in label_ids)

    def with_label(self, name: str) -> "Mailbox":
        if self.label_named(name):
            return self
        number = int(digest(self.owner.email, name, size=4), 16)
        while f"Label_{number}" in self.labels:  # a label that was renamed keeps its id
            number += 1
        return replace(self, labels={**self.labels, f"Label_{number}": Label(f"Label_{number}", name)})

    def with_changes(self, changes: Iterable[Change]) -> "Mailbox":
        unshelved, log, changed_at = dict(self.unshelved), self.log, self.changed_at
        for change in changes:
            if change.old:
                unshelved[change.old.id] = None
            if change.new:
                unshelved[change.new.id] = change.new
            log = log.push_front(change)
            changed_at = change.time if change.by_owner else changed_at
        changed = replace(self, unshelved=unshelved, log=log, changed_at=changed_at)
        return changed.shelved() if len(unshelved) > _FEW_CHANGES + len(self.shelf.by_id) // 16 else changed

    def shelved(self) -> "Mailbox":
        if not self.unshelved:
            return self
        merged = {**self.shelf.by_id, **self.unshelved}
        return replace(self, shelf=Shelf({key: message for key, message in merged.items() if message}), unshelved={})

    def changes_since(self, earlier: "Mailbox") -> list[Change]:
        return list(islice(self.log, len(self.log) - len(earlier.log)))[::-1]


def as_of(now: int) -> Position:
    """Returns the position of the newest message that can have arrived."""
    return -now, ""
