"""Positions as the page draws them. The page knows no rules: all that it needs is here."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sparring.errors import UserError
from sparring.judge.wording import A_DRAW, no_winner
from sparring.records.record import played_on
from sparring.rules.batch import after_actions, status, step
from sparring.rules.contract import Game
from sparring.rules.gestures import shown_gesture, shown_picture
from sparring.rules.kinds import kind_of
from sparring.rules.picture import Picture
from sparring.rules.position import Move, Position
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
    move: str | None = None
    """From `next_hops`, the move that it completes."""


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

    def then(self, position: Position) -> "Line":
        """The game with the moves that led on from its last position to this one."""
        added = position.history[len(self.last.history) :]
        return Line([*self.positions, *added], [*self.moves, *(str(each.last_move) for each in added)])

    @property
    def last(self) -> Position:
        return self.positions[-1]


def board(line: Line) -> dict[str, Any]:
    position, game, before = line.last, line.last.game, line.last.previous
    options, is_a_draw = position.options(), position.result == "draw" and no_winner(game) == A_DRAW
    return blank_board(game) | {
        "position": position.text,
        "start": line.positions[0].text,
        "moves": line.moves,
        "movers": [each.mover for each in line.positions],
        "by_chance": [each.is_chance for each in line.positions],
        "error": line.error,
        "result": position.result,
        "scores": position.scores,
        "winning": winning_squares(position),
        "why_drawn": why_drawn(position) if is_a_draw else None,
        "must_pass": _must_pass(position),
        "passed": before is not None and _must_pass(before),
        "picture": shown_picture(game, position.state),
        "options": options_of(position, options),
        "first_hops": next_hops(position, []) if _takes_any_order(position) else None,
        "last": _hops(before, before.options()[line.moves[-1]].actions) if before else [],
    }


def blank_board(game: Game) -> dict[str, Any]:
    """A board with nothing of any position on it."""
    return {
        "game": game.name,
        "sides": game.sides,
        "kind": kind_of(game)._asdict(),
        "below": _side_below(game),
        **dict.fromkeys(("position", "start"), ""),
        **dict.fromkeys(("error", "result", "scores", "why_drawn")),
        **dict.fromkeys(("must_pass", "passed"), False),
        **dict.fromkeys(("winning", "last"), ()),
    }


def options_of(position: Position, moves: Mapping[str, Move]) -> list[dict[str, Any]]:
    return [{"move": name, "hops": _hops(position, move.actions)} for name, move in moves.items()]


def next_hops(position: Position, begun: Sequence[int]) -> list[Hop]:
    """Each way to go on with a move. Where actions come in any order, there are too many to list ahead."""
    game, state = position.game, position.state
    if not _takes_any_order(position):
        raise UserError("This position has no move that is played a step at a time.")
    for action in begun:
        _, actions, children, _ = after_actions(game, state[None])
        if not len(unfinished := children[(actions == action) & status(game, children).mid_turn]):
            raise UserError("No legal move begins with these actions and goes on.")
        state = unfinished[0]
    _, actions, children, _ = after_actions(game, state[None])
    hops = []
    for action, child, goes_on in zip(
        actions.tolist(), children, status(game, children).mid_turn, strict=True
    ):
        gesture, picture = game.gesture(state, action), game.draw(child) if goes_on else None
        move = None if goes_on else game.move_name(position.state, (*begun, action))
        hops.append(
            Hop(action, game.action_name(state, action), gesture.source, gesture.target, picture, move)
        )
    return hops


def _takes_any_order(position: Position) -> bool:
    return position.game.merges_moves and not (position.game.hidden or position.is_chance or position.result)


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
    """Whether the only move is on no square, changes none, and hands the turn on."""
    game, moves = position.game, list(position.options().values())
    return (
        len(moves) == 1
        and not (game.hidden or position.is_chance)
        and Position(game, moves[0].after).mover != position.mover
        and game.gesture(position.state, moves[0].actions[0]).target is None
        and game.draw(moves[0].after).squares == game.draw(position.state).squares
    )


@cache
def _side_below(game: Game) -> int | None:
    """The side whose first moves all lie below the other's, in a game where each has its own end."""
    rows: dict[int, list[int]] = {}
    position = game.position()
    if shown_picture(game, position.state).style == "triangles":
        return 0
    for _ in range(LONGEST_FIRST_TURN if game.players == 2 and not game.hidden else 0):
        position = position.roll(0)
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
    pictured = 0 if _takes_any_order(position) else len(actions)
    for count, action in enumerate(actions, 1):
        gesture, name = shown_gesture(game, state, action), game.action_name(state, action)
        state = step(game, state[None], np.array([action]))[0][0]
        picture = shown_picture(game, state) if count < pictured else None
        hops.append(Hop(action, name, gesture.source, gesture.target, picture))
    return hops
