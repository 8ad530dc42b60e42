"""Positions as the page draws them. The page knows no rules: all that it needs is here."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sparring.errors import UserError
from sparring.records.record import played_on
from sparring.rules.batch import step
from sparring.rules.contract import Game
from sparring.rules.picture import Picture
from sparring.rules.position import Position
from sparring.web.endings import why_drawn, winning_squares

LONGEST_POSITION, MOST_MOVES = 10_000, 1_500
LONGEST_FIRST_TURN = 10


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
    error: str | None = None
    """What is wrong with the next move, if the game could be read only this far."""

    @classmethod
    def read(cls, game: Game, text: str, more: Sequence[str]) -> "Line":
        position, error = _readable_part(game, text)
        positions, moves = position.history, position.moves
        try:
            for move in [] if error else more:
                before = positions[-1]
                positions.append(played_on(before).play(move))
                moves.append(str(positions[-1].last_move))
        except UserError as fault:
            error = str(fault)
        return cls(positions, moves, error)

    @property
    def last(self) -> Position:
        return self.positions[-1]


def board(line: Line) -> dict[str, Any]:
    position, game, before = line.last, line.last.game, line.last.previous
    options = position.options()
    return {
        "game": game.name,
        "sides": game.sides,
        "position": position.text,
        "start": line.positions[0].text,
        "moves": line.moves,
        "movers": [each.mover for each in line.positions],
        "error": line.error,
        "result": position.result,
        "winning": winning_squares(position),
        "why_drawn": why_drawn(position) if position.result == "draw" else None,
        "must_pass": _must_pass(position),
        "passed": before is not None and _must_pass(before),
        "below": _side_below(game),
        "picture": game.draw(position.state),
        "options": [{"move": name, "hops": _hops(position, move.actions)} for name, move in options.items()],
        "last": _hops(before, before.options()[line.moves[-1]].actions) if before else [],
    }


def _readable_part(game: Game, text: str) -> tuple[Position, str | None]:
    """The position, or else the last one before its first bad move and what is wrong with that."""
    start, moves = game.read_position(text)

    def after(count: int) -> Position | None:
        try:
            return game.position(game.write_position(np.array(start, np.int64), moves[:count]))
        except UserError:
            return None

    try:
        return game.position(text), None
    except UserError as error:
        good = bisect_left(range(1, len(moves)), True, key=lambda count: after(count) is None)
        if (position := after(good)) is None:
            raise
        return position, str(error)


def _must_pass(position: Position) -> bool:
    """Whether the only move is on no square, and changes none."""
    game, moves = position.game, list(position.options().values())
    return (
        len(moves) == 1
        and game.gesture(position.state, moves[0].actions[0]).target is None
        and game.draw(moves[0].after).squares == game.draw(position.state).squares
    )


@cache
def _side_below(game: Game) -> int | None:
    """The side whose first moves all lie below the other's, in a game where each has its own end."""
    rows: dict[int, list[int]] = {}
    position = game.position()
    for _ in range(LONGEST_FIRST_TURN):
        if len(rows) == 2 or not (options := position.options()):
            break
        gestures = [game.gesture(position.state, move.actions[0]) for move in options.values()]
        rows[position.mover] = [place[0] for each in gestures if (place := each.source or each.target)]
        position = position.play(next(iter(options)))
    for side in (0, 1):
        if rows.get(side) and rows.get(1 - side) and min(rows[side]) > max(rows[1 - side]):
            return side
    return None


def _hops(position: Position, actions: Sequence[int]) -> list[Hop]:
    game, state, hops = position.game, position.state, []
    for count, action in enumerate(actions, 1):
        gesture, name = game.gesture(state, action), game.action_name(state, action)
        state = step(game, state[None], np.array([action]))[0][0]
        picture = game.draw(state) if count < len(actions) else None
        hops.append(Hop(action, name, gesture.source, gesture.target, picture))
    return hops
