import copy
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.agents.agent import Agent
from sparring.agents.file import load_agent, save_agent
from sparring.agents.policy_head import PolicyHead
from sparring.agents.sampling import draw, draw_one
from sparring.agents.value_head import ValueHead
from sparring.compiled.records import NeedsPython
from sparring.methods.batch import entropy, masked_log_softmax
from sparring.nets import build_network
from sparring.nets.base import Dropout, StepSize
from sparring.nets.pattern_rows import pattern_rows
from sparring.nets.shape import Shape
from sparring.nets.storage import pack, unpack
from sparring.nets.torch_modules import as_module
from sparring.nets.torch_network import TorchNetwork
from sparring.ranks import Ranks
from sparring.rules.batch import random_walk, starts, view
from sparring.rules.layout import Layout

CONNECT4 = sparring.game("connect4")
NO_DROPOUT = Dropout(0, np.random.default_rng(0))


def random_network(rng, net, positions):
    """With sizes on both sides of the kernels' tiles and blocks."""
    kinds = tuple(rng.integers(3, 6, rng.integers(3, 80)).tolist())
    patterns = tuple(
        tuple(rng.choice(len(kinds), rng.integers(1, 4), False).tolist()) for _ in range(rng.integers(1, 140))
    )
    values = (0.0, 1.0, -0.5, 2.0, 0.0) if rng.random() < 0.5 else ()
    tables = tuple(rng.integers(rng.integers(1, len(patterns) + 1), size=len(patterns)).tolist())
    coarse = (0, *rng.integers(3, size=4).tolist()), int(rng.integers(len(patterns)))
    grid = (tuple(range(len(kinds) - 1)),)
    layout = Layout(kinds, grid, patterns, values, *((tables, *coarse) if rng.random() < 0.5 else ()))
    layers = rng.integers(1, 140, rng.integers(1, 4)) if net == "mlp" else rng.integers(1, 4, 2) * [64, 32]
    network = build_network(
        Shape(net=net, layout=layout, layers=layers.tolist(), outputs=int(rng.integers(1, 70)))
    )
    if net == "pattern":
        network.table[:] = rng.normal(0, 0.2, network.table.shape)
    return network, rng.integers(0, kinds, (positions, len(kinds))).astype(np.uint8)


class Linear(NeedsPython):
    """An objective whose gradient at the outputs is given."""

    least_rows = 20

    def __init__(self, slopes):
        self.slopes = slopes

    def to_slopes(self, first, outputs):
        outputs[:] = self.slopes[first : first + len(outputs)]


ANY_NETWORK = st.integers(0, 2**32), st.sampled_from(["pattern", "mlp"]), st.sampled_from([1, 47, 48, 101])


@given(*ANY_NETWORK)
def test_kernels_infer_as_pytorch_does_however_positions_are_grouped(seed, net, positions):
    rng = np.random.default_rng(seed)
    network, cells = random_network(rng, net, positions)
    expected = as_module(network)(torch.from_numpy(cells)).detach().numpy()
    np.testing.assert_allclose(network.infer(cells), expected, atol=1e-4)
    grouped = np.empty_like(expected)
    network.runner().infer(cells, np.sort([0, *rng.integers(0, positions + 1, 12), positions]), grouped)
    np.testing.assert_allclose(grouped, expected, atol=1e-4)


@given(*ANY_NETWORK)
def test_kernels_take_the_steps_that_autograd_and_pytorchs_adamw_give(seed, net, positions):
    rng = np.random.default_rng(seed)
    network, cells = random_network(rng, net, positions)
    module, optimiser = as_module(network), network.optimiser()
    dense = [parameter for name, parameter in module.named_parameters() if name != "table"]
    slopes = rng.standard_normal((positions, network.shape.outputs), np.float32)
    module(torch.from_numpy(cells)).backward(torch.from_numpy(slopes))
    gradients = np.concatenate([parameter.grad.numpy() for parameter in dense], axis=None)

    optimiser.find_gradient(cells, Linear(slopes), NO_DROPOUT)
    norm = optimiser.update(StepSize(rate=0.01, table_rate=10, max_gradient_norm=0), Ranks())

    np.testing.assert_allclose(optimiser.state()["moments"][0], 0.1 * gradients, atol=1e-4, rtol=1e-3)
    if net != "pattern":
        assert norm == pytest.approx(np.linalg.norm(gradients), rel=1e-3)
    else:  # A row's first step is its centred gradient over that gradient's root mean square.
        rows = network.rows
        picked = (np.hstack([cells, rows.coarse[cells]])[:, rows.terms] * rows.strides).sum(axis=2)
        uses = np.bincount((picked + rows.firsts).ravel(), minlength=rows.size)[:, None] / positions
        gradient = module.table.grad.numpy() - 0.99 * uses * module.table_bias.grad.numpy()
        assert norm == pytest.approx(np.hypot(np.linalg.norm(gradients), np.linalg.norm(gradient)), rel=1e-3)
        size = np.sqrt(np.square(gradient).mean(axis=1, keepdims=True))
        expected = module.table.detach().numpy() - 0.1 * gradient / (size + 1e-30) / uses.clip(min=1)
        np.testing.assert_allclose(network.table, expected, atol=2e-3)


