"""Measures the binary from outside, against a scripted model that answers at once.

Usage: bench.py BINARY
It prints a Markdown table of medians. Memory is measured with GNU time.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
MAIN = "# Greeter\n\n## Main\n\n### Trigger\n- When program starts\n\n### Steps\n"
REMOTE = f"\n# Sky\nremote:\n  command: python3\n  args: ['{PROGRAMS}/servers/weather.py']\n"
RUNS = 7


@dataclass
class Case:
    name: str
    program: Path | str
    expected: str
    replies: list[object] = field(default_factory=list)
    typed: str = ""
    command: tuple[str, ...] = ("run",)


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    replies: Iterator[object]
    sizes: list[int]

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        Model.sizes.append(len(request))
        reply = json.dumps(next(Model.replies)) if b'"response_format"' in request else "A summary."
        choice = {"delta": {"content": reply}, "finish_reason": "stop"}
        body = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def say(text: str) -> object:
    return {"do": "say", "text": text}


def cases() -> Iterator[Case]:
    yield Case("hello", PROGRAMS / "hello.md", "Hello World!")
    yield Case("hello, `--no-store`", PROGRAMS / "hello.md", "Hello World!", command=("run", "--no-store"))
    yield Case("two agents", PROGRAMS / "two-agents.md", "22.00")
    steps = "- Greet the user and ask for their $name\n- Say a personalised hello to the user by $name\n- End program"
    replies: list[object] = [
        {"step1": {"do": "ask", "text": "Hi! What's your name?"}},
        {"step1": {"do": "done", "set": {"name": "Sam"}}, "step2": say("Hello, Sam!")},
    ]
    yield Case("greeter", MAIN + steps, "Hello, Sam!", replies, "Sam\n")
    call = {"do": "call", "name": "Weather Service.get_weather", "args": {"zipcode": 98053}}
    replies = [
        {"step1": {"do": "ask", "text": "What is your zipcode?"}},
        {"step1": {"do": "done"}, "step2": call},
        {"step2": {"do": "done"}, "step3": say("It is cloudy and 68 degrees in 98053.")},
    ]
    yield Case("weather", PROGRAMS / "weather.md", "cloudy", replies, "98053\n")
    for scale in (1, 10):
        count = 100_000 * scale
        loop = f"{MAIN}- $n = 0\n- Repeat {count} times\n  - $n = $n + 1\n- Say $n\n"
        yield Case(f"{count:,} exact steps", loop, str(count))
        yield Case(f"{count:,} exact steps, `--json`", loop, str(count), command=("run", "--json"))
        for size in (1, 1_000_000):
            count = 1_000 * scale
            steps = f"- $big = 'x' * {size}\n- Repeat {count} times\n  - $x = Ask \"?\"\n- Say Done"
            yield Case(f"{count:,} answers, beside {size:,} B", MAIN + steps, "Done", typed="yes\n" * count)
        count = 10_000 * scale
        steps = f"- $n = 0\n- Repeat {count} times\n  - $n = B.Next($n)\n- Say $n\n"
        yield Case(
            f"{count:,} agent calls", f"{MAIN}{steps}# B\n## Next($m)\npublic: true\n- Return $m + 1", str(count)
        )
        count = 1_000 * scale
        steps = f"- Repeat {count} times\n  - $w = Sky.get_weather(1)\n- Say $w\n"
        yield Case(f"{count:,} tool calls", MAIN + steps + REMOTE, "cloudy")
        steps = f"- $n = 0\n- Repeat {count} times\n  - $n = Next($n)\n- Say $n\n"
        code = "```python\n@playbook\ndef Next(n): return n + 1\n```"
        yield Case(f"{count:,} Python calls", MAIN + steps + code, str(count))
        count = 100 * scale
        yield Case(f"{count:,} commands", f"{MAIN}- Repeat {count} times\n  - $x = Run `echo hi`\n- Say $x", "hi")
        steps = f"- Repeat {count} times\n  - Greet the user\n"
        replies = [{"step1.1": say("Hi")}] * count
        yield Case(f"{count:,} prose steps", MAIN + steps, "Hi", replies, command=("run", "--max-requests", "9999"))
        count = 1_000 * scale
        steps = f"- Repeat {count} times\n  - $n = CreateAgent('B').Next(1)\n- Say Done\n"
        yield Case(f"{count:,} created agents", f"{MAIN}{steps}# B\n## Next($m)\npublic: true\n- Return $m", "Done")
        count = 10_000 * scale
        steps = f"- $all = For each $n in range({count}), in parallel\n  - $n * 2\n- Say len($all)\n"
        yield Case(f"{count:,} parallel passes", MAIN + steps, str(count))
        for guests, rounds in sorted({(10, 100 * scale), (10 * scale, 100)}):
            steps = f"- Repeat {guests} times, Create a Guest\n- Talk()\n- Say Done\n"
            host = f"## Talk\nmeeting: true\nrequired_attendees: Guest\n- Repeat {rounds} times\n  - Say Next\n"
            guest = "# Guest\n## Talk\nmeeting: true\n- While the meeting is active\n  - Wait for Greeter\n  - Say Yes"
            program = f"{MAIN}{steps}{host}  - Wait for all\n{guest}"
            yield Case(f"a meeting of {guests} guests and {rounds:,} rounds", program, "Done")
        count = 5_000 * scale
        body = "## P{0}($a)\n- Ask the user for $b{0}\n- If $a > {0}\n  - Tell the user why\n  - P0($a)\n- Return $a\n"
        program = "# A\n" + "".join(body.format(index) for index in range(count // 5))
        yield Case(f"`check` of {count:,} steps", program, "0 errors", command=("check",))


def measure(binary: str, case: Case, folder: Path, url: str) -> tuple[float, ...]:
    program = case.program
    if isinstance(program, str):
        (folder / "case.md").write_text(program)
        program = folder / "case.md"
    Model.replies, Model.sizes = iter(case.replies), []
    environment = {"PATH": os.environ["PATH"], **({"OPENAI_BASE_URL": url} if case.replies else {})}
    environment["PLAYBOOKS_HOME"] = str(folder / "store")
    command = ["time", "-f", "%M", "-o", "memory", binary, *case.command, str(program)]
    with tempfile.TemporaryFile("w+") as output:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        typed = case.typed.encode()
        subprocess.run(command, input=typed, stdout=output, stderr=output, env=environment, cwd=folder, check=True)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        if case.expected not in output.read() or next(Model.replies, None) is not None:
            sys.exit(f"{case.name} left its script")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return len(Model.sizes), sum(Model.sizes), wall * 1e3, cpu * 1e3, int((folder / "memory").read_text()) / 1024


def main(binary: str) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    print("| Case | Requests | Bytes sent | Wall ms | CPU ms | Peak MiB |\n| --- | --: | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "playbooks.toml").write_text("model.fuse = true")
        for case in cases():
            samples = [measure(os.path.abspath(binary), case, Path(folder), url) for _ in range(RUNS)]
            figures = [f"{statistics.median(column):,.0f}" for column in zip(*samples, strict=True)]
            print(f"| {case.name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
