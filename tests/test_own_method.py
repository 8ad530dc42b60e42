"""A user's own method: its loss, its settings, its metrics, and its mistakes."""

import json
from typing import Literal

import numpy as np
import pytest
import torch
from every_game import EXAMPLES
from pydantic import Field
from safetensors.torch import load_file
from toys import ENCORE

import sparring
from sparring.methods import METHODS, method_named
from sparring.methods.metric_names import own_metrics
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.threads import one_torch_thread
from sparring.training.config import settings_for
from sparring.training.sizing import fitted
from sparring.training.trainer import Trainer

CONNECT4, FILE = sparring.game("connect4"), EXAMPLES / "my_method.py"
SOURCE = FILE.read_text()


class Running(sparring.Method):
    """Its baseline is a running mean, and its loss draws random numbers."""

    memory: float = Field(0.9, ge=0, le=1)
    kind: Literal["plain", "noisy"] = "noisy"
    weight = 1
    learning_rate = 0.004
    _mean = 0.0

    def loss(self, batch):
        self._mean = self.memory * self._mean + (1 - self.memory) * batch.returns.mean()
        self.rounds = getattr(self, "rounds", 0) + 1
        noise = torch.rand(len(batch)) if self.kind == "noisy" else 1
        self.log(rounds=self.rounds, steps_seen=self.steps_trained)
        return -self.weight * (noise * (batch.returns - self._mean) * batch.log_probabilities).mean()


def trained(rounds, game=CONNECT4, **settings):
    learning = Trainer(game, settings_for(game, settings), Ranks())
    with one_torch_thread():
        return learning, [learning.advance() for _ in range(rounds)][-1]


def test_the_example_learns_the_game_with_a_double_move():
    learning, _ = trained(60, ENCORE, method=FILE, games=64, learning_rate=0.01, random_start_actions=4)
    states = np.array([[pile, 0, sparring.ONGOING] for pile in (2, 3, 4, 5)])
    assert AgentPlayer(learning.agent, "").act(states, np.random.default_rng(0)).tolist() == [1] * 4


@pytest.mark.parametrize(
    ("name", "net"), [*((name, "mlp") for name in METHODS), ("lookahead", "pattern"), ("a2c", "resnet")]
)
def test_a_subclass_that_calls_the_built_in_loss_learns_as_the_built_in_method(name, net, monkeypatch):
    # Each piece of a minibatch draws its own dropout, so the two losses must be cut into the same pieces.
    monkeypatch.setattr("sparring.methods.barrier.BarrierLoss.least_rows", 450)

    class Same(method_named(name)):
        def loss(self, batch):
            return super().loss(batch)

    few = {"net": net, "dropout": 0.2, "games": 8} | ({"simulations": 2} if name == "gumbel" else {})
    theirs, ours = (trained(2, method=method, **few)[1].logged[-1] for method in (name, Same))
    assert ours == pytest.approx(theirs, rel=1e-3)


@pytest.mark.parametrize("net", ["pattern", "resnet"])
def test_the_loss_sees_the_whole_minibatch_once(net, monkeypatch):
    for module in ("nets.torch_network", "nets.kernel_network"):
        monkeypatch.setattr(f"sparring.{module}.core_count", lambda: 3)
    sizes = []

    class Counting(sparring.A2C):
        def loss(self, batch):
            sizes.append(len(batch))
            played = batch.log_probabilities.exp()
            torch.testing.assert_close(played, batch.old_probabilities, rtol=1e-2, atol=1e-3)
            return super().loss(batch)

    _, last = trained(6, method=Counting, net=net, random_starts=0)
    assert len(sizes) == 6 and sizes[-1] == len(last.samples.cells) > 900


