"""Five in a row on 15x15: a large board, with hundreds of moves a turn. A move is a square's number."""

import sparring

SIZE = 15
SQUARES = MOVER = SIZE * SIZE
WINNER, PLAYED = MOVER + 1, MOVER + 2


class FiveInARow(sparring.Game):
    name = "five"
    board = (SIZE, SIZE)
    actions = SQUARES

    def start(self):
        return [-1] * SQUARES + [0, sparring.ONGOING, 0]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        return sparring.DRAW if state[WINNER] < 0 and state[PLAYED] == SQUARES else state[WINNER]

    @staticmethod
    def legal(state, mask):
        for square in range(SQUARES):
            mask[square] = state[square] < 0

    @staticmethod
    def play(state, action, after):
        after[action], after[MOVER] = state[MOVER], 1 - state[MOVER]
        after[PLAYED] += 1
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            running = 0
            for step in range(-4, 5):
                row, column = action // SIZE + step * down, action % SIZE + step * across
                is_own = 0 <= row < SIZE and 0 <= column < SIZE and after[row * SIZE + column] == state[MOVER]
                running = running + 1 if is_own else 0
                if running == 5:
                    after[WINNER] = state[MOVER]

    @staticmethod
    def observe(state, cells):
        for square in range(SQUARES):
            if state[square] >= 0:
                cells[square] = 1 if state[square] == state[MOVER] else 2
