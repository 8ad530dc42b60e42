"""Training on a GPU. Without one, the code that it would run is forced onto the CPU."""

import numpy as np
import pytest
import torch
from torch.torch_version import TorchVersion
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import sparring
from sparring.agents.file import load_agent
from sparring.methods import METHODS
from sparring.nets import build_network
from sparring.nets.base import Dropout, StepSize
from sparring.nets.shape import Shape
from sparring.nets.torch_devices import check_device, mixed_precision, own_device
from sparring.ranks import Ranks

SMALL = "connect4:5x4"
NETS = ["pattern", "mlp", "resnet"]
GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr("sparring.nets.ON_THE_CPU", {})


def table_of(run):
    return load_agent(run / "agent.safetensors").network.weights()["table"]


@pytest.mark.skipif(not GPU, reason="needs a GPU")
@pytest.mark.parametrize("net", NETS)
@pytest.mark.parametrize("method", METHODS)
def test_a_run_moves_between_the_gpu_and_the_cpu(tmp_path, method, net):
    sparring.train(SMALL, method=method, net=net, steps=2000, device=GPU, out=tmp_path)
    assert sparring.match(SMALL, tmp_path, "random", 10).games == 10
    assert sparring.resume(tmp_path, steps=4000, device="cpu").steps >= 4000
    assert sparring.resume(tmp_path, steps=6000, device=GPU).steps >= 6000


def test_a_default_run_that_moves_to_pytorch_and_back_learns_what_an_unbroken_one_does(tmp_path, monkeypatch):
    # The two share games out among threads differently, and would then play different ones.
    monkeypatch.setattr("sparring.training.trainer.Trainer._tasks", lambda *_: 1)
    moved, whole = tmp_path / "moved", tmp_path / "whole"
    steps = sparring.train(SMALL, steps=1, out=moved).steps
    with pytest.MonkeyPatch.context() as patch:
        as_on_a_gpu(patch)
        steps = sparring.resume(moved, steps=steps + 1).steps
    assert sparring.resume(moved, steps=steps + 1).steps > steps
    sparring.train(SMALL, steps=steps + 1, out=whole)
    assert np.abs(table_of(moved) - table_of(whole)).sum() < 0.01 * np.abs(table_of(whole)).sum()


@pytest.mark.parametrize(("table_rate", "learns"), [(0, False), (3, True)])
def test_pytorch_heeds_the_table_rate(tmp_path, monkeypatch, table_rate, learns):
    as_on_a_gpu(monkeypatch)
    sparring.train(SMALL, steps=1, table_rate=table_rate, out=tmp_path)
    assert table_of(tmp_path).any() == learns


class Types(TorchDispatchMode):
    """Notes the type of every tensor that PyTorch is given or gives."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        self.seen |= {leaf.dtype for leaf in tree_leaves((args, result)) if isinstance(leaf, torch.Tensor)}
        return result


class Sum:
    def to_slopes(self, first, outputs):
        outputs[:] = 1


@pytest.mark.parametrize("net", NETS)
def test_a_network_needs_no_float64_which_a_macs_gpu_lacks(monkeypatch, net):
    as_on_a_gpu(monkeypatch)
    game = sparring.game(SMALL)
    cells = game.position("33").cells[None].copy()
    with Types() as types:
        network = build_network(Shape(net=net, layout=game.layout, layers=(64, 32), outputs=1))
        optimiser = network.optimiser()
        optimiser.find_gradient(cells, Sum(), Dropout(0.1, np.random.default_rng(0)))
        optimiser.update(StepSize(0.01, 3, 0.5), Ranks())
        optimiser.restore(optimiser.state())
        network.move_towards(network, 0.1)
    assert torch.float32 in types.seen and torch.float64 not in types.seen


@pytest.mark.parametrize(
    ("asked", "rank", "taken"),
    [("cuda", "", "cuda"), ("cuda", "1", "cuda:1"), ("cuda", "2", "cuda:0"), ("cuda:0", "1", "cuda:0")],
)
def test_ranks_share_out_two_gpus(monkeypatch, asked, rank, taken):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("LOCAL_RANK", rank)
    assert own_device(asked) == taken


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
@pytest.mark.parametrize(
    ("device", "capability", "mixed"),
    [("cuda", (7, 5), False), ("cuda:1", (8, 0), True), ("mps", (9, 0), False), ("cpu", (9, 0), False)],
)
def test_bfloat16_is_only_for_cards_that_have_it(monkeypatch, device, capability, mixed):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert isinstance(mixed_precision(device), torch.autocast) == mixed


@pytest.mark.parametrize(
    ("present", "version", "cause"), [(False, "2.13.0", "--device cpu"), (True, "2.9.1", "2.10 or later")]
)
def test_mps_is_refused_with_the_cause(monkeypatch, present, version, cause):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: present)
    monkeypatch.setattr(torch, "__version__", TorchVersion(version))
    with pytest.raises(sparring.UserError, match=cause):
        check_device("mps")
