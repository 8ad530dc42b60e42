"""Looking positions up in a game's endgame tables, from a user's program."""

from sparring.arrays import Ints, Mask, States
from sparring.rules.contract import Game
from sparring.search.exact.endgame_tables import table_scores
from sparring.search.scores import PUBLIC_WIN, WIN, rescaled
from sparring.tasks import Progress


def endgame_scores(game: Game, states: States, progress: Progress | None = None) -> tuple[Ints, Mask]:
    """Each mover's score, 0 or +-(1000 - n) for a win or loss in n turns, and whether it is known."""
    scores, known = table_scores(game, states, progress)
    return rescaled(scores, WIN, PUBLIC_WIN), known
