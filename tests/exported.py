"""Agents with random weights, and positions to try them on, for the tests of the exports."""

from dataclasses import replace
from random import Random

import numpy as np

import sparring
from sparring.agents.agent import Agent
from sparring.agents.file import StoredHead
from sparring.nets import build_network
from sparring.nets.shape import Shape
from sparring.players.agent import AgentPlayer
from sparring.rules.layout import blocks_on
from sparring.rules.position import stack
from sparring.training.shapes import tying_orders, with_chance_cell

VALUE = StoredHead(kind="value", alpha=0.1, discount=0.9, symmetric=True)
SEARCHED = StoredHead(kind="policy", critic=True, symmetric=True)
POLICY, LABELS = StoredHead(kind="policy"), StoredHead(kind="pieces")
LAYERS = {"pattern": (64, 32), "mlp": (24, 16), "resnet": (6, 4)}
CONNECT4_AGENTS = [
    ("connect4", "pattern", VALUE),
    ("connect4", "mlp", SEARCHED),
    ("connect4", "resnet", POLICY),
    ("connect4:4x5", "resnet", VALUE),
    ("connect4:5x4", "mlp", VALUE.model_copy(update={"symmetric": False, "discount": 1.0})),
    ("connect4:9x6", "pattern", LABELS),
]


def random_agent(game, net, stored_head, layers=None, tied=False):
    """Its patterns are not the game's own, and on other boards than 7x6 nor is its flat input."""
    game = sparring.game(game)
    head = stored_head.head(game)
    layout = head.layout(game)
    layout = replace(
        layout, patterns=(*blocks_on(layout.grid, 2, 2), *layout.patterns[-3:]), tables=(), coarse_patterns=0
    )
    layout = game.layout if tied else with_chance_cell(layout, game)
    if game.board != (6, 7):
        layout = replace(layout, values=())
    layers, orders = layers or LAYERS[net], tying_orders(game, layout) if tied else ()
    network = build_network(
        Shape(net=net, layout=layout, layers=layers, outputs=head.outputs(game), tied_by=orders)
    )
    rng = np.random.default_rng(0)
    for name, weights in network.weights().items():
        if name == "table":
            weights[:] = rng.normal(0, 0.3, weights.shape) * (rng.random((len(weights), 1)) < 0.6)
            network.shape.ties.spread(weights)
        else:
            weights *= 2  # So that the outputs differ well between positions.
    return AgentPlayer(Agent(game, network, head), "random-weights")


def positions_of(game, games=3):
    """From random games that put off their end, so as to meet full columns, forced moves and draws."""
    rng, found = Random(0), []
    for _ in range(games):
        position = game.position()
        while position.result is None and len(position.history) < 60:
            found.append(position)
            children = [position.play(move) for move in position.legal_moves()]
            position = rng.choice([child for child in children if child.result is None] or children)
    return found


def assert_same_choices(player, positions, choices):
    """But for moves that tie to within rounding, as mirror images do."""
    states = stack(positions)
    chances, rows = player.opinion(states).probabilities, np.arange(len(states))
    expected = player.act(states, np.random.default_rng(0))
    np.testing.assert_allclose(chances[rows, choices], chances[rows, expected], atol=1e-5)
    assert np.mean(expected == choices) > 0.9
