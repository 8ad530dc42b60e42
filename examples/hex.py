"""Hex on an 11x11 board, with no swap. A move is a hexagon, such as f6, with a1 at the top left.

Black joins the top edge to the bottom, and White the left edge to the right. Since their aims differ, the
cells show fixed colours, and one more cell says who moves.
"""

import numpy as np

import sparring

SIZE = 11
HEXES = SIZE * SIZE
EMPTY, STONE, JOINED = 0, 1, 3  # Plus the player. A joined stone has a path to the player's first edge.
MOVER, RESULT = HEXES, HEXES + 1
STEPS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))
NEIGHBOURS = [  # A step off the board stays where it is.
    [
        (row + down) * SIZE + column + right
        if 0 <= row + down < SIZE and 0 <= column + right < SIZE
        else row * SIZE + column
        for down, right in STEPS
    ]
    for row in range(SIZE)
    for column in range(SIZE)
]


def from_first_edge(place, player):
    return place // SIZE if player == 0 else place % SIZE


def join(state, place, player):
    """Mark the stone at `place` and its whole chain as joined, and see whether it reaches the far edge."""
    state[place] = JOINED + player
    stack = np.empty(HEXES, np.int64)
    stack[0], size = place, 1
    while size > 0:
        size -= 1
        place = stack[size]
        if from_first_edge(place, player) == SIZE - 1:
            state[RESULT] = player
        for neighbour in NEIGHBOURS[place]:
            if state[neighbour] == STONE + player:
                state[neighbour] = JOINED + player
                stack[size] = neighbour
                size += 1


class Hex(sparring.Game):
    name = "hex"
    board = (SIZE, SIZE)
    actions = HEXES
    extra_cells = 1
    sides = ("Black", "White")
    board_style = "hexagons"
    board_edges = (0, 1)

    def start(self):
        return [EMPTY] * HEXES + [0, sparring.ONGOING]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        return state[RESULT]

    @staticmethod
    def legal(state, mask):
        for place in range(HEXES):
            mask[place] = state[place] == EMPTY

    @staticmethod
    def play(state, action, after):
        player = state[MOVER]
        after[action] = STONE + player
        after[MOVER] = 1 - player
        joined = from_first_edge(action, player) == 0
        for neighbour in NEIGHBOURS[action]:
            joined |= state[neighbour] == JOINED + player
        if joined:
            join(after, action, player)

    @staticmethod
    def observe(state, cells):
        for place in range(HEXES):
            cells[place] = state[place] - 2 if state[place] >= JOINED else state[place]
        cells[HEXES] = state[MOVER]

    def action_name(self, state, action):
        return "abcdefghijk"[action % SIZE] + str(1 + action // SIZE)
