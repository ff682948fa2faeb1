"""An MCP server on stdio with the habits of real ones. Its argument picks a fault."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

FAULT = sys.argv[1] if len(sys.argv) > 1 else None
LONG = "a" * 70
ANYTHING = {"type": "object", "properties": {"value": {}}}
NESTED = {
    "type": "object",
    "properties": {"at": {"$ref": "#/$defs/Point"}},
    "required": ["at"],
    "$defs": {"Point": {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}},
}
NAMES = ["echo", "files.read", LONG, "refuse", "variable", "two", "crash", "hang"]
TOOLS = [{"name": name, "inputSchema": ANYTHING} for name in NAMES] + [{"name": "plot", "inputSchema": NESTED}]


def text(*values):
    return {"content": [{"type": "text", "text": value} for value in values]}


def call(name, arguments):
    if name == "refuse":
        return {**text("the quota is used up"), "isError": True}
    if name == "variable":
        return text(os.environ.get(arguments["value"], "unset"))
    if name == "two":
        return text('{"n": 1}', '{"n": 2}')
    if name == "crash":
        sys.exit("out of memory")
    if name == "hang":
        time.sleep(600)
    if name == "plot":
        return {**text("ignored"), "structuredContent": arguments["at"]}
    return text(arguments.get("value", name))


def answer(method, params):
    if method == "initialize":
        info = {"name": "quirky", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "tools/list":
        start = int(params.get("cursor") or 0)
        following = start if FAULT == "endless" else start + 2
        more = {"nextCursor": str(following)} if following < len(TOOLS) else {}
        return {"result": {"tools": TOOLS[start : start + 2], **more}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments") or {})}
    return {"error": {"code": -32601, "message": "no such method"}}


if FAULT == "dead":
    sys.exit("no module named flask")
pids = [os.getpid()]
if FAULT == "parent":
    pids.append(subprocess.Popen(["sleep", "600"]).pid)
Path("pids").write_text(" ".join(map(str, pids)))
print("Starting up...", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
