"""Serves a Python file over stdio. The arguments are the server's variable, the file, and the file's own."""

import sys

# Neither the current folder nor the file's may shadow a package, as a server named mcp.py would.
sys.path[:] = filter(None, sys.path)

import ast  # noqa: E402
import runpy  # noqa: E402
from pathlib import Path  # noqa: E402

variable, sys.argv = sys.argv[1], sys.argv[2:]
script = Path(sys.argv[0]).resolve()
sys.path.append(str(script.parent))
names = [node for node in ast.walk(ast.parse(script.read_bytes(), script.name)) if isinstance(node, ast.Name)]
if any(name.id == variable and isinstance(name.ctx, ast.Store) for name in names):
    runpy.run_path(str(script), run_name="server")[variable].run()
else:
    runpy.run_path(str(script), run_name="__main__")
