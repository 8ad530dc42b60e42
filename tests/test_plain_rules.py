"""Rules as people first write them: they compile and mean what Python means, or else they run as Python."""

import inspect
import json
import runpy
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import idioms
import numpy as np
import pytest
from toys import Encore, variant

import sparring
from sparring.cancelling import Cancelled, CancelScope
from sparring.compiled.jit import kernel
from sparring.rules import batch
from sparring.rules.calls import heuristic
from sparring.rules.compiling import compiled_rules
from sparring.threads import in_parallel

GAMES = Path(__file__).with_name("first_games")
IDIOMS = [f for f in vars(idioms).values() if inspect.isfunction(f) and f.__code__.co_varnames[0] == "s"]


@kernel
def value_of(rules, state):
    return heuristic(rules, state)


@pytest.mark.parametrize("function", IDIOMS)
def test_an_idiom_compiles_to_what_python_gives(function):
    game, rows = variant(Encore, heuristic=function), np.random.default_rng(0).integers(0, 3, (300, 6))
    assert [value_of(game.rules, row) for row in rows] == [function(row) for row in rows]
    assert compiled_rules(game).in_python == []


@pytest.mark.parametrize("name", ["order_and_chaos", "hounds", "capture"])
def test_a_first_game_compiles_and_agrees_with_python_throughout_random_games(name):
    game, rng = sparring.game(GAMES / f"{name}.py"), np.random.default_rng(0)
    for _ in range(20):
        states, ending = batch.starts(game, 1), sparring.ONGOING
        while ending == sparring.ONGOING:
            seen, state = batch.view(game, states), states[0]
            mask, cells, after = np.zeros_like(seen.masks[0]), np.zeros_like(seen.cells[0]), state.copy()
            actions = batch.random_actions(seen.masks, rng)
            game.legal(state, mask), game.observe(state, cells), game.play(state, int(actions[0]), after)
            states, [ending] = batch.step(game, states, actions)
            assert (mask == seen.masks[0]).all() and (cells == seen.cells[0]).all()
            assert (after == states[0]).all()
            assert (seen.movers[0], ending) == (game.mover(state), game.outcome(after))
    assert compiled_rules(game).in_python == []


def test_each_instance_is_compiled_with_its_own_attributes():
    class Taking(Encore):
        def __init__(self, count):
            self.count = count

        def play(self, state, action, after):
            after[0] -= self.count

    assert [Taking(count).position("1").state[0] for count in (2, 5)] == [5, 2]


def test_a_file_edited_after_loading_keeps_the_meaning_that_was_loaded(tmp_path):
    path = tmp_path / "rule.py"
    path.write_text("def play(state, action, after):\n    after[0] = state[0] - 2\n")
    play = runpy.run_path(str(path))["play"]
    path.write_text(path.read_text().replace("-", "+"))
    assert variant(Encore, play=play).position("1").state[0] == 5


def test_rules_that_do_not_compile_play_the_same_game_and_say_so(caplog):
    game = sparring.game(runpy.run_path(str(GAMES / "stubborn.py"))["Stubborn"])
    assert game.position().perft(4) == 9 * 8 * 7 * 6
    assert game.position("1 4 2 5 3").result == "first"
    assert "outcome and legal run as plain Python" in caplog.text


def test_the_check_lists_every_blocking_line_at_once_and_times_each_rule(command):
    path = GAMES / "stubborn.py"
    marked = [n for n, line in enumerate(path.read_text().splitlines(), 1) if line.endswith("# blocks")]
    status, out, _ = command("check", path, "--json")
    report = json.loads(out)
    assert status == 0 and [blocker["line"] for blocker in report["blockers"]] == marked
    assert "Assign on a line of its own" in report["blockers"][2]["advice"]
    compiled = {rule["name"]: rule["compiled"] for rule in report["speeds"] if rule["microseconds"] > 0}
    assert compiled == {"mover": True, "outcome": False, "legal": False, "play": True, "observe": True}


def test_the_check_points_to_the_lines_that_allocate_wherever_they_have_moved(tmp_path):
    source = (
        "def legal(state, mask):\n    pile = state[:1]\n    takes = [t for t in (1, 2) if t <= pile[0]]\n"
    )
    source += "    mask[: len(takes)] = True\n"
    for blank_lines in (0, 3):
        (tmp_path / "rule.py").write_text("\n" * blank_lines + source)
        game = variant(Encore, legal=runpy.run_path(str(tmp_path / "rule.py"))["legal"])
        lines = {
            rule.name: [found.line for found in rule.allocations] for rule in sparring.check(game).speeds
        }
        assert lines == {"mover": [], "outcome": [], "legal": [3 + blank_lines], "play": [], "observe": []}


def test_print_works_and_a_variable_makes_every_rule_plain_python(capsys, monkeypatch):
    def play(state, action, after):
        print("taking", action + 1)  # noqa: T201
        Encore.play(state, action, after)

    assert variant(Encore, play=play).position("2").state[0] == 5 and "taking 2" in capsys.readouterr().out
    monkeypatch.setenv("SPARRING_PLAIN_PYTHON", "1")
    assert compiled_rules(game := Encore()).in_python == ["mover", "outcome", "legal", "play", "observe"]
    assert game.position().perft(3) == 8


def test_a_rule_that_fails_only_when_compiled_runs_as_python_there(caplog):
    def play(state, action, after):
        marks = [0, 0]
        marks[action] = "taken" if action else 1
        after[0] = 3 if marks[1] == "taken" else 4

    game = variant(Encore, play=play)
    assert batch.step(game, batch.starts(game, 2), np.array([0, 1]))[0][:, 0].tolist() == [4, 3]
    assert "play fails in some positions when compiled" in caplog.text


def calling(work):
    """A game whose `play` is plain Python, and first does `work`."""
    hooks = {"before": work}

    def play(state, action, after):
        hooks["before"]()
        after[0] -= 1

    return variant(Encore, play=play)


def step(game, count):
    return batch.step(game, batch.starts(game, count), np.zeros(count, np.int64))[0]


def test_ctrl_c_and_cancelling_get_through_plain_python():
    with pytest.raises(KeyboardInterrupt):
        step(calling(lambda: signal.raise_signal(signal.SIGINT)), 1)
    with CancelScope() as scope, pytest.raises(Cancelled):
        step(calling(scope.cancel), 2)


def test_threads_never_run_a_games_python_at_once():
    inside, most = set(), []

    def visit():
        inside.add(threading.get_ident())
        threading.Event().wait(0.0005)
        most.append(len(inside))
        inside.remove(threading.get_ident())

    game = calling(visit)
    with ThreadPoolExecutor(4) as pool:
        assert all((after[:, 0] == 6).all() for after in pool.map(lambda _: step(game, 40), range(4)))
    assert most == [1] * 160
    assert set(in_parallel(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


@pytest.mark.parametrize(("result", "words"), [("0.5", "a float"), ("None", "nothing"), ("'X'", "'X'")])
def test_plain_python_is_held_to_the_contract_too(monkeypatch, result, words):
    monkeypatch.setenv("SPARRING_PLAIN_PYTHON", "1")
    with pytest.raises(sparring.UserError, match=f"mover returns {words}. It must return a player.s number"):
        batch.status(game := variant(Encore, mover=eval(f"lambda state: {result}")), batch.starts(game, 1))


def test_a_run_says_what_plain_python_costs(tmp_path):
    statuses = []
    sparring.train(GAMES / "stubborn.py", steps=2000, out=tmp_path / "run", progress=statuses.append)
    [note] = statuses[-1].notes
    assert "outcome and legal run as plain Python" in note and "times slower" in note
