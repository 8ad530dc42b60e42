"""Judging every move of recorded games, and writing the judgements into the records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparring.errors import UserError
from sparring.judge.opinions import PositionEvaluation, evaluate_positions
from sparring.judge.solve import move_scores, position_in, position_scores, score_before, verdict_of
from sparring.players.base import Player
from sparring.records.record import GameRecord
from sparring.rules.kinds import kind_of
from sparring.rules.position import Position
from sparring.search.exact.sources import Effort
from sparring.tasks import Progress

# Of the range of scores. Dice leave the result open, so even a bad move there loses little.
BLUNDER_SHARE, BLUNDER_SHARE_WITH_CHANCE = 0.25, 0.05
GAMES_A_BATCH = 16
CHEAP = Effort(nodes=10_000)


@dataclass(frozen=True)
class JudgedMove:
    """Values are for the side that moved, in the game's units. What is not estimated or known is None."""

    move: str
    side: str
    best_move: str
    probability: float | None = None
    value: float | None = None
    best_value: float | None = None
    exact_before: str | None = None
    exact_after: str | None = None
    blunder: bool = False
    mark: str = ""
    """`??` for a blunder, `?` for a loss of half as much, or nothing."""
    by_chance: bool = False
    """Whether chance made the move. It is then not judged."""


@dataclass(frozen=True)
class JudgedGame:
    number: int
    tags: dict[str, str]
    start: str
    turns_skipped: int
    """1 if the first move is the second player's, which ends a numbered pair; else 0."""
    moves: list[JudgedMove]
    error: str | None
    suggestion: str | None
    """The player's move, where the record is a position to play from and has no moves."""


@dataclass(frozen=True)
class Review:
    """A player's judgement of a file of games."""

    player: str
    game: str
    blunders: int
    """How many moves were marked `??`."""
    games: list[JudgedGame]
    """Each game, with a value and a mark for each of its `moves`."""
    is_classic: bool = True
    """Whether the game has two players, and no chance, scores or hidden information."""


def review_games(
    player: Player,
    records: Sequence[GameRecord],
    blunder: float | None = None,
    exact: bool = True,
    progress: Progress | None = None,
    *,
    effort: Effort | None = None,
) -> Review:
    """Judge each move by exact values where they come cheaply, and else by the player's.

    A blunder worsens the exact value, or is worth at least `blunder` less than the player's choice.
    Both values are from before any roll that follows, so luck is never a mistake.
    With `effort`, the solver tries that hard on every position, even before one that it could not solve.
    """
    kind = kind_of(player.game)
    widest = kind.highest - kind.lowest
    if blunder is None:
        blunder = widest * (BLUNDER_SHARE_WITH_CHANCE if kind.has_chance else BLUNDER_SHARE)
    if not 0 < blunder <= widest:
        raise UserError(f"--blunder must be above 0 and at most {widest:g}, not {blunder:g}.")
    games, exact = [], exact and kind.is_classic
    for first in range(0, len(records), GAMES_A_BATCH):
        if progress:
            progress("Judging games", first / len(records))
        batch = records[first : first + GAMES_A_BATCH]
        histories = [_history(player, record) for record in batch]
        turns = [position for history in histories for position in history[:-1] if not position.is_chance]
        found = iter(evaluate_positions(player, turns))
        scores: list[list[int | None]] = [[None] * len(history) for history in histories]
        if exact and effort:
            scores = [position_scores(history, effort, None) for history in histories]
        elif exact:
            _solve_from_the_end(histories, scores, progress)
        for record, history, known in zip(batch, histories, scores, strict=True):
            moves = []
            for index, move in enumerate(record.moves):
                if history[index].is_chance:
                    moves.append(
                        JudgedMove(move, player.game.sides[history[index].mover], move, by_chance=True)
                    )
                    continue
                before, after = known[index], score_before(history[index + 1], known[index + 1])
                moves.append(
                    _judged(history[index], move, next(found), before, after, blunder, effort or CHEAP)
                )
            games.append(_judged_game(player, record, moves))
    blunders = sum(move.blunder for game in games for move in game.moves)
    return Review(player.name, player.game.name, blunders, games, kind.is_classic)


