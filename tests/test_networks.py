import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.agents.agent import Agent, Reading
from sparring.agents.file import load_agent, save_agent
from sparring.nets.distributions import draw, entropy, masked_log_softmax
from sparring.nets.networks import Dropout, Shape, build_network
from sparring.nets.pattern_kernels import descend
from sparring.nets.storage import pack, unpack
from sparring.rules.batch import random_walk, starts, view
from sparring.rules.layout import Layout

CONNECT4 = sparring.game("connect4")


def random_pattern_net(rng, layers, outputs):
    kinds = tuple(rng.integers(2, 6, rng.integers(3, 40)).tolist())
    count = rng.integers(1, 140)  # Past 64 and 128, the kernels' block sizes.
    patterns = tuple(tuple(rng.choice(len(kinds), rng.integers(1, 4), False).tolist()) for _ in range(count))
    layout = Layout(kinds, (tuple(range(len(kinds))),), patterns)
    net = build_network(Shape(net="pattern", layout=layout, layers=layers, outputs=outputs))
    net.table.data.copy_(torch.from_numpy(rng.normal(0, 0.2, net.table.shape)))
    return net, rng.integers(0, kinds, (50, len(kinds))).astype(np.uint8)


@given(st.integers(0, 2**32), st.sampled_from([(64, 32), (128, 96)]), st.integers(1, 9))
def test_compiled_inference_equals_pytorch_however_positions_are_grouped(seed, layers, outputs):
    rng = np.random.default_rng(seed)
    net, cells = random_pattern_net(rng, layers, outputs)
    expected = net(torch.from_numpy(cells)).detach().numpy()
    families = np.sort([0, *rng.integers(0, 51, 12), 50])
    np.testing.assert_allclose(net.infer(cells), expected, atol=1e-4)
    np.testing.assert_allclose(net.infer(cells, families), expected, atol=1e-4)


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([0, 1, 47, 48, 101]))
def test_the_compiled_mlp_equals_pytorch_forwards_and_backwards(seed, one_hot, count):
    rng = np.random.default_rng(seed)
    squares, (first, second, outputs) = rng.integers(1, 50), rng.integers(1, 140, 3).tolist()
    layout = Layout((3,) * squares + (9,), (tuple(range(squares)),), (), () if one_hot else (0.0, 1.0, -0.5))
    net = build_network(Shape(net="mlp", layout=layout, layers=(first, second), outputs=outputs), seed)
    cells = torch.from_numpy(rng.integers(0, layout.kinds, (count, squares + 1)).astype(np.uint8))
    slopes = torch.from_numpy(rng.standard_normal((count, outputs), np.float32))

    expected, found = net(cells), net.differentiable(cells)
    assert "Compiled" in type(found.grad_fn).__name__
    torch.testing.assert_close(found, expected)
    np.testing.assert_array_equal(net.infer(cells.numpy()), found.detach())
    gradients = (torch.autograd.grad(each, list(net.parameters()), slopes) for each in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_a_pattern_picks_the_row_of_its_mixed_radix_number():
    layout = Layout((2, 3, 4), ((0, 1, 2),), ((0, 1), (2, 1)))
    net = build_network(Shape(net="pattern", layout=layout, layers=(64, 32), outputs=1))
    rows, _ = net.sums(np.array([[1, 2, 3]], np.uint8))
    assert rows[:, 0].tolist() == [1 + 2 * 2, 6 + 3 + 2 * 4]


@given(st.integers(0, 2**32))
def test_compiled_backward_pass_takes_the_step_that_autograd_gives(seed):
    rng = np.random.default_rng(seed)
    net, cells = random_pattern_net(rng, (128, 32), 2)
    net(torch.from_numpy(cells)).square().sum().backward()
    gradient, before = net.table.grad.numpy(), net.weights.table.copy()

    rows, sums = net.sums(cells)
    leaf = torch.from_numpy(sums).requires_grad_()
    net.head(leaf).square().sum().backward()
    moments, links = np.zeros((len(before), 2), np.float32), np.full(len(before), -1, np.int32)
    scratch = np.empty(50, np.int32), np.empty(51, np.uint32), np.empty((1, 128), np.float32)
    squares = descend(net.weights.table, moments, rows, leaf.grad.numpy(), 0.1, 0.99, links, *scratch)

    assert squares == pytest.approx(np.square(gradient).sum(), rel=1e-3)
    size = np.sqrt(np.square(gradient).mean(axis=1, keepdims=True))
    np.testing.assert_allclose(net.weights.table, before - 0.1 * gradient / (size + 1e-30), atol=1e-3)
    assert (links == -1).all()


@pytest.mark.parametrize("name", ["connect4", "connect4:5x4", "checkers", "othello"])
@pytest.mark.parametrize("net", ["pattern", "mlp", "resnet"])
def test_an_agent_of_any_network_and_game_survives_its_file(tmp_path, name, net):
    game, reading = sparring.game(name), Reading(kind="policy", critic=True)
    shape = Shape(net=net, layout=game.layout, layers=(64, 32), outputs=game.actions + 1)
    agent = Agent(game, build_network(shape, seed=5), reading)
    save_agent(agent, tmp_path / "a.safetensors")
    states = random_walk(game, starts(game, 8), np.arange(8), np.random.default_rng(0))
    seen = view(game, states)
    logits, values, _ = load_agent(tmp_path / "a.safetensors").evaluate(states, seen)
    assert (np.isfinite(logits) == seen.masks).all()
    np.testing.assert_array_equal(values, agent.evaluate(states, seen).values)


def test_the_usual_mlp_is_42_128_64_7():
    net = build_network(Shape(net="mlp", layout=CONNECT4.layout, layers=(128, 64), outputs=7))
    assert [tuple(p.shape) for p in net.parameters() if p.ndim == 2] == [(128, 42), (64, 128), (7, 64)]


@pytest.mark.parametrize(
    "reading", [Reading(kind="value", symmetric=True), Reading(kind="policy", symmetric=True)]
)
def test_averaging_over_symmetries_turns_the_policy_with_the_board(reading):
    shape = Shape(net="mlp", layout=CONNECT4.layout, layers=(16,), outputs=reading.outputs(CONNECT4))
    agent = Agent(CONNECT4, build_network(shape), reading)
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
    drawn = draw(logits.detach().where(mask, -np.inf).numpy(), np.random.default_rng(0))
    assert drawn.entropies[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("temperature", "epsilon", "chance"), [(1, 0, 0.9), (2, 0, 0.75), (1, 0.5, 0.7), (2, 0.2, 0.7)]
)
def test_draws_follow_temperature_and_epsilon(temperature, epsilon, chance):
    logits = np.tile(np.array([np.log(9), -np.inf, 0], np.float32), (20_000, 1))
    draws = draw(logits, np.random.default_rng(0), temperature, epsilon)
    first = draws.actions == 0
    assert set(draws.actions) == {0, 2}
    assert first.mean() == pytest.approx(chance, abs=0.01)
    np.testing.assert_allclose(draws.sampled_probabilities, np.where(first, chance, 1 - chance), atol=1e-5)
    np.testing.assert_allclose(draws.probabilities, np.where(first, 0.9, 0.1), atol=1e-5)


def test_dropout_keeps_the_mean():
    dropped = Dropout(0.25, np.random.default_rng(0))(torch.ones(100, 400))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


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


def test_a_newer_format_is_refused_by_name():
    content = pack("agent", {}, {}).replace(b'\\"format\\": 1', b'\\"format\\": 2')
    with pytest.raises(sparring.UserError, match="format 2, from a newer sparring"):
        unpack("agent", content, "the file")
