"""Exact scores: 0 for a draw, else +-(1000 - n) where n turns, of either player, are yet to begin."""

import numpy as np

from sparring.arrays import Ints, Mask
from sparring.compiled.jit import kernel
from sparring.rules.results import score_of, seen_by

OVER = 1000
UNTIMED = 1
"""The size of a score whose winner is known, but not how long the win takes."""
VERDICTS = {1: "win", 0: "draw", -1: "loss"}


def turns_left(score: int) -> int | None:
    """How long a won or lost game lasts under best play, where the score says."""
    return OVER - abs(int(score)) if abs(score) > UNTIMED else None


def final_scores(movers: Ints, outcomes: Ints) -> Ints:
    scores = np.empty(len(movers), np.int64)
    _final_scores(movers, outcomes, scores)
    return scores


def backed_up(viewers: Ints, mid_turn: Mask, owners: Ints, scores: Ints) -> Ints:
    """The scores of `owners`, as `viewers` saw them just before, at the start or in the middle of a turn."""
    earlier = np.empty(len(scores), np.int64)
    _backed_up(viewers, mid_turn, owners, scores, earlier)
    return earlier


@kernel
def _final_scores(movers: Ints, outcomes: Ints, scores: Ints) -> None:
    for row in range(len(scores)):
        scores[row] = OVER * score_of(movers[row], outcomes[row])


@kernel
def _backed_up(viewers: Ints, mid_turn: Mask, owners: Ints, scores: Ints, earlier: Ints) -> None:
    for row in range(len(scores)):
        score = scores[row]
        if abs(score) > UNTIMED and not mid_turn[row]:
            score -= np.sign(score)
        earlier[row] = seen_by(viewers[row], owners[row], float(score))
