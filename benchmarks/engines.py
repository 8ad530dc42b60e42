"""A player against an outside engine that speaks GTP, with each side's CPU time a move, on one core.

    python benchmarks/engines.py othello runs/othello@10ms [--level 3]
    python benchmarks/engines.py examples/go.py runs/go@600 [--level 10]
    python benchmarks/engines.py GAME PLAYER --engine "COMMAND" [--openings FILE]

With no command, it runs Debian's GRhino (`grhino`) with no opening book for Othello, and GNU Go (`gnugo`) for
Go. GNU Go plays by Chinese rules, never resigns, and captures all dead stones, since the example counts every
stone as alive.

Games start from random openings, or from those in a file that has the moves of one on each line. Either way,
each is played from both sides. Budgets in time are on the wall clock, so use an idle machine.
"""

import argparse
import os
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import psutil

import sparring
from sparring.judge.intervals import Trials, score_interval
from sparring.players.turns import play_out
from sparring.rules.game_batch import GameBatch

ENGINES = {
    "othello": ("gtp-rhino", "--book=0 --level={}", 3),
    "go": ("gnugo", "--mode gtp --chinese-rules --capture-all-dead --never-resign --seed 1 --level {}", 10),
}


def usual_engine(game, level):
    if game.name not in ENGINES:
        raise SystemExit(f"Give an engine for {game.name}, with --engine.")
    program, flags, usual_level = ENGINES[game.name]
    path = shutil.which(program) or shutil.which(program, path="/usr/games") or program
    return f'"{path}" {flags.format(usual_level if level is None else level)}'


def children_time():
    """The CPU seconds of all the processes that this one has started, running or ended."""
    running = (sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return sum(running) + os.times().children_user + os.times().children_system


def timed(player, clock):
    """From now on, count the player's moves and their seconds."""
    player.choose(player.game.position())  # Compiling and starting are not thinking.
    spent, act = Counter(), player.act_in_games

    def act_in_games(games, rows, rng, sample):
        began = clock()
        try:
            return act(games, rows, rng, sample)
        finally:
            spent.update(seconds=clock() - began, moves=int((~games.mid_turn[rows]).sum()))

    player.act_in_games = act_in_games
    return spent


def disputed_wins(engine, records):
    """The example's limit on moves can end a game before dead stones are captured, so ask the engine too."""
    wins = [record for record in records if record.result and record.tags[loser(record)] == engine.name]
    scores = [engine.controller.ask(record.positions()[-1], "final_score") for record in wins]
    return sum(score[:1].upper() == loser(record)[0] for record, score in zip(wins, scores, strict=True))


def loser(record):
    return record.game.sides[record.result == "first"]


def from_random_openings(player, engine, options, save):
    game = player.game
    result = sparring.match(
        game, player, engine, options.games, options.opening_moves, seed=options.seed, save=save
    )
    print_result(result.wins, result.draws, result.losses, result.score, *result.score_interval)
    print(f"    {result.distinct_games} distinct games, of {result.mean_length:.0f} moves on average")
    for forfeit in result.forfeits:
        print(f"    game {forfeit.number} was forfeited: the engine {forfeit.reason}")
    if game.name == "go" and result.wins and not result.forfeits:
        disputed = disputed_wins(engine, sparring.read_games(save, game))
        print(f"    by the engine's own count, {disputed} of the player's wins are losses")
    return result.games


def from_given_openings(player, engine, options):
    rng, lines = np.random.default_rng(options.seed), options.openings.read_text("utf-8-sig").splitlines()
    lines = rng.permutation([line for line in lines if line.strip()])[: -(-options.games // 2)].tolist()
    games = GameBatch.from_positions([player.game.position(line) for line in lines for _ in range(2)])
    pairs, seats = np.divmod(np.arange(2 * len(lines)), 2)
    play_out([player, engine], games, np.column_stack([seats, 1 - seats]), rng)
    points = (1 + games.scores[np.arange(len(seats)), seats]) / 2
    evidence = Trials(pairs, len(lines)).evidence(points)
    print_result(*((points == each).sum() for each in (1, 0.5, 0)), evidence.mean, *score_interval(evidence))
    return len(seats)


def print_result(wins, draws, losses, score, low, high):
    print(f"    {wins}-{draws}-{losses}, {score:.1%} ({low:.1%} to {high:.1%})")


def main(options, save):
    game = sparring.game(options.game)
    command = options.engine or usual_engine(game, options.level)
    player, engine = sparring.player(options.player, game), sparring.player(f"gtp@600s:{command}", game)
    costs = {"player": timed(player, process_time), "engine": timed(engine, children_time)}
    print(f"{game.name}: {options.player} against {command}")
    if options.openings:
        games = from_given_openings(player, engine, options)
    else:
        games = from_random_openings(player, engine, options, save)
    for side, spent in costs.items():
        each_move, each_game = spent["seconds"] / max(spent["moves"], 1), spent["seconds"] / games
        print(f"    {side}: {1000 * each_move:.2f} ms a move, {each_game:.2f} s a game (CPU)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("game")
    parser.add_argument("player", help="a run folder, with @600 or @10ms to search, or a built-in player")
    parser.add_argument("--engine", metavar="COMMAND")
    parser.add_argument("--level", type=int, help="GRhino's, from 1 to 5, or GNU Go's, from 0 to 10")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--opening-moves", type=int)
    parser.add_argument("--seed", type=int, default=0)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--openings", type=Path, metavar="FILE", help="--games is then the most to play")
    either.add_argument("--save", type=Path, help="a new file for the games")
    options = parser.parse_args()
    os.environ["SPARRING_THREADS"] = "1"
    try:
        with TemporaryDirectory() as folder:
            main(options, options.save or Path(folder, "games.pdn"))
    except sparring.UserError as error:
        raise SystemExit(str(error)) from None
