"""Agents side by side on the same boards."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from pathlib import Path

from markupsafe import Markup

from sparring.agents.file import load_agent
from sparring.charts.boards import board_svg
from sparring.charts.key_positions import KeyPosition
from sparring.judge.opinions import PositionEvaluation, evaluate_positions
from sparring.nets import NetLike
from sparring.players.agent import AgentPlayer


@dataclass(frozen=True)
class Board:
    svg: Markup
    entropy: float
    most_entropy: float
    right: float
    """The probability of the right moves, where the position has any."""


@dataclass(frozen=True)
class Scene:
    key: KeyPosition
    boards: dict[str, Board]


def scenes(agents: Mapping[str, Path], keys: list[KeyPosition], net: NetLike | None = None) -> list[Scene]:
    """Each agent file's policy at each position."""
    positions = [key.position for key in keys]
    opinions = {
        name: evaluate_positions(AgentPlayer(load_agent(path, positions[0].game, net), name), positions)
        for name, path in agents.items()
    }
    return [
        Scene(key, {name: _board(key, each[index]) for name, each in opinions.items()})
        for index, key in enumerate(keys)
    ]


def _board(key: KeyPosition, evaluation: PositionEvaluation) -> Board:
    chances = evaluation.probabilities
    svg = Markup(board_svg(key.position, chances))
    return Board(svg, evaluation.entropy or 0.0, log(len(chances)), sum(chances[move] for move in key.right))
