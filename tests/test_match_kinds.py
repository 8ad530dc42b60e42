"""Matches, tournaments and the baselines in games with chance, scores, hidden cards, or not two players."""

import json

import numpy as np
import pytest
from every_game import EXAMPLES

import sparring
from sparring.judge.intervals import Trials
from sparring.players import turns

PIG, KUHN, TRIO, LIGHTS = (EXAMPLES / f"{name}.py" for name in ("pig", "kuhn", "trio", "lights"))


class Wager(sparring.Game):
    """The first player takes 3, or lets the second choose between (1, 5) and a bet on a loaded coin."""

    name, board, actions, cell_kinds, score_range = "wager", (1, 1), 2, 7, (0, 20)

    def start(self):
        return [0]

    @staticmethod
    def mover(state):
        return 0 if state[0] == 0 else 1

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[0] in (0, 2, 4) else sparring.DRAW

    @staticmethod
    def chances(state, weights):
        if state[0] == 4:
            weights[0], weights[1] = 1, 3

    @staticmethod
    def legal(state, mask):
        mask[:] = True

    @staticmethod
    def play(state, action, after):
        after[0] += 1 + action

    @staticmethod
    def scores(state, scores):
        scores[0], scores[1] = (0, 3, 0, 1, 0, 20, 0)[state[0]], (0, 0, 0, 5, 0, 0, 8)[state[0]]

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]


class Team(Wager):
    @staticmethod
    def scores(state, scores):
        scores[:] = (0, 3, 0, 1, 0, 20, 0)[state[0]]


class Endless(Wager):
    @staticmethod
    def play(state, action, after):
        after[0] = 4


def holding_after(rolls):
    def hold(position):
        return "hold" if position.cells[2] and position.moves[-2 * rolls :].count("roll") == rolls else "roll"

    return hold


def last_move(position):
    return position.legal_moves()[-1]


def test_each_seat_gets_the_same_rolls_however_the_players_act(tmp_path):
    sparring.match(PIG, holding_after(2), holding_after(4), 4, save=tmp_path / "m.pdn")

    def rolls(record, seat):
        positions = zip(record.positions(), record.moves, strict=False)
        return [move for position, move in positions if position.is_chance and position.mover == seat][:20]

    one, again, other, _ = sparring.read_games(tmp_path / "m.pdn", PIG)
    assert one.moves != again.moves
    assert (rolls(one, 0), rolls(one, 1)) == (rolls(again, 0), rolls(again, 1))
    assert rolls(one, 1) != rolls(one, 0) != rolls(other, 0)


def test_dice_keep_to_their_weights_and_mean_scores_are_in_the_games_units():
    result = sparring.match(Wager(), "alphabeta@2", "alphabeta@2", 4000, a_first=True)
    assert result.mean_score_interval[0] < 20 / 4 < result.mean_score_interval[1] < 5.6
    assert result.b_mean_score_interval[0] < 8 * 3 / 4 < result.b_mean_score_interval[1] < 6.3
    assert result.lead == pytest.approx(result.mean_score - result.b_mean_score)


def test_random_kuhn_is_worth_an_eighth_to_the_first_seat_though_its_games_repeat():
    """Showdowns cancel. The first seat wins 1 by a fold in 1/4 of hands, and loses 1 by a fold in 1/8."""
    result = sparring.match(KUHN, "random", "random", 20_000, a_first=True)
    assert (result.distinct_games, result.opening_moves) == (30, 0)
    assert 0.08 < result.mean_score_interval[0] < 1 / 8 < result.mean_score_interval[1] < 0.17


def test_three_seats_rotate_and_equals_get_a_third(command):
    result = sparring.match(TRIO, "alphabeta@1", "alphabeta@1", 300)
    assert [seat.wins + seat.draws + seat.losses for seat in result.by_seat] == [100] * 3
    assert result.score_interval[0] < 1 / 3 == result.even_score < result.score_interval[1] < 0.45
    assert result.evidence.mean == pytest.approx(
        2 * result.wins / (2 * result.wins + result.losses), abs=0.01
    )
    assert "An even share is 33.3%" in command("match", TRIO, "punisher", "random")[1]


def test_a_tournament_of_three_seats_outnumbers_each_player_once():
    result = sparring.tournament(TRIO, ["punisher", "random"], 60)
    assert [(played.a, played.b) for played in result.matches] == [
        ("punisher", "random"),
        ("random", "punisher"),
    ]
    assert result.cross_table[0][1] > 1 / 3 > result.cross_table[1][0] == result.matches[1].score
    assert result.ratings[0].interval[0] > 0


