"""Tying a pattern table by the board's symmetries, and whitening its errors."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_networks import NO_DROPOUT, Linear

import sparring
from sparring.agents.file import compact_agent, load_agent
from sparring.nets import build_network
from sparring.nets.base import StepSize
from sparring.nets.compact import expanded
from sparring.nets.shape import Shape
from sparring.nets.ties import can_tie
from sparring.nets.torch_modules import as_module
from sparring.nets.torch_network import TorchNetwork
from sparring.nets.whitening import DAMPING, GROUP, Whitening, inverse_root
from sparring.ranks import Ranks
from sparring.rules.layout import Layout, lines_on

SQUARE = np.arange(9).reshape(3, 3)
TURNS = tuple(tuple(np.rot90(SQUARE, turns).ravel().tolist()) for turns in range(4))
ALL_EIGHT = (*TURNS, *(tuple(np.rot90(SQUARE.T, turns).ravel().tolist()) for turns in range(4)))
GRID = tuple(map(tuple, SQUARE.tolist()))
BOARD = Layout((3,) * 9, GRID, (*lines_on(GRID, 3), (4,), (0, 2, 6, 8)))
# Each pair of neighbours across shares one table, and each pair down another.
PAIRS = [tuple(pair) for side in (SQUARE, SQUARE.T) for row in side.tolist() for pair in (row[:2], row[1:])]
SHARED = replace(BOARD, patterns=tuple(PAIRS), tables=(0,) * 6 + (1,) * 6)
ANY_TIES = (
    st.integers(0, 2**32),
    st.sampled_from([BOARD, SHARED]),
    st.sampled_from([TURNS[::2], TURNS, ALL_EIGHT]),
    st.sampled_from([64, 192]),
)


def shape_of(layout, orders, width):
    return Shape(net="pattern", layout=layout, layers=(width, 32), outputs=1, tied_by=orders)


def step(optimiser, cells, slopes, whitening=True):
    optimiser.find_gradient(cells, Linear(slopes), NO_DROPOUT)
    return optimiser.update(StepSize(0.01, 3, 0, whitening=whitening), Ranks())


def minibatch(rng, count):
    return rng.integers(3, size=(count, 9), dtype=np.uint8), rng.standard_normal((count, 1), np.float32)


def trained(seed, *ties):
    network, rng = build_network(shape_of(*ties), seed), np.random.default_rng(seed)
    optimiser = network.optimiser()
    for count in (5, 40, 1):
        step(optimiser, *minibatch(rng, count))
    return network, minibatch(rng, 20)[0]


@given(*ANY_TIES)
def test_turning_the_board_only_reorders_the_first_layer(seed, layout, orders, width):
    network, cells = trained(seed, layout, orders, width)
    module = as_module(network)
    sums, *of_images = (module.sum_of(module.rows_of(torch.tensor(cells[:, order]))) for order in orders)
    assert sums.std() > 0.01
    for image in of_images:
        assert not torch.allclose(image, sums, atol=0.01)
        torch.testing.assert_close(image.sort().values, sums.sort().values, atol=2e-3, rtol=0)


@given(*ANY_TIES)
def test_the_leaders_alone_give_back_the_whole_table(seed, layout, orders, width):
    network, _ = trained(seed, layout, orders, width)
    stored = network.stored_weights()
    assert stored["table"].any(axis=1).sum() < 0.8 * network.table.any(axis=1).sum()
    np.testing.assert_array_equal(expanded(network.shape, stored)["table"], network.table)


def test_the_leaders_are_as_many_as_burnsides_lemma_counts():
    """The mean, over the symmetries, of the fillings that each leaves as they are."""
    whole = replace(BOARD, patterns=(tuple(range(9)),))
    assert shape_of(whole, ALL_EIGHT, 64).ties.is_leader.sum() == (3**9 + 2 * 3**3 + 3**5 + 4 * 3**6) // 8


@pytest.mark.parametrize("whitening", [False, True])
@pytest.mark.parametrize(("layout", "orders"), [(BOARD, ALL_EIGHT), (SHARED, TURNS)])
def test_kernels_and_pytorch_take_the_same_tied_steps(layout, orders, whitening):
    network, rng = build_network(shape_of(layout, orders, 128)), np.random.default_rng(0)
    reference = TorchNetwork(network.shape)
    reference.load(network.weights())
    optimisers = network.optimiser(), reference.optimiser()
    for count in (60, 3, 60):
        batch = minibatch(rng, count)
        ours, theirs = (step(optimiser, *batch, whitening) for optimiser in optimisers)
        assert ours == pytest.approx(theirs, rel=1e-3)
        states = [copy.deepcopy(optimiser.state()) for optimiser in optimisers]
        for optimiser, state in zip(optimisers, states[::-1], strict=True):
            optimiser.restore(state)
    np.testing.assert_allclose(network.table, reference.weights()["table"], atol=4e-4)


@pytest.mark.parametrize(
    ("layout", "orders"),
    [
        (BOARD, TURNS[:3]),  # Not a group.
        (BOARD, TURNS[::-1]),
        (BOARD, (TURNS[0], TURNS[0])),
        (BOARD, (TURNS[0], (0,) * 9)),
        (BOARD, (TURNS[0], (-1, *range(1, 9)))),
        (BOARD, ((0, 1), (1, 0))),
        (replace(BOARD, patterns=((0, 1),)), TURNS),
        (replace(BOARD, kinds=(4, *(3,) * 8)), TURNS),
        (replace(SHARED, tables=(0, 0, *range(1, 11))), TURNS),
    ],
)
def test_symmetries_that_do_not_fit_are_refused(layout, orders):
    assert not can_tie(layout, orders)
    with pytest.raises(ValueError, match="symmetries do not fit"):
        shape_of(layout, orders, 64)


def test_a_default_run_is_tied_and_its_compact_agent_values_mirror_images_as_it_does(tmp_path):
    game = sparring.game("connect4:5x4")
    agent = load_agent(sparring.train(game, steps=200_000, out=tmp_path / "run").folder)
    assert len(agent.network.shape.tied_by) == 2
    (tmp_path / "small.safetensors").write_bytes(compact_agent(agent, 200_000))
    small = load_agent(tmp_path / "small.safetensors")
    cells = np.stack([game.position(moves).cells for moves in ("112", "554", "1213", "5453")])
    assert not np.array_equal(small.network.table, agent.network.table)
    np.testing.assert_allclose(small.network.infer(cells), agent.network.infer(cells), atol=0.1)


@given(st.integers(0, 2**32), st.integers(1, 100))
def test_the_inverse_root_is_the_one_that_eigenvalues_give(seed, samples):
    errors = np.random.default_rng(seed).standard_normal((samples, GROUP))
    matrix = errors.T @ errors * GROUP / np.square(errors).sum() + DAMPING * np.eye(GROUP)
    variances, axes = np.linalg.eigh(matrix)
    np.testing.assert_allclose(
        inverse_root(matrix.astype(np.float32)), axes / variances**0.5 @ axes.T, atol=0.05
    )


def test_whitened_errors_vary_about_equally_in_all_directions():
    rng, whitening = np.random.default_rng(0), Whitening(GROUP)
    errors = rng.standard_normal((2000, GROUP), np.float32) + rng.standard_normal((2000, 1), np.float32)
    for _ in range(400):
        whitening.follow(errors, Ranks())
    before, after = (np.linalg.eigvalsh(np.cov(each.T)) for each in (errors, whitening.applied(errors)))
    assert before.max() > 60 * before.min()
    assert after.max() < 1.1 * after.min()