@pytest.mark.parametrize("max_norm", [0, 0.5])
@pytest.mark.parametrize(("net", "seed"), [("mlp", 1), ("pattern", 1), ("pattern", 2), ("pattern", 3)])
def test_several_steps_equal_pytorchs_and_either_optimiser_takes_over_from_the_other(net, seed, max_norm):
    rng = np.random.default_rng(seed)
    network, cells = random_network(rng, net, 60)
    reference = TorchNetwork(network.shape)
    reference.load(network.weights())
    optimisers = network.optimiser(), reference.optimiser()
    for count in (60, 3, 10, 60):  # A small minibatch leaves some of a table's rows unused.
        objective, norms = Linear(rng.standard_normal((count, network.shape.outputs), np.float32)), []
        for optimiser in optimisers:
            optimiser.find_gradient(cells[:count], objective, NO_DROPOUT)
            norms.append(optimiser.update(StepSize(0.01, 3, max_norm, whitening=seed == 3), Ranks()))
        assert norms[0] == pytest.approx(norms[1], rel=1e-3)
        states = [copy.deepcopy(optimiser.state()) for optimiser in optimisers]
        for optimiser, state in zip(optimisers, states[::-1], strict=True):
            optimiser.restore(state)
    for name, weights in network.weights().items():
        np.testing.assert_allclose(weights, reference.weights()[name], atol=4e-4)  # Three grid steps.


def test_a_pattern_picks_the_row_of_its_mixed_radix_number():
    """The last two patterns share a table, and read squares, but not the extra cell, by coarse contents."""
    patterns = (0, 1), (2, 1), (0, 2), (1, 2)
    rows = pattern_rows(Layout((3, 3, 4), ((0, 1),), patterns, (), (0, 1, 2, 2), (0, 1, 0), 2))
    inputs = np.array([1, 2, 3, *rows.coarse[[1, 2, 3]]])
    picked = (inputs[rows.terms] * rows.strides).sum(axis=1) + rows.firsts
    assert (picked.tolist(), rows.size) == ([1 + 2 * 3, 9 + 3 + 2 * 4, 21 + 1 + 3 * 2, 21 + 0 + 3 * 2], 29)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda network: pickle.loads(pickle.dumps(network))])
@pytest.mark.parametrize("net", ["pattern", "mlp", "resnet"])
def test_a_copy_infers_with_its_own_weights(net, duplicate):
    network = build_network(Shape(net=net, layout=CONNECT4.layout, layers=(64, 32), outputs=1))
    cells = CONNECT4.position("44").cells[None]
    before = network.infer(cells)
    twin = duplicate(network)
    twin.weights()["output.bias"][:] += 1
    np.testing.assert_allclose([network.infer(cells), twin.infer(cells)], [before, before + 1], atol=1e-6)


@pytest.mark.parametrize("name", ["connect4", "connect4:5x4", "checkers", "othello"])
@pytest.mark.parametrize("net", ["pattern", "mlp", "resnet"])
def test_an_agent_of_any_network_and_game_survives_its_file(tmp_path, name, net):
    game = sparring.game(name)
    shape = Shape(net=net, layout=game.layout, layers=(64, 32), outputs=game.actions + 1)
    agent = Agent(game, build_network(shape, seed=5), PolicyHead(has_values=True))
    save_agent(agent, tmp_path / "a.safetensors")
    states = random_walk(game, starts(game, 8), np.arange(8), np.random.default_rng(0))
    seen = view(game, states)
    logits, values, _ = load_agent(tmp_path / "a.safetensors").evaluate(states, seen)
    assert (np.isfinite(logits) == seen.masks).all()
    np.testing.assert_array_equal(values, agent.evaluate(states, seen).values)


def test_the_usual_mlp_is_42_128_64_7():
    net = build_network(Shape(net="mlp", layout=CONNECT4.layout, layers=(128, 64), outputs=7))
    assert [w.shape for w in net.weights().values() if w.ndim == 2] == [(128, 42), (64, 128), (7, 64)]


