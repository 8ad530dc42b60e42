"""Checking written moves against the rules."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, State
from sparring.compiled.jit import copy_row, kernel
from sparring.records.record import played_on
from sparring.rules.calls import Rules, legal, mid_turn, outcome, play
from sparring.rules.contract import Game
from sparring.rules.position import Position
from sparring.rules.results import ONGOING

MOST_READINGS = 64


class _Reading(NamedTuple):
    """One way to take the moves so far: its last move, and the reading that it extends."""

    state: State
    move: str = ""
    previous: "_Reading | None" = None

    def moves(self) -> list[str]:
        moves, reading = [], self
        while reading.previous is not None:
            moves.append(reading.move)
            reading = reading.previous
        return moves[::-1]


class Replayer:
    """Remembers the actions that each name has stood for: trying them is cheaper than listing every move."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._seen: dict[str, list[tuple[tuple[int, ...], Ints]]] = {}
        self._mask = np.empty(game.actions, np.bool_)
        self._spare = np.array(game.start_state, np.int64)

    def follow(self, start: State, written: list[str]) -> tuple[list[str], str | None]:
        """The moves in full, and what is wrong with the next one if they stop short.

        A move with several meanings is followed in each, until later moves leave only one.
        """
        readings = [_Reading(start)]
        for text in written:
            extended = [longer for reading in readings for longer in self._extend(reading, text)]
            if not extended and (implied := self._implied_move(readings[0], text)):
                readings = implied
                extended = self._extend(implied[0], text)
            if not extended and len(readings) == 1:
                legal_moves = ", ".join(self._position(readings[0].state).options())
                why = f"Legal moves: {legal_moves}" if legal_moves else "The game is over"
                return readings[0].moves(), f"{text[:60]!r} is illegal. {why}"
            readings = extended or readings
            if not extended or len(readings) > MOST_READINGS:
                break
        lines = [reading.moves() for reading in readings]
        if len(lines) > 1:
            for index, meanings in enumerate(zip(*lines, strict=True)):
                if len(routes := sorted(set(meanings))) > 1:
                    problem = f"{written[index]!r} is ambiguous: it could be {' or '.join(routes)}"
                    return lines[0][:index], problem
        return lines[0], None

    def _extend(self, reading: _Reading, text: str) -> list[_Reading]:
        game, state = self.game, reading.state
        after = np.empty_like(state)
        for actions, row in self._seen.get(text, ()):
            whole = _play_move(game.rules, state, row, after, self._spare, self._mask)
            if whole and game.move_name(state, actions) == text:
                return [_Reading(after, text, reading)]
        options = self._position(state).options()
        meant = [text] if text in options else game.moves_meant(text, list(options))
        for name in meant:
            seen, actions = self._seen.setdefault(name, []), options[name].actions
            if all(actions != known for known, _ in seen):
                seen.append((actions, np.array(actions)))
        return [_Reading(options[name].after, name, reading) for name in meant]

    def _implied_move(self, reading: _Reading, text: str) -> list[_Reading]:
        """The reading after a move that was left out before `text`, if there is one."""
        position = self.game.file_format.before(self._position(reading.state), text)
        return [_Reading(position.state, position.last_move, reading)] if position.last_move else []

    def _position(self, state: State) -> Position:
        position = Position(self.game, state)
        return played_on(position) if position.result else position


@kernel
def _play_move(rules: Rules, state: State, actions: Ints, after: State, before: State, mask: Mask) -> bool:
    """Whether `actions` are one whole legal move."""
    copy_row(state, after)
    for hop in range(len(actions)):
        if outcome(rules, after) != ONGOING or (hop > 0 and not mid_turn(rules, after)):
            return False
        legal(rules, after, mask)
        if not mask[actions[hop]]:
            return False
        copy_row(after, before)
        play(rules, before, actions[hop], after)
    return outcome(rules, after) != ONGOING or not mid_turn(rules, after)
