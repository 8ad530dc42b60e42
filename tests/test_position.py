import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from toys import Encore

import sparring

CONNECT4 = sparring.game("connect4")


def test_a_position_never_changes():
    position = CONNECT4.position("4453")
    position.play("4")
    position.state[:] = 0
    position.cells[:] = 0
    with pytest.raises(AttributeError):
        position.last_move = "1"
    with pytest.raises(AttributeError):
        del position.game
    assert position == CONNECT4.position("4453") and position.moves == list("4453")


def test_transpositions_are_equal_and_other_games_are_not():
    assert len({CONNECT4.position(text) for text in ("1234", "3412", "1 4, 3 2", "2143")}) == 2
    assert CONNECT4.position() != sparring.game("connect4:6x5").position()
    assert CONNECT4.position() != ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("8", "'8' at the start. Legal moves: 1, 2"),
        ("1111111", "'1' in position '111111'. Legal moves: 2, 3"),
        ("12121213", "'3' in position '1212121'. The game is over"),
    ],
)
def test_an_illegal_move_is_named_with_its_position(text, message):
    with pytest.raises(ValueError, match=message):
        CONNECT4.position(text)


def test_perft_counts_only_sequences_of_the_full_length():
    # From a pile of 7, by hand: the ways to take 1s and 2s, n times, with the pile never empty before.
    assert [Encore().position().perft(depth) for depth in range(9)] == [1, 2, 4, 8, 15, 16, 7, 1, 0]
    with pytest.raises(ValueError, match="depth"):
        CONNECT4.position().perft(-1)


def test_copies_keep_a_history_of_any_length():
    position = CONNECT4.position()
    for _ in range(3000):
        position = sparring.Position(CONNECT4, np.array(CONNECT4.start()), position, "4")
    for twin in (copy.copy(position), copy.deepcopy(position), pickle.loads(pickle.dumps(position))):
        assert twin == position and len(twin.moves) == 3000


def test_a_pickled_position_plays_on_in_another_process():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).play('1').result)"
    pickled = pickle.dumps(CONNECT4.position("121212"))
    assert subprocess.check_output([sys.executable, "-c", script], input=pickled).strip() == b"first"
