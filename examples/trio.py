"""Three in a row for three players, on a 5x5 board. The moves are the squares, from 1 at the top left."""

import sparring

SIZE, EMPTY, MOVER, WINNER = 5, -1, 25, 26
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))


def run_from(state, square, down, right):
    """How many of the mover's pieces follow `square` in one direction."""
    row, column, count = square // SIZE + down, square % SIZE + right, 0
    while 0 <= row < SIZE and 0 <= column < SIZE and state[row * SIZE + column] == state[MOVER]:
        row, column, count = row + down, column + right, count + 1
    return count


class Trio(sparring.Game):
    name = "trio"
    players = 3
    board = (SIZE, SIZE)
    actions = SIZE * SIZE
    cell_kinds = 4  # Empty, the mover's, the next player's, and the last one's.

    def start(self):
        return [EMPTY] * SIZE * SIZE + [0, sparring.ONGOING]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        is_full = state[:MOVER].min() != EMPTY
        return sparring.DRAW if is_full and state[WINNER] == sparring.ONGOING else state[WINNER]

    @staticmethod
    def legal(state, mask):
        for square in range(SIZE * SIZE):
            mask[square] = state[square] == EMPTY

    @staticmethod
    def play(state, action, after):
        after[action], after[MOVER] = state[MOVER], (state[MOVER] + 1) % 3
        for down, right in STEPS:
            if run_from(state, action, down, right) + run_from(state, action, -down, -right) >= 2:
                after[WINNER] = state[MOVER]

    @staticmethod
    def observe(state, cells):
        for square in range(SIZE * SIZE):
            if state[square] != EMPTY:
                cells[square] = 1 + (state[square] - state[MOVER]) % 3
