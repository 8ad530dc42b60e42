"""The player who never worsens the exact value."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sparring.arrays import Floats, Ints, Mask, States
from sparring.errors import UserError
from sparring.players.budget import read_budget
from sparring.players.opinion import Opinion
from sparring.players.searching import Searcher, opinion_of
from sparring.rules.batch import after_actions, random_actions, view
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.search.exact.expectations import best_actions
from sparring.search.exact.sources import Effort, Unsolved, exact_scores, successor_scores
from sparring.search.scores import WIN

SECONDS = 20.0


class Perfect(Searcher):
    """A random move among those that keep the value: in a won position, among the fastest wins."""

    def __init__(self, game: Game, name: str = "perfect", budget: str | None = None) -> None:
        super().__init__(game, name)
        if budget is not None and not budget.endswith("s"):
            raise UserError(f"Player {name!r} takes only a time limit after @, as in perfect@60s.")
        self.seconds = (budget and read_budget(budget, name, "", 0)[1]) or SECONDS

    def decide(self, states: States, masks: Mask, rng: np.random.Generator) -> Ints:
        with self._never_guessing():
            return random_actions(self._keeping(states, masks), rng)

    def _action_probabilities(self, states: States) -> Floats:
        keeping = view(self.game, states).masks
        if len(rows := np.flatnonzero(keeping.sum(axis=1) > 1)):
            with self._never_guessing():
                keeping[rows] = self._keeping(states[rows], keeping[rows])
        shares: Floats = keeping / keeping.sum(axis=1, keepdims=True)
        return shares

    def _state_values(self, states: States) -> Floats:
        with self._never_guessing():
            scores = exact_scores(self.game, states, Effort(self.seconds, insist=True), self.progress).scores
        values: Floats = np.sign(scores).astype(np.float32)
        return values

    @contextmanager
    def _never_guessing(self) -> Iterator[None]:
        try:
            yield
        except Unsolved:
            raise UserError(
                f"{self.name} could not solve a position of {self.game.name} within {self.seconds:g} s, and "
                "it never guesses. Start nearer the end, or allow more time, as in perfect@600s. "
                "For 7x6 Connect 4, install the extra: pip install 'sparring[perfect]'."
            ) from None

    def _keeping(self, states: States, masks: Mask) -> Mask:
        game, keeping = self.game, masks.copy()
        effort = Effort(self.seconds, distances=True, insist=True)
        scores = exact_scores(game, states, effort, self.progress).scores
        # The slower moves of a won position need no solving: it is enough that they are not as fast.
        for rows, won in ((np.flatnonzero(scores > 0), True), (np.flatnonzero(scores == 0), False)):
            after = after_actions(game, states[rows])
            effort = Effort(self.seconds, distances=won, insist=not won)
            within = WIN - scores[rows] if won else None
            found = successor_scores(game, states[rows], after, effort, self.progress, within)
            keeping[rows[after.rows], after.actions] = found.known & (
                found.scores >= scores[rows][after.rows]
            )
        if len(stuck := np.flatnonzero(~keeping.any(axis=1))):
            raise Unsolved(row=stuck[0])
        return keeping


class PerfectOnAverage(Perfect):
    """For a game that is not classic: a move with the best expected score, and of those one that gets on."""

    def __init__(self, game: Game, name: str = "perfect", budget: str | None = None) -> None:
        refuse_hidden(game, f"Player {name!r}")
        super().__init__(game, name, budget)

    def opinion(self, states: States) -> Opinion:
        with self._never_guessing():
            return opinion_of(*best_actions(self.game, states, Effort(self.seconds), self.progress))

    def _keeping(self, states: States, masks: Mask) -> Mask:
        return best_actions(self.game, states, Effort(self.seconds), self.progress)[0]

    @contextmanager
    def _never_guessing(self) -> Iterator[None]:
        try:
            yield
        except Unsolved as error:
            advice = " Allow more time, as in perfect@600s." if error.is_for_time else ""
            raise UserError(f"{self.name} never guesses, and {error}{advice}") from None


def perfect_player(game: Game, name: str, budget: str | None) -> Perfect:
    return (Perfect if kind_of(game).is_classic else PerfectOnAverage)(game, name, budget)