@pytest.mark.parametrize("head", [ValueHead(1.0, 1.0, symmetric=True), PolicyHead(symmetric=True)])
def test_averaging_over_symmetries_turns_the_policy_with_the_board(head):
    shape = Shape(net="mlp", layout=CONNECT4.layout, layers=(16,), outputs=head.outputs(CONNECT4))
    agent = Agent(CONNECT4, build_network(shape), head)
    states = np.stack([CONNECT4.position(moves).state for moves in ("11111123", "77777765")])
    logits = agent.evaluate(states, view(CONNECT4, states), averaged=True).logits
    np.testing.assert_allclose(logits[0], logits[1, ::-1], atol=1e-6)
    assert logits[0, 0] == -np.inf


@pytest.mark.parametrize(
    ("logits", "mask", "expected"),
    [([0, 0, 5], [1, 1, 0], 0.6931), ([0] * 7, [1] * 7, 1.9459), ([3, 1], [1, 0], 0), ([200, 0], [1, 1], 0)],
)
def test_masked_entropy_and_its_gradient_are_finite(logits, mask, expected):
    logits, mask = (
        torch.tensor([logits], dtype=torch.float32, requires_grad=True),
        torch.tensor([mask]).bool(),
    )
    found = entropy(masked_log_softmax(logits, mask))
    found.backward()
    assert found.item() == pytest.approx(expected, abs=1e-4)
    assert logits.grad.isfinite().all()
    barred = logits.detach().where(mask, -np.inf).numpy()[0]
    assert draw_one(barred, 0.5, 1.0, 0.0, -1, barred.copy()).entropy == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("temperature", "epsilon", "chance"), [(1, 0, 0.9), (2, 0, 0.75), (1, 0.5, 0.7), (2, 0.2, 0.7)]
)
def test_draws_follow_temperature_and_epsilon(temperature, epsilon, chance):
    logits = np.tile(np.array([np.log(9), -np.inf, 0], np.float32), (20_000, 1))
    columns = draw(logits, np.random.default_rng(0), temperature, epsilon)
    assert set(columns) == {0, 2}
    assert (columns == 0).mean() == pytest.approx(chance, abs=0.01)
    last = draw_one(logits[0], 0.999, float(temperature), float(epsilon), -1, np.empty(3, np.float32))
    assert last[:4] == pytest.approx((2, 2, 0.1, 1 - chance), abs=1e-5)


@pytest.mark.parametrize("kind", [build_network, TorchNetwork])
def test_dropout_keeps_the_mean_and_passes_gradient_only_through_kept_units(kind):
    """One hidden unit that is always 1, and an output that copies it."""
    network = kind(Shape(net="mlp", layout=Layout((2,), ((0,),), ()), layers=(1,), outputs=1))
    weights = {"layers.0.weight": [[0, 0]], "layers.0.bias": [1], "output.weight": [[1]], "output.bias": [0]}
    network.load({name: np.array(values, np.float32) for name, values in weights.items()})
    seen = []

    class Sum(Linear):
        def to_slopes(self, first, outputs):
            seen.extend(outputs[:, 0])
            outputs[:] = 1

    optimiser = network.optimiser()
    optimiser.find_gradient(
        np.zeros((20_000, 1), np.uint8), Sum(None), Dropout(0.25, np.random.default_rng(0))
    )
    optimiser.update(StepSize(0, 0, 0), Ranks())
    assert np.mean(np.array(seen) == 0) == pytest.approx(0.25, abs=0.01)
    assert np.mean(seen) == pytest.approx(1, abs=0.015)
    assert optimiser.state()["moments"][0, 2] == pytest.approx(
        0.1 * np.sum(seen), rel=1e-3
    )  # The hidden bias.
    assert network.infer(np.zeros((50, 1), np.uint8)).tolist() == [[1]] * 50


@given(st.data())
def test_any_damage_to_a_stored_file_is_noticed_or_harmless(data):
    header, arrays = {"game": "connect4"}, {"weights": np.arange(6, dtype=np.float32)}
    content = bytearray(pack("agent", header, arrays))
    place = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    try:
        found_header, found = unpack("agent", bytes(content), "the file")
    except sparring.UserError as error:
        assert "the file" in str(error)
    else:
        assert found_header == header
        np.testing.assert_array_equal(found["weights"], arrays["weights"])


def test_a_newer_format_is_refused_by_name(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sparring.nets.storage.FORMAT_VERSION", 99)
        content = pack("agent", {}, {})
    with pytest.raises(sparring.UserError, match="format 99, from a newer sparring"):
        unpack("agent", content, "the file")
