"""How fast and how well `a2c` trains examples/my_net.py in Connect 4.

Its speed is set beside that of a `resnet` with the same layers, but for BatchNorm and one skip connection.
The two take turns, round by round, so that a busy machine slows both alike.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import sparring
from sparring.ranks import Ranks
from sparring.threads import one_torch_thread
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer

TIMED_STEPS, TRAINED_STEPS, GAMES = 200_000, 1_500_000, 1000
OWN = Path(__file__).parents[1] / "examples" / "my_net.py"
NETWORKS = {"my_net.py": {"net": OWN}, "resnet --layers 32": {"net": "resnet", "layers": [32]}}


def speeds() -> None:
    game = sparring.game("connect4")
    trainers = {
        name: Trainer(game, settings_for(game, {"method": "a2c", **given}), Ranks())
        for name, given in NETWORKS.items()
    }
    steps, seconds = dict.fromkeys(trainers, 0.0), dict.fromkeys(trainers, 0.0)
    with one_torch_thread():
        for trainer in trainers.values():
            trainer.advance()  # It compiles.
        while steps[name := min(steps, key=steps.get)] < TIMED_STEPS:
            start = process_time()
            steps[name] += trainers[name].advance().tally.steps
            seconds[name] += process_time() - start
    print("| network | weights | steps a CPU second |\n| --- | --- | --- |")
    for name, trainer in trainers.items():
        weights = sum(array.size for array in trainer.agent.network.weights().values())
        print(f"| {name} | {weights:,} | {steps[name] / seconds[name]:,.0f} |", flush=True)


def strength() -> None:
    with TemporaryDirectory() as folder:
        start = process_time()
        status = sparring.train("connect4", method="a2c", net=OWN, steps=TRAINED_STEPS, out=folder)
        seconds = process_time() - start
        wins = sparring.match("connect4", folder, "random", GAMES, net=OWN).wins
    print(
        f"\nAfter {status.steps:,} steps, in {seconds:.0f} CPU seconds, it wins {wins / GAMES:.1%}", end=" "
    )
    print(f"of {GAMES:,} games against random.")


if __name__ == "__main__":
    speeds()
    strength()
