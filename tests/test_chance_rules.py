"""Chance, scores and numbers of players in the rules: batches, positions and declarations."""

import pickle

import chance_toys as toys
import numpy as np
import pytest
from chance_toys import Coins, Race
from every_game import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st
from toys import ENCORE, variant

import sparring
from sparring.rules import batch, chance
from sparring.rules.compiling import compiled_rules
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of, refuse_hidden, require_classic

RACE = Race()
FINISHED = "1-1 step+step 1-0 step 1-1 step+step"  # 4 steps to 1.


class Wheel(sparring.Game):
    """Chance spins once, with the weights that the state holds."""

    name, board, actions, players = "wheel", (1, 1), 5, 1
    mover = staticmethod(lambda state: 0)
    outcome = staticmethod(lambda state: sparring.ONGOING if state.any() else 0)

    def start(self):
        return [1] * 5

    def chances(self, state, weights):
        weights[:] = state / 7

    def legal(self, state, mask):
        raise AssertionError("No player chooses.")

    def play(self, state, action, after):
        after[:] = 0

    def observe(self, state, cells):
        pass


WHEEL = Wheel()


@given(st.lists(st.integers(0, 9), min_size=5, max_size=5).filter(any))
def test_each_action_is_drawn_for_its_share_of_the_numbers(weights):
    total = sum(weights)
    states, shares = np.array([weights] * total), np.array(weights) / total
    assert chance.probabilities(WHEEL, states[:1])[0] == pytest.approx(shares)
    assert batch.view(WHEEL, states[:1]).masks[0].tolist() == [weight > 0 for weight in weights]
    drawn = chance.rolled(WHEEL, states, (np.arange(total) + 0.5) / total)
    assert np.bincount(drawn, minlength=5).tolist() == weights
    edges = chance.rolled(WHEEL, np.array([weights] * 2), np.array([0, np.nextafter(1, 0)]))
    assert edges.tolist() == np.flatnonzero(weights)[[0, -1]].tolist()


def test_chance_has_no_say_where_a_player_chooses_or_the_game_is_over():
    states = np.array([RACE.position(text).state for text in ("", "1-0", FINISHED)])
    assert chance.by_chance(RACE, states).tolist() == [True, False, False]
    assert chance.probabilities(RACE, states[:2]).tolist() == [[0.25, 0.5, 0.25], [0, 0, 0]]
    assert chance.rolled(RACE, states[:2], np.array([0.3, 0.3])).tolist() == [1, -1]
    assert not chance.by_chance(ENCORE, batch.starts(ENCORE, 1))[0]


def test_a_roll_is_a_move_of_its_own_though_mid_turn_follows_it():
    start = RACE.position()
    assert start.is_chance and start.chances() == {"0-0": 0.25, "1-0": 0.5, "1-1": 0.25}
    rolled = start.play("1-1")
    assert not rolled.is_chance and rolled.chances() == {} and rolled.roll(0) is rolled
    assert rolled.legal_moves() == ["step+step", "step+stay", "stay+step", "stay+stay"]
    assert [start.perft(depth) for depth in (1, 2)] == [3, 3 + 2 + 4]


@given(st.integers(0, 1000))
def test_roll_goes_on_to_a_choice_and_follows_its_seed(seed):
    rolled = RACE.position().roll(seed)
    assert not rolled.is_chance and set(rolled.moves[:-1]) <= {"0-0"} and rolled.moves[-1] != "0-0"
    assert rolled.moves == RACE.position().roll(seed).moves == pickle.loads(pickle.dumps(rolled)).moves


def test_roll_gives_up_on_chance_that_never_stops(monkeypatch):
    monkeypatch.setattr("sparring.rules.position.LONGEST_CHANCE_RUN", 20)
    with pytest.raises(sparring.UserError, match="Chance never stops"):
        Race(toys.ROLLS_FOR_EVER).position("1-1 step+step").roll(0)


