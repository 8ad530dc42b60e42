"""`lookahead`, the default method. From top to bottom: its settings, its targets, and the method.

It learns the values of afterstates (Sutton and Barto, 2018, section 6.8), by default in an n-tuple network
(Lucas, 2008). An action's value q is that of the position it leads to, and self-play draws its actions from
softmax(q / alpha).
"""

import math
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, model_validator

from sparring.agents.options import write_images
from sparring.agents.shortlist import Shortlist, ShortlistPolicy
from sparring.agents.turn_head import TurnHead
from sparring.agents.value_head import ValueHead
from sparring.arrays import Floats, Indices, Ints
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.streams import Stream, uniform
from sparring.methods.base import BatchSummary, Method, rows_of
from sparring.methods.entropy import next_alpha
from sparring.methods.episodes import Episodes
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import USUAL_LENGTH, Count, Discount, NotNegative, Positive, Settings, Share
from sparring.methods.value_loss import ValueLoss, ValueSamples
from sparring.nets.base import Objective
from sparring.nets.storage import Arrays
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.rules.results import ONGOING
from sparring.rules.survey import TypicalGame, typical_game
from sparring.rules.worth import output_for

if TYPE_CHECKING:
    from torch import Tensor

    from sparring.methods.batch import Batch

LEAST_KEPT = 0.1
LEAST_ALPHA, LEAST_ALPHA_WITH_SCORES = 0.1, 0.002  # As shares of the first.
YOUTH_STEPS, PATIENCE, LEAST_LENGTH = 1e6, 1.5, 50
LARGE_GAME_WORK, LARGE_GAME_STEPS, SHORTLIST = 20_000, 40_000, 12
DICE_GAME_STEPS = 16_000
# The luck of the dice makes the rest of a game a poor guide, and no error small.
WITH_DICE = {
    "alpha": 0.02,
    "trace": 0.4,
    "focus": 0.0,
    "epsilon": 0.05,
    "random_starts": 0.3,
    "batch_size": 1024,
    "learning_rate": 2e-3,
    "table_rate": 1.0,
    "settle_steps": 2e6,
}


class LookaheadSettings(Settings):
    on_policy = False

    entropy_control: Literal["target", "fixed"] = "target"
    """target lowers alpha whenever entropy is above entropy_target. fixed keeps alpha as it is."""
    alpha: Positive = 0.06
    """How random self-play is: moves are drawn from softmax(value / alpha). Given alone, it stays fixed."""
    entropy_target: Share = 0.35
    """The most entropy to allow, as a share of the most possible, log(legal actions)."""
    trace: Share = 0.85
    """Lambda: how far a target trusts the rest of the game (1) over the network's next value (0)."""
    trace_cut: NotNegative = 0.25
    """A target ignores the rest of the game after a move that is valued this much below the best."""
    cost: Literal["cross_entropy", "squared"] = "cross_entropy"
    """The loss on the value: cross_entropy, which corrects a confident error sooner, or squared."""
    focus: NotNegative = 0.2
    """Skip some of the positions whose error is under this, and weight the rest up. 0 skips none."""
    resign: Share = 0.2
    """Once a self-play game is all but decided, the chance of stopping it at each step."""
    shortlist: Annotated[int, Field(ge=0, le=1000)] = 0
    """In self-play, value only this many of a position's moves, picked by a cheap policy. 0 values all."""
    discount: Discount = 0.995
    epsilon: Share = 0.04
    random_starts: Share = 0.9
    random_start_actions: Count = 16
    games: Count = 4096
    batch_size: Count = 4096
    settle_steps: NotNegative = 4e7

    def suited_to(self, typical: TypicalGame) -> dict[str, Any]:
        """A large game has few games to learn from in its time, so each result must reach further back."""
        suited = super().suited_to(typical)
        if not typical.kind.is_classic:  # A value near -1 is then the usual one, or the dice may yet turn it.
            suited |= {"resign": 0.0}
        if typical.rolls_often:
            suited |= {"layers": (128, 32)} if self.net == "pattern" else {}
            suited |= {"random_start_actions": 1 + int(typical.length)}
            return suited | WITH_DICE | {"games": self._games_with(DICE_GAME_STEPS, typical)}
        if typical.work < LARGE_GAME_WORK and typical.length < USUAL_LENGTH:
            return suited | {"whitening": typical.kind.is_classic}
        if self.net == "pattern" and typical.is_cheap_to_value:
            suited |= {"layers": (128, 64)}
        return suited | {
            "trace": max(1 - 5 / typical.length, self.trace),
            "trace_cut": 2.0,
            "resign": 0.0,
            "games": self._games_with(LARGE_GAME_STEPS, typical),
            "batch_size": 1024,
            "table_rate": 2.0 if typical.is_cheap_to_value else 1.0,
            "settle_steps": 1e7,
            "shortlist": SHORTLIST if typical.options > 3 * SHORTLIST else 0,
        }

    def _games_with(self, steps: int, typical: TypicalGame) -> int:
        return int(min(max(steps / typical.length, 32), self.games))

    @model_validator(mode="before")
    @classmethod
    def _an_alpha_alone_is_fixed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"entropy_control": "fixed"} | given if "alpha" in given else given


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


