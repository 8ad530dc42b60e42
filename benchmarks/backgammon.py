"""A backgammon player's points a game against pubeval and against GNU Backgammon at 0 plies.

    python benchmarks/backgammon.py PLAYER [PLAYER ...] [--games 20000] [--against pubeval gnubg]

PLAYER is any of sparring's, or `pubeval` or `gnubg`. Games come in pairs, with the same dice and the seats
swapped, and intervals hold the truth 95% of the time. It needs the package `gnubg-nn`.

The first figure is quick and steady enough for tuning: the equity, in points, that the player gives away on a
move, as gnubg judges it. `--games 0` gives that alone. Its positions are made once, in about a minute.
"""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from backgammon_peers import PEERS, boards_of, equity, play_peer

import sparring
from sparring.files import cache_folder
from sparring.judge.intervals import Z
from sparring.players.turns import play_turn
from sparring.rules.batch import starts
from sparring.rules.game_batch import GameBatch
from sparring.rules.position import Position
from sparring.threads import core_count

GAME = sparring.game("backgammon")
PAIRS_A_PIECE = 1250
EXAM_PIECES, EXAM_GAMES_A_PIECE = 4, 80
CLOSE, MOST_CLOSE = 0.1, 5  # gnubg looks a ply deeper at the moves that are this near its best.


@cache
def mover_for(name):
    """A function that makes one whole move in each unfinished game of a batch."""
    if name in PEERS:
        return lambda games, rng: play_peer(name, games)
    return partial(play_turn, sparring.player(name, GAME))


def turns(names, count, seed):
    """Play `count` games, and show the batch after each roll. The dice depend only on the seed."""
    games, turn = GameBatch(GAME, starts(GAME, count)), 0
    dice, rng = np.random.default_rng([0, *seed]), np.random.default_rng([1, *seed])
    while len(rows := games.ongoing):
        games.roll(rows, dice.random(count)[rows])
        yield games
        mover_for(names[turn % 2])(games, rng)
        turn += 1


def paired_points(player, peer, pairs, seed):
    """The player's mean score in each pair of games."""
    *_, as_first = turns((player, peer), pairs, seed)
    *_, as_second = turns((peer, player), pairs, seed)
    return (as_first.scores[:, 0] + as_second.scores[:, 1]) / 2


def exam_piece(piece):
    """Positions with a choice from gnubg's games, then each move's position, end and loss of equity."""
    names = ("gnubg", "pubeval" if piece == 0 else "gnubg")
    seen = [games.states[games.ongoing] for games in turns(names, EXAM_GAMES_A_PIECE, (0, piece, 0))]
    rows = []
    for state in np.unique(np.concatenate(seen), axis=0):
        ends = np.array([move.after for move in Position(GAME, state).options().values()])
        boards = boards_of(ends)
        if len(ends) > 1 and all(any(board[0]) for board in boards):
            values = np.array([-equity(board, 0) for board in boards])
            close = [move for move in np.argsort(-values)[:MOST_CLOSE] if values[move] > values.max() - CLOSE]
            if len(close) > 1:
                deeper = np.array([-equity(boards[move], 1) for move in close])
                values = np.minimum(values + (deeper - values[close]).mean(), deeper.max())
                values[close] = deeper
            rows.append((np.tile(state, (len(ends), 1)), ends, values.max() - values))
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


def exam(run):
    path = cache_folder() / "benchmarks" / "backgammon-exam-1.npz"
    if not path.exists():
        columns = zip(*run(exam_piece, range(EXAM_PIECES)), strict=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, *map(np.concatenate, columns))
    return path


def equity_lost(player, path):
    """On each of the exam's positions."""
    positions, ends, losses = np.load(path).values()
    firsts = np.r_[True, (positions[1:] != positions[:-1]).any(axis=1)]
    games = GameBatch(GAME, positions[firsts])
    mover_for(player)(games, np.random.default_rng(0))
    return losses[(ends == games.states[firsts.cumsum() - 1]).all(axis=1)]


def with_interval(samples, form):
    return f"{samples.mean():{form}} ± {Z * samples.std(ddof=1) / len(samples) ** 0.5:{form.lstrip('+')}}"


def report(options, run):
    pairs = np.diff([*range(0, options.games // 2, PAIRS_A_PIECE), options.games // 2])
    seeds = [(options.seed, piece) for piece in range(len(pairs))]
    for player, lost in zip(
        options.players, run(partial(equity_lost, path=exam(run)), options.players), strict=True
    ):
        print(f"{player}: loses {with_interval(lost, '.4f')} a move, in {len(lost):,} positions", flush=True)
        for peer in options.against if len(pairs) else ():
            points = np.concatenate(list(run(partial(paired_points, player, peer), pairs, seeds)))
            figure = f"{with_interval(points, '+.3f')} points a game"
            print(f"{player}: {figure} against {peer}, in {2 * len(points):,} games", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("players", nargs="+", metavar="PLAYER")
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--against", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if core_count() == 1:
        return report(options, map)
    os.environ["SPARRING_THREADS"] = "1"  # gnubg holds the GIL, so each core gets a process.
    with ProcessPoolExecutor(core_count(), multiprocessing.get_context("spawn")) as pool:
        report(options, pool.map)


if __name__ == "__main__":
    main()
