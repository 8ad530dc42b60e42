"""Checking a game by its name or file."""

from sparring.checker.check import CheckReport, check_game
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.public import public


@public
def check(game: GameLike) -> CheckReport:
    """The faults that would spoil training, each with the shortest moves found that expose it.

    A game that does not load or compile raises UserError, at the user's own line.
    """
    return check_game(find_game(game))
