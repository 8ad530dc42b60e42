"""Showing that a command is at work, and keeping it at work when nobody is looking."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread, current_thread, main_thread
from time import monotonic

from sparring.cli.output import console

SECONDS_TO_A_BAR = 0.5
SECONDS_TO_A_LINE = 1.5


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[str, float], None]]:
    """On standard error, a bar that leaves no trace, or a line now and then where that is no terminal.

    It has a thread of its own, so it shows whether or not the work reports anything.
    """
    display = _Display(label)
    display.start()
    try:
        yield display.report
    finally:
        display.finished.set()
        display.join()


@contextmanager
def outliving_the_terminal(has_file_to_write: bool = True) -> Iterator[None]:
    """Work that ends by writing a file goes on to its end when the terminal is closed."""
    if not (has_file_to_write and hasattr(signal, "SIGHUP") and current_thread() is main_thread()):
        yield
        return
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, usual)


class _Display(Thread):
    def __init__(self, label: str) -> None:
        super().__init__(daemon=True)
        self.finished, self._began = Event(), monotonic()
        self._latest: tuple[str, float | None] = label, None

    def report(self, label: str, fraction: float) -> None:
        self._latest = label, fraction

    def run(self) -> None:
        with suppress(OSError):  # A closed pipe or terminal ends the display, and not the work.
            if sys.stderr.isatty() and not console(stderr=True).is_dumb_terminal:
                self._draw_bar()
            else:
                self._write_lines()

    def _describe(self) -> tuple[str, float | None]:
        label, fraction = self._latest
        # Until the library has loaded its compiler, nothing compiles.
        is_compiling = getattr(sys.modules.get("sparring.compiled.jit"), "is_compiling", None)
        if is_compiling and is_compiling():
            label, fraction = "Compiling, which only the first run needs", None
        share = "" if fraction is None else f"{fraction:.0%}, "
        return f"{label} ({share}{monotonic() - self._began:.0f} s)", fraction

    def _write_lines(self) -> None:
        pause = SECONDS_TO_A_LINE
        while not self.finished.wait(pause):
            print(self._describe()[0], file=sys.stderr, flush=True)
            pause = min(max(2, (monotonic() - self._began) / 10), 10)  # Long work writes fewer lines.

    def _draw_bar(self) -> None:
        if self.finished.wait(SECONDS_TO_A_BAR):
            return
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        with Live(
            console=console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
        ) as live:
            while not self.finished.wait(0.1):
                text, fraction = self._describe()
                row = Table.grid(padding=(0, 1))
                row.add_row(ProgressBar(1, fraction or 0, width=30, pulse=fraction is None), text)
                live.update(row, refresh=True)
