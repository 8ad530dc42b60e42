"""What a user's own player is given in a game with hidden information, in place of positions and states."""

from typing import NoReturn

import numpy as np

from sparring.arrays import Cells, Ints, Mask, States
from sparring.errors import UserError
from sparring.rules.batch import view
from sparring.rules.contract import Game


class NotSeen(UserError, AttributeError):
    """A player asked for more than its seat sees. As an AttributeError, it lets `hasattr` say no."""


class Observations:
    """What the movers see, a row for each game. In a hidden game, `act` and `opinion` get this for states."""

    cells: Cells
    """What the game's `observe` writes."""
    masks: Mask
    """True for each legal action."""
    movers: Ints
    """The player to move."""

    def __init__(self, game: Game, states: States) -> None:
        self._game, self._states = game, states  # Kept so that a player can hand the question to another.
        self.cells, self.masks, self.movers = view(game, states)

    def __len__(self) -> int:
        return len(self.movers)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NotSeen(
            f"{self._game.name} has hidden information, so a player is not given states. It is given what "
            "each mover sees: use the .cells, .masks (the legal actions) and .movers of that argument."
        )

    __getitem__ = __array__ = _refuse


class Observation:
    """What the mover sees. In a hidden game, a function that plays gets this in place of a position."""

    game: Game
    """The game that is being played."""
    cells: Cells
    """What the game's `observe` writes."""
    mover: int
    """The player to move."""
    result, scores, is_chance = None, None, False

    def __init__(self, game: Game, states: States) -> None:
        """`states` has one row."""
        seen = view(game, states)
        self.game, self.cells, self.mover, self._states = game, seen.cells[0], int(seen.movers[0]), states
        # What a turn's first action uncovers may decide its next, so whole turns cannot be listed.
        in_parts = game.mid_turn is not Game.mid_turn
        self._actions = {
            game.action_name(states[0], action) if in_parts else game.move_name(states[0], [action]): action
            for action in np.flatnonzero(seen.masks).tolist()
        }

    def legal_moves(self) -> list[str]:
        """The names of the legal moves. Where a turn has several actions, each is asked for in turn."""
        return list(self._actions)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotSeen(
            f"{self.game.name} has hidden information, so a player cannot use position.{name}. "
            "It is given only what the mover sees: position.cells, .mover and .legal_moves()."
        )

    def __repr__(self) -> str:
        return f"<what player {self.mover} sees in {self.game.name}: {self.cells.tolist()}>"
