"""The game of this format's run. Whoever first holds two squares side by side wins."""

import sparring


class Pairs(sparring.Game):
    name = "pairs"
    board = (1, 5)
    actions = 5

    def start(self):
        return [0] * 6  # the squares, then the moves played

    def mover(self, state):
        return state[5] % 2

    def outcome(self, state):
        for square in range(4):
            if state[square] and state[square] == state[square + 1]:
                return state[square] - 1
        return sparring.DRAW if state[5] == 5 else sparring.ONGOING

    def legal(self, state, mask):
        for square in range(5):
            mask[square] = state[square] == 0

    def play(self, state, action, after):
        after[action] = 1 + state[5] % 2
        after[5] += 1

    def observe(self, state, cells):
        cells[:] = state[:5]
