"""Files of positions: reading their lines as states, with the values that they give."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Mask, States
from sparring.errors import UserError
from sparring.files import PathName
from sparring.records.labels import BadLine, lines_in
from sparring.records.text import read_text
from sparring.rules.batch import status, step, view
from sparring.rules.contract import Game
from sparring.rules.file_format import Labelled
from sparring.rules.position import Position

MOST_BYTES = 32 * 2**20
UNKNOWN = -2  # In place of a value of 1, 0 or -1; also the value of an illegal action.

Values = NDArray[np.int8]


@dataclass(frozen=True)
class PositionFile:
    texts: list[str]
    lines: list[int]
    states: States
    values: Values
    """(positions,): what the file says that each is worth to its mover."""
    action_values: Values
    """(positions, actions)."""
    headings: list[str]
    """The lines of words on top, which were passed over."""


def read_positions(path: PathName, game: Game) -> PositionFile:
    """Every position in a file. A bad line is an error that names it."""
    return parse_positions(read_text(path, MOST_BYTES), game, str(path))


def parse_positions(text: str, game: Game, source: str) -> PositionFile:
    try:
        lines, headings = lines_in(text, game)
        if not lines:
            raise UserError(f"There are no positions of {game.name} in it.")
        states = _states_of(lines, game)
        values, action_values = _values_of(lines, view(game, states).masks)
    except BadLine as error:
        is_games = '[Event "' in text or "GM[" in text
        advice = " This looks like a file of games, which `sparring analyse` reads." if is_games else ""
        raise UserError(f"{source}, line {error.args[0]}: {error.args[1]}{advice}") from None
    except UserError as error:
        raise UserError(f"Cannot read {source}. {error}") from None
    texts, numbers = [entry.text for entry in lines], [entry.line for entry in lines]
    return PositionFile(texts, numbers, states, values, action_values, headings)


def _values_of(lines: list[Labelled], masks: Mask) -> tuple[Values, Values]:
    def refuse(bad: Mask | np.bool_, why: str) -> None:
        if bad.any():
            raise BadLine(lines[bad.argmax()].line, why)

    refuse(~masks.any(axis=1), "the game is over, so there is no move to make.")
    values = np.array([_value_of(entry.score) for entry in lines], np.int8)
    action_values = np.full(masks.shape, UNKNOWN, np.int8)
    for row, entry in enumerate(lines):
        for action, score in entry.action_scores.items():
            action_values[row, action] = _value_of(score)
    given, by_letters = action_values != UNKNOWN, np.array([entry.by_letters for entry in lines])
    refuse(by_letters & (given != masks).any(axis=1), "dots must mark just the illegal moves.")
    refuse((given & ~masks).any(axis=1), "it gives a value to an illegal move.")
    best = np.where((given == masks).all(axis=1), action_values.max(axis=1), values)
    refuse((values != UNKNOWN) & (values != best), "its score is not that of its best move.")
    return best, action_values


def _value_of(score: float | None) -> int:
    return UNKNOWN if score is None else (score > 0) - (score < 0)


def _states_of(lines: list[Labelled], game: Game) -> States:
    """All positions advance together. A move is guessed from its name; `Position` settles the misses."""
    starts, moves = [], []
    for entry in lines:
        try:
            start, played = game.read_position(entry.text)
        except UserError as error:
            raise BadLine(entry.line, str(error)) from None
        starts.append(start)
        moves.append(played)
    states, lengths = np.array(starts, np.int64), np.array([len(played) for played in moves])
    action_of: dict[str, int] = {}
    has_own_names = (type(game).action_name, type(game).move_name) != (Game.action_name, Game.move_name)
    for made in range(lengths.max()):
        rows = np.flatnonzero(lengths > made)
        before, names = states[rows], [moves[row][made] for row in rows.tolist()]
        actions = np.array([action_of.get(name, -1) for name in names])
        good = (actions >= 0) & view(game, before).masks[np.arange(len(rows)), actions]
        if has_own_names:  # They may depend on the state.
            for index in np.flatnonzero(good).tolist():
                good[index] = game.move_name(before[index], (int(actions[index]),)) == names[index]
        states[rows[good]] = step(game, before[good], actions[good])[0]
        good &= ~status(game, states[rows]).mid_turn
        missed = np.flatnonzero(~good)
        _, firsts, copies = np.unique(
            [before[index].tobytes().hex() + names[index] for index in missed], True, True
        )
        for index in np.sort(missed[firsts]).tolist():
            position = game.file_format.before(Position(game, before[index]), names[index])
            try:
                after = position.play(names[index])
            except UserError:
                entry = lines[rows[index]]
                raise BadLine(entry.line, _why_not(entry.text, game)) from None
            states[rows[index]] = after.state
            action_of[names[index]] = position.options()[str(after.last_move)].actions[0]
        states[rows[missed]] = states[rows[missed[firsts]]][copies]
    return states


def _why_not(text: str, game: Game) -> str:
    """The error as it reads with the moves before it."""
    try:
        game.position(text)
    except UserError as error:
        return str(error)
    return f"{text!r} is not a position."
