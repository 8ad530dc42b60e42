"""Building endgame tables by retrograde analysis, exactly under the draw counter.

A position's score depends on how many quiet turns are left before the counter draws. With none left it
is a draw. With one more, it is the best of the moves that reset the counter, whose stages are already
solved, and of the quiet moves with one fewer left. A table lists only where that makes a score change.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, States
from sparring.compiled.jit import kernel
from sparring.rules.batch import after_actions, status
from sparring.rules.contract import Game
from sparring.rules.endgames import Endgames
from sparring.rules.results import ONGOING, seen_by
from sparring.search.scores import WIN, earlier_score, final_scores
from sparring.threads import in_parallel

NO_MOVE = -WIN - 1
CHUNK = 8192  # Positions expanded at once.

Scores = NDArray[np.int16]
Places = NDArray[np.int32]
LookUp = Callable[[States], Scores]


class EndgameTable(NamedTuple):
    """From `keys[i]` on, as far as its place goes, the score is `scores[i]`. Before its first key it is 0."""

    keys: NDArray[np.uint32]
    """Ascending: place * (clock_limit + 1) + quiet turns left."""
    scores: Scores


class _Moves(NamedTuple):
    """The moves of some positions of one stage."""

    ended: Scores
    """The score of a finished game; 0 for the others."""
    resetting: Scores
    """The best score of a move that resets the counter, or NO_MOVE."""
    quiet_counts: Ints
    quiet: Places
    """Where the quiet moves lead, position after position."""


def build_table(game: Game, endgames: Endgames, report: Callable[[float], None]) -> EndgameTable:
    stages = endgames.stages()
    span = endgames.clock_limit + 1
    if len(stages) * span > 2**32:
        raise ValueError(f"{endgames.name} has too many places for 32-bit keys.")
    fresh = np.zeros(len(stages), np.int16)  # Scores with the counter at 0.
    row_in_stage = np.zeros(len(stages), np.int32)
    entries, total, done = [], np.count_nonzero(stages >= 0), 0

    def look_up(states: States) -> Scores:
        return fresh[endgames.index(states)]

    for stage in range(stages.max() + 1):
        places = np.flatnonzero(stages == stage)
        if not len(places):
            continue
        report(done / total)
        row_in_stage[places] = np.arange(len(places))
        chunks = np.array_split(places, 1 + len(places) // CHUNK)
        found = in_parallel(partial(_moves_of, game, endgames, look_up), chunks)
        scores, resetting, counts, quiet = (np.concatenate(parts) for parts in zip(*found, strict=True))
        quiet = row_in_stage[quiet]
        for left in range(1, span):
            fewer, scores = scores, scores.copy()
            _allow_one_more(fewer, resetting, counts, quiet, scores)
            changed = np.flatnonzero(scores != fewer)
            if not len(changed):
                break
            entries.append((places[changed] * span + left) << 16 | scores[changed].view(np.uint16))
        fresh[places] = scores
        done += len(places)
    packed = np.concatenate(entries)
    packed.sort()
    return EndgameTable((packed >> 16).astype(np.uint32), packed.astype(np.int16))


def scores_of(game: Game, states: States, look_up: LookUp) -> Scores:
    """The movers' scores. `look_up` gets only unfinished states at the start of a turn."""
    movers, outcomes, mid_turn = status(game, states)
    scores = final_scores(movers, outcomes).astype(np.int16)
    if (whole := (outcomes == ONGOING) & ~mid_turn).any():
        scores[whole] = look_up(states[whole])
    if mid_turn.any():
        parents, _, children, _ = after_actions(game, states[mid_turn])
        scores[mid_turn] = _best(game, movers[mid_turn], parents, children, look_up)
    return scores


def _best(game: Game, movers: Ints, parents: Ints, children: States, look_up: LookUp) -> Scores:
    best = np.full(len(movers), NO_MOVE, np.int16)
    _back_up(movers, parents, status(game, children).movers, scores_of(game, children, look_up), best)
    return best


def _moves_of(game: Game, endgames: Endgames, look_up: LookUp, places: Ints) -> _Moves:
    states = endgames.states(places)
    movers, outcomes, _ = status(game, states)
    parents, _, children, _ = after_actions(game, states)
    quiet = endgames.clock(children) > 0
    return _Moves(
        final_scores(movers, outcomes).astype(np.int16),
        _best(game, movers, parents[~quiet], children[~quiet], look_up),
        np.bincount(parents[quiet], minlength=len(states)),
        endgames.index(children)[quiet].astype(np.int32),
    )


@kernel
def _back_up(movers: Ints, parents: Ints, child_movers: Ints, child_scores: Scores, best: Scores) -> None:
    for child in range(len(parents)):
        parent = parents[child]
        best[parent] = max(best[parent], seen_by(movers[parent], child_movers[child], child_scores[child]))


@kernel
def _allow_one_more(fewer: Scores, resetting: Scores, counts: Ints, quiet: Places, scores: Scores) -> None:
    move = 0
    for row in range(len(scores)):
        best = int(resetting[row])
        for _ in range(counts[row]):
            best = max(best, int(seen_by(0, 1, fewer[quiet[move]])))  # A quiet move passes the turn.
            move += 1
        if best != NO_MOVE:
            scores[row] = earlier_score(0, False, 0, best)
