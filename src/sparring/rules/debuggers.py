"""Telling a rule that is stopped in a debugger from one that never returns."""

import sys
import traceback

_DEBUGGERS_WAIT_IN = ("interaction", "do_wait_suspend")  # pdb and ipdb; VS Code and PyCharm


def is_debugging() -> bool:
    """Whether a debugger has stopped some thread."""
    frames = (frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top))
    return any(frame.f_code.co_name in _DEBUGGERS_WAIT_IN for frame in frames)
