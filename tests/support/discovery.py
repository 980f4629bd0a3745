"""Google's discovery document, as the authority on names and shapes."""

import json
import re
from functools import cache
from importlib.resources import files

DISCOVERY = json.loads(files("googleapiclient").joinpath("discovery_cache/documents/calendar.v3.json").read_text())
GMAIL = json.loads(files("googleapiclient").joinpath("discovery_cache/documents/gmail.v1.json").read_text())
_TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict, "any": object}
_FORMATS = {
    "date-time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)",
    "date": r"\d{4}-\d\d-\d\d",
    "int64": r"\d+",
    "uint64": r"\d+",
    "byte": r"([\w-]{4})*([\w-]{2}==|[\w-]{3}=)?",
}


@cache
def methods():
    """By our name for each."""
    found = {}
    for resource, entry in DISCOVERY["resources"].items():
        for verb, method in entry["methods"].items():
            name = re.sub("[A-Z]", lambda match: "_" + match[0].lower(), f"{resource}_{verb}")
            found["calendars_list" if name == "calendar_list_list" else name] = method
    return found


def check_reply(tool, reply):
    if tool in methods() and reply != {"notModified": True}:
        check_value(methods()[tool].get("response", {"type": "object"}), reply, tool)


def check_value(schema, value, path, document=DISCOVERY):
    """Stricter than JSON Schema: a key that Google doesn't declare is a fault, and so is a null."""
    schema = document["schemas"][schema["$ref"]] if "$ref" in schema else schema
    assert isinstance(value, _TYPES[schema["type"]]), (path, value)
    if schema.get("format") in _FORMATS:
        assert re.fullmatch(_FORMATS[schema["format"]], value), (path, value)
    if schema["type"] == "array":
        for item in value:
            check_value(schema["items"], item, f"{path}[]", document)
    if schema["type"] == "object":
        properties = schema.get("properties", {})
        if "kind" in value:
            assert value["kind"] == properties["kind"]["default"], path
        for key, item in value.items():
            assert key in properties or "additionalProperties" in schema, (path, key)
            check_value(properties.get(key) or schema["additionalProperties"], item, f"{path}.{key}", document)


@cache
def gmail_methods():
    """By our name for each, without the settings."""
    found, resources = {}, [GMAIL["resources"]["users"]]
    for resource in resources:
        resources += [inner for name, inner in resource.get("resources", {}).items() if name != "settings"]
        for method in resource["methods"].values():
            dotted = re.sub("[A-Z]", lambda match: "_" + match[0].lower(), method["id"].replace(".users", ""))
            found[dotted.replace(".", "_")] = method
    return found


def check_gmail_reply(tool, reply):
    check_value(gmail_methods()[tool].get("response", {"type": "object"}), reply, tool, GMAIL)
