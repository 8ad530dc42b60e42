import pytest

import sparring
from sparring.training.diagnoses import diagnose

HEALTHY = {"entropy": 1.0, "max_entropy": 1.9, "kl": 0.05, "score_vs_past": 0.6, "mistake_rate": 0.1}


def history(*changes, games=5000):
    """Ten healthy lines, the last of them changed."""
    lines = [
        HEALTHY | {"steps": 20 * n * games, "games": n * games, "seconds": n, "score_vs_punisher": n / 10}
        for n in range(1, 11)
    ]
    for line, change in zip(lines[::-1], changes, strict=False):
        line |= change
    return lines


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], []),
        (history(), []),
        (history(*[{"entropy": 0.1}] * 2), ["collapse"]),
        (history({"entropy": 0.01}), []),  # A dip shorter than 10,000 games.
        (history(*[{"entropy": 0.1, "mistake_rate": 0.0}] * 2), []),  # Sure, and right.
        (history(*[{"entropy": 1.88}] * 10), ["too_random"]),
        (history(*[{"entropy": 1.88, "score_vs_punisher": 0.1}] * 10, games=100), []),  # Too early to say.
        (history({}, {}, {"kl": 30.0}), ["exploding"]),
        (history(*[{"score_vs_punisher": 0.12}] * 10), ["no_progress"]),
        (history({"score_vs_punisher": 0.45}, *[{"score_vs_punisher": 0.3}] * 9), []),  # It has taken off.
        (history(*[{"score_vs_past": 0.2}] * 2), ["forgetting"]),
        (history({"score_vs_past": 0.2}), []),
        (history(*[{"score_vs_punisher": 0.4}] * 2), ["forgetting"]),  # It was 0.8.
        (history({"score_vs_punisher": 0.4}), []),
        (history({"entropy": "?", "kl": None}), []),
    ],
)
def test_each_diagnosis_needs_its_evidence(lines, expected):
    assert [found.name for found in diagnose({}, lines)] == expected


def test_scores_from_early_in_a_run_say_nothing_of_its_progress_since():
    early = history(*[{"score_vs_punisher": 0.1}] * 10, games=100)
    assert diagnose({}, [*early, {"games": 50_000, "entropy": 1.0, "max_entropy": 1.9}]) == []


def test_a_diagnosis_gives_its_figures_and_the_setting_to_change():
    (found,) = diagnose({"entropy_control": "fixed", "entropy_bonus": 0}, history(*[{"entropy": 0.1}] * 2))
    assert "0.10 of a possible 1.90" in found.finding
    assert "entropy_bonus (now 0)" in found.advice


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("collapse", {"entropy_bonus": 0, "baseline": False, "random_starts": 0, "learning_rate": 0.02}),
        ("too_random", {"entropy_bonus": 5}),
        ("exploding", {"learning_rate": 1}),
    ],
)
def test_a_run_made_to_fail_is_diagnosed(tmp_path, name, settings):
    common = {"method": "reinforce", "net": "mlp", "games": 128, "total_games": 31_000}
    status = sparring.train("connect4", out=tmp_path / "run", **common, **settings)
    assert name in [found.name for found in status.diagnoses]


def test_a_run_that_cannot_move_makes_no_progress(tmp_path):
    sparring.train(
        "connect4", method="reinforce", net="mlp", learning_rate=0, total_games=30_000, out=tmp_path
    )
    status = sparring.resume(tmp_path, total_games=31_000)  # Every stop measures strength once more.
    assert "no_progress" in [found.name for found in status.diagnoses]


def test_a_run_that_unlearns_its_game_is_forgetting(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.training.strength.FEWEST_GAMES", 40)  # However busy the machine is.
    healthy = sparring.train("connect4", method="reinforce", total_games=80_000, averaging=0, out=tmp_path)
    assert healthy.diagnoses == []
    sparring.resume(tmp_path, total_games=84_000, learning_rate=0.1, entropy_bonus=5)
    status = sparring.resume(tmp_path, total_games=85_000)
    assert "forgetting" in [found.name for found in status.diagnoses]
