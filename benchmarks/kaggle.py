"""An exported ConnectX file against `negamax` in the real kaggle-environments, taking each side in turn.

sparring export runs/c4 --format kaggle --out submission.py
python benchmarks/kaggle.py submission.py [GAMES]

It needs kaggle-environments and not sparring, so it can run in an environment of its own.
It passes with no forfeit, every move within the time limit, and at least 95% wins.
"""

import random
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path

from kaggle_environments import make

RESULTS = {1: "wins", 0: "draws", -1: "losses", None: "forfeits"}


def main(file: Path, games: int) -> bool:
    random.seed(0)  # negamax breaks its ties at random.
    results, distinct, first_moves, later_moves = Counter(), set(), [], []
    for number in range(games):
        seat, environment = number % 2, make("connectx")
        agents = [str(file.resolve(strict=True)), "negamax"]
        steps = environment.run(agents[::-1] if seat else agents)
        final = steps[-1][seat]
        results[RESULTS[final.reward if final.status == "DONE" else None]] += 1
        distinct.add((seat, *(tuple(step[0].observation.board) for step in steps)))
        seconds = [log[seat]["duration"] for log in environment.logs if log and log[seat]]
        first_moves += seconds[:1]
        later_moves += seconds[1:]
    print(
        f"kaggle-environments {version('kaggle-environments')}; a file of {file.stat().st_size / 1e6:.1f} MB"
    )
    print(
        ", ".join(f"{results[name]} {name}" for name in RESULTS.values()), f"({len(distinct)} distinct games)"
    )
    print(f"Slowest first move, with loading: {max(first_moves):.3f} s")
    print(f"Slowest later move: {max(later_moves, default=0):.3f} s")
    in_time = max(first_moves + later_moves) < environment.configuration.actTimeout
    return in_time and not results["forfeits"] and results["wins"] >= 0.95 * games


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100) else 1)