def annotated(records: Sequence[GameRecord], review: Review) -> list[GameRecord]:
    """Copies of the records with marks and comments on the bad moves. Their own are kept."""
    copies = []
    for record, game in zip(records, review.games, strict=True):
        comments, marks = dict(record.comments), dict(record.marks)
        for index, move in enumerate(game.moves):
            if move.mark:
                earlier = f"Was marked {marks[index]}." if marks.get(index, move.mark) != move.mark else ""
                comments[index] = " ".join(filter(None, (comments.get(index), remark(move), earlier)))
                marks[index] = move.mark
        copies.append(
            replace(record, tags={"Annotator": review.player, **record.tags}, comments=comments, marks=marks)
        )
    return copies


def remark(move: JudgedMove) -> str:
    """Why a move is marked."""
    if move.exact_before and move.exact_after:
        better = f" {move.best_move} keeps it." if move.best_move != move.move else ""
        return f"Turns a {move.exact_before} into a {move.exact_after}.{better}"
    return f"Worth {move.value:+z.2f}, where {move.best_move} is worth {move.best_value:+z.2f}."


def _judged_game(player: Player, record: GameRecord, moves: list[JudgedMove]) -> JudgedGame:
    is_problem = not (record.moves or record.error or record.start.result or record.start.is_chance)
    suggestion = player.choose(record.start, seed=0) if is_problem else None
    return JudgedGame(
        record.number, record.tags, record.start.text, record.turns_skipped, moves, record.error, suggestion
    )


def _history(player: Player, record: GameRecord) -> list[Position]:
    """The position before each move, then the last. Draws that nobody claimed are played on."""
    if not record.moves:
        return [player.game.position()]
    position_in(player.game, record.start)
    return record.positions()


def _solve_from_the_end(
    histories: list[list[Position]], scores: list[list[int | None]], progress: Progress | None
) -> None:
    """Fill in `scores`, back to the first position of each game that is not solved cheaply."""

    def on_tables(label: str, done: float) -> None:
        """Building endgame tables is worth showing; each small solve would only make the bar jump."""
        if progress and not label.startswith("Solving"):
            progress(label, done)

    games, back = [index for index, history in enumerate(histories) if len(history) > 1], 1
    while games:
        found = position_scores([histories[index][-back] for index in games], CHEAP, on_tables)
        for index, score in zip(games, found, strict=True):
            scores[index][-back] = score
        games = [
            index for index in games if scores[index][-back] is not None and len(histories[index]) > back
        ]
        back += 1


def _judged(
    position: Position,
    move: str,
    evaluation: PositionEvaluation,
    before: int | None,
    after: int | None,
    blunder: float,
    effort: Effort,
) -> JudgedMove:
    best, value = evaluation.choice, evaluation.values.get(move)
    if before is not None and after is not None:
        mark = "??" if np.sign(after) < np.sign(before) else ""
        if mark:  # The player's own choice may be no better.
            scores = move_scores(position, effort, None)
            keeping = [m for m, s in scores.items() if s is not None and np.sign(s) == np.sign(before)]
            best = best if best in keeping else next(iter(keeping), move)
    else:
        before = after = None
        loss = 0.0 if value is None else evaluation.values.get(best, value) - value
        mark = "??" if loss >= blunder else "?" if loss >= blunder / 2 else ""
    return JudgedMove(
        move=move,
        side=position.game.sides[position.mover],
        best_move=best,
        probability=evaluation.probabilities.get(move),
        value=value,
        best_value=evaluation.values.get(best),
        exact_before=None if before is None else verdict_of(before).value,
        exact_after=None if after is None else verdict_of(after).value,
        blunder=mark == "??",
        mark=mark,
    )
