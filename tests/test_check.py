"""Each kind of broken game is caught, with the shortest moves; unusual sound games pass."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from every_game import EXAMPLES
from toys import Encore, variant

import sparring
from sparring import Symmetry
from sparring.cancelling import Cancelled, CancelScope
from sparring.checker.check import check_game, needs_mover_cell, quick_check
from sparring.games.connect4 import Connect4
from sparring.rules.batch import view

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


def observe_all_but_two_squares(state, cells):
    for square in range(7):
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


def outcome_until_5000(state):
    return state[2] if state[3] < 5000 else 3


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
    "hidden square": (variant(TicTacToe, observe=observe_all_but_two_squares), "ambiguous-observation", 1),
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
    "heuristic": (variant(TicTacToe, heuristic=lambda state: 1e6 * state[9]), "heuristic-range", 1),
    "late in a loop": (variant(Encore, **LOOPING, outcome=outcome_until_5000), "outcome-range", 5000),
    "0 for unfinished": (variant(Encore, start=lambda self: [7, 0, 0]), "over-at-start", 0),
    "mid-turn": (variant(TicTacToe, mid_turn=lambda state: state[9] == 1), "mid-turn", 1),
}
FIXED_SIDE = {
    "colours": variant(TicTacToe, observe=observe_colours),
    "colours, no mover stored": variant(
        TicTacToe, observe=observe_colours, mover=mover_by_count, play=play_by_count
    ),
    "board not turned": variant(Kalah, observe=observe_from_the_south),
}
SOUND = FIXED_SIDE | {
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


@pytest.mark.parametrize("case", [case for case in BROKEN if case != "picture raises"])
def test_the_quick_check_catches_it_too(case):
    game, kind, _ = BROKEN[case]
    with pytest.raises(sparring.UserError, match=kind):
        quick_check(game)


@pytest.mark.parametrize("case", SOUND)
def test_only_a_board_that_hides_the_mover_needs_a_cell_for_it(case):
    assert needs_mover_cell(SOUND[case]) == (case in FIXED_SIDE)


@pytest.mark.parametrize("name", ["connect4", "checkers", "othello"])
def test_no_built_in_game_needs_one(name):
    assert not needs_mover_cell(sparring.game(name))


def test_fixed_colours_with_no_cell_for_the_mover_are_learned(tmp_path):
    game = FIXED_SIDE["colours"]
    sparring.train(game, steps=150_000, out=tmp_path / "run")
    sparring.resume(tmp_path / "run", game=game, steps=300_000)
    assert sparring.grade(tmp_path / "run", game=game).mean_mistake_rate < 0.01


@pytest.mark.parametrize(("method", "net"), [("ppo", "pattern"), ("gumbel", "mlp"), ("labels", "resnet")])
def test_every_method_and_network_is_told_who_moves_on_such_a_board(method, net, tmp_path):
    game = FIXED_SIDE["board not turned"]
    sparring.train(game, method=method, net=net, steps=500, out=tmp_path)
    player, south = sparring.player(tmp_path, game), np.array([game.start_state])
    north = south.copy()
    north[0, -1] = 1
    assert np.array_equal(view(game, south).cells, view(game, north).cells)
    assert not np.allclose(*player.opinion(np.concatenate([south, north])).probabilities)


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


class Bounce(sparring.Game):
    """Fill a row of 5 from an empty square beside the last one, or else anywhere. The cells hide which."""

    name, board, actions = "bounce", (1, 5), 5

    def start(self):
        return [0] * 5 + [0, -1]  # The squares, the mover, the last square.

    mover = staticmethod(lambda state: state[5])
    outcome = staticmethod(lambda state: sparring.DRAW if state[:5].all() else sparring.ONGOING)

    @staticmethod
    def legal(state, mask):
        for square in range(5):
            mask[square] = not state[square] and state[6] >= 0 and abs(square - state[6]) == 1
        if not mask.any():
            for square in range(5):
                mask[square] = not state[square]

    @staticmethod
    def play(state, action, after):
        after[action], after[5], after[6] = 1, 1 - state[5], action

    @staticmethod
    def observe(state, cells):
        for square in range(5):
            cells[square] = state[square]

    symmetries = symmetry([4, 3, 2, 1, 0])


def test_a_true_symmetry_is_never_blamed_for_what_the_cells_leave_out():
    """Small samples meet the two positions only as each other's images."""
    game, blamed = Bounce(), 0
    for tree_size, games in itertools.product((1, 7, 9, 100), (0, 2, 3, 5)):
        for fault in check_game(game, tree_size, games, texts=0).faults:
            one, other = (game.position(" ".join(moves)) for moves in (fault.moves, fault.other_moves))
            assert fault.kind == "ambiguous-observation"
            assert one.cells.tolist() == other.cells.tolist() and one.legal_moves() != other.legal_moves()
            blamed += 1
    assert blamed


@pytest.mark.parametrize("starts", [([7, 0, -1], [6, 0, -1]), ([7, 0, -1], [7, 0, -1, 0])])
def test_a_start_that_varies_is_blamed_and_never_loads(starts):
    each = itertools.cycle(starts)
    game = variant(Encore, start=lambda self: next(each))
    [fault] = sparring.check(game).faults
    assert fault.kind == "random-start" and "start() gives a different state" in fault.message
    with pytest.raises(sparring.UserError, match=r"start\(\) gives a different state"):
        sparring.game(game)


def outcome_after_much_work(state):
    noise = state[0]
    for _ in range(3_000_000):
        noise = noise * noise % 1_000_003 + 1
    return true_outcome(state) if noise != 1 else 0


def test_a_slow_game_is_cut_short_and_the_report_says_where():
    report = check_game(variant(TicTacToe, outcome=outcome_after_much_work), seconds=0.5)
    assert report.ok and report.every_line_to < 4 and report.games < 1000
    assert "cut short: the tree, random games" in report.notes[-1]


def test_cancelling_is_never_taken_for_a_fault():
    def action_name(self, state, action):
        scope.cancel()
        return str(action)

    with CancelScope() as scope, pytest.raises(Cancelled):
        check_game(variant(TicTacToe, action_name=action_name), 100, 1)


def test_a_rule_that_never_returns_is_named(tmp_path):
    path = tmp_path / "game.py"
    loop = "def legal(state, mask):\n        while state[4] == 0: mask[0] = not mask[0]"
    path.write_text((EXAMPLES / "tictactoe.py").read_text().replace("def legal(state, mask):", loop))
    script = (
        "import sys, sparring; from sparring.checker import check, clock; clock.PATIENCE_SECONDS = 1\n"
        "check.quick_check(sparring.game(sys.argv[1]))"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert done.returncode == 1  # In a process of its own, since the rule keeps a core busy.
    assert "never-returns: legal does not return" in done.stderr and "after (action 4)" in done.stderr


def test_the_command_exits_with_2_on_a_fault(command, tmp_path, monkeypatch):
    status, out, _ = command("check", EXAMPLES / "tictactoe.py")
    assert status == 0 and out.startswith("tictactoe: no fault found in every position of the game.\n")
    monkeypatch.setenv("SPARRING_CACHE", str(tmp_path))
    broken = tmp_path / "game.py"
    broken.write_text((EXAMPLES / "tictactoe.py").read_text().replace("sparring.DRAW", "sparring.ONGOING"))
    status, out, _ = command("check", broken)
    assert status == 2 and "no-legal-move" in out and "Seen after 1 2 3 " in out
    status, out, _ = command("check", broken, "--json")
    assert status == 2 and len(json.loads(out)["faults"][0]["moves"]) == 9
