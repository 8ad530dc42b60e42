"""Running long searches on all cores, so that Ctrl-C and errors stop every thread."""

from collections.abc import Callable, Iterator, Sequence
from threading import Event

from sparring.cancelling import current_scope
from sparring.threads import in_parallel, shares

Task = Iterator[None]
"""A generator that yields every few milliseconds of its work."""
Progress = Callable[[str, float], None]
"""Told what is being done, and the fraction that is done."""


def run_tasks(tasks: Sequence[Task]) -> None:
    """Run each task to its end. A thread takes the next one when it is free, since costs vary widely."""
    waiting, stop = iter(tasks), Event()

    def work(_share: slice) -> None:
        try:
            for task in waiting:
                for _ in task:
                    current_scope().check()
                    if stop.is_set():
                        return
                if stop.is_set():
                    return
        except BaseException:
            stop.set()
            raise

    try:
        in_parallel(work, shares(len(tasks)))
    finally:
        stop.set()
