"""GNU Backgammon's network and pubeval, from the package `gnubg-nn`, as players of a batch of games."""

import gnubg_nn
import numpy as np

from sparring.games.backgammon.board import BAR, HIGH, LOW, PASS, PLANES, TURN
from sparring.rules.batch import view

_BITS = np.array([[63 - point for point in range(1, BAR + 1)], range(1, BAR + 1)])


def boards_of(states):
    """As gnubg takes them: the opponent's points from 1 to the bar, and then the mover's."""
    planes = np.ascontiguousarray(states[:, :PLANES], "<i8").view(np.uint8)
    bits = np.unpackbits(planes, axis=1, bitorder="little").reshape(len(states), PLANES, 64)
    return sum(bits[:, plane] << plane for plane in range(PLANES))[:, _BITS].tolist()


def dice_of(states):
    """The two dice of each state that is at the start of its turn."""
    high, low = (states[:, TURN] >> shift & 7 for shift in (HIGH, LOW))
    return high.tolist(), np.where(low, low, high).tolist()


def gnubg_steps(board, high, low):
    return [point for step in gnubg_nn.best_move(board, high, low) for point in step]


def pubeval_steps(board, high, low):
    return [max(point + 1, 0) for point in gnubg_nn.pub_best_move(board, high, low)]


PEERS = {"pubeval": pubeval_steps, "gnubg": gnubg_steps}
"""Each gives a move as points: from, to, from, to. gnubg looks 0 plies ahead."""


def play_peer(name, games):
    """The peer makes one whole move in each unfinished game. The rules check every step of it."""
    rows = games.ongoing
    states = games.states[rows]
    moves = map(PEERS[name], boards_of(states), *dice_of(states))
    points = np.array([move + [PASS] * (8 - len(move)) for move in moves]).reshape(-1, 4, 2)
    for step in range(4):
        states, (sources, targets), each = games.states[rows], points[:, step].T, np.arange(len(rows))
        masks, high = view(games.game, states).masks, states[:, TURN] >> HIGH & 7
        by_higher = masks[each, sources] & (np.maximum(sources - high, 0) == targets)
        actions = np.where(by_higher, sources, sources + BAR)
        if not masks[each, actions].all():
            raise RuntimeError(f"{name} made a move that the rules forbid.")
        games.play(rows, actions)
        rows, points = rows[games.mid_turn[rows]], points[games.mid_turn[rows]]


def equity(board, plies):
    """The points that gnubg expects for the player about to roll, with no cube."""
    win, gammon, backgammon, lost_gammon, lost_backgammon = gnubg_nn.probabilities(board, plies)
    return 2 * win - 1 + gammon + backgammon - lost_gammon - lost_backgammon
