"""Reads and writes the resources that several of Gmail's methods share."""

import html
from collections.abc import Sequence
from email.message import Message as Part
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from toolgym.authoring import Arguments, ToolError
from toolgym.envs.mail.rules import filing, mime
from toolgym.envs.mail.rules.access import READ, Request, bad_argument
from toolgym.envs.mail.state.letter import Letter, digest
from toolgym.envs.mail.state.mailbox import Message

Format = Literal["full", "metadata", "minimal", "raw", "FULL", "METADATA", "MINIMAL", "RAW"]
LabelIds = Annotated[list[str], Field(max_length=100)]
_ESTIMATE_OF_MANY = 201


class Resource(Arguments):
    """Clients send back what they got, with its read-only keys, so unknown keys are ignored."""

    model_config = ConfigDict(extra="ignore")


class Call(Resource):
    userId: str = "me"


class ById(Call):
    id: str


class Get(ById):
    format: Annotated[Format, AfterValidator(str.lower)] = "full"
    metadataHeaders: list[str] = []


class Page(Call):
    maxResults: int = Field(default=100, ge=1)
    pageToken: str | None = None


class Listing(Page):
    q: str = Field(default="", max_length=4_000)
    labelIds: LabelIds = []
    includeSpamTrash: bool = False

    def check(self, request: Request) -> None:
        filing.check_label_ids(request, self.labelIds)
        if self.q:
            request.require(READ)  # the metadata scope allows no search


class Relabelling(Call):
    addLabelIds: LabelIds = []
    removeLabelIds: LabelIds = []

    def apply(self, request: Request, messages: Sequence[Message]) -> None:
        if not (self.addLabelIds or self.removeLabelIds):
            raise bad_argument("addLabelIds", "name a label to add or to remove.")
        filing.relabel(request, messages, self.addLabelIds, self.removeLabelIds)


class Modify(Relabelling):
    id: str


class RawMessage(Resource):
    raw: str | None = None
    threadId: str | None = None

    def letter(self, *, as_sent: bool = True) -> Letter:
        if not self.raw:
            advice = "Send the whole RFC 2822 message, as base64url, in 'raw'."
            raise ToolError(400, "invalidArgument", "The message has no 'raw'.", advice)
        try:
            raw = mime.from_base64url(self.raw)
            top = mime.parse(raw)
            subject = next((value for name, value in top.raw_items() if name.lower() == "subject"), "")
            if as_sent and not subject.isascii():  # Gmail takes each bare byte for a character
                garbled = subject.encode(errors="surrogateescape").decode("cp1252", errors="replace")
                return mime.read_letter(mime.with_headers(raw, {"Subject": " ".join(garbled.splitlines())}))
            return mime.read_letter(raw, top)
        except mime.Unreadable as error:
            raise bad_argument("raw", f"{error}.") from None


def listing(name: str, items: list[dict[str, Any]], more: dict[str, str]) -> dict[str, Any]:
    estimate = max(len(items), _ESTIMATE_OF_MANY) if more else len(items)
    return {**({name: items} if items else {}), **more, "resultSizeEstimate": estimate}


def stub(message: Message) -> dict[str, Any]:
    return {"id": message.id, "threadId": message.thread}


def receipt(message: Message) -> dict[str, Any]:
    return stub(message) | ({"labelIds": sorted(message.labels)} if message.labels else {})


def history_id(*messages: Message) -> str:
    """A history id is the time of the latest change. So it rises, and tells nothing of others' mail."""
    return str(max(max(message.time, message.changed_at) for message in messages))


def snippet(message: Message) -> str:
    return html.escape(message.letter.snippet).replace("&#x27;", "&#39;")


def resource(message: Message, args: Get) -> dict[str, Any]:
    raw = mime.raw_of(message.letter)
    data = receipt(message) | {"snippet": snippet(message), "sizeEstimate": len(raw)}
    if args.format == "raw":
        data["raw"] = mime.to_base64url(raw)
    elif args.format == "full":
        data["payload"] = _payload(message, "", mime.parts_in(raw))
    elif args.format == "metadata":
        top, wanted = mime.parts_in(raw), {name.lower() for name in args.metadataHeaders}
        headers = [each for each in _headers(top) if not wanted or each["name"].lower() in wanted]
        data["payload"] = {"mimeType": _mime_type(top), **({"headers": headers} if headers else {})}
    return data | {"historyId": history_id(message), "internalDate": str(message.time * 1000)}


def attachment_id(message: Message, part_id: str) -> str:
    return digest(message.id, part_id, size=20)


def _payload(message: Message, part_id: str, part: Part) -> dict[str, Any]:
    filename = mime.filename_of(part)
    data = {"partId": part_id, "mimeType": _mime_type(part), "filename": filename, "headers": _headers(part)}
    if children := mime.children_of(part, part_id):
        return data | {"body": {"size": 0}, "parts": [_payload(message, *child) for child in children]}
    content = mime.content_of(part)
    held = {"attachmentId": attachment_id(message, part_id)} if filename else {"data": mime.to_base64url(content)}
    return data | {"body": {"size": len(content), **(held if content else {})}}


def _mime_type(part: Part) -> str:
    return mime.header_text(part.get_content_type())


def _headers(part: Part) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in mime.headers_of(part)]
