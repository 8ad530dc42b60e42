"""Generated small games. One compiled game reads any graph from its state, so that none needs compiling."""

from functools import cache
from typing import NamedTuple

import numpy as np

import sparring
from sparring.search.scores import WIN

NODES, ACTIONS, NODE_BITS = 64, 4, 6
# A state is three words that hold the node's bits, the place of each bit, and then a row for each node.
PLACES, ROWS, ROW = 3, 3 + NODE_BITS, 3 + ACTIONS
LAYOUTS = [range(6), range(64, 70), [63, 127, 95, 191, 31, 159], [0, 64, 128, 1, 65, 129]]


class Node(NamedTuple):
    mover: int
    outcome: int = sparring.ONGOING
    mid_turn: bool = False
    targets: tuple[int, ...] = (-1,) * ACTIONS
    """For each action; -1 where it is illegal."""


def node_of(state):
    node = 0
    for bit in range(NODE_BITS):
        node |= (state[state[PLACES + bit] // 64] >> state[PLACES + bit] % 64 & 1) << bit
    return node


def move_to(node, state):
    state[:PLACES] = 0
    for bit in range(NODE_BITS):
        state[state[PLACES + bit] // 64] |= np.int64(node >> bit & 1) << state[PLACES + bit] % 64


class GraphGame(sparring.Game):
    name = "graph"
    board = (1, 1)
    actions = ACTIONS

    def start(self):
        return states_of([Node(0, targets=(1, -1, -1, -1)), Node(1, outcome=0)], LAYOUTS[0])[0].tolist()

    @staticmethod
    def mover(state):
        return state[ROWS + ROW * node_of(state)]

    @staticmethod
    def outcome(state):
        return state[ROWS + ROW * node_of(state) + 1]

    @staticmethod
    def mid_turn(state):
        return state[ROWS + ROW * node_of(state) + 2] == 1

    @staticmethod
    def legal(state, mask):
        for action in range(ACTIONS):
            mask[action] = state[ROWS + ROW * node_of(state) + 3 + action] >= 0

    @staticmethod
    def play(state, action, after):
        move_to(state[ROWS + ROW * node_of(state) + 3 + action], after)

    @staticmethod
    def observe(state, cells):
        cells[0] = 0

    @staticmethod
    def heuristic(state):
        """Nonsense, over the whole range."""
        return (node_of(state) % 7 - 3.0) / 3 * 100_000


def states_of(nodes, layout):
    """The state at each node."""
    rows = np.zeros((NODES, ROW), np.int64)
    rows[: len(nodes)] = [(*node[:3], *node.targets) for node in nodes]
    states = np.tile([0, 0, 0, *layout, *rows.ravel()], (len(nodes), 1))
    for number, state in enumerate(states):
        move_to(number, state)
    return states


def _ending(rng):
    return Node(rng.integers(2), rng.choice([0, 1, sparring.DRAW], p=[0.45, 0.45, 0.1]))


def _targets(rng, options):
    """At least one legal action."""
    legal = rng.random(ACTIONS) < 0.4
    legal[rng.integers(ACTIONS)] = True
    return tuple(np.where(legal, rng.choice(options, ACTIONS), -1).tolist())


def random_graph(rng, size, cycles):
    """With double moves and turns of several actions. Actions lead to near nodes, so wins are slow."""
    movers, mid_turn = rng.integers(2, size=size), rng.random(size) < 0.25
    nodes = []
    for node in range(size):
        if node < 3 or rng.random() < 0.05:
            nodes.append(_ending(rng))
            continue
        near = range(max(0, node - 6), min(size, node + 4) if cycles else node)
        # A turn stays with its mover, and must come to an end.
        options = [to for to in near if not mid_turn[to] or (to < node and movers[to] == movers[node])]
        nodes.append(Node(movers[node], sparring.ONGOING, mid_turn[node], _targets(rng, options or [0])))
    return nodes


def random_clocked_graph(rng, places, limit):
    """A game as endgame tables need it, in stages of 4 places. Node = place * (limit + 1) + draw counter."""
    span, nodes = limit + 1, []
    for place in range(places):
        ending = _ending(rng) if place < 4 or rng.random() < 0.1 else None
        first = place // 4 * 4
        quiet = [to for to in range(first, first + 4) if to % 2 != place % 2]
        targets = _targets(rng, [*range(first), *quiet * 4])
        for clock in range(span):
            if ending or clock == limit:
                nodes.append(Node(place % 2, ending.outcome if ending else sparring.DRAW))
            else:
                after = (to if to < 0 else to * span + (clock + 1) * (to >= first) for to in targets)
                nodes.append(Node(place % 2, targets=tuple(after)))
    return nodes


def minimax(nodes, turns=2 * NODES):
    """Each node's score for its mover, by plain minimax to `turns` turns; 0 where neither wins by then."""

    @cache
    def score(number, turns):
        node = nodes[number]
        if node.outcome != sparring.ONGOING:
            return 0 if node.outcome == sparring.DRAW else WIN if node.outcome == node.mover else -WIN
        begun = not node.mid_turn
        if turns < begun:
            return 0
        best = max(
            score(to, turns - begun) * (1 if nodes[to].mover == node.mover else -1)
            for to in node.targets
            if to >= 0
        )
        return best - begun * int(np.sign(best))

    for fewer in range(turns):  # So that the recursion stays shallow.
        [score(number, fewer) for number in range(len(nodes))]
    return np.array([score(number, turns) for number in range(len(nodes))])
