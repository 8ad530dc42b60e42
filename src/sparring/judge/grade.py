"""Counting a player's mistakes: moves that worsen the exact result, or the expected score."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from statistics import fmean

import numpy as np

from sparring.arrays import Doubles, Ints, States
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike
from sparring.judge.exams import Exam, choices_exam, default_exam, file_exam
from sparring.judge.exploitability import Exploitability, exploitability
from sparring.nets import NetLike
from sparring.players import PlayerLike
from sparring.players import player as find_player
from sparring.players.base import Player, check_seed
from sparring.players.turns import play_turn
from sparring.public import public
from sparring.records.positions import UNKNOWN, read_positions
from sparring.rules.batch import status
from sparring.rules.chance import by_chance
from sparring.rules.game_batch import NO_ACTION, GameBatch
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.search.exact.expectations import expectations
from sparring.search.exact.sources import Effort, Unsolved, exact_scores
from sparring.search.scores import backed_up
from sparring.tasks import Progress

SECONDS = 30.0
POSITIONS_A_BATCH = 1000


@dataclass(frozen=True)
class ExamResult:
    name: str
    positions: int
    mistakes: int
    mistake_rate: float
    mean_loss: float
    """The expected score that a move throws away, on average."""
    headings: tuple[str, ...]
    """Lines on top of the file that were not read as positions."""
    wins_to_draws: int | None = None
    """Like the next two, it is None where values are expected scores."""
    wins_to_losses: int | None = None
    draws_to_losses: int | None = None


@dataclass(frozen=True)
class Grade:
    """How many mistakes a player made."""

    player: str
    game: str
    mean_mistake_rate: float
    """The mean of the files' mistake rates, whatever their sizes."""
    mean_loss: float
    """The expected score that a move throws away, in the game's own units: the mean of the files' means."""
    positions: int
    files: list[ExamResult]
    """The counts for each file, or each group of the built-in exam."""


@public
def grade(
    player: PlayerLike,
    files: PathName | Iterable[PathName] = (),
    game: GameLike | None = None,
    *,
    seconds: float = SECONDS,
    seed: int = 0,
    net: NetLike | None = None,
    progress: Progress | None = None,
) -> Grade | Exploitability:
    """Count how often a player's move throws away a win or a draw, or some of its expected score.

    `files` are files of positions, or folders of them. With none, the game's own exam is used. Where a file
    does not give an exact value, the solver gets `seconds` to find it. A hidden game has no such values, so
    there the result is that of `exploitability`.
    """
    check_seed(seed)
    effort, graded = Effort(seconds, insist=True), find_player(player, game, progress, net=net)
    names = [files] if isinstance(files, str | PathLike) else files
    if graded.game.hidden:
        if list(names):
            refuse_hidden(graded.game, "Grading on positions", "Give no files, to get its exploitability.")
        return exploitability(graded)
    paths = [path for name in names for path in _files_at(user_path(name))]
    exams = [file_exam(str(path), graded.game, read_positions(path, graded.game)) for path in paths]
    if not exams:
        is_classic = kind_of(graded.game).is_classic
        exams = [default_exam(graded.game, progress) if is_classic else choices_exam(graded.game, seconds)]
    results = [_grade_exam(graded, exam, effort, seed, progress) for exam in exams]
    rate, loss = fmean(part.mistake_rate for part in results), fmean(part.mean_loss for part in results)
    return Grade(graded.name, graded.game.name, rate, loss, sum(part.positions for part in results), results)


def mistake_rate(player: Player, exam: Exam) -> float:
    """On an exam that gives each action's value, this costs no more than the player's moves."""
    return _grade_exam(player, exam, Effort(SECONDS, insist=True), 0, None).mistake_rate


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith(".")):
        return found
    raise UserError(f"There are no files in {path}.")


def _grade_exam(
    player: Player, exam: Exam, effort: Effort, seed: int, progress: Progress | None
) -> ExamResult:
    rng, count = np.random.default_rng(seed), len(exam.states)
    is_classic, (before, after) = kind_of(exam.game).is_classic, np.empty((2, count))
    around_moves = _values_around_moves if is_classic else _expectations_around_moves
    for first in range(0, count, POSITIONS_A_BATCH):
        if progress:
            progress(f"Grading on {exam.name}", first / count)
        rows = np.arange(first, min(first + POSITIONS_A_BATCH, count))
        before[rows], after[rows] = around_moves(player, exam, rows, effort, rng, progress)
    losses = (before - after).clip(min=0)
    mistakes = int(np.count_nonzero(losses))
    changes = ((1, 0), (1, -1), (0, -1)) if is_classic else ()
    counts = (int(((before == old) & (after == new)).sum()) for old, new in changes)
    return ExamResult(
        exam.name, count, mistakes, mistakes / count, float(losses.mean()), exam.headings, *counts
    )


def _where(exam: Exam, row: int) -> str:
    return f"{exam.name}, " + (f"line {exam.lines[row]}" if exam.lines else repr(exam.position_of(row).text))


def _played(player: Player, exam: Exam, rows: Ints, rng: np.random.Generator) -> GameBatch:
    games = GameBatch(exam.game, exam.states[rows], lambda index: exam.position_of(int(rows[index])))
    play_turn(player, games, rng)
    return games


def _expectations_around_moves(
    player: Player,
    exam: Exam,
    rows: Ints,
    effort: Effort,
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[Doubles, Doubles]:
    """The mover's expected score before and after the player's move."""
    game, states = exam.game, exam.states[rows]
    if len(rolling := rows[by_chance(game, states)]):
        raise UserError(f"{_where(exam, rolling[0])}: chance moves next, so there is no choice to grade.")
    own = np.arange(len(rows)), status(game, states).movers
    try:
        found = expectations(game, states, effort, progress)
        after = expectations(game, _played(player, exam, rows, rng).states, effort, progress).values[own]
    except Unsolved as error:
        advice = "Raise --seconds or leave" if error.is_for_time else "Leave"
        raise UserError(f"{_where(exam, rows[error.row])}: {error} {advice} the position out.") from None
    before = found.values[own]
    return before, np.where(before - after > found.ties, after, before)


def _values_around_moves(
    player: Player,
    exam: Exam,
    rows: Ints,
    effort: Effort,
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[Ints, Ints]:
    """The mover's value before and after the player's move. Only what the exam lacks is solved."""
    game, states = exam.game, exam.states[rows]

    def solved(targets: States, indices: Ints) -> Ints:
        try:
            return exact_scores(game, targets[indices], effort, progress).scores
        except Unsolved as error:
            where = _where(exam, rows[indices[error.row]])
            raise UserError(
                f"{where}: the solver found no exact value within {effort.seconds:g} s. Raise "
                "--seconds or leave the position out. For 7x6 Connect 4, install 'sparring[perfect]'."
            ) from None

    before = exam.values[rows].astype(np.int64)
    if len(missing := np.flatnonzero(before == UNKNOWN)):
        before[missing] = np.sign(solved(states, missing))
    games = _played(player, exam, rows, rng)
    turns = games.actions
    after = exam.action_values[rows, turns[:, 0]].astype(np.int64)
    after[(turns[:, 1:] != NO_ACTION).any(axis=1)] = UNKNOWN  # A later hop can still spoil a good first one.
    after[before == -1] = -1
    if len(missing := np.flatnonzero(after == UNKNOWN)):
        viewers, _, mid_turn = status(game, states[missing])
        owners = games.movers[missing]
        after[missing] = np.sign(backed_up(viewers, mid_turn, owners, solved(games.states, missing)))
    return before, after
