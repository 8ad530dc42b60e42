"""How a position stands, in the words that the terminal, notebooks and the browser share."""

from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.position import OUTCOMES, Position

A_DRAW = "A draw"


def winner_of(position: Position) -> int | None:
    return None if position.result in (None, "draw") else OUTCOMES[position.result]


def no_winner(game: Game) -> str:
    """An ending with no winner is a draw only between players whose scores say no more."""
    return "Game over" if game.players == 1 or kind_of(game).has_scores else A_DRAW


def whose_move(position: Position) -> str:
    return f"{'Chance' if position.is_chance else position.game.sides[position.mover]} to move"


def scores_text(position: Position) -> str:
    """A sentence, for a finished game that has scores of its own."""
    game, scores = position.game, position.scores
    if scores is None or not kind_of(game).has_scores:
        return ""
    if game.players == 1:
        return f"Score: {scores[0]:zg}."
    return (
        f"Scores: {', '.join(f'{side} {score:zg}' for side, score in zip(game.sides, scores, strict=True))}."
    )
