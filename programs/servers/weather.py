"""An MCP server that makes up the weather."""

from stdio import Json, serve, tool

SKIES = ["sunny", "cloudy", "rainy", "windy"]


def call(_name: str, arguments: Json) -> Json:
    zipcode = arguments["zipcode"]
    return {"sky": SKIES[zipcode % len(SKIES)], "fahrenheit": 50 + zipcode % 35}


serve([tool("get_weather", "The weather for a zipcode.", {"zipcode": "integer"}, readOnlyHint=True)], call)
