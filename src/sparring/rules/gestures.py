"""Where on a picture an action happens, told from what it changes there."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import State
from sparring.rules.batch import status, step
from sparring.rules.chance import by_chance
from sparring.rules.picture import Gesture, Picture, Place, Square
from sparring.rules.position import Move, Position
from sparring.rules.results import ONGOING

if TYPE_CHECKING:
    from sparring.rules.contract import Game

Changes = dict[Place, tuple[Square, Square]]


def shown_picture(game: "Game", state: State) -> Picture:
    """What a person may see. Until a hidden game is over, that is only the mover's view."""
    is_secret = game.hidden and status(game, state[None]).outcomes[0] == ONGOING
    return game._drawing.picture(state) if is_secret else game.draw(state)


def shown_gesture(game: "Game", state: State, action: int) -> Gesture:
    """Where to click on `shown_picture`. A game's own `gesture` is never asked about a move of chance."""
    if by_chance(game, state[None])[0]:
        return Gesture()
    return game._drawing.gesture(state, action) if game.hidden else game.gesture(state, action)


def changes_between(before: list[list[Square]], after: list[list[Square]]) -> Changes:
    """What the squares were and are, where a piece or a text differs."""
    return {
        (row, column): (was, now)
        for row, (old, new) in enumerate(zip(before, after, strict=False))
        if old != new
        for column, (was, now) in enumerate(zip(old, new, strict=False))
        if (was.owner, was.crowned, was.text) != (now.owner, now.crowned, now.text)
    }


def gesture_for(changes: Changes, mover: int) -> Gesture:
    """A piece that moves or is placed, or else the one square that changes. It has no target if unclear."""
    left = [place for place, (was, now) in changes.items() if was.owner == mover != now.owner]
    came = [place for place, (_, now) in changes.items() if now.owner == mover]
    if len(came) > 1:  # The others were turned over.
        came = [place for place in came if changes[place][0].owner is None]
    if len(came) == 1 and len(left) <= 1:
        return Gesture(came[0], *left)
    # A mark that only fades, as a ko's does, is not what the action is about.
    lasting = [place for place, (was, now) in changes.items() if now.text or was.owner != now.owner]
    return Gesture(lasting[0] if len(lasting) == 1 else None)


def moves_by_squares(position: Position, options: Mapping[str, Move]) -> dict[str, str]:
    """Each legal move's squares under the picture's own labels, as in a2b3, if no other move has the same."""
    picture = shown_picture(position.game, position.state)
    labels = {
        (row, column): letter.lower() + number
        for row, number in enumerate(picture.row_labels)
        for column, letter in enumerate(picture.column_labels)
        if letter.isalpha() and number.isdigit()
    }
    moves: dict[str, list[str]] = {}
    for name, move in options.items() if labels else ():
        squares = "".join(labels.get(place, "") for place in squares_touched(position, move.actions))
        moves.setdefault(squares, []).append(name)
    return {squares: names[0] for squares, names in moves.items() if squares and len(names) == 1}


def squares_touched(position: Position, actions: tuple[int, ...]) -> Iterator[Place]:
    """The squares that a whole move touches, in order."""
    game, state = position.game, position.state
    for count, action in enumerate(actions):
        gesture = shown_gesture(game, state, action)
        yield from filter(None, (None if count else gesture.source, gesture.target))
        state = step(game, state[None], np.array([action]))[0][0]
