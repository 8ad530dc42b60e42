"""What a run's agent is worth, in figures and in words that claim no more than its games show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sparring.judge.intervals import Z
from sparring.judge.ratings import ELO_A_LOGIT
from sparring.rules.kinds import Kind
from sparring.training.history import RUNGS, Result, history_of, kind_in, results_in
from sparring.training.run import MetricsLine, as_of

Trend = Literal["rising", "level", "falling", "unclear"]

EARLY_STEPS = 100_000  # Before so many, even a healthy run may stand still for a while.
LEVEL_ELO = 60  # A gain that is surely smaller counts as none.
LEVEL_RATIO = 1.15  # So does a fall of exploitability by less than this factor.
PAR = 1000  # The rung that any healthy run soon holds its own against.


@dataclass(frozen=True)
class Rating:
    """Intervals are meant to hold the truth 95% of the time."""

    steps: int
    """When the agent was last measured."""
    elo: float
    """With `random` at 0."""
    margin: float
    """The half width of its interval: beside mcts@1000, or beside `random` in a hidden game."""
    worth: int | None
    """The playouts at which `mcts` is the equal of the agent with no search. None in a hidden game."""
    worth_interval: tuple[int, int] | None
    strongest_played: int
    """In playouts."""
    lead_over_par: tuple[float, float]
    """The Elo by which it is above mcts@1000, and that interval's half width."""
    gain: tuple[float, float] | None
    """The Elo gained since `gain_since` steps, and that interval's half width."""
    gain_since: int | None
    is_extrapolated: bool
    trend: Trend
    claim: str
    """Such as "about mcts@20000" or "at least mcts@500"."""
    exploitability: tuple[float, float] | None = None
    """Where the run logs it: its last value in the run's first half, and its latest. The trend follows it."""

    def sentences(self, steps: float) -> str:
        """For a run that now has so many steps."""
        subject = "With no search it" if self.worth else "It"
        return f"{subject} is {self._worth_in_full(as_of(self.steps, steps))}. {self._trend_in_full()}"

    def _worth_in_full(self, when: str) -> str:
        if not (self.worth and self.worth_interval and "mcts" in self.claim):
            return f"{self.claim}{when}"
        low, high = self.worth_interval
        if self.is_extrapolated:
            guess = f"; by extrapolation, perhaps mcts@{self.worth}" if self.worth < RUNGS[-1] else ""
            untried = f"It has played nothing stronger than mcts@{self.strongest_played}"
            return f"worth {self.claim}{when}. {untried}{guess}"
        if high > 10 * self.strongest_played:
            return f"worth {self.claim}{when}: probably over {low} playouts, and perhaps far more"
        return f"worth {self.claim}{when}: probably between {low} and {high} playouts"

    def _trend_in_full(self) -> str:
        if not (self.gain or self.exploitability) or (self.trend == "unclear" and self.steps < EARLY_STEPS):
            return "It is too early to say whether more time would make it stronger."
        verdict = {
            "rising": "It is still getting stronger",
            "level": "It is gaining little or no strength",
            "falling": "It is getting weaker",
            "unclear": "Too few games were played to say whether it is still getting stronger",
        }[self.trend]
        if self.exploitability:
            before, now = self.exploitability
            return f"{verdict}: exploitability went from {before:.3g} to {now:.3g} in the run's second half."
        return f"{verdict}: {self.gain_in_words()}."

    def gain_in_words(self) -> str:
        assert self.gain
        return f"{round(self.gain[0]):+} Elo, give or take {self.gain[1]:.0f}, since step {self.gain_since:,}"


def rating_of(lines: Sequence[MetricsLine]) -> Rating | None:
    """From a run's metrics; None if they hold no matches."""
    rating = rating_from(results_in(lines), kind_in(lines))
    graded = [line for line in lines if type(line.get("exploitability")) is float]
    if not (rating and (early := [line for line in graded if line["steps"] <= graded[-1]["steps"] / 2])):
        return rating
    # Two policies can be even with each other, though one of them is far harder to exploit.
    before, now = early[-1]["exploitability"], graded[-1]["exploitability"]
    trend: Trend = "rising" if before > LEVEL_RATIO * now else "falling" if now > 2 * before else "level"
    return replace(rating, trend=trend, exploitability=(before, now))


def worth_in_words(lines: Sequence[MetricsLine]) -> str:
    """Empty if the metrics hold no matches."""
    rating = rating_of(lines)
    return rating.sentences(lines[-1]["steps"]) if rating else ""


def rating_from(results: tuple[Result, ...], kind: Kind) -> Rating | None:
    if not results:
        return None
    history, steps = history_of(results), results[-1].steps
    leads, errors = history.leads(history.latest)

    def lead_over(player: int) -> tuple[float, float]:
        return float(ELO_A_LOGIT * leads[player]), float(ELO_A_LOGIT * Z * errors[player])

    # The gain is over the snapshot that it has just played, or else the last age in the run's first half.
    played = [result.past_steps for result in results if result.steps == steps and result.past_steps]
    since = max(played or (earlier for earlier in history.steps if earlier <= steps / 2), default=None)
    gain = lead_over(history.player_at(since)) if since else None
    low, worth, high = (_rounded(history.worth(history.latest, errors)) for errors in (-Z, 0, Z))
    strongest = history.strongest_played
    is_extrapolated = worth > history.reach and not kind.is_hidden
    claim = _claim(low, worth, high, strongest, is_extrapolated)
    if kind.is_hidden or (low == 1 and not kind.is_classic):  # Luck can leave too little room for a rung.
        verdict = (
            "not clearly better" if abs(leads[0]) < Z * errors[0] else "better" if leads[0] > 0 else "worse"
        )
        claim = f"{verdict} than random"
    return Rating(
        steps=steps,
        elo=round(lead_over(0)[0]),
        margin=lead_over(0 if kind.is_hidden else RUNGS.index(PAR))[1],
        worth=None if kind.is_hidden else worth,
        worth_interval=None if kind.is_hidden else (low, high),
        strongest_played=strongest,
        lead_over_par=lead_over(RUNGS.index(PAR)),
        gain=gain,
        gain_since=since,
        is_extrapolated=is_extrapolated,
        trend=_trend(*gain, steps, kind) if gain else "unclear",
        claim=claim,
    )


def _claim(low: int, worth: int, high: int, strongest: int, is_extrapolated: bool) -> str:
    if low == 1:
        return "no better than random" if high <= 2 else "not clearly better than random"
    if not is_extrapolated:
        return f"about mcts@{worth}"
    return f"at least mcts@{min(low, strongest)}" if strongest > 1 else "better than random"


def _trend(gain: float, margin: float, steps: int, kind: Kind) -> Trend:
    # Near an equilibrium, policies beat each other in circles, so a small loss there is no decline.
    if gain > margin or gain + margin < (-LEVEL_ELO if kind.is_hidden else 0):
        return "rising" if gain > 0 else "falling"
    return "level" if gain + margin < LEVEL_ELO and steps >= EARLY_STEPS else "unclear"


def _rounded(playouts: float) -> int:
    """One figure is all that the games support."""
    return int(float(f"{playouts:.1g}"))
