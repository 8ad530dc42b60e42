"""Whether the built-in games' own patterns and settings beat those that any game gets.

python benchmarks/hints.py [--seconds 15]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import sparring

WITHOUT = {"patterns": {"patterns": lambda _: ()}, "settings": {"training_defaults": {}}}


def trained(game, folder, seconds):
    return sparring.train(game, minutes=seconds / 60, out=folder).folder


def compare(game, folder, seconds):
    usual = trained(game, folder / "usual", seconds)
    for hints, removed in WITHOUT.items():
        with patch.multiple(type(game), **removed):
            plain = trained(type(game)(), folder / hints, seconds)
        result = sparring.match(game, plain, usual, 2000)
        low, high = result.score_interval
        print(f"{game.name} without its {hints}: {result.score:.1%} ({low:.1%} to {high:.1%})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="of training for each agent")
    options = parser.parse_args()
    for name in ("connect4", "checkers", "othello"):
        with TemporaryDirectory() as folder:
            compare(sparring.game(name), Path(folder), options.seconds)
