"""Any game as a PettingZoo AEC environment."""

from typing import Any

import numpy as np

from sparring.errors import UserError
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.players.turns import LONGEST_GAME
from sparring.public import type_checked
from sparring.rules.batch import view
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.picture import Square
from sparring.rules.position import LONGEST_CHANCE_RUN
from sparring.rules.results import ONGOING

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    raise UserError("PettingZoo is not installed. Run: pip install 'sparring[pettingzoo]'") from error

RENDER_MODES = ("ansi",)
PIECES = "xoabcd"
MOST_DEALS = 1000


@type_checked
def pettingzoo_env(game: GameLike, render_mode: str | None = None) -> Any:
    """Make a PettingZoo turn-based (AEC) environment for a game. One step plays one action."""
    if render_mode not in (None, *RENDER_MODES):
        raise UserError(f"render_mode must be None or 'ansi', not {render_mode!r}.")
    return OrderEnforcingWrapper(GameEnv(find_game(game), render_mode))


class GameEnv(AECEnv):  # type: ignore[misc]
    """Only the mover's action mask has ones, and chance moves by itself between the agents' steps.

    All agents observe the mover's cells, but in a hidden game each keeps those of its own last turn.
    """

    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        self.game, self.render_mode, self._rng = game, render_mode, np.random.default_rng()
        self.metadata = {"name": game.name, "render_modes": list(RENDER_MODES), "is_parallelizable": False}
        self.possible_agents = [f"player_{number}" for number in range(game.players)]
        highest = (np.array(game.layout.kinds) - 1).astype(np.uint8)
        self.action_spaces: dict[str, Any] = {
            agent: spaces.Discrete(game.actions) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(np.zeros_like(highest), highest, dtype=np.uint8),
                action_mask=spaces.Box(0, 1, (game.actions,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        self._cells = np.zeros((self.game.players, self.game.cell_count), np.uint8)
        self._deal()
        self._arrive()

    def observe(self, agent: str) -> dict[str, Any]:
        mask = self._seen.masks[0] & (agent == self.possible_agents[self._seen.movers[0]])
        cells = self._cells[self.possible_agents.index(agent)]
        return {"observation": cells.copy(), "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        legal = self._seen.masks[0].nonzero()[0].tolist()
        if np.ndim(action) or action not in legal:
            raise UserError(f"Illegal action {action!r} by {self.agent_selection}. Legal actions: {legal}.")
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._batch.play(self._batch.ongoing, np.full(1, action, np.int64))
        self._roll()
        self._arrive()
        self._accumulate_rewards()

    def render(self) -> str | None:
        if self.render_mode is None:
            return None
        if self.game.hidden and self._batch.outcomes[0] == ONGOING:
            picture = self.game.draw_view(self._seen.cells[0].copy(), int(self._seen.movers[0]))
        else:
            picture = self.game.draw(self._batch.states[0].copy())
        rows = [[_symbol(square) for square in row] for row in picture.squares]
        width = max(len(symbol) for row in rows for symbol in row)
        lines = [" ".join(symbol.rjust(width) for symbol in row) for row in rows]
        return "\n".join([*lines, picture.caption]).rstrip()

    def close(self) -> None:
        """There is nothing to release."""

    def _deal(self) -> None:
        """PettingZoo lets no game be over at its reset, so one that chance alone ends is dealt again."""
        for _ in range(MOST_DEALS):
            self._batch = GameBatch.from_positions([self.game.position()])
            self._roll()
            if self._batch.outcomes[0] == ONGOING:
                return
        raise UserError(f"No player ever gets to move in {self.game.name}.")

    def _roll(self) -> None:
        for _ in range(LONGEST_CHANCE_RUN):
            if not self._batch.by_chance[self._batch.ongoing].any():
                return
            self._batch.roll(self._batch.ongoing, self._rng.random(1))
        raise UserError(f"Chance never stops moving in {self.game.name}. Run `sparring check` on it.")

    def _arrive(self) -> None:
        self._seen = view(self.game, self._batch.states)
        self._cells[self._seen.movers if self.game.hidden else slice(None)] = self._seen.cells
        self.agent_selection = self.possible_agents[self._seen.movers[0]]
        if self._batch.outcomes[0] != ONGOING:
            self._seen.masks[:] = False
            self.rewards = dict(zip(self.agents, self._batch.scores[0].tolist(), strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
        elif self._batch.turns_played[0] >= LONGEST_GAME:
            self.truncations = dict.fromkeys(self.agents, True)


def _symbol(square: Square) -> str:
    if square.owner is None:
        return square.text or "."
    piece = (PIECES.upper() if square.crowned else PIECES)[square.owner]
    return f"{square.count}{piece}" if square.count > 1 else piece
