import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solver_toys import RING, UNAIDED, minimax, random_position
from toys import ENCORE

import sparring
from sparring.records.positions import read_positions
from sparring.rules.position import Position, stack
from sparring.search.exact.null_window import new_table
from sparring.search.exact.solver import Solution
from sparring.search.exact.sources import Effort, exact_scores
from sparring.search.exact.whole_game import graph_scores, reachable
from sparring.tasks import run_tasks

TIMED = Effort(distances=True)


def searched(position, within=None):
    """The search alone, with a table so small that entries keep replacing each other."""
    solution = Solution(position.game, position.state, position.mover, new_table(64))
    list(solution.work(True, within, 1000))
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
    lengths = np.array([len(moves) for moves, _ in rows]) + 1000 - abs(scores)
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
    ("square", "score"), {1: -996, 2: 997, 3: -998, 4: 999, 5: 995, 6: 999, 7: 0, 8: 0}.items()
)
def test_a_game_that_goes_round_in_circles(square, score):
    assert searched(Position(RING, np.array([square, 0]))) == score


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_othello_endings_with_passes_match_minimax(seed):
    position = random_position(sparring.game("othello"), 55, seed)
    assert searched(position) == minimax(position, 30)


@pytest.mark.parametrize(
    ("fen", "score"), [("B:W10,18,26:B6", 999), ("W:W14,22:B5,K10", None), ("B:W18,27:B9,10,K32", None)]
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
    assert (scores.tolist(), known.tolist()) == ([0, 999, -1000], [False, True, True])


def test_a_third_repetition_is_a_finished_draw():
    solved = sparring.solve("checkers", "B:WK29:BK1,K2,K3,K4" + " 1-5 29-25 5-1 25-29" * 2)
    assert (solved.result, solved.moves) == ("draw", {})


def test_the_command_names_the_winner_and_bad_input(command):
    assert "a win for Red, the first player, in 1 turn" in command("solve", "connect4:5x4", "121212")[1]
    assert command("solve", "connect4", "48")[0] == command("solve", "connect4", "4", "--seconds", 0)[0] == 2


def test_an_error_in_one_task_stops_the_endless_ones():
    def failing():
        yield
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_tasks([failing(), iter(int, 1), iter(int, 1)])
