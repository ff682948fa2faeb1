"""An MCP server that stands in for two web nodes. The second fails until it is restarted."""

from stdio import Json, serve, tool

TOOLS = [
    tool("probe", "The HTTP status that a node answers with.", {"node": "string"}, readOnlyHint=True),
    tool("restart", "Restarts a service on a node.", {"node": "string", "service": "string"}),
]
statuses = {"web-01": 200, "web-02": 502}


def call(name: str, arguments: Json) -> Json:
    node = arguments["node"]
    if name == "restart":
        statuses[node] = 200
        return {"restarted": arguments["service"]}
    return {"status": statuses.get(node)}


serve(TOOLS, call)
