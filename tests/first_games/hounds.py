"""A hare and three hounds on a graph, written with enums, sets, ragged lists, generators and None."""

from collections import namedtuple
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import sparring


class Piece(IntEnum):
    NONE = 0
    HOUND = 1
    HARE = 2


@dataclass
class Limits:
    turns: int = 30


Move = namedtuple("Move", "source target")
LIMITS = Limits()
COLUMN = (0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4)
ROADS = [[1, 2, 3], [2, 4, 5], [3, 5], [5, 6], [5, 7], [6, 7, 8, 9], [9], [8, 10], [9, 10], [10], []]
NEIGHBOURS = {a: set(ROADS[a]) | {b for b in range(11) if a in ROADS[b]} for a in range(11)}
MOVES = [Move(a, b) for a in range(11) for b in sorted(NEIGHBOURS[a])]
NUMBER = {(move.source, move.target): number for number, move in enumerate(MOVES)}
TURN = 11


@lru_cache
def piece_of(player):
    return Piece.HARE if player else Piece.HOUND


def steps(state, source):
    for target in NEIGHBOURS[source]:
        forward = state[source] == Piece.HARE or COLUMN[target] >= COLUMN[source]
        if not state[target] and forward:
            yield Move(source, target)


def moves(state):
    for source in range(11):
        if state[source] == piece_of(state[TURN] % 2):
            yield from steps(state, source)


def winner(state):
    hare = next(point for point in range(11) if state[point] == Piece.HARE)
    last_hound = min(COLUMN[point] for point, piece in enumerate(state[:11]) if piece == Piece.HOUND)
    if COLUMN[hare] < last_hound or state[TURN] >= LIMITS.turns:
        return 1
    if sum(1 for _ in moves(state)) == 0:
        return 1 - state[TURN] % 2


class Hounds(sparring.Game):
    name = "hounds"
    board = (1, 11)
    actions = len(MOVES)
    extra_cells = 1

    def start(self):
        return [1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 2, 0]

    @staticmethod
    def mover(state):
        return state[TURN] % 2

    @staticmethod
    def outcome(state):
        found = winner(state)
        return sparring.ONGOING if found is None else found

    @staticmethod
    def legal(state, mask):
        for source, target in moves(state):
            mask[NUMBER[source, target]] = True

    @staticmethod
    def play(state, action, after):
        move = MOVES[action]
        after[move.source], after[move.target] = Piece.NONE, state[move.source]
        after[TURN] += 1

    @staticmethod
    def observe(state, cells):
        cells[:11] = state[:11]
        cells[11] = Hounds.mover(state)
