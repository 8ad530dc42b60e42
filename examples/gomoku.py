"""Gomoku on a 15x15 board: five or more in a row wins. A move is a point, such as h8."""

import sparring

SIZE = 15
POINTS = SIZE * SIZE
EMPTY = -1
MOVER, STONES, RESULT = POINTS, POINTS + 1, POINTS + 2


def run_from(state, point, down, right):
    """How many of the mover's stones follow `point` in one direction."""
    row, column, length = point // SIZE + down, point % SIZE + right, 0
    while 0 <= row < SIZE and 0 <= column < SIZE and state[row * SIZE + column] == state[MOVER]:
        row, column, length = row + down, column + right, length + 1
    return length


class Gomoku(sparring.Game):
    name = "gomoku"
    board = (SIZE, SIZE)
    actions = POINTS
    sides = ("Black", "White")
    board_style = "points"

    def start(self):
        return [EMPTY] * POINTS + [0, 0, sparring.ONGOING]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        return state[RESULT]

    @staticmethod
    def legal(state, mask):
        for point in range(POINTS):
            mask[point] = state[point] == EMPTY

    @staticmethod
    def play(state, action, after):
        after[action] = state[MOVER]
        after[MOVER] = 1 - state[MOVER]
        after[STONES] += 1
        if after[STONES] == POINTS:
            after[RESULT] = sparring.DRAW
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            if run_from(state, action, down, right) + 1 + run_from(state, action, -down, -right) >= 5:
                after[RESULT] = state[MOVER]

    @staticmethod
    def observe(state, cells):
        for point in range(POINTS):
            if state[point] != EMPTY:
                cells[point] = 1 if state[point] == state[MOVER] else 2

    def action_name(self, state, action):
        return "abcdefghijklmno"[action % SIZE] + str(SIZE - action // SIZE)
