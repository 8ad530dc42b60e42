import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solver_toys import RING, UNAIDED, Chain, Heap, minimax, random_position
from toys import ENCORE

import sparring
from sparring.cancelling import Cancelled, CancelScope
from sparring.games.checkers.rules import Checkers
from sparring.games.connect4.rules import Connect4
from sparring.records.positions import read_positions
from sparring.rules.position import Position, stack
from sparring.search.exact.endgame_tables import endgames_of, keeps_rules_for
from sparring.search.exact.solver import Solution
from sparring.search.exact.sources import Effort, exact_scores
from sparring.search.exact.transpositions import new_table
from sparring.search.exact.whole_game import graph_scores, reachable
from sparring.search.hashing import state_hashes
from sparring.search.scores import WIN

TIMED = Effort(distances=True)


def searched(position, within=None):
    """The search alone, with a table so small that entries keep replacing each other."""
    solution = Solution(position.game, position.state, position.mover, new_table(64))
    list(solution.prove_result(1000) if within is None else solution.prove_within(within))
    list(solution.prove_distance())
    return solution.score if solution.known else None


@pytest.mark.parametrize(
    ("size", "result"), [("4x4", "draw"), ("5x4", "draw"), ("5x5", "draw"), ("6x4", "second")]
)
def test_tromps_values(size, result):
    assert sparring.solve(f"connect4:{size}").result == result