class TargetSettings(NamedTuple):
    discount: float
    trace: float
    trace_cut: float
    focus: float


@kernel
def fill_targets(
    episodes: Episodes, own: TargetSettings, later: Ints, targets: Floats, chances: Floats
) -> None:
    """Work back from the end of each game. `later` starts as -1 for each, and follows its next step.

    A row of `targets` is a position's worth: see `rules/worth.py`.
    """
    games, steps = episodes
    for step in range(len(targets) - 1, -1, -1):
        game, surprise = steps.games[step], 0.0
        after, is_over = later[game], games.outcomes[game] != ONGOING
        until = steps.move_numbers[after] if after >= 0 else games.openings[game] + games.lengths[game] - 1
        shrink = own.discount ** max(until - steps.move_numbers[step], 0)
        trace = watkins_trace(steps.values[step], steps.action_values[step], own.trace, own.trace_cut)
        for column in range(targets.shape[1]):
            played = steps.played_worth[step, column]
            if after >= 0:
                played_return = shrink * targets[after, column]
            else:  # Where the game was cut off, nothing is known beyond the network's own view.
                played_return = shrink * games.scores[game, column] if is_over else played
            targets[step, column] = peng_target(steps.best_worth[step, column], played, played_return, trace)
            surprise = max(surprise, abs(played_return - played))
        if after >= 0:  # The action's q was the network's value of that step's cells, so this is its error.
            chances[after] = chance_to_keep(surprise, own.focus)
        chances[step], later[game] = 1, step


@kernel
def _fill_samples(
    episodes: Episodes,
    own: TargetSettings,
    later: Ints,
    orders: Indices,
    stream: Stream,
    worth: Floats,
    samples: ValueSamples,
) -> int:
    """Draw the steps to learn from, and deal the board's symmetries over them. Gives how many there are."""
    (cells, targets, weights), steps = samples, episodes.steps
    fill_targets(episodes, own, later, worth, weights)
    count = 0
    for step, chance in enumerate(weights):
        if uniform(stream) < chance:
            write_images(steps.cells[step : step + 1], orders[count % len(orders)], cells[count:])
            for column, target in enumerate(worth[step]):
                output, sign = output_for(column, steps.viewers[step], worth.shape[1])
                targets[count, output] = min(max(sign * target, -1), 1)
            weights[count] = 1 / chance
            count += 1
    return count


