"""Counting a player's mistakes: moves that worsen the exact win, draw or loss value."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from statistics import fmean

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike
from sparring.judge.exams import Exam, default_exam, file_exam
from sparring.nets import NetLike
from sparring.players import PlayerLike
from sparring.players import player as find_player
from sparring.players.base import Player, check_seed
from sparring.players.turns import play_turn
from sparring.public import public
from sparring.records.positions import UNKNOWN, read_positions
from sparring.rules.batch import status
from sparring.rules.game_batch import NO_ACTION, GameBatch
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
    wins_to_draws: int
    wins_to_losses: int
    draws_to_losses: int
    headings: tuple[str, ...]
    """Lines on top of the file that were not read as positions."""


@dataclass(frozen=True)
class Grade:
    """How many mistakes a player made."""

    player: str
    game: str
    mean_mistake_rate: float
    """The mean of the files' mistake rates, whatever their sizes."""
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
) -> Grade:
    """Count how often a player's move throws away a win or a draw.

    `files` are files of positions, or folders of them. With none, the game's own exam is used. Where a file
    does not give an exact value, the solver gets `seconds` to find it.
    """
    check_seed(seed)
    effort, graded = Effort(seconds, insist=True), find_player(player, game, progress, net=net)
    names = [files] if isinstance(files, str | PathLike) else files
    paths = [path for name in names for path in _files_at(user_path(name))]
    exams = [file_exam(str(path), graded.game, read_positions(path, graded.game)) for path in paths]
    results = [
        _grade_exam(graded, exam, effort, seed, progress)
        for exam in exams or [default_exam(graded.game, progress)]
    ]
    mean = fmean(part.mistake_rate for part in results)
    return Grade(graded.name, graded.game.name, mean, sum(part.positions for part in results), results)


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
    before, after = np.empty((2, count), np.int64)
    for first in range(0, count, POSITIONS_A_BATCH):
        if progress:
            progress(f"Grading on {exam.name}", first / count)
        rows = np.arange(first, min(first + POSITIONS_A_BATCH, count))
        before[rows], after[rows] = _values_around_moves(player, exam, rows, effort, rng, progress)
    to_draws, to_losses, draws_lost = (
        int(((before == old) & (after == new)).sum()) for old, new in ((1, 0), (1, -1), (0, -1))
    )
    total = to_draws + to_losses + draws_lost
    return ExamResult(exam.name, count, total, total / count, to_draws, to_losses, draws_lost, exam.headings)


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
            row = int(rows[indices[error.row]])
            where = f"line {exam.lines[row]}" if exam.lines else repr(exam.position_of(row).text)
            raise UserError(
                f"{exam.name}, {where}: the solver found no exact value within {effort.seconds:g} s. Raise "
                "--seconds or leave the position out. For 7x6 Connect 4, install 'sparring[perfect]'."
            ) from None

    before = exam.values[rows].astype(np.int64)
    if len(missing := np.flatnonzero(before == UNKNOWN)):
        before[missing] = np.sign(solved(states, missing))
    games = GameBatch(game, states, lambda index: exam.position_of(int(rows[index])))
    play_turn(player, games, rng)
    turns = games.actions
    after = exam.action_values[rows, turns[:, 0]].astype(np.int64)
    after[(turns[:, 1:] != NO_ACTION).any(axis=1)] = UNKNOWN  # A later hop can still spoil a good first one.
    after[before == -1] = -1
    if len(missing := np.flatnonzero(after == UNKNOWN)):
        viewers, _, mid_turn = status(game, states[missing])
        owners = games.movers[missing]
        after[missing] = np.sign(backed_up(viewers, mid_turn, owners, solved(games.states, missing)))
    return before, after
