"""An outside engine's process: commands to it, its answers, and its end."""

import os
import shlex
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import IO, Any, NamedTuple

from sparring.cancelling import TICK_SECONDS, current_scope
from sparring.errors import UserError
from sparring.gtp import reaper
from sparring.gtp.notation import without_controls

SECONDS_TO_QUIT = 1.0
LONGEST_LINE, LONGEST_QUOTE = 4096, 200


class Answer(NamedTuple):
    succeeded: bool
    text: str
    """Its first line."""


class EngineFailed(Exception):
    """The message says what the engine did, as in `resigned`."""


class EngineHung(EngineFailed):
    pass


def split_command(command: str, windows: bool = sys.platform == "win32") -> list[str]:
    """Words, which quotes hold together. On Windows, a backslash or an apostrophe is part of a path."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if windows:
        lexer.escape, lexer.quotes = "", '"'
    try:
        return list(lexer)
    except ValueError as error:
        raise UserError(f"Cannot read the engine's command {command!r}: {str(error).lower()}.") from None


def find_program(command: str) -> list[str]:
    """The command's words, with the program's whole path first."""
    if not (words := split_command(command)):
        raise UserError('Give the engine\'s command after gtp:, as in "gtp:gnugo --mode gtp".')
    if not (program := shutil.which(os.path.expanduser(words[0]))):  # noqa: PTH111 (Path would drop a ./)
        raise UserError(
            f"Found no program {words[0]!r} to run as an engine. Give its path, in double quotes if it has "
            "spaces. For a script, name its interpreter first."
        )
    return [os.path.abspath(program), *words[1:]]  # noqa: PTH100 (a link may lead out of a virtual environment)


class EngineProcess:
    def __init__(self, arguments: list[str], seconds: float) -> None:
        """`seconds` is how long any one answer may take."""
        self._seconds = seconds
        try:
            self._process = _start_apart(arguments, subprocess.PIPE)
        except OSError as error:
            raise UserError(f"Cannot run the engine {arguments[0]}: {error.strerror}.") from None
        watch = [sys.executable, "-P", reaper.__file__, str(self._process.pid)]
        self._reaper = _start_apart(watch, subprocess.DEVNULL)
        self._commands: SimpleQueue[str | None] = SimpleQueue()
        self._answers: SimpleQueue[Answer | None] = SimpleQueue()
        self._last_words: deque[str] = deque(maxlen=1)
        self._is_waiting = False
        # Windows has no way to wait on a pipe for a limited time, so threads do all the waiting.
        self._listener = Thread(target=self._listen, args=(self._process.stderr,), daemon=True)
        self._listener.start()
        Thread(target=self._converse, args=(self._process.stdin, self._process.stdout), daemon=True).start()

    def ask(self, command: str) -> Answer:
        """After any exception, the engine is only good for `stop`."""
        deadline, self._is_waiting = monotonic() + self._seconds, True
        self._commands.put(command)
        while monotonic() < deadline:
            current_scope().check()
            with suppress(Empty):
                if (answer := self._answers.get(timeout=TICK_SECONDS)) is None:
                    raise self._death(command)
                self._is_waiting = False
                return answer
            if self._process.poll() is not None and self._answers.empty():  # Its child may hold the pipe.
                raise self._death(command)
        raise EngineHung(f"gave no answer to {command!r} within {self._seconds:g} s{self._quote()}")

    def stop(self) -> None:
        """An idle engine gets a moment to quit by itself."""
        family = reaper.family_of(self._process.pid)
        is_patient = not (self._is_waiting or current_scope().cancelled)
        try:
            if is_patient:
                self._commands.put("quit")
            self._commands.put(None)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(SECONDS_TO_QUIT if is_patient else 0)
        finally:
            reaper.kill(self._process.pid, family)
            reaper.kill(self._reaper.pid, reaper.family_of(self._reaper.pid))
            self._process.wait()
            self._reaper.communicate()

    def _death(self, command: str) -> EngineFailed:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_QUIT)
        self._listener.join(SECONDS_TO_QUIT)
        status = self._process.returncode
        ending = "closed its output" if status is None else f"exited with status {status}"
        return EngineFailed(f"{ending} before it answered {command!r}{self._quote()}")

    def _quote(self) -> str:
        return "".join(f" (it last wrote {line[:LONGEST_QUOTE]!r})" for line in self._last_words.copy())

    def _listen(self, errors: IO[bytes]) -> None:
        with errors:
            self._last_words.extend(filter(None, _lines(errors)))

    def _converse(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        with suppress(OSError), commands, answers:
            lines = _lines(answers)
            while command := self._commands.get():
                commands.write(f"{command}\n".encode())
                commands.flush()
                self._answers.put(self._next_answer(lines))
        self._answers.put(None)

    def _next_answer(self, lines: Iterator[str]) -> Answer | None:
        """An answer starts with = or ?, and ends with an empty line. Some engines print other things too."""
        answer = None
        for line in lines:
            if answer and not line:
                return answer
            if not answer and line.startswith(("=", "?")):
                answer = Answer(line[0] == "=", line[1:].strip())
            elif line:
                self._last_words.append(line)
        return None


def _lines(stream: IO[bytes]) -> Iterator[str]:
    while line := stream.readline(LONGEST_LINE):
        yield without_controls(line.decode(errors="replace")).strip()


def _start_apart(arguments: list[str], output: int) -> "subprocess.Popen[bytes]":
    """Out of the reach of Ctrl-C, which must end a match and not make the engine lose a game."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=output, stderr=output, **apart)
