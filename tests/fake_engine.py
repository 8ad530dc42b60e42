"""A GTP engine that logs its commands, takes the first free square of a 3x3 board, and fails to order.

python fake_engine.py LOG [FAULT]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

log, fault = Path(sys.argv[1]), "".join(sys.argv[2:])
SQUARES = [column + row for row in "123" for column in "abc"]


def note(text):
    with log.open("a") as file:
        print(text, file=file)


def generate():
    if fault in ("hang", "die"):
        note(f"pid {subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(60)']).pid}")
        note("failing")
        os.write(2, b"out of memory\n")
        time.sleep(60 if fault == "hang" else 0)
        sys.exit(3)
    taken.append(next(square for square in SQUARES if square not in taken))
    return {"resign": "RESIGN", "illegal": "z9"}.get(fault, taken[-1])


note(f"pid {os.getpid()}")
os.write(1, b"A banner, which is not GTP\n\n")
taken = []
for line in sys.stdin:
    note(line.strip())
    name, *words = line.lower().split()
    answer = "="
    if name == "clear_board":
        taken.clear()
    elif name == "genmove":
        answer = f"= {generate()}"
    elif name == fault:
        answer = "? no"
    elif name == "play":
        taken.append(words[1])
    sys.stdout.buffer.write(f"{answer}\r\n\r\n".encode())
    sys.stdout.flush()
    if name == "quit" and fault != "linger":
        break
time.sleep(60 if fault == "linger" else 0)
