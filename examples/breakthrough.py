"""Breakthrough on an 8x8 board. A move is two squares, such as a2b3.

A pawn steps one square forward, straight or diagonally, and captures only diagonally. Reach the far row or
take every pawn to win. Cells and actions are from the mover's side: Black sees the board turned round. An
action is 3 * square + way, where the way is 0, 1 or 2 for left, straight or right.
"""

import sparring

SIZE = 8
SQUARES = SIZE * SIZE
EMPTY = -1
MOVER, RESULT, PAWNS = SQUARES, SQUARES + 1, SQUARES + 2  # PAWNS + player counts that player's.


def turned(state, square):
    """A square of the board as the mover sees it, or the other way round."""
    return square if state[MOVER] == 0 else SQUARES - 1 - square


def ends(state, action):
    square, way = divmod(action, 3)
    return turned(state, square), turned(state, square - SIZE + way - 1)


class Breakthrough(sparring.Game):
    name = "breakthrough"
    board = (SIZE, SIZE)
    actions = 3 * SQUARES
    sides = ("White", "Black")
    board_style = "chequered"

    def start(self):
        army = 2 * SIZE
        return [1] * army + [EMPTY] * (SQUARES - 2 * army) + [0] * army + [0, sparring.ONGOING, army, army]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        return state[RESULT]

    @staticmethod
    def legal(state, mask):
        for square in range(SIZE, SQUARES):
            if state[turned(state, square)] == state[MOVER]:
                ahead, column = square - SIZE, square % SIZE
                mask[3 * square] = column > 0 and state[turned(state, ahead - 1)] != state[MOVER]
                mask[3 * square + 1] = state[turned(state, ahead)] == EMPTY
                mask[3 * square + 2] = column < SIZE - 1 and state[turned(state, ahead + 1)] != state[MOVER]

    @staticmethod
    def play(state, action, after):
        player, other = state[MOVER], 1 - state[MOVER]
        source, target = ends(state, action)
        if state[target] == other:
            after[PAWNS + other] -= 1
        after[source], after[target] = EMPTY, player
        after[MOVER] = other
        if turned(state, target) < SIZE or after[PAWNS + other] == 0:
            after[RESULT] = player

    @staticmethod
    def observe(state, cells):
        for square in range(SQUARES):
            if state[square] != EMPTY:
                cells[turned(state, square)] = 1 if state[square] == state[MOVER] else 2

    def action_name(self, state, action):
        return "".join("abcdefgh"[end % SIZE] + str(SIZE - end // SIZE) for end in ends(state, action))
