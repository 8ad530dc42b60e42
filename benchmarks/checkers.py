"""Checkers: perft 10, reading PDN at two sizes, and the time and memory that the endgame tables take.

python benchmarks/checkers.py [FILE.pdn]
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import sparring
from sparring.search.endgame import endgame_scores
from sparring.threads import core_count

TINSLEY = Path(__file__).parents[2] / "shared/data/checkers/pdn/tinsley.pdn"


def timed(work, *arguments):
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def perft(game):
    game.position().perft(2)
    count, seconds = timed(game.position().perft, 10)
    print(f"perft 10: {count:,} in {seconds:.2f} s")


def tables(game, scratch):
    os.environ["SPARRING_CACHE"] = str(scratch)  # The kernels keep the cache that they were imported with.
    _, seconds = timed(endgame_scores, game, game.position("B:WK5:BK14").state[None])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    size = sum(path.stat().st_size for path in scratch.glob("endgames/*"))
    print(f"endgame tables: {seconds:.1f} s, peak memory {peak / 1e6:.0f} MB, {size / 1e6:.0f} MB on disk")


def reading(source, scratch):
    sparring.read_games(source)
    for copies in (1, 10):
        path = scratch / "games.pdn"
        path.write_bytes((source.read_bytes() + b"\n") * copies)
        records, seconds = timed(sparring.read_games, path)
        print(f"{source.name} x {copies}: {len(records):,} games in {seconds:.2f} s")


def main():
    game, source = sparring.game("checkers"), Path(sys.argv[1]) if sys.argv[1:] else TINSLEY
    print(f"threads: {core_count()}")
    with tempfile.TemporaryDirectory() as folder:
        perft(game)
        tables(game, Path(folder))
        if source.is_file():
            reading(source, Path(folder))
        else:
            print(f"reading skipped: {source} is absent")


if __name__ == "__main__":
    main()
