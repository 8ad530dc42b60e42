"""The yardstick, on simulated players whose true strengths are known. No game is played."""

from contextlib import nullcontext
from math import inf, log2
from types import SimpleNamespace

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.charts.curves import run_charts
from sparring.charts.ladder import ladder_charts
from sparring.judge.intervals import Evidence
from sparring.training import strength
from sparring.training.diagnoses import diagnose
from sparring.training.rating import rating_of, worth_in_words

STEPS_A_SECOND = 20_000


class World:
    """It stands in for the clock, the run's snapshots and `match`. Strengths are in logits."""

    def __init__(self, worth, playout_seconds, seed=0, gain=0.6, solved_at=inf):
        """`worth` gives the agent's playouts after so many seconds. Each doubling of them adds `gain`."""
        self.worth, self.playout_seconds, self.gain, self.solved_at = worth, playout_seconds, gain, solved_at
        self.rng, self.seconds, self.steps = np.random.default_rng(seed), 0.0, 0

    def now(self):
        return self.seconds

    def until(self, _):
        return nullcontext()

    def snapshots(self):
        every = (int(10_000 * 1.4**power) for power in range(40))
        return {steps: steps for steps in every if steps < self.steps}

    def match(self, _game, _agent, opponent, games, seed, apart):
        name = getattr(opponent, "name", opponent)
        kind, _, number = name.partition("@")
        playouts = self.worth(int(number) / STEPS_A_SECOND) if kind == "past" else int(number or 1)
        mine, theirs = (
            log2(min(n, self.solved_at)) for n in (self.worth(self.steps / STEPS_A_SECOND), playouts)
        )
        pairs = self.rng.binomial(2, 1 / (1 + np.exp(self.gain * (theirs - mine))), games // 2) / 2
        self.seconds += games * self.playout_seconds * (10 + (playouts if kind == "mcts" else 0))
        evidence = Evidence(float(pairs.mean()), float(pairs.var()), len(pairs))
        classic = {"has_scores": False, "apart": False, "even_score": 0.5}
        return SimpleNamespace(b=name, games=games, score=evidence.mean, evidence=evidence, **classic)

    def train(self, seconds, entropy=0.5, lines=()):
        """The metrics of a run whose games take 200 steps each."""
        lines = list(lines)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(strength, "match", self.match)
            patch.setattr(strength, "packaged_exam", lambda _: None)
            patch.setattr(strength, "load_agent", lambda *_: None)
            patch.setattr(
                strength, "AgentPlayer", lambda agent, name: SimpleNamespace(agent=agent, name=name)
            )
            agent = SimpleNamespace(game=sparring.game("connect4"), network=SimpleNamespace(own_class=None))
            yardstick = strength.Strength(agent, self, 0.015, self, lines)
            while self.seconds < seconds:
                self.seconds, self.steps = self.seconds + 0.5, self.steps + STEPS_A_SECOND // 2
                line = {"steps": self.steps, "games": self.steps // 200, "seconds": self.seconds}
                line |= {"entropy": 4 * entropy, "max_entropy": 4}
                if self.seconds >= seconds:
                    line |= yardstick.measure(self.steps, inf, 0.75 * max(2, 0.04 * seconds))
                elif yardstick.is_due(self.steps):
                    line |= yardstick.measure(self.steps, seconds)
                lines.append(line)
        return lines

    @property
    def truth(self):
        return self.worth(self.steps / STEPS_A_SECOND)


CHEAP, DEAR = 5e-6, 3e-4  # Seconds a game for each playout: like Connect 4, and like a large board.


def ever_diagnosed(lines):
    ends = [index + 1 for index, line in enumerate(lines) if "matches" in line]
    return {found.name for end in ends for found in diagnose({}, lines[:end])}


@pytest.mark.parametrize(("gain", "playout_seconds"), [(0.6, CHEAP), (0.35, DEAR), (0.9, DEAR)])
def test_the_worth_is_near_the_truth_and_its_interval_holds_it(gain, playout_seconds):
    misses, held = [], 0
    for seed in range(12):
        world = World(lambda seconds: 1 + 10 * seconds, playout_seconds, seed, gain)
        rating = rating_of(world.train(60))
        misses.append(log2(rating.worth / world.truth))
        held += rating.worth_interval[0] <= world.truth <= rating.worth_interval[1]
    assert held >= 10
    assert abs(np.median(misses)) < 1


def test_a_score_gives_the_elo_that_its_odds_do():
    match = {"opponent": "past@500", "score": 0.75, "variance": 0.1, "trials": 100_000}
    rating = rating_of([{"steps": 1000, "matches": [match]}])
    assert rating.gain[0] == pytest.approx(400 * np.log10(3), abs=0.5)
    assert (rating.gain_since, rating.trend) == (500, "rising")


def test_an_agent_beyond_the_affordable_rungs_gets_a_floor_and_still_rises():
    world = World(lambda seconds: 1 + 100 * seconds**1.5, DEAR)
    lines = world.train(300)
    rating = rating_of(lines)
    assert rating.is_extrapolated and rating.trend == "rising"
    assert int(rating.claim.removeprefix("at least mcts@")) <= rating.strongest_played < world.truth
    assert "by extrapolation" in worth_in_words(lines)
    assert np.all(np.diff(run_charts({"a": lines})["rating"]["data"][1]["y"][-4:]) > 0)


@pytest.mark.parametrize("playout_seconds", [CHEAP, DEAR])
def test_measuring_keeps_to_its_time(playout_seconds):
    lines = World(lambda seconds: 1 + 100 * seconds, playout_seconds).train(1800)
    assert sum(line.get("measure_seconds", 0) for line in lines[:-1]) < 0.025 * 1800
    assert lines[-1]["measure_seconds"] < 0.04 * 1800


def test_a_resumed_run_goes_on_from_its_matches():
    world = World(lambda _: 20_000, CHEAP)
    lines = world.train(300)
    later = world.train(world.seconds + 0.5, lines=lines)[-1]
    assert 5000 <= later["worth"] <= 80_000
    assert rating_of([*lines, later]).trend == "level"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("worth", [10, 50])
def test_a_slow_run_that_is_stuck_is_diagnosed_within_minutes(worth, seed):
    lines = World(lambda _: worth, DEAR, seed).train(120, entropy=0.995)
    assert [found.name for found in diagnose({}, lines)] == ["too_random", "no_progress"]
    assert diagnose({}, lines[:40]) == []


def test_a_weak_run_that_has_stopped_improving_needs_no_broad_policy_to_be_diagnosed():
    lines = World(lambda seconds: min(1 + 10 * seconds, 30), DEAR).train(300)
    assert [found.name for found in diagnose({}, lines)] == ["no_progress"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("worth", "playout_seconds", "solved_at", "entropy"),
    [
        pytest.param(lambda seconds: 1 + 100 * seconds, DEAR, inf, 0.96, id="strong among many moves"),
        pytest.param(lambda seconds: 1 + seconds**1.5 / 20, DEAR, inf, 0.9, id="weak but learning"),
        pytest.param(lambda _: 50, CHEAP, 50, 0.99, id="solved, with many moves alike"),
    ],
)
def test_a_healthy_run_is_never_diagnosed(worth, playout_seconds, solved_at, entropy, seed):
    world = World(worth, playout_seconds, seed, solved_at=solved_at)
    assert ever_diagnosed(world.train(400, entropy)) == set()


def test_an_earlier_rating_says_when():
    lines = World(lambda _: 100, CHEAP).train(5)
    assert "at step" not in worth_in_words(lines)
    assert f"(at step {lines[-1]['steps']:,})" in worth_in_words([*lines, {"steps": 10**7}])


def test_the_charts_show_the_ladder_and_average_seeds():
    one, other = (World(lambda _: 300, CHEAP, seed).train(30) for seed in (0, 1))
    alone = run_charts({"a": one})
    rungs = {shape["label"]["text"]: shape["y0"] for shape in alone["rating"]["layout"]["shapes"]}
    assert rungs["mcts@100"] < alone["rating"]["data"][1]["y"][-1] < rungs["mcts@1000"]
    together = ladder_charts({"a": [one, other], "old": [[]]}, "seconds")
    assert together["worth"]["data"][-1]["x"][-1] == pytest.approx(30, abs=1)
    for chart in (*alone.values(), *together.values()):
        go.Figure(chart)


numbers = st.sampled_from([0, 0.5, 1, 7, 10**6, -1, 10**400, None, "1"])
opponents = st.sampled_from(
    ["random", "mcts@1", "mcts@3", "mcts@2000000", "past@1", "past@99", "past@0", "<b>", 4]
)
matches = st.fixed_dictionaries(
    {"opponent": opponents, "score": numbers, "variance": numbers, "trials": numbers}
)
sound = st.fixed_dictionaries(
    {
        "opponent": opponents,
        "score": st.sampled_from([0, 1]),
        "variance": st.just(0),
        "trials": st.just(10**6),
    }
)
steps = st.sampled_from([-1, 0, 1, 2.5, 99, 10**18, 10**400])


@given(st.lists(st.tuples(steps, st.lists(matches | sound | numbers, max_size=4) | numbers), max_size=4))
def test_damaged_matches_never_break_the_words_or_the_charts(logged):
    lines = [{"steps": steps, "games": 1, "seconds": 1, "matches": matches} for steps, matches in logged]
    assert "nan" not in worth_in_words(lines) and "<" not in worth_in_words(lines)
    for chart in ladder_charts({"a": [lines]}).values():
        assert all(np.isfinite(trace["y"]).all() for trace in chart["data"])


@pytest.mark.parametrize(
    ("trials", "claim"), [(2, "not clearly better than random"), (500, "no better than random")]
)
def test_a_few_games_or_a_few_steps_settle_nothing(trials, claim):
    scores = {"random": 0.25, "mcts@2": 0.25, "past@500": 0.5}
    played = [{"opponent": name, "score": s, "variance": 0.1, "trials": trials} for name, s in scores.items()]
    words = worth_in_words([{"steps": 1000, "matches": played}])
    assert f"it is {claim}." in words and "too early to say" in words
