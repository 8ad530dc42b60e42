"""Checks on what goes into a player and what comes out of a user's own, since kernels trust their arrays."""

import reprlib
from typing import TYPE_CHECKING, Any

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.players.opinion import Opinion
from sparring.players.views import Observation, Observations
from sparring.rules.batch import status, step, view
from sparring.rules.chance import by_chance
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.position import Position, stack
from sparring.rules.results import ONGOING

if TYPE_CHECKING:
    from sparring.players.base import Player

ROUNDING = 1e-4

PositionLike = Position | str | Observation


def as_positions(player: "Player", given: Any) -> list[Position]:
    """Unfinished positions of the player's game, from one or several positions or their texts."""
    items = [given] if isinstance(given, PositionLike) else given
    positions = [_as_position(player.game, item) for item in items]
    for position in positions:
        if not isinstance(position, Position):
            raise UserError(f"Give positions, as game.position() makes, not {reprlib.repr(position)}.")
        if position.game.name != player.game.name:
            raise UserError(f"{player.name} plays {player.game.name}, not {position.game.name}.")
        if position.result is not None:
            raise UserError(f"There is no move to choose in {position.text!r}: the game is over.")
        if kind_of(player.game).has_chance and position.is_chance:
            where = f"in {position.text!r}" if position.text else "at the start"
            raise UserError(
                f"There is no move to choose {where}: chance decides there. "
                f"First play one of its moves, such as {position.legal_moves()[0]}, or call position.roll()."
            )
    return positions


def _as_position(game: Game, item: Any) -> Any:
    if isinstance(item, Observation):
        return Position(item.game, item._states[0])
    return game.position(item) if isinstance(item, str) else item


def as_unfinished_states(player: "Player", given: Any) -> States:
    states = as_states(player, given)
    if len(over := np.flatnonzero(status(player.game, states).outcomes != ONGOING)):
        raise UserError(
            f"There is no move to judge in the state {states[over[0]].tolist()}: the game is over."
        )
    return states


def as_states(player: "Player", given: Any) -> States:
    """A batch of states, from one or several states or positions. Chance decides in none of them."""
    if isinstance(given, Observations):
        return given._states
    if isinstance(given, PositionLike):
        given = [given]
    if isinstance(given, list | tuple) and any(isinstance(item, PositionLike) for item in given):
        return stack(as_positions(player, given))
    states = np.atleast_2d(_as_array(given))
    if states.dtype.kind not in "iu" or states.shape[1:] != (player.state_size,) or not len(states):
        raise UserError(
            f"{player.name} takes one or more positions of {player.game.name}, or their states as rows of "
            f"{player.state_size} integers, not {reprlib.repr(given)}."
        )
    states = states.astype(np.int64, copy=False)
    if kind_of(player.game).has_chance and len(rolling := states[by_chance(player.game, states)]):
        raise UserError(f"There is no move to choose in the state {rolling[0].tolist()}: chance decides.")
    return states


def legal_answer(player: "Player", states: States, answer: Any) -> Ints:
    """What a user's `act` gave, if it is a legal action for each state."""
    actions = _as_array(answer)
    if actions.dtype.kind not in "iu" or actions.shape != (len(states),):
        raise UserError(
            f"{player.name} must give one whole number for each of its {len(states)} states, "
            f"the action's index from 0, but gave {reprlib.repr(answer)}."
        )
    masks, in_range = view(player.game, states).masks, (actions >= 0) & (actions < player.game.actions)
    if not (is_legal := in_range & masks[np.arange(len(states)), actions * in_range]).all():
        row = is_legal.argmin()
        raise UserError(
            f"{player.name} gave the illegal action {actions[row]} in the state {states[row].tolist()}. "
            f"Legal actions: {reprlib.repr(masks[row].nonzero()[0].tolist())}."
        )
    return actions.astype(np.int64)


def sound_opinion(player: "Player", states: States, answer: Any) -> Opinion | None:
    """What a user's `opinion` gave, if its arrays have sound shapes and values, and its lines are legal."""
    if answer is None:
        return None
    if not isinstance(answer, Opinion):
        raise UserError(f"{player.name}'s opinion must be a sparring.Opinion, not {reprlib.repr(answer)}.")
    wide = len(states), player.game.actions
    shapes = {"probabilities": wide, "action_values": wide, "values": wide[:1]}
    arrays = {name: np.asarray(getattr(answer, name), np.float64) for name in shapes}
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise UserError(f"{player.name}'s {name} must have the shape {shape}, not {arrays[name].shape}.")
    kind = kind_of(player.game)
    for name in ("action_values", "values"):
        if len(outside := arrays[name][abs(arrays[name] - kind.middle) > kind.spread * (1 + ROUNDING)]):
            raise UserError(
                f"{player.name}'s {name} must be scores from {kind.lowest:g} to {kind.highest:g}, or NaN for "
                f"no estimate, not {outside[0]:g}."
            )
    lines = None if kind.is_hidden else answer.lines  # Playing one out would show what is hidden.
    if lines is not None:
        if len(lines) != len(states):
            raise UserError(f"{player.name}'s opinion must have one line for each state, or no lines.")
        for state, line in zip(states[:, None], lines, strict=True):
            for action in line:
                state = step(player.game, state, legal_answer(player, state, [action]))[0]
    return Opinion(*arrays.values(), lines)  # type: ignore[call-arg, arg-type]


def _as_array(value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except ValueError:  # Rows of unequal lengths, which no check accepts.
        return np.empty(0)
