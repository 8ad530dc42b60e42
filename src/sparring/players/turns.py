"""Whole turns on arrays of states. A turn is a row of actions, padded with -1."""

from collections.abc import Callable, Iterable

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.players.base import Player
from sparring.players.function import FunctionPlayer
from sparring.players.repeats import TimesSeen
from sparring.rules.batch import status, step
from sparring.rules.contract import Game
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.rules.position import Position


def take_turns(
    player: Player,
    states: States,
    rng: np.random.Generator,
    position_of: Callable[[int], Position] | None = None,
    sample: bool = False,
    seen: TimesSeen | None = None,
) -> tuple[Ints, States]:
    """The player's turn in each unfinished state, and the states after it.

    `position_of` gives a row's position with its history, which only a function needs.
    """
    game, choose = player.game, player.sample if sample else player.act
    if isinstance(player, FunctionPlayer) and position_of:
        moves = [player.move_in(position_of(row)) for row in range(len(states))]
        turns = np.full((len(moves), max(map(len, moves))), -1)
        for turn, move in zip(turns, moves, strict=True):
            turn[: len(move)] = move
        return turns, play_turns(game, states, turns)
    columns = [player.act_in_games(states, rng, seen) if seen and not sample else choose(states, rng)]
    after = step(game, states, columns[0])[0]
    while len(rows := np.flatnonzero(status(game, after).mid_turn)):
        if len(columns) == MOST_ACTIONS_A_MOVE:
            raise UserError(f"A move of {game.name} never ends: mid_turn stays true.")
        columns.append(np.full(len(states), -1))
        columns[-1][rows] = choose(after[rows], rng)
        after[rows] = step(game, after[rows], columns[-1][rows])[0]
    return np.stack(columns, axis=1), after


def play_turns(game: Game, states: States, turns: Ints) -> States:
    after = states.copy()
    for actions in turns.T:
        rows = actions >= 0
        after[rows] = step(game, after[rows], actions[rows])[0]
    return after


def replayed(position: Position, actions: Iterable[int]) -> Position:
    """The position after legal actions, with its history of whole moves. Padding is passed over."""
    game, states, move = position.game, position.state[None], []
    for action in actions:
        if action >= 0:
            move.append(int(action))
            states = step(game, states, np.array(move[-1:]))[0]
            if not status(game, states).mid_turn[0]:
                position, move = Position(game, states[0], position, game.move_name(position.state, move)), []
    return position
