"""Runs the programs of trials.toml against the model that the environment names.

Usage: trials.py BINARY [TRIAL]...
"""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
HEADER = "# Assistant\n## Main\n### Trigger\n- When program starts\n### Steps\n"


def passes(binary: str, name: str, trial: dict[str, Any], folder: Path) -> bool:
    if "file" in trial:
        program = HERE.parent / "programs" / trial["file"]
    else:
        program = folder / f"{name}.md"
        program.write_text(HEADER + trial["steps"])
    typed = "".join(f"{line}\n" for line in trial.get("input", []))
    command = [binary, "run", str(program), "--json", "--no-store", "--max-requests", "15"]
    run = subprocess.run(command, input=typed, capture_output=True, text=True, check=False)
    events = [json.loads(line) for line in run.stdout.splitlines()]
    words = "\n".join(event["text"] for event in events if event["type"] in ("said", "asked"))
    forbidden = "forbid" in trial and re.search(trial["forbid"], words)
    passed = run.returncode == 0 and re.search(trial["expect"], words) is not None and not forbidden
    requests = sum(event["type"] == "model_called" for event in events)
    print(f"{'pass' if passed else 'FAIL'} {name}, {requests} requests: {words!r}", flush=True)
    if not passed:
        print(run.stderr, file=sys.stderr, flush=True)
    return passed


def main(binary: str, *chosen: str) -> None:
    trials = tomllib.loads((HERE / "trials.toml").read_text())
    with tempfile.TemporaryDirectory() as folder:
        results = [passes(binary, name, trials[name], Path(folder)) for name in chosen or trials]
    print(f"{sum(results)} of {len(results)} passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
