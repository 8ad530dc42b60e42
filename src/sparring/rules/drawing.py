"""The picture and the gestures of a game that writes none of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from string import ascii_lowercase
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from sparring.arrays import Cells, State
from sparring.rules.batch import status, step, view
from sparring.rules.chance import by_chance
from sparring.rules.fixed_view import FixedView
from sparring.rules.gestures import changes_between, gesture_for
from sparring.rules.kinds import kind_of
from sparring.rules.layout import Grid
from sparring.rules.picture import CHESS_PIECES, Gesture, Picture, Place, Square, Stroke

if TYPE_CHECKING:
    from sparring.rules.contract import Game

Key = TypeVar("Key", bound=Hashable)

MOST_MOVES_READ = 1500
MOST_NUMBERED_SQUARES = 36
"""On a larger board, coordinates are easier to read than each square's number."""
EDGE = 0.85
"""How far outside the outer squares' centres a side's edge runs."""


class Drawing:
    def __init__(self, game: "Game") -> None:
        self.game = game
        self._last_drawn: tuple[bytes, list[list[Square]]] = (b"", [])

    def picture(self, state: State) -> Picture:
        (cells,), _, (mover,) = view(self.game, state[None])
        if self.game.hidden:
            return self.game.draw_view(cells, int(mover))
        return self._captioned(self._view.board(state), cells, mover)

    def view(self, cells: Cells, viewer: int) -> Picture:
        return self._captioned(self._view.fixed(cells, np.array(viewer)), cells, viewer)

    def gesture(self, state: State, action: int) -> Gesture:
        """It compares the game's own pictures, so it suits a game that writes `draw` too."""
        if by_chance(self.game, state[None])[0]:
            return Gesture()
        if self.game.hidden:  # What the action would change is itself a secret.
            mover = int(status(self.game, state[None]).movers[0])
            return self._cell_of(action, mover) if self._view_is_the_board else Gesture()
        drawn, before = self._last_drawn
        if drawn != state.tobytes():  # A position's actions are asked for one after another.
            before = self.game.draw(state.copy()).squares
            self._last_drawn = (state.tobytes(), before)
        after = step(self.game, state[None], np.array([action]))[0][0]
        return self._gesture(state, action, before, self.game.draw(after).squares)

    def _gesture(
        self, state: State, action: int, before: list[list[Square]], after: list[list[Square]]
    ) -> Gesture:
        mover, changes = int(status(self.game, state[None]).movers[0]), changes_between(before, after)
        gesture, squares = gesture_for(changes, mover), len(self._places)
        if not kind_of(
            self.game
        ).is_classic:  # A number that changes is often a tally, and no place to click.
            moves_pieces = any(square.owner is not None for pair in changes.values() for square in pair)
            own_cell = self._cell_of(action, mover)
            is_drawn = own_cell.target in changes or (own_cell.target and self._is_the_board(before))
            return own_cell if is_drawn else gesture if moves_pieces else Gesture()
        if gesture.target is None and action < squares and self.game.actions < 2 * squares:
            # Action i may be the mover's cell i, as in sowing.
            row, column = place = self._places[self._view.cell_for(mover, action)]
            if place in changes or (
                self.game.actions >= squares and row < len(before) and column < len(before[row])
            ):
                return Gesture(place)
        return gesture

    def _cell_of(self, action: int, mover: int) -> Gesture:
        is_cell = action < len(self._places) and self._view.acts_on_cells[mover]
        return Gesture(self._places[self._view.cell_for(mover, action)] if is_cell else None)

    def _is_the_board(self, squares: list[list[Square]]) -> bool:
        return (len(squares), len(squares[0])) == tuple(self.game.board)

    @cached_property
    def _view_is_the_board(self) -> bool:
        return self._is_the_board(self.picture(self.game.position().roll(0).state).squares)

    def _captioned(self, board: Cells, cells: Cells, viewer: int) -> Picture:
        """Beyond classic games, the extra cells may hold the dice or a hand, so they are shown too."""
        game, notes = self.game, [self._frame.caption]
        if not kind_of(game).is_classic:
            drawn_for = viewer if game.hidden or self._view.is_unchanged else 0
            if game.players > 1 and (game.hidden or not self._view.owners):
                notes.append(f"As {game.sides[drawn_for]} sees it.")
            if game.extra_cells:
                whose = f" of {game.sides[viewer]}" if game.players > 1 else ""
                notes.append(f"Extra cells{whose}: {', '.join(map(str, cells[len(board) :]))}.")
        squares = self._squares(board, self._faces)
        return replace(self._frame, squares=squares, caption=" ".join(filter(None, notes)))

    def _squares(self, board: Cells, faces: list[list[list[Square]]]) -> list[list[Square]]:
        contents = [*board.tolist(), 0]  # A grid has -1 where there is no cell.
        return [
            [face[contents[cell]] for face, cell in zip(row, cells, strict=True)]
            for row, cells in zip(faces, self.game.layout.grid, strict=True)
        ]

    @cached_property
    def _view(self) -> FixedView:
        return FixedView(self.game)

    @cached_property
    def _places(self) -> dict[int, Place]:
        grid = self.game.layout.grid
        return {cell: (r, c) for r, row in enumerate(grid) for c, cell in enumerate(row) if cell >= 0}

    @cached_property
    def _contents(self) -> list[Square]:
        """How each content looks. Without names, a side's kinds of piece are numbered if it has several."""
        owners, names = self._view.owners, self.game.cell_names
        looks = []
        for content in range(self._view.kinds):
            owner = owners.get(content)
            if names:
                name = names[content]
                looks.append(Square(owner, text=_glyph(name, names), name=name if len(name) > 2 else ""))
            elif owner is None:
                looks.append(Square(text="" if content == self._view.empty else str(content)))
            else:
                kinds = sorted(other for other in owners if owners[other] == owner)
                looks.append(Square(owner, text=str(1 + kinds.index(content)) if len(kinds) > 1 else ""))
        return looks

    @cached_property
    def _faces(self) -> list[list[list[Square]]]:
        """For each row and column, the square with each content."""
        grounds = {ground for row in self._frame.squares for ground in row}
        filled = {g: [replace(each, label=g.label, dark=g.dark) for each in self._contents] for g in grounds}
        return [
            [filled[ground] if cell >= 0 else [ground] for ground, cell in zip(row, cells, strict=True)]
            for row, cells in zip(self._frame.squares, self.game.layout.grid, strict=True)
        ]

    @cached_property
    def _frame(self) -> Picture:
        """The picture of the board with nothing on it."""
        game, grid, (rows, columns) = self.game, self.game.layout.grid, self.game.board
        moves = self._sample_moves()
        column_labels, row_labels, labels = self._labels(moves)
        first_rows = [gesture.target[0] for _, gesture in moves[:1] if gesture.target]
        drops = column_labels and not row_labels and first_rows == [rows - 1]
        style = game.board_style or ("holes" if drops else "plain")

        def ground(row: int, column: int) -> Square:
            if style == "chequered":
                return Square(label=labels.get((row, column), ""), dark=(rows - row + column) % 2 == 1)
            return Square(label=labels.get((row, column), ""), dark=grid[row][column] < 0)

        strokes, caption = [*(_lines_between(grid) if style == "points" else ())], ""
        if game.board_edges:
            strokes += _edges(rows, columns, *game.board_edges)
            down, across = (game.sides[side] for side in game.board_edges)
            caption = f"{down}: top and bottom. {across}: left and right."
        squares = [[ground(row, column) for column in range(columns)] for row in range(rows)]
        return Picture(squares, style, column_labels, row_labels, caption, game.board_regions, tuple(strokes))

    def _sample_moves(self) -> list[tuple[str, Gesture]]:
        """The name and gesture of each action with a target that each side played in random games."""
        steps, moves = self._view.steps, []
        faces = [
            [self._contents if cell >= 0 else [Square()] for cell in row] for row in self.game.layout.grid
        ]
        own = np.flatnonzero(steps.chosen)
        firsts = own[
            np.unique((self.game.players * steps.actions + steps.movers[0])[own], return_index=True)[1]
        ]
        for index in np.sort(firsts)[:MOST_MOVES_READ]:
            (state, after), action = steps.states[:, index], int(steps.actions[index])
            if self.game.hidden:
                gesture = self._cell_of(action, int(steps.movers[0, index]))
            else:
                pictures = (self._squares(self._view.board(each), faces) for each in (state, after))
                gesture = self._gesture(state, action, *pictures)
            if gesture.target:
                moves.append((self.game.action_name(state.copy(), action), gesture))
        return moves

    def _labels(
        self, moves: list[tuple[str, Gesture]]
    ) -> tuple[tuple[str, ...], tuple[str, ...], dict[Place, str]]:
        """Labels for the columns, the rows or the squares, from which the names of moves can be read."""
        rows, columns = self.game.board
        named = [each for name, gesture in moves for each in _coordinates(name, gesture)]
        letters = _agreed((column, letter) for (_, column), letter, _ in named)
        numbers = _agreed((row, number) for (row, _), _, number in named)
        if len(set(letters.values())) == columns and len(set(numbers.values())) == rows:
            return (
                tuple(map(letters.__getitem__, range(columns))),
                tuple(map(numbers.__getitem__, range(rows))),
                {},
            )
        numbered = all(name.isdigit() for name, _ in moves)
        placed = [(gesture.target, name) for name, gesture in moves if gesture.target and not gesture.source]
        if len(placed) == len(moves) > 0:
            by_column = _agreed((column, name) for (_, column), name in placed)
            choices = (
                len({name for _, name in placed}) if kind_of(self.game).has_chance else self.game.actions
            )
            if rows > 1 and len(set(by_column.values())) == columns == choices:
                return tuple(map(by_column.__getitem__, range(columns))), (), {}
            if not (numbered and len(self._places) > MOST_NUMBERED_SQUARES) and (by_place := _agreed(placed)):
                return (), (), by_place
        if numbered and self._view.owners and columns <= len(ascii_lowercase):
            return tuple(ascii_lowercase[:columns]), tuple(str(rows - row) for row in range(rows)), {}
        return (), (), {}


