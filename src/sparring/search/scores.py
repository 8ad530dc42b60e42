"""Exact scores, on the one scale that every search uses.

A score is for one player: 0 for a draw, WIN - n for a win, and n - WIN for a loss, where n turns of either
player are yet to begin. So a turn under way is not counted, and the best move leads to the best score.
Whatever lies strictly between -1 and 1 and is not 0 is an estimate.
"""

import numpy as np

from sparring.arrays import Ints, Mask
from sparring.compiled.jit import inlined, kernel
from sparring.rules.results import ONGOING, score_of, seen_by

WIN = 30_000  # It fits in 16 bits.
PUBLIC_WIN = 1000
"""Stands for WIN in the scores that pass to or from a user's code."""
UNTIMED = 1
"""The size of a score whose winner is known, but not how long the win takes."""
LONGEST_LINE = 10_000
"""A search that only estimates takes play that is still unfinished this far ahead for a draw."""
VERDICTS = {1: "win", 0: "draw", -1: "loss"}


def turns_left(score: int) -> int | None:
    """How long a won or lost game lasts under best play, where the score says."""
    return WIN - abs(int(score)) if abs(score) > UNTIMED else None


def rescaled(scores: Ints, old_win: int, new_win: int) -> Ints:
    moved: Ints = np.sign(scores) * np.maximum(abs(scores) - old_win + new_win, UNTIMED)
    return moved


@inlined
def final_score(player: int, outcome: int) -> int:
    """0 while the game goes on."""
    return 0 if outcome == ONGOING else WIN * int(score_of(player, outcome))


@inlined
def earlier_score(viewer: int, mid_turn: bool, owner: int, score: int) -> int:
    """`owner`'s score, as `viewer` saw it one action earlier, at the start or in the middle of a turn."""
    delay = 0 if mid_turn else (score > UNTIMED) - (score < -UNTIMED)
    return int(seen_by(viewer, owner, score - delay))


def final_scores(movers: Ints, outcomes: Ints) -> Ints:
    scores = np.empty(len(movers), np.int64)
    _final_scores(movers, outcomes, scores)
    return scores


def backed_up(viewers: Ints, mid_turn: Mask, owners: Ints, scores: Ints) -> Ints:
    """`earlier_score` for each row."""
    earlier = np.empty(len(scores), np.int64)
    _backed_up(viewers, mid_turn, owners, scores, earlier)
    return earlier


@kernel
def _final_scores(movers: Ints, outcomes: Ints, scores: Ints) -> None:
    for row in range(len(scores)):
        scores[row] = final_score(movers[row], outcomes[row])


@kernel
def _backed_up(viewers: Ints, mid_turn: Mask, owners: Ints, scores: Ints, earlier: Ints) -> None:
    for row in range(len(scores)):
        earlier[row] = earlier_score(viewers[row], mid_turn[row], owners[row], scores[row])
