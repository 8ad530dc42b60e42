"""Players that search with no network: alpha-beta, max^n and UCT."""

from abc import abstractmethod
from functools import cached_property
from math import inf

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, States
from sparring.players.base import Player
from sparring.players.budget import read_budget
from sparring.players.opinion import Opinion
from sparring.players.simple import is_cooperative, random_scores, refuse_peeking
from sparring.rules.batch import after_actions, random_actions, random_walk, starts, status, view
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.results import seen_by
from sparring.search.baselines.alphabeta import (
    DEEPEST,
    HEURISTIC_SCALE,
    TIMED_DEPTHS,
    alphabeta,
    timed_alphabeta,
)
from sparring.search.baselines.maxn import Horizon, heuristics, maxn
from sparring.search.baselines.uct import MOST_PLAYOUTS, uct
from sparring.search.scores import UNTIMED
from sparring.tasks import TimeLimit, run_tasks

TIE = 1e-12  # Of the range of scores. Sums in another order differ by less.


class Searcher(Player):
    """A player who spends no thought on a forced action."""

    def __init__(self, game: Game, name: str) -> None:
        refuse_peeking(game, name)
        super().__init__(game, name)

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
        states = _middle_games(self.game)
        values = alphabeta(self.game, states, 0, np.zeros(len(states), np.int64))[1]
        return 1.5 * float(np.where(abs(values) < UNTIMED, values, 0).std()) or HEURISTIC_SCALE


class MaxN(Searcher):
    """What `alphabeta` names in a game with chance, scores, or other than two players."""

    def __init__(self, game: Game, name: str, budget: str | None) -> None:
        super().__init__(game, name)
        self.turns, self.seconds = read_budget(budget, name, "turns", DEEPEST)

    def decide(self, states: States, masks: Mask, rng: np.random.Generator) -> Ints:
        return random_actions(self._best(self._action_values(states)), rng)

    def opinion(self, states: States) -> Opinion:
        values = self._action_values(states)
        return opinion_of(self._best(values), values)

    def _best(self, values: Doubles) -> Mask:
        best: Mask = values >= np.nanmax(values, axis=1)[:, None] - TIE * kind_of(self.game).spread
        return best

    def _action_values(self, states: States) -> Doubles:
        """With a time, from the deepest search of each state that finishes within it."""
        game, horizon, movers = self.game, self._horizon, status(self.game, states).movers
        values = np.full((len(states), game.actions), np.nan)

        def search(row: int, turns: int) -> bool:
            after = after_actions(game, states[row : row + 1])
            found, guessed = maxn(game, after.states, turns - 1, horizon)
            values[row, after.actions] = found[:, movers[row]]
            return guessed

        def deepen(row: int) -> None:
            with limit.applied():
                for turns in TIMED_DEPTHS:
                    if not search(row, turns):
                        return

        run_tasks(lambda row: search(row, self.turns or 1), range(len(states)))
        if self.seconds:
            with TimeLimit(self.seconds) as limit:
                run_tasks(deepen, range(len(states)))
        return values

    @cached_property
    def _horizon(self) -> Horizon:
        """A heuristic of 0 stands for what random play earns, and its size is set beside random games'."""
        game = self.game
        usual = 0.0 if kind_of(game).is_zero_sum else float(random_scores(game).mean())
        scale = float(np.sqrt(np.mean(heuristics(game, _middle_games(game)) ** 2))) or 1.0
        return Horizon(usual, scale, 1.0 if is_cooperative(game) else -1 / (game.players - 1))


def depth_searcher(game: Game, name: str, budget: str | None) -> Searcher:
    return (AlphaBeta if kind_of(game).is_classic else MaxN)(game, name, budget)


class MonteCarlo(Searcher):
    def __init__(self, game: Game, name: str, budget: str | None) -> None:
        super().__init__(game, name)
        self.playouts, self.seconds = read_budget(budget, name, "playouts", MOST_PLAYOUTS)

    def decide(self, states: States, masks: Mask, rng: np.random.Generator) -> Ints:
        visits, totals = self._search(states, rng)
        # Equal visits go to the better mean, and then to chance.
        actions: Ints = np.lexsort((rng.random(masks.shape), totals, visits, masks))[:, -1]
        return actions

    def opinion(self, states: States) -> Opinion:
        visits, totals = self._search(states, np.random.default_rng(0))
        # With slow rules, the time may be up before any playout is.
        weights = np.where(visits.any(axis=1, keepdims=True), visits, view(self.game, states).masks)
        return opinion_of(weights, totals / np.where(visits > 0, visits, np.nan))

    def _search(self, states: States, rng: np.random.Generator) -> tuple[Ints, Doubles]:
        seeds = rng.integers(0, 2**63, len(states))
        return uct(self.game, states, self.playouts or MOST_PLAYOUTS, self.seconds or inf, seeds)


def _middle_games(game: Game, count: int = 256) -> States:
    rng = np.random.default_rng(0)
    return random_walk(game, starts(game, count), rng.integers(0, 40, count), rng)


def opinion_of(weights: np.ndarray, action_values: np.ndarray) -> Opinion:
    """Probabilities in proportion to `weights`. A state is worth what its likeliest action is."""
    values = action_values[np.arange(len(weights)), weights.argmax(axis=1)]
    parts = weights / weights.sum(axis=1)[:, None], action_values, values
    return Opinion(*(part.astype(np.float32) for part in parts))  # type: ignore[arg-type]
