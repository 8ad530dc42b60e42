"""Reading a run's metrics for the known ways that self-play fails. It loads without PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sparring.training.history import kind_in, results_in
from sparring.training.rating import PAR, rating_of
from sparring.training.run import MetricsLine, head_start_in
from sparring.training.setbacks import FORGOTTEN_DROP, FORGOTTEN_SCORE, is_exploitable, relapse, standstill

WINDOW_GAMES = 10_000  # Entropy dips far lower over fewer games, even in a healthy run.
PATIENCE_GAMES = 30_000
# Large games are played slowly, so a run that the ladder shows to be weak is judged by its time too.
PATIENCE_SECONDS, PATIENCE_SLOW_GAMES = 45, 1000
COLLAPSED_SHARE, RANDOM_SHARE, UNIFORM_SHARE = 0.15, 0.93, 0.98
OUTPLAYED_ELO = -150  # A score of 30%.
HEALTHY_GAIN = 150  # In Elo. A weak agent that is learning gains more each time that its steps double.
EXPLODED_KL = 2.0
FEWEST_GAMES = 40  # A score from fewer is too uncertain to diagnose from.
USUAL_LEARNING_RATE, USUAL_BARRIER_RATE = 0.001, 0.006


@dataclass(frozen=True)
class Diagnosis:
    """One way in which a run is going wrong."""

    name: str
    """not_finite, exploding, collapse, too_random, no_progress or forgetting."""
    finding: str
    """A sentence that says what is wrong, with the evidence."""
    advice: str
    """A sentence that names the setting to change."""


class _History:
    def __init__(self, config: Mapping[str, Any], lines: Sequence[MetricsLine]) -> None:
        self.config, self.lines = config, lines
        self.games: float = lines[-1]["games"]
        self.entropy, self.most = self.recent_mean("entropy"), self.recent_mean("max_entropy")
        self.is_uniform = self.entropy > UNIFORM_SHARE * self.most
        self.rating = rating = rating_of(lines)
        self.is_rising = rating is not None and rating.trend == "rising"
        self.holds_par = (
            rating is not None and rating.lead_over_par[0] - rating.lead_over_par[1] > OUTPLAYED_ELO
        )
        # Strength is measured seldom, so the run may be far past its rating.
        self.rated = next((line for line in reversed(lines) if "matches" in line), None)
        # An agent that makes no mistakes may be as sure, or as indifferent, as it likes.
        self.is_solved = bool(rates := self.series("mistake_rate")) and rates[-1] < 0.005
        self.kind = kind = kind_in(lines)
        self.standstill = self.relapse = None
        if not kind.is_classic and self.rated and (results := results_in(lines)):
            exploitabilities = self.series("exploitability")
            self.relapse = relapse(kind, results, exploitabilities)
            # An agent that began strong need not gain.
            if (self.rated["games"] >= PATIENCE_GAMES or self.has_had_time()) and not head_start_in(config):
                found = standstill(kind, results, exploitabilities, self.is_uniform)
                self.standstill = found and f"after {self.rated['games']:,.0f} games {found}"
        # In other games a healthy run can have any entropy, and large updates. They count only as causes.
        self.is_suspect = kind.is_classic or bool(self.standstill or self.relapse)

    def series(self, key: str) -> list[float]:
        return [line[key] for line in self.lines if type(line.get(key)) in (int, float)]

    def scored(self, key: str) -> list[MetricsLine]:
        """The lines that have this score, from enough games."""
        lines = (line for line in self.lines if type(line.get(key)) in (int, float))
        return [line for line in lines if line.get("measured_games") not in range(FEWEST_GAMES)]

    def has_had_time(self) -> bool:
        rated = self.rated
        return bool(rated and rated["seconds"] >= PATIENCE_SECONDS and rated["games"] >= PATIENCE_SLOW_GAMES)

    def is_outplayed(self) -> bool:
        """Whether it has had its time, and would still surely lose most games to the PAR rung."""
        if not self.rating or self.rating.is_extrapolated:
            return False
        lead, margin = self.rating.lead_over_par
        return self.has_had_time() and lead + 2 / 3 * margin < OUTPLAYED_ELO  # Nine chances in ten.

    def recent_mean(self, key: str) -> float:
        """Over the last WINDOW_GAMES games or so, or a slower run's second half, weighted by games."""
        total = weight = 0.0
        window = WINDOW_GAMES if self.games >= WINDOW_GAMES else self.games / 2
        for index in reversed(range(len(self.lines))):
            line = self.lines[index]
            if type(line.get(key)) in (int, float):
                games = line["games"] - (self.lines[index - 1]["games"] if index else 0)
                total, weight = total + games * line[key], weight + games
            if weight >= window:
                break
        return total / weight if weight else 0.0

    def setting(self, name: str) -> str:
        return f"{name} (now {self.config.get(name)})"

    def entropy_advice(self, *, more: bool) -> str:
        verb = "Raise" if more else "Lower"
        if self.config.get("entropy_control") == "target" and "alpha" in self.config:
            return f"{verb} {self.setting('entropy_target')} and {self.setting('alpha')}."
        if self.config.get("entropy_control") == "target":
            return f"{verb} {self.setting('entropy_target')} and {self.setting('final_entropy_target')}."
        if "entropy_bonus" in self.config:
            return (
                f"{verb} {self.setting('entropy_bonus')}, or set entropy_control to target, which tunes it."
            )
        if "barrier" in self.config:
            return f"{verb} {self.setting('barrier')} and {self.setting('final_barrier')}."
        if "alpha" in self.config:
            return f"{verb} {self.setting('alpha')}."
        return f"{'Lower' if more else 'Raise'} {self.setting('learning_rate')}."


