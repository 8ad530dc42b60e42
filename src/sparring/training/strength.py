"""Measuring the agent as it trains. None of this reaches the learner."""

from pathlib import Path

from sparring.agents.agent import Agent
from sparring.agents.file import load_agent
from sparring.errors import UserError
from sparring.judge.exams import packaged_exam
from sparring.judge.grade import mistake_rate
from sparring.judge.match import match
from sparring.players.agent import AgentPlayer
from sparring.training.run import MetricsLine, Run

GAMES, GAMES_FOR_A_RESNET = 200, 50


class Strength:
    def __init__(self, agent: Agent, run: Run) -> None:
        self.game, self.run = agent.game, run
        self.player = AgentPlayer(agent, "the agent")
        self.games = GAMES_FOR_A_RESNET if agent.network.shape.net == "resnet" else GAMES
        self._past: dict[Path, AgentPlayer] = {}

    def measure(self, steps: int) -> MetricsLine:
        opponents: dict[str, str | AgentPlayer] = {"random": "random", "punisher": "punisher"}
        if past := self._past_self(steps):
            opponents["past"] = past
        line = {
            f"score_vs_{name}": match(self.game, self.player, opponent, self.games, seed=steps).score
            for name, opponent in opponents.items()
        }
        exam = packaged_exam(self.game)
        return line | ({"mistake_rate": mistake_rate(self.player, exam)} if exam else {})

    def _past_self(self, steps: int) -> AgentPlayer | None:
        """The latest snapshot from the first half of the run."""
        earlier = [path for its_steps, path in self.run.snapshots().items() if its_steps <= steps / 2]
        if not earlier:
            return None
        if (path := earlier[-1]) not in self._past:
            try:
                self._past = {path: AgentPlayer(load_agent(path, self.game), "its past self")}
            except UserError:
                return None  # A damaged snapshot costs one figure, not the run.
        return self._past[path]
