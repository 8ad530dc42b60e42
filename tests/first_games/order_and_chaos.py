"""Order and Chaos on 4x4, written with methods, strings and dicts. Order wants three alike in a row."""

from itertools import product

import sparring


class OrderAndChaos(sparring.Game):
    name = "order-and-chaos"
    SIZE = 4
    board = (SIZE, SIZE)
    actions = 2 * SIZE * SIZE
    extra_cells = 1
    SYMBOLS = {0: ".", 1: "X", 2: "O"}
    CODES = {symbol: code for code, symbol in SYMBOLS.items()}
    DIRECTIONS = {"east": (0, 1), "south": (1, 0), "south-east": (1, 1), "south-west": (1, -1)}

    def __init__(self, run=3):
        self.run = run

    def start(self):
        return [0] * (self.SIZE**2 + 1)

    def rows(self, state):
        """The board as a list of lists."""
        return [[self.SYMBOLS[state[r * self.SIZE + c]] for c in range(self.SIZE)] for r in range(self.SIZE)]

    @classmethod
    def inside(cls, r: int, c: int) -> bool:
        return 0 <= r < cls.SIZE and 0 <= c < cls.SIZE

    def has_run(self, rows, symbol="X"):
        for r, c in product(range(self.SIZE), repeat=2):
            for dr, dc in self.DIRECTIONS.values():
                squares = [(r + i * dr, c + i * dc) for i in range(self.run)]
                if all(self.inside(y, x) and rows[y][x] == symbol for y, x in squares):
                    return True
        return False

    def mover(self, state):
        return state[-1]

    def outcome(self, state):
        rows = self.rows(state)
        if self.has_run(rows) or self.has_run(rows, "O"):
            return 0
        if not any("." in row for row in rows):
            return 1
        return sparring.ONGOING

    def legal(self, state, mask):
        for square, code in enumerate(state[:-1]):
            if code == self.CODES["."]:
                mask[2 * square] = mask[2 * square + 1] = True

    def play(self, state, action, after):
        square, which = divmod(action, 2)
        assert state[square] == 0, f"square {square} is taken"
        after[square] = self.CODES["XO"[which]]
        after[-1] ^= 1

    def observe(self, state, cells):
        cells[:] = state
