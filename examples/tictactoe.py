"""Tic-tac-toe. The moves 1 to 9 are the squares, in rows from the top left."""

import sparring

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
EMPTY = -1
MOVER = 9


class TicTacToe(sparring.Game):
    name = "tictactoe"
    board = (3, 3)
    actions = 9
    sides = ("X", "O")

    def start(self):
        return [EMPTY] * 9 + [0]  # The owner of each square, then the mover.

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        for a, b, c in LINES:
            if state[a] != EMPTY and state[a] == state[b] == state[c]:
                return state[a]
        for square in range(9):
            if state[square] == EMPTY:
                return sparring.ONGOING
        return sparring.DRAW

    @staticmethod
    def legal(state, mask):
        for square in range(9):
            mask[square] = state[square] == EMPTY

    @staticmethod
    def play(state, action, after):
        after[action] = state[MOVER]
        after[MOVER] = 1 - state[MOVER]

    @staticmethod
    def observe(state, cells):
        for square in range(9):
            if state[square] != EMPTY:
                cells[square] = 1 if state[square] == state[MOVER] else 2

    def symmetries(self):
        return sparring.square_symmetries(3)
