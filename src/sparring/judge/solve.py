"""The exact value of one position, and of its moves."""

from dataclasses import dataclass
from math import inf
from time import perf_counter

import numpy as np

from sparring.arrays import Doubles
from sparring.errors import UserError
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.public import public
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.rules.position import Position, stack
from sparring.search.exact.expectations import Expectations, expectations
from sparring.search.exact.sources import Effort, Unsolved, exact_scores
from sparring.search.scores import VERDICTS, backed_up, turns_left
from sparring.tasks import Progress

SECONDS = 60.0


@dataclass(frozen=True)
class Verdict:
    value: str
    """`win`, `draw` or `loss` for the mover, or `unknown`."""
    turns_left: int | None = None
    """Of either player, until a won or lost game ends under best play. None if that was not found."""


UNKNOWN = Verdict("unknown")


@dataclass(frozen=True)
class Solved:
    """The result of a position when both sides play perfectly."""

    game: str
    position: str
    mover: str
    value: str
    """`win`, `draw` or `loss` for the player to move, or `unknown`."""
    result: str
    """The winner: `first`, `second`, `draw` or `unknown`."""
    turns_left: int | None
    """How many turns are left in a won game, counting both players', or None if that is not known."""
    best_moves: list[str]
    """The moves that are proven best: the fastest wins, the draws, or the slowest losses."""
    moves: dict[str, Verdict]
    """The `value` and `turns_left` of each legal move."""
    seconds: float


@dataclass(frozen=True)
class Expectation:
    value: float
    """The expected score of the player who was to move."""
    scores: list[float]
    """Each player's expected score."""
    win_chances: list[float] | None
    """Each player's chance of winning. It is None in a game that has scores of its own."""


@dataclass(frozen=True)
class Expected:
    """What a position is worth under best play, in a game with chance, scores, or other than two players."""

    game: str
    position: str
    mover: str
    value: float
    """The expected score of the player to move."""
    scores: list[float]
    """Each player's expected score."""
    win_chances: list[float] | None
    """Each player's chance of winning. It is None in a game that has scores of its own."""
    best_moves: list[str]
    """The moves with the best `value`. There are none where chance is to move."""
    moves: dict[str, Expectation]
    """The `value`, `scores` and `win_chances` after each move that the player or chance can make."""
    seconds: float


@public
def solve(
    game: GameLike, position: Position | str = "", seconds: float = SECONDS, progress: Progress | None = None
) -> Solved | Expected:
    """Find who wins a position under perfect play. What is not proven in `seconds` is `unknown`.

    A game with chance, scores, or other than two players gives expected scores, as an `Expected`. If those
    cannot be found, a `UserError` says why.
    """
    rules, effort = find_game(game), Effort(seconds, distances=True)
    refuse_hidden(rules, "The solver", "`sparring grade` measures how far a player is from best play.")
    root = position_in(rules, position)
    if not kind_of(rules).is_classic:
        return _expected(root, Effort(seconds, insist=True), progress)
    position_scores([root], Effort(seconds=0.001), progress)  # Compiling and building tables are not timed.
    start = perf_counter()
    (score,) = position_scores([root], effort, progress)
    spent, moves = perf_counter() - start, dict.fromkeys(root.legal_moves())
    if score is not None and moves and spent < seconds:
        # A bad move can be far harder to solve than the position, so the moves get a like time and no more.
        each = min(max(2 * spent, 0.5), (seconds - spent) / len(moves))
        moves = move_scores(root, Effort(each, distances=True), progress)
    verdict = verdict_of(score)
    winner = {"win": root.mover, "loss": 1 - root.mover}.get(verdict.value)
    return Solved(
        game=rules.name,
        position=root.text,
        mover=rules.sides[root.mover],
        value=verdict.value,
        result=verdict.value if winner is None else ("first", "second")[winner],
        turns_left=verdict.turns_left,
        best_moves=[move for move, found in moves.items() if _as_good(found, score)],
        moves={move: verdict_of(found) for move, found in moves.items()},
        seconds=perf_counter() - start,
    )


def _expected(root: Position, effort: Effort, progress: Progress | None) -> Expected:
    game, after = root.game, root.children()
    position_expectations([root], Effort(nodes=1), None)  # Compiling is not timed.
    start, mover = perf_counter(), root.mover
    try:
        found = position_expectations([root, *after.values()], effort, progress)
    except Unsolved as error:
        raise Unsolved(f"{error} Raise --seconds to go on.") if error.is_for_time else error from None
    own, *others = (_expectation(game, mover, row) for row in found.values)
    moves = dict(zip(after, others, strict=True))
    good_enough = inf if root.is_chance else own.value - found.ties[0]
    return Expected(
        game.name,
        root.text,
        game.sides[mover],
        own.value,
        own.scores,
        own.win_chances,
        best_moves=[move for move, worth in moves.items() if worth.value >= good_enough],
        moves=moves,
        seconds=perf_counter() - start,
    )


def _expectation(game: Game, mover: int, values: Doubles) -> Expectation:
    scores = values[: game.players].round(12) + 0.0  # No 1.0000000000000002, and no -0.0.
    # A win pays 1, a loss -1, and a game that nobody wins 0.
    wins = None if kind_of(game).has_scores else ((scores + 1 - values[-1]) / 2).round(12).clip(0, 1).tolist()
    return Expectation(float(scores[mover]), scores.tolist(), wins)


def position_expectations(
    positions: list[Position], effort: Effort, progress: Progress | None
) -> Expectations:
    """Like `position_scores`, for a game that is not classic."""
    game = positions[0].game
    found = expectations(game, stack(positions), effort, progress)
    for row, position in enumerate(positions):
        if position.result == "draw":
            found.values[row, -1] = 1
            found.values[row, : game.players], found.lengths[row] = position.scores, 0
    return found


def position_in(game: Game, position: Position | str) -> Position:
    if isinstance(position, str):
        return game.position(position)
    if position.game.name != game.name:
        raise UserError(f"This is a position of {position.game.name}, not of {game.name}.")
    return position


def position_scores(positions: list[Position], effort: Effort, progress: Progress | None) -> list[int | None]:
    """Each mover's score, or None. Of the way to a position, only a draw that it has already made counts."""
    scores: list[int | None] = [0] * len(positions)
    if rows := [row for row, position in enumerate(positions) if position.result != "draw"]:
        found = exact_scores(positions[0].game, stack([positions[row] for row in rows]), effort, progress)
        for row, score, known in zip(rows, *(part.tolist() for part in found), strict=True):
            scores[row] = score if known else None
    return scores


def move_scores(position: Position, effort: Effort, progress: Progress | None) -> dict[str, int | None]:
    """Each legal move's score for its player."""
    after = position.children()
    found = position_scores(list(after.values()), effort, progress)
    return dict(zip(after, map(score_before, after.values(), found), strict=True))


def score_before(after: Position, score: int | None) -> int | None:
    """The score of the move that led to `after`, for the player who made it."""
    if score is None or after.previous is None:
        return None
    viewer, _, mid_turn = status(after.game, after.previous.state[None])
    return int(backed_up(viewer, mid_turn, np.array([after.mover]), np.array([score]))[0])


def verdict_of(score: int | None) -> Verdict:
    return UNKNOWN if score is None else Verdict(VERDICTS[int(np.sign(score))], turns_left(score))


def _as_good(move: int | None, root: int | None) -> bool:
    if move is None or root is None:
        return False
    return move == root if turns_left(root) else bool(np.sign(move) == np.sign(root))
