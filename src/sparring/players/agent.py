"""A trained agent as a player."""

from pathlib import Path

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.file import load_agent
from sparring.agents.sampling import draw, softmax
from sparring.arrays import Floats, Ints, States
from sparring.compiled.records import NeedsPython
from sparring.players.agent_search import SearchPlayer
from sparring.players.base import Opinion, Player
from sparring.players.repeats import RepetitionAware
from sparring.rules.batch import view
from sparring.rules.contract import Game
from sparring.search.guided.forest import Evaluation
from sparring.threads import in_parallel, shares


class AgentPlayer(RepetitionAware):
    """Plays the network's best action, with no tree search."""

    def __init__(self, agent: Agent, name: str) -> None:
        super().__init__(agent.game, name)
        self.agent = agent

    def best_actions(self, states: States) -> tuple[Ints, Floats | None]:
        # `only_wins` puts a proven win, which is discounted, above every estimate.
        parts = self._evaluate(states, only_wins=True)
        known = [part.action_values for part in parts if part.action_values is not None]
        actions = np.concatenate([part.logits.argmax(axis=1) for part in parts])
        return actions, np.concatenate(known) if known else None

    def sample(self, states: States, rng: np.random.Generator) -> Ints:
        return draw(np.concatenate([part.logits for part in self._evaluate(states, only_wins=True)]), rng)

    def opinion(self, states: States) -> Opinion:
        parts = self._evaluate(states, only_wins=False)
        logits = np.concatenate([part.logits for part in parts])
        values = np.concatenate([part.values for part in parts])
        action_values = np.full_like(logits, np.nan)
        if known := [part.action_values for part in parts if part.action_values is not None]:
            np.copyto(action_values, np.concatenate(known), where=logits > -np.inf)
        return Opinion(
            softmax(logits), action_values, values if self.agent.head.has_values else values * np.nan
        )

    def _evaluate(self, states: States, only_wins: bool) -> list[Evaluation]:
        def evaluate(rows: slice) -> Evaluation:
            part = np.ascontiguousarray(states[rows])
            return self.agent.evaluate(part, view(self.game, part), only_wins=only_wins, averaged=True)

        # PyTorch's own threads already spread the other networks over the cores.
        is_compiled = not isinstance(self.agent.network.runner(), NeedsPython)
        return in_parallel(evaluate, shares(len(states), at_least=256) if is_compiled else [slice(None)])


def agent_player(path: Path, game: Game | None, budget: str | None, name: str) -> Player:
    """The agent at `path`, with a tree search if there is a budget, such as `600` or `1s`."""
    agent = load_agent(path, game)
    return AgentPlayer(agent, name) if budget is None else SearchPlayer(agent, name, budget)