def test_one_player_meets_the_same_deals(command):
    same = sparring.match(LIGHTS, last_move, last_move, 20)
    assert (same.draws, same.lead, same.distinct_games) == (20, 0, 20)
    result = json.loads(command("match", LIGHTS, "alphabeta@3", "random", "--games", 30, "--json")[1])
    assert result["mean_score"] > 2 > result["b_mean_score"] and result["lead_interval"][0] > 0
    table = sparring.tournament(LIGHTS, ["alphabeta@3", last_move, last_move], 30)
    assert table.ratings[0].mean_score > table.ratings[1].mean_score == table.ratings[2].mean_score
    assert (
        "Each played the same 30 deals"
        in command("tournament", LIGHTS, "punisher", "random", "--games", 30)[1]
    )


def test_partners_are_compared_apart(command):
    """Best play takes the bet, for 5. Random play has 3/2 + 1/4 + 5/4."""
    best, uniform = sparring.tournament(Team(), ["alphabeta@2", "random"], 2000).ratings
    assert best.mean_score_interval[0] < 5 < best.mean_score_interval[1]
    assert uniform.mean_score_interval[0] < 3 < uniform.mean_score_interval[1]
    assert best.interval[0] > 0
    assert "only won or lost" in command("match", PIG, "random", "random", "--apart")[2]


def test_endless_chance_is_cut_off(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_GAME", 50)
    result = sparring.match(Endless(), "random", "random", 4)
    assert (result.cut_off, result.draws) == (4, 4)


def test_openings_keep_the_rolls_between_their_moves(tmp_path):
    sparring.match(PIG, holding_after(3), "random", 2, opening_moves=4, save=tmp_path / "m.pdn")
    one, other = (record.positions() for record in sparring.read_games(tmp_path / "m.pdn", PIG))
    end = [index for index, position in enumerate(one) if not position.is_chance][3] + 1
    assert one[end].moves == other[end].moves and end > 4


@pytest.mark.parametrize(
    "arguments", [["punisher"], ["mcts@10"], ["alphabeta@2"], ["random", "--opening-moves", 1]]
)
def test_a_hidden_game_refuses_what_would_peek_or_mislead(command, arguments):
    status, _, error = command("match", KUHN, "random", *arguments)
    assert status == 2 and "hid" in error


@pytest.mark.parametrize("trials", [5, 30, 300])
@pytest.mark.parametrize("chances", [(0.3, 0.4, 0.3), (0.9, 0.08, 0.02)])
def test_intervals_of_mean_scores_cover_the_truth(trials, chances):
    worths, grouping = np.array([10.0, 40, 100]), Trials(np.arange(trials), trials)
    samples = np.random.default_rng(0).choice(worths, (400, trials), p=chances)
    low, high = np.transpose([grouping.interval(sample, 0, 1000) for sample in samples])
    assert np.mean((low <= worths @ chances) & (worths @ chances <= high)) > 0.92


def test_many_small_wins_do_not_outweigh_a_large_loss():
    assert Trials(np.arange(4), 4).evidence_of_leads(np.array([1.0, 1, 1, -7])).mean == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [("alphabeta@1", 5 / 6, 1e-6), ("alphabeta@2", 5 / 6 - 5 / 36, 1e-6), ("mcts@20000", 5 / 7, 0.02)],
)
def test_searches_average_over_rolls(name, value, error):
    """Both have 98, and any roll but a 1 wins. So the roller's v is 5/6 - v/6."""
    opinion = sparring.player(name, PIG).opinion(np.array([[98, 98, 0, 0, 0]]))
    assert opinion.values[0] == pytest.approx(value, abs=error)


@pytest.mark.parametrize(
    ("name", "error"), [("alphabeta@2", 1e-6), ("alphabeta@1s", 1e-6), ("mcts@20000", 0.5)]
)
def test_each_player_seeks_its_own_score(name, error):
    """The second player bets, since 3/4 of 8 is over 5, though that gives the first 1/4 of 20."""
    searcher = sparring.player(name, Wager())
    assert searcher.opinion("").action_values[0] == pytest.approx([3, 5], abs=error)
    assert searcher.opinion("2").action_values[0] == pytest.approx([5, 6], abs=error)
    assert searcher.choose(["", "2"], seed=0) == ["2", "2"]


@pytest.mark.parametrize("name", ["punisher", "alphabeta@2", "mcts@3000"])
def test_with_three_players_they_win_and_block_the_next_player(name):
    assert sparring.player(name, TRIO).choose(["1 21 25 2 22 15", "1 21 25 10 22 4"], seed=0) == ["3", "23"]


def test_a_puzzle_is_valued_in_its_own_units():
    """One press is left to make, with 7 to spare."""
    opinion = sparring.player("alphabeta@1", LIGHTS).opinion("1 1 2 2 6")
    assert (opinion.probabilities[0].argmax(), opinion.values[0]) == (5, pytest.approx(8))