def test_a_batch_counts_no_roll_as_a_turn_and_agrees_with_its_positions():
    games, rng = GameBatch(RACE, batch.starts(RACE, 8)), np.random.default_rng(0)
    while len(rows := games.ongoing):
        states = games.states[rows]
        games.play(rows, chance.random_play(RACE, states, batch.view(RACE, states).masks, rng))
    for row in range(8):
        end = games.position(row)
        assert end == RACE.position(end.text) and end.scores == tuple(games.scores[row])
        assert games.turns_played[row] == sum(move.startswith("st") for move in end.moves)


def test_scores_come_from_the_rule_or_else_from_the_winner():
    assert RACE.position(FINISHED).scores == (3, -3) and RACE.position("1-0").scores is None
    won = sparring.game(EXAMPLES / "trio.py").position("1 6 11 2 7 12 25 24 13")
    assert (won.result, won.scores) == ("third", (-1, -1, 1))


def test_a_game_that_was_given_up_pays_a_plain_result_within_the_range():
    coins = Coins()
    assert batch.final_scores(RACE, batch.starts(RACE, 1), np.array([1])).tolist() == [[-1, 1]]
    paid = batch.final_scores(coins, batch.starts(coins, 2), np.array([sparring.DRAW, sparring.ONGOING]))
    assert paid[0, 0] == 0 and np.isnan(paid[1, 0])


def test_chance_and_scores_also_run_as_plain_python(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN_PYTHON", "1")
    game = Race()
    assert {"chances", "scores"} < set(compiled_rules(game).in_python)
    assert game.position().chances()["1-0"] == 0.5 and game.position(FINISHED).scores == (3, -3)
    with pytest.raises(sparring.UserError, match="the weight -1"):
        Race(toys.NEGATIVE).position("1-1 step+step").chances()
    with pytest.raises(sparring.UserError, match="player 1 the score 6"):
        _ = Race(toys.OVERPAYS).position(FINISHED).scores


def test_a_kind_says_what_keeps_a_game_from_being_classic():
    kind, kuhn = kind_of(Coins()), sparring.game(EXAMPLES / "kuhn.py")
    assert kind.features == ["one player", "chance", "scores"] and (kind.middle, kind.spread) == (4.5, 4.5)
    assert kind_of(ENCORE).is_classic and kind_of(sparring.game(EXAMPLES / "pig.py")).is_zero_sum
    assert not kind_of(kuhn).is_zero_sum
    with pytest.raises(sparring.UserError, match="kuhn has chance and scores and hidden information"):
        require_classic(kuhn, "This")
    with pytest.raises(sparring.UserError, match="would look at what kuhn hides"):
        refuse_hidden(kuhn, "This")


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"players": 0}, "players must be a whole number from 1 to 6"),
        ({"players": 7}, "players must be a whole number from 1 to 6"),
        ({"sides": ("A", "B")}, "sides must be 1 names"),
        ({"hidden": "yes"}, "hidden must be True or False"),
        ({"score_range": (9, 0)}, "score_range must be the least score and then the most"),
        ({"score_range": (0, float("inf"))}, "score_range must be"),
        ({"score_range": 9}, "score_range must be"),
        ({"score_range": (2, 9), "scores": sparring.Game.scores}, "with no scores method a win pays 1"),
        ({"cell_kinds": (4, 4, 10)}, "cell_kinds has 3 counts, but the game has 4 cells"),
        ({"cell_kinds": (4, 4, 4, 257)}, "cell_kinds must be"),
        ({"chances": lambda state: None}, r"chances takes the wrong arguments.*\(state, weights\)"),
        ({"scores": lambda state, scores: 1}, "It must write into its second argument, scores"),
    ],
)
def test_a_faulty_declaration_is_named(members, words):
    with pytest.raises(sparring.UserError, match=words):
        sparring.game(variant(Coins, **members)).position().legal_moves()
