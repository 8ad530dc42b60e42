"""Ten levels for any agent, from a beginner's play to its full strength.

A weak level errs as a person does. It sees exactly what happens within a few turns. Past that it has only a
blurred form of the network's judgement, which is where the agent's knowledge of deep play lies.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.agents.sampling import BARRED, draw, softmax
from sparring.arrays import Floats, Ints, Mask, States
from sparring.players.base import Player
from sparring.players.opinion import Opinion
from sparring.players.searching import AlphaBeta
from sparring.players.simple import Punisher
from sparring.rules.batch import view
from sparring.rules.kinds import kind_of
from sparring.rules.survey import typical_game

MOST_LINES = 100_000  # A wide game's horizon is shortened, until it has no more lines of play than this.
LEAST_PROBABILITY = 1e-9


class Sight(NamedTuple):
    sharpness: float
    """A move that the network rates one standard deviation higher is e^this times as likely."""
    horizon: int = 0
    """The turns within which it sees every win and loss. With 0, it sees what `punisher` does."""


# Each is a Sight, or the agent's own budget.
LEVELS: tuple[Sight | str | None, ...] = (
    Sight(0.1),
    Sight(0.25, 2),
    Sight(0.55, 2),
    Sight(0.8, 3),
    Sight(1.15, 3),
    Sight(1.5, 4),
    Sight(2.1, 4),
    Sight(3.2, 5),
    Sight(8.0, 6),
    "2000",
)
# Any look ahead would show the cards, so only the sharpness grows, up to the agent's own policy.
HIDDEN_LEVELS = (*map(Sight, (0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0, 1.2, 1.5)), None)


def at_level(level: int, with_budget: Callable[[str | None], Player]) -> Player:
    """`with_budget` gives the agent as a player, with a search of that budget or with none."""
    plain = with_budget(None)
    chosen = (HIDDEN_LEVELS if plain.game.hidden else LEVELS)[level - 1]
    return Blurred(plain, chosen) if isinstance(chosen, Sight) else with_budget(chosen)


def unblurred(player: Player) -> Player:
    """Whom to ask for hints: a weak level's would mislead."""
    return player.plain if isinstance(player, Blurred) else player


class Blurred(Player):
    def __init__(self, plain: Player, sight: Sight) -> None:
        super().__init__(game := plain.game, plain.name)
        self.plain, self.sharpness = plain, sight.sharpness
        turns = sight.horizon if kind_of(game).is_classic else 0
        if turns:
            turns = min(turns, int(math.log(MOST_LINES, max(typical_game(game).options, 2))))
        self.tactics = AlphaBeta(game, self.name, str(turns)) if turns > 1 else None
        self.reflex = None if self.tactics or game.hidden else Punisher(game)

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        actions = draw(self._logits(states, self._judgement(states)), rng)
        return self.reflex.corrected(states, actions) if self.reflex else actions

    def opinion(self, states: States) -> Opinion:
        """The chances of its own moves, with the network's values."""
        judgement = self._judgement(states)
        chances = softmax(self._logits(states, judgement))
        chances = self.reflex.corrected_chances(states, chances) if self.reflex else chances
        return Opinion(chances, judgement.action_values, judgement.values)

    def _judgement(self, states: States) -> Opinion:
        judgement = self.plain.opinion(states)
        assert judgement
        return judgement

    def _logits(self, states: States, judgement: Opinion) -> Floats:
        """Merits are measured against each other, so a level means the same for any head, game and scores."""
        options = self._unrefuted(states) if self.tactics else view(self.game, states).masks
        merits = np.log(judgement.probabilities.clip(min=LEAST_PROBABILITY))
        if not self.game.hidden:  # There the policy, not the values, says how to mix moves.
            valued = (np.isfinite(judgement.action_values) | ~options).all(axis=1, keepdims=True)
            merits = np.where(valued, judgement.action_values, merits)
        merits = np.where(options, merits, np.nan)
        factors = self.sharpness / np.nanstd(merits, axis=1, keepdims=True).clip(min=1e-6)
        if self.game.hidden:  # Every level stays flatter than the policy, even where that is nearly flat.
            factors = factors.clip(max=self.sharpness / 2)
        logits = (merits - np.nanmax(merits, axis=1, keepdims=True)) * factors
        return np.where(options, logits, BARRED).astype(np.float32)

    def _unrefuted(self, states: States) -> Mask:
        """The fastest wins within the horizon; or else the moves that do not lose there, or lose slowest."""
        assert self.tactics
        seen = self.tactics.opinion(states)
        is_decided = np.abs(seen.values[:, None]) == 1
        return np.where(is_decided, seen.probabilities > 0, seen.action_values > -1)
