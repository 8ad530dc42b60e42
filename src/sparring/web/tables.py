"""Hidden games in progress. They stay on the server, and the page gets only what its seat sees."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from cachetools import LRUCache

from sparring.errors import UserError
from sparring.judge.analyse import Analysis
from sparring.judge.hidden_game import HiddenGame
from sparring.judge.human_game import SeenMove
from sparring.players.base import Player
from sparring.players.simple import Uniform
from sparring.rules.blame import blaming_user
from sparring.rules.gestures import shown_picture
from sparring.rules.position import Position
from sparring.web import boards
from sparring.web.folder import NotFound

MOST_TABLES = 128


class Table:
    def __init__(self, start: Position, side: str, seed: int | None) -> None:
        self.id, self.game, self.has_failed = secrets.token_urlsafe(12), start.game, False
        self._nobody = Uniform(self.game)  # Between requests, so that no table keeps an agent in memory.
        self._human, self._lock = HiddenGame(self._nobody, side, start, seed), Lock()
        self._human.longest = boards.MOST_MOVES
        self._seen: list[SeenMove] = []
        self._turn = 0  # How many actions the person has taken.

    def play(self, player: Player, turn: int, move: str | None, watch: bool) -> dict[str, Any]:
        """A move for another `turn` than this one was sent before, or from an old page, and is not played."""
        with self._seating(player) as human:
            is_due = turn == self._turn and not (human.is_waiting or human.position.result)
            if is_due and watch:
                with self._ending_on_failure():
                    move = human.hint()
            if is_due and move is not None:
                move = human.meant(move)
                with self._ending_on_failure():
                    human.play(move)
                self._seen.append(SeenMove(move, human.side, by_chance=False))
                self._turn += 1
            with self._ending_on_failure():
                self._seen += human.go_on()
                return self._board()

    def analysis(self, player: Player) -> Analysis:
        with self._seating(player) as human:
            if human.is_waiting or human.position.result:
                raise UserError("It is not your move.")
            with self._ending_on_failure():
                return human.analysis()

    @contextmanager
    def _seating(self, player: Player) -> Iterator[HiddenGame]:
        with self._lock:
            self._human.player = player
            try:
                yield self._human
            finally:
                self._human.player = self._nobody

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        """The message of a rule that fails may show the state, so the game cannot go on."""
        try:
            with blaming_user(f"playing {self.game.name}"):
                yield
        except UserError:
            self.has_failed = True
            raise

    def _board(self) -> dict[str, Any]:
        human = self._human
        if human.position.result:
            return boards.board(boards.Line(human.position.history, human.position.moves))
        return boards.blank_board(self.game) | {
            "table": self.id,
            "turn": self._turn,
            "side": human.side,
            "moves": [move.name for move in self._seen],
            "movers": [*(move.mover for move in self._seen), human.side],
            "by_chance": [*(move.by_chance for move in self._seen), False],
            "picture": shown_picture(self.game, human.position.state),
            "options": boards.options_of(human.position, human.options()),
        }


class Tables:
    """The latest tables. Whoever has a table's id, which cannot be guessed, sits at it."""

    def __init__(self) -> None:
        self._tables, self._lock = LRUCache[str, Table](MOST_TABLES), Lock()

    def open(self, start: Position, side: str, seed: int | None) -> Table:
        if not start.game.hidden:
            raise UserError(f"{start.game.name} hides nothing, so it needs no table.")
        table = Table(start, side, seed)
        with self._lock:
            self._tables[table.id] = table
        return table

    def find(self, table_id: str) -> Table:
        with self._lock:
            table = self._tables.get(table_id)
        if table is None or table.has_failed:
            raise NotFound("The server no longer has this game. Start a new one.")
        return table
