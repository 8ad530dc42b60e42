"""Train strong board-game agents by self-play, in minutes, on a laptop.

Names load on first use, so that `sparring --help` waits for neither PyTorch nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparring.charts.report import report as report
    from sparring.errors import UserError as UserError
    from sparring.export.formats import export_agent as export_agent
    from sparring.export.pettingzoo import pettingzoo_env as pettingzoo_env
    from sparring.games import game as game
    from sparring.judge.analyse import analyse as analyse
    from sparring.judge.check import check as check
    from sparring.judge.grade import grade as grade
    from sparring.judge.match import match as match
    from sparring.judge.solve import solve as solve
    from sparring.judge.tournament import tournament as tournament
    from sparring.players import player as player
    from sparring.players.base import Player as Player
    from sparring.records.games import read_games as read_games
    from sparring.records.games import write_games as write_games
    from sparring.rules.contract import DRAW as DRAW
    from sparring.rules.contract import ONGOING as ONGOING
    from sparring.rules.contract import Game as Game
    from sparring.rules.layout import Symmetry as Symmetry
    from sparring.rules.layout import square_symmetries as square_symmetries
    from sparring.rules.picture import Gesture as Gesture
    from sparring.rules.picture import Picture as Picture
    from sparring.rules.picture import Square as Square
    from sparring.rules.position import Position as Position
    from sparring.studies import study as study
    from sparring.training.api import resume as resume
    from sparring.training.api import train as train
    from sparring.training.run import open_run as open_run
    from sparring.web.server import serve as serve

_HOMES = {
    "DRAW": "rules.contract",
    "Game": "rules.contract",
    "Gesture": "rules.picture",
    "ONGOING": "rules.contract",
    "Picture": "rules.picture",
    "Player": "players.base",
    "Position": "rules.position",
    "Square": "rules.picture",
    "Symmetry": "rules.layout",
    "UserError": "errors",
    "analyse": "judge.analyse",
    "check": "judge.check",
    "export_agent": "export.formats",
    "game": "games",
    "grade": "judge.grade",
    "match": "judge.match",
    "open_run": "training.run",
    "pettingzoo_env": "export.pettingzoo",
    "player": "players",
    "read_games": "records.games",
    "report": "charts.report",
    "resume": "training.api",
    "serve": "web.server",
    "solve": "judge.solve",
    "square_symmetries": "rules.layout",
    "study": "studies",
    "tournament": "judge.tournament",
    "train": "training.api",
    "write_games": "records.games",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    return getattr(import_module(f"sparring.{_HOMES[name]}"), name)
