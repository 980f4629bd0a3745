import json

import pytest
from jsonschema import Draft202012Validator

import toolgym
from toolgym.envs.bridge.tools import bridged
from toolgym.errors import ToolError
from toolgym.system.mcp.messages import ListedTool

AWKWARD = {
    "type": "object",
    "additionalProperties": False,
    "$defs": {
        "node": {
            "type": "object",
            "properties": {
                "name": {"type": "string"},
                "children": {"type": "array", "items": {"$ref": "#/$defs/node"}},
            },
            "required": ["name"],
        }
    },
    "properties": {
        "tree": {"anyOf": [{"$ref": "#/$defs/node"}, {"type": "null"}], "description": "A tree."},
        "size": {"type": ["integer", "null"], "minimum": 1, "default": 5},
        "either": {"type": ["string", "number"]},
        "colour": {"oneOf": [{"const": "red"}, {"const": "blue"}]},
        "level": {"enum": [1, 2]},
        "shape": {
            "oneOf": [
                {"properties": {"kind": {"const": "dot"}}, "required": ["kind"]},
                {"properties": {"kind": {"const": "box"}, "side": {"type": "number"}}, "required": ["kind", "side"]},
            ]
        },
        "both": {"allOf": [{"$ref": "#/$defs/node"}, {"properties": {"age": {"type": "integer"}}}]},
        "anything": True,
        "list": {"type": "array"},
    },
    "required": ["colour", "level"],
}


def refusal(schema, arguments):
    with pytest.raises(ToolError) as caught:
        bridged(ListedTool("t", "", schema), []).parse(json.dumps(arguments).encode())
    return caught.value.payload("t")


def keywords(schema):
    parts = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
    assert isinstance(schema.get("type", ""), str)
    return set(schema).union(*map(keywords, parts))


def test_any_schema_is_listed_in_the_portable_subset():
    schema = bridged(ListedTool("t", "", AWKWARD), []).input_schema
    Draft202012Validator.check_schema(schema)
    assert keywords(schema) == {"type", "properties", "required", "items", "enum", "description"}
    fields = schema["properties"]
    assert fields["tree"]["description"] == "A tree."
    assert fields["tree"]["properties"]["children"]["items"] == {"type": "object"}
    assert fields["size"] == {"type": "integer", "description": "Default: 5."}
    assert fields["either"] == {"type": "string", "description": "May also be of type number."}
    assert fields["colour"] == {"type": "string", "enum": ["red", "blue"]}
    assert fields["level"] == {"type": "integer", "description": "One of [1,2]."}
    assert (fields["shape"]["properties"]["kind"]["enum"], fields["shape"]["required"]) == (["dot", "box"], ["kind"])
    assert set(fields["both"]["properties"]) == {"name", "children", "age"}


def test_every_fault_is_reported_at_once_against_the_servers_own_schema():
    sent = {"tree": {"children": [{"name": 1}]}, "size": 0, "either": [], "color": "red", "shape": {"kind": "box"}}
    error = refusal(AWKWARD, sent)
    assert (error["error_type"], error["message"]) == ("validation_error", "Invalid arguments for tool 't'.")
    assert sorted(error["details"]["missing_required_fields"]) == ["colour", "level", "shape.side", "tree.name"]
    assert error["details"]["unknown_fields"] == [{"field": "color", "did_you_mean": "colour"}]
    assert error["details"]["invalid_fields"] == [
        {"field": "tree.children[0].name", "problem": "it must be of type string"},
        {"field": "size", "problem": "it must be at least 1"},
        {"field": "either", "problem": "it must be of type string or number"},
    ]
    assert refusal(AWKWARD, {"colour": "red", "level": 1, "size": "5"})["details"]["invalid_fields"] == [
        {"field": "size", "expected_type": "integer", "received_type": "string"}
    ]
    assert '["red","blue"]' in refusal(AWKWARD, {"colour": "pink", "level": 1})["remediation"][0]


@pytest.mark.parametrize(
    "part",
    [
        {"$ref": "http://127.0.0.1:1/schema.json"},
        {"$ref": "#/nowhere"},
        {"$ref": "#/properties/field"},
        {"type": "string", "pattern": r"\p{L}+"},
        {"type": "text", "required": True, "enum": "x", "properties": 3},
        {"anyOf": [{"allOf": [{"$ref": "#/properties/field"}] * 2}] * 9},
    ],
)
def test_what_only_the_server_can_read_is_left_to_it(part):
    tool = bridged(ListedTool("t", "", {"type": "object", "properties": {"field": part}}), [])
    assert keywords(tool.input_schema) <= {"type", "properties", "description"}
    sent = {"field": {} if tool.input_schema["properties"]["field"].get("type") == "object" else "é"}
    assert tool.parse(json.dumps(sent).encode()) == sent


