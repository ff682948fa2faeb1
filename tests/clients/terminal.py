"""terminal.py DIALOGUE COMMAND...: runs the command on a terminal, and prints what it showed.

DIALOGUE is a JSON list of [text to wait for, keys to press once it has come and a line is being read].
"""

import json
import os
import pty
import re
import select
import sys
import termios

PATIENCE_S = 60
dialogue = json.loads(sys.argv[1])
child, terminal = pty.fork()
if child == 0:
    termios.tcsetwinsize(0, (50, 200))
    os.execvp(sys.argv[2], sys.argv[2:])

raw, start, idle_s = b"", 0, 0.0
while idle_s < PATIENCE_S:
    shown = re.sub(r"\x1b(\[[0-9;?]*[ a-zA-Z]q?|[78])|\r", "", raw.decode(errors="replace"))
    if select.select([terminal], [], [], 0.05)[0]:
        try:
            chunk = os.read(terminal, 65536)
        except OSError:
            break
        if not chunk:
            break
        os.write(terminal, b"\x1b[1;1R" * chunk.count(b"\x1b[6n"))
        raw, idle_s = raw + chunk, 0.0
        continue
    idle_s += 0.05
    is_editing = not termios.tcgetattr(terminal)[3] & termios.ICANON
    if dialogue and dialogue[0][0] in shown[start:] and is_editing:
        os.write(terminal, dialogue.pop(0)[1].encode())
        start = len(shown)
else:
    os.kill(child, 9)
print(shown)
sys.exit(f"never saw {dialogue[0][0]!r}" if dialogue else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
