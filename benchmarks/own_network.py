"""How fast and how well `a2c` trains examples/my_net.py in Connect 4, beside a `resnet` of its size.

The two take turns, round by round, so that a busy machine slows both alike. Speed is in steps for each second
of processor time. The two have the same layers, but for BatchNorm and one skip connection.
"""

import sys
from pathlib import Path
from time import process_time

import sparring
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.threads import one_torch_thread
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
NETWORKS = {
    "my_net.py": {"net": Path(__file__).parents[1] / "examples" / "my_net.py"},
    "resnet --layers 32": {"net": "resnet", "layers": [32]},
}


def main() -> None:
    game = sparring.game("connect4")
    trainers = {
        name: Trainer(game, settings_for(game, {"method": "a2c", **given}), Ranks())
        for name, given in NETWORKS.items()
    }
    seconds = dict.fromkeys(trainers, 0.0)
    with one_torch_thread():
        untimed = {name: trainer.advance().tally.steps for name, trainer in trainers.items()}  # It compiles.
        while (
            trainers[name := min(trainers, key=lambda name: trainers[name].counts.steps)].counts.steps < STEPS
        ):
            start = process_time()
            trainers[name].advance()
            seconds[name] += process_time() - start
    print("| network | weights | steps | steps a CPU second | wins against random, of 1,000 |")
    print("| --- | --- | --- | --- | --- |")
    for name, trainer in trainers.items():
        weights = sum(array.size for array in trainer.agent.network.weights().values())
        steps, wins = (
            trainer.counts.steps,
            sparring.match(game, AgentPlayer(trainer.agent, name), "random", 1000).wins,
        )
        print(
            f"| {name} | {weights:,} | {steps:,} | {(steps - untimed[name]) / seconds[name]:,.0f} | {wins} |"
        )


if __name__ == "__main__":
    main()
