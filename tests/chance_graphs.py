"""Generated small games with chance and scores. One compiled game reads any graph from its state."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

import sparring

NODES, ACTIONS, PLAYERS = 24, 3, 3
MOVER, MID_TURN, TARGETS, WEIGHTS, SCORES, ROW = (
    0,
    1,
    2,
    5,
    8,
    11,
)  # A state is its node, then a row for each.


class Node(NamedTuple):
    mover: int = 0
    targets: tuple[int, ...] = ()
    """A finished game has none."""
    weights: tuple[int, ...] = ()
    """Only where chance decides."""
    scores: tuple[int, ...] = ()
    mid_turn: bool = False


def field(state, place):
    return state[1 + ROW * state[0] + place]


class ChanceGraph(sparring.Game):
    """Games of fewer players leave the last seats idle."""

    name = "chance-graph"
    players = PLAYERS
    board = (1, 1)
    actions = ACTIONS
    cell_kinds = NODES
    score_range = (-1000, 1000)

    def start(self):
        return states_of([Node(targets=(1, 1)), Node()])[0].tolist()

    @staticmethod
    def mover(state):
        return field(state, MOVER)

    @staticmethod
    def outcome(state):
        return sparring.DRAW if field(state, TARGETS) < 0 else sparring.ONGOING

    @staticmethod
    def mid_turn(state):
        return field(state, MID_TURN) == 1

    @staticmethod
    def chances(state, weights):
        for action in range(ACTIONS):
            weights[action] = field(state, WEIGHTS + action)

    @staticmethod
    def scores(state, scores):
        for player in range(PLAYERS):
            scores[player] = field(state, SCORES + player)

    @staticmethod
    def legal(state, mask):
        for action in range(ACTIONS):
            mask[action] = field(state, TARGETS + action) >= 0

    @staticmethod
    def play(state, action, after):
        after[0] = field(state, TARGETS + action)

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]

    def move_name(self, state, actions):
        return "-".join(str(action + 1) for action in actions)


GRAPH = ChanceGraph()


def states_of(nodes):
    """The state at each node."""
    rows = np.zeros((NODES, ROW), np.int64)
    rows[:, TARGETS:WEIGHTS] = -1
    for row, node in zip(rows, nodes, strict=False):
        row[MOVER], row[MID_TURN] = node.mover, node.mid_turn
        for place, part in ((TARGETS, node.targets), (WEIGHTS, node.weights), (SCORES, node.scores)):
            row[place : place + len(part)] = part
    return np.array([[number, *rows.ravel()] for number in range(len(nodes))])


def position_at(nodes, number):
    return sparring.Position(GRAPH, states_of(nodes)[number])


def random_graph(rng, size, players, *, cycles, zero_sum=False, largest=3):
    """The first three nodes end the game. Without cycles, some turns have several actions."""
    nodes = []
    for number in range(size):
        if number < 3:
            scores = rng.integers(-largest, largest + 1, players).tolist()
            nodes.append(Node(scores=(scores[0], -scores[0]) if zero_sum else tuple(scores)))
            continue
        mover, is_chance = int(rng.integers(players)), rng.random() < 0.4
        allowed = [
            to for to, node in enumerate(nodes) if is_chance or not node.mid_turn or node.mover == mover
        ]
        targets = rng.choice(range(size) if cycles else allowed, rng.integers(1, ACTIONS + 1)).tolist()
        weights = rng.integers(1, 5, len(targets)).tolist() if is_chance else ()
        mid_turn = not cycles and not is_chance and rng.random() < 0.3
        nodes.append(Node(mover, tuple(targets), tuple(weights), mid_turn=mid_turn))
    return nodes


def paid(node):
    return np.pad(np.array(node.scores, float), (0, PLAYERS - len(node.scores)))


def expectimax(nodes):
    """Each node's expected scores, in a graph with no cycles and no ties that matter."""

    @cache
    def worth(number):
        node = nodes[number]
        if not node.targets:
            return paid(node)
        if node.weights:
            return np.average([worth(to) for to in node.targets], axis=0, weights=node.weights)
        return max(map(worth, node.targets), key=lambda scores: scores[node.mover])

    return np.array([worth(number) for number in range(len(nodes))])


def played_out(nodes, choices):
    """Each node's expected scores when the players keep to `choices`. Endless play pays 0."""
    steps = np.zeros((len(nodes), len(nodes)))
    for number, node in enumerate(nodes):
        if node.weights:
            np.add.at(steps[number], list(node.targets), np.array(node.weights) / sum(node.weights))
        else:
            steps[number, choices.get(number, number)] = 1
    return np.linalg.matrix_power(steps, 2**18) @ [paid(node) for node in nodes]


def strategies(nodes, player):
    """Every way to fix one player's choices."""
    own = [n for n, node in enumerate(nodes) if node.targets and not node.weights and node.mover == player]
    return [dict(zip(own, picks, strict=True)) for picks in product(*({*nodes[n].targets} for n in own))]
