"""The game contract: rules written once, for one position, which the library compiles and batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from sparring.arrays import Cells, Doubles, Ints, Mask, State, States
from sparring.cancelling import current_scope
from sparring.compiled.jit import kernel
from sparring.errors import UserError
from sparring.public import type_checked
from sparring.rules.calls import Rules
from sparring.rules.endgames import Endgames
from sparring.rules.file_format import FileFormat
from sparring.rules.kinds import ORDINALS, Kind
from sparring.rules.layout import Grid, Layout, Symmetry, derived_patterns, full_grid
from sparring.rules.picture import Gesture, Picture, Style
from sparring.rules.position import Position

if TYPE_CHECKING:
    from sparring.rules.compiling import CompiledRules
    from sparring.rules.drawing import Drawing


@dataclass(frozen=True)
class PieceView:
    """Another way to show a game to a network, with one output for each piece and direction."""

    layout: Layout
    outputs: int
    observe: Callable[[States], tuple[Cells, Ints]]
    """Gives the cells, and for each action its output (positions, actions). Only legal actions' count."""


class Game(ABC):
    """The rules of a game. Subclass it to add a game.

    The rules work on a state, which is a fixed-length row of integers that holds the whole position. The
    static methods are compiled by Numba, and the rest run as plain Python.
    """

    name: str
    """Up to 64 letters, digits, `-` or `_`."""
    players: int = 2
    """From 1 to 6. They are numbered from 0."""
    board: tuple[int, int]
    """The board's numbers of rows and columns."""
    actions: int
    """How many different actions there are. They are numbered from 0."""
    cell_kinds: int | Sequence[int] = 3
    """How many contents a cell can have, or a count for each cell. By default 0 is empty, 1 the mover's piece
    and 2 the other's."""
    score_range: tuple[float, float] = (-1, 1)
    """The least and the most that `scores` gives."""
    hidden: bool = False
    """True when `observe` shows only what the mover knows. No player or method then sees more."""
    extra_cells: int = 0
    """How many cells follow the board's, for facts that belong to no square."""
    cell_values: tuple[float, ...] = ()
    """A number for each content of a cell, which the `mlp` network reads in place of a one-hot input."""
    cell_names: Sequence[str] = ()
    """For pictures: a name or a glyph for each of the cell_kinds."""
    board_style: Style | None = None
    """For pictures: how the board is drawn, such as "chequered" or "hexagons"."""
    board_regions: tuple[int, int] | None = None
    """For pictures: the rows and columns of the blocks that the board is divided into."""
    board_edges: tuple[int, int] | None = None
    """For pictures: the player who owns the top and bottom edges, and the one who owns the left and right."""
    repetitions_to_draw: int = 0
    """With 3, a game is drawn when a position occurs for the third time. 0 means no such rule. Training and
    search ignore it."""
    merges_moves: bool = False
    """True when a move's actions may be played in several orders. Moves that end in the same state then count
    as one, and `move_name` must give them the same name."""
    komi: float | None = None
    """For GTP: the points that the rules add to the second player's score, as in Go."""
    piece_view: PieceView | None = None
    endgames: Endgames | None = None
    training_defaults: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each method, the settings that suit this game better than the method's own."""

    @abstractmethod
    def start(self) -> Sequence[int]:
        """The state in which every game begins."""

    @staticmethod
    @abstractmethod
    def mover(state: State) -> int:
        """The player to move, who may be the same as before. Where chance decides, the one who rolls."""

    @staticmethod
    @abstractmethod
    def outcome(state: State) -> int:
        """`ONGOING` if the game is not over, and otherwise the winner's number or `DRAW`."""

    @staticmethod
    @abstractmethod
    def legal(state: State, mask: Mask) -> None:
        """Set `mask[action]` for each legal action of an unfinished game. It starts all false."""

    @staticmethod
    @abstractmethod
    def play(state: State, action: int, after: State) -> None:
        """Turn `after`, which starts as a copy of `state`, into the next state."""

    @staticmethod
    @abstractmethod
    def observe(state: State, cells: Cells) -> None:
        """Write what the network sees into `cells`: the board, from either side. It starts all 0."""

    @staticmethod  # noqa: B027 (most games have none)
    def chances(state: State, weights: Doubles) -> None:
        """Where dice or cards decide, give each action a weight, and `play` applies the one that is drawn.
        Where a player chooses, leave `weights` all 0, as it starts."""

    @staticmethod  # noqa: B027 (most games have none)
    def scores(state: State, scores: Doubles) -> None:
        """Write what a finished game pays each player into `scores`, which starts all 0. Without this method
        the winner gets 1 and the others -1, and a draw pays 0."""

    @staticmethod
    @kernel
    def mid_turn(state: State) -> bool:
        """Whether the last action left a move unfinished, as in a multi-jump."""
        return False

    @staticmethod
    @kernel
    def unsettled(state: State) -> bool:
        """Whether alpha-beta should search on past its depth limit, as when a capture is due."""
        return False

    @staticmethod
    @kernel
    def heuristic(state: State) -> float:
        """A rough value for the mover, within +-100,000, for alpha-beta and the solver. Learners never see
        it."""
        return 0.0

    @cached_property
    def sides(self) -> Sequence[str]:
        """A name for each player, such as `sides = ("X", "O")`."""
        return tuple(map(str.title, ORDINALS[: self.players]))

    def grid(self) -> Grid:
        """The number of the cell at each row and column, or -1 for a square that is never used."""
        return full_grid(*self.board)

    def patterns(self) -> Sequence[Sequence[int]]:
        """Small groups of cells, such as lines, for the pattern network. By default sparring picks."""
        return ()

    def symmetries(self) -> Sequence[Symmetry]:
        """The turns and flips that leave the game the same. Without this method, testing finds them."""
        return ()

    def outside_solver(self) -> Callable[[States], Ints] | None:
        """A specialised exact solver, where one is installed. Only judges use it, never learners.

        For each unfinished state it gives the mover's score: 0 for a draw, and otherwise +-(1000 - n),
        where n is the number of turns left under best play.
        """
        return None

    def action_name(self, state: State, action: int) -> str:
        """The action's name, with no space or comma. By default it is the action's number plus 1."""
        return str(action + 1)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        """The name of a whole move from `state`. Games with `mid_turn` override this."""
        return self.action_name(state, actions[0])

    def moves_meant(self, text: str, legal_moves: Sequence[str]) -> list[str]:
        """The legal moves that `text` could mean, where it is none of them to the letter."""
        return [move for move in legal_moves if move.lower() == text.strip().lower()]

    def read_position(self, text: str) -> tuple[Sequence[int], list[str]]:
        """Split a position's text into the state that it starts from and the moves that follow."""
        return self.start_state, text.replace(",", " ").split()

    def write_position(self, start: State, moves: Sequence[str]) -> str:
        """The text for a starting state and the moves after it, which `read_position` reads back."""
        return " ".join(moves)

    @property
    def file_format(self) -> FileFormat:
        return FileFormat(self)

    def repetition_key(self, state: State) -> Hashable:
        """What must be equal for a position to count as repeated."""
        return state.tobytes()

    def draw(self, state: State) -> Picture:
        """The picture of a state. By default it shows the cells from the first player's side."""
        return self._drawing.picture(state)

    def draw_view(self, cells: Cells, viewer: int) -> Picture:
        """In a hidden game, the picture of the `cells` that `observe` wrote for the player `viewer`. It is
        shown in place of `draw`'s until the game is over."""
        return self._drawing.view(cells, viewer)

    def is_public(self, state: State, action: int) -> bool:
        """In a hidden game, whether every player sees this action, as with a bet. A person who plays is told
        of no other action of an opponent or of chance until the game is over."""
        return False

    def gesture(self, state: State, action: int) -> Gesture:
        """Where to click for a legal action. By default, on the squares that it changes in the picture."""
        return self._drawing.gesture(state, action)

    @type_checked
    def position(self, text: str = "") -> Position:
        """The position that `text` describes, such as "4453" in Connect 4. Empty text gives the start."""
        start, moves = self.read_position(text)
        if np.shape(start) != (size := len(self.start_state),):
            raise UserError(f"read_position({text!r}) must give a state of {size} numbers, as start() does.")
        position = Position(self, np.array(start, dtype=np.int64))
        for move in moves:
            position = self.file_format.before(position, move).play(move)
        return position

    @property
    def rules(self) -> Rules:
        """The compiled rules, as kernels take them. They are good only for the work in hand: keep no copy."""
        return Rules._make((*self._compiled.fields, current_scope().address))

    @cached_property
    def _kind(self) -> Kind:
        has_chance, has_scores = self.chances is not Game.chances, self.scores is not Game.scores
        lowest, highest = map(float, self.score_range if has_scores else (-1, 1))
        return Kind(int(self.players), has_chance, has_scores, bool(self.hidden), lowest, highest)

    @cached_property
    def _compiled(self) -> "CompiledRules":
        from sparring.rules.compiling import CompiledRules  # Here, so that no kernel's cache key holds it.

        return CompiledRules(self)

    @cached_property
    def _drawing(self) -> "Drawing":
        from sparring.rules.drawing import Drawing

        return Drawing(self)

    @cached_property
    def start_state(self) -> tuple[int, ...]:
        """What `start` gave when first asked. Arrays of states are sized by it."""
        return tuple(map(int, self.start()))

    @cached_property
    def layout(self) -> Layout:
        grid = self.grid()
        count = sum(cell >= 0 for row in grid for cell in row) + self.extra_cells
        kinds = tuple(np.broadcast_to(self.cell_kinds, count).tolist())
        patterns = tuple(tuple(map(int, pattern)) for pattern in self.patterns())
        return Layout(kinds, grid, patterns or derived_patterns(grid, kinds), self.cell_values)

    @cached_property
    def cell_count(self) -> int:
        return len(self.layout.kinds)

    @cached_property
    def symmetry_tables(self) -> tuple[Ints, Ints]:
        """Two arrays with a row for each symmetry: how it reorders the cells, and how it reorders the
        actions.

        The first row changes nothing. Unless the game declares its symmetries, the first use searches for
        them, which plays many games.
        """
        from sparring.rules.symmetries import find_symmetries, symmetry_tables

        declares = type(self).symmetries is not Game.symmetries
        return symmetry_tables(self, self.symmetries() if declares else find_symmetries(self))

    def __getstate__(self) -> dict[str, Any]:
        """Addresses mean nothing in another process."""
        return {name: value for name, value in vars(self).items() if name not in ("_compiled", "_drawing")}

    def __repr__(self) -> str:
        return f"<game {self.name}>"
