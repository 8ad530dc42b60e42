from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import sparring
from sparring.games.checkers import Checkers
from sparring.rules.batch import status, step, view
from sparring.rules.position import Position, stack
from sparring.search.endgame import endgame_scores
from sparring.search.exact import endgame_tables
from sparring.search.exact.endgame_tables import endgame_positions

GAME = sparring.game("checkers")


def scores_of(*fens, game=GAME, progress=None):
    scores, known = endgame_scores(game, stack([game.position(fen) for fen in fens]), progress)
    return [score if covered else None for score, covered in zip(scores.tolist(), known, strict=True)]


def a_turn_earlier(score):
    return -score + np.sign(score)


def test_published_king_against_king_counts():
    scores = scores_of(*(f"B:WK{a}:BK{b}" for a in range(1, 33) for b in range(1, 33) if a != b))
    assert np.bincount(np.sign(scores) + 1).tolist() == [108, 654, 230]


def test_scores_count_whole_turns():
    double_jump, after_it, under_way = "B:W14,22:B10", "B:W14,22:B10 10x26", "B:W22:B17:J17"
    assert scores_of(double_jump, after_it, under_way, "B:W30,31,32:B1,2") == [999, -1000, 1000, None]


def test_scores_agree_with_minimax_as_the_counter_runs_out():
    @cache
    def minimax(position):
        if position.result:
            return 0 if position.result == "draw" else -1000
        return max(a_turn_earlier(minimax(Position(GAME, m.after))) for m in position.options().values())

    fens = [
        f"B:WK{white}:BK{black}:H{clock}"
        for white in (4, 12)
        for black in (1, 14, 18)
        for clock in range(68, 80)
    ]
    expected = [minimax(GAME.position(fen)) for fen in fens]
    assert scores_of(*fens) == expected
    spoiled = [early > 0 == late for early, late in zip(expected[::12], expected[11::12], strict=True)]
    assert any(spoiled)


def test_every_score_is_the_best_of_its_moves():
    """With each line ending in a finished game, that makes every score exact."""
    rng = np.random.default_rng(0)
    states = endgame_positions(GAME, 100_000, rng)
    states[::2, -1] = rng.integers(40, 80, len(states[::2]))
    for _ in range(2):  # The second round has jumps under way.
        parents, actions = view(GAME, states).masks.nonzero()
        children, outcomes = step(GAME, states[parents], actions)
        scores, known = endgame_scores(GAME, children)
        before = status(GAME, states)
        best = np.full(len(states), -1000)
        np.maximum.at(
            best, parents, np.where(before.movers[parents] == status(GAME, children).movers, scores, -scores)
        )
        assert known.all()
        assert (endgame_scores(GAME, states)[0] == best - np.sign(best) * ~before.mid_turn).all()
        states = children[outcomes == sparring.ONGOING]


def test_exam_positions_are_distinct_legal_and_varied():
    states = endgame_positions(GAME, 500, np.random.default_rng(1))
    positions = {GAME.position(GAME.write_position(state, [])) for state in states}
    assert len(positions) == 500 and not any(position.result for position in positions)
    assert set(np.sign(endgame_scores(GAME, states)[0])) == {-1, 0, 1}


def test_a_game_without_tables():
    connect4 = sparring.game("connect4")
    assert scores_of("44", game=connect4) == [None]
    with pytest.raises(sparring.UserError, match="no endgame tables"):
        endgame_positions(connect4, 1, np.random.default_rng(0))


@pytest.fixture
def small(tmp_path, monkeypatch):
    """Looks up a win in 1 in tables of two pieces, as a new process would; tells whether they were built."""
    game = Checkers()
    stages = GAME.endgames.stages()[:10_000]
    game.endgames = replace(GAME.endgames, stages=lambda: np.where(stages < 96, stages, -1))
    monkeypatch.setattr(endgame_tables, "cache_folder", lambda: tmp_path)

    def built(fen="B:W14:B10", score=999):
        monkeypatch.setattr(endgame_tables, "_tables", {})
        fractions = []
        assert scores_of(fen, game=game, progress=lambda _, done: fractions.append(done)) == [score]
        assert fractions == sorted(fractions) and fractions[-1:] in ([], [1.0])
        return bool(fractions)

    return built


def test_tables_are_built_only_when_needed_and_rebuilt_when_damaged(small, tmp_path):
    assert not small("", None)
    assert small()
    assert not small()
    (path,) = tmp_path.glob("endgames/*.safetensors")
    good = path.read_bytes()
    for damaged in (b"", good[:-10], good[:-1] + bytes([good[-1] ^ 1])):
        path.write_bytes(damaged)
        assert small()
        assert not small()


def test_tables_work_where_they_cannot_be_kept(small, tmp_path):
    (tmp_path / "endgames").write_text("in the way")
    with pytest.warns(UserWarning, match="could not be kept"):
        assert small()
