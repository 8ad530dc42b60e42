"""Write the pretrained agents that ship in the package. Training them all takes an hour.

    python scripts/make_pretrained.py [--games GAME ...] [--runs FOLDER]

Each is the compact form of a run with the default settings. Keep the machine otherwise idle, since the runs
are timed. A finished run that is already in --runs is used as it is. The runs have the names that
benchmarks/strength.py gives, so its folder can serve.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import sparring
from sparring.agents.file import compact_agent, load_agent
from sparring.files import write_atomically
from sparring.players.pretrained import pretrained_file
from sparring.training.run import head_start_in

MINUTES = {"connect4": 30, "checkers": 10, "othello": 10, "backgammon": 10}
SEED = 0
FINISHED_SHARE = 0.99  # A run's last line of metrics may come just before its end.


def finished_run(game: str, runs: Path) -> Path:
    minutes = MINUTES[game]
    folder = runs / f"{game}-lookahead-{minutes}min-seed{SEED}"
    if not folder.exists():
        print(f"{game}: training for {minutes} minutes in {folder}", flush=True)
        sparring.train(game, minutes=minutes, seed=SEED, out=folder)
    run = sparring.open_run(folder)
    config, seconds = run.config(), max((line["seconds"] for line in run.metrics()), default=0)
    config["minutes"] = round(config.get("minutes") or 0)  # Resuming leaves a few seconds over.
    wanted = {"game": game, "method": "lookahead", "minutes": minutes, "seed": SEED, "opponent": "self"}
    if head_start_in(config) or any(config.get(name) != value for name, value in wanted.items()):
        sys.exit(f"{folder} was trained with other settings. Move it, or give other --runs.")
    if seconds < FINISHED_SHARE * 60 * minutes:
        sys.exit(f"{folder} is not finished. Finish it with: sparring resume {folder}")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--games", nargs="+", choices=MINUTES, default=list(MINUTES), help="by default, all")
    parser.add_argument(
        "--runs", type=Path, help="the folder to keep the runs in; by default they are deleted"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for game in options.games:
            agent = load_agent(finished_run(game, options.runs or Path(scratch)))
            path = pretrained_file(agent.game)
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, compact_agent(agent))
            print(f"{game}: wrote {path} ({path.stat().st_size:,} bytes)", flush=True)


if __name__ == "__main__":
    main()
