"""Declares a check once, for the loader and for the JSON Schema that editors use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from toolgym.core.app import CheckParser
from toolgym.core.document import Document
from toolgym.errors import suggestion
from toolgym.grading.goals import Baseline
from toolgym.grading.grade import Check

Named = Annotated[dict[str, Any], Field(min_length=1, max_length=1)]  # one name with its settings
# Which names there are depends on the environment, so its schema fills these two in.
CHECK_SLOT, CALL_SLOT = {"$comment": "Check"}, {"$comment": "Call"}
CheckEntry = Annotated[Named, WithJsonSchema(CHECK_SLOT)]
CallEntry = Annotated[Named, WithJsonSchema(CALL_SLOT)]


@dataclass(frozen=True)
class Declared:
    """Is a check's parser, with the shape of what it reads and a sentence about it."""

    read: CheckParser
    shape: Any
    about: str

    def __call__(self, place: Document, baseline: Baseline) -> Check | list[Check]:
        return self.read(place, baseline)


def shaped(shape: Any) -> BeforeValidator:
    """Marks a key that has several forms. Its reader picks one first, since a union's errors would name them all."""
    return BeforeValidator(lambda given: given, json_schema_input_type=shape)


def require_known(name: str, known: Sequence[str], noun: str, place: Document) -> None:
    if name not in known:
        raise place.error(f"there is no {noun} '{name}'. {suggestion(name, known, 'Choose from: ' + ', '.join(known))}")
