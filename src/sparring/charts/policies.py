"""Agents side by side on the same boards."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from pathlib import Path

from markupsafe import Markup

from sparring.charts.boards import board_svg
from sparring.charts.telling import Telling
from sparring.judge.opinions import Thought, thoughts
from sparring.nets.agent_file import load_agent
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
    telling: Telling
    boards: dict[str, Board]


def scenes(agents: Mapping[str, Path], tellings: list[Telling]) -> list[Scene]:
    """Each agent file's policy at each position."""
    positions = [telling.position for telling in tellings]
    opinions = {
        name: thoughts(AgentPlayer(load_agent(path, positions[0].game), name), positions)
        for name, path in agents.items()
    }
    return [
        Scene(telling, {name: _board(telling, each[index]) for name, each in opinions.items()})
        for index, telling in enumerate(tellings)
    ]


def _board(telling: Telling, thought: Thought) -> Board:
    chances = thought.probabilities
    svg = Markup(board_svg(telling.position, chances))
    return Board(svg, thought.entropy or 0.0, log(len(chances)), sum(chances[move] for move in telling.right))
