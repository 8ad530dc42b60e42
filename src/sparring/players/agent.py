"""A trained agent as a player, with or without a tree search."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.file import load_agent
from sparring.agents.guide import guidance_of
from sparring.agents.sampling import draw, softmax
from sparring.arrays import Floats, Ints, States
from sparring.compiled.records import NeedsPython
from sparring.nets import NetLike
from sparring.players.base import Player
from sparring.players.budget import MOST_EXPANSIONS, read_budget, read_level
from sparring.players.expectimax import ExpectimaxPlayer
from sparring.players.levels import at_level
from sparring.players.opinion import Opinion
from sparring.players.repeats import RepetitionAware
from sparring.rules.batch import view
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.rules.worth import in_score_units
from sparring.search.guided.forest import Evaluation
from sparring.search.guided.graph import NONE
from sparring.search.guided.thinking import CountedSearch, TimedSearch
from sparring.threads import in_parallel, shares


class AgentPlayer(RepetitionAware):
    """Plays the network's best action, with no tree search. In a hidden game it draws from its policy."""

    def __init__(self, agent: Agent, name: str) -> None:
        super().__init__(agent.game, name)
        self.agent = agent
        if agent.head.looks_ahead:  # It was trained before the game declared itself hidden.
            refuse_hidden(self.game, f"{name}, which tries out each move,", "Train a new agent.")

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return self.sample(states, rng) if self.game.hidden else super().act(states, rng)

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
        values, kind = values if self.agent.head.has_values else values * np.nan, kind_of(self.game)
        return Opinion(softmax(logits), in_score_units(kind, action_values), in_score_units(kind, values))

    def _evaluate(self, states: States, only_wins: bool) -> list[Evaluation]:
        def evaluate(rows: slice) -> Evaluation:
            part = np.ascontiguousarray(states[rows])
            return self.agent.evaluate(part, view(self.game, part), only_wins=only_wins, averaged=True)

        # PyTorch's own threads already spread the other networks over the cores.
        is_compiled = not isinstance(self.agent.network.runner(), NeedsPython)
        return in_parallel(evaluate, shares(len(states), at_least=256) if is_compiled else [slice(None)])


class SearchPlayer(RepetitionAware):
    """Plays by a tree search that the network guides."""

    def __init__(self, agent: Agent, name: str, budget: str) -> None:
        super().__init__(agent.game, name)
        expansions, seconds = read_budget(budget, name, "node expansions", MOST_EXPANSIONS)
        self.agent, self.seconds, guidance = agent, seconds or math.inf, guidance_of(agent)
        self._search = (
            CountedSearch(self.game, guidance, expansions) if expansions else TimedSearch(self.game, guidance)
        )
        self._last_opinion: dict[bytes, tuple[int, Floats]] = {}

    def opinion(self, states: States) -> Opinion:
        """Probabilities are shares of the search's visits; a proven win takes them all."""
        visits, action_values, lines, _ = self._search(states, self.seconds)
        actions = lines[:, 0]
        self._last_opinion = {
            state.tobytes(): (actions[row], action_values[row]) for row, state in enumerate(states)
        }
        chosen = np.arange(len(states)), actions
        values = action_values[chosen]
        visits[(values == 1) | (visits[chosen] == 0)] = 0
        visits[chosen] = visits[chosen].clip(min=1)
        return Opinion(
            visits / visits.sum(axis=1, keepdims=True),
            action_values,
            values,
            [line[line != NONE].tolist() for line in lines],
        )

    def best_actions(self, states: States) -> tuple[Ints, Floats]:
        """A lone action needs no search, nor does a state that was searched for the last opinion."""
        masks = view(self.game, states).masks
        actions, has_choice = masks.argmax(axis=1), masks.sum(axis=1) > 1
        action_values = np.full(masks.shape, np.nan, np.float32)
        searched = self._last_opinion
        for row in np.flatnonzero(has_choice):
            if known := searched.get(states[row].tobytes()):
                (actions[row], action_values[row]), has_choice[row] = known, False
        if has_choice.any():
            found = self._search(states[has_choice], self.seconds)
            actions[has_choice], action_values[has_choice] = found.lines[:, 0], found.action_values
        return actions, action_values

    def _state_values(self, states: States) -> Floats:
        """For the moves that the search never tried."""
        return AgentPlayer(self.agent, self.name).opinion(states).values

    def release(self) -> None:
        self._search.release()


def agent_player(path: Path, game: Game | None, budget: str | None, name: str, net: NetLike | None) -> Player:
    return with_budget(load_agent(path, game, net), name, budget)


def with_budget(agent: Agent, name: str, budget: str | None) -> Player:
    """With a tree search for a budget such as `600` or `1s`, or at a level such as `level3`."""
    if level := read_level(budget, name):
        return at_level(level, partial(with_budget, agent, name))
    if budget is None:
        return AgentPlayer(agent, name)
    refuse_hidden(agent.game, f"The search of {name}", f"Leave out @{budget}.")
    if kind_of(agent.game).is_classic:
        return SearchPlayer(agent, name, budget)
    return ExpectimaxPlayer(AgentPlayer(agent, name), budget)
