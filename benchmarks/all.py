"""Every benchmark but those against Kaggle, OpenSpiel's bot and outside engines: several hours on two cores.

    python benchmarks/all.py [DATA]

DATA holds Pascal Pons' test sets in `pons/`, and the same with each move's value in `pons-by-move/`.
"""

import subprocess
import sys
from pathlib import Path

RUNS = Path("runs/benchmarks")


def run(name, *arguments, launcher=()):
    print(f"\n## {name}\n", flush=True)
    subprocess.run(
        [sys.executable, *launcher, Path(__file__).with_name(f"{name}.py"), *arguments], check=True
    )


for quick in (
    "random_play",
    "training_speed",
    "threads",
    "search",
    "width",
    "checkers",
    "web",
    "own_network",
    "hints",
    "backgammon_moves",
    "poker",
):
    run(quick)
run("ranks", launcher=["-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"])
for data in sys.argv[1:]:
    run("solver", Path(data, "pons"))
run("strength", "--out", RUNS, *(f"--pons={Path(data, 'pons-by-move')}" for data in sys.argv[1:]))
run("mistakes_chart", RUNS / "mistakes.html", *sorted(RUNS.glob("connect4-*-seed0")))
