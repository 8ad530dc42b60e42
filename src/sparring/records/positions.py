"""Files of positions, one a line: bare, with an exact score (Pons' format), or with each action's value."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Mask, States
from sparring.errors import UserError
from sparring.records.text import read_text
from sparring.rules.batch import status, step, view
from sparring.rules.contract import Game
from sparring.rules.position import Position

MOST_BYTES = 32 * 2**20
LONGEST_LINE = 20_000
MOST_HEADINGS = 5
UNKNOWN = -2  # In place of a value of 1, 0 or -1; also the value of an illegal action.

Values = NDArray[np.int8]

_SEPARATORS = ",;|\"' \t"
_LETTERS = np.full(128, UNKNOWN, np.int8)
_LETTERS[list(b"WDL")] = 1, 0, -1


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


def read_positions(path: str | PathLike[str], game: Game) -> PositionFile:
    """Every position in a file. A bad line is an error that names it."""
    lines: list[int] = []
    texts: list[str] = []
    headings: list[str] = []
    for number, line in enumerate(read_text(path, MOST_BYTES).split("\n"), 1):
        if len(line) > LONGEST_LINE:
            raise UserError(f"{path}, line {number}: it is over the limit of {LONGEST_LINE:,} characters.")
        if text := " ".join(line.partition("#")[0].split()).strip(_SEPARATORS):
            if not texts and len(headings) < MOST_HEADINGS and _is_heading(text, game):
                headings.append(text)
            else:
                lines.append(number)
                texts.append(text)
    if not texts:
        raise UserError(f"There are no positions of {game.name} in {path}.")
    try:
        texts, values, action_values = _without_labels(texts, game)
        states = _states_of(texts, game)
        masks = view(game, states).masks
        _refuse(~masks.any(axis=1), "the game is over, so there is no move to grade.")
        labelled = action_values != UNKNOWN
        _refuse(
            labelled.any(axis=1) & (labelled != masks).any(axis=1), "dots must mark just the illegal moves."
        )
    except _BadRow as error:
        raise UserError(f"{path}, line {lines[error.args[0]]}: {error.args[1]}") from None
    return PositionFile(texts, lines, states, values, action_values, headings)


class _BadRow(Exception):
    """A row, and what is wrong with it."""


def _refuse(bad: Mask | np.bool_, why: str) -> None:
    if bad.any():
        raise _BadRow(int(bad.argmax()), why)


def _is_heading(text: str, game: Game) -> bool:
    """A title or column names: it starts with a word, and is no position, with a label or without."""
    if not re.match(r"\W*[^\W\d_]{2}", text) or re.fullmatch(r"(\w+\W+)?([WDL.]+|[0-9]+)", text):
        return False
    try:
        game.position(text)
    except UserError:
        return True
    return False


def _without_labels(rows: list[str], game: Game) -> tuple[list[str], Values, Values]:
    start = game.position()
    # Where spaces part the moves, a number at the end of a line is a move and never a score.
    one_word = " " not in game.write_position(start.state, start.legal_moves()[:1] * 2)
    split = [re.sub(f"[{_SEPARATORS}]+", " ", row).split() for row in rows]
    scored = one_word and any(len(words) == 2 and len(words[0]) > 1 for words in split)
    scored = scored or (one_word and all(len(words) == 2 for words in split))
    texts, values, letters = [], np.full(len(rows), UNKNOWN, np.int8), []
    for row, (text, words) in enumerate(zip(rows, split, strict=True)):
        label, by_move = words[-1].upper().replace("\N{MINUS SIGN}", "-"), "." * game.actions
        if len(label) > 1 and not label.strip("WDL.") and label.strip("."):
            if len(label) != game.actions:
                raise _BadRow(row, f"{label} has {len(label)} values, but {game.name} needs {game.actions}.")
            by_move = label
        elif scored and len(words) == 2 and re.fullmatch(r"[-+]?[0-9]{1,4}(\.0*)?", label):
            values[row] = np.sign(float(label))
        else:
            label = ""
        if one_word and len(moves := words[:-1] if label else words) > 1 and max(map(len, moves)) > 1:
            raise _BadRow(row, f"{text!r} is ambiguous. Write the moves as one word, then one value at most.")
        letters.append(by_move)
        texts.append(text[: len(text) - len(label)].strip(_SEPARATORS))
    action_values = _LETTERS[np.frombuffer("".join(letters).encode(), np.uint8)].reshape(len(rows), -1)
    return texts, np.maximum(values, action_values.max(axis=1)), action_values


def _states_of(texts: list[str], game: Game) -> States:
    """All positions advance together. A move is guessed from its name; `Position` settles the misses."""
    starts, moves = [], []
    for row, text in enumerate(texts):
        try:
            start, played = game.read_position(text)
        except UserError as error:
            raise _BadRow(row, str(error)) from None
        starts.append(start)
        moves.append(played)
    states, lengths = np.array(starts, np.int64), np.array([len(played) for played in moves])
    action_of: dict[str, int] = {}
    for made in range(lengths.max()):
        rows = np.flatnonzero(lengths > made)
        before, names = states[rows], [moves[row][made] for row in rows.tolist()]
        actions = np.array([action_of.get(name, -1) for name in names])
        good = (actions >= 0) & view(game, before).masks[np.arange(len(rows)), actions]
        if type(game).action_name is not Game.action_name:  # Then a name may depend on the state.
            for index in np.flatnonzero(good).tolist():
                good[index] = game.move_name(before[index], (int(actions[index]),)) == names[index]
        states[rows[good]] = step(game, before[good], actions[good])[0]
        good &= ~status(game, states[rows]).mid_turn
        missed = np.flatnonzero(~good)
        _, firsts, copies = np.unique(
            [before[index].tobytes().hex() + names[index] for index in missed], True, True
        )
        for index in np.sort(missed[firsts]).tolist():
            position = Position(game, before[index])
            try:
                after = position.play(names[index])
            except UserError:
                raise _BadRow(rows[index], _why_not(texts[rows[index]], game)) from None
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
