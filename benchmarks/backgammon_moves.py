"""Backgammon's legal moves, their names and position IDs, against GNU Backgammon's (the package `gnubg-nn`).

    python benchmarks/backgammon_moves.py [POSITIONS]

A quarter of the positions come from random games. The rest are scattered: on the bar, bearing off or blocked.
"""

import sys
from collections import Counter
from itertools import islice

import gnubg_nn
import numpy as np
from backgammon_peers import boards_of

import sparring
from sparring.games.backgammon.board import BAR, CHECKERS, ROLLS, Board, dice_of_roll
from sparring.rules.position import Position

GAME = sparring.game("backgammon")


def scattered(rng, kind):
    """The opponent holds a run of points and some blots, and the mover has what is left."""
    mine, theirs = np.zeros((2, BAR + 1), int)
    first = rng.integers(1, 7 if kind == "bar" else 20)
    np.add.at(theirs, rng.integers(first, first + 6, rng.integers(1, 13)), 1)
    np.add.at(theirs, rng.integers(19 if kind == "bearing off" else 1, BAR + 1, rng.integers(4)), 1)
    highest = rng.integers(3, 10) if kind == "bearing off" else 24
    free = [point for point in range(1, highest + 1) if not theirs[BAR - point]] or [BAR]
    mine[BAR] = rng.integers(1, 4) if kind == "bar" else 0
    points = rng.choice(free, rng.integers(1, 9))
    np.add.at(mine, rng.choice(points, rng.integers(1, CHECKERS + 1 - mine[BAR])), 1)
    mine[0], theirs[0] = CHECKERS - mine.sum(), CHECKERS - theirs.sum()
    board = Board(
        mine.tolist(), theirs.tolist(), int(rng.integers(2)), dice_of_roll(*ROLLS[rng.integers(21)])
    )
    return Position(GAME, np.array(board.packed()))


def positions(rng):
    played = GAME.position()
    while True:
        yield (played := played.roll(rng))
        played = played.play(rng.choice(played.legal_moves()))
        played = GAME.position() if played.result else played
        yield from (scattered(rng, kind) for kind in ("bar", "bearing off", "blocked"))


def compare(position, rng, counts):
    """Whether both reach the same positions, each once, and one of gnubg's moves reads as it should."""
    [board], dice, options = (
        boards_of(position.state[None]),
        Board.of(position.state).dice,
        position.options(),
    )
    theirs = gnubg_nn.moves(board, dice[0], dice[-1], 1) or [(gnubg_nn.key_of_board(board), ())]
    ends = boards_of(np.array([move.after for move in options.values()]))
    ours = {name: gnubg_nn.key_of_board(end[::-1]) for name, end in zip(options, ends, strict=True)}
    key, steps = theirs[rng.integers(len(theirs))]
    meant = GAME.moves_meant(" ".join(f"{a}/{max(b, 0)}" for a, b in steps) or "pass", list(options))
    counts.update(
        {
            "moves": len(options),
            "on the bar": board[1][-1] > 0,
            "bearing off": any("off" in name for name in options),
            "with no play": not steps,
            "with dice left unplayed": 0 < len(steps) < len(dice),
        }
    )
    return (
        sorted(ours.values()) == sorted({key for key, _ in theirs})
        and [ours[name] for name in meant] == [key]
        and GAME.position_id(position) == gnubg_nn.position_id(board)
    )


def main(count):
    rng, counts = np.random.default_rng(0), Counter()
    wrong = [each.text for each in islice(positions(rng), count) if not compare(each, rng, counts)]
    print(f"{count - len(wrong):,} of {count:,} positions and rolls agree")
    print(", ".join(f"{number:,} {what}" for what, number in counts.items()), *wrong[:10], sep="\n")
    return not wrong


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 100_000) else 1)
