"""The agents that ship for the built-in games. scripts/make_pretrained.py makes their files."""

from pathlib import Path

from sparring import games
from sparring.errors import UserError
from sparring.players.base import Player
from sparring.rules.contract import Game

PRETRAINED = "pretrained"
FOLDER = Path(games.__file__).parent / "pretrained"


def is_pretrained(spec: object) -> bool:
    return isinstance(spec, str) and "/" not in spec and spec.strip().lower().partition("@")[0] == PRETRAINED


def pretrained_file(game: Game) -> Path:
    if game.name not in games.BUILT_IN:
        raise UserError(
            f"There is no pretrained agent for {game.name}, only for {', '.join(games.BUILT_IN)}. "
            "Make one with `sparring train`, and name its run folder instead."
        )
    return FOLDER / f"{game.name}.safetensors"


def pretrained_player(game: Game, name: str, budget: str | None) -> Player:
    from sparring.players.agent import agent_player

    return agent_player(pretrained_file(game), game, budget, name, None)
