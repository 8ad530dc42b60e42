"""Keeping an outside engine's board in step with a game, and asking it for moves."""

from threading import RLock

from sparring.errors import UserError
from sparring.gtp.notation import Notation, forced_pass_in
from sparring.gtp.process import EngineFailed, EngineHung, EngineProcess, find_program
from sparring.rules.contract import Game
from sparring.rules.position import Position

MOST_HANGS = 3  # With no move between them. A long match would otherwise wait out every game.


class Controller:
    """The engine starts when it is first needed, and again after it has failed or been stopped."""

    def __init__(self, game: Game, command: str, seconds: float) -> None:
        self._game, self._notation, self._command = game, Notation(game), command
        self._arguments, self._seconds = find_program(command), seconds
        self._engine: EngineProcess | None = None
        self._moves: list[str] | None = None  # Those on the engine's board, if that is known.
        self._hangs = 0
        self._lock = RLock()

    def move(self, position: Position) -> str:
        """The engine's move, which is legal. Anything else raises EngineFailed."""
        if forced := forced_pass_in(position):
            return forced
        with self._lock:
            text = self.ask(position, f"genmove {self._notation.colours[position.mover]}")
            self._moves, self._hangs = None, 0
            if move := self._notation.move(position, text):
                self._moves = [*position.moves, move]
                return move
        raise EngineFailed(
            "resigned" if text.lower() == "resign" else f"played the illegal move {text[:80]!r}"
        )

    def ask(self, position: Position, command: str) -> str:
        """The answer to `command`, with `position` on the engine's board."""
        if position.history[0] != self._game.position():
            raise UserError("A GTP engine can only be given a position as moves from the game's start.")
        if self._hangs == MOST_HANGS:
            raise EngineFailed(f"hung {MOST_HANGS} times running, and was not started again")
        with self._lock:
            try:
                engine = self._engine or self._start()
                self._set_up(engine, position)
                return _insist(engine, command)
            except BaseException as error:
                self._hangs += isinstance(error, EngineHung)
                self.stop()
                raise

    def stop(self) -> None:
        engine, self._engine, self._moves = self._engine, None, None
        if engine:
            engine.stop()

    def _start(self) -> EngineProcess:
        engine = self._engine = EngineProcess(self._arguments, self._seconds)
        engine.ask("protocol_version")  # A program that does not speak GTP fails at this plain question.
        engine.ask(f"set_game {self._notation.title}")  # Only engines of several games know or need it.
        rows, columns = self._game.board
        size = f"boardsize {columns}" if rows == columns else f"boardsize {columns} {rows}"
        if not (answer := engine.ask(size)).succeeded and self._notation.axes:
            raise UserError(
                f"The engine {self._command!r} cannot play {self._game.name}: "
                f"it answered {size!r} with {answer.text!r}."
            )
        return engine

    def _set_up(self, engine: EngineProcess, position: Position) -> None:
        """Send the moves that the engine lacks, from an empty board if it holds another game."""
        moves, notation = position.moves, self._notation
        if self._moves is None or moves[: len(self._moves)] != self._moves:
            _insist(engine, "clear_board")
            if notation.komi is not None:
                _insist(engine, f"komi {notation.komi}")
            self._moves = []
        known = len(self._moves)
        for before, move in zip(position.history[known:], moves[known:], strict=False):
            command = f"play {notation.colours[before.mover]} {notation.word(before, move)}"
            if forced_pass_in(before):
                engine.ask(command)  # Some engines need it, and others refuse it.
            else:
                _insist(engine, command)
        self._moves = moves


def _insist(engine: EngineProcess, command: str) -> str:
    if not (answer := engine.ask(command)).succeeded:
        raise EngineFailed(f"refused {command!r}, saying {answer.text!r}")
    return answer.text