class Lookahead(Method[LookaheadSettings, ValueSamples]):
    """The default method, to subclass. Its batches hold `cells`, `targets` and `weights`."""

    settings_type = LookaheadSettings

    def __init__(self, game: Game, settings: LookaheadSettings) -> None:
        refuse_hidden(game, "The lookahead method", "Leave out --method to get one that does not.")
        super().__init__(game, settings)
        self.alpha = settings.alpha
        self.policy = ShortlistPolicy(game) if settings.shortlist else None
        self._shortlists: list[Shortlist] = []  # One for each task of the batch in hand.

    @property
    def head(self) -> ValueHead:
        typical, discount = typical_game(self.game), self.settings.discount
        if typical.has_long_turns and not typical.kind.is_classic:
            return TurnHead(self.alpha, discount, symmetric=True, skips_forced=False)
        return ValueHead(self.alpha, discount, symmetric=True, skips_forced=typical.may_be_forced)

    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, ValueSamples]:
        own, actor = self.settings, self.policy and self.policy.actor(self.head, self.settings.shortlist, rng)
        if actor:
            self._shortlists.append(actor)
        youth, length = self._youth, max(typical_game(self.game).length, LEAST_LENGTH)
        patience = PATIENCE * length / youth if youth else math.inf
        episodes = table.play(actor or table.agent.head, games, rng, rival, own.resign, patience)
        aims = TargetSettings(own.discount, own.trace + (1 - own.trace) * youth**2, own.trace_cut, own.focus)
        cells, later = episodes.steps.cells, np.full(games, -1)
        worth, targets = np.empty((2, *episodes.steps.best_worth.shape), np.float32)
        room = ValueSamples(np.empty_like(cells), targets, np.empty(len(cells), np.float32))
        orders = table.agent.symmetries.cells
        count = _fill_samples(episodes, aims, later, orders, table.stream, worth, room)
        room = room._replace(targets=targets[:, 0]) if targets.shape[1] == 1 else room
        return episodes, rows_of(room, slice(count))

    @property
    def _youth(self) -> float:
        """It falls from 1 towards 0 as the run goes on, in games that have no discount. In others it is 0.

        With no discount, an untrained network can put off the end for ever, and then learns only from its own
        guesses. So at first, targets reach to the end of the game, and a game that drags on ends at random.
        """
        if self.settings.discount < 1 or kind_of(self.game).is_classic:
            return 0.0
        return 1 / (1 + self.steps_trained / YOUTH_STEPS)

    def before_learning(
        self, fresh: ValueSamples, progress: BatchSummary, rng: np.random.Generator
    ) -> ValueSamples:
        if (own := self.settings).entropy_control == "target":
            # Real scores may span only a sliver of a loose score_range.
            least = own.alpha * (LEAST_ALPHA_WITH_SCORES if kind_of(self.game).has_scores else LEAST_ALPHA)
            self.alpha = next_alpha(self.alpha, least, own.alpha, own.entropy_target - progress.entropy_share)
        if self.policy:
            self.policy.learn(reduce(np.add, [each.gradient for each in self._shortlists]))
            self._shortlists.clear()
        return fresh

    def metrics(self, *_: object) -> dict[str, float]:
        return {"alpha": self.alpha}

    def state(self) -> Arrays:
        policy = {"weights": self.policy.weights, "moments": self.policy.moments} if self.policy else {}
        return {"alpha": np.array(self.alpha)} | policy

    def restore(self, state: Arrays) -> None:
        if self.settings.entropy_control == "target":
            self.alpha = float(state.get("alpha", self.alpha))
        if self.policy and "weights" in state:
            self.policy.weights[:], self.policy.moments[:] = state["weights"], state["moments"]

    def loss(self, batch: "Batch") -> "Tensor":
        """`ValueLoss` in PyTorch, for a subclass to build on."""
        raw, targets = batch.outputs, batch.targets.reshape(batch.outputs.shape)
        errors = (raw.tanh() - targets).square().mean(dim=1)
        cross_entropies = (raw.logaddexp(-raw) - targets * raw).mean(dim=1)
        self.log(value_error=batch.weights * errors)
        losses: Tensor = batch.weights * (errors if self.settings.cost == "squared" else cross_entropies)
        return losses.mean()

    def objective(self, minibatch: ValueSamples) -> Objective:
        if type(self).loss is not Lookahead.loss:
            return super().objective(minibatch)
        return ValueLoss.on(minibatch, self.settings.cost == "squared")
