"""A game that can go round in circles, and slow but plain references for the searches."""

from functools import cache

import numpy as np

import sparring
from sparring.games.connect4 import Connect4
from sparring.rules.position import Position
from sparring.search.scores import WIN


class Ring(sparring.Game):
    """The players move one token round a ring of 7 squares, by 1 or by 3. Whoever lands on 0 wins.

    By hand, for the mover: 4 and 6 win at once. From 3 both moves reach those, so 3 loses, and 2 wins by
    moving there. From 1 the moves reach 2 and 4, so it loses; 5 wins by moving to 1.
    Squares 7 and 8 are a side track: from 7 one may go to 8 or to 4, and from 8 to 7 or to 6. Leaving the
    side track loses, so both are draws that never end.
    """

    name = "ring"
    board = (1, 1)
    actions = 2
    cell_kinds = 9

    def start(self):
        return [7, 0]  # square, mover

    @staticmethod
    def mover(state):
        return state[1]

    @staticmethod
    def outcome(state):
        return 1 - state[1] if state[0] == 0 else sparring.ONGOING

    @staticmethod
    def legal(state, mask):
        mask[0] = mask[1] = True

    @staticmethod
    def play(state, action, after):
        if state[0] < 7:
            after[0] = (state[0] + 1 + 2 * action) % 7
        else:
            after[0] = 15 - state[0] if action == 0 else 2 * state[0] - 10
        after[1] = 1 - state[1]

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]


class Heap(sparring.Game):
    """Take 1 to `most` stones; whoever takes the last wins. The mover loses from multiples of `most` + 1."""

    name = "heap"
    board = (1, 1)

    def __init__(self, stones, most):
        self.stones, self.actions = stones, most

    def start(self):
        return [self.stones, 0, self.actions]

    @staticmethod
    def mover(state):
        return state[1]

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[0] else 1 - state[1]

    @staticmethod
    def legal(state, mask):
        mask[: min(state[0], state[2])] = True

    @staticmethod
    def play(state, action, after):
        after[0] -= action + 1
        after[1] = 1 - state[1]

    @staticmethod
    def observe(state, cells):
        cells[0] = 0


class Chain(sparring.Game):
    """Move 2 wins and move 1 loses, after so many forced moves."""

    name = "chain"
    board = (1, 1)
    actions = 2

    def __init__(self, forced):
        self.forced = forced

    def start(self):
        return [0, 0, self.forced]  # moves made, winner, forced moves

    @staticmethod
    def mover(state):
        return state[0] % 2

    @staticmethod
    def outcome(state):
        return state[1] if state[0] > state[2] else sparring.ONGOING

    @staticmethod
    def legal(state, mask):
        mask[0], mask[1] = True, state[0] == 0

    @staticmethod
    def play(state, action, after):
        after[0] += 1
        if state[0] == 0:
            after[1] = 1 - action

    @staticmethod
    def observe(state, cells):
        cells[0] = 0


class Unaided(Connect4):
    def __init__(self):
        super().__init__()
        self.name = "connect4-unaided"

    def outside_solver(self):
        return None


RING, UNAIDED = Ring(), Unaided()


def random_position(game, moves, seed):
    """After up to `moves` random moves that leave the game unfinished."""
    rng, position = np.random.default_rng(seed), game.position()
    for _ in range(moves):
        if (after := position.play(rng.choice(position.legal_moves()))).result is None:
            position = after
    return position


def children(position):
    return [Position(position.game, move.after) for move in position.options().values()]


def minimax(position, depth, leaf=lambda position: 0, win=WIN):
    """The mover's value over whole moves, with no pruning. Each move takes 1 off a win."""

    @cache
    def value(position, depth):
        if position.result:
            winner = ("first", "second")[position.mover]
            return 0 if position.result == "draw" else win if position.result == winner else -win
        if depth <= 0 and (found := leaf(position)) is not None:
            return found
        values = (value(c, depth - 1) * (1 if c.mover == position.mover else -1) for c in children(position))
        return max(v - np.sign(v) * (abs(v) > win / 2) for v in values)

    return value(position, depth)
