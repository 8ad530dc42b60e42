"""An edit of a game's behaviour is noticed and named; any other edit is not."""

import json

import pytest
from every_game import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from toys import ENCORE, Encore, variant

import sparring
from sparring.games.checkers import Checkers
from sparring.games.checkers.board import CLOCK
from sparring.games.connect4 import Connect4
from sparring.rules.fingerprint import Fingerprint, fingerprint, what_changed
from sparring.rules.probe import _mix


def edited(folder, example, *edits):
    text = (EXAMPLES / example).read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / example).write_text(text)
    return sparring.game(folder / example)


def change(folder, example, *edits):
    return what_changed(fingerprint(sparring.game(EXAMPLES / example)), edited(folder, example, *edits))


def test_comments_names_and_the_layout_of_the_state_change_nothing(tmp_path):
    edits = [
        ("import sparring", "# A comment.\nimport sparring"),
        ("EMPTY = -1", "EMPTY = 7"),
        ("MOVER = 9", "MOVER = 11"),
        ("+ [0]", "+ [5, 5, 0]"),
        ('("X", "O")', '("A", "B")\n\n    def action_name(self, state, action): return "abcdefghi"[action]'),
        ("sparring.square_symmetries(3)", "[]"),
    ]
    assert change(tmp_path, "tictactoe.py", *edits) is None


@pytest.mark.parametrize(
    ("example", "old", "new", "words"),
    [
        ("tictactoe.py", "return state[a]", "return 1 - state[a]", "outcome gives another result after 5 "),
        ("tictactoe.py", "return sparring.DRAW", "return 1", "outcome gives another result after 9 "),
        ("tictactoe.py", "1 if state[square] == state[MOVER] else 2", "1", "other cells after 1 action,"),
        ("tictactoe.py", "+ [0]", "+ [1]", "mover gives another player at the start"),
        ("tictactoe.py", "actions = 9", "actions = 9\n    cell_kinds = 4", "cell_kinds"),
        ("kalah.py", "actions = PITS", "actions = 8", "the number of actions was 6, and is now 8"),
        ("tictactoe.py", "actions = 9", "actions = 9\n    repetitions_to_draw = 2", "was 0, and is now 2"),
        ("kalah.py", " and after[opposite(hole)] > 0", "", "it or play has changed"),
    ],
)
def test_an_edit_is_named(tmp_path, example, old, new, words):
    assert words in change(tmp_path, example, (old, new))


def test_the_moves_shown_really_go_differently(tmp_path):
    before = sparring.game(EXAMPLES / "tictactoe.py")
    now = edited(tmp_path, "tictactoe.py", ("(2, 4, 6)]", "(2, 4, 6), (1, 3, 5)]"))
    moves = what_changed(fingerprint(before), now).rpartition("after ")[2]
    assert now.position(moves).result == "first" and before.position(moves).result is None


true_outcome = Connect4.outcome


def full_board_loses(state):
    return 1 if true_outcome(state) == sparring.DRAW else true_outcome(state)


def test_an_ending_that_random_games_seldom_reach_is_noticed():
    now = variant(Connect4, outcome=full_board_loses)
    assert "outcome gives another result after 42 " in what_changed(fingerprint(Connect4()), now)


checkers_outcome = Checkers.outcome


def one_more_quiet_turn(state):
    ending = checkers_outcome(state)
    return sparring.ONGOING if ending == sparring.DRAW and state[CLOCK] == 80 else ending


def test_a_draw_limit_that_captures_reset_is_noticed():
    assert "outcome" in what_changed(fingerprint(Checkers()), variant(Checkers, outcome=one_more_quiet_turn))


def limited_to(limit):
    def outcome(state):
        return sparring.DRAW if state[0] >= limit else sparring.ONGOING

    def play(state, action, after):
        after[0] += 1

    return variant(Encore, outcome=outcome, play=play, observe=lambda state, cells: None)


def test_a_late_draw_limit_is_noticed_and_an_endless_game_is_bounded():
    stored = fingerprint(limited_to(5000))
    assert "outcome gives another result after about 4,608" in what_changed(stored, limited_to(5001))
    assert "far longer" in what_changed(fingerprint(limited_to(8)), limited_to(2**62))


def test_the_generator_is_splitmix64():
    # The first outputs of the reference implementation from the seed 1234567.
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [_mix(1234567, index) for index in range(3)] == [number >> 2 for number in expected]


def test_fingerprints_stay_as_they_were_stored():
    """Users' agents hold these. If this fails, every one of them would be refused."""
    stored = {"connect4": "86b7b15b25cfdb5f", "othello": "fe998332fe674554", "checkers": "027bcea1ace2edb3"}
    for name, behaviour in stored.items():
        found = fingerprint(sparring.game(name))
        assert found.behaviour == behaviour and len(found.model_dump_json()) < 4000
        assert Fingerprint.model_validate(json.loads(found.model_dump_json())) == found


@given(st.sampled_from(sorted(Fingerprint.model_fields)), st.integers() | st.text() | st.none())
def test_a_damaged_fingerprint_is_refused_or_compared(field, value):
    try:
        stored = Fingerprint.model_validate(
            fingerprint(ENCORE).model_dump() | {"behaviour": "", field: value}
        )
    except ValidationError:
        return
    assert what_changed(stored, ENCORE)
