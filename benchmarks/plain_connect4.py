"""Connect 4 as a user would write it, with no bit tricks, to time against the built-in one."""

import sparring

ROWS, COLUMNS = 6, 7
PLAYED, OUTCOME = 42, 43


def run_length(state, row, column, down, right):
    stone, length = state[row * COLUMNS + column], 0
    row, column = row + down, column + right
    while 0 <= row < ROWS and 0 <= column < COLUMNS and state[row * COLUMNS + column] == stone:
        row, column, length = row + down, column + right, length + 1
    return length


class PlainConnect4(sparring.Game):
    name = "plain-connect4"
    board = (ROWS, COLUMNS)
    actions = COLUMNS

    def start(self):
        return [0] * 43 + [sparring.ONGOING]

    @staticmethod
    def mover(state):
        return state[PLAYED] % 2

    @staticmethod
    def outcome(state):
        return state[OUTCOME]

    @staticmethod
    def legal(state, mask):
        for column in range(COLUMNS):
            mask[column] = state[column] == 0

    @staticmethod
    def play(state, action, after):
        side, row = state[PLAYED] % 2, ROWS - 1
        while state[row * COLUMNS + action]:
            row -= 1
        after[row * COLUMNS + action] = side + 1
        after[PLAYED] += 1
        if after[PLAYED] == ROWS * COLUMNS:
            after[OUTCOME] = sparring.DRAW
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            if (
                run_length(after, row, action, down, right) + run_length(after, row, action, -down, -right)
                >= 3
            ):
                after[OUTCOME] = side

    @staticmethod
    def observe(state, cells):
        mine = state[PLAYED] % 2 + 1
        for cell in range(ROWS * COLUMNS):
            cells[cell] = 0 if state[cell] == 0 else 1 if state[cell] == mine else 2
