"""An MCP server on stdio that makes up the weather. It needs only the standard library."""

import json
import sys
from typing import Any

Json = dict[str, Any]

SKIES = ["sunny", "cloudy", "rainy", "windy"]
TOOL: Json = {
    "name": "get_weather",
    "description": "The weather for a zipcode.",
    "inputSchema": {
        "type": "object",
        "properties": {"zipcode": {"type": "integer"}},
        "required": ["zipcode"],
    },
    "annotations": {"readOnlyHint": True},
}


def answer(method: str, params: Json) -> Json:
    if method == "initialize":
        server = {"name": "weather", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method == "tools/call":
        zipcode = params["arguments"]["zipcode"]
        report = {"sky": SKIES[zipcode % len(SKIES)], "fahrenheit": 50 + zipcode % 35}
        return {"result": {"content": [{"type": "text", "text": json.dumps(report)}]}}
    return {"error": {"code": -32601, "message": f"no method {method}"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
