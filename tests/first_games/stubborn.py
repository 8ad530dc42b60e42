"""Tic-tac-toe, written with much that does not compile. Each such line is marked."""

import heapq
from collections import Counter

import sparring

LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]
SEEN = {}


class Board:
    def __init__(self, state):
        self.squares = list(state[:9])


def winner(state):
    board = Board(state)  # blocks
    for line in LINES:
        owners = Counter(board.squares[int(square)] for square in line)  # blocks
        if (owner := owners.most_common(1)[0])[1] == 3 and owner[0]:  # blocks
            return owner[0] - 1
    return None


class Stubborn(sparring.Game):
    name = "stubborn"
    board = (3, 3)
    actions = 9

    def start(self):
        return [0] * 10

    def mover(self, state):
        return state[9]

    def outcome(self, state):
        found = winner(state)
        if found is not None:
            return found
        return sparring.ONGOING if 0 in state[:9] else sparring.DRAW

    def legal(self, state, mask):
        SEEN[state[9]] = 1  # blocks
        size = state[9].bit_count()  # blocks
        mask[:] = state[:9] == min(heapq.merge([0], [size]))  # blocks

    def play(self, state, action, after):
        after[action], after[9] = 1 + state[9], 1 - state[9]

    def observe(self, state, cells):
        for square in range(9):
            if state[square]:
                cells[square] = 1 if state[square] == 1 + state[9] else 2
