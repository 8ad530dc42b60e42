"""Each kind of broken game is caught, with the shortest moves; unusual sound games pass."""

import json

import numpy as np
import pytest
from every_game import EXAMPLES
from toys import Encore, variant

import sparring
from sparring import Symmetry
from sparring.checker.check import check_game, quick_check
from sparring.games.connect4 import Connect4

TicTacToe = type(sparring.game(EXAMPLES / "tictactoe.py"))
Kalah = type(sparring.game(EXAMPLES / "kalah.py"))
true_outcome = TicTacToe.outcome


def play_in_place(state, action, after):
    after[action] = state[9]
    state[9] = after[9] = 1 - state[9]


def play_into_a_copy(state, action, after):
    after = state.copy()
    after[action] = state[9]


def play_with_dice(state, action, after):
    after[action] = state[9]
    after[9] = np.random.randint(2)


def play_off_the_board(state, action, after):
    after[action + 4 * state[9]] = state[9]
    after[9] = 1 - state[9]


def play_for_a_third_player(state, action, after):
    after[action] = state[9] % 2
    after[9] += 1


def outcome_without_draws(state):
    ending = true_outcome(state)
    return sparring.ONGOING if ending == sparring.DRAW else ending


def outcome_of_3(state):
    return 3 if true_outcome(state) == 1 else true_outcome(state)


def observe_nothing(state, cells):
    pass


def observe_colours(state, cells):
    cells[:9] = state[:9] + 1


def observe_all_but_a_corner(state, cells):
    for square in range(8):
        if state[square] >= 0:
            cells[square] = 1 if state[square] == state[9] else 2


def observe_minus_one(state, cells):
    for square in range(9):
        if state[square] >= 0:
            cells[square] = 1 if state[square] == state[9] else -1


def observe_from_the_south(state, cells):
    cells[:] = state[:14]


def observe_colours_and_mover(state, cells):
    cells[:9] = state[:9] + 1
    cells[9] = state[9]


def mover_by_count(state):
    return (state[:9] >= 0).sum() % 2


def play_by_count(state, action, after):
    after[action] = mover_by_count(state)


def put_one_back(state, action, after):
    after[0] += 1 if action == 1 and state[0] < 7 else -1
    after[1] = 1 - state[1]
    if after[0] == 0:
        after[2] = state[1]


def put_one_back_and_count(state, action, after):
    put_one_back(state, action, after)
    after[3] += 1


def draw_after_50(state):
    return sparring.DRAW if state[2] < 0 and state[3] >= 50 else state[2]


def count_up(state, action, after):
    after[0] += 1


def observe_a_digit(state, cells):
    cells[0] = state[0] % 8


def symmetry(cells, actions=None):
    return lambda self: [Symmetry(cells, actions or cells)]


LOOPING = {"play": put_one_back_and_count, "start": lambda self: [7, 0, -1, 0]}
EDGES_FOR_CORNERS = [1, 2, 5, 0, 4, 8, 3, 6, 7]

