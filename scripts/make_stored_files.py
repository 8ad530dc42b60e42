"""Write the files in tests/data that later releases must keep opening, in the current format.

Only those that are missing are made, so delete one to make it again. A released format's files never change.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import sparring
from sparring.agents.file import compact_agent, load_agent
from sparring.nets.storage import FORMAT_VERSION

FOLDER = Path(__file__).parents[1] / f"tests/data/format-{FORMAT_VERSION}"
# For each run folder or compact agent: its built-in game or the game's file in FOLDER,
# and a position to note its opinion of.
STORED = {
    "run": ("game.py", "1 2"),
    "compact.safetensors": ("game.py", "1 2"),
    "connect4.safetensors": ("connect4:5x4", "12"),
    "backgammon.safetensors": ("backgammon", "31"),
    "poker": ("kuhn.py", "K J"),
}


def make(path: Path, game: sparring.Game) -> None:
    with TemporaryDirectory() as scratch:
        run = sparring.train(game, steps=1000, out=scratch if path.suffix else path).folder
        (run / ".lock").unlink(missing_ok=True)
        if path.suffix:
            path.write_bytes(compact_agent(load_agent(run, game), most_bytes=1))  # As coarse as any gets.


def main() -> None:
    notes = FOLDER / "opinions.json"
    opinions = json.loads(notes.read_text()) if notes.exists() else {}
    for name, (file, position) in STORED.items():
        if not (path := FOLDER / name).exists():
            make(path, game := sparring.game(FOLDER / file if file.endswith(".py") else file))
            (chances,) = sparring.player(path, game).opinion([game.position(position)]).probabilities
            opinions[name] = {
                "game": file,
                "position": position,
                "probabilities": chances[chances > 0].tolist(),
            }
    notes.write_text(json.dumps(opinions) + "\n")


if __name__ == "__main__":
    main()
