"""Makes the JSON Schema of a task file, for editors, from the declarations that the loader reads it with."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from toolgym.core.environment import Environment
from toolgym.core.toolbox import toolbox
from toolgym.loading.checks import check_parsers
from toolgym.loading.declarations import CALL_SLOT, CHECK_SLOT, Declared
from toolgym.loading.task_file import TaskFile

_ONE_KEY: dict[str, Any] = {"minProperties": 1, "maxProperties": 1}


class _AsPeopleWrite(GenerateJsonSchema):
    """Accepts the spellings that the loader does, and leaves out what an editor has no use for."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        # To the loader `title: 2027` is text, and to an editor it is a number.
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().function_before_schema(schema)
        if described.get("type") == "array" and "json_schema_input_schema" not in schema:
            return {"anyOf": [described["items"], described]}  # one value may stand for a list of one
        return described

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text(environment: Environment) -> str:
    return json.dumps(task_file_schema(environment), indent=2, ensure_ascii=False) + "\n"


def task_file_schema(environment: Environment) -> dict[str, Any]:
    has_records = environment.app.records(environment.free_play().state) is not None
    checks: dict[str, Any] = {
        f"check{number}": (
            (parser.shape, Field(default=None, alias=name, description=parser.about))
            if isinstance(parser, Declared)
            else (Any, Field(default=None, alias=name, description="A check of this environment's own."))
        )
        for number, (name, parser) in enumerate(check_parsers(environment, has_records=has_records).items())
    }
    check = create_model("Check", __config__=ConfigDict(extra="forbid", json_schema_extra=_ONE_KEY), **checks)
    own = environment.task_files.own_file
    files: list[type[BaseModel]] = [TaskFile, own] if own else [TaskFile]
    roots, schema = models_json_schema(
        [(model, "validation") for model in (*files, check)], schema_generator=_AsPeopleWrite
    )
    tools = toolbox(environment, None, in_task=True)
    calls = {name: {"description": tool.description, "type": ["object", "null"]} for name, tool in tools.items()}
    calls.setdefault("say", {"description": "A reply to the user, which ends the turn.", "type": ["string", "number"]})
    schema["$defs"]["Call"] = {"type": "object", "properties": calls, "additionalProperties": False, **_ONE_KEY}
    options = [roots[model, "validation"] for model in files]
    head = {"$schema": _AsPeopleWrite.schema_dialect, "title": f"A toolgym task file for '{environment.name}'"}
    filled: dict[str, Any] = _with_slots_filled(head | (options[0] if len(files) == 1 else {"anyOf": options}) | schema)
    return filled


def _with_slots_filled(node: Any) -> Any:
    if node in (CHECK_SLOT, CALL_SLOT):
        return {"$ref": f"#/$defs/{node['$comment']}"}
    if isinstance(node, Mapping):
        return {key: _with_slots_filled(value) for key, value in node.items()}
    return list(map(_with_slots_filled, node)) if isinstance(node, list) else node
