"""A trained agent with a tree search."""

import math

import numpy as np

from sparring.agents.agent import Agent
from sparring.arrays import Floats, Ints, States
from sparring.players.base import Opinion
from sparring.players.budget import read_budget
from sparring.players.repeats import RepetitionAware
from sparring.rules.batch import View, view
from sparring.search.guided.forest import Evaluation
from sparring.search.guided.puct import PuctOutput, puct_search

MOST_EXPANSIONS = 1_000_000


class SearchPlayer(RepetitionAware):
    def __init__(self, agent: Agent, name: str, budget: str) -> None:
        super().__init__(agent.game, name)
        expansions, seconds = read_budget(budget, name, "node expansions", MOST_EXPANSIONS)
        self.agent, self.expansions, self.seconds = agent, expansions or MOST_EXPANSIONS, seconds or math.inf
        self._last_opinion: dict[bytes, tuple[int, Floats]] = {}

    def opinion(self, states: States) -> Opinion:
        """Probabilities are shares of the search's visits; a proven win takes them all."""
        actions, visits, action_values, lines = self._search(states)
        self._last_opinion = {
            state.tobytes(): (actions[row], action_values[row]) for row, state in enumerate(states)
        }
        chosen = np.arange(len(states)), actions
        values = action_values[chosen]
        visits[(values == 1) | (visits[chosen] == 0)] = 0
        visits[chosen] = visits[chosen].clip(min=1)
        return Opinion(visits / visits.sum(axis=1, keepdims=True), action_values, values, lines)

    def best_actions(self, states: States) -> tuple[Ints, Floats]:
        """A lone action needs no search, nor does a state that was searched for the last opinion."""
        masks = view(self.game, states).masks
        actions, has_choice = masks.argmax(axis=1), masks.sum(axis=1) > 1
        action_values = np.full(masks.shape, np.nan, np.float32)
        searched = self._last_opinion
        for row in np.flatnonzero(has_choice):
            if found := searched.get(states[row].tobytes()):
                (actions[row], action_values[row]), has_choice[row] = found, False
        if has_choice.any():
            actions[has_choice], _, action_values[has_choice], _ = self._search(states[has_choice])
        return actions, action_values

    def _evaluate(self, states: States, seen: View) -> Evaluation:
        return self.agent.evaluate(states, seen, averaged=len(self.game.symmetry_tables[0]) <= 2)

    def _search(self, states: States) -> PuctOutput:
        settings = self.agent.head.search_settings()
        return puct_search(self.game, self._evaluate, states, settings, self.expansions, self.seconds)
