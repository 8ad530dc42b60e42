"""Loading users' games: finding them, keeping their code fresh, and explaining their mistakes."""

import os
import subprocess
import sys
from importlib.metadata import EntryPoint

import numpy as np
import pytest
from every_game import EXAMPLES
from toys import Encore, variant

import sparring
import sparring.judge.check  # Before any test moves the cache, so that its kernels keep the usual one.
from sparring.games import named_game, own
from sparring.rules import batch
from sparring.threads import in_parallel

NIM = """\
import numpy as np
import sparring

TAKES = [1, 2]


def taken(action):
    return TAKES[action]


class Nim(sparring.Game):
    name = "nim"
    board = (1, 1)
    actions = 2
    cell_kinds = 10

    def start(self):
        return [9, 0]

    @staticmethod
    def mover(state):
        return state[1]

    @staticmethod
    def outcome(state):
        if state[0] > 0:
            return sparring.ONGOING
        return 1 - state[1]

    @staticmethod
    def legal(state, mask):
        mask[:] = True

    @staticmethod
    def play(state, action, after):
        after[0] = max(0, state[0] - taken(action))
        after[1] = 1 - state[1]

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One folder and one cache for all tests, so each edit is a chance to get stale code."""
    folder = tmp_path_factory.mktemp("games")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARRING_CACHE", str(folder / "cache"))
        yield folder


def nim(folder, old="", new=""):
    assert old in NIM
    folder.mkdir(exist_ok=True)
    path = folder / "game.py"
    path.write_text(NIM.replace(old, new))
    os.utime(path, (0, 0))  # Dates must not matter.
    return path


def pile_after_move_2(game):
    return game.position("2").state[0]


def test_edits_and_namesakes_never_get_stale_code(folder):
    first = sparring.game(nim(folder))
    assert sparring.game(str(folder / "game.py")) is first and pile_after_move_2(first) == 7
    assert pile_after_move_2(sparring.game(nim(folder, "[1, 2]", "[1, 3]"))) == 6
    assert pile_after_move_2(sparring.game(nim(folder, "TAKES[action]", "2 * TAKES[action]"))) == 5
    assert pile_after_move_2(sparring.game(nim(folder / "other", "[1, 2]", "[1, 5]"))) == 4
    assert pile_after_move_2(first) == 7


def test_a_second_start_loads_from_the_cache_unless_a_constant_changed(folder):
    path = nim(folder, "[1, 2]", "[1, int(__import__('os').environ['TAKE'])]")
    script = (
        "import os, runpy, sys, sparring, sparring.games\n"
        "for take in sys.argv[2:]:\n"
        "    os.environ['TAKE'] = take\n"
        "    print(sparring.game(runpy.run_path(sys.argv[1])['Nim']).position('2').state[0])"
    )

    def run(*takes):
        # The library's own kernels stay in the usual cache; only the game's go to the test's.
        moved = script.replace(
            "for take", f"os.environ['SPARRING_CACHE'] = {str(folder / 'new')!r}\nfor take"
        )
        usual = {name: value for name, value in os.environ.items() if name != "SPARRING_CACHE"}
        piles = subprocess.check_output([sys.executable, "-c", moved, path, *takes], env=usual).split()
        return [int(pile) for pile in piles], len(list((folder / "new").rglob("*.nbc")))

    assert run("3") == ([6], 8)
    assert run("4", "3") == ([5, 6], 9)  # Only `play` is compiled again, and only for the new constant.


def test_a_rewritten_rule_has_the_same_cache_key_in_every_process():
    script = (
        "import idioms; from sparring.compiled.program import Program\n"
        "print([Program(f).identity for f in (idioms.labels, idioms.blanks, idioms.tuples)])"
    )
    folder = EXAMPLES.parent / "tests"
    assert len({subprocess.check_output([sys.executable, "-c", script], cwd=folder) for _ in range(2)}) == 1


def test_closures_and_notebook_cells_get_their_own_code():
    def taking(count):
        def amount():
            return count

        class Taking(Encore):
            @staticmethod
            def play(state, action, after):
                after[0] -= amount()

        return sparring.game(Taking)

    assert [pile_after_move_2(taking(count)) for count in (1, 3)] == [6, 4]
    cell = "class Cell(Encore):\n @staticmethod\n def play(state, action, after): after[0] -= down(TAKE)"
    notebook = {"Encore": Encore, "__name__": "__main__"}
    exec("def down(n): return 0 if n == 0 else 1 + down(n - 1)", notebook)
    for take in (2, 5):
        exec(f"TAKE = {take}\n{cell}", notebook)
        assert pile_after_move_2(sparring.game(notebook["Cell"])) == 7 - take


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("def taken(action):", "def taken(action)", 7, "SyntaxError"),
        ("import numpy as np", "import numpi", 1, "No module named 'numpi'"),
        ("return [9, 0]", "return [9, zero]", 18, "NameError"),
        ("return TAKES[action]", "return action.size", 8, "play raised AttributeError"),
        ("return state[1]", "return np.nothing(1)", 22, "no attribute 'nothing'"),
        ("return state[1]", "return state[1] if state[0] else sate[1]", 22, "'sate' is not defined"),
        ("return state[1]", "return state['a']", 22, "mover raised IndexError"),
        ("@staticmethod\n    def mover(", "def mover(", 20, "@staticmethod above"),
        ("def mover(", "def mover(self, ", 21, "takes the wrong arguments"),
        ("after[1] = 1 - state[1]", "return state + 1", 35, "write the next state into its third argument"),
        ("return 1 - state[1]", "return 0.5", 25, "outcome returns a float"),
        ("def outcome(state):", "def outcome(state):\n        return state[0] == 0", 25, "True or False"),
        (
            "state[0] > 0:\n            return sparring.ONGOING\n        return 1 - state[1]",
            "state[0] > 8:\n            return sparring.ONGOING",
            25,
            "outcome returns nothing",
        ),
        ("[1, 2]", "[1]", 8, "action 1, play raised IndexError"),
        ("mask[:] = True", "assert state[0] < 9, 'mine'", 32, "AssertionError: mine"),
    ],
)
def test_a_mistake_is_told_at_the_users_line(folder, old, new, line, words):
    path = nim(folder, old, new)
    with pytest.raises(sparring.UserError) as caught:
        sparring.game(path).position("1")
    assert f"{path}, line {line}: " in str(caught.value) and words in str(caught.value)


