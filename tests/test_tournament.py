import json
from itertools import combinations

import numpy as np
import pytest

import sparring
from sparring.judge.intervals import Evidence
from sparring.judge.ratings import ratings


def simulated(elos, pairs, style, rng):
    """A round robin in which each pairing's expected score is the Elo formula's."""
    results = {}
    for i, j in combinations(range(len(elos)), 2):
        chance = 1 / (1 + 10 ** ((elos[j] - elos[i]) / 400))
        luck = rng.random((pairs, 2))
        if style == "openings decide":  # Good luck from one seat is bad luck from the other.
            luck[:, 1] = np.where(rng.random(pairs) < 0.7, 1 - luck[:, 0], luck[:, 1])
        drawn = min(chance, 1 - chance) * 0.8 * (style == "draws")
        points = ((luck < chance - drawn) / 2 + (luck < chance + drawn) / 2).mean(axis=1)
        results[i, j] = Evidence(points.mean(), points.var(), pairs)
    return results


@pytest.mark.parametrize("style", ["independent", "draws", "openings decide"])
@pytest.mark.parametrize("elos", [(-60, 60), (-300, -100, 0, 150, 250)])
def test_intervals_cover_known_strengths_at_the_stated_rate(style, elos):
    rng = np.random.default_rng(0)
    found, margins = np.transpose(
        [ratings(len(elos), simulated(elos, 50, style, rng)) for _ in range(400)], (1, 0, 2)
    )
    assert 0.92 < np.mean(abs(found - elos) < margins) < 0.985
    assert found.mean(axis=0) == pytest.approx(elos, abs=8)


def test_three_wins_in_four_are_191_elo():
    elos, _ = ratings(2, {(0, 1): Evidence(0.75, 0.75 * 0.25, 100_000)})
    assert elos[0] - elos[1] == pytest.approx(400 * np.log10(3), abs=0.1)


def test_sweeps_are_finite_and_in_order():
    elos, margins = ratings(6, {pair: Evidence(1, 0, 500) for pair in combinations(range(6), 2)})
    assert np.isfinite(margins).all()
    assert (margins > 100).all()
    assert (np.diff(elos) < 0).all()


def test_the_command_ranks_players(command):
    arguments = "tournament", "connect4", "random", "alphabeta@3", "punisher", "random", "--games", 40
    result = json.loads(command(*arguments, "--json")[1])
    elos = {rating["player"]: rating["elo"] for rating in result["ratings"]}
    assert elos["alphabeta@3"] > elos["punisher"] > max(elos["random"], elos["random #2"])
    assert result["cross_table"][0][1] + result["cross_table"][1][0] == pytest.approx(1)
    assert command(*arguments)[1].splitlines()[1].split()[:2] == ["1", "alphabeta@3"]
    assert command("tournament", "connect4", "random")[0] == 2


def test_a_runs_snapshots_are_rated_in_order_of_steps(tmp_path, monkeypatch):
    (tmp_path / "snapshots").mkdir()
    with pytest.raises(sparring.UserError, match="has 0 snapshots"):
        sparring.tournament("connect4", tmp_path)
    strengths = {0: "random", 50: "random", 900: "punisher", 1000: "random", 20_000: "alphabeta@3"}
    for steps in strengths:
        (tmp_path / f"snapshots/{steps:012}.safetensors").touch()
    monkeypatch.setattr(
        "sparring.judge.tournament.find_player",
        lambda path, game, _, net: sparring.player(strengths[int(path.stem)], game),
    )
    sparring.tournament("connect4", tmp_path, games=40, snapshots=3)
    rows = json.loads((tmp_path / "ratings.json").read_text())["ratings"]
    assert [row["steps"] for row in rows] == [0, 900, 20_000]
    assert rows[0]["elo"] < rows[1]["elo"] < rows[2]["elo"] < rows[2]["interval"][1]
