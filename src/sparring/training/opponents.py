"""Whom the learner plays: itself, past copies of itself, or a fixed player."""

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.value_head import ValueHead
from sparring.errors import UserError
from sparring.methods.settings import OpponentSettings
from sparring.nets.compact import expanded
from sparring.nets.storage import Arrays, under, within
from sparring.players import player
from sparring.players.agent import AgentPlayer
from sparring.players.base import Player
from sparring.players.gtp import is_engine

SCORE_MEMORY = 500  # Games.


class Opponents:
    def __init__(self, learner: Agent, settings: OpponentSettings) -> None:
        if is_engine(settings.opponent):
            raise UserError(
                "An outside engine cannot be a training opponent: a run's settings never start a program."
            )
        self.learner, self.settings = learner, settings
        self.room = {"frozen": 1, "pool": settings.pool_size}.get(settings.opponent, 0)
        self.copies: list[AgentPlayer] = []
        self.scores = np.zeros(0)  # The learner's recent score against each copy.
        self.batches_since_copy = 0
        self.fixed = None
        if not self.room and settings.opponent != "self":
            self.fixed = player(settings.opponent, learner.game, net=learner.network.own_class)
        if self.room:
            self._add_copy()

    def choose(self, rng: np.random.Generator) -> Player | None:
        """The opponent for the next batch of games; None for the learner itself."""
        if not self.copies:
            return self.fixed
        weights = (1 - self.scores) ** 2 + 0.01
        return self.copies[rng.choice(len(weights), p=weights / weights.sum())]

    def record(self, opponent: Player | None, score: float, games: int) -> None:
        """Note the learner's mean score in a batch's finished games, and take a new copy if one is due."""
        if not isinstance(opponent, AgentPlayer) or opponent not in self.copies:
            return
        index = self.copies.index(opponent)
        self.scores[index] += (score - self.scores[index]) * games / (games + SCORE_MEMORY)
        self.batches_since_copy += 1
        gate = self.settings.opponent_gate
        if self.scores.mean() >= gate if gate else self.batches_since_copy >= self.settings.opponent_refresh:
            self._add_copy()

    def state(self) -> Arrays:
        state: Arrays = {"scores": self.scores, "batches_since_copy": np.array(self.batches_since_copy)}
        for index, copy in enumerate(self.copies):
            state |= under(str(index), copy.agent.network.stored_weights())
            if isinstance(head := copy.agent.head, ValueHead):  # The learner's alpha has moved on since.
                state[f"alpha of {index}"] = np.array(head.alpha)
        return state

    def restore(self, state: Arrays) -> None:
        self.copies = [self._copy() for _ in state["scores"]]
        for index, copy in enumerate(self.copies):
            copy.agent.network.load(expanded(copy.agent.network.shape, within(str(index), state)))
            if isinstance(head := copy.agent.head, ValueHead):
                copy.agent.head = head._replace(alpha=float(state.get(f"alpha of {index}", head.alpha)))
        self.scores, self.batches_since_copy = state["scores"].copy(), int(state["batches_since_copy"])

    def _copy(self) -> AgentPlayer:
        return AgentPlayer(self.learner.twin(), "a past copy")

    def _add_copy(self) -> None:
        if len(self.copies) == self.room:
            easiest = int(self.scores.argmax())
            del self.copies[easiest]
            self.scores = np.delete(self.scores, easiest)
        self.copies.append(self._copy())
        self.scores, self.batches_since_copy = np.append(self.scores, 0.5), 0
