"""A game's sides and moves as the words of GTP."""

import re
from dataclasses import replace

from sparring.errors import UserError
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.picture import Picture
from sparring.rules.position import Position

PASS = "pass"
COLUMNS = tuple("ABCDEFGHJKLMNOPQRSTUVWXYZ")  # GTP has no column I.
VERTEX = re.compile(r"[A-Za-z][0-9]+")
MOST_OTHER_ACTIONS = 2  # Of a placing game, such as a pass and a swap.


def without_controls(line: str) -> str:
    """Tabs become spaces, and the other control characters go."""
    return re.sub(r"[\x00-\x1f\x7f]", "", line.replace("\t", " "))


def pass_in(position: Position) -> str | None:
    """The game's own name for a pass, if one is legal."""
    names = (PASS, position.game.file_format.implied_move)
    return next((move for move in position.legal_moves() if move.lower() in names), None)


def forced_pass_in(position: Position) -> str | None:
    """A pass that is the only move. Othello's engines and controllers often leave these out."""
    return pass_in(position) if len(position.legal_moves()) == 1 else None


class Notation:
    """In a placing game a move is a vertex, such as D4. In any other it is the game's own name for it."""

    def __init__(self, game: Game) -> None:
        if features := kind_of(game)._replace(has_scores=False).features:
            raise UserError(
                "GTP is only for two-player games with no chance or hidden information, "
                f"and {game.name} has {' and '.join(features)}."
            )
        self.game = game
        first, second = (side.lower() for side in game.sides)
        self.colours = ("white", "black") if first == "white" or second == "black" else ("black", "white")
        self.komi = game.komi
        self.title = _one_word(game.name).capitalize()
        self._vertices: dict[tuple[int, int], str | None] = {}
        self.axes = _axes(game) if _is_placing(game) else None
        """In a placing game, the letter of each column and the number of each row, from the top left."""

    def word(self, position: Position, move: str) -> str:
        return self._words(position)[move]

    def move(self, position: Position, text: str) -> str | None:
        """The legal move that `text` means, if there is just one."""
        words = self._words(position)
        meant = [move for move, word in words.items() if word == text]
        meant = meant or [move for move, word in words.items() if word.lower() == text.lower()]
        if not meant and not (self.axes and VERTEX.fullmatch(text)):  # The game's own j9 may be elsewhere.
            meant = self.game.moves_meant(text, list(words))
        return meant[0] if len(meant) == 1 else None

    def picture(self, position: Position) -> Picture:
        picture = self.game.draw(position.state)
        return replace(picture, column_labels=self.axes[0], row_labels=self.axes[1]) if self.axes else picture

    def _words(self, position: Position) -> dict[str, str]:
        words, taken = {}, set()
        for move, (actions, _) in position.options().items():
            vertex = self._vertex(position, actions[0]) if len(actions) == 1 else None
            words[move] = vertex if vertex and vertex not in taken else _one_word(move)
            taken.add(vertex)
        return words

    def _vertex(self, position: Position, action: int) -> str | None:
        """It is kept, since finding an action's square means drawing the board."""
        if self.axes and (position.mover, action) not in self._vertices:
            gesture, (letters, numbers) = self.game.gesture(position.state, action), self.axes
            place = None if gesture.source else gesture.target
            self._vertices[position.mover, action] = letters[place[1]] + numbers[place[0]] if place else None
        return self._vertices.get((position.mover, action))


def _one_word(name: str) -> str:
    return re.sub(r"[\s#]+", "_", name)  # A # would start a comment.


def _is_placing(game: Game) -> bool:
    """Whether there is an action for each cell, and the first moves each put something on their own cell."""
    start, cells = game.position(), game.cell_count - game.extra_cells
    if not 0 <= game.actions - cells <= MOST_OTHER_ACTIONS:
        return False
    if max(map(len, game.draw(start.state).squares)) > len(COLUMNS):
        return False
    gestures = [game.gesture(start.state, move.actions[0]) for move in start.options().values()]
    targets = [gesture.target for gesture in gestures if gesture.target]
    return 0 < len(targets) == len(set(targets)) and not any(gesture.source for gesture in gestures)


def _axes(game: Game) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """GTP's own, from the bottom left, but for a game that has a1 at the top left.

    Othello and Hex do, and their engines keep that.
    """
    picture = game.draw(game.position().state)
    numbers = tuple(str(row + 1) for row in range(len(picture.squares)))
    letters, columns = tuple(map(str.upper, picture.column_labels)), max(map(len, picture.squares))
    if tuple(picture.row_labels) == numbers and len(letters) == columns and "".join(letters).isalpha():
        return letters, numbers
    return COLUMNS[:columns], numbers[::-1]
