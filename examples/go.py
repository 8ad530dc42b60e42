"""Go on a 9x9 board, with area scoring and a komi of 7.5. A move is a point, such as e5, or pass.

Suicide is illegal, and so is taking back a ko at once. Two passes or 162 moves end the game, and every stone
on the board then counts as alive.

A chain of stones goes by its lowest point. The state keeps each stone's chain, and each chain's liberties,
counted once for every stone that they touch.
"""

import numpy as np

import sparring

SIZE, KOMI = 9, 7.5
POINTS = PASS = SIZE * SIZE
LONGEST_GAME = 2 * POINTS
EMPTY = NOWHERE = -1
CHAIN, LIBERTIES = POINTS, 2 * POINTS
MOVER, KO, PASSES, MOVES = range(3 * POINTS, 3 * POINTS + 4)
NEIGHBOURS = [
    [
        (row + down) * SIZE + column + right if 0 <= row + down < SIZE and 0 <= column + right < SIZE else -1
        for down, right in ((-1, 0), (0, -1), (0, 1), (1, 0))
    ]
    for row in range(SIZE)
    for column in range(SIZE)
]


def is_last_liberty(state, point, chain):
    touching = 0
    for near in NEIGHBOURS[point]:
        touching += near != NOWHERE and state[CHAIN + near] == chain
    return touching == state[LIBERTIES + chain]


def is_suicide(state, point):
    for near in NEIGHBOURS[point]:
        if near != NOWHERE:
            if state[near] == EMPTY:
                return False
            # Safe if it joins a chain with another liberty, or takes the last of an enemy's.
            if (state[near] == state[MOVER]) != is_last_liberty(state, point, state[CHAIN + near]):
                return False
    return True


def merge(state, one, other):
    kept, gone = min(one, other), max(one, other)
    state[LIBERTIES + kept] += state[LIBERTIES + gone]
    state[LIBERTIES + gone] = 0
    for point in range(gone, POINTS):
        if state[CHAIN + point] == gone:
            state[CHAIN + point] = kept


def capture(state, chain):
    """Take a chain off the board, and count its stones."""
    stones = 0
    for point in range(chain, POINTS):
        if state[CHAIN + point] == chain:
            state[point], state[CHAIN + point] = EMPTY, NOWHERE
            stones += 1
            for near in NEIGHBOURS[point]:
                if near != NOWHERE and state[near] != EMPTY and state[CHAIN + near] != chain:
                    state[LIBERTIES + state[CHAIN + near]] += 1
    return stones


def place(state, point, player):
    state[point], state[CHAIN + point] = player, point
    for near in NEIGHBOURS[point]:
        if near != NOWHERE and state[near] == EMPTY:
            state[LIBERTIES + point] += 1
        elif near != NOWHERE:
            state[LIBERTIES + state[CHAIN + near]] -= 1
    alone, taken, last_taken = True, 0, NOWHERE
    for near in NEIGHBOURS[point]:
        if near != NOWHERE and state[near] == player and state[CHAIN + near] != state[CHAIN + point]:
            merge(state, state[CHAIN + near], state[CHAIN + point])
            alone = False
        elif near != NOWHERE and state[near] == 1 - player and state[LIBERTIES + state[CHAIN + near]] == 0:
            taken += capture(state, state[CHAIN + near])
            last_taken = near
    if alone and taken == 1 and state[LIBERTIES + point] == 1:
        state[KO] = last_taken


def reached_by(state, player):
    """How many points hold the player's stones, or have a path of empty points to one."""
    reached, queue, size = np.zeros(POINTS, np.bool_), np.empty(POINTS, np.int64), 0
    for point in range(POINTS):
        if state[point] == player:
            queue[size] = point
            size += 1
    done = 0
    while done < size:
        for near in NEIGHBOURS[queue[done]]:
            if near != NOWHERE and state[near] == EMPTY and not reached[near]:
                reached[near], queue[size] = True, near
                size += 1
        done += 1
    return size


class Go(sparring.Game):
    name = "go"
    board = (SIZE, SIZE)
    actions = POINTS + 1
    cell_kinds = 4  # Empty, mine, theirs, and the point that a ko forbids.
    extra_cells = 2  # Who moves, which decides the komi, and whether the last move was a pass.
    komi = KOMI  # Outside engines are told it.
    sides = ("Black", "White")
    board_style = "points"
    cell_names = ("", "", "", "#")

    def start(self):
        return [EMPTY] * POINTS + [NOWHERE] * POINTS + [0] * POINTS + [0, NOWHERE, 0, 0]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        if state[PASSES] < 2 and state[MOVES] < LONGEST_GAME:
            return sparring.ONGOING
        return 0 if reached_by(state, 0) > reached_by(state, 1) + KOMI else 1  # Shared points cancel out.

    @staticmethod
    def legal(state, mask):
        for point in range(POINTS):
            mask[point] = state[point] == EMPTY and point != state[KO] and not is_suicide(state, point)
        mask[PASS] = True

    @staticmethod
    def play(state, action, after):
        after[MOVER], after[KO] = 1 - state[MOVER], NOWHERE
        after[MOVES] += 1
        if action == PASS:
            after[PASSES] += 1
        else:
            after[PASSES] = 0
            place(after, action, state[MOVER])

    @staticmethod
    def observe(state, cells):
        for point in range(POINTS):
            if state[point] != EMPTY:
                cells[point] = 1 if state[point] == state[MOVER] else 2
        if state[KO] != NOWHERE:
            cells[state[KO]] = 3
        cells[POINTS], cells[POINTS + 1] = state[MOVER], state[PASSES]

    def action_name(self, state, action):
        return "pass" if action == PASS else "abcdefghj"[action % SIZE] + str(SIZE - action // SIZE)
