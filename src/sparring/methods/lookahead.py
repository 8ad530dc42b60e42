"""`lookahead`, the default method. From top to bottom: its settings, its targets, its loss, and the method.

It learns the values of afterstates (Sutton and Barto, 2018, section 6.8), by default in an n-tuple network
(Lucas, 2008). An action's value q is that of the position it leads to, and self-play draws its actions from
softmax(q / alpha).
"""

from typing import Literal, NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.sampling import tanh
from sparring.agents.value_head import ValueHead
from sparring.arrays import Cells, Floats, Ints
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.streams import Stream, stream_from, uniform
from sparring.methods.base import Method, images
from sparring.methods.episodes import Episodes
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import Count, Discount, NotNegative, Positive, Settings, Share
from sparring.rules.results import ONGOING, score_of, seen_by

LEAST_KEPT = 0.1


class LookaheadSettings(Settings):
    on_policy = False

    alpha: Positive = 0.06
    """The weight of entropy: self-play draws from softmax(q / alpha)."""
    trace: Share = 0.85
    """The lambda of the returns."""
    trace_cut: NotNegative = 0.25
    """A return stops at an action whose q is more than this below the best."""
    cost: Literal["cross_entropy", "squared"] = "cross_entropy"
    """On the value. Both seek the mean return; cross-entropy mends a confident error sooner."""
    focus: NotNegative = 0.4
    """A position that was valued better than this is learned from less often, and then weighs more."""
    resign: Share = 0.2
    """In a self-play game that is all but decided, the chance at each step of cutting it off."""
    discount: Discount = 0.995
    epsilon: Share = 0.04
    random_starts: Share = 0.9
    random_start_actions: Count = 16
    games: Count = 4096
    batch_size: Count = 4096
    settle_steps: NotNegative = 4e7


@inlined
def watkins_trace(best: float, played: float, trace: float, trace_cut: float) -> float:
    """Watkins's Q(lambda) (1989) cuts the trace at any action but the best; this, at a clearly worse one."""
    return trace if best - played <= trace_cut else 0.0


@inlined
def peng_target(best: float, played: float, played_return: float, trace: float) -> float:
    """Peng's Q(lambda) (Peng and Williams, 1996): the best q, corrected by how the action played turned out.

    The correction is measured from that action's own q, so a slightly worse choice does not lower the target.
    """
    return best + trace * (played_return - played)


@inlined
def chance_to_keep(error: float, focus: float) -> float:
    """Prioritised sampling (Schaul et al., 2016). A kept sample weighs 1 / this, which undoes the bias."""
    return min(max(abs(error) / focus, LEAST_KEPT), 1.0) if focus else 1.0


@kernel
def fill_targets(
    episodes: Episodes,
    discount: float,
    trace: float,
    trace_cut: float,
    focus: float,
    later: Ints,
    targets: Floats,
    chances: Floats,
) -> None:
    """Work back from the end of each game. `later` starts as -1 for each, and follows its next step."""
    games, steps = episodes
    for step in range(len(targets) - 1, -1, -1):
        game, me, best, played = (
            steps.games[step],
            steps.movers[step],
            steps.values[step],
            steps.action_values[step],
        )
        after = later[game]
        if after >= 0:
            shrink = discount ** (steps.move_numbers[after] - steps.move_numbers[step])
            played_return = shrink * seen_by(me, steps.movers[after], targets[after])
            # The action's q was the network's value of the next step's position, so this is its error there.
            chances[after] = chance_to_keep(played_return - played, focus)
        elif games.outcomes[game] != ONGOING:
            shrink = discount ** (games.openings[game] + games.lengths[game] - 1 - steps.move_numbers[step])
            played_return = shrink * score_of(me, games.outcomes[game])
        else:  # The game was cut off, so nothing is known beyond the network's own view.
            played_return = played
        targets[step] = peng_target(
            best, played, played_return, watkins_trace(best, played, trace, trace_cut)
        )
        chances[step], later[game] = 1, step


@kernel
def _keep(targets: Floats, chances: Floats, stream: Stream, kept: Ints) -> int:
    """Draw the steps to learn from. Their targets and weights move to the front of the two arrays."""
    count = 0
    for step, chance in enumerate(chances):
        kept[count], targets[count], chances[count] = step, min(max(targets[step], -1), 1), 1 / chance
        count += uniform(stream) < chance
    return count


class ValueSamples(NamedTuple):
    cells: Cells
    targets: Floats
    weights: Floats


@inlined
def cross_entropy(raw: np.float32, target: np.float32) -> tuple[np.float32, np.float32]:
    """Of the chance (tanh(raw) + 1) / 2 against (target + 1) / 2: the loss, and its slope at `raw`."""
    return abs(raw) - target * raw + np.log(1 + np.exp(-2 * abs(raw))), tanh(raw) - target


@inlined
def squared_error(raw: np.float32, target: np.float32) -> tuple[np.float32, np.float32]:
    """Of tanh(raw) against the target: the loss, and its slope at `raw`."""
    value = tanh(raw)
    return (value - target) ** 2, 2 * (value - target) * (1 - value**2)


class ValueLoss(NamedTuple):
    """The objective. Its gradient has a closed form, so this method never waits for PyTorch or the GIL."""

    samples: ValueSamples
    is_squared: bool
    losses: Floats  # (2, samples): each one's loss and squared error

    @property
    def least_rows(self) -> int:
        return 256

    @kernel
    def to_slopes(self, first: int, outputs: Floats) -> None:
        _, targets, weights = self.samples
        for row in range(len(outputs)):
            raw, target, weight = outputs[row, 0], targets[first + row], weights[first + row] / len(targets)
            error, slope = squared_error(raw, target)
            loss, slope = (error, slope) if self.is_squared else cross_entropy(raw, target)
            outputs[row, 0] = weight * slope
            self.losses[0, first + row], self.losses[1, first + row] = weight * loss, weight * error

    def means(self) -> dict[str, float]:
        return dict(zip(("loss", "value_error"), self.losses.sum(axis=1).tolist(), strict=True))


class Lookahead(Method[LookaheadSettings, ValueSamples]):
    settings_type = LookaheadSettings

    @property
    def head(self) -> ValueHead:
        return ValueHead(self.settings.alpha, self.settings.discount, symmetric=True)

    def self_play(self, learner: Agent) -> SelfPlay:
        return SelfPlay(learner, self.settings, self.settings.resign)

    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, ValueSamples]:
        episodes, own = table.play(table.agent.head, games, rng, rival), self.settings
        count = len(episodes.steps.games)
        targets, weights, kept = (
            np.empty(count, np.float32),
            np.empty(count, np.float32),
            np.empty(count, np.int64),
        )
        fill_targets(
            episodes, own.discount, own.trace, own.trace_cut, own.focus, np.full(games, -1), targets, weights
        )
        count = _keep(targets, weights, stream_from(rng), kept)
        cells = images(episodes.steps.cells, kept[:count], self.game.symmetry_tables[0])
        return episodes, ValueSamples(cells, targets[:count], weights[:count])

    def objective(self, minibatch: ValueSamples) -> ValueLoss:
        return ValueLoss(
            minibatch, self.settings.cost == "squared", np.empty((2, len(minibatch.cells)), np.float32)
        )
