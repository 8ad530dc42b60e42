"""Measuring the agent as it trains, in as many games as time allows. None of this reaches the learner."""

from contextlib import suppress
from pathlib import Path

from sparring.agents.agent import Agent
from sparring.agents.file import load_agent
from sparring.cancelling import Cancelled
from sparring.errors import UserError
from sparring.judge.exams import packaged_exam
from sparring.judge.grade import mistake_rate
from sparring.judge.match import match
from sparring.players.agent import AgentPlayer
from sparring.training.clock import Clock
from sparring.training.run import MetricsLine, Run

FEWEST_GAMES, MOST_GAMES = 4, 200
USUAL_SECONDS = 0.6  # What the matches of one measuring aim to take, until the run is long enough for more.
PATIENCE = 6  # A measuring is dropped when it has taken this many times its aim.
EARLY_SHARE = 0.1  # Of the time, while the steps are doubling and the agent changes fastest.


class Strength:
    def __init__(self, agent: Agent, run: Run, share: float) -> None:
        self.game, self.run, self.share = agent.game, run, share
        self.player = AgentPlayer(agent, "the agent")
        self._past: dict[Path, AgentPlayer] = {}
        self._seconds_a_game: float | None = None
        self._last_steps, self._last_ended, self._last_cost = 0, 0.0, 0.0

    def is_due(self, steps: int, now: float) -> bool:
        share = max(self.share, EARLY_SHARE) if steps >= 2 * self._last_steps else self.share
        return not self._last_steps or now >= self._last_ended + max(1, self._last_cost / share)

    def measure(self, steps: int, clock: Clock, deadline: float) -> MetricsLine:
        """The figures that are ready by `deadline`."""
        began, line = clock.now(), MetricsLine()
        aim = max(USUAL_SECONDS, began * self.share / 3)
        with suppress(Cancelled), clock.until(min(began + PATIENCE * aim, deadline)):
            self._play_matches(line, steps, clock, min(aim, (deadline - began) / 2))
            if exam := packaged_exam(self.game):
                line["mistake_rate"] = mistake_rate(self.player, exam)
        self._last_steps, self._last_ended, self._last_cost = steps, clock.now(), clock.now() - began
        return line | {"measure_seconds": self._last_cost}

    def _play_matches(self, line: MetricsLine, steps: int, clock: Clock, seconds: float) -> None:
        opponents: dict[str, str | AgentPlayer] = {"random": "random", "punisher": "punisher"}
        if past := self._past_self(steps):
            opponents["past"] = past

        def play(games: int) -> None:
            began = clock.now()
            try:
                for name, opponent in opponents.items():
                    score = match(self.game, self.player, opponent, games, seed=steps).score
                    line.update({f"score_vs_{name}": score, "measured_games": games})
            finally:
                self._seconds_a_game = max((clock.now() - began) / games, 1e-6)

        if is_first := self._seconds_a_game is None:  # A few games show what more would cost.
            play(FEWEST_GAMES)
        games = max(min(2 * int(seconds / (self._seconds_a_game or 1) / 2), MOST_GAMES), FEWEST_GAMES)
        if games > FEWEST_GAMES or not is_first:
            play(games)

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
