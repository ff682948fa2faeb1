"""Loads `playbooks serve` with webhooks, kills it, and measures it among many waiting runs. It needs Linux.

Usage: serve.py BINARY [RUNS]
"""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TOKEN = "a-token-for-the-benchmark"
CONNECTIONS = 32
IDLE_SECONDS = 20
PROGRAM = """# Shop
## Order
one_run_per: event.id
### Triggers
- When the webhook is called
### Steps
- Wait for the payment
  - Check every day
  - Pass on bank paid where id is $event.id
- Return "shipped"
"""


class Client:
    """One kept-alive connection. A library's client would take more of the two cores than the server does."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    async def text(self, line: str, body: object = None) -> str:
        data = "" if body is None else json.dumps(body)
        headers = f"host: localhost\r\nauthorization: Bearer {TOKEN}\r\ncontent-type: application/json"
        self.writer.write(f"{line} HTTP/1.1\r\n{headers}\r\ncontent-length: {len(data)}\r\n\r\n{data}".encode())
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode()
        text = (await self.reader.readexactly(int(re.findall(r"content-length: (\d+)", head)[0]))).decode()
        assert head.startswith("HTTP/1.1 20"), head + text
        return text

    async def json(self, line: str, body: object = None) -> Any:
        return json.loads(await self.text(line, body))

    async def count(self, status: str) -> int:
        return int(re.findall(rf'status="{status}"}} (\d+)', await self.text("GET /metrics"))[0])


class Server:
    def __init__(self, binary: Path, folder: str) -> None:
        log = Path(folder, ".log")
        environment = {"PLAYBOOKS_HOME": f"{folder}/.store", "PLAYBOOKS_TOKEN": TOKEN}
        with log.open("w") as stderr:
            self.process = subprocess.Popen([binary, "serve", folder, "--port", "0"], env=environment, stderr=stderr)
        while not (ports := re.findall(r":(\d+)/", log.read_text())):
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.005)
        self.port = int(ports[0])

    async def connect(self) -> Client:
        return Client(*await asyncio.open_connection("127.0.0.1", self.port))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def peak_mb(self) -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    async def flood(self, ids: Iterator[int], accepted: dict[int, str]) -> None:
        """Calls the webhook for each id, until they run out or the server dies."""
        hook = (await (await self.connect()).json("GET /v1/playbooks/order"))["webhook_path"]

        async def call(client: Client) -> None:
            try:
                for number in ids:
                    accepted[number] = (await client.json(f"POST {hook}", {"id": number}))["started"][0]
            except (asyncio.IncompleteReadError, ConnectionError):
                return

        await asyncio.gather(*[call(await self.connect()) for _ in range(CONNECTIONS)])

    async def drain(self) -> None:
        client = await self.connect()
        while await client.json("GET /v1/runs?status=queued&limit=1"):
            await asyncio.sleep(0.05)


async def wake_ms(client: Client, number: int, run: str) -> float:
    started = time.monotonic()
    await client.json("POST /v1/events", {"source": "bank", "type": "paid", "data": {"id": number}})
    while (await client.json(f"GET /v1/runs/{run}"))["status"] != "done":
        await asyncio.sleep(0.001)
    return (time.monotonic() - started) * 1000


async def among(binary: Path, folder: str, runs: int) -> None:
    server, started = Server(binary, folder), time.monotonic()
    accepted: dict[int, str] = {}
    try:
        await server.flood(iter(range(runs)), accepted)
        taken = time.monotonic() - started
        await server.drain()
        begun, client = time.monotonic() - started, await server.connect()
        assert await client.count("waiting") == runs
        busy = server.cpu_seconds()
        await asyncio.sleep(IDLE_SECONDS)
        idle = (server.cpu_seconds() - busy) / IDLE_SECONDS
        wake = statistics.median([await wake_ms(client, n, accepted[n]) for n in range(0, runs, runs // 50)])
        disk = sum(file.stat().st_size for file in Path(folder).rglob("*")) / 1e6
        rates = f"{runs / taken:,.0f} | {runs / begun:,.0f}"
        print(f"| {runs:,} | {rates} | {server.peak_mb():.0f} | {idle:.1%} | {wake:.1f} | {disk:,.0f} |", flush=True)
    finally:
        server.kill()


async def kills(binary: Path, folder: str, count: int = 10) -> None:
    ids = iter(range(sys.maxsize))
    accepted: dict[int, str] = {}
    for number in range(count):
        server = Server(binary, folder)
        asyncio.get_running_loop().call_later(0.2 + number * 0.037, server.kill)
        await server.flood(ids, accepted)
    server = Server(binary, folder)
    try:
        await server.drain()
        client = await server.connect()
        found = {number: await client.json(f"GET /v1/runs/{run}") for number, run in accepted.items()}
        lost = sum((run["status"], run["event"]) != ("waiting", {"id": number}) for number, run in found.items())
        print(f"\n{count} kills, {len(accepted):,} webhooks accepted, {lost} not waiting afterwards")
    finally:
        server.kill()


def main() -> None:
    binary, runs = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 100_000
    print("| Runs | Accepted a second | Begun a second | Peak MB | Idle CPU | Event to end, ms | Store MB |")
    print("| --: | --: | --: | --: | --: | --: | --: |")
    for size in [runs // 100, runs, None]:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "order.md").write_text(PROGRAM)
            asyncio.run(among(binary, folder, size) if size else kills(binary, folder))


main()
