"""One fit of all the matches that a run has played: its rating at each age, and the ladder's.

No rung of the ladder ever plays another, which would cost too much, and most ages of the agent play only a
few games. So the fit leans on two priors: more playouts are stronger, and the agent changes gradually.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from math import log2
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from sparring.judge.intervals import Evidence
from sparring.judge.ratings import Numbers, dispersion, fit
from sparring.rules.kinds import Kind
from sparring.training.run import MetricsLine

RUNGS: tuple[int, ...] = tuple(digit * 10**power for power in range(7) for digit in (1, 2, 5))[:-1]
"""The playouts of the ladder's `mcts` players. With one playout, `mcts` is `random`, whose rating is 0."""

# The priors, in logits for each doubling of playouts or of steps.
RUNG_GAIN, RUNG_GAIN_SPREAD, RUNG_GAIN_CORRELATION = 0.6, 0.35, 0.75
AGENT_DRIFT, FIRST_AGENT_SPREAD = 0.8, 6.0
AGES_A_DOUBLING = 6  # Agents closer in steps share a rating, which bounds the fit however long the run.
REACH = 3  # A worth of more than this many times the strongest rung played is an extrapolation.
LEAST_DISPERSION = 0.25
# A strong agent's rare losses to `random` are quirks that no rating predicts, so they count for little.
MOST_TRIALS_AGAINST_RANDOM, STRONG_SCORE = 10, 0.75

CLASSIC = Kind(2, False, False, False, -1.0, 1.0)
_LOGGED_KIND = TypeAdapter(Kind)


class _Logged(BaseModel):
    opponent: Annotated[str, Field(pattern=r"^(random|mcts@[1-9][0-9]{0,6}|past@[1-9][0-9]{0,17})$")]
    score: Annotated[float, Field(ge=0, le=1)]
    variance: Annotated[float, Field(ge=0, le=1)]
    trials: Annotated[int, Field(ge=1, le=10**6)]


class Result(NamedTuple):
    """A match of the agent as it was after `steps`."""

    steps: int
    opponent: str
    """random, mcts@PLAYOUTS or past@STEPS."""
    evidence: Evidence

    @property
    def playouts(self) -> int:
        """The opponent's; 0 if it is no rung of the ladder."""
        return 1 if self.opponent == "random" else self._number_after("mcts@")

    @property
    def past_steps(self) -> int:
        return self._number_after("past@")

    def logged(self) -> dict[str, Any]:
        score, variance, trials = self.evidence
        return {"opponent": self.opponent, "score": score, "variance": min(variance, 1.0), "trials": trials}

    def _number_after(self, prefix: str) -> int:
        return int(self.opponent.removeprefix(prefix)) if self.opponent.startswith(prefix) else 0


def results_in(lines: Iterable[MetricsLine]) -> tuple[Result, ...]:
    """The matches in a run's metrics. Damaged ones are passed over."""
    results = []
    for line in lines:
        if type(matches := line.get("matches")) is list and 1 <= line["steps"] < 2**63:
            for entry in matches:
                with suppress(ValidationError):
                    read = _Logged.model_validate(entry)
                    evidence = Evidence(read.score, read.variance, read.trials)
                    results.append(Result(int(line["steps"]), read.opponent, evidence))
    return tuple(result for result in results if result.past_steps or result.playouts in RUNGS)


def kind_in(lines: Iterable[MetricsLine]) -> Kind:
    """The kind of a run's game, whose own file may not be at hand. A classic game's metrics do not say."""
    try:
        return _LOGGED_KIND.validate_python(
            next((line["game_kind"] for line in lines if "game_kind" in line), CLASSIC)
        )
    except ValidationError:
        return CLASSIC


class History:
    """Strengths are in logits. The players are numbered: first the rungs, then the agent's ages."""

    def __init__(self, results: Sequence[Result]) -> None:
        seen = {steps for result in results for steps in (result.steps, result.past_steps) if steps}
        ages = {_age(steps): steps for steps in sorted(seen)}
        self._players = {age: len(RUNGS) + index for index, age in enumerate(ages)}
        self.steps = list(ages.values())
        self.strengths, self._covariance = fit(self._points(results), *_prior(list(ages)))
        self.latest = self.player_at(results[-1].steps)
        self.strongest_played = max(result.playouts for result in results)
        self.reach = REACH * self.strongest_played

    def player_at(self, steps: int) -> int:
        return self._players[_age(steps)]

    def leads(self, player: int) -> tuple[Numbers, Numbers]:
        """How far this player is above each other, and the standard error of that."""
        covariance = self._covariance
        variances = covariance[player, player] + np.diag(covariance) - 2 * covariance[player]
        return self.strengths[player] - self.strengths, np.sqrt(variances.clip(min=0))

    def worth(self, player: int, errors: float = 0.0) -> float:
        """The playouts at which `mcts` is its equal, were it `errors` standard errors stronger."""
        lead, error = (values[: len(RUNGS)] for values in self.leads(player))
        lead = lead + errors * error
        # Where the ladder levels off it may cross more than once. The first crossing claims the least.
        if not len(stronger := np.flatnonzero(lead < 0)):
            return float(RUNGS[-1])
        pair = [stronger[0], max(stronger[0] - 1, 0)]
        return float(2 ** np.interp(0, lead[pair], np.log2(RUNGS)[pair]))

    def rung_above(self, logits: float) -> int:
        """The rung of `mcts` that is nearest to being this much stronger than the latest agent."""
        misses = abs(self.strengths[1 : len(RUNGS)] - self.strengths[self.latest] - logits)
        return RUNGS[1 + int(misses.argmin())]

    def _points(self, results: Sequence[Result]) -> Numbers:
        points = np.zeros((len(RUNGS) + len(self.steps),) * 2)
        spread = max(dispersion([result.evidence for result in results]), LEAST_DISPERSION)
        for result in results:
            score, _, trials = result.evidence
            if result.playouts == 1 and score > STRONG_SCORE:
                trials = min(trials, MOST_TRIALS_AGAINST_RANDOM)
            agent = self.player_at(result.steps)
            other = self.player_at(result.past_steps) if result.past_steps else RUNGS.index(result.playouts)
            points[agent, other] += score * trials / spread
            points[other, agent] += (1 - score) * trials / spread
        return points


history_of = lru_cache(maxsize=32)(History)  # The dashboard and the browser ask again every second.


def _age(steps: int) -> float:
    """In doublings."""
    return round(AGES_A_DOUBLING * log2(steps)) / AGES_A_DOUBLING


def _prior(ages: list[float]) -> tuple[Numbers, Numbers]:
    """The mean and the precision. Neighbouring rungs gain alike, and the agent takes a random walk."""
    rungs, doublings = len(RUNGS), np.log2(RUNGS)
    apart = abs(doublings[1:, None] - doublings[None, 1:])
    climbed = np.tri(rungs, rungs - 1, -1) * np.diff(doublings)  # Sums the gains below each rung.
    covariance = 1e-6 * np.eye(rungs + len(ages))
    covariance[:rungs, :rungs] += RUNG_GAIN_SPREAD**2 * climbed @ RUNG_GAIN_CORRELATION**apart @ climbed.T
    covariance[rungs:, rungs:] += FIRST_AGENT_SPREAD**2 + AGENT_DRIFT**2 * (
        np.minimum.outer(ages, ages) - ages[0]
    )
    mean = np.concatenate([RUNG_GAIN * doublings, np.zeros(len(ages))])
    return mean, np.linalg.inv(covariance).astype(np.float64)
