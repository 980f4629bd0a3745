import json

import pytest
from jsonschema import Draft202012Validator

import toolgym
from tests.support.discovery import DISCOVERY, methods
from toolgym.envs.calendar.tools import COMMON_TOOLS, TOOLS

BY_NAME = {tool.name: tool for tool in TOOLS}


def test_all_38_methods_are_tools_at_googles_routes():
    routes = {name: f"{method['httpMethod']} {method['path']}" for name, method in methods().items()}
    assert len(routes) == 38
    assert {tool.name: tool.route for tool in TOOLS} == routes | {"directory_search": None}


@pytest.mark.parametrize("name", [name for name in methods() if not name.endswith("_watch")])
def test_every_parameter_and_body_field_of_googles_is_accepted(name):
    method = methods()[name]
    body = DISCOVERY["schemas"][method["request"]["$ref"]]["properties"] if "request" in method else {}
    assert {*method.get("parameters", ()), *body} <= BY_NAME[name].arguments.model_fields.keys()
    required = {key for key, parameter in method.get("parameters", {}).items() if parameter.get("required")}
    assert required <= set(BY_NAME[name].input_schema.get("required", ()))


def keywords(schema):
    children = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    assert isinstance(schema["type"], str)
    assert schema["type"] != "array" or "items" in schema
    return set(schema).union(*map(keywords, children))


@pytest.mark.parametrize(
    ("tools", "count", "most_bytes"), [(None, 39, 55_000), (["common"], len(COMMON_TOOLS), 20_000)]
)
def test_tool_lists_are_portable_and_small(tools, count, most_bytes):
    env = toolgym.make("calendar")
    env.reset(tools=tools)
    listed = env.step(toolgym.MCPAction(action_type="ListToolsAction")).observation.tools_list
    assert len(listed) == count
    assert len(json.dumps(listed, separators=(",", ":"))) <= most_bytes
    for tool in listed:
        Draft202012Validator.check_schema(tool["input_schema"])
        assert tool["description"]
        assert keywords(tool["input_schema"]) <= {"type", "properties", "required", "items", "enum", "description"}
