"""Measuring and diagnosing runs of games with chance, scores, hidden cards, or not two players."""

import pytest
from every_game import EXAMPLES

import sparring
from sparring.charts.curves import all_charts
from sparring.training.diagnoses import diagnose
from sparring.training.rating import rating_of
from sparring.training.run import Run

DICE = {"players": 2, "has_chance": True, "has_scores": False, "is_hidden": False, "lowest": -1, "highest": 1}
POKER = DICE | {"has_scores": True, "is_hidden": True, "lowest": -2, "highest": 2}


def run_of(kind, *measurings, entropy=0.4, kl=0.1):
    """Each measuring has scores by opponent, from 1,000 trials, and may have an exploitability."""
    lines = []
    for number, scores in enumerate(measurings):
        steps = 1000 * 10**number
        line = {"steps": steps, "games": steps // 2, "seconds": number, "game_kind": kind}
        line |= {"entropy": entropy, "max_entropy": 0.7, "kl": kl, "matches": []}
        for name, score in scores.items():
            opponent = f"past@{steps // 10}" if name == "past" else name
            if name == "exploitability":
                line[name] = score
            else:
                line["matches"].append(
                    {"opponent": opponent, "score": score, "variance": 0.1, "trials": 1000}
                )
        lines.append(line)
    return lines


def graded(*exploitabilities, **figures):
    return run_of(POKER, *({"random": 0.5, "exploitability": each} for each in exploitabilities), **figures)


LUCKY = {"random": 0.5}, {"random": 0.55, "past": 0.55}, {"random": 0.56, "past": 0.5, "mcts@1000": 0.5}
FLAT = {"random": 0.5}, {"random": 0.5, "past": 0.5}, {"random": 0.5, "past": 0.5}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (run_of(DICE, *LUCKY), []),  # The best play there is wins 56%.
        (run_of(DICE, *LUCKY, entropy=0.01, kl=30), []),
        (run_of(DICE, *FLAT), ["no_progress"]),
        (run_of(DICE, *FLAT[:2]), []),  # Too early to say.
        (run_of(DICE, *FLAT, entropy=0.01, kl=30), ["exploding", "collapse", "no_progress"]),
        (run_of(DICE, *[{"random": 0.7, "mcts@100": 0.3}] * 3), ["no_progress"]),
        (run_of(DICE, *[{"random": 0.7, "mcts@1000": 0.5}] * 3), []),  # It was right from the start.
        (run_of(DICE, {"random": 0.5}, {"random": 0.95}, *[{"random": 0.62}] * 2), ["forgetting"]),
        (run_of(POKER, *LUCKY[:2], {"random": 0.53, "past": 0.48}, entropy=0.69), []),
        (run_of(POKER, *FLAT), ["no_progress"]),
        (graded(0.46, 0.1, 0.01), []),
        (graded(0.001, 0.004, 0.01, entropy=0.7), []),  # As in rock, paper, scissors.
        (graded(0.46, 0.46, 0.46), ["no_progress"]),
        (graded(0.46, 0.2, 0.17, entropy=0.01), ["collapse"]),
        (graded(0.46, 0.02, 0.3, 0.3), ["forgetting"]),
    ],
)
def test_a_run_is_judged_against_its_own_start(lines, expected):
    assert [found.name for found in diagnose({}, lines)] == expected


def test_a_hidden_game_is_never_set_beside_mcts():
    lines = run_of(POKER, *LUCKY[:2], {"random": 0.54, "past": 0.46})
    rating = rating_of(lines)
    assert (rating.claim, rating.worth, rating.trend) == ("better than random", None, "level")
    assert "worth" not in all_charts({"run": [lines]})


@pytest.mark.parametrize(("last", "trend"), [(0.05, "rising"), (0.095, "level"), (0.3, "falling")])
def test_the_trend_follows_exploitability_where_the_games_show_no_gain(last, trend):
    assert rating_of(graded(0.4, 0.1, last)).trend == trend


def test_three_players_have_an_even_share_and_a_frozen_run_is_named(command, tmp_path):
    arguments = "--total-games", 31_000, "--learning-rate", 0, "--out", tmp_path
    printed = command("train", EXAMPLES / "trio.py", *arguments)[1]
    assert "an even share is 33.3%" in printed and "There is no progress" in printed
    assert all(line.get("measured_games", 0) % 3 == 0 for line in Run(tmp_path).metrics())


def test_a_player_who_is_alone_is_measured_by_its_mean_score(tmp_path):
    status = sparring.train(EXAMPLES / "lights.py", total_games=10_000, out=tmp_path)
    assert status.latest["mean_score_alone"] > status.latest["mean_score_of_random"]
    assert not status.diagnoses and not any(key.startswith("score_vs") for key in status.latest)
    charts = all_charts({"run": [Run(tmp_path).metrics()]})
    assert [trace["name"] for trace in charts["mean_score"]["data"]] == [
        "the agent",
        "random",
        "in self-play",
    ]
    assert not {"strength", "past", "game_kind"} & set(charts)
