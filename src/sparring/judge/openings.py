"""Distinct random openings, so that two deterministic players do not repeat one game."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.players.dice import Dice
from sparring.players.simple import Uniform
from sparring.players.turns import play_turn, roll_on
from sparring.rules.batch import has_a_choice_left, starts, status
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.results import DRAW, ONGOING
from sparring.search.exact.solver import Solution
from sparring.search.exact.transpositions import new_table

LONGEST = 500
LONGEST_BY_DEFAULT = 6
DECIDED_WITHIN = 6
NODES_AN_OPENING = 1000  # A forced win that takes more to find is unlikely to settle a match.


class Openings(NamedTuple):
    size: int
    turns: list[Ints]
    """For each move of the openings, a row of actions for each opening."""


@lru_cache(maxsize=8)
def openings(game: Game, wanted: int, moves: int | None, seed: int) -> Openings:
    """Up to `wanted` openings of `moves` random moves, that lead to different unfinished positions.

    By default they are the shortest of which there are enough, without those that are quickly won by force.
    With chance they keep the rolls between the moves, and positions recur as often as chance has it.
    """
    if moves is not None:
        if not 0 <= moves <= LONGEST:
            raise UserError(f"--opening-moves must be from 0 to {LONGEST}, not {moves}.")
        if not moves:
            return Openings(1, [])
        if game.hidden:
            raise UserError(
                f"{game.name} takes no --opening-moves: players read what is hidden from each other's moves, "
                "and random moves would mislead them."
            )
        states, turns = next(islice(_random_games(game, wanted, seed), moves, None))
        rows = list(range(len(states))) if kind_of(game).has_chance else _distinct(states)
        if not (rows := rows[:wanted]):
            raise UserError(
                f"No random game of {game.name} lasted over {moves} moves. Lower --opening-moves."
            )
        return Openings(len(rows), [turn[rows] for turn in turns])
    too_few = []
    for states, turns in islice(_random_games(game, wanted, seed), 1, LONGEST_BY_DEFAULT + 1):
        rows = _distinct(states)
        # A length with too few is searched only if no length has enough.
        if len(rows) >= wanted and len(rows := _undecided(game, states, rows, wanted)) == wanted:
            return Openings(wanted, [turn[rows] for turn in turns])
        too_few.append((states, turns, rows))
    best = Openings(1, [])
    for states, turns, rows in too_few:
        if len(rows := _undecided(game, states, rows, wanted)) > best.size:
            best = Openings(len(rows), [turn[rows] for turn in turns])
    return best


def _random_games(game: Game, wanted: int, seed: int) -> Iterator[tuple[States, list[Ints]]]:
    """The unfinished games after 0, 1, 2 and more moves, with the turns that led there."""
    rng, uniform = np.random.default_rng(seed), Uniform(game)
    states = starts(game, 2 * wanted + min(10 * wanted + 500, 20_000))  # Many to spare, for repeats.
    turns: list[Ints] = []
    while True:
        yield states, turns
        if len(states):
            games = GameBatch(game, states)
            if kind_of(game).has_chance:
                games.outcomes[roll_on(games, Dice(np.arange(len(states)), rng))] = DRAW
            if len(games.ongoing):
                play_turn(uniform, games, rng)
            alive = games.outcomes == ONGOING
            states, turns = games.states[alive], [earlier[alive] for earlier in (*turns, games.actions)]


def _distinct(states: States) -> list[int]:
    return list({state.tobytes(): row for row, state in enumerate(states)}.values())


def _undecided(game: Game, states: States, rows: list[int], wanted: int) -> list[int]:
    """The first `wanted` of `rows` in which a short search finds no forced win. It counts work, not time."""
    if not kind_of(game).is_classic:  # The search is for wins between two players.
        return list(compress(rows, has_a_choice_left(game, states[rows])))[:wanted]
    movers, table, fair = status(game, states).movers, new_table(1 << 16), []
    rows = rows[: 4 * wanted + 100]
    for row in compress(rows, has_a_choice_left(game, states[rows])):
        solution = Solution(game, states[row], int(movers[row]), table)
        for _ in chain.from_iterable(map(solution.prove_within, range(2, DECIDED_WITHIN + 1, 2))):
            if solution.nodes >= NODES_AN_OPENING:
                break
        if solution.winner is None:
            fair.append(row)
        if len(fair) == wanted:
            break
    return fair
