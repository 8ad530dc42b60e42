import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solver_toys import RING, Chain, Heap, minimax, random_position
from toys import ENCORE

import sparring
from sparring.players import agent_path
from sparring.rules.position import Position
from sparring.search.baselines.alphabeta import HEURISTIC_SCALE, alphabeta

CONNECT4 = sparring.game("connect4")
CHECKERS = sparring.game("checkers")


def choices(spec, position, count=70):
    return Counter(sparring.player(spec, position.game).choose([position] * count, seed=1))


@pytest.mark.parametrize("name", ["connect4", "checkers", "othello"])
@pytest.mark.parametrize(
    "spec", ["random", "punisher", "alphabeta@2", "alphabeta@1ms", "mcts@20", "mcts@1ms"]
)
def test_every_player_gives_legal_whole_moves(name, spec):
    positions = [random_position(sparring.game(name), 6 * seed, seed) for seed in range(6)]
    moves = sparring.player(spec, name).choose(positions)
    assert all(move in position.legal_moves() for move, position in zip(moves, positions, strict=True))


def punisher_by_hand(position):
    """Connect 4's own definition: a threat is a column where the other colour would win now."""
    swapped = position.state
    swapped[2] ^= 1
    for board in (position, Position(CONNECT4, swapped)):
        for move in position.legal_moves():
            if board.play(move).result == ("first", "second")[board.mover]:
                return {move}
    return set(position.legal_moves())


@given(st.integers(0, 36), st.integers(0, 10_000))
def test_punisher_wins_else_blocks_else_plays_anything(moves, seed):
    position = random_position(CONNECT4, moves, seed)
    assert set(choices("punisher", position, 200)) == punisher_by_hand(position)


def test_punisher_finds_a_winning_multi_jump():
    assert set(choices("punisher", CHECKERS.position("B:W10,18:B6,7"))) == {"6x15x22"}


@settings(max_examples=12)
@given(st.sampled_from(["connect4", "checkers", "othello"]), st.integers(0, 60), st.integers(0, 10_000))
def test_alphabeta_equals_plain_minimax(name, moves, seed):
    game = sparring.game(name)
    position = random_position(game, moves, seed)
    expected = minimax(
        position, 3, lambda p: None if game.unsettled(p.state) else game.heuristic(p.state) * HEURISTIC_SCALE
    )
    assert alphabeta(game, position.state[None], 3, np.array([seed]))[1][0] == expected


def test_alphabeta_breaks_ties_evenly_and_takes_the_fastest_win():
    counts = choices("alphabeta@4", CONNECT4.position("445566"), 200)
    assert set(counts) == {"3", "7"}
    assert min(counts.values()) > 70


@pytest.mark.parametrize("spec", ["alphabeta@7", "alphabeta@0.5s", "mcts@500", "perfect"])
def test_searches_see_that_a_double_move_is_their_own(spec):
    assert set(choices(spec, ENCORE.position(), 1)) == {"2"}


@pytest.mark.parametrize("spec", ["mcts@4", "alphabeta@100s", "perfect"])
def test_a_choice_before_thousands_of_forced_moves(spec):
    assert set(choices(spec, Chain(9999).position(), 8)) == {"2"}


def test_punisher_among_a_thousand_moves():
    heap = Heap(3000, 1000)
    assert set(choices("punisher", heap.position("1000 1000"))) == {"1000"}
    assert set(choices("punisher", heap.position("1000 998"))) == {"1"}  # All others leave 1,000 or fewer.
    assert len(choices("punisher", heap.position())) > 60


def test_mcts_blocks_a_threat():
    assert set(choices("mcts@1000", CONNECT4.position("17171"), 10)) == {"1"}


def test_perfect_varies_among_the_moves_that_keep_the_value(shared_data):
    lines = (shared_data / "connect4/pons-by-move/Test_L3_R1").read_text().splitlines()[:30]
    for moves, letters in map(str.split, lines):
        best = max(letters, key=".LDW".index)
        keeping = {str(column + 1) for column, letter in enumerate(letters) if letter == best}
        chosen = set(choices("perfect", CONNECT4.position(moves)))
        assert chosen <= keeping if best == "W" else chosen == keeping


def test_perfect_wins_fastest_and_stays_on_a_drawn_circle():
    assert set(choices("perfect", sparring.game("connect4:5x4").position("223344"))) == {"1", "5"}
    assert set(choices("perfect", RING.position(), 5)) == {"1"}


def test_perfect_never_guesses():
    with pytest.raises(sparring.UserError, match="could not solve"):
        choices("perfect@0.05s", sparring.game("othello").position(), 1)


def test_a_function_sees_the_moves_so_far():
    copycat = sparring.player(lambda position: position.moves[-1], "connect4")
    assert copycat.choose([CONNECT4.position("12"), CONNECT4.position("6")]) == ["2", "6"]
    with pytest.raises(sparring.UserError, match="Illegal move '9'"):
        sparring.player(lambda position: 9, "connect4").choose([CONNECT4.position()])


@pytest.mark.parametrize(
    ("spec", "game", "message"),
    [
        ("punsher", "connect4", "Did you mean 'punisher'"),
        ("alphabeta", "connect4", "needs a budget"),
        ("alphabeta@0", "connect4", "1 to 100 turns"),
        ("mcts@-1s", "connect4", "needs a budget"),
        ("random@3", "connect4", "nothing after @"),
        ("perfect@3", "connect4", "only a time limit"),
        ("runs/none@600", None, "no run folder or agent file at runs/none."),
        ("random", None, "--game"),
        (sparring.player("random", "connect4"), "othello", "plays connect4, not othello"),
    ],
)
def test_bad_players_are_named(spec, game, message):
    with pytest.raises(sparring.UserError, match=message):
        sparring.player(spec, game)


def test_a_path_may_hold_an_at_sign(tmp_path):
    (run := tmp_path / "me@home" / "c4@2").mkdir(parents=True)
    assert agent_path(str(run)) == (run, None)
    assert agent_path(f"{run}@1s") == (run, "1s")


def test_built_in_players_load_no_torch():
    code = "import sys, sparring.judge.tournament, sparring.judge.analyse; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
