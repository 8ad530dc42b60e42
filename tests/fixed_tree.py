"""A game and a network as tables of 60 nodes, with double moves, illegal actions and endings."""

import numpy as np

import sparring
from sparring.search.guided.forest import Evaluation

NODES, ACTIONS, UNFINISHED = 60, 5, 48
_tables = np.random.RandomState(7)  # This generator's stream is frozen across NumPy versions.
NEXT = _tables.randint(NODES, size=(NODES, ACTIONS))
MOVERS = _tables.randint(2, size=NODES)
OUTCOMES = np.where(np.arange(NODES) < UNFINISHED, sparring.ONGOING, np.resize([0, 1, sparring.DRAW], NODES))
LEGAL = (_tables.rand(NODES, ACTIONS) < 0.7) | (np.arange(ACTIONS) == 2)
LOGITS = _tables.randn(NODES, ACTIONS).astype(np.float32)
VALUES = _tables.uniform(-1, 1, NODES).astype(np.float32)


class FixedTree(sparring.Game):
    name = "fixed-tree"
    board = (1, 1)
    actions = ACTIONS

    def start(self):
        return [0]

    @staticmethod
    def mover(state):
        return MOVERS[state[0]]

    @staticmethod
    def outcome(state):
        return OUTCOMES[state[0]]

    @staticmethod
    def legal(state, mask):
        for action in range(ACTIONS):
            mask[action] = LEGAL[state[0], action]

    @staticmethod
    def play(state, action, after):
        after[0] = NEXT[state[0], action]

    @staticmethod
    def observe(state, cells):
        cells[0] = 0


FIXED_TREE = FixedTree()


def evaluate(states, seen):
    return Evaluation(np.where(seen.masks, LOGITS[states[:, 0]], np.float32(-np.inf)), VALUES[states[:, 0]])
