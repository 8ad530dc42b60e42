"""Returns over the steps of a batch of games. A step's return is for that step's mover."""

import numpy as np

from sparring.arrays import Floats, Ints
from sparring.compiled.jit import kernel
from sparring.methods.episodes import Episodes
from sparring.rules.results import ONGOING, seen_by


def following_steps(episodes: Episodes, *, same_player: bool) -> Ints:
    """Each step's next in its game, or the next by the `same_player`; -1 for the last."""
    games, steps = episodes
    following, seats = np.empty_like(steps.games), int(steps.movers.max(initial=0)) + 1 if same_player else 1
    _link(steps.games, steps.movers, np.full((len(games.outcomes), seats), -1), following)
    return following


def final_scores(episodes: Episodes) -> Floats:
    """The game's score for each step's mover. Where it was cut off, the step's own estimate."""
    scores = episodes.steps.values.copy()
    _final_scores(
        episodes.steps.games, episodes.steps.movers, episodes.games.outcomes, episodes.games.scores, scores
    )
    return scores


def lambda_returns(
    following: Ints,
    movers: Ints,
    finals: Floats,
    values: Floats,
    trace: float,
    discount: float,
    most_steps: int = 0,
) -> Floats:
    """The lambda-return (Sutton and Barto, 2018, equation 12.18), with no reward but the final score.

    The last step of a chain returns its final score. Another, followed by step j, returns

        discount x ((1 - trace) x values[j] + trace x the return of j),

    turned to its own mover's view. With `most_steps`, the value that many steps on ends the recursion.
    """
    returns = finals.copy()
    for sweep in range(most_steps or 1):
        # Reading the last sweep's returns looks one step further each time; reading its own, to the end.
        later = returns if not most_steps else returns.copy() if sweep else values
        _sweep(following, movers, values, float(trace), float(discount), later, returns)
    return returns


@kernel
def _link(games: Ints, movers: Ints, next_step: Ints, following: Ints) -> None:
    for step in range(len(games) - 1, -1, -1):
        chain = games[step], movers[step] % next_step.shape[1]
        following[step], next_step[chain] = next_step[chain], step


@kernel
def _final_scores(games: Ints, movers: Ints, outcomes: Ints, paid: Floats, scores: Floats) -> None:
    for step, game in enumerate(games):
        if outcomes[game] != ONGOING:
            scores[step] = paid[game, movers[step]]


@kernel
def _sweep(
    following: Ints,
    movers: Ints,
    values: Floats,
    trace: float,
    discount: float,
    later: Floats,
    returns: Floats,
) -> None:
    for step in range(len(following) - 1, -1, -1):
        after = following[step]
        if after >= 0:
            blend = (1 - trace) * values[after] + trace * later[after]
            returns[step] = seen_by(movers[step], movers[after], discount * blend)
