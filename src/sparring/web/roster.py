"""The games and players that a request may name, and the most that each may search."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Condition
from typing import Any

from cachetools import LRUCache, cached

from sparring import games, players
from sparring.agents.agent import Agent
from sparring.agents.file import load_agent
from sparring.errors import UserError
from sparring.games import GameLike
from sparring.games.own import installed_games
from sparring.nets import NetLike, net_classes
from sparring.players.agent import with_budget
from sparring.players.base import Player
from sparring.players.budget import TOP_LEVEL, read_budget, read_level
from sparring.players.pretrained import PRETRAINED, pretrained_file
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.web.folder import Folder, Stamp, stamp_of

MOST_AGENTS, MOST_AGENT_BYTES = 32, 512 * 2**20


@dataclass(frozen=True)
class Cap:
    unit: str
    a_move: int
    in_a_review: int
    """For each move, where a whole game is judged."""


CAPS = {
    "agent": Cap("node expansions", 100_000, 1_000),
    "alphabeta": Cap("turns", 10, 6),
    "mcts": Cap("playouts", 200_000, 2_000),
}
MOST_SECONDS, SECONDS_IN_A_REVIEW = 10, 0.05


class Roster:
    def __init__(self, folder: Folder, own_games: Iterable[GameLike], net: NetLike | None = None) -> None:
        self._folder, self._nets = folder, net_classes(net)
        self._own = {game.name.lower(): game for game in map(games.game, own_games)}

    def game_names(self) -> list[str]:
        own = (game.name for game in self._own.values())
        return list(dict.fromkeys([*own, *games.BUILT_IN, *installed_games()]))

    def kinds(self) -> dict[str, dict[str, Any]]:
        """Of each game that is not classic."""
        found = {}
        for name in self.game_names():
            with suppress(UserError):  # It is told once the game is chosen.
                if not (kind := kind_of(self.game(name))).is_classic:
                    found[name] = kind._asdict()
        return found

    def game(self, name: str) -> Game:
        """Never `games.game`, which would run a file that the name points to."""
        name = name.strip().lower()  # named_game keeps a game for each spelling.
        if name in self._own:
            return self._own[name]
        try:
            return games.named_game(name.encode("ascii", "replace").decode())
        except UserError:
            if name.partition(":")[0] in self.game_names():
                raise
            raise UserError(
                f"Unknown game {name!r}. Choose from: {', '.join(self.game_names())}. "
                "A game of your own is named when the server starts: sparring serve --game my/game.py"
            ) from None

    def player(self, game: Game, spec: str, *, reviewing: bool = False) -> Player:
        """`spec` is as on the command line, with paths from the served folder. A review lowers the budget."""
        name, at, text = spec.rpartition("@")
        if not at or "/" in text or text.endswith(".safetensors"):
            name, text = spec, ""
        kind = name.strip().lower() if players.is_built_in(name) else "agent"
        budget, is_agent = text or None, kind in ("agent", PRETRAINED)
        cap = CAPS.get("agent" if is_agent else kind)
        if is_agent and (level := read_level(text, spec)):
            is_lowered = reviewing and level == TOP_LEVEL and not game.hidden
            budget = str(CAPS["agent"].in_a_review) if is_lowered else text
        elif kind == "perfect" or (text and cap):
            budget = _within_caps(text or f"{MOST_SECONDS}s", spec, cap, reviewing)
        title = (name if kind == "agent" else kind) + (f"@{budget}" if budget else "")
        if is_agent:
            path = pretrained_file(game) if kind == PRETRAINED else self._folder.agent_file(name)
            return self._agent_player(path, game, budget, title)
        if kind not in players.BUILT_IN:
            raise UserError(f"Player {spec!r} has more than one @.")
        return players.BUILT_IN[kind](game, title, budget)

    def _agent_player(self, path: Path, game: Game, budget: str | None, name: str) -> Player:
        agent, _ = _loaded(path, stamp_of(path), game, self._nets)
        if agent.game.name != game.name:
            raise UserError(f"{name} plays {agent.game.name}, not {game.name}.")
        return with_budget(agent, name, budget)


@cached(LRUCache(MOST_AGENT_BYTES, getsizeof=lambda loaded: loaded[1]), condition=Condition())
def _loaded(path: Path, stamp: Stamp, game: Game, nets: tuple[type, ...]) -> tuple[Agent, int]:
    """The agent, and the room that it takes in the cache. A new stamp loads it again."""
    agent = load_agent(path, game, nets)
    size = sum(array.nbytes for array in agent.network.weights().values())
    return agent, min(max(size, MOST_AGENT_BYTES // MOST_AGENTS), MOST_AGENT_BYTES)


def _within_caps(text: str, spec: str, cap: Cap | None, reviewing: bool) -> str:
    try:
        amount, seconds = read_budget(text, spec, "", cap.a_move if cap else 0)
    except UserError:
        amount = seconds = None
    if amount and cap:
        return str(min(amount, cap.in_a_review) if reviewing else amount)
    if seconds and seconds <= MOST_SECONDS:
        return f"{min(seconds, SECONDS_IN_A_REVIEW) if reviewing else seconds:g}s"
    counted = f"1 to {cap.a_move:,} {cap.unit}, or " if cap else ""
    raise UserError(f"In the browser, the budget of {spec!r} must be {counted}a time up to {MOST_SECONDS}s.")
