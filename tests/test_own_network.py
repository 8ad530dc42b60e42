"""A user's own torch.nn.Module: training with it, and every way to load its agent again."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from every_game import EXAMPLES
from fastapi.testclient import TestClient
from safetensors.torch import load_file
from torch import nn
from toys import ENCORE

import sparring
from sparring.methods import METHODS
from sparring.nets.own_module import Planes
from sparring.ranks import Ranks
from sparring.threads import one_torch_thread
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer
from sparring.web.server import create_app

CONNECT4, FILE = sparring.game("connect4"), EXAMPLES / "my_net.py"
SOURCE = FILE.read_text()


class Small(nn.Module):
    def __init__(self, shape, outputs):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(shape[0], 4, 3, padding=1), nn.BatchNorm2d(4)
        self.drop, self.out = nn.Dropout(0.2), nn.LazyLinear(outputs)
        self.unused, self.frozen = nn.Linear(2, 2), nn.Parameter(torch.ones(1), requires_grad=False)

    def forward(self, boards):
        features = self.drop(self.norm(self.conv(boards)).relu())
        return self.out(features.view(features.shape[0], -1)) * self.frozen


def trainer(game=CONNECT4, **settings):
    return Trainer(game, settings_for(game, {"method": "a2c", "net": Small} | settings), Ranks())


def advanced(learning, rounds):
    with one_torch_thread():
        return [learning.advance() for _ in range(rounds)][-1]


@pytest.fixture
def three_threads(monkeypatch):
    for module in ("nets.torch_network", "training.trainer", "threads"):
        monkeypatch.setattr(f"sparring.{module}.core_count", lambda: 3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("own") / "cnn"
    return sparring.train("connect4", method="a2c", net=FILE, steps=600, out=out).folder


def test_the_planes_are_the_boards_contents_and_then_its_other_cells():
    shape = trainer().learner.network.shape
    planes = Planes(shape)(torch.from_numpy(CONNECT4.position("443").cells[None]))[0]
    assert planes.shape == (6, 6, 7)
    assert planes[1].nonzero().tolist() == [[4, 3]]  # The mover's one stone lies on top of the first.
    assert planes[2].nonzero().tolist() == [[5, 2], [5, 3]]
    assert (planes[:4].sum(dim=0) == 1).all()
    assert (planes[4] == 1).all()  # The second player is to move.
    assert planes[5].unique().tolist() == pytest.approx([3 / (shape.layout.kinds[-1] - 1)])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_it_on_checkers(method):
    few = {"simulations": 2} if method == "gumbel" else {}
    learning = trainer(sparring.game("checkers"), method=method, longest_game=12, **few)
    before = learning.learner.twin().network.weights()
    advanced(learning, 1)
    after = learning.learner.network.weights()
    assert all((before[name] != after[name]).any() for name in ("conv.weight", "norm.running_var"))
    assert after["frozen"] == 1


def test_it_learns_the_game_with_a_double_move():
    learning = trainer(ENCORE, games=64, learning_rate=0.01, random_start_actions=4)
    advanced(learning, 60)
    states = np.array([[pile, 0, sparring.ONGOING] for pile in (2, 3, 4, 5)])
    seen = sparring.rules.batch.view(ENCORE, states)
    assert learning.agent.evaluate(states, seen).logits.argmax(axis=1).tolist() == [1] * 4


def test_self_play_is_in_evaluation_mode_and_the_loss_in_training_mode(three_threads):
    modes = set()

    class Watched(Small):
        def forward(self, boards):
            modes.add((self.training, self.drop.training, torch.is_grad_enabled()))
            return super().forward(boards)

    learning = trainer(net=Watched, opponent="frozen")
    modes.clear()
    advanced(learning, 2)
    assert modes == {(False, False, False), (True, True, True)}


def test_batchnorm_takes_one_step_on_the_whole_minibatch_however_threads_share_it(three_threads):
    class Normed(nn.Module):
        def __init__(self, shape, outputs):
            super().__init__()
            self.norm, self.out = nn.BatchNorm1d(1, momentum=1), nn.Linear(1, outputs)

        def forward(self, boards):
            return self.out(self.norm(boards[:, 1:3].sum(dim=(1, 2, 3))[:, None]))

    learning = trainer(net=Normed, random_starts=0)
    stones = advanced(learning, 5).samples.cells[:, -1]
    weights = learning.learner.network.weights()
    assert len(stones) > 3 * 64 and weights["norm.num_batches_tracked"] == 5
    assert weights["norm.running_mean"] == pytest.approx(stones.mean(), rel=0.01)
    # In the order of play, a piece would hold only openings or only endings, and vary far less.
    assert weights["norm.running_var"] == pytest.approx(stones.var(), rel=0.05)


def test_the_saved_mean_covers_buffers_and_copies_counts():
    learning = trainer()
    mean, latest = learning.agent.network, learning.learner.network
    latest.module.norm.running_mean.fill_(8)
    latest.module.norm.num_batches_tracked.fill_(7)
    mean.move_towards(latest, 0.25)
    assert mean.weights()["norm.running_mean"].tolist() == [2] * 4
    assert mean.weights()["norm.num_batches_tracked"] == 7


def test_a_seeded_run_with_dropout_repeats_and_resumes_exactly(tmp_path, three_threads):
    given = {"method": "ppo", "net": Small, "seed": 3}
    state = torch.get_rng_state()
    sparring.train("connect4", steps=1500, out=tmp_path / "whole", **given)
    assert torch.equal(state, torch.get_rng_state())
    torch.rand(5)
    sparring.train("connect4", steps=500, out=tmp_path / "parts", **given)
    with pytest.raises(sparring.UserError, match=r"a net of your own \(Small\).*--net FILE"):
        sparring.resume(tmp_path / "parts", steps=1500)
    sparring.resume(tmp_path / "parts", steps=1500, net=Small)
    whole, parts = (load_file(tmp_path / name / "agent.safetensors") for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)
    assert whole["norm.num_batches_tracked"].dtype == torch.int64
    starts = [trainer(seed=seed).learner.network.weights()["out.weight"] for seed in (0, 1)]
    assert (starts[0] != starts[1]).all()


def test_every_command_asks_for_the_class_and_works_with_it(run, command, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: "quit")
    (exam := tmp_path / "exam.txt").write_text("112233 18\n")
    for arguments in (
        ["grade", run, exam],
        ["match", "connect4", run, "random", "--games", 2],
        ["tournament", "connect4", run, f"{run}@4", "--games", 2],
        ["analyse", run, "44", "--no-exact"],
        ["play", run],
        ["resume", run, "--steps", 1],
    ):
        status, _, error = command(*arguments)
        assert status == 2 and "--net FILE" in error
        assert command(*arguments, "--net", FILE)[0] == 0
    assert "--net FILE" in sparring.report(run).read_text()
    assert command("report", run, "--net", FILE)[0] == 0
    assert "No boards" not in (run / "report.html").read_text()
    status, _, error = command("export", run, "--format", "html", "--out", tmp_path / "p.html", "--net", FILE)
    assert status == 2 and "exports as onnx" in error


def test_the_browser_plays_it_only_when_the_server_was_given_the_class(run):
    def reply(net):
        client = TestClient(create_app(run.parent, net=net), base_url="http://127.0.0.1")
        return client.post("/api/reply", json={"game": "connect4", "player": run.name})

    assert "--net FILE" in reply(None).json()["detail"]
    assert reply([Small, FILE]).status_code == 200


def test_onnx_gives_the_players_policy(run, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    path = sparring.export_agent(run, "onnx", tmp_path / "cnn.onnx", net=FILE).path
    positions = [CONNECT4.position(text) for text in ("", "44", "12345")]
    cells = np.array([position.cells for position in positions])
    logits = runtime.InferenceSession(path).run(["logits"], {"cells": cells})[0]
    expected = [list(policy.values()) for policy in sparring.player(run, net=FILE).policy(positions)]
    np.testing.assert_allclose(torch.tensor(logits).softmax(dim=1), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("64", "48", r"head.1.weight has the shape \(48, 336\), not \(64, 336\)"),
        ("bias=False", "bias=True", "it has body.0.bias"),
        ("nn.ReLU()", "nn.Tanh()", "computes other outputs"),
    ],
)
def test_a_class_that_does_not_fit_the_agent_is_refused(run, tmp_path, old, new, message):
    (edited := tmp_path / "edited.py").write_text(SOURCE.replace(old, new))
    for load in (sparring.player, sparring.resume):
        with pytest.raises(sparring.UserError, match=message):
            load(run, net=edited)
    assert sparring.player(run, net=[FILE, edited]).choose("")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("64, outputs", "64, 7", "line 30: Net.forward must return the shape (batch, outputs), here (3, 8)"),
        ("return self.head(self.body(boards))", "return boards, boards", "but returned a tuple"),
        ("= shape", "= shape[0]", "line 12: Net((6, 6, 7), 8) raised TypeError"),
        ("shape, outputs):", "width):", "Net((6, 6, 7), 8) raised TypeError"),
        ("Conv2d(planes", "Conv2d(3", "line 31: Net.forward, given a batch of shape (3, 6, 6, 7), raised"),
        ("class Net(nn.Module)", "class Net", "defines no subclass of torch.nn.Module"),
        ("import nn", "import nn nn", "line 6: loading net.py raised SyntaxError"),
        ("self.body(boards)", "nn.functional.dropout(self.body(boards))", "training=self.training"),
        ("body(boards))", "body(boards)).softmax(dim=0)", "other outputs alone than in a batch"),
        ("body(boards))", "body(boards)).detach()", "have no gradient"),
        ("body(boards))", "body(boards).sigmoid().mul_(2))", "the gradient of Net.forward raised"),
    ],
)
def test_a_faulty_network_is_refused_before_a_folder_is_made(command, tmp_path, old, new, message):
    (file := tmp_path / "net.py").write_text(SOURCE.replace(old, new))
    status, _, error = command(
        "train", "connect4", "--method", "a2c", "--net", file, "--out", tmp_path / "run"
    )
    assert status == 2 and message in error
    assert not (tmp_path / "run").exists()


def test_a_class_is_chosen_from_a_file_of_several(tmp_path):
    def chosen(source, name=""):
        (file := tmp_path / "nets.py").write_text(source)
        return settings_for(CONNECT4, {"net": f"{file}{name}"}).net

    several = SOURCE + "\nclass Block(nn.Module): pass\n"
    assert chosen(several) == "own:Net"
    assert chosen(several, ":Block") == "own:Block"
    with pytest.raises(sparring.UserError, match=r"several .*: Cnn, Block. .*nets.py:Block"):
        chosen(several.replace("Net", "Cnn"))
    with pytest.raises(sparring.UserError, match=r"called Nett. It has: Net, Block"):
        chosen(several, ":Nett")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"net": nn.Linear(1, 1)}, "not an instance"),
        ({"net": dict}, "must be a subclass of torch.nn.Module"),
        ({"net": "missing.py"}, "no file at missing.py"),
        ({"net": Small, "dropout": 0.1}, "nn.Dropout in Small"),
        ({"net": Small, "layers": "8"}, "layers is a setting of the built-in networks"),
    ],
)
def test_mistaken_settings_say_what_to_give(given, message):
    with pytest.raises(sparring.UserError, match=message):
        settings_for(CONNECT4, given)


@pytest.mark.parametrize("key", ["net", "METHOD"])
def test_a_settings_file_never_runs_code(tmp_path, key):
    (code := tmp_path / "code.py").write_text("raise SystemExit('it ran')")
    (config := tmp_path / "config.toml").write_text(f"{key} = '{code}'")
    with pytest.raises(
        sparring.UserError, match=f"never name code to run. Give its file with --{key.lower()}"
    ):
        sparring.train("connect4", config=config, out=tmp_path / "run")


def test_a_sweep_rates_each_agent_with_its_own_class(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.sweeps.runner.process_pool", lambda size: ThreadPoolExecutor(1))
    found = sparring.sweep("connect4", {"net": [Small, FILE]}, seeds=1, method="a2c", steps=100, out=tmp_path)
    assert found.failures == {} and [len(row.runs) for row in found.table] == [1, 1]
