"""Positions and records as the page draws them. The page knows no rules: all that it needs is here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparring.errors import UserError
from sparring.records.games import parse_games
from sparring.records.record import GameRecord, played_on
from sparring.records.text import decode
from sparring.rules.batch import step
from sparring.rules.contract import Game
from sparring.rules.picture import Picture
from sparring.rules.position import Position

LONGEST_POSITION, MOST_MOVES = 10_000, 1_500
MOST_GAMES = 10_000


@dataclass(frozen=True)
class Hop:
    """One action of a move."""

    action: int
    name: str
    source: tuple[int, int] | None
    target: tuple[int, int] | None
    picture: Picture | None
    """The board after it, if the move goes on."""


@dataclass(frozen=True)
class Line:
    """A game so far. Unlike a position's own history, it goes on through draws that nobody claimed."""

    positions: list[Position]
    moves: list[str]

    @classmethod
    def read(cls, game: Game, text: str, more: Sequence[str]) -> "Line":
        position = game.position(text)
        positions, moves = position.history, position.moves
        for move in more:
            before = positions[-1]
            positions.append((played_on(before) if before.result else before).play(move))
            moves.append(str(positions[-1].last_move))
        return cls(positions, moves)

    @property
    def last(self) -> Position:
        return self.positions[-1]


def board(line: Line) -> dict[str, Any]:
    position, game, before = line.last, line.last.game, line.last.previous
    return {
        "game": game.name,
        "sides": game.sides,
        "position": position.text,
        "start": line.positions[0].text,
        "moves": line.moves,
        "movers": [each.mover for each in line.positions],
        "result": position.result,
        "picture": game.draw(position.state),
        "options": [
            {"move": name, "hops": _hops(position, move.actions)} for name, move in position.options().items()
        ],
        "last": _hops(before, before.options()[line.moves[-1]].actions) if before else [],
    }


def _hops(position: Position, actions: Sequence[int]) -> list[Hop]:
    game, state, hops = position.game, position.state, []
    for count, action in enumerate(actions, 1):
        gesture, name = game.gesture(state, action), game.action_name(state, action)
        state = step(game, state[None], np.array([action]))[0][0]
        picture = game.draw(state) if count < len(actions) else None
        hops.append(Hop(action, name, gesture.source, gesture.target, picture))
    return hops


def games_in(content: bytes, game: Game) -> list[dict[str, Any]]:
    """The games in a file or in pasted text, which may be a bare position."""
    records = _records(decode(content).strip(), game)
    if len(records) > MOST_GAMES:
        raise UserError(f"There are more games than the browser's limit of {MOST_GAMES:,}.")
    return [
        {
            "game": record.game.name,
            "tags": record.tags,
            "start": record.start.text,
            "moves": record.moves,
            "comments": record.comments,
            "error": record.error,
        }
        for record in records
    ]


def _records(text: str, game: Game) -> list[GameRecord]:
    """Text that makes more sense as the game that it names itself, by default checkers, is read as that."""
    if not text:
        raise UserError("There is nothing to read.")
    fault = None
    if len(text) <= LONGEST_POSITION and not re.search(r"[\n\[{]", text):
        try:
            position = game.position(text)
            return [GameRecord({}, position.history[0], position.moves)]
        except UserError as error:
            fault = error
    readings = []
    for given in (game, None):
        with suppress(UserError):
            readings.append(records := parse_games(text, given))
            if not any(record.error for record in records):
                return records
    if fault or not readings:
        raise fault or UserError(f"Found no position and no games of {game.name} in this text.")
    records = max(readings, key=lambda found: sum(len(record.moves) for record in found))
    if all(record.error and not record.moves for record in records):
        raise UserError(str(records[0].error))
    return records
