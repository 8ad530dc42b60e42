"""Returns over the steps of a batch of games. A step's return is for that step's mover."""

import numpy as np

from sparring.arrays import Floats, Ints
from sparring.compiled.jit import kernel
from sparring.rules.results import ONGOING, score_of, seen_by


def link_steps(chains: Ints, chain_count: int) -> Ints:
    """For each step, the next step of the same chain; -1 for the last."""
    following = np.empty_like(chains)
    _link(chains, np.full(chain_count, -1), following)
    return following


def final_values(movers: Ints, outcomes: Ints, estimates: Floats) -> Floats:
    """Each outcome as its mover sees it; the estimate where the game did not end."""
    finals = estimates.copy()
    _final_values(movers, outcomes, finals)
    return finals


def lambda_returns(
    following: Ints,
    movers: Ints,
    finals: Floats,
    values: Floats,
    traces: Floats,
    discount: float,
    most_steps: int = 0,
    expected: Floats | None = None,
) -> Floats:
    """The last step of a chain returns its final value. Another, followed by step j, returns

        discount x (values[j] + traces[j] x (the return of j - expected[j])),

    turned to its own mover's view. `expected` is `values` unless given. With `most_steps`, the value that
    many steps on ends the recursion. Where j's return is NaN, the chain ends before j.
    """
    returns, heads = finals.copy(), values - traces * (values if expected is None else expected)
    for sweep in range(most_steps or 1):
        # Reading the last sweep's returns looks one step further each time; reading its own, to the end.
        later = returns if not most_steps else returns.copy() if sweep else values
        _sweep(following, movers, heads, traces, float(discount), later, returns)
    return returns


@kernel
def _link(chains: Ints, next_in_chain: Ints, following: Ints) -> None:
    for step in range(len(chains) - 1, -1, -1):
        following[step] = next_in_chain[chains[step]]
        next_in_chain[chains[step]] = step


@kernel
def _final_values(movers: Ints, outcomes: Ints, finals: Floats) -> None:
    for step in range(len(movers)):
        if outcomes[step] != ONGOING:
            finals[step] = score_of(movers[step], outcomes[step])


@kernel
def _sweep(
    following: Ints,
    movers: Ints,
    heads: Floats,
    traces: Floats,
    discount: float,
    later: Floats,
    returns: Floats,
) -> None:
    for step in range(len(following) - 1, -1, -1):
        after = following[step]
        if after >= 0 and not np.isnan(later[after]):
            blend = heads[after] + traces[after] * later[after]
            returns[step] = seen_by(movers[step], movers[after], discount * blend)
