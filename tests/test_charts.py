import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import ENCORE

import sparring
from sparring.charts.boards import board_svg
from sparring.charts.curves import CHARTS, band_chart, every_chart, group_charts, ratings_chart, run_charts
from sparring.charts.figures import MOST_POINTS, thinned
from sparring.charts.key_positions import key_positions

KEYS = [key for chart in CHARTS.values() for key in chart.series]
SVG = "{http://www.w3.org/2000/svg}"


def lines_of(key, values, stride=10):
    return [{"steps": stride * i, "games": stride * i, key: value} for i, value in enumerate(values, 1)]


def test_only_charts_with_data_appear():
    charts = run_charts({"a": lines_of("entropy", [1.9, None, "low", True, 1.2]), "empty": []})
    assert list(charts) == ["entropy"]
    assert [(t["x"], t["y"]) for t in charts["entropy"]["data"] if t["x"][0]] == [([10, 50], [1.9, 1.2])]
    assert run_charts({}) == run_charts({"a": []}) == {}


@pytest.mark.parametrize("names", ["a", "ab"])
def test_plotly_accepts_every_chart(names):
    lines = [dict.fromkeys(KEYS, 0.5) | {"steps": n, "entropy_by_move": [1.0, None, 0.5]} for n in (1, 2)]
    charts = run_charts(dict.fromkeys(names, lines))
    assert list(charts) == list(CHARTS)
    assert charts["entropy_by_move"]["data"][0]["x"] == [0, 2]
    for chart in (*charts.values(), band_chart("kl", {"a": [lines]}, "steps")):
        go.Figure(chart)


scalars = st.floats() | st.integers() | st.sampled_from([None, True, 10**400, "1", {}])
anything = scalars | st.lists(scalars, max_size=3)


@given(st.lists(st.dictionaries(st.sampled_from(["steps", "entropy_by_move", "kl", "entropy"]), anything)))
def test_any_metrics_give_strict_json(lines):
    for runs in ({"a": lines}, {"a": lines, "b": lines[:1]}):
        charts = run_charts(runs)
        assert json.loads(json.dumps(charts, allow_nan=False)) == charts


@given(st.integers(1, 30_000), st.data())
def test_thinning_keeps_the_ends_and_every_lone_spike(count, data):
    x, y = np.arange(count, dtype=float), np.zeros(count)
    up, down = (data.draw(st.integers(0, count - 1)) for _ in range(2))
    y[up], y[down] = 1, -1
    kept = thinned(x, y)[0].tolist()
    assert len(kept) <= MOST_POINTS and kept == sorted(set(kept))
    assert {0, up, down, count - 1} <= set(kept)


def test_names_stay_text_in_labels():
    lines = lines_of("kl", [0.1])
    chart = run_charts({"<b>&%{x}": lines, "other": lines})["kl"]
    assert chart["data"][0]["name"] == "&lt;b&gt;&amp;&#37;{x}"


def test_a_band_runs_from_the_lowest_seed_to_the_highest():
    band, mean = band_chart("entropy", {"a": [lines_of("entropy", [y] * 99) for y in (1, 2, 6)]})["data"]
    assert set(mean["y"]) == {3} and set(band["y"]) == {1, 6}


def test_ratings_start_at_zero_and_a_damaged_file_is_passed_over(tmp_path):
    assert ratings_chart({"a": tmp_path}) is None
    rows = [{"steps": 1, "elo": -50, "interval": [-60, -40]}, {"steps": 2, "elo": 50, "interval": [30, 70]}]
    (tmp_path / "ratings.json").write_text(json.dumps({"ratings": rows}))
    band, line = ratings_chart({"a": tmp_path})["data"]
    assert line["y"] == [0, 100] and band["y"] == [-10, 80, 120, 10]
    for damaged in ('{"ratings": [{"st', "[]", '{"ratings": []}', '{"ratings": [{"steps": "x"}]}'):
        (tmp_path / "ratings.json").write_text(damaged)
        assert ratings_chart({"a": tmp_path}) is None


def drawn(position, probabilities=None):
    return ElementTree.fromstring(board_svg(position, probabilities))


def test_a_probability_is_written_where_the_piece_would_land():
    svg = drawn(sparring.game("connect4").position("44"), {"4": 0.75, "1": 0.25, "7": 0.0})
    marks = [text for text in svg.iter(f"{SVG}text") if text.text.endswith("%")]
    places = {text.text: (float(text.get("y")) // 40, float(text.get("x")) // 40) for text in marks}
    assert places == {"75%": (3, 3), "25%": (5, 0)}


def test_an_arrow_follows_every_hop():
    position = sparring.game("checkers").position("B:W10,18:B6")
    (arrow,) = drawn(position, {"6x15x22": 1.0}).iter(f"{SVG}polyline")
    assert len(arrow.get("points").split()) == 3


def test_a_game_s_own_words_stay_text_and_a_move_with_no_square_is_listed():
    class Wordy(type(ENCORE)):
        name = '"><script>'

        def draw(self, state):
            return sparring.Picture([[sparring.Square(text="<i>", label="&")]], caption="</svg>")

    svg = drawn(Wordy().position(), {"2": 1.0})
    assert [text.text for text in svg.iter(f"{SVG}text")] == ["<i>", "&", "</svg>", "2: 100%"]


@pytest.mark.parametrize("name", ["connect4", "checkers"])
def test_telling_positions_are_what_they_say(name):
    def winning(position):
        mine = ("first", "second")[position.mover]
        return {move for move in position.legal_moves() if position.play(move).result == mine}

    found = {telling.title: telling for telling in key_positions(sparring.game(name))}
    assert list(found) == ["The start", "A middle game", "A win in one", "A forced block"]
    _, position, right = found["A win in one"]
    assert set(right) == winning(position) != set(position.legal_moves())
    _, position, right = found["A forced block"]
    assert set(right) == {move for move in position.legal_moves() if not winning(position.play(move))}


def test_curves_and_boards_load_without_torch():
    code = "import sys, sparring.charts.curves, sparring.charts.boards; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_seeds_are_averaged_as_far_as_each_has_got():
    seeds = [lines_of("entropy", [1, 1, 1]), lines_of("entropy", [3, 2])]
    band, mean = group_charts({"a": seeds}, CHARTS, "games")["entropy"]["data"]
    assert (mean["x"], mean["y"]) == ([10, 20, 30], [2, 1.5, 1]) and band["y"] == [1, 1, 1, 1, 2, 3]


def test_a_metric_that_has_no_chart_of_its_own_gets_a_plain_one():
    groups = {"a": [lines_of("my_loss", [0.5, 0.25]) + lines_of("note", ["text"])]}
    charts = group_charts(groups, every_chart(groups))
    assert list(charts) == ["my_loss"] and charts["my_loss"]["data"][0]["y"] == [0.5, 0.25]
