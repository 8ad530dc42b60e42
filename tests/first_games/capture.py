"""First capture wins, on a 4x4 Go board. Written with NumPy, sets and a nested function."""

import numpy as np

import sparring

N = 4
CORNERS = [0, N - 1, N * N - N, N * N - 1]


def around(r, c):
    return [(y, x) for y, x in [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)] if 0 <= y < N and 0 <= x < N]


def can_breathe(board, start):
    seen, stack = {start}, [start]
    while stack:
        for point in around(*stack.pop()):
            if board[point] == 0:
                return True
            if board[point] == board[start] and point not in seen:
                seen.add(point)
                stack.append(point)
    return False


class Capture(sparring.Game):
    name = "capture"
    board = (N, N)
    actions = N * N

    def start(self):
        return np.append(np.zeros(N * N, dtype=int), 1)

    @staticmethod
    def mover(state):
        return int(state[-1] < 0)

    @staticmethod
    def outcome(state):
        board, mover = state[:-1].reshape(N, N), int(state[-1] < 0)

        def is_captured(colour):
            return any(not can_breathe(board, (r, c)) for r, c in zip(*np.where(board == colour)))

        if is_captured(state[-1]):
            return 1 - mover
        return mover if is_captured(-state[-1]) else sparring.ONGOING

    @staticmethod
    def legal(state, mask):
        mask[:] = state[:-1] == 0

    @staticmethod
    def play(state, action, after):
        after[action] = state[-1]
        after[-1] *= -1

    @staticmethod
    def observe(state, cells):
        cells[:] = np.where(state[:-1] == state[-1], 1, np.where(state[:-1] != 0, 2, 0))

    @staticmethod
    def heuristic(state):
        return -state[-1] * state[CORNERS].sum()
