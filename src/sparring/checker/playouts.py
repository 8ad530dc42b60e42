"""Random games that share their luck, so that a difference in their scores comes from where they began."""

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, State, States
from sparring.checker.sample import LONGEST_GAME
from sparring.compiled.jit import copy_row, kernel
from sparring.rules.batch import final_scores, nth_true
from sparring.rules.calls import Rules, choices, drawn_by_chance, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING

_DRAWS = np.random.default_rng(0).random(1 << 16)
_STRIDE = 1009


def played_out(game: Game, states: States, lucks: Ints) -> Doubles:
    """Each player's score in a random game from each state, or NaN. Equal `lucks` draw the same numbers."""
    ends, outcomes = states.copy(), np.empty(len(states), np.int64)
    spares = np.empty(game.actions, np.bool_), np.empty(states.shape[1], np.int64)
    _play_out(game.rules, ends, _STRIDE * lucks, _DRAWS, outcomes, *spares)
    return final_scores(game, ends, outcomes)


@kernel
def _play_out(
    rules: Rules, states: States, firsts: Ints, draws: Doubles, outcomes: Ints, mask: Mask, spare: State
) -> None:
    for row in range(len(states)):
        state = states[row]
        for depth in range(LONGEST_GAME):
            outcomes[row] = outcome(rules, state)
            if outcomes[row] != ONGOING:
                break
            draw = draws[(firsts[row] + depth) % len(draws)]
            action = drawn_by_chance(rules, state, draw)
            if action < 0:
                action = nth_true(mask, int(draw * choices(rules, state, mask)))
            play(rules, state, action, spare)
            copy_row(spare, state)
