"""Reduces any JSON Schema to the subset that every provider accepts.

We cannot ask another's server to change, so nothing is refused: what the subset cannot say goes into the description,
and calls are still validated against the original.
"""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from msgspec import json

from toolgym.core.schema import Schema
from toolgym.core.validation import JSON_TYPES

_MOST_PARTS = 2_000  # references can multiply at each level


def portable_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "_"


def portable(root: Schema) -> Schema:
    schema = _Reducer(root).reduce(root, (id(root),))
    return {"type": "object", "properties": schema.get("properties", {})} | (
        {"required": schema["required"]} if "required" in schema else {}
    )


def with_strings_for_unknown_types(schema: Schema) -> Schema:
    """Spells a portable schema as release 1 did. A bridge's version hashes this, so that older runs still compare."""
    spelled = {"type": "string"} | schema
    if "items" in schema:
        spelled["items"] = with_strings_for_unknown_types(schema["items"])
    if "properties" in schema:
        spelled["properties"] = {key: with_strings_for_unknown_types(part) for key, part in _properties(schema).items()}
    return spelled


class _Reducer:
    def __init__(self, root: Schema) -> None:
        self._root, self._budget = root, _MOST_PARTS

    def reduce(self, node: Any, parents: tuple[int, ...]) -> Schema:
        options = [(option, seen) for option, seen in self._options(node, parents) if option.get("type") != "null"]
        kinds = list(dict.fromkeys(kind for option, _ in options if (kind := _type_of(option))))
        kind = kinds[0] if kinds else None
        alike = [(option, seen) for option, seen in options if kind and _type_of(option) == kind]
        # Told that it is a string, a model would send an object as text. Zod spells "optional" as {"not": {}}.
        may_be_anything = any(_type_of(option) is None and "not" not in option for option, _ in options)
        schema: Schema = {} if kind is None or (kind == "string" and may_be_anything) else {"type": kind}
        notes = [] if kinds else ["Any JSON value."]
        if kinds[1:]:
            notes.append(f"May also be of type {' or '.join(kinds[1:])}.")
        if alike and all("enum" in option for option, _ in alike):
            values = [value for option, _ in alike for value in option["enum"] if value is not None]
            if kind == "string" and values and all(isinstance(value, str) for value in values):
                schema["enum"] = list(dict.fromkeys(values))
            else:
                notes.append(f"One of {json.encode(values).decode()}.")
        if kind == "array":
            option, seen = alike[0]
            items = option.get("items") or option.get("prefixItems")
            schema["items"] = self.reduce({"anyOf": items} if isinstance(items, list) else items, seen)
        if kind == "object":
            schema |= self._fields(alike)
        first = options[0][0] if options else {}
        notes += [
            f"{key.capitalize()}: {json.encode(first[key]).decode()}."
            for key in ("format", "default")
            if first.get(key) not in (None, [], {}, "")
        ]
        description = " ".join(filter(None, (str(first.get("description") or ""), *notes)))
        return schema | ({"description": description} if description else {})

    def _fields(self, options: list[tuple[Schema, tuple[int, ...]]]) -> Schema:
        """Merges the fields of all options. A field is required only if every option requires it."""
        variants: dict[str, list[Any]] = {}
        for option, _ in options:
            for name, part in _properties(option).items():
                variants.setdefault(name, []).append(part)
        seen = tuple(parent for _, parents in options for parent in parents)
        properties = {name: self.reduce({"anyOf": parts}, seen) for name, parts in variants.items()}
        required = [name for name in properties if all(name in _listed(option, "required") for option, _ in options)]
        return ({"properties": properties} if properties else {}) | ({"required": required} if required else {})

    def _options(self, node: Any, parents: tuple[int, ...]) -> list[tuple[Schema, tuple[int, ...]]]:
        """Lists the alternatives that a schema offers, each with no reference or combinator left at its top."""
        self._budget -= 1
        if not isinstance(node, dict) or self._budget < 0:
            return [({}, parents)]
        node = dict(node)
        if "const" in node:
            node["enum"] = [node.pop("const")]
        if not isinstance(node.get("enum", []), list):
            del node["enum"]
        if "$ref" in node:
            target = self._resolve(node.pop("$ref"))
            if id(target) in parents:  # recursion, which stops here at the bare type
                return [({"type": "array" if _type_of(target) == "array" else "object"} | node, parents)]
            return [(_merged(option, node), seen) for option, seen in self._options(target, (*parents, id(target)))]
        if parts := _listed(node, "allOf"):
            rest = node | {"allOf": parts[1:]}
            return [
                merged
                for option, seen in self._options(parts[0], parents)
                for merged in self._options(_merged(option, rest), seen)
            ]
        several_types = [{"type": kind} for kind in _listed(node, "type")]
        for key, choices in (
            ("anyOf", _listed(node, "anyOf")),
            ("oneOf", _listed(node, "oneOf")),
            ("type", several_types),
        ):
            if choices:
                del node[key]
                found = [pair for choice in choices for pair in self._options(choice, parents)]
                return [merged for option, seen in found for merged in self._options(_merged(option, node), seen)]
        return [(node, parents)]

    def _resolve(self, reference: object) -> Schema:
        """Follows a reference within the schema. Nothing is fetched."""
        target: Any = self._root
        with suppress(LookupError, TypeError, ValueError):
            start, *keys = unquote(str(reference)).split("/")
            for key in keys:
                target = target[int(key) if isinstance(target, list) else key.replace("~1", "/").replace("~0", "~")]
            if start == "#" and isinstance(target, dict):
                return target
        return {}


def _merged(inner: Schema, outer: Schema) -> Schema:
    properties, required = (
        _properties(inner) | _properties(outer),
        _listed(inner, "required") + _listed(outer, "required"),
    )
    return inner | outer | ({"properties": properties} if properties else {}) | {"required": required}


def _properties(node: Schema) -> Schema:
    return found if isinstance(found := node.get("properties"), dict) else {}


def _listed(node: Schema, key: str) -> list[Any]:
    return found if isinstance(found := node.get(key), list) else []


def _type_of(node: Schema) -> str | None:
    if node.get("type") in JSON_TYPES.values():
        return str(node["type"])
    if "properties" in node or "items" in node:
        return "object" if "properties" in node else "array"
    return next((JSON_TYPES[type(value)] for value in _listed(node, "enum") if value is not None), None)
