"""Hearing that a Windows console is being closed.

Python's signal handlers are of no use here: Windows ends the process as soon as it has been told.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

CTRL_CLOSE_EVENT = 2  # Ctrl-C and Ctrl-Break come before it, and logging off and shutting down after.


@contextmanager
def outlasting_the_console(on_close: Callable[[], None]) -> Iterator[None]:
    """Call `on_close`, then keep the process alive until the block ends. Windows allows five seconds."""
    if sys.platform == "win32":
        ended = Event()

        def hear(event: int) -> bool:
            if event >= CTRL_CLOSE_EVENT:
                on_close()
                ended.wait()
            return event >= CTRL_CLOSE_EVENT

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(hear)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ended.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield
