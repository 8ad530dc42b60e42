"""Checking written moves against the rules."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, State
from sparring.compiled.jit import copy_row, kernel
from sparring.records.record import played_on
from sparring.rules.calls import Rules, legal, move_goes_on, outcome, play
from sparring.rules.contract import Game
from sparring.rules.position import Position
from sparring.rules.results import ONGOING

MOST_CANDIDATES = 64


class _Candidate(NamedTuple):
    """One way to take the moves so far: its last move, and the candidate that it extends."""

    state: State
    move: str = ""
    actions: tuple[int, ...] = ()
    previous: "_Candidate | None" = None

    def line(self, most: int | None = None) -> tuple[list[str], list[int]]:
        """The moves that led here, or the first `most` of them, and their actions."""
        line, candidate = [], self
        while candidate.previous is not None:
            line.append(candidate)
            candidate = candidate.previous
        line = line[::-1][:most]
        return [each.move for each in line], [action for each in line for action in each.actions]


class Replayer:
    """Remembers the actions that each name has stood for: trying them is cheaper than listing every move."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._seen: dict[str, list[tuple[tuple[int, ...], Ints]]] = {}
        self._mask = np.empty(game.actions, np.bool_)
        self._spare = np.array(game.start_state, np.int64)

    def follow(self, start: State, written: list[str]) -> tuple[list[str], list[int], str | None]:
        """The moves in full, their actions, and what is wrong with the next one if they stop short.

        A move with several meanings is followed in each, until later moves leave only one.
        """
        candidates = [_Candidate(start)]
        for text in written:
            extended = [longer for candidate in candidates for longer in self._extend(candidate, text)]
            if not extended and (implied := self._implied_move(candidates[0], text)):
                candidates = implied
                extended = self._extend(implied[0], text)
            if not extended and len(candidates) == 1:
                legal_moves = ", ".join(self._position(candidates[0].state).options())
                why = f"Legal moves: {legal_moves}" if legal_moves else "The game is over"
                return *candidates[0].line(), f"{text[:60]!r} is illegal. {why}"
            candidates = extended or candidates
            if not extended or len(candidates) > MOST_CANDIDATES:
                break
        lines = [candidate.line()[0] for candidate in candidates]
        if len(lines) > 1:
            for index, meanings in enumerate(zip(*lines, strict=True)):
                if len(routes := sorted(set(meanings))) > 1:
                    problem = f"{written[index]!r} is ambiguous: it could be {' or '.join(routes)}"
                    return *candidates[0].line(index), problem
        return *candidates[0].line(), None

    def _extend(self, candidate: _Candidate, text: str) -> list[_Candidate]:
        game, state = self.game, candidate.state
        after = np.empty_like(state)
        for actions, row in self._seen.get(text, ()):
            whole = _play_move(game.rules, state, row, after, self._spare, self._mask)
            if whole and game.move_name(state, actions) == text:
                return [_Candidate(after, text, actions, candidate)]
        options = self._position(state).options()
        meant = [text] if text in options else game.moves_meant(text, list(options))
        for name in meant:
            seen, actions = self._seen.setdefault(name, []), options[name].actions
            if all(actions != known for known, _ in seen):
                seen.append((actions, np.array(actions)))
        return [_Candidate(options[name].after, name, options[name].actions, candidate) for name in meant]

    def _implied_move(self, candidate: _Candidate, text: str) -> list[_Candidate]:
        """The candidate after a move that was left out before `text`, if there is one."""
        implied = self.game.file_format.before(self._position(candidate.state), text).last_move
        return self._extend(candidate, implied) if implied else []

    def _position(self, state: State) -> Position:
        return played_on(Position(self.game, state))


@kernel
def _play_move(rules: Rules, state: State, actions: Ints, after: State, before: State, mask: Mask) -> bool:
    """Whether `actions` are one whole legal move."""
    copy_row(state, after)
    for hop in range(len(actions)):
        if outcome(rules, after) != ONGOING or (hop > 0 and not move_goes_on(rules, before, after)):
            return False
        legal(rules, after, mask)
        if not mask[actions[hop]]:
            return False
        copy_row(after, before)
        play(rules, before, actions[hop], after)
    return outcome(rules, after) != ONGOING or not move_goes_on(rules, before, after)