@pytest.mark.parametrize(("name", "count"), [("L3_R1", 1000), ("L2_R1", 200), ("L2_R2", 15)])
@pytest.mark.parametrize("game", [UNAIDED, sparring.game("connect4")], ids=["unaided", "extra"])
def test_pons_scores(shared_data, game, name, count):
    path = shared_data / f"connect4/pons/Test_{name}"
    rows = [line.split() for line in path.read_text().splitlines()[:count]]
    scores = exact_scores(game, read_positions(path, game).states[:count], TIMED).scores
    lengths = np.array([len(moves) for moves, _ in rows]) + WIN - abs(scores)
    assert (np.sign(scores) * ((44 - lengths) // 2)).tolist() == [int(score) for _, score in rows]


def test_the_whole_4x4_game_has_tromps_count_and_agrees_with_the_search():
    game = sparring.game("connect4:4x4")
    graph = reachable(game, game.position().state, 200_000)
    assert len(graph.states) == 161_029
    assert (
        exact_scores(game, graph.states[::200], TIMED).scores.tolist()
        == graph_scores(game, graph)[0][::200].tolist()
    )
    assert reachable(game, game.position().state, 1000) is None


def test_a_double_move_keeps_its_sign():
    solved = sparring.solve(ENCORE)
    assert (solved.value, solved.turns_left, solved.best_moves) == ("win", 4, ["2"])
    assert solved.moves["1"].value == "loss"


@pytest.mark.parametrize(
    ("square", "score"),
    {1: 4 - WIN, 2: WIN - 3, 3: 2 - WIN, 4: WIN - 1, 5: WIN - 5, 6: WIN - 1, 7: 0, 8: 0}.items(),
)
def test_a_game_that_goes_round_in_circles(square, score):
    assert searched(Position(RING, np.array([square, 0]))) == score


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_othello_endings_with_passes_match_minimax(seed):
    position = random_position(sparring.game("othello"), 55, seed)
    assert searched(position) == minimax(position, 30)


@pytest.mark.parametrize(
    ("fen", "score"), [("B:W10,18,26:B6", WIN - 1), ("W:W14,22:B5,K10", None), ("B:W18,27:B9,10,K32", None)]
)
def test_a_multi_jump_is_one_turn(fen, score):
    position = sparring.game("checkers").position(fen)
    expected = minimax(position, 5)
    assert score in (None, expected)
    assert (searched(position, within=5) or 0) == expected


def test_out_of_time_is_unknown(command):
    status, out, _ = command("solve", "othello", "", "--seconds", 0.05, "--json")
    solved = json.loads(out)
    assert (status, solved["value"], solved["result"], solved["best_moves"]) == (0, "unknown", "unknown", [])


def test_a_node_limit_leaves_hard_positions_unknown():
    states = stack([UNAIDED.position(moves) for moves in ("", "445566", "4455667")])
    scores, known = exact_scores(UNAIDED, states, Effort(nodes=1000, distances=True))
    assert (scores.tolist(), known.tolist()) == ([0, WIN - 1, -WIN], [False, True, True])


def test_a_third_repetition_is_a_finished_draw():
    solved = sparring.solve("checkers", "B:WK29:BK1,K2,K3,K4" + " 1-5 29-25 5-1 25-29" * 2)
    assert (solved.result, solved.moves) == ("draw", {})


def test_the_command_names_the_winner_and_bad_input(command):
    assert "a win for Red, the first player, in 1 turn" in command("solve", "connect4:5x4", "121212")[1]
    assert command("solve", "connect4", "48")[0] == command("solve", "connect4", "4", "--seconds", 0)[0] == 2


def test_nim_is_lost_only_from_multiples_of_4():
    nim = Heap(21, 3)
    for stones in range(1, 21):
        solved = sparring.solve(nim, Position(nim, np.array([stones, 0, 3])))
        expected = ("win", 2 * (stones // 4) + 1) if stones % 4 else ("loss", stones // 2)
        assert (solved.value, solved.turns_left) == expected


def test_solving_one_position_does_not_spoil_its_neighbour():
    """The two differ in the lowest bits of the state's first word. Black's kings beat White's man."""
    for last in (2, 1):
        assert sparring.solve("checkers", f"W:W29:BK14,K15,K18,K19,{last}").result == "first"


def test_no_two_near_states_share_a_hash():
    """Every pair of bits flipped in three words, for both attackers."""
    bits = np.zeros((193, 3), np.uint64)
    bits[np.arange(192), np.arange(192) // 64] = np.uint64(1) << (np.arange(192, dtype=np.uint64) % 64)
    states = np.unique((bits[:, None] ^ bits).reshape(-1, 3), axis=0).view(np.int64)
    checks = {state_hashes(state, attacker)[0] for state in states for attacker in (0, 1)}
    assert len(checks) == 2 * len(states)


def test_a_narrow_tag_hashes_as_a_wide_one_does():
    """With signed arithmetic, the compiler took the overflow as proof that a 32-bit tag is always 0."""
    state = np.arange(3)
    assert all(state_hashes(state, np.int32(tag)) == state_hashes(state, tag) for tag in range(4))


@pytest.mark.parametrize("forced", [100, 1500, 9999])
def test_a_long_win_is_timed_exactly(forced):
    solved = sparring.solve(Chain(forced))
    assert (solved.value, solved.turns_left, solved.best_moves) == ("win", forced + 1, ["2"])


def test_a_win_too_long_for_a_score_to_count_is_still_a_win():
    solved = sparring.solve(Chain(WIN + 10))
    assert (solved.value, solved.turns_left) == ("win", None)


def test_a_long_game_with_too_many_states_to_list_is_searched():
    position = Chain(3000).position()
    assert searched(position) == WIN - 3001


def test_games_with_equal_states_share_no_answers():
    class Misere(Heap):
        @staticmethod
        def outcome(state):
            return sparring.ONGOING if state[0] else state[1]

    assert [sparring.solve(game).value for game in (Heap(8, 3), Misere(8, 3))] == ["loss", "win"]


def test_a_variant_does_not_inherit_answers_made_for_other_rules():
    class NeverOver:
        @staticmethod
        def outcome(state):
            return sparring.ONGOING

    class Endless(NeverOver, Connect4): ...

    class EndlessCheckers(NeverOver, Checkers): ...

    class Renamed(Checkers):
        name = "draughts"

    assert not keeps_rules_for(Endless(), "outside_solver") and keeps_rules_for(Connect4(), "outside_solver")
    assert endgames_of(EndlessCheckers()) is None and endgames_of(Renamed()) is Checkers.endgames


def test_the_time_limit_holds_for_an_outside_solver():
    class Stuck(Heap):
        def outside_solver(self):
            return lambda states: [self.position().perft(30)]

    assert sparring.solve(Stuck(1000, 9), seconds=0.01).value == "unknown"


def test_bitbully_stops_when_it_is_cancelled():
    pytest.importorskip("bitbully")
    game = sparring.game("connect4")
    state = game.position("2147756677465").state
    with CancelScope() as scope, pytest.raises(Cancelled):
        scope.cancel()
        game.outside_solver()(state[None])
