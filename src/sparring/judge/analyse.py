"""What a player thinks of a position, or of every move in a file of games."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from sparring.errors import UserError
from sparring.files import PathName, fresh_path, user_path
from sparring.games import GameLike
from sparring.judge.opinions import evaluate_positions
from sparring.judge.review import Review, annotated, review_games
from sparring.judge.solve import Verdict, move_scores, position_in, position_scores, verdict_of
from sparring.nets import NetLike
from sparring.players import PlayerLike, is_built_in
from sparring.players import player as find_player
from sparring.players.base import Player
from sparring.public import public
from sparring.records.games import read_games, write_games
from sparring.rules.kinds import kind_of
from sparring.rules.position import Position
from sparring.search.exact.sources import Effort
from sparring.tasks import Progress

CHEAP = Effort(nodes=100_000, distances=True)


@dataclass(frozen=True)
class MoveAnalysis:
    move: str
    probability: float | None
    value: float | None
    exact: Verdict | None


@dataclass(frozen=True)
class Analysis:
    """What a player thinks of one position. What it does not estimate, or is not known, is None."""

    player: str
    game: str
    position: str
    mover: str
    result: str | None
    best_move: str | None
    value: float | None
    """The score that the player to move can expect. Without `scores`, -1 is a sure loss and 1 a sure win."""
    entropy: float | None
    exact: Verdict | None
    """The position's `value` and `turns_left` under perfect play, where they are quick to find."""
    line: list[str]
    """The moves that a search expects."""
    moves: list[MoveAnalysis]
    """The `probability`, `value` and `exact` result of each legal move."""
    chances: dict[str, float] = field(default_factory=dict)
    """Where chance decides, the probability of each of its moves. There are then no `moves`."""
    scores: tuple[float, ...] | None = None
    """What a finished game pays each player."""


@public
def analyse(
    player: PlayerLike,
    position_or_file: Position | PathName = "",
    game: GameLike | None = None,
    *,
    out: PathName | None = None,
    blunder: float | None = None,
    exact: bool = True,
    net: NetLike | None = None,
    progress: Progress | None = None,
) -> Analysis | Review:
    """Ask a player about a position, or have it judge every move in a file of games.

    A position gives an `Analysis`, and a file gives a `Review`. A move that loses at least `blunder` of value
    is marked `??`. By default that is 0.5 where a win is 1 and a loss -1, or 0.1 with chance, and in
    proportion for other scores. With `exact`, the solver is used wherever it is quick. `out` names a new file
    for the annotated games.
    """
    subject = position_or_file
    if isinstance(subject, Position):
        game = game or subject.game
    elif isinstance(subject, os.PathLike) or names_a_file(subject):
        subject = Path(subject)
    if not isinstance(subject, Path):
        judge = find_player(player, game, progress, net=net)
        if out is not None:
            raise UserError("--out writes annotated games, so it needs a file of games and not a position.")
        return analyse_position(judge, position_in(judge.game, subject), exact, progress)
    path = None if out is None else fresh_path(out)
    if game is not None or not is_built_in(player):  # Otherwise the file says which game it is.
        player = find_player(player, game, progress, net=net)
        game = player.game
    if not (records := read_games(subject, game)):
        raise UserError(f"There are no games in {subject}.")
    judge = find_player(player, game or records[0].game, progress)
    if all(record.error and not record.moves for record in records):
        raise UserError(f"No game in {subject} could be read as {judge.game.name}. {records[0].error}")
    review = review_games(judge, records, blunder, exact, progress)
    if path:
        write_games(path, annotated(records, review))
    return review


def names_a_file(text: str) -> bool:
    """Whether it is a file's name rather than a position: the file is there, or the name has a suffix."""
    exists = os.path.exists(user_path(text))  # noqa: PTH110 (pathlib refuses a position that is too long a name)
    suffix = re.search(r"\.(?![xorybw]+$)[a-z]{3,4}$", text, re.IGNORECASE)  # A board may end in .xox
    return bool(text and (exists or suffix))


@public
def analyse_position(
    player: Player, position: Position, exact: bool = True, progress: Progress | None = None
) -> Analysis:
    """With `exact`, it adds the verdicts that a solver or the endgame tables give in a moment."""
    evaluation = None if position.result or position.is_chance else evaluate_positions(player, [position])[0]
    exact = exact and kind_of(player.game).is_classic
    score = position_scores([position], CHEAP, progress)[0] if exact else None
    scores = {} if score is None else move_scores(position, CHEAP, progress)

    def known(score: int | None) -> Verdict | None:
        return None if score is None else verdict_of(score)

    moves = [
        MoveAnalysis(
            move, evaluation.probabilities.get(move), evaluation.values.get(move), known(scores.get(move))
        )
        for move in position.legal_moves()
        if evaluation
    ]
    return Analysis(
        player=player.name,
        game=player.game.name,
        position=position.text,
        mover=player.game.sides[position.mover],
        result=position.result,
        best_move=evaluation.choice if evaluation else None,
        value=evaluation.value if evaluation else None,
        entropy=evaluation.entropy if evaluation else None,
        exact=known(score),
        line=evaluation.line if evaluation else [],
        moves=moves,
        chances=position.chances(),
        scores=position.scores,
    )
