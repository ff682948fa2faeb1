"""An MCP server that stands in for a code host. It keeps nothing."""

from stdio import Json, serve, tool

TOOLS = [
    tool(
        "push",
        "Commits a patch to a branch, and opens or updates its pull request.",
        {"branch": "string", "patch": "string"},
    ),
    tool("merge", "Merges the pull request of a branch.", {"branch": "string"}),
]


def call(name: str, arguments: Json) -> Json:
    return {"branch": arguments["branch"], "state": "merged" if name == "merge" else "open"}


serve(TOOLS, call)
