"""Measuring the agent as it trains, in as many games as time allows. None of this reaches the learner."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path

from sparring.agents.agent import Agent
from sparring.agents.file import load_agent
from sparring.cancelling import Cancelled
from sparring.errors import UserError
from sparring.judge.exams import packaged_exam
from sparring.judge.exploitability import exploitability_in
from sparring.judge.grade import mistake_rate
from sparring.judge.match import Match, match
from sparring.judge.sequence_form import SequenceForm, TooLarge, sequence_form
from sparring.players.agent import AgentPlayer
from sparring.players.simple import is_cooperative
from sparring.rules.kinds import kind_of
from sparring.training.clock import Clock
from sparring.training.history import RUNGS, Result, history_of, results_in
from sparring.training.rating import PAR, rating_from
from sparring.training.run import MetricsLine, Run

FEWEST_GAMES, MOST_GAMES, MOST_LAST_GAMES = 4, 200, 1000
LUCK = 10  # With chance or hidden cards, a match may have this many times the games.
USUAL_SECONDS = 0.6  # What the matches of one measuring aim to take, until the run is long enough for more.
PATIENCE = 6  # A measuring is dropped when it has taken this many times its aim.
EARLY_SHARE = 0.1  # Of the time, while the steps are doubling and the agent changes fastest.
LADDER_SHARE = 0.03  # Of the run so far: the most that one climb of the ladder takes, but for the last.
MOST_LADDER_MATCHES, FEWEST_HIGH_GAMES = 12, 8
MOST_HISTORIES = 400_000
FIRST_RUNG = 10  # Cheap in any game. It shows what the others would cost.
# In turn, the ladder's matches are against a rung that should be this many logits above the agent. The
# stronger one shows whether more playouts still help, which they do not in a game that is solved.
HANDICAPS = (0.0, 1.7, 0.0, -0.7)


class Strength:
    def __init__(
        self, agent: Agent, run: Run, share: float, clock: Clock, lines: Sequence[MetricsLine]
    ) -> None:
        """`lines` are the run's metrics so far, whose matches still count."""
        self.game, self.run, self.share, self.clock = agent.game, run, share, clock
        self.player = AgentPlayer(agent, "the agent")
        self._kind, self._apart = kind_of(self.game), is_cooperative(self.game)
        self._luck = LUCK if self._kind.has_chance or self._kind.is_hidden else 1
        self._results = list(results_in(lines))
        self._past: dict[Path, AgentPlayer] = {}
        self._seconds_a_game: float | None = None
        self._rung_costs: deque[tuple[int, float]] = deque(maxlen=len(HANDICAPS))
        self._last_steps, self._last_ended, self._last_cost = 0, 0.0, 0.0

    def is_due(self, steps: int) -> bool:
        share = max(self.share, EARLY_SHARE) if steps >= 2 * self._last_steps else self.share
        return not self._last_steps or self.clock.now() >= self._last_ended + max(1, self._last_cost / share)

    def measure(self, steps: int, deadline: float, spare_seconds: float = 0.0) -> MetricsLine:
        """The figures that are ready by `deadline`. The last measuring has `spare_seconds` to make sure."""
        clock, known = self.clock, len(self._results)
        began, line = clock.now(), MetricsLine()
        aim = max(USUAL_SECONDS, began * self.share / 3)
        half = min(aim, (deadline - began) / 2) / 2
        with suppress(Cancelled), clock.until(min(began + PATIENCE * aim + spare_seconds, deadline)):
            if self._form:
                line["exploitability"] = exploitability_in(self._form, self.player).exploitability
            self._play_yardsticks(line, steps, half)
            if exam := packaged_exam(self.game):
                line["mistake_rate"] = mistake_rate(self.player, exam)
            self._play_past_again(line, steps, (began + spare_seconds - clock.now()) / 5)
            if not self._kind.is_hidden:  # There mcts would see the cards.
                left = began + spare_seconds - clock.now()
                self._climb(steps, max(min(half, LADDER_SHARE * began), left))
        if (played := self._results[known:]) and (rating := rating_from(tuple(self._results), self._kind)):
            line |= {"matches": [result.logged() for result in played], "rating": rating.elo}
            line |= {"worth": rating.worth} if rating.worth else {}
        line |= {} if self._kind.is_classic else {"game_kind": self._kind._asdict()}
        self._last_steps, self._last_ended, self._last_cost = steps, clock.now(), clock.now() - began
        return line | {"measure_seconds": self._last_cost}

    @cached_property
    def _form(self) -> SequenceForm | None:
        """Of a hidden game that is small enough for its exploitability to cost little."""
        try:
            return sequence_form(self.game, MOST_HISTORIES) if self._kind.is_hidden else None
        except TooLarge:
            return None

    def _play_yardsticks(self, line: MetricsLine, steps: int, seconds: float) -> None:
        past, fewest = self._past_self(steps), self._whole_rotations(FEWEST_GAMES)

        def play(games: int) -> None:
            began = self.clock.now()
            try:
                line.update(_against_random(self._play(steps, "random", games)))
                # Where rolls decide, or where there is no opponent, punisher is little more than random.
                if not (self._kind.has_chance or self._kind.is_hidden or self._apart):
                    line["score_vs_punisher"] = self._match("punisher", games, steps).score
                if past:
                    line.update(_against_past(self._play(steps, past, games)))
            finally:
                self._seconds_a_game = max((self.clock.now() - began) / games, 1e-6)

        if is_first := self._seconds_a_game is None:  # A few games show what more would cost.
            play(fewest)
        cost = self._seconds_a_game or 1
        # A small batch costs little less than a larger one, and with luck it shows nothing.
        games = max(
            self._games_in(seconds, cost, MOST_GAMES), self._games_in(4 * seconds, cost, FEWEST_GAMES)
        )
        games = max(games, fewest)
        if games > fewest or not is_first:
            play(games)

    def _play_past_again(self, line: MetricsLine, steps: int, seconds: float) -> None:
        """Late gains are small, and only a long match tells them from none."""
        games = self._games_in(seconds, self._seconds_a_game or 1, MOST_LAST_GAMES)
        if games > line["measured_games"] and (past := self._past_self(steps)):
            self._play(steps, past, games)

    def _play(self, steps: int, opponent: str | AgentPlayer, games: int) -> Match:
        """It replaces a shorter match between the same two, whose games it may well repeat."""
        played = self._match(opponent, games, steps)
        others = [result for result in self._results if (result.steps, result.opponent) != (steps, played.b)]
        self._results = [*others, Result(steps, played.b, played.evidence)]
        return played

    def _match(self, opponent: str | AgentPlayer, games: int, seed: int) -> Match:
        return match(self.game, self.player, opponent, games, seed=seed, apart=self._apart)

    def _games_in(self, seconds: float, seconds_a_game: float, most: int) -> int:
        """The agent has each seat equally often."""
        seats = max(self.game.players, 2)
        return seats * int(min(seconds / seconds_a_game, most * self._luck) / seats)

    def _whole_rotations(self, games: int) -> int:
        return games + -games % self.game.players

    def _climb(self, steps: int, seconds: float) -> None:
        """Play the rungs that tell the most, of those that there is time for. Each match picks the next."""
        end = self.clock.now() + seconds
        for number in range(MOST_LADDER_MATCHES):
            began = self.clock.now()
            wanted = self._telling_rung()
            affordable = (r for r in RUNGS[1:] if _fewest_games(r) * self._cost(r) <= end - began)
            rung = max((r for r in affordable if r <= wanted), default=0)
            if number and (not rung or end - began < seconds / 8):
                return
            rung = rung or min(wanted, FIRST_RUNG)
            games = self._games_in(min(seconds / 4, end - began), self._cost(rung), MOST_GAMES)
            games = max(games, self._whole_rotations(_fewest_games(rung)))
            try:
                played = self._match(f"mcts@{rung}", games, steps + number)
            finally:
                self._rung_costs.append((rung, max((self.clock.now() - began) / games, 1e-6)))
            self._results.append(Result(steps, played.b, played.evidence))

    def _telling_rung(self) -> int:
        turn = sum(result.playouts > 1 for result in self._results)
        return history_of(tuple(self._results)).rung_above(HANDICAPS[turn % len(HANDICAPS)])

    def _cost(self, rung: int) -> float:
        """Seconds a game. Each recent match gives a figure that errs high, so the least is the best."""
        return min((cost * max(rung / timed, 1) for timed, cost in self._rung_costs), default=inf)

    def _past_self(self, steps: int) -> AgentPlayer | None:
        """The latest snapshot from the first half of the run."""
        earlier = [snapshot for snapshot in self.run.snapshots().items() if snapshot[0] <= steps / 2]
        if not earlier:
            return None
        its_steps, path = earlier[-1]
        if path not in self._past:
            try:
                past = load_agent(path, self.game, self.player.agent.network.own_class)
                self._past = {path: AgentPlayer(past, f"past@{its_steps}")}
            except UserError:
                return None  # A damaged snapshot costs one figure, not the run.
        return self._past[path]


def _fewest_games(rung: int) -> int:
    """A rung is played only if there is time for this many. Up to PAR, a pair helps the diagnoses."""
    return 2 if rung <= PAR else FEWEST_HIGH_GAMES


def _against_random(played: Match) -> MetricsLine:
    figures: MetricsLine = {"measured_games": played.games}
    if not played.apart:
        figures["score_vs_random"] = played.score
    if played.even_score != 0.5:
        figures["even_score"] = played.even_score
    if played.has_scores:
        figures["mean_score_alone" if played.apart else "mean_score_vs_random"] = played.mean_score
        figures["mean_score_of_random"] = played.b_mean_score
    return figures


def _against_past(played: Match) -> MetricsLine:
    """Where there are scores, wins say little: a player can win most hands and still lose money."""
    return {"lead_over_past": played.lead} if played.has_scores else {"score_vs_past": played.score}
