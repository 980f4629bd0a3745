"""Sorts model calls into conversations. Each request repeats what came before, which is kept only once."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

from msgspec import json

from toolgym.agents.attempt import Exchange, Message, Transcript
from toolgym.agents.model_calls.wire import Request, own_tool, tool_name

MAX_BYTES = 4 << 20  # of one episode's conversations
MAX_EXCHANGES = 1_000


class Transcriber:
    def __init__(self, transcripts: list[Transcript]) -> None:
        self._transcripts = transcripts
        self._marks = [list(map(_mark, transcript.messages)) for transcript in transcripts]
        self._size = sum(map(_size_of, transcripts))

    def add(self, request: Request, reply: Message, exchange: Exchange) -> None:
        """Adds a call, unless the limits have been reached. It fills in where the `exchange` lies."""
        if self._size > MAX_BYTES or sum(len(each.exchanges) for each in self._transcripts) >= MAX_EXCHANGES:
            return
        request = self._with_kept_history(request)
        marks = list(map(_mark, request.messages))
        number, known = self._find(request, marks)
        is_new = number == len(self._transcripts)
        transcript = Transcript(list(map(own_tool, request.tools))) if is_new else self._transcripts[number]
        places = {} if is_new else {mark: place for place, mark in enumerate(self._marks[number])}
        fresh = [index for index, mark in enumerate(marks) if index >= known or mark not in places]
        added = [*(request.messages[index] for index in fresh), reply]
        self._size += _size_of(Transcript(transcript.tools if is_new else [], added))
        if self._size > MAX_BYTES:
            return
        if is_new:
            self._transcripts.append(transcript)
            self._marks.append([])
        elif marks[:known] != self._marks[number]:  # the program has dropped or rewritten something
            appended = {index: place for place, index in enumerate(fresh, len(transcript.messages))}
            exchange.sent = [appended[i] if i in appended else places[mark] for i, mark in enumerate(marks)]
        transcript.messages += added
        self._marks[number] += [*(marks[index] for index in fresh), _mark(reply)]
        exchange.reply = len(transcript.messages) - 1
        transcript.exchanges.append(exchange)

    def _find(self, request: Request, marks: list[Hashable]) -> tuple[int, int]:
        """Finds the conversation that a request goes on with: one with the same tools, whose last reply it repeats.

        Returns its number, or the next free one, and how many of the request's messages lead up to that reply.
        """
        names, ends = list(map(tool_name, request.tools)), {mark: end for end, mark in enumerate(marks, start=1)}
        candidates = [
            (number, kept)
            for number, kept in reversed(list(enumerate(self._marks)))
            if kept[-1] in ends and [tool.name for tool in self._transcripts[number].tools] == names
        ]
        whole = [(number, len(kept)) for number, kept in candidates if marks[: len(kept)] == kept]
        partly = [(number, ends[kept[-1]]) for number, kept in candidates]
        return next(iter(whole + partly), (len(self._transcripts), 0))

    def _with_kept_history(self, request: Request) -> Request:
        """Spells out the earlier messages that a request only refers to."""
        kept_as = request.previous_reply or request.conversation
        found = [
            (exchange, transcript)
            for transcript in (self._transcripts if kept_as else ())
            for exchange in transcript.exchanges
            if kept_as in exchange.ids
        ]
        if not found:
            return request
        exchange, transcript = max(found, key=lambda pair: pair[0].call)
        earlier, given = transcript.as_sent(exchange), request.messages
        if given and given[0].role == "system":  # instructions hold for one request, and come first
            earlier, given = [given[0], *earlier[earlier[0].role == "system" :]], given[1:]
        return replace(request, messages=earlier + given)


def _mark(message: Message) -> Hashable:
    """Identifies a message, though a client that sends a reply back may respace it."""
    calls = tuple((call.id, call.name, _respaced(call.arguments)) for call in message.calls)
    return message.role, message.text.strip(), calls, message.call_id


def _respaced(arguments: str) -> bytes | str:
    with suppress(ValueError, RecursionError):
        return json.encode(json.decode(arguments))
    return arguments


def _size_of(transcript: Transcript) -> int:
    return len(json.encode((transcript.tools, transcript.messages)))