def _not_finite(run: _History) -> Diagnosis | None:
    if not run.lines[-1].get("not_finite"):
        return None
    finding = (
        f"The run died after {run.games:,.0f} games: its loss or one of its weights became infinite or NaN."
    )
    return Diagnosis("not_finite", finding, f"Resume it with a lower {run.setting('learning_rate')}.")


def _collapse(run: _History) -> Diagnosis | None:
    if run.games < WINDOW_GAMES or run.is_solved or run.entropy >= COLLAPSED_SHARE * run.most:
        return None
    if not (
        run.is_suspect or any(is_exploitable(run.kind, each) for each in run.series("exploitability")[-1:])
    ):
        return None
    finding = (
        f"The policy has collapsed: its entropy is {run.entropy:.2f} of a possible {run.most:.2f}, "
        "so it hardly tries other moves."
    )
    if not run.kind.has_chance:  # Dice make games differ, whatever the policy is.
        finding += f" Of its recent games, {run.recent_mean('distinct_games'):.0%} differ from one another."
    return Diagnosis("collapse", finding, run.entropy_advice(more=True))


def _too_random(run: _History) -> Diagnosis | None:
    is_overdue = run.games >= PATIENCE_GAMES or run.is_outplayed() if run.kind.is_classic else run.is_suspect
    if run.entropy <= RANDOM_SHARE * run.most or not is_overdue:
        return None
    # Among hundreds of moves many are about as good, so there a healthy policy stays broad.
    if run.kind.is_classic and (run.is_solved or run.holds_par or (run.is_rising and not run.is_uniform)):
        return None
    finding = (
        f"The policy is too random to learn: after {run.games:,.0f} games its entropy is still "
        f"{run.entropy:.2f} of a possible {run.most:.2f}."
    )
    return Diagnosis("too_random", finding, run.entropy_advice(more=False))


def _exploding(run: _History) -> Diagnosis | None:
    # The whole run counts: an explosion leaves a saturated network that then hardly moves.
    # A policy of softmax(q / alpha) magnifies each change of q, so it is allowed more.
    alpha = run.config.get("alpha")
    limit = EXPLODED_KL * (max(1, 0.15 / alpha) if isinstance(alpha, float) and alpha > 0 else 1)
    jumps = [kl for kl in run.series("kl") if kl > limit]
    if not run.is_suspect or (len(jumps) < 2 and max(jumps, default=0) < 5 * limit):
        return None
    finding = (
        f"Updates exploded: one changed the policy far more than usual, by a KL divergence of "
        f"{max(jumps):.1f}. The gradient's norm reached "
        f"{max(run.series('max_gradient_norm'), default=0):.3g}."
    )
    return Diagnosis("exploding", finding, f"Lower {run.setting('learning_rate')}.")


