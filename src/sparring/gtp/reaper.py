"""Ending an engine, with all that it started.

As a script, this does so when its standard input closes, which happens however its own parent ends.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


def family_of(pid: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill(pid: int, family: list[psutil.Process]) -> None:
    """`pid` leads a process group, which also holds those whose parents have gone."""
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    engine = int(sys.argv[1])
    sys.stdin.read()
    kill(engine, family_of(engine))
