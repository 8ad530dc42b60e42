import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from exported import CONNECT4_AGENTS, POLICY, VALUE, assert_same_choices, positions_of, random_agent

import sparring
from sparring.agents.file import save_agent
from sparring.rules.position import stack


@pytest.fixture
def run(tmp_path):
    save_agent(random_agent("connect4", "mlp", POLICY).agent, tmp_path / "run" / "agent.safetensors")
    return tmp_path / "run"


def loaded(player, folder):
    """As Kaggle loads it: the text is run in an empty namespace."""
    names = {}
    exec(sparring.export_agent(player, "kaggle", folder / "main.py").path.read_text(), names)
    assert [value for value in names.values() if callable(value)][-1] is names["agent"]
    return SimpleNamespace(**names)


def observation(position):
    squares = [square for row in position.game.draw(position.state).squares for square in row]
    return {"board": [0 if s.owner is None else s.owner + 1 for s in squares], "mark": position.mover + 1}


@pytest.mark.parametrize(("game", "net", "head"), CONNECT4_AGENTS)
def test_the_kaggle_file_thinks_as_the_library_does(game, net, head, tmp_path):
    player = random_agent(game, net, head)
    file, positions = loaded(player, tmp_path), positions_of(player.game)
    opinion, seen = player.opinion(stack(positions)), [observation(position) for position in positions]
    scores = np.full(opinion.probabilities.shape, np.nan)
    for row, each in enumerate(seen):
        for column, (_, score) in file.scores(**each).items():
            scores[row, column] = score
    if head.kind == "value":
        np.testing.assert_allclose(scores, opinion.action_values, atol=1e-5)
    else:
        weights = np.nan_to_num(np.exp(scores))
        np.testing.assert_allclose(weights / weights.sum(1, keepdims=True), opinion.probabilities, atol=1e-5)
    rows, columns = player.game.board
    choices = [file.agent(each, {"rows": rows, "columns": columns, "inarow": 4}) for each in seen]
    assert {type(choice) for choice in choices} == {int}
    assert_same_choices(player, positions, choices)


def test_a_sure_win_comes_before_an_estimate_of_one(tmp_path):
    player = random_agent("connect4", "mlp", VALUE.model_copy(update={"discount": 1.0}))
    player.agent.network.weights()["output.bias"][:] -= 100  # Every move seems to win.
    assert loaded(player, tmp_path).agent(observation(player.game.position("445566"))) == 2


def test_a_trained_agent_runs_with_only_numpy(tmp_path, command):
    run, out = sparring.train("connect4", steps=3000, out=tmp_path / "run").folder, tmp_path / "main.py"
    status, output, _ = command("export", run, "--format", "kaggle", "--out", out, "--json")
    size = out.stat().st_size
    assert status == 0
    assert json.loads(output) == {"path": str(out), "format": "kaggle", "game": "connect4", "bytes": size}
    assert "__file__" not in out.read_text()
    seen = observation(sparring.game("connect4").position("121212"))
    script = (
        "import sys, types; sys.modules.update(sparring=None, torch=None, numba=None); import main;"
        f"print(main.agent(types.SimpleNamespace(**{seen}), types.SimpleNamespace(rows=6, columns=7)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "0\n"


def test_the_kaggle_file_refuses_other_rules(run):
    with pytest.raises(ValueError, match="inarow = 4, not 5"):
        loaded(run, run).agent({"board": [0] * 42, "mark": 1}, {"rows": 6, "columns": 7, "inarow": 5})


@pytest.mark.parametrize(
    ("player", "format", "cause"),
    [
        ("{}@600", "kaggle", "no tree search"),
        ("random", "html", "no network"),
        ("{}", "onx", "Did you mean 'onnx'"),
        ("{}/absent", "html", "no run folder"),
    ],
)
def test_mistakes_are_named(player, format, cause, run, command):
    status, _, error = command("export", player.format(run), "--format", format, "--out", run / "out")
    assert status == 2 and cause in error and not (run / "out").exists()


@pytest.mark.parametrize("format", ["kaggle", "html"])
def test_other_games_and_huge_networks_are_refused(format, tmp_path):
    with pytest.raises(sparring.UserError, match="only for Connect 4"):
        sparring.export_agent(random_agent("othello", "mlp", POLICY), format, tmp_path / "out")
    with pytest.raises(sparring.UserError, match="multiplications a move"):
        sparring.export_agent(random_agent("connect4", "resnet", VALUE, (512,)), format, tmp_path / "out")


def test_only_an_export_of_the_same_format_is_replaced(run):
    out = run / "new" / "out"
    first = sparring.export_agent(run, "html", out)
    assert sparring.export_agent(run, "HTML", out) == first
    (notes := run / "notes.py").write_text("print('mine')")
    before = {path: path.read_bytes() for path in (out, notes, run / "agent.safetensors")}
    for path in (*before, run):
        with pytest.raises(sparring.UserError, match="not an earlier kaggle export"):
            sparring.export_agent(run, "kaggle", path)
    assert before == {path: path.read_bytes() for path in before}


def test_onnx_names_its_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(sparring.UserError, match=r"sparring\[onnx\]"):
        sparring.export_agent(run, "onnx", run / "agent.onnx")


def test_the_kaggle_file_of_a_large_agent_is_compact(tmp_path):
    player = random_agent("connect4:9x6", "pattern", VALUE, (256, 32))
    file, position = loaded(player, tmp_path), player.game.position("5546")
    assert (tmp_path / "main.py").stat().st_size <= 3_000_000
    values = [value for _, value in file.scores(**observation(position)).values()]
    np.testing.assert_allclose(values, list(player.values(position).values()), atol=0.02)


@pytest.mark.parametrize("game", ["connect4:5x4", "connect4"])  # The first is exact, and the second compact.
def test_the_kaggle_file_fills_in_tied_rows(game, tmp_path):
    player = random_agent(game, "pattern", VALUE, tied=True)
    file, position = loaded(player, tmp_path), player.game.position("5541")
    values = [value for _, value in file.scores(**observation(position)).values()]
    np.testing.assert_allclose(values, list(player.values(position).values()), atol=0.03)
