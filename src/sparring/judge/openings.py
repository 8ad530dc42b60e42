"""Distinct random openings, so that two deterministic players do not repeat one game."""

from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, State
from sparring.errors import UserError
from sparring.players.simple import Uniform
from sparring.players.turns import play_turn
from sparring.rules.batch import starts, status
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.results import ONGOING
from sparring.search.exact.null_window import new_table
from sparring.search.exact.solver import Solution

LONGEST = 500
LONGEST_BY_DEFAULT = 6
DECIDED_WITHIN = 6


class Openings(NamedTuple):
    size: int
    turns: list[Ints]
    """For each move of the openings, a row of actions for each opening."""


@lru_cache(maxsize=8)
def openings(game: Game, wanted: int, moves: int | None, seed: int) -> Openings:
    """Up to `wanted` openings of `moves` random moves, that lead to different unfinished positions.

    By default they are the shortest of which there are enough, without those that are quickly won by force.
    """
    if moves is not None:
        if not 0 <= moves <= LONGEST:
            raise UserError(f"--opening-moves must be from 0 to {LONGEST}, not {moves}.")
        if not (found := _drawn(game, wanted, moves, seed, undecided=False)).size:
            raise UserError(
                f"No random game of {game.name} lasted over {moves} moves. Lower --opening-moves."
            )
        return found
    best = Openings(1, [])
    for length in range(1, LONGEST_BY_DEFAULT + 1):
        if (found := _drawn(game, wanted, length, seed, undecided=True)).size == wanted:
            return found
        best = found if found.size > best.size else best
    return best


def _drawn(game: Game, wanted: int, moves: int, seed: int, undecided: bool) -> Openings:
    rng, chance = np.random.default_rng([seed, moves]), Uniform(game)
    states = starts(game, 2 * wanted + min(10 * wanted + 500, 20_000))  # Many to spare, for repeats.
    turns: list[Ints] = []
    for _ in range(moves):
        games = GameBatch(game, states)
        play_turn(chance, games, rng)
        alive = games.outcomes == ONGOING
        states, turns = games.states[alive], [earlier[alive] for earlier in (*turns, games.actions)]
        if not len(states):
            break
    distinct = {state.tobytes(): row for row, state in enumerate(states)}.values()
    movers, table = status(game, states).movers, new_table(1 << 16)

    def decided(state: State, mover: int) -> bool:
        solution = Solution(game, state, mover, table)
        for _ in solution.work(False, DECIDED_WITHIN, 0):
            pass
        return solution.winner is not None

    fair = (row for row in distinct if not (undecided and decided(states[row], int(movers[row]))))
    rows = list(islice(fair, wanted))
    return Openings(len(rows), [turn[rows] for turn in turns])
