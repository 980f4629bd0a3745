"""One interface over every way into an episode, for the conformance suite."""

import asyncio
import json
from urllib.parse import quote

import httpx2

import toolgym
from tests.support.discovery import methods
from tests.support.mcp_client import http_streams, talk


class ByClient:
    def __init__(self, client, options):
        self.client, self.prompt = client, client.reset(**options).observation.prompt

    def tools(self):
        return self.client.step(toolgym.MCPAction(action_type="ListToolsAction")).observation.tools_list

    def call(self, name, arguments):
        seen = self.client.call(name, arguments).observation
        return seen.success, seen.tool_result

    def grade(self):
        return self.client.finish().observation.metadata["grade"]

    def close(self):
        self.client.close()


class Blocking:
    """The async client, one call at a time."""

    def __init__(self, url):
        self.runner = asyncio.Runner()
        self.client = toolgym.connect_async(url)

    def __getattr__(self, name):
        return lambda *args, **options: self.runner.run(getattr(self.client, name)(*args, **options))

    def close(self):
        self.runner.run(self.client.close())
        self.runner.close()


class ByHttp:
    def __init__(self, url, options):
        self.http = httpx2.Client(base_url=url, timeout=60)
        self.session = self.http.post("/sessions", json=options).json()
        self.prompt, self.named = self.session["prompt"], {"session_id": self.session["session_id"]}

    def step(self, action):
        return self.http.post("/step", json={"action": action, **self.named}).json()["observation"]

    def tools(self):
        return self.step({"action_type": "ListToolsAction"})["tools_list"]

    def call(self, name, arguments):
        seen = self.step({"action_type": "ToolCallAction", "tool_name": name, "arguments": arguments})
        return seen["success"], seen["tool_result"]

    def grade(self):
        return self.http.post("/finish", json=self.named).json()["metadata"]["grade"]

    def close(self):
        self.http.delete(f"/sessions/{self.session['session_id']}")
        self.http.close()


class ByOtherDialect(ByHttp):
    def tools(self):
        return self.step({"type": "list_tools"})["tools"]

    def call(self, name, arguments):
        seen = self.step({"type": "call_tool", "tool_name": name, "arguments": arguments})
        return (False, json.loads(seen["error"]["message"])) if seen["error"] else (True, seen["result"]["data"])


class ByRpc(ByHttp):
    def call(self, name, arguments):
        params = {"name": name, "arguments": arguments, **self.named}
        reply = self.http.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        ).json()
        return (False, reply["error"]["data"]) if "error" in reply else (True, reply["result"]["data"])


class ByMcp(ByHttp):
    def tools(self):
        listed, _ = asyncio.run(talk(http_streams(self.session["mcp_url"]), []))
        return [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]}
            for tool in listed
        ]

    def call(self, name, arguments):
        _, [result] = asyncio.run(talk(http_streams(self.session["mcp_url"]), [(name, arguments)]))
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return not result["isError"], result["structuredContent"]


class ByRest(ByHttp):
    """Through Google's own route where the call fits one."""

    def call(self, name, arguments):
        method, verb, path, query, body = methods().get(name), "POST", f"tools/{name}", {}, arguments
        in_path = [key for key, about in (method or {}).get("parameters", {}).items() if about["location"] == "path"]
        headers = {"Authorization": f"Bearer {self.session['token']}"}
        if method and all(key in arguments for key in in_path):
            verb, path = (
                method["httpMethod"],
                method["path"].format_map({key: quote(arguments[key], safe="") for key in in_path}),
            )
            query = {
                key: value
                for key, value in arguments.items()
                if key in method.get("parameters", ()) and key not in in_path
            }
            body = {key: value for key, value in arguments.items() if key not in (*query, *in_path, "ifMatch")}
            headers |= {"If-Match": arguments["ifMatch"]} if "ifMatch" in arguments else {}
        reply = self.http.request(
            verb, self.session["rest_url"] + path, params=query, json=body or None, headers=headers
        )
        return (
            (True, reply.json() if reply.content else {})
            if reply.is_success
            else (False, reply.json()["error"]["details"][0])
        )


DOORS = {
    "process": lambda url, options: ByClient(toolgym.make("calendar"), options),
    "websocket": lambda url, options: ByClient(toolgym.connect(url), options),
    "async": lambda url, options: ByClient(Blocking(url), options),
    "http": ByHttp,
    "other dialect": ByOtherDialect,
    "json-rpc": ByRpc,
    "mcp": ByMcp,
    "rest": ByRest,
}
