"""Players that search with no network: alpha-beta and UCT."""

from abc import abstractmethod
from functools import cached_property
from math import inf

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.players.base import Player
from sparring.players.budget import read_budget
from sparring.players.opinion import Opinion
from sparring.rules.batch import after_actions, random_walk, starts, status, view
from sparring.rules.contract import Game
from sparring.rules.results import seen_by
from sparring.search.baselines.alphabeta import DEEPEST, HEURISTIC_SCALE, alphabeta, timed_alphabeta
from sparring.search.baselines.uct import MOST_PLAYOUTS, uct
from sparring.search.scores import UNTIMED


class Searcher(Player):
    """A player who spends no thought on a forced action."""

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        masks = view(self.game, states).masks
        actions: Ints = masks.argmax(axis=1)
        if len(rows := np.flatnonzero(masks.sum(axis=1) > 1)):
            actions[rows] = self.decide(states[rows], masks[rows], rng)
        return actions

    @abstractmethod
    def decide(self, states: States, masks: Mask, rng: np.random.Generator) -> Ints:
        """An action for each state that has several."""


class AlphaBeta(Searcher):
    def __init__(self, game: Game, name: str, budget: str | None) -> None:
        super().__init__(game, name)
        self.turns, self.seconds = read_budget(budget, name, "turns", DEEPEST)

    def decide(self, states: States, masks: Mask, rng: np.random.Generator) -> Ints:
        seeds = rng.integers(0, 2**63, len(states))
        if self.seconds:
            return timed_alphabeta(self.game, states, self.seconds, seeds)[0]
        return alphabeta(self.game, states, self.turns or 1, seeds)[0]

    def opinion(self, states: States) -> Opinion:
        """Each action is searched on its own. Heuristic values are squashed, so that only a proof is +-1."""
        game, after = self.game, after_actions(self.game, states)
        movers, _, goes_on = status(game, after.states)
        found, seeds = np.empty(len(movers)), np.zeros(len(movers), np.int64)
        if self.seconds:
            found = timed_alphabeta(game, after.states, self.seconds * len(states) / len(found), seeds)[1]
        else:
            for rows, used in ((goes_on, 0), (~goes_on, 1)):
                found[rows] = alphabeta(game, after.states[rows], (self.turns or 1) - used, seeds[rows])[1]
        values = np.full((len(states), game.actions), np.nan)
        viewers = status(game, states).movers[after.rows]
        values[after.rows, after.actions] = list(map(seen_by, viewers, movers, found))
        best = values == np.nanmax(values, axis=1)[:, None]
        squashed = np.where(abs(values) >= UNTIMED, np.sign(values), 0.99 * np.tanh(values / self._scale))
        return opinion_of(best, squashed)

    @cached_property
    def _scale(self) -> float:
        """The heuristic has no unit, so it is measured against its spread in the middle of random games."""
        count, rng = 256, np.random.default_rng(0)
        states = random_walk(self.game, starts(self.game, count), rng.integers(0, 40, count), rng)
        values = alphabeta(self.game, states, 0, np.zeros(count, np.int64))[1]
        return 1.5 * float(np.where(abs(values) < UNTIMED, values, 0).std()) or HEURISTIC_SCALE


class MonteCarlo(Searcher):
    def __init__(self, game: Game, name: str, budget: str | None) -> None:
        super().__init__(game, name)
        self.playouts, self.seconds = read_budget(budget, name, "playouts", MOST_PLAYOUTS)

    def decide(self, states: States, masks: Mask, rng: np.random.Generator) -> Ints:
        visits, totals = self._search(states, rng)
        # Equal visits go to the better mean, and then to chance.
        merits = visits + (totals + rng.random(masks.shape)) / (4 * visits + 4)
        actions: Ints = np.where(masks, merits, -inf).argmax(axis=1)
        return actions

    def opinion(self, states: States) -> Opinion:
        visits, totals = self._search(states, np.random.default_rng(0))
        # With slow rules, the time may be up before any playout is.
        weights = np.where(visits.any(axis=1, keepdims=True), visits, view(self.game, states).masks)
        return opinion_of(weights, totals / np.where(visits > 0, visits, np.nan))

    def _search(self, states: States, rng: np.random.Generator) -> tuple[Ints, Ints]:
        seeds = rng.integers(0, 2**63, len(states))
        return uct(self.game, states, self.playouts or MOST_PLAYOUTS, self.seconds or inf, seeds)


def opinion_of(weights: np.ndarray, action_values: np.ndarray) -> Opinion:
    """Probabilities in proportion to `weights`. A state is worth what its likeliest action is."""
    values = action_values[np.arange(len(weights)), weights.argmax(axis=1)]
    parts = weights / weights.sum(axis=1)[:, None], action_values, values
    return Opinion(*(part.astype(np.float32) for part in parts))  # type: ignore[arg-type]