def _coordinates(name: str, gesture: Gesture) -> Iterator[tuple[Place, str, str]]:
    """The gesture's squares, with the letter and the number that a name such as a2-b3 gives to each."""
    found = re.findall(r"([A-Za-z])(\d+)", name)
    places = [place for place in (gesture.source, gesture.target) if place]
    if len(found) == len(places):
        yield from ((place, letter, number) for place, (letter, number) in zip(places, found, strict=True))


def _agreed(pairs: Iterable[tuple[Key, str]]) -> dict[Key, str]:
    """Each key's label, if nearly all the pairs agree; otherwise nothing."""
    votes: dict[Key, Counter[str]] = defaultdict(Counter)
    for key, label in pairs:
        votes[key][label] += 1
    agreeing = sum(max(counts.values()) for counts in votes.values())
    if agreeing < 0.9 * sum(counts.total() for counts in votes.values()):
        return {}
    return {key: counts.most_common(1)[0][0] for key, counts in votes.items()}


def _glyph(name: str, names: Iterable[str]) -> str:
    """A chess piece's own, or else as little of the name as tells it from the others."""
    if len(name) <= 2:
        return name
    shares_initial = any(other != name and other[:1].lower() == name[0].lower() for other in names)
    return CHESS_PIECES.get(name.lower()) or name[: 1 + shares_initial].upper()


def _lines_between(grid: Grid) -> Iterator[Stroke]:
    """From each point to the next in its row and in its column, but for lines that would cross in a gap."""
    used = np.argwhere(np.array(grid) >= 0).tolist()
    pairs = [(a, b) for a, b in pairwise(used) if a[0] == b[0]]
    pairs += [(a, b) for a, b in pairwise(sorted(used, key=lambda place: place[::-1])) if a[1] == b[1]]
    spans = [[(r, c) for r in range(a[0], b[0] + 1) for c in range(a[1], b[1] + 1)] for a, b in pairs]
    passes = Counter(place for span in spans for place in span[1:-1])
    return (Stroke(span[0], span[-1]) for span in spans if all(passes[place] < 2 for place in span[1:-1]))


def _edges(rows: int, columns: int, top_and_bottom: int, left_and_right: int) -> list[Stroke]:
    return [
        *(Stroke((row, 0), (row, columns - 1), top_and_bottom) for row in (-EDGE, rows - 1 + EDGE)),
        *(Stroke((0, column), (rows - 1, column), left_and_right) for column in (-EDGE, columns - 1 + EDGE)),
    ]