def _no_progress(run: _History) -> Diagnosis | None:
    if run.kind.is_classic:
        evidence = _stuck_on_the_ladder(run) or _stuck_against_punisher(run)
    else:
        evidence = run.standstill
    if run.is_solved or not evidence:
        return None
    rate = run.config.get("learning_rate")
    usual = USUAL_BARRIER_RATE if "barrier" in run.config else USUAL_LEARNING_RATE
    if isinstance(rate, int | float) and not usual / 4 <= rate <= usual * 4:
        remedy = f"bring {run.setting('learning_rate')} nearer {usual}"
    else:
        remedy = "train for longer, and in a game of your own, check that observe shows all that matters"
    advice = f"Fix any other warning first. Then {remedy}."
    return Diagnosis("no_progress", f"There is no progress: {evidence}.", advice)


def _stuck_on_the_ladder(run: _History) -> str | None:
    if not (run.rating and run.rated and run.rating.gain) or run.is_rising or not run.is_outplayed():
        return None
    if sum(run.rating.gain) >= HEALTHY_GAIN and not run.is_uniform:  # Too few games to tell.
        return None
    return (
        f"after {run.rated['games']:,.0f} games it is {run.rating.claim}, far below mcts@{PAR}, and its "
        f"rating has moved by {run.rating.gain_in_words()}"
    )


def _stuck_against_punisher(run: _History) -> str | None:
    scored = run.scored("score_vs_punisher")
    scores = [line["score_vs_punisher"] for line in scored]
    if len(scores) < 3 or run.holds_par or max(scores[-2:]) > min(0.55, scores[0] + 0.1):
        return None
    if (games := scored[-1]["games"]) < PATIENCE_GAMES:
        return None
    first, last = scores[0], scores[-1]
    return f"after {games:,.0f} games it scores {last:.0%} against punisher, and it began at {first:.0%}"


def _weaker_than_before(run: _History) -> str | None:
    past = [line["score_vs_past"] for line in run.scored("score_vs_past")[-2:]]
    # A young run's first half is so weak that even a wrecked agent beats it, so a fixed opponent counts too.
    fixed = [line["score_vs_punisher"] for line in run.scored("score_vs_punisher")]
    if len(past) == 2 and max(past) < FORGOTTEN_SCORE:
        return f"it scores only {fmean(past):.0%} against an earlier snapshot of itself"
    if len(fixed) > 2 and max(fixed) - max(fixed[-2:]) > FORGOTTEN_DROP:
        return f"its score against punisher has fallen from {max(fixed):.0%} to {fixed[-1]:.0%}"
    return None


def _forgetting(run: _History) -> Diagnosis | None:
    if not (evidence := _weaker_than_before(run) if run.kind.is_classic else run.relapse):
        return None
    finding = f"The agent is forgetting what it had learned: {evidence}."
    has_no_use = run.config.get("opponent") == "pool" or run.kind.players == 1
    pool = "" if has_no_use else ", or start a new run with opponent set to pool"
    return Diagnosis("forgetting", finding, f"Lower {run.setting('learning_rate')}{pool}.")


_CHECKS: tuple[Callable[[_History], Diagnosis | None], ...] = (
    _not_finite,
    _exploding,
    _collapse,
    _too_random,
    _no_progress,
    _forgetting,
)


def diagnose(config: Mapping[str, Any], lines: Sequence[MetricsLine]) -> list[Diagnosis]:
    """What is wrong with the run as it stands, causes before their symptoms. Empty for a healthy run."""
    if not lines:
        return []
    evidence = _History(config, lines)
    return [found for check in _CHECKS if (found := check(evidence))]
