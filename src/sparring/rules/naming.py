"""Telling a user which line of play is meant, in a game that may be broken."""

from contextlib import suppress

import numpy as np

from sparring.cancelling import current_scope
from sparring.compiled.failures import RuleError
from sparring.rules.batch import starts, status, step
from sparring.rules.chance import by_chance
from sparring.rules.contract import Game

MOST_MOVES_SHOWN = 200


def named_moves(game: Game, actions: list[int]) -> list[str]:
    """Actions from the start, in the game's notation as far as that works, and as numbers from there on."""
    names, named = [], 0
    with suppress(Exception):  # The game may be broken in any way.
        state = turn_start = starts(game, 1)
        for played, action in enumerate(actions, 1):
            unfinished = False
            with suppress(RuleError):  # A move that raises still has a name.
                state = step(game, state.copy(), np.array([action]))[0]
                unfinished = (
                    status(game, state.copy()).mid_turn[0] and not by_chance(game, turn_start.copy())[0]
                )
            if not unfinished:
                names.append(str(game.move_name(turn_start[0], actions[named:played])))
                turn_start, named = state, played
    current_scope().check()
    return names + [f"(action {action})" for action in actions[named:]]


def after(moves: list[str]) -> str:
    """Such as `after 1 2 3`, or `at the start`."""
    more = f" ... ({len(moves):,} moves)" if len(moves) > MOST_MOVES_SHOWN else ""
    return f"after {' '.join(moves[:MOST_MOVES_SHOWN])}{more}" if moves else "at the start"
