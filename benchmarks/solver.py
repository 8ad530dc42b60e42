"""The built-in solver, with no outside help, against Tromp's values and Pons' exact scores.

python benchmarks/solver.py FOLDER_OF_PONS_FILES
"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np

import sparring
from sparring.games.connect4 import Connect4
from sparring.records.positions import read_positions
from sparring.search.exact.sources import Effort, exact_scores
from sparring.search.scores import WIN

TROMP = {"4x4": "draw", "5x4": "draw", "5x5": "draw", "6x4": "second"}


class Unaided(Connect4):
    def __init__(self) -> None:
        super().__init__()
        self.name = "connect4-unaided"

    def outside_solver(self) -> None:
        return None


def main(folder: Path) -> bool:
    game, agreed = Unaided(), True
    sparring.solve(game, "445566")  # Compiling is not timed.
    for size, expected in TROMP.items():
        solved = sparring.solve(f"connect4:{size}", seconds=600)
        agreed &= solved.result == expected
        print(
            f"{size:<12}{solved.result} (Tromp: {expected}) in {solved.seconds:.2f} s, with every first move"
        )
    for path in (folder / f"Test_{name}" for name in ("L3_R1", "L2_R1", "L2_R2")):
        read, expected = read_positions(path, game), np.array(path.read_text().split()[1::2], int)
        start = perf_counter()
        scores = exact_scores(game, read.states, Effort(distances=True)).scores
        seconds = perf_counter() - start
        # Pons scores a win by the stones that the winner has left, the winning one included.
        lengths = np.array([len(text) for text in read.texts]) + WIN - abs(scores)
        same = np.sign(scores) * ((44 - lengths) // 2) == expected
        agreed &= bool(same.all())
        print(f"{path.name:<12}{same.sum()} of {len(same)} scores agree, in {seconds:.2f} s")
    return agreed


if __name__ == "__main__":
    default = Path(__file__).parents[2] / "shared/data/connect4/pons"
    sys.exit(0 if main(Path(sys.argv[1]) if len(sys.argv) > 1 else default) else 1)
