"""A player as a GTP engine: the answer to each line that a controller sends."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

from sparring.errors import UserError
from sparring.gtp.clock import LEAST_SECONDS, Clock
from sparring.gtp.notation import PASS, Notation, pass_in, without_controls
from sparring.rules.picture import Picture
from sparring.rules.position import Position

if TYPE_CHECKING:
    from sparring.players.base import Player


class Engine:
    """Each `do_` method is a command. It takes the command's words, and fails by raising a UserError."""

    def __init__(
        self,
        player: "Player",
        choose: Callable[[Position], str],
        draw: Callable[[Picture], str],
        warn: Callable[[str], None],
    ) -> None:
        """`choose` gives the player's move."""
        self.has_quit = False
        self._player, self._choose, self._draw, self._warn = player, choose, draw, warn
        self._game, self._notation = player.game, Notation(player.game)
        self._commands = {name[3:]: getattr(self, name) for name in dir(self) if name.startswith("do_")}
        self._budget: float = getattr(player, "seconds", None) or inf
        self._komi_fits, self._new_clock = True, Clock()
        self.do_clear_board()
        if self._budget < inf:
            with suppress(UserError):
                self._think(self._position, LEAST_SECONDS)  # The search compiles before any clock runs.

    def answer(self, line: str) -> str:
        """The whole response, with the empty line that ends it. A line with no command gets none."""
        if not (words := without_controls(line).partition("#")[0].split()):
            return ""
        number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
        try:
            sign, text = "=", self._run(*words) or ""
        except UserError as error:
            sign, text = "?", str(error)
        return re.sub(r"\n\s*\n", "\n", f"{sign}{number} {text.rstrip()}") + "\n\n"

    def _run(self, name: str = "", *arguments: str) -> str | None:
        if not (command := self._commands.get(name.lower())):
            raise UserError("unknown command")
        try:
            inspect.signature(command).bind(*arguments)
        except TypeError:
            raise UserError("syntax error") from None
        text: str | None = command(*arguments)
        return text

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return "sparring"

    def do_version(self) -> str:
        return version("sparring")

    def do_known_command(self, name: str) -> str:
        return "true" if name.lower() in self._commands else "false"

    def do_list_commands(self) -> str:
        return "\n".join(self._commands)

    def do_quit(self) -> None:
        self.has_quit = True

    def do_list_games(self) -> str:
        return self._notation.title

    def do_set_game(self, title: str) -> None:
        if title.lower() != self._notation.title.lower():
            raise UserError("unsupported game")

    def do_boardsize(self, columns: str, rows: str | None = None) -> None:
        own_rows, own_columns = self._game.board
        if (_whole(columns), _whole(rows) if rows else own_rows) != (own_columns, own_rows):
            raise UserError("unacceptable size")
        self.do_clear_board()

    def do_clear_board(self) -> None:
        self._position = self._game.position()
        self._earlier: list[Position] = []  # One for each play or genmove, whatever passes it implied.
        self._clocks = [replace(self._new_clock) for _ in self._notation.colours]

    def do_komi(self, text: str) -> None:
        """The protocol lets no engine refuse a komi."""
        try:
            komi, own = float(text), self._notation.komi
        except ValueError:
            raise UserError("syntax error") from None
        self._komi_fits = own in (None, komi)
        if komi != (own or 0):
            declared = "no komi" if own is None else f"a komi of {own}"
            self._warn(f"{self._game.name} declares {declared}, and komi {text} does not change its rules.")

    def do_play(self, colour: str, word: str, *more: str) -> None:
        side, text = self._side(colour), " ".join([word, *more])
        if text.lower() == PASS and not _is_to_move(side, self._position):
            return self._go_to(self._position)
        before = self._turn_of(side)
        if not before or not (move := self._notation.move(before, text)):
            raise UserError("illegal move")
        self._go_to(before.play(move))

    def do_genmove(self, colour: str) -> str:
        side, began = self._side(colour), monotonic()
        word, after = self._generated(side)
        self._clocks[side].spend(monotonic() - began)
        self._go_to(after)
        return word

    def do_reg_genmove(self, colour: str) -> str:
        return self._generated(self._side(colour))[0]

    def do_undo(self) -> None:
        if not self._earlier:
            raise UserError("cannot undo")
        self._position = self._earlier.pop()

    def do_time_settings(self, main_seconds: str, period_seconds: str, period_moves: str) -> None:
        numbers = _whole(main_seconds), _whole(period_seconds), _whole(period_moves)
        self._new_clock = Clock(*numbers) if any(numbers) else Clock()
        self._clocks = [replace(self._new_clock) for _ in self._clocks]

    def do_time_left(self, colour: str, seconds: str, moves: str) -> None:
        clock = self._clocks[self._side(colour)]
        clock.seconds_left, clock.moves_left = _whole(seconds), _whole(moves)

    def do_final_score(self) -> str:
        """The rules say who won, and not by how much."""
        if not (result := self._position.result) or not self._komi_fits:
            raise UserError("cannot score")
        return "0" if result == "draw" else f"{self._notation.colours[result == 'second'][0].upper()}+"

    def do_showboard(self) -> str:
        return "\n" + self._draw(self._notation.picture(self._position))

    def _side(self, colour: str) -> int:
        for side, name in enumerate(self._notation.colours):
            if colour.lower() in (name, name[0]):
                return side
        raise UserError("syntax error")

    def _go_to(self, position: Position) -> None:
        self._earlier.append(self._position)
        self._position = position

    def _turn_of(self, side: int) -> Position | None:
        """The board as it is, with `side` to move. GTP lets either side move, so passes are implied."""
        position = self._position
        if not _is_to_move(side, position) and (passing := pass_in(position)):
            position = position.play(passing)
        # Where passes have ended the game, the controller may still go on with it.
        while not _is_to_move(side, position):
            if not position.previous or position.last_move != pass_in(position.previous):
                return None
            position = position.previous
        return position

    def _generated(self, side: int) -> tuple[str, Position]:
        """A side that cannot move passes, so a controller that takes strict turns suits any game."""
        if self._position.result or not (before := self._turn_of(side)):
            return PASS, self._position
        move = self._think(before, self._clocks[side].allowance())
        return self._notation.word(before, move), before.play(move)

    def _think(self, position: Position, seconds: float) -> str:
        """The clock shortens a budget that is a time. A count keeps its meaning."""
        if self._budget < inf:
            vars(self._player)["seconds"] = min(self._budget, seconds)
        return self._choose(position)


def _is_to_move(side: int, position: Position) -> bool:
    return position.result is None and position.mover == side


def _whole(text: str) -> int:
    if not re.fullmatch("-?[0-9]{1,10}", text):
        raise UserError("syntax error")
    return int(text)
