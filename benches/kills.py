"""Kills a run with SIGKILL at random moments, resumes it, and counts side effects that were lost or repeated.

Usage: kills.py BINARY [KILLS]
Each side effect appends its name to a ledger. When one is in doubt, this does as an operator would: it
looks in the ledger, and passes `--skip` if the name is there and `--retry` if not.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ITEMS = 6
PROGRAM = f"""# Boss
## Main
cli_entry: true
- For each $n in range({ITEMS})
  - Run `echo before-$n >> ledger`
  - Clerk.File($n)
  - Wait 2 milliseconds
  - In parallel
    - Run `echo after-$n >> ledger`
    - Wait 1 millisecond

# Clerk
## File($n)
public: true
- Run `echo filed-$n >> ledger`
"""
EFFECTS = [f"{kind}-{n}" for n in range(ITEMS) for kind in ("before", "filed", "after")]
PARKED = 3


class Trial:
    """One run, in a folder and a store of its own."""

    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.environment = {"PATH": os.environ["PATH"], "PLAYBOOKS_HOME": str(folder / "store")}
        (folder / "main.md").write_text(PROGRAM)
        (folder / "ledger").touch()

    def start(self, *words: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [self.binary, *words], cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )

    def query(self, *words: str) -> list[dict[str, object]]:
        return [json.loads(line) for line in self.start(*words, "--json").communicate()[0].splitlines()]

    def ledger(self) -> list[str]:
        return (self.folder / "ledger").read_text().split()

    def remedy(self) -> str:
        """Commands follow one another, so the one in doubt is the first that has no result in the store."""
        events = self.query("show", "last")
        finished = sum(event["type"] == "answered" and event["outcome"] != "never" for event in events)
        return "--skip" if EFFECTS[finished] in self.ledger() else "--retry"

    def run(self, tally: Counter[str], wanted: int) -> None:
        words: tuple[str, ...] = ("run", "main.md")
        while True:
            process = self.start(*words)
            try:
                process.wait(random.uniform(0, 0.04) if tally["kills"] < wanted else None)
            except subprocess.TimeoutExpired:
                process.kill()
            errors = process.communicate()[1]
            if process.returncode == PARKED:
                tally["in doubt"] += 1
                words = ("resume", "last", self.remedy())
                continue
            if process.returncode > 0:
                sys.exit(errors.decode())
            tally["kills"] += process.returncode < 0
            # A command outlives the run that was killed.
            time.sleep(0.05)
            runs = self.query("runs")
            if runs and runs[0]["status"] == "done":
                break
            words = ("resume", "last") if runs else ("run", "main.md")
        done = Counter(self.ledger())
        tally.update(runs=1, effects=len(EFFECTS))
        tally.update(lost=(Counter(EFFECTS) - done).total(), repeated=(done - Counter(EFFECTS)).total())


def main(binary: str, kills: str = "1000") -> None:
    tally: Counter[str] = Counter()
    while tally["kills"] < int(kills):
        with tempfile.TemporaryDirectory() as folder:
            Trial(os.path.abspath(binary), Path(folder)).run(tally, int(kills))
    print(", ".join(f"{count:,} {name}" for name, count in tally.items()))
    sys.exit(tally["lost"] + tally["repeated"] > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
