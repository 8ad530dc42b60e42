"""A player against OpenSpiel's own MCTS bot, in an example that OpenSpiel has too. Needs the `peers` extra.

    python benchmarks/open_spiel.py hex runs/hex [--games 100] [--simulations 10000] [--cores 1]

Each random opening is played from both seats, and OpenSpiel's rules decide the result. The bot has the
settings of OpenSpiel's own example: one random rollout a simulation, an exploration constant of 2, and its
solver on.
"""

import argparse
import os
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from time import process_time

import numpy as np
import pyspiel
from joblib import Parallel, delayed

import sparring
from sparring.judge.intervals import Evidence, score_interval
from sparring.judge.openings import openings
from sparring.rules.game_batch import GameBatch

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from spiel_games import SPIEL_GAMES  # noqa: E402

EXPLORATION, MOST_MEGABYTES = 2.0, 1000


@cache
def loaded(example, name):
    player = sparring.player(name, ROOT / "examples" / f"{example}.py")
    player.choose(player.game.position())  # Compiling is not thinking.
    return player


def bots_action(bot, other, moves):
    """One action of ours can be several of OpenSpiel's."""
    ours = {tuple(theirs): action for action, theirs in moves.items()}
    other, chosen = other.clone(), ()
    while chosen not in ours:
        chosen += (bot.step(other),)
        other.apply_action(chosen[-1])
    return ours[chosen]


def play(options, number, opening):
    """Our player's points, the game's actions, and each side's CPU seconds and moves."""
    player, seat = loaded(options.example, options.player), number % 2
    title, moves_of = SPIEL_GAMES[options.example]
    rules, rng = pyspiel.load_game(title), np.random.default_rng([options.seed, number])
    rollout_seed, bot_seed = rng.integers(2**31, size=2)
    rollouts = pyspiel.RandomRolloutEvaluator(1, rollout_seed)
    bot = pyspiel.MCTSBot(
        rules, rollouts, EXPLORATION, options.simulations, MOST_MEGABYTES, True, bot_seed, False
    )
    ours, other = GameBatch.from_positions([player.game.position()]), rules.new_initial_state()
    row, actions, spent = np.array([0]), [], Counter()
    while not other.is_terminal():
        moves, began = moves_of(player.game, ours.states[0], other), process_time()
        if len(actions) < len(opening):
            side, action = "opening", opening[len(actions)]
        elif other.current_player() == seat:
            side, action = "player", int(player.act_in_games(ours, row, rng, sample=False)[0])
        else:
            side, action = "bot", bots_action(bot, other, moves)
        spent.update({(side, "seconds"): process_time() - began, (side, "moves"): 1})
        actions.append(action)
        ours.play(row, np.array([action]))
        for theirs in moves[action]:
            other.apply_action(theirs)
    return (other.returns()[seat] + 1) / 2, tuple(actions), spent


def main(options):
    book = openings(
        loaded(options.example, options.player).game, (options.games + 1) // 2, None, options.seed
    )
    starts = [[int(turn[index, 0]) for turn in book.turns] for index in range(book.size)]
    jobs = (delayed(play)(options, n, starts[n // 2 % book.size]) for n in range(options.games))
    points, distinct, spent = [], set(), Counter()
    # Forked workers keep what is loaded and compiled.
    for worth, actions, costs in Parallel(options.cores, backend="multiprocessing")(jobs):
        points.append(worth)
        distinct.add(actions)
        spent.update(costs)
    pairs = [np.mean(points[first : first + 2]) for first in range(0, len(points), 2)]
    low, high = score_interval(Evidence(np.mean(points), np.var(pairs), len(pairs)))
    print(
        f"{options.example}: {options.player} against OpenSpiel's MCTS at {options.simulations:,} simulations"
    )
    tally = "-".join(str(points.count(worth)) for worth in (1, 0.5, 0))
    print(f"    {tally}, {np.mean(points):.1%} ({low:.1%} to {high:.1%}), {len(distinct)} distinct games")
    for side in ("player", "bot"):
        seconds, moves = spent[side, "seconds"], spent[side, "moves"]
        print(
            f"    {side}: {1000 * seconds / moves:.2f} ms a move, {seconds / len(points):.2f} s a game (CPU)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("example", type=lambda text: Path(text).stem, choices=SPIEL_GAMES)
    parser.add_argument("player", help="a run folder, with @600 or @0.1s to search, or a built-in player")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--simulations", type=int, default=10_000)
    parser.add_argument("--cores", type=int, default=1, help="how many games go on at once")
    parser.add_argument("--seed", type=int, default=0)
    os.environ["SPARRING_THREADS"] = "1"
    main(parser.parse_args())
