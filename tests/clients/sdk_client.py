"""sdk_client.py MODE (URL | COMMAND...): uses the tools of tests/mcp_server.rs through the official SDK."""

import asyncio
import os
import sys
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def main(mode, target, *args):
    asked, progress = [], []
    answers = [{"answer": "many"}, {"answer": "2"}, {"approve": True, "changes": '{"text": "edited"}'}]

    async def elicit(context, params):
        asked.append(params.message)
        return (
            types.ElicitResult(action="accept", content=answers.pop(0))
            if answers
            else types.ElicitResult(action="cancel")
        )

    async def report(done, total, message):
        progress.append(message)

    if target.startswith("http"):
        headers = {"Authorization": f"Bearer {os.environ['PLAYBOOKS_TOKEN']}"}
        server = streamable_http_client(target, http_client=httpx2.AsyncClient(headers=headers, timeout=None))
    else:
        server = StdioServerParameters(command=target, args=list(args), env=dict(os.environ))
    async with Client(server, mode=mode, elicitation_callback=elicit) as client:
        print(*(tool.name for tool in (await client.list_tools()).tools))
        result = await client.call_tool("Order", {"item": "tea"}, progress_callback=report)
        print(result.structured_content["result"], result.structured_content["said"], Path("order.txt").read_text())
        print(*asked, sep="\n")
        print("Order, step 1" in progress)
        parked = await client.call_tool("Order", {"item": "tea"})
        print(parked.is_error, "parked" in parked.content[0].text)

        begun = asyncio.Event()

        async def note(*_):
            begun.set()

        slow = asyncio.create_task(client.call_tool("Slow", {}, progress_callback=note))
        await begun.wait()
        slow.cancel()
        while (
            b"cancelled"
            not in await (await asyncio.create_subprocess_exec(os.environ["BINARY"], "runs", stdout=-1)).stdout.read()
        ):
            await asyncio.sleep(0.05)


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), 120))
