"""How strong the defaults get in a given time. Needs the `peers` and `perfect` extras.

    python benchmarks/strength.py [ROW ...] [--pons FOLDER] [--out runs/benchmarks] [--seeds 0 1 2]

Runs that are already in --out are graded again, not trained again. --pons holds Pascal Pons' six test sets
with each move's value; without it the packaged exam stands in.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import sparring
from sparring.threads import core_count
from sparring.training.diagnoses import diagnose

EXAMPLES = Path(__file__).parents[1] / "examples"
SUITE = ("gomoku", "hex", "breakthrough", "ultimate", "morris", "minichess", "go")


def say(*words):
    print("   ", *words, flush=True)


def command(*arguments):
    process = subprocess.Popen(
        [sys.executable, "-m", "sparring", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"sparring {arguments} failed")
    return usage.ru_maxrss / 1024


def trained(game, minutes, seed, method="lookahead", start_from=None):
    folder = OPTIONS.out / f"{Path(game).stem}-{method}-{minutes}min-seed{seed}"
    print(f"{folder.name}, {core_count()} threads", flush=True)
    if not folder.exists():
        if start_from:  # No schedule depends on a run's length, so this equals one long run.
            shutil.copytree(start_from, folder)
            left = minutes - sparring.open_run(folder).config()["minutes"]
            megabytes = command("resume", folder, "--minutes", left)
        else:
            megabytes = command(
                "train", game, "--method", method, "--minutes", minutes, "--seed", seed, "--out", folder
            )
        say(f"peak memory {megabytes:.0f} MB")
    run = sparring.open_run(folder)
    lines, config = run.metrics(), run.config()
    fired = {found.name for end in range(len(lines)) for found in diagnose(config, lines[: end + 1])}
    say(f"{lines[-1]['steps']:,} steps; diagnoses at any time: {sorted(fired) or 'none'}")
    return folder


def mistakes(player, label="no search"):
    files = [OPTIONS.pons] if OPTIONS.pons else []
    graded = sparring.grade(player, files)
    parts = ", ".join(f"{Path(part.name).name} {part.mistake_rate:.1%}" for part in graded.files)
    say(f"mistakes, {label}: {graded.mean_mistake_rate:.2%} ({parts})")


def versus(game, player, opponent, games, label="no search", **rules):
    result = sparring.match(game, player, opponent, games, **rules)
    low, high = result.score_interval
    tally = f"{result.wins}-{result.draws}-{result.losses}"
    say(f"{label} against {result.b}: {tally}, {result.score:.1%} ({low:.1%} to {high:.1%})")


def connect4_with_search(folder):
    mistakes(folder)
    mistakes(f"{folder}@600", "@600")
    versus("connect4", folder, "punisher", 2000)
    versus("connect4", f"{folder}@600", "perfect", 200, "@600 moving first", opening_moves=0, a_first=True)
    agent, game = sparring.player(f"{folder}@600"), sparring.game("connect4")
    positions = [game.position(first + second) for first in "1234567" for second in "1234567"]
    agent.choose(positions[:1])
    began = time.perf_counter()
    for position in positions:
        agent.choose([position])
    say(f"@600, one opening at a time: {(time.perf_counter() - began) / len(positions) * 1000:.1f} ms a move")


def connect4():
    for seed in OPTIONS.seeds:
        connect4_with_search(trained("connect4", 5, seed))


def one_minute():
    for seed in OPTIONS.seeds:
        mistakes(trained("connect4", 1, seed))


def thirty_minutes():
    seed = OPTIONS.seeds[0]
    short = trained("connect4", 5, seed)
    connect4_with_search(short)
    long = trained("connect4", 30, seed, start_from=short)
    connect4_with_search(long)
    versus("connect4", long, short, 4000)


def policy_gradient():
    for method in OPTIONS.methods:
        for seed in OPTIONS.seeds:
            folder = trained("connect4", 2, seed, method)
            versus("connect4", folder, "punisher", 2000, "sampling", opening_moves=0, sample=True)
            mistakes(folder)


def gumbel():
    for seed in OPTIONS.seeds:
        mistakes(trained("connect4", 5, seed, "gumbel"))


def checkers():
    for seed in OPTIONS.seeds:
        folder = trained("checkers", 10, seed)
        versus("checkers", folder, "random", 400)
        versus("checkers", folder, "alphabeta@6", 400)
        versus("checkers", f"{folder}@600", "alphabeta@6", 100, "@600")
        versus("checkers", f"{folder}@0.1s", "alphabeta@0.1s", 30, "@0.1s")
        say(f"endgame mistakes: {sparring.grade(folder).mean_mistake_rate:.2%}")


def labels():
    folder = trained("checkers", 10, OPTIONS.seeds[0], "labels")
    last = sparring.open_run(folder).metrics()[-10:]
    for key in ("illegal_mass", "illegal_first_draws"):
        say(f"{key}, last ten lines: {sum(line[key] for line in last) / len(last):.1%}")
    versus("checkers", folder, "random", 400)
    versus("checkers", folder, "alphabeta@2", 400)


def othello():
    import pyspiel

    rules = pyspiel.load_game("othello")
    rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(rules, rollouts, 2.0, 1000, 1000, True, 0, False)

    def openspiel_mcts(position):
        state = rules.new_initial_state()
        for move in position.moves:
            state.apply_action(state.string_to_action(move))
        return state.action_to_string(bot.step(state))

    folder = trained("othello", 10, OPTIONS.seeds[0])
    versus("othello", folder, openspiel_mcts, 100)
    versus("othello", folder, "alphabeta@4", 200)


def tictactoe():
    game = EXAMPLES / "tictactoe.py"
    graded = sparring.grade(trained(game, 1, OPTIONS.seeds[0]), game=game)
    say(f"mistakes in every reachable position: {graded.mean_mistake_rate:.2%}")


def examples():
    for game in OPTIONS.games:
        folder = trained(game, OPTIONS.minutes, OPTIONS.seeds[0])
        versus(game, folder, "mcts@10000", OPTIONS.match_games)
        versus(game, f"{folder}@0.1s", "mcts@0.1s", OPTIONS.match_games, "@0.1s")


CONNECT4_ROWS = (connect4, one_minute, thirty_minutes, policy_gradient, gumbel)
ROWS = {row.__name__: row for row in (*CONNECT4_ROWS, checkers, labels, othello, tictactoe, examples)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", default=list(ROWS), metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--pons", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument(
        "--methods", nargs="+", default=["reinforce", "a2c", "ppo"], help="for policy_gradient"
    )
    suite = [EXAMPLES / f"{name}.py" for name in SUITE]
    parser.add_argument("--games", type=Path, nargs="+", default=suite, help="for examples")
    parser.add_argument("--minutes", type=int, default=5, help="for examples")
    parser.add_argument("--match-games", type=int, default=100, help="for examples")
    OPTIONS = parser.parse_args()
    for name in OPTIONS.rows:
        ROWS[name]()