# The game, the kind of fault, and the fewest moves that can expose it (counted by hand).
BROKEN = {
    "changes its input": (variant(TicTacToe, play=play_in_place), "changes-input", 1),
    "chance": (variant(TicTacToe, play=play_with_dice), "chance", None),
    "raises": (variant(TicTacToe, play=play_off_the_board), "exception", 2),
    "full board goes on": (variant(TicTacToe, outcome=outcome_without_draws), "no-legal-move", 9),
    "move is lost": (variant(TicTacToe, play=play_into_a_copy), "never-ends", 1),
    "state repeats": (variant(Encore, play=put_one_back), "never-ends", 2),
    "loop with a counter": (variant(Encore, **LOOPING), "never-ends", 2),
    "no end at all": (
        variant(Encore, play=count_up, observe=observe_a_digit, repetitions_to_draw=3),
        "never-ends",
        10_000,
    ),
    "blank observation": (variant(TicTacToe, observe=observe_nothing), "constant-observation", 1),
    "colours": (variant(TicTacToe, observe=observe_colours), "wrong-side", 1),
    "colours, no mover stored": (
        variant(TicTacToe, observe=observe_colours, mover=mover_by_count, play=play_by_count),
        "wrong-side",
        1,
    ),
    "board not turned": (variant(Kalah, observe=observe_from_the_south), "wrong-side", 1),
    "hidden square": (variant(TicTacToe, observe=observe_all_but_a_corner), "ambiguous-observation", 1),
    "lines not kept": (variant(TicTacToe, symmetries=symmetry(EDGES_FOR_CORNERS)), "false-symmetry", 5),
    "actions not mirrored": (
        variant(TicTacToe, symmetries=symmetry([2, 1, 0, 5, 4, 3, 8, 7, 6], range(9))),
        "false-symmetry",
        1,
    ),
    "start not kept": (variant(Kalah, symmetries=symmetry(range(14)[::-1], range(6))), "false-symmetry", 0),
    "names collide": (variant(TicTacToe, action_name=lambda self, state, a: str(a // 2)), "notation", 1),
    "names with spaces": (variant(TicTacToe, action_name=lambda self, state, a: f"{a} !"), "notation", 1),
    "text runs together": (variant(TicTacToe, write_position=lambda s, _, m: "".join(m)), "notation", 2),
    "picture raises": (variant(TicTacToe, draw=lambda self, state: state[99]), "picture", 0),
    "cell": (variant(TicTacToe, observe=observe_minus_one), "cell-range", 1),
    "mover": (variant(TicTacToe, play=play_for_a_third_player), "mover-range", 2),
    "outcome": (variant(TicTacToe, outcome=outcome_of_3), "outcome-range", 6),
    "0 for unfinished": (variant(Encore, start=lambda self: [7, 0, 0]), "over-at-start", 0),
    "mid-turn": (variant(TicTacToe, mid_turn=lambda state: state[9] == 1), "mid-turn", 1),
}
SOUND = {
    "a hidden counter ends the loop": variant(Encore, outcome=draw_after_50, **LOOPING),
    "repetition ends the loop": variant(Encore, play=put_one_back, repetitions_to_draw=3),
    "colours and a cell for the mover": variant(
        TicTacToe, observe=observe_colours_and_mover, extra_cells=1, symmetries=lambda self: []
    ),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_game_is_caught_by_its_shortest_moves(case):
    game, kind, fewest = BROKEN[case]
    report = check_game(game, tree_size=20_000, games=10, texts=50)
    fault = next(fault for fault in report.faults if fault.kind == kind)
    assert not report.ok and (fewest is None or len(fault.moves) == fewest)


@pytest.mark.parametrize("case", [case for case in BROKEN if case not in ("no end at all", "picture raises")])
def test_the_quick_check_catches_it_too(case):
    game, kind, _ = BROKEN[case]
    with pytest.raises(sparring.UserError, match=kind):
        quick_check(game)


@pytest.mark.parametrize("case", SOUND)
def test_an_unusual_but_sound_game_passes(case):
    assert sparring.check(SOUND[case]).faults == []


def test_the_moves_shown_really_expose_the_fault():
    game = BROKEN["lines not kept"][0]
    [fault] = sparring.check(game).faults
    results = {game.position(" ".join(moves)).result for moves in (fault.moves, fault.other_moves)}
    assert results == {None, "first"}


def test_a_symmetry_that_cannot_be_tested_is_noted():
    game = Connect4()
    game.symmetries = lambda: [
        Symmetry([*(cell for row in game.grid()[::-1] for cell in row), 42, 43], range(7))
    ]
    assert "tested only" in check_game(game, 1000, 10, 10).notes[0]


def test_the_command_exits_with_2_on_a_fault(command, tmp_path, monkeypatch):
    status, out, _ = command("check", EXAMPLES / "tictactoe.py")
    assert (status, out) == (0, "tictactoe: no fault found in every position of the game.\n")
    monkeypatch.setenv("SPARRING_CACHE", str(tmp_path))
    broken = tmp_path / "game.py"
    broken.write_text((EXAMPLES / "tictactoe.py").read_text().replace("sparring.DRAW", "sparring.ONGOING"))
    status, out, _ = command("check", broken)
    assert status == 2 and "no-legal-move" in out and "Seen after 1 2 3 " in out
    status, out, _ = command("check", broken, "--json")
    assert status == 2 and len(json.loads(out)["faults"][0]["moves"]) == 9
