"""The share of a round of the default method that more cores cannot speed up. Needs py-spy, in `peers`.

    python benchmarks/threads.py [--threads 8] [GAME ...]

The work is cut up as it is for --threads threads, but done on one, so any machine can measure it. py-spy
samples that thread twice: all the time, and only while it holds the GIL. Work counts as parallel if it is
inside `in_parallel` and does not hold the GIL. Amdahl's law then bounds the speed-up. Waking threads,
waiting for the last task and sharing the memory's bandwidth are not in it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS, RATE = 5, 500


def train_for_ever(name):
    import sparring
    from sparring import threads
    from sparring.ranks import Ranks
    from sparring.training.config import settings_for
    from sparring.training.metrics import Window
    from sparring.training.sizing import fitted
    from sparring.training.trainer import Trainer

    game = sparring.game(name)
    trainer = Trainer(game, fitted(settings_for(game, {}), game, ()), Ranks())
    while trainer.counts.games < 32 * trainer.settings.games:  # Past the small first batches.
        trainer.advance()
    threads._local.busy, window = True, Window(trainer)  # `in_parallel` now stays on this thread.
    print("ready", flush=True)
    while True:
        window.play_round(measuring_kl=False)


def samples(process, *flags):
    """Those inside `in_parallel`, and all of them."""
    with tempfile.TemporaryDirectory() as folder:
        out, spy = Path(folder, "stacks"), Path(sys.executable).with_name("py-spy")
        options = f"record --format raw --nonblocking -d {SECONDS} -r {RATE} -p {process.pid}".split()
        subprocess.run([spy, *options, *flags, "-o", out], check=True, capture_output=True)
        stacks = [line.rpartition(" ") for line in out.read_text().splitlines()]
    counts = [(int(count), "in_parallel" in stack) for stack, _, count in stacks]
    return sum(count for count, inside in counts if inside), sum(count for count, _ in counts)


def measure(name, threads):
    command, environment = [sys.executable, __file__, "--child", name], {"SPARRING_THREADS": str(threads)}
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            (inside, every), (holding_gil, _) = samples(process), samples(process, "--gil")
        finally:
            process.kill()
    alone, under_gil = 1 - inside / every, holding_gil / every
    serial = alone + under_gil
    speed_up = 1 / (serial + (1 - serial) / threads)
    return f"| {name} | {alone:.1%} | {under_gil:.1%} | {serial:.1%} | {speed_up:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=["connect4", "checkers", "othello"])
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        train_for_ever(options.games[0])
    print(
        "| game | on one thread | in tasks, under the GIL | both | the most speed-up |\n" + "| --- " * 5 + "|"
    )
    for name in options.games:
        print(measure(name, options.threads), flush=True)
