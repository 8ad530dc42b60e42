"""The games that tests of the contract run on."""

from pathlib import Path

from toys import ENCORE

from sparring.games import BUILT_IN

EXAMPLES = Path(__file__).parents[1] / "examples"
EVERY_GAME = {
    **{name: name for name in (*BUILT_IN, "connect4:4x4", "connect4:9x6")},
    "tictactoe": EXAMPLES / "tictactoe.py",
    "kalah": EXAMPLES / "kalah.py",
    "encore": ENCORE,
}
