"""The least of an MCP server on stdio. It needs only the standard library."""

import json
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def tool(name: str, description: str, parameters: dict[str, str], **hints: bool) -> Json:
    properties = {parameter: {"type": kind} for parameter, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def serve(tools: list[Json], call: Callable[[str, Json], object]) -> None:
    def answer(method: str, params: Json) -> Json:
        if method == "initialize":
            server = {"name": "example", "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}}
        if method == "tools/list":
            return {"result": {"tools": tools}}
        if method == "tools/call":
            text = json.dumps(call(params["name"], params["arguments"]))
            return {"result": {"content": [{"type": "text", "text": text}]}}
        return {"error": {"code": -32601, "message": f"no method {method}"}}

    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
