from math import pi, sqrt, tan
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.sweeps.statistics import Rated, critical_t, estimate, interval, is_clearly_above
from sparring.sweeps.table import by_rank, in_words, noise_warnings, table_of
from sparring.sweeps.tournament import pairings


def seeds(*elos, error=0.0):
    return estimate([Rated(elo, error) for elo in elos])


def table(**variants):
    ratings = {Path(f"{name}{n}"): Rated(elo, 1) for name in variants for n, elo in enumerate(variants[name])}
    groups = {
        name: [
            SimpleNamespace(run=SimpleNamespace(folder=run), diagnoses=[])
            for run in ratings
            if run.name[0] == name
        ]
        for name in variants
    }
    return table_of({name: name for name in variants}, groups, ratings, [])


@pytest.mark.parametrize(
    ("risk", "freedom", "published"),
    [
        (0.05, 1, 12.706),
        (0.05, 2, 4.303),
        (0.05, 4, 2.776),
        (0.05, 30, 2.042),
        (0.01, 9, 3.25),
        (0.05, 1e5, 1.96),
    ],
)
def test_students_t_matches_the_tables(risk, freedom, published):
    assert critical_t(risk, freedom) == pytest.approx(published, abs=5e-4)


@given(st.floats(1e-4, 0.5))
def test_students_t_matches_its_closed_forms(risk):
    assert critical_t(risk, 1) == pytest.approx(tan(pi / 2 * (1 - risk)), rel=1e-4)
    assert critical_t(risk, 2) == pytest.approx((1 - risk) * sqrt(2 / (1 - (1 - risk) ** 2)), rel=1e-4)


def test_intervals_by_hand():
    assert interval(seeds(100, error=20)) is None
    # The standard errors are 20 and sqrt(250 / 5).
    assert interval(seeds(100, 140)) == pytest.approx((120 - 254.12, 120 + 254.12), abs=0.01)
    assert interval(seeds(10, 20, 30, 40, 50)) == pytest.approx((30 - 19.63, 30 + 19.63), abs=0.01)
    # Seeds that happen to agree are still unsure by the luck of their games: 1.96 * 20 / sqrt(2).
    assert interval(seeds(50, 50, error=20)) == pytest.approx((50 - 27.72, 50 + 27.72), abs=0.01)


@pytest.mark.parametrize(
    ("upper", "lower", "rivals", "least_lead"),
    [
        ((-10, 10), (-10, 10), 1, 60.85),  # 4.303 * sqrt(100 + 100), with 2 degrees of freedom.
        ((-10, 10), (-10, 10), 3, 108.17),  # 7.649 * sqrt(100 + 100), at a third of the risk.
        ((-20, -10, 0, 10, 20), (-20, -10, 0, 10, 20), 1, 23.06),  # 2.306 * sqrt(50 + 50), with 8.
        ((-10, 10), (0, 0, 0, 0, 0), 1, 127.06),  # All the doubt is the pair's, which leaves 1.
    ],
)
def test_the_least_clear_lead_by_hand(upper, lower, rivals, least_lead):
    for more, is_clear in ((0.02, True), (-0.02, False)):
        raised = seeds(*(elo + least_lead + more for elo in upper))
        assert is_clearly_above(raised, seeds(*lower), rivals) == is_clear


def test_no_lead_is_clear_on_one_seed_or_within_the_luck_of_the_games():
    assert not is_clearly_above(seeds(900), seeds(0, 1, 2), 1)
    assert not is_clearly_above(seeds(39, 39, error=20), seeds(0, 0, error=20), 1)  # 1.96 * 20 is 39.2.
    assert is_clearly_above(seeds(40, 40, error=20), seeds(0, 0, error=20), 1)


@pytest.mark.parametrize("count", [2, 5])
def test_luck_seldom_passes_for_a_difference(count):
    draws = np.random.default_rng(0).normal(0, 50, (300, 2, count)).tolist()
    pairs = [sorted((seeds(*a), seeds(*b)), reverse=True) for a, b in draws]
    assert np.mean([is_clearly_above(*pair, 1) for pair in pairs]) < 0.08
    assert 0.92 < np.mean([low < 0 < high for low, high in (interval(seeds(*a)) for a, _ in draws)]) < 0.98


def test_the_table_ranks_and_says_where_the_order_may_be_luck():
    rows = table(a=(-500, -502), b=(300, 310), c=(), d=(290, 310), e=(-505, -503))
    assert [(row.label, row.rank, row.clearly_above) for row in by_rank(rows)] == [
        ("b", 1, [3, 4]),
        ("d", 2, [3, 4]),
        ("a", 3, []),
        ("e", 4, []),
        ("c", None, []),
    ]
    lead, others = noise_warnings(rows)
    assert "b over d is within the noise" in lead and "within the noise: 3 and 4." in others
    cells = in_words(rows, [])
    assert cells["95% interval"][0] == "+241 to +369" and cells["clearly above"][:3] == ["3-4", "3-4", ""]
    assert noise_warnings(table(a=(0, 2), b=(500, 502))) == noise_warnings(table(a=(0, 9))) == []
    assert "one seed each" in noise_warnings(table(a=(0,), b=(900,)))[0]


@pytest.mark.parametrize("count", [2, 16, 17, 100])
def test_a_tournament_links_every_agent_and_gives_each_as_many_opponents(count):
    pairs = pairings(count)
    assert {(i, i + 1) for i in range(count - 1)} <= set(pairs)
    assert len(set(np.bincount(np.ravel(pairs)))) == 1 and len(pairs) <= 8 * count
