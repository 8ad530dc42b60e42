import json

import numpy as np
import pytest
from solver_toys import RING, Heap, Ring

import sparring
from sparring.judge.intervals import Evidence, score_interval
from sparring.judge.openings import openings
from sparring.players import turns


def first_move(position):
    return position.legal_moves()[0]


def last_move(position):
    return position.legal_moves()[-1]


def test_deterministic_players_get_distinct_openings_from_both_seats(tmp_path):
    result = sparring.match("connect4", first_move, last_move, 20, opening_moves=2, save=tmp_path / "m.pdn")
    records = sparring.read_games(tmp_path / "m.pdn")
    assert (result.distinct_games, result.openings) == (20, 10)
    assert len({tuple(record.moves[:2]) for record in records}) == 10
    for one, other in zip(records[::2], records[1::2], strict=True):
        assert one.moves[:2] == other.moves[:2]
        assert one.tags["Red"] == other.tags["Yellow"] == "first_move"
        assert (one.moves[2], other.moves[2]) == ("1", "7")


def test_results_are_those_of_the_saved_games_replayed(tmp_path):
    result = sparring.match("checkers", "alphabeta@2", "alphabeta@1", 21, save=tmp_path / "m.pdn")
    finals = [record.positions()[-1] for record in sparring.read_games(tmp_path / "m.pdn")]
    wins = sum(final.result == ("first", "second")[index % 2] for index, final in enumerate(finals))
    draws = sum(final.result == "draw" for final in finals)
    assert all(final.result and not any(p.result for p in final.history[:-1]) for final in finals)
    assert (result.wins, result.draws, result.losses) == (wins, draws, 21 - wins - draws)
    assert result.score == pytest.approx((wins + draws / 2) / 21)


def test_one_game_repeated_is_no_evidence():
    result = sparring.match("connect4", first_move, last_move, 30, opening_moves=0, a_first=True)
    assert (result.wins, result.as_first.wins, result.distinct_games) == (30, 30, 1)
    assert result.score_interval[0] < 0.25


def test_a_third_repetition_draws():
    class Claimed(Ring):
        repetitions_to_draw = 3

    result = sparring.match(Claimed(), first_move, first_move, 2, opening_moves=0)
    assert (result.draws, result.mean_length, result.cut_off) == (2, 4, 0)


def test_an_endless_game_is_cut_off(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_GAME", 100)
    result = sparring.match(RING, first_move, first_move, 2, opening_moves=0)
    assert (result.draws, result.mean_length, result.cut_off) == (2, 100, 2)


def test_default_openings_decide_no_game_at_once():
    assert sparring.match(RING, "perfect", "random", 10).losses == 0


def test_openings_with_a_thousand_moves_are_checked_by_a_count_of_work():
    """No search of 6 turns would ever end here."""
    found = openings(Heap(10**9, 1000), 100, None, 0)
    assert (found.size, len(found.turns), len(np.unique(found.turns[0]))) == (100, 1, 100)


def test_the_seed_decides_everything():
    one, again, other = (sparring.match("connect4", "mcts@10", "punisher", 40, seed=s) for s in (1, 1, 2))
    assert one == again != other


@pytest.mark.parametrize(
    "chances", [(0.25, 0.5, 0.25), (0.5, 0, 0.5), (0.02, 0.9, 0.08), (0.005, 0.04, 0.955)]
)
@pytest.mark.parametrize("pairs", [10, 100])
def test_intervals_cover_the_true_score(chances, pairs):
    worths = np.array([0, 0.5, 1])
    samples = np.random.default_rng(0).choice(worths, (1000, pairs), p=chances)
    low, high = np.transpose([score_interval(Evidence(s.mean(), s.var(), pairs)) for s in samples])
    assert np.mean((low <= worths @ chances) & (worths @ chances <= high)) > 0.93


def test_the_command_gives_json_and_never_overwrites(command, tmp_path):
    arguments = "match", "othello", "alphabeta@2", "random", "--games", 6, "--save", tmp_path / "m.pdn"
    result = json.loads(command(*arguments, "--json")[1])
    assert result["wins"] + result["draws"] + result["losses"] == 6
    assert result["score_interval"][0] <= result["score"] <= result["score_interval"][1]
    status, _, error = command(*arguments)
    assert status == 2
    assert "already exists" in error
    assert "6 of 6 games were distinct" in command(*arguments[:-2])[1]


@pytest.mark.parametrize(("flag", "value"), [("--games", 0), ("--opening-moves", 42), ("--seed", -1)])
def test_values_out_of_range(command, flag, value):
    status, _, error = command("match", "connect4", "random", "random", f"{flag}={value}")
    assert status == 2
    assert flag in error


def test_ctrl_c_keeps_the_finished_games(tmp_path):
    def impatient(position):
        if len(position.moves) > 16:
            raise KeyboardInterrupt
        return first_move(position)

    with pytest.raises(KeyboardInterrupt):
        sparring.match("connect4", impatient, "random", 40, save=tmp_path / "cut.pdn")
    sparring.match("connect4", first_move, "random", 40, save=tmp_path / "whole.pdn")
    kept, whole = (sparring.read_games(tmp_path / name) for name in ("cut.pdn", "whole.pdn"))
    assert len(kept) < 40 and all(record.result for record in kept)
    short = [record.moves for record in whole if len(record.moves) <= 16]
    assert short and [record.moves for record in kept if len(record.moves) <= 16] == short