def test_an_exception_in_any_kernel_on_any_thread_is_explained(folder):
    game = sparring.game(nim(folder, "[1, 2]", "[1]"))
    with pytest.raises(sparring.UserError, match="line 8"):
        game.position().perft(3)
    with pytest.raises(sparring.UserError, match="line 8"):
        in_parallel(lambda action: batch.step(game, batch.starts(game, 1), np.array([action])), [0, 1])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('name = "nim"', "", "needs a line such as `name"),
        ('"nim"', '"Connect4"', "belongs to a built-in game"),
        ('"nim"', '"connect4:6x5"', "belongs to a built-in game"),
        ('"nim"', '"other/game.py"', "name must be"),
        ("(1, 1)", "9", "board must be"),
        ("actions = 2", "actions = 0", "actions must be"),
        ("cell_kinds = 10", "cell_kinds = 300", "cell_kinds must be"),
        ("cell_kinds = 10", "cell_values = (1.0,)", "cell_values must be"),
        ("[9, 0]", "[[9], [0]]", "one flat list"),
        ("[9, 0]", "[9.5, 0]", "whole numbers"),
        ("actions = 2", "actions = 2\n    def grid(self): return ((3,),)", "grid() must give"),
        ("actions = 2", "actions = 2\n    def patterns(self): return [(0, 1)]", "each from 0 to 0"),
        ("actions = 2", "actions = 2\n    def patterns(self): return [(-1,)]", "each from 0 to 0"),
        ("actions = 2", "actions = 2\n    def patterns(self): return [(0,) * 30]", "table rows"),
        ("actions = 2", "actions = 2\n    def symmetries(self): return [([0], [1, 1])]", "once each"),
        ("def legal", "def legal_moves", "must also define: legal"),
        ("(sparring.Game)", "", "but has: none"),
        ("TAKES = ", "class Other(sparring.Game): pass\nTAKES = ", "but has: Nim, Other"),
    ],
)
def test_a_faulty_declaration_ends_the_command_with_a_plain_message(folder, command, old, new, words):
    status, out, err = command("check", nim(folder, old, new))
    assert (status, out) == (2, "") and words in err and "Traceback" not in err


@pytest.mark.parametrize("kinds", [3, 5, 30, 256])
def test_the_largest_board_gets_patterns_that_fit(kinds):
    layout = sparring.game(variant(Encore, board=(64, 64), cell_kinds=kinds)).layout
    assert set().union(*layout.patterns) == set(range(4096))
    assert sum(kinds ** len(pattern) for pattern in layout.patterns) <= 2_000_000


def test_a_name_from_elsewhere_never_runs_a_file(tmp_path):
    path = tmp_path / "game.py"
    path.write_text("open(__file__ + '.ran', 'w').close()")
    with pytest.raises(sparring.UserError, match="Unknown game"):
        named_game(str(path))
    assert list(tmp_path.iterdir()) == [path]


def test_unknown_games_and_missing_files_are_named():
    with pytest.raises(sparring.UserError, match="Did you mean 'othello'"):
        sparring.game("otello")
    with pytest.raises(sparring.UserError, match=r"no game file at missing\.py"):
        sparring.game("missing.py")


def test_installed_games_are_found_but_cannot_replace_a_built_in(tmp_path, monkeypatch):
    package = tmp_path / "toys-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: toys\nVersion: 1.0\n")
    lines = [f"{name} = toys:Encore" for name in ("encore", "othello", "misnamed")]
    (package / "entry_points.txt").write_text("\n".join(["[sparring.games]", *lines]))
    monkeypatch.syspath_prepend(tmp_path)
    find = named_game.__wrapped__  # Past its cache, which other tests share.
    assert isinstance(find("encore"), Encore) and find("othello").actions == 65
    with pytest.raises(sparring.UserError, match='name = "misnamed"'):
        find("misnamed")
    with pytest.raises(sparring.UserError, match="No module named"):
        own.from_entry_point(EntryPoint("gone", "not_installed:Game", own.ENTRY_POINT_GROUP))


def test_the_tutorial_shows_the_example_as_it_is():
    tutorial = (EXAMPLES.parent / "docs/guides/own-game.md").read_text(encoding="utf-8")
    assert (EXAMPLES / "tictactoe.py").read_text() in tutorial


def test_a_command_cites_the_line_at_which_a_games_plain_python_raised(tmp_path, command):
    path = tmp_path / "nim.py"
    path.write_text(NIM + "\n    def action_name(self, state, action):\n        return ['one'][action]\n")
    status, _, error = command("solve", path, "one")
    assert status == 2
    assert f"nim.py, line {NIM.count(chr(10)) + 3}: action_name raised IndexError" in error
