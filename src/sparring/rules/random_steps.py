"""A few random games, always the same ones, from which the default picture is worked out."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sparring.arrays import Cells, Ints, Mask, States
from sparring.compiled.failures import RuleError
from sparring.rules.batch import starts, step, view
from sparring.rules.chance import by_chance, random_play

if TYPE_CHECKING:
    from sparring.rules.contract import Game

GAMES, LONGEST_GAME, MOST_NUMBERS = 32, 200, 10_000_000


class Steps(NamedTuple):
    """Actions in the order of play. The last three fields have two rows: before each action, and after it."""

    actions: Ints
    games: Ints
    chosen: Mask
    """True for a player's action, and false for chance's."""
    states: States
    boards: Cells
    movers: Ints

    def next_turns(self) -> tuple[Ints, Ints]:
        """Players' steps, and for each the next one that the same player takes in the same game."""
        own = np.flatnonzero(self.chosen)
        own = own[np.lexsort((own, self.movers[0, own], self.games[own]))]
        now, later = own[:-1], own[1:]
        same = (self.games[now] == self.games[later]) & (self.movers[0, now] == self.movers[0, later])
        return now[same], later[same]


def random_steps(game: "Game") -> Steps:
    states, games, rng = starts(game, GAMES), np.arange(GAMES), np.random.default_rng(0)
    squares, size = game.cell_count - game.extra_cells, states.shape[1] + game.cell_count + game.actions
    none, no_boards = games[:0], np.empty((2, 0, squares), np.uint8)
    found = [Steps(none, none, none > 0, np.stack([states[:0]] * 2), no_boards, np.stack([none] * 2))]
    with suppress(RuleError):  # A board is still worth drawing for rules that fail somewhere else.
        seen = view(game, states)
        for _ in range(min(LONGEST_GAME, 4 + MOST_NUMBERS // (GAMES * size))):
            if not (going := seen.masks.any(axis=1)).any():
                break
            states, games = states[going], games[going]
            actions = random_play(game, states, seen.masks[going], rng)
            after = step(game, states, actions)[0]
            then = view(game, after)
            boards = np.stack([seen.cells[going], then.cells])[..., :squares]
            movers = np.stack([seen.movers[going], then.movers])
            chosen = ~by_chance(game, states)
            found.append(Steps(actions, games, chosen, np.stack([states, after]), boards, movers))
            states, seen = after, then
    fields = list(zip(*found, strict=True))
    return Steps._make(np.concatenate(field, axis=min(field[0].ndim - 1, 1)) for field in fields)
