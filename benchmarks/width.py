"""Times of everything that users call: start-up, every method on every network and game, and each command.

python benchmarks/width.py [start] [training] [calls]
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import sparring
from sparring.methods import METHODS
from sparring.rules.batch import random_walk, starts


def timed(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def launch(arguments, **environment):
    words = [sys.executable, "-m", "sparring", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | environment)


def command(*arguments):
    process = launch(arguments)
    process.communicate()
    assert process.returncode == 0, arguments


def start(folder):
    print(f"--help: {min(timed(partial(command, '--help')) for _ in range(3)):.2f} s")
    for state in ("cold", "warm"):
        run = ["train", "connect4", "--steps", 1, "--out", folder / state]
        with launch(run, SPARRING_CACHE=str(folder / "cache")) as process:
            seconds = timed(process.stdout.readline)
            process.communicate()
        print(f"{state} start, to the first line after a training step and its grading: {seconds:.1f} s")


def training(folder):
    def speed(game, method="lookahead", net="pattern"):
        out = tempfile.mkdtemp(dir=folder)
        sparring.train(game, method=method, net=net, minutes=0.04, out=out)
        speeds = [line["steps_per_second"] for line in sparring.open_run(out).metrics()[-3:]]
        return f"{np.median(speeds) / 1000:.1f}k"

    print(f"\nSteps a second at the end of a 2.4 s run\n\n| game | network | {' | '.join(METHODS)} |")
    print("| --- " * (2 + len(METHODS)) + "|")
    for game, net in product(("connect4", "checkers", "othello"), ("pattern", "mlp", "resnet")):
        print(
            f"| {game} | {net} | {' | '.join(speed(game, method, net) for method in METHODS)} |", flush=True
        )
    plain = Path(__file__).with_name("plain_connect4.py")
    print(f"\nConnect 4, built in: {speed('connect4')}; as a user's own game: {speed(plain)}")


def calls(folder):
    game = sparring.game("connect4")
    run = sparring.train(game, steps=1_000_000, out=folder / "run").folder
    states = random_walk(game, starts(game, 4096), np.arange(4096) % 20, np.random.default_rng(0))
    positions = [sparring.Position(game, state) for state in states]
    print("\n| `choose` | 1 position | 4,096 |\n| --- | --- | --- |")
    for name in (run, f"{run}@600", "punisher", "alphabeta@6", "mcts@1000"):
        choose = sparring.player(name, game).choose
        one = min(timed(partial(choose, positions[:1])) for _ in range(5))
        print(
            f"| {Path(name).name} | {one * 1000:.2f} ms | {timed(partial(choose, positions)):.3f} s |",
            flush=True,
        )

    names = (folder / f"file{number}" for number in range(1000))
    games = {count: folder / f"{count}.pdn" for count in (100, 1000)}
    for count, path in games.items():
        sparring.match(game, run, "punisher", count, save=path)
    exams = {count: folder / f"exam{count}.txt" for count in (1, 10)}
    for count, path in exams.items():
        path.write_text((Path(sparring.__file__).parent / "games/exams/connect4.txt").read_text() * count)
    players = [run, "random", "punisher", "alphabeta@2"]
    jobs = {
        **{
            f"match, {n:,} games": (
                partial(sparring.match, game, run, "punisher", n),
                ["match", "connect4", run, "punisher", "--games", n],
            )
            for n in (1000, 10_000)
        },
        **{
            f"grade, {6000 * n:,} positions": (partial(sparring.grade, run, path), ["grade", run, path])
            for n, path in exams.items()
        },
        **{
            f"tournament of 4, {n:,} games a pair": (
                partial(sparring.tournament, game, players, n),
                ["tournament", "connect4", *players, "--games", n],
            )
            for n in (100, 1000)
        },
        **{
            f"analyse, {n:,} games": (partial(sparring.analyse, run, path), ["analyse", run, path])
            for n, path in games.items()
        },
        "solve connect4:5x5": (partial(sparring.solve, "connect4:5x5", "3"), ["solve", "connect4:5x5", "3"]),
        "report": (partial(sparring.report, [run]), ["report", run]),
        **{
            f"export {kind}": (
                partial(sparring.export_agent, run, kind, out),
                ["export", run, "--format", kind, "--out", out],
            )
            for kind, out in zip(("onnx", "kaggle", "html"), names, strict=False)
        },
    }
    print("\n| job | library, first call | library, again | command |\n| --- | --- | --- | --- |")
    for name, (call, arguments) in jobs.items():
        times = timed(call), timed(call), timed(partial(command, *arguments))
        print(f"| {name} | {' | '.join(f'{seconds:.2f} s' for seconds in times)} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, training, calls)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
