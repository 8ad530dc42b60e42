"""Kalah, with six pits a side and four seeds a pit. The moves 1 to 6 are the mover's pits, in sowing order.

Sow a pit's seeds one by one, anticlockwise, past the other's store. A last seed in your store earns another
turn. A last seed in an empty pit of yours captures itself and the seeds opposite, if there are any. When
either row is empty, each player adds their own row to their store, and the larger store wins.

A state is the seeds in these 14 holes, then the mover:

          12 11 10  9  8  7        North, the second player
      13                     6
           0  1  2  3  4  5        South, the first
"""

import sparring
from sparring import Gesture, Picture, Square

PITS, SEEDS = 6, 4
SIDE = PITS + 1  # A player's pits, then their store.
HOLES = MOVER = 2 * SIDE


def opposite(pit):
    return 2 * PITS - pit


def seeds_in_row(state, player):
    seeds = 0
    for pit in range(PITS):
        seeds += state[player * SIDE + pit]
    return seeds


class Kalah(sparring.Game):
    name = "kalah"
    board = (2, SIDE)
    actions = PITS
    cell_kinds = 2 * PITS * SEEDS + 1  # A cell is a number of seeds.
    cell_values = tuple(seeds / 10 for seeds in range(cell_kinds))
    sides = ("South", "North")

    def start(self):
        return ([SEEDS] * PITS + [0]) * 2 + [0]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        south, north = seeds_in_row(state, 0), seeds_in_row(state, 1)
        if south > 0 and north > 0:
            return sparring.ONGOING
        lead = south + state[PITS] - north - state[SIDE + PITS]
        return sparring.DRAW if lead == 0 else 0 if lead > 0 else 1

    @staticmethod
    def legal(state, mask):
        for pit in range(PITS):
            mask[pit] = state[state[MOVER] * SIDE + pit] > 0

    @staticmethod
    def play(state, action, after):
        first = state[MOVER] * SIDE
        store, other_store = first + PITS, SIDE - first + PITS
        hole = first + action
        after[hole] = 0
        for _ in range(state[first + action]):
            hole = (hole + 1) % HOLES
            if hole == other_store:
                hole = first
            after[hole] += 1
        if first <= hole < store and after[hole] == 1 and after[opposite(hole)] > 0:
            after[store] += 1 + after[opposite(hole)]
            after[hole] = after[opposite(hole)] = 0
        if hole != store:  # Otherwise the same player moves again.
            after[MOVER] = 1 - state[MOVER]

    @staticmethod
    def observe(state, cells):
        for hole in range(HOLES):  # The mover's holes come first.
            cells[hole] = state[(state[MOVER] * SIDE + hole) % HOLES]

    @staticmethod
    def heuristic(state):
        first = state[MOVER] * SIDE
        return state[first + PITS] - state[SIDE - first + PITS]

    def patterns(self):
        """Each hole alone, each pair of facing pits, and the two stores."""
        facing = [(pit, opposite(pit)) for pit in range(PITS)]
        return [(hole,) for hole in range(HOLES)] + facing + [(PITS, SIDE + PITS)]

    def draw(self, state):
        def row(player):
            seeds = state[player * SIDE :]
            pits = [Square(text=str(seeds[pit]), label=str(pit + 1)) for pit in range(PITS)]
            return [Square(), *pits, Square(text=str(seeds[PITS]), label=self.sides[player], dark=True)]

        scores = [state[player * SIDE + PITS] for player in (0, 1)]
        if self.outcome(state) != sparring.ONGOING:
            scores = [score + seeds_in_row(state, player) for player, score in enumerate(scores)]
        caption = f"South {scores[0]}, North {scores[1]}"
        return Picture([row(1)[::-1], row(0)], row_labels=("N", "S"), caption=caption)

    def gesture(self, state, action):
        return Gesture((1, 1 + action) if state[MOVER] == 0 else (0, PITS - action))