@pytest.mark.parametrize(
    "part",
    [
        True,
        {},
        {"description": "Where."},
        {"$ref": "#/$defs/Missing"},
        {"type": "any"},
        {"anyOf": [{}, {"type": "null"}]},
        {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/Missing"}]},
    ],
)
def test_an_argument_of_unknown_type_is_listed_with_none_and_takes_any(part):
    fields = {
        "one": part,
        "many": {"type": "array", "items": part},
        "zod": {"anyOf": [{"not": {}}, {"type": "string"}]},
    }
    tool = bridged(ListedTool("t", "", {"type": "object", "properties": fields}), [])
    listed = tool.input_schema["properties"]
    assert [field.get("type") for field in (listed["one"], listed["many"]["items"], listed["zod"])] == [
        None,
        None,
        "string",
    ]
    sent = {"one": {"line": 1}, "many": [1, [], "a"]}
    assert tool.parse(json.dumps(sent).encode()) == sent


def test_bad_calls_never_reach_the_server_and_its_refusals_are_in_our_format(bench):
    with toolgym.make(bench.write()) as env:

        def error(name, arguments):
            return env.call(name, arguments).observation.tool_result

        assert error("add_note", {"titel": "x"})["details"]["unknown_fields"][0]["did_you_mean"] == "title"
        deep = '{"title": "x", "more": ' + "[" * 400 + "]" * 400 + "}"
        for unreadable in ("{", "[]", '{"title": NaN}', deep):
            assert error("add_note", unreadable)["details"]["invalid_fields"][0]["field"] == "arguments"
        assert env.call("add_note", {"title": "x", "stars": 2.0}).observation.tool_result == {"text": '[{"id": 3}]'}

        missing = error("read_file", {"path": "/episode/access denied.txt"})
        assert (missing["error_type"], missing["ok"]) == ("not_found_error", False)
        assert missing["message"].endswith("'/episode/access denied.txt'")
        assert error("read_file", {"path": "docs"})["error_type"] == "validation_error"
        assert error("run_sql", {"sql": "CREATE TABLE notes (a)"})["error_type"] == "conflict_error"
        assert error("run_sql", {"sql": "nonsense"})["error_type"] == "backend_error"
        assert error("misbehave", {"how": "unaddressed"})["message"] == "Cannot read that."


@pytest.mark.parametrize("mode", ["handshake", "stateless"])
def test_every_page_of_tools_is_listed_in_either_revision(bench, mode):
    with toolgym.make(bench.write(env={"MODE": mode}, briefing="You keep notes.")) as env:
        assert env.reset().observation.prompt == "You keep notes.\n\nBe brief."
        names = [tool["name"] for tool in env.step(toolgym.MCPAction("ListToolsAction")).observation.tools_list]
        assert (len(names), names[5], names[-1]) == (10, "os_call", "meet")
        assert "Second" in env.call("list_notes").observation.tool_result["text"]


def test_only_the_chosen_tools_can_be_called(bench):
    with toolgym.make(bench.write(tools=["list_notes"])) as env:
        assert env.call("add_note", {"title": "x"}).observation.tool_result["error_type"] == "unknown_tool"
        with pytest.raises(toolgym.ToolgymError, match="cannot fork"):
            env.fork()


def test_the_folder_has_one_name_in_every_episode_and_documents_are_left_alone(bench):
    with toolgym.make(bench.write()) as env:
        assert env.call("os_call", {"name": "getcwd", "arguments": []}).observation.tool_result == {"text": "/episode"}
        document = "/episode/one\n/episode/two"
        assert env.call("write_file", {"path": "/episode/a", "content": document}).observation.success
        assert [path.read_text() for path in bench.temporary.glob("*/episode/a")] == [document]


def test_the_server_gets_only_the_keys_that_the_file_names_and_cannot_show_them(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-servers")
    monkeypatch.setenv("NOTES_TOKEN", "token-for-notes")
    with toolgym.make(bench.write(env={"TOKEN": "${env:NOTES_TOKEN}"})) as env:
        seen = json.loads(env.call("variables").observation.tool_result["text"])
    assert seen["TOKEN"] == "[hidden]"
    assert "PATH" in seen
    assert {"OPENAI_API_KEY", "NOTES_TOKEN"}.isdisjoint(seen)


def test_the_servers_own_requests_are_answered(bench):
    with toolgym.make(bench.write()) as env:
        ping, roots = json.loads(env.call("misbehave", {"how": "ask"}).observation.tool_result["text"])
    assert (ping["result"], roots["error"]["code"]) == ({}, -32601)