def test_settings_come_from_the_class_under_the_file_under_the_flags(command, tmp_path):
    (config := tmp_path / "settings.toml").write_text("bonus = 0.3\nseed = 5")
    arguments = "train", "connect4", "--method", FILE, "--config", config, "--steps", 300
    status, said, _ = command(*arguments, "--out", tmp_path / "a")
    assert status == 0 and "confidence: " in said and f"--minutes 5 --method {FILE}" in said
    stored = sparring.open_run(tmp_path / "a").config()
    assert (stored["method"], stored["bonus"], stored["seed"]) == ("own:MyMethod", 0.3, 5)
    assert command("resume", tmp_path / "a", "--method", FILE, "--bonus", 0.2)[0] == 0
    assert sparring.open_run(tmp_path / "a").config()["bonus"] == 0.2
    assert json.loads(command("settings", FILE, "--json")[1])["bonus"]["default"] == 0.05
    assert "Did you mean 'bonus'" in command(*arguments, "--bonsu", 1)[2]

    assert sparring.player(tmp_path / "a").choose("") in "1234567"
    page = sparring.report(tmp_path / "a").read_text()
    assert "Logged as confidence" in page and "Logged as spread" in page and "would refuse" not in page
    names = {key for line in sparring.open_run(tmp_path / "a").metrics() for key in line}
    assert own_metrics(names) == ["confidence", "spread"]


def test_declared_types_and_bounds_are_checked():
    settings = settings_for(CONNECT4, {"method": Running, "weight": "0.5"})
    assert (settings.weight, settings.memory, settings.learning_rate) == (0.5, 0.9, 0.004)
    for key, value in (("memory", 2), ("kind", "loud"), ("weight", "heavy")):
        with pytest.raises(sparring.UserError, match=f"Bad setting: {key} = "):
            settings_for(CONNECT4, {"method": Running, key: value})


def test_a_subclass_has_the_games_defaults_under_its_own():
    class Gentle(sparring.Lookahead):
        discount = 0.9

    othello = sparring.game("othello")
    ours, theirs = (
        fitted(settings_for(othello, {"method": method}), othello, ()).model_dump()
        for method in (Gentle, sparring.Lookahead)
    )
    assert theirs["method"] == "lookahead"
    assert ours == theirs | {"method": "own:Gentle", "discount": 0.9}


def test_a_method_with_memory_and_noise_resumes_exactly(tmp_path):
    whole = sparring.train("connect4", method=Running, net="mlp", steps=1500, out=tmp_path / "whole")
    sparring.train("connect4", method=Running, net="mlp", steps=400, out=tmp_path / "parts")
    with pytest.raises(sparring.UserError, match=r"a method of your own \(Running\).*--method FILE"):
        sparring.resume(tmp_path / "parts")
    with pytest.raises(sparring.UserError, match="method is own:Running, and cannot change"):
        sparring.resume(tmp_path / "parts", method=FILE)
    parts = sparring.resume(tmp_path / "parts", steps=1500, method=Running)
    saves = [load_file(each.folder / "resume.safetensors") for each in (whole, parts)]
    torch.testing.assert_close(*saves, rtol=0, atol=0)
    assert saves[1]["attributes/number/rounds"] > 3
    assert 400 < parts.latest["steps_seen"] <= parts.steps


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("batch.returns -", "batch.rewards -", "line 13: MyMethod.loss raised AttributeError: this method's"),
        ("batch.returns.mean()", "batch.values", "critic = True"),
        ("spread=", "entropy=", "line 14: MyMethod.loss raised ValueError: training already logs 'entropy'"),
        ("entropies.mean()", "entropies", "line 12: MyMethod.loss must return one number"),
        ("return policy_loss", "policy_loss", "must return a tensor, but returned None"),
        ("return policy_loss", "return batch.returns.mean()  #", "has no gradient"),
        ("return policy_loss", "return (policy_loss - 100).log()  #", "not finite on the very first games"),
        ("def loss", "def cost", "MyMethod must also define: loss"),
        ("bonus = ", "out = ", "cannot be called 'out'"),
        ("bonus = ", "returns = ", "cannot be called 'returns'"),
        ("bonus = 0.05", "def __init__(self, game, settings): pass", "must call super().__init__"),
        ("bonus = 0.05", "def returns(self, episodes): 1 / 0", "line 10: MyMethod.play raised ZeroDivision"),
        ("(sparring.Method)", "", "defines no subclass of sparring.Method"),
    ],
)
def test_a_faulty_method_is_refused_at_its_line_before_a_folder_is_made(command, tmp_path, old, new, message):
    (file := tmp_path / "method.py").write_text(SOURCE.replace(old, new))
    status, _, error = command("train", "connect4", "--method", file, "--out", tmp_path / "run")
    assert status == 2 and message in error
    assert not (tmp_path / "run").exists()
