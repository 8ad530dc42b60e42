"""Checking a game by its name or file."""

from sparring.checker.check import CheckReport, Fault, check_game
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.public import public
from sparring.rules.declarations import VaryingStart
from sparring.tasks import Progress


@public
def check(game: GameLike, *, progress: Progress | None = None) -> CheckReport:
    """Test a game's rules for faults that would spoil training, and time each rule.

    Each fault comes with the shortest list of moves that was found to show it. A game that does not load
    raises `UserError`, which names the line of your file.
    """
    try:
        return check_game(find_game(game), progress=progress)
    except VaryingStart as error:
        return CheckReport(error.name, False, [Fault("random-start", str(error), [])])
