"""Everything that chooses moves, and finding a player by name. Only trained agents load PyTorch."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from sparring import games
from sparring.errors import UserError, unknown
from sparring.files import user_path
from sparring.games import GameLike
from sparring.nets import NetLike
from sparring.players.base import Player
from sparring.players.function import FunctionPlayer
from sparring.players.gtp import GtpPlayer, is_engine
from sparring.players.perfect import perfect_player
from sparring.players.pretrained import PRETRAINED, pretrained_player
from sparring.players.searching import MonteCarlo, depth_searcher
from sparring.players.simple import Punisher, Uniform
from sparring.public import type_checked
from sparring.rules.contract import Game
from sparring.rules.position import Position
from sparring.tasks import Progress

PlayerLike = Player | str | PathLike[str] | Callable[[Position], str]

# Each is made from the game, the name, and the text after @ if there is any.
BUILT_IN: dict[str, Callable[[Game, str, str | None], Player]] = {
    "random": Uniform,
    "punisher": Punisher,
    "alphabeta": depth_searcher,
    "mcts": MonteCarlo,
    "perfect": perfect_player,
    PRETRAINED: pretrained_player,
}


@type_checked
def player(
    spec: PlayerLike,
    game: GameLike | None = None,
    progress: Progress | None = None,
    *,
    net: NetLike | None = None,
) -> Player:
    """Get a `Player` from a name such as `pretrained` or `alphabeta@6`, a run, or a function.

    A run or `pretrained`, the agent that ships for a built-in game, may have a budget, as in `runs/c4@600`.
    The function takes a position and returns a move. A built-in player or a function needs `game`, and so
    does an agent of your own game. If a folder has a built-in player's name, write it as `./random`.
    `gtp:COMMAND` runs an outside engine, so `spec` must come from someone whom you trust.
    An agent of your own network needs `net`: the class, or its .py file.
    """
    rules = None if game is None else games.game(game)
    if isinstance(spec, Player):
        if rules is not None and spec.game.name != rules.name:
            raise UserError(f"{spec.name} plays {spec.game.name}, not {rules.name}.")
        return spec
    if Player in getattr(spec, "__mro__", ()):
        raise UserError(f"{spec} is a class. Call it with the game to make a player, and give that.")
    if callable(spec):
        name = getattr(spec, "__name__", type(spec).__name__)
        return FunctionPlayer(_needed(rules, name), name, spec)
    name = str(spec)
    if is_engine(spec):
        return GtpPlayer(_needed(rules, name), name)
    if is_built_in(spec):
        kind, at, budget = name.strip().lower().partition("@")
        made = BUILT_IN[kind](_needed(rules, name), name, budget if at else None)
        made.progress = progress
        return made
    path, search = agent_path(name)
    from sparring.players.agent import agent_player

    return agent_player(path, rules, search, name, net)


def is_built_in(spec: PlayerLike) -> bool:
    return isinstance(spec, str) and "/" not in spec and spec.strip().lower().partition("@")[0] in BUILT_IN


def agent_path(spec: str) -> tuple[Path, str | None]:
    """The run folder or agent file that `spec` names, and the budget after its last @."""
    before, at, budget = spec.rpartition("@")
    for text, search in ((spec, None), (before, budget)):
        if text.strip() and (path := user_path(text)).exists():
            return path, search
    name = before if at and Path(budget).name == budget else spec
    if Path(name).name != name or Path(name).suffix:
        raise UserError(f"There is no run folder or agent file at {name}.")
    raise UserError(f"{unknown('player', name, BUILT_IN)} No run folder or agent file has that name either.")


def _needed(game: Game | None, name: str) -> Game:
    if game is None:
        raise UserError(f"{name} can play more than one game, so name one, as in --game connect4.")
    return game
