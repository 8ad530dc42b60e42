"""Why a game ended, found from its rules and its picture alone, so that a user's own game gets it too."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from sparring.arrays import State
from sparring.rules.batch import starts, status, step, view
from sparring.rules.chance import random_play
from sparring.rules.contract import Game
from sparring.rules.position import Position
from sparring.rules.results import ONGOING

Place = tuple[int, int]
Shape = Callable[[set[Place], Place, int], list[Place]]
"""Given a player's pieces, the board's size and the player: the pieces that make the shape, if any do."""

SAMPLE_GAMES, LONGEST_SAMPLE, FEWEST_WINS = 48, 1000, 4
SIDEWAYS, RISING, FALLING = [(0, 1), (1, 0)], [(1, -1)], [(1, 1)]
LEAST_MOVE_LIMIT = 4


def _line(length: int, pieces: set[Place], size: Place, player: int) -> list[Place]:
    """Every piece that is in a straight row of `length`."""
    rows = (
        [(row + down * count, column + across * count) for count in range(length)]
        for (row, column), (down, across) in product(pieces, SIDEWAYS + RISING + FALLING)
    )
    return sorted({place for row in rows if pieces.issuperset(row) for place in row})


def _chain(ways: list[Place], first_axis: int, pieces: set[Place], size: Place, player: int) -> list[Place]:
    """The shortest chain between the player's two edges, as in Hex."""
    axis = (first_axis + player) % 2
    paths = deque([place] for place in sorted(pieces) if place[axis] == 0)
    unvisited = {place for place in pieces if place[axis] > 0}
    while paths:
        path = paths.popleft()
        if path[-1][axis] == size[axis] - 1:
            return path
        for (down, across), sign in product(ways, (1, -1)):
            if (place := (path[-1][0] + sign * down, path[-1][1] + sign * across)) in unvisited:
                unvisited.remove(place)
                paths.append([*path, place])
    return []


SHAPES: list[Shape] = [
    *(partial(_line, length) for length in range(3, 9)),
    *(
        partial(_chain, SIDEWAYS + diagonals, axis)
        for diagonals, axis in product(([], RISING, FALLING, RISING + FALLING), (0, 1))
    ),
]


def winning_squares(position: Position) -> list[Place]:
    """The line or chain that won, in a game that is won by making one."""
    winner = _outcome(position.game, position.state)
    shape = _winning_shape(position.game) if winner >= 0 else None
    return shape(*_pieces(position.game, position.state, winner)) if shape else []


def why_drawn(position: Position) -> str:
    game, picture = position.game, position.game.draw(position.state)
    if _outcome(game, position.state) == ONGOING:
        return f"The same position came up {game.repetitions_to_draw} times."
    if all(square.owner is not None or square.dark for row in picture.squares for square in row):
        unmet = "nobody has a winning line" if _winning_shape(game) else "neither side is ahead"
        return f"The board is full, and {unmet}."
    if limit := _move_limit(position):
        if limit == len(position.moves):
            return f"The game reached its limit of {limit} moves."
        return f"The game reached its limit of {limit} moves in a row with no progress."
    return "The game is over, and neither side is ahead."


def _move_limit(position: Position) -> int | None:
    """A count in the state that rises by one each move, if with a lower one the game would have gone on."""
    if (before := position.previous) is None:
        return None
    game, state = position.game, position.state
    for word in np.flatnonzero((state == before.state + 1) & (state >= LEAST_MOVE_LIMIT)):
        counts = [each.state[word] for each in position.history[-LEAST_MOVE_LIMIT:]]
        if (np.diff(counts) == 1).all():
            sooner = before.state
            sooner[word] -= 1
            move = Position(game, sooner).options().get(str(position.last_move))
            if move and _outcome(game, move.after) == ONGOING:
                return int(state[word])
    return None


@cache
def _winning_shape(game: Game) -> Shape | None:
    """The shape that the winners of random games have when they win, and did not have one action sooner."""
    wins = [
        (_pieces(game, before, who), _pieces(game, after, who)) for before, after, who in _random_wins(game)
    ]
    if len(wins) < FEWEST_WINS:
        return None
    fitting = (
        shape for shape in SHAPES if all(shape(*after) and not shape(*before) for before, after in wins)
    )
    return next(fitting, None)


def _random_wins(game: Game) -> Iterator[tuple[State, State, int]]:
    """The last two states and the winner of each random game that has one."""
    states, rng = starts(game, SAMPLE_GAMES), np.random.default_rng(0)
    for _ in range(LONGEST_SAMPLE):
        if not len(states):
            return
        after, outcomes = step(game, states, random_play(game, states, view(game, states).masks, rng))
        won = outcomes >= 0
        yield from zip(states[won], after[won], outcomes[won].tolist(), strict=True)
        states = after[outcomes == ONGOING]


def _pieces(game: Game, state: State, player: int) -> tuple[set[Place], Place, int]:
    """A Shape's arguments."""
    squares = game.draw(state).squares
    size = len(squares), len(squares[0])
    places = product(range(size[0]), range(size[1]))
    return {(row, column) for row, column in places if squares[row][column].owner == player}, size, player


def _outcome(game: Game, state: State) -> int:
    return int(status(game, state[None]).outcomes[0])
