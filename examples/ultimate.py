"""Ultimate tic-tac-toe: nine small boards make one large one. A move is a square, such as e5.

Your square within its small board sends the other player to the matching small board. If that one is won or
full, they may play in any that is not. Three small boards in a line win.
"""

from dataclasses import replace

import sparring

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
# The square of the 9x9 board at each place of each small board.
SQUARES = [[27 * (b // 3) + 3 * (b % 3) + 9 * (p // 3) + p % 3 for p in range(9)] for b in range(9)]
OPEN, FULL, ANYWHERE = -1, 2, -1  # A square or small board is open, or holds its owner.
BOARDS, SENT_TO, MOVER = 81, 90, 91
SMALL_BOARDS = [BOARDS + board for board in range(9)]


def owner(state, places):
    """Who has a line among nine places of the state; otherwise OPEN or FULL."""
    for a, b, c in LINES:
        first = state[places[a]]
        if 0 <= first <= 1 and first == state[places[b]] == state[places[c]]:
            return first
    for place in places:
        if state[place] == OPEN:
            return OPEN
    return FULL


class Ultimate(sparring.Game):
    name = "ultimate"
    board = (9, 9)
    actions = 81
    extra_cells = 9  # 1 for the small board that the mover was sent to.
    sides = ("X", "O")
    board_regions = (3, 3)

    def start(self):
        return [OPEN] * (81 + 9) + [ANYWHERE, 0]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        winner = owner(state, SMALL_BOARDS)
        return sparring.ONGOING if winner == OPEN else sparring.DRAW if winner == FULL else winner

    @staticmethod
    def legal(state, mask):
        for board in range(9):
            if state[BOARDS + board] == OPEN and state[SENT_TO] in (board, ANYWHERE):
                for square in SQUARES[board]:
                    mask[square] = state[square] == OPEN

    @staticmethod
    def play(state, action, after):
        row, column = divmod(action, 9)
        board, place = row // 3 * 3 + column // 3, row % 3 * 3 + column % 3
        after[action] = state[MOVER]
        after[BOARDS + board] = owner(after, SQUARES[board])
        after[SENT_TO] = place if after[BOARDS + place] == OPEN else ANYWHERE
        after[MOVER] = 1 - state[MOVER]

    @staticmethod
    def observe(state, cells):
        for square in range(81):
            if state[square] != OPEN:
                cells[square] = 1 if state[square] == state[MOVER] else 2
        if state[SENT_TO] != ANYWHERE:
            cells[81 + state[SENT_TO]] = 1

    def action_name(self, state, action):
        return "abcdefghi"[action % 9] + str(9 - action // 9)

    def draw(self, state):
        row, column = divmod(state[SENT_TO], 3)
        where = f"Play in {'adg'[column]}{7 - 3 * row} to {'cfi'[column]}{9 - 3 * row}."
        is_sent = state[SENT_TO] != ANYWHERE and self.outcome(state) == sparring.ONGOING
        return replace(super().draw(state), caption=where if is_sent else "")
