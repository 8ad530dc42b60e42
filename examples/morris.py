"""Nine men's morris. A move places a man (d2), moves one (d2-d3) or, after a mill, takes one (xa7).

Each player places nine men, and then moves them along the lines; with three left, they fly to any point.
Three in a line are a mill, which takes a man: one outside any mill, if there is one. A player with two men or
no move loses, and 200 turns draw. Actions 0 to 23 place or take, and 24 + 24 * source + target moves.
"""

from dataclasses import replace

import sparring

GRID = (
    (0, -1, -1, 1, -1, -1, 2),
    (-1, 3, -1, 4, -1, 5, -1),
    (-1, -1, 6, 7, 8, -1, -1),
    (9, 10, 11, -1, 12, 13, 14),
    (-1, -1, 15, 16, 17, -1, -1),
    (-1, 18, -1, 19, -1, 20, -1),
    (21, -1, -1, 22, -1, -1, 23),
)
POINTS, LONGEST_GAME = 24, 200
NAMES = ["abcdefg"[c] + str(7 - r) for r in range(7) for c in range(7) if GRID[r][c] >= 0]
DOWN = [point for column in zip(*GRID, strict=True) for point in column if point >= 0]
MILLS = [order[first : first + 3] for order in (list(range(POINTS)), DOWN) for first in range(0, POINTS, 3)]
MILLS_AT = [[mill for mill in MILLS if point in mill] for point in range(POINTS)]
STEPS = [step for a, b, c in MILLS for step in ((a, b), (b, a), (b, c), (c, b))]
EMPTY = -1
MOVER, TAKING, TURNS, IN_HAND, MEN = 24, 25, 26, 27, 29  # The last two have a number for each player.


def in_mill(state, point):
    across, down = MILLS_AT[point, 0], MILLS_AT[point, 1]
    if state[across[0]] == state[across[1]] == state[across[2]]:
        return True
    return state[down[0]] == state[down[1]] == state[down[2]]


def is_blocked(state):
    player = state[MOVER]
    if state[TAKING] or state[IN_HAND + player] > 0 or state[MEN + player] == 3:
        return False
    for step in range(len(STEPS)):
        if state[STEPS[step, 0]] == player and state[STEPS[step, 1]] == EMPTY:
            return False
    return True


class Morris(sparring.Game):
    name = "morris"
    board = (7, 7)
    actions = POINTS + POINTS * POINTS
    extra_cells = 3  # The mover's men in hand, the other's, and whether a man is to be taken.
    cell_kinds = 10
    sides = ("White", "Black")
    board_style = "points"

    def start(self):
        return [EMPTY] * POINTS + [0, 0, 0, 9, 9, 9, 9]

    def grid(self):
        return GRID

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        if state[MEN + state[MOVER]] < 3 or is_blocked(state):
            return 1 - state[MOVER]
        return sparring.DRAW if state[TURNS] == LONGEST_GAME else sparring.ONGOING

    @staticmethod
    def legal(state, mask):
        player = state[MOVER]
        if state[TAKING]:
            all_in_mills = True
            for point in range(POINTS):
                if state[point] == 1 - player and not in_mill(state, point):
                    mask[point], all_in_mills = True, False
            if all_in_mills:
                for point in range(POINTS):
                    mask[point] = state[point] == 1 - player
        elif state[IN_HAND + player] > 0:
            for point in range(POINTS):
                mask[point] = state[point] == EMPTY
        elif state[MEN + player] == 3:
            for source in range(POINTS):
                if state[source] == player:
                    for target in range(POINTS):
                        mask[POINTS + POINTS * source + target] = state[target] == EMPTY
        else:
            for step in range(len(STEPS)):
                source, target = STEPS[step, 0], STEPS[step, 1]
                if state[source] == player and state[target] == EMPTY:
                    mask[POINTS + POINTS * source + target] = True

    @staticmethod
    def play(state, action, after):
        player, point = state[MOVER], action % POINTS
        if state[TAKING]:
            after[point], after[TAKING] = EMPTY, 0
            after[MEN + 1 - player] -= 1
        else:
            if action < POINTS:
                after[IN_HAND + player] -= 1
            else:
                after[action // POINTS - 1] = EMPTY
            after[point] = player
            after[TAKING] = in_mill(after, point)
        if not after[TAKING]:
            after[MOVER] = 1 - player
            after[TURNS] += 1

    @staticmethod
    def observe(state, cells):
        player = state[MOVER]
        for point in range(POINTS):
            if state[point] != EMPTY:
                cells[point] = 1 if state[point] == player else 2
        cells[POINTS] = state[IN_HAND + player]
        cells[POINTS + 1] = state[IN_HAND + 1 - player]
        cells[POINTS + 2] = state[TAKING]

    def action_name(self, state, action):
        if action < POINTS:
            return "x" * state[TAKING] + NAMES[action]
        return f"{NAMES[action // POINTS - 1]}-{NAMES[action % POINTS]}"

    def draw(self, state):
        caption = f"In hand: White {state[IN_HAND]}, Black {state[IN_HAND + 1]}"
        return replace(super().draw(state), caption=caption)
