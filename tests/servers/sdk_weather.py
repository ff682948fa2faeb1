"""A weather server made with the official MCP SDK. It serves HTTP if given a port, and else stdio."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("weather")


@server.tool()
def get_weather(zipcode: int) -> dict[str, object]:
    """Get the weather report for a zipcode."""
    return {"zipcode": zipcode, "fahrenheit": 61, "sky": "drizzle"}


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run("stdio")
