"""Finding a game's symmetries by testing its rules.

Each flip or turn of the grid is tried by playing seeded random games in step with their images. A false
symmetry would spoil training and a missed one only slows it, so whatever is in doubt is left out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Cells, Ints, Mask, States
from sparring.compiled.failures import RuleError
from sparring.rules.batch import final_scores, random_actions, random_walk, starts, step, view
from sparring.rules.chance import probabilities
from sparring.rules.compiling import compiled_rules
from sparring.rules.kinds import kind_of
from sparring.rules.layout import Grid, Symmetry
from sparring.rules.results import DRAW, ONGOING

if TYPE_CHECKING:
    from sparring.rules.contract import Game

# Work is counted in numbers read or written, and never timed, so that every machine finds the same.
WORK = 20_000_000
"""What the test of one symmetry aims to spend."""
MOST_WORK = 5 * WORK
WORK_A_CALL, WORK_A_STEP = 200, 20_000
WORK_A_PYTHON_CALL = 2000
FIRST_GAMES = 32
FEWEST_WINS = 16
"""With fewer, the test says too little about how the game is won."""
TAKE_BACK = 0.75
"""How often a game's last action is taken back, so that one game tries several endings."""
MOST_UNKNOWN = 0.001
"""The share of positions that may have a legal action whose image was never learned."""
MIXER = 0x2545F4914F6CDD1D


def symmetry_tables(game: "Game", symmetries: Sequence[Symmetry]) -> tuple[Ints, Ints]:
    """The orders of cells and the orders of actions, a row for each symmetry, after the identity's."""
    cells, actions = zip(Symmetry(range(game.cell_count), range(game.actions)), *symmetries, strict=True)
    return np.array(cells, dtype=np.int64), np.array(actions, dtype=np.int64)


def find_symmetries(game: "Game") -> list[Symmetry]:
    """Those that hold in every game tried, other than the identity. With it they form a group."""
    squares = game.cell_count - game.extra_cells
    identity = Symmetry(tuple(range(game.cell_count)), tuple(range(game.actions)))
    group = {identity.cells[:squares]: identity}
    for order in grid_orders(game.layout.grid):
        if order not in group and (found := _tested(game, np.array(order))):
            group[order] = found
            while missing := _products(group, squares):
                group |= missing
    return list(group.values())[1:]


def grid_orders(grid: Grid) -> list[tuple[int, ...]]:
    """The orders of cells under each flip and turn that keeps the grid's shape, as squares or as hexagons."""
    cells = np.array(grid)
    places = np.argwhere(cells >= 0)[cells[cells >= 0].argsort()]
    cell_at = {tuple(place): cell for cell, place in enumerate(places.tolist())}
    orders = []
    for a, b, c, d in product((0, 1, -1), repeat=4):
        if abs(a * d - b * c) == 1:
            moved = places @ np.array([[a, b], [c, d]])
            moved += places.min(axis=0) - moved.min(axis=0)
            orders.append(tuple(cell_at.get(tuple(place), -1) for place in moved.tolist()))
    return [order for order in dict.fromkeys(orders) if -1 not in order]


def _products(group: dict[Sequence[int], Symmetry], squares: int) -> dict[Sequence[int], Symmetry]:
    """The symmetries, by their order of the squares, that are one of `group` after another and are new."""
    new: dict[Sequence[int], Symmetry] = {}
    for first, second in product(group.values(), repeat=2):
        cells = tuple(first.cells[cell] for cell in second.cells)
        if cells[:squares] not in group and cells[:squares] not in new:
            new[cells[:squares]] = Symmetry(cells, tuple(first.actions[action] for action in second.actions))
    return new


def _tested(game: "Game", order: Ints) -> Symmetry | None:
    kinds = np.array(game.layout.kinds)
    if (kinds[order] != kinds[: len(order)]).any():
        return None
    with suppress(RuleError):  # The rules need not cope with the image of a start that no game reaches.
        wanted = view(game, starts(game, 1)).cells[0, order]
        for image in _images_of_start(game, order):
            if np.array_equal(view(game, image).cells[0, : len(order)], wanted):
                return _Trial(game, order).run(image)
    return None


def _images_of_start(game: "Game", order: Ints) -> Iterator[States]:
    """Guesses at a state that is the start's image: itself, or with its squares or its bits rearranged."""
    start, size = starts(game, 1), len(order)
    yield start
    board = view(game, start).cells[0, :size].tolist()
    for first in range(min(start.shape[1] - size + 1, 16)):
        numbers = start[0, first : first + size]
        pairs = set(zip(numbers.tolist(), board, strict=True))
        if len(pairs) == len(set(numbers.tolist())) == len(set(board)):  # Each number shows as one content.
            image = start.copy()
            image[0, first : first + size] = numbers[order]
            yield image
    if size <= 64:
        walked = random_walk(game, starts(game, 16), np.arange(16), np.random.default_rng(0))
        bitboards = (walked != start).any(axis=0) & (walked >> size // 2 != 0).any(axis=0)
        yield np.where(bitboards, ((start.T >> order & 1) << np.arange(size)).sum(axis=1), start)


class _Trial:
    """Games played in step with their images. Every batch holds the games, and then the images.

    The order of the actions and of the extra cells is learned on the way. Each has a mark, in the games and
    in the images, which is a hash of all that it was seen to do. Equal marks pair them off.
    Chance's actions follow the players' as a second set, since one number may mean a move and also a roll.
    """

    def __init__(self, game: "Game", order: Ints) -> None:
        self.game, self.order, self.rng = game, order, np.random.default_rng(0)
        self.square_keys, self.content_keys = self._keys(len(order)), self._keys(256)
        self.kind = kind_of(game)
        actions = game.actions * (2 if self.kind.has_chance else 1)
        self.action_marks = np.zeros((2, actions), np.int64)
        self.extra_marks = np.array([game.layout.kinds[len(order) :]] * 2, np.int64)
        self.paired = np.zeros((2, actions), np.bool_)
        """The actions whose marks are unique."""
        self.actions = np.arange(actions)
        self.times_legal = np.zeros(actions, np.int64)
        self.payments = Counter[bytes]()
        in_python = any(native.in_python for native in compiled_rules(game).natives.values())
        self.work_a_call = WORK_A_PYTHON_CALL if in_python else WORK_A_CALL
        self.work = self.wins = self.positions = 0

    def run(self, image_of_start: States) -> Symmetry | None:
        if not self._holds(image_of_start, FIRST_GAMES):
            return None
        work_a_game = self.positions * self._work_a_position // FIRST_GAMES
        more = max(WORK - self.work, 0) // work_a_game
        rounds = 1 if self.kind.is_classic else MOST_WORK // WORK  # Luck seldom solves a puzzle.
        for done in range(1, rounds + 1):
            if more and not self._holds(image_of_start, more):
                return None
            if self._telling_ends >= FEWEST_WINS:
                break
            if self._telling_ends * rounds < FEWEST_WINS * done:  # At this rate there will be too few.
                return None
        actions = self._every_action()
        cells = np.concatenate([self.order, len(self.order) + _pairing(self.extra_marks)])
        if actions is None:
            return None
        count = self.game.actions  # Where it can, the one order serves for chance's actions too.
        by_chance = self.actions[-count:] % count
        both = np.where((self.times_legal[:count] == 0) & (self.times_legal[-count:] > 0), by_chance, actions)
        actions = both if len(np.unique(both)) == count else actions
        return Symmetry(tuple(cells.tolist()), tuple(actions.tolist()))

    @property
    def _telling_ends(self) -> int:
        """The wins seen, or with scores, the ends that paid something other than the usual."""
        usual = max(self.payments.values(), default=0)
        return self.payments.total() - usual if self.kind.has_scores else self.wins

    def _boards(self, cells: Cells) -> tuple[Cells, Cells]:
        """What the images' boards should be, and what they are."""
        return cells[: len(cells) // 2].take(self.order, axis=1), cells[len(cells) // 2 :, : len(self.order)]

    def _holds(self, image_of_start: States, games: int) -> bool:
        """Whether nothing tells against the symmetry in so many games, or as far as the work allows."""
        states = np.vstack([starts(self.game, 1), image_of_start]).repeat(games, axis=0)
        while (games := len(states) // 2) and self.work < MOST_WORK:
            self.positions += games
            self.work += WORK_A_STEP + games * self._work_a_position
            cells, masks, movers = view(self.game, states)
            if self.kind.has_chance:
                odds = probabilities(self.game, states)
                masks = np.hstack([masks & ~odds.any(axis=1, keepdims=True), odds > 0])
            if not (
                np.array_equal(*self._boards(cells))
                and np.array_equal(movers[:games], movers[games:])
                and self._extra_cells_pair_off(cells)
                and self._actions_pair_off(states, masks)
            ):
                return False
            count = self.game.actions
            if self.kind.has_chance and not np.allclose(
                odds[:games, self.actions[count:] % count], odds[games:], atol=0
            ):
                return False
            chosen = random_actions(masks[games:], self.rng)
            if chosen.min() < 0:  # A game is stuck, which is for the check to report.
                return False
            after, outcomes = step(self.game, states, np.concatenate([self.actions[chosen], chosen]) % count)
            if not np.array_equal(outcomes[:games], outcomes[games:]):
                return False
            if (ended := outcomes != ONGOING).any():
                stops = ended & np.tile(self.rng.random(games) > TAKE_BACK, 2)
                self.wins += int((stops & (outcomes != DRAW)).sum()) // 2
                if self.kind.has_scores:
                    paid = final_scores(self.game, after, outcomes)
                    if not np.allclose(paid[:games], paid[games:], equal_nan=True):
                        return False
                    self.payments.update(row.tobytes() for row in paid[:games][ended[:games]])
                after[ended] = states[ended]
                after = after[~stops]
            states = after
        return True

    def _extra_cells_pair_off(self, cells: Cells) -> bool:
        games = len(cells) // 2
        if self.game.extra_cells:
            self.extra_marks += self._keys(games) @ cells[:, len(self.order) :].reshape(2, games, -1)
        return np.array_equal(*np.sort(self.extra_marks))

    def _actions_pair_off(self, states: States, masks: Mask) -> bool:
        both = masks.reshape(2, len(states) // 2, -1)
        legal = both.max(axis=1)
        self.times_legal += legal[0]
        # One game tells most actions apart. Those that act alike there are tried in every game.
        sides, actions = (legal & ~self.paired).nonzero()
        if len(actions):
            if not self._mark(states, sides, both[sides, :, actions].argmax(axis=1), actions):
                return False
            if (legal & ~self.paired).any() and not self._mark(
                states, *(both & ~self.paired[:, None]).nonzero()
            ):
                return False
        return np.array_equal(both[0].take(self.actions, axis=1), both[1])

    def _mark(self, states: States, sides: Ints, games: Ints, actions: Ints) -> bool:
        """Add what each action does in its game to its mark, and see whether the marks still pair off."""
        self.work += WORK_A_STEP + len(actions) * self._work_a_position // 2
        if 2 * sides.sum() != len(sides) or self.work > 2 * MOST_WORK:
            return False
        count = len(states) // 2
        effects = self._effects(states[sides * count + games], actions)
        np.add.at(self.action_marks, (sides, actions), effects * self._keys(count)[games])
        self.actions = _pairing(self.action_marks)
        marks, counts = np.unique(self.action_marks[0], return_counts=True)
        self.paired = np.isin(self.action_marks, marks[(counts == 1) & (marks != 0)])
        return np.array_equal(*np.sort(self.action_marks))

    def _effects(self, states: States, actions: Ints) -> Ints:
        """A hash of what each action leads to, which is blind to the order of the extra cells."""
        by_chance, actions = np.divmod(actions, self.game.actions)
        after, outcomes = step(self.game, states, actions)
        cells, _, movers = view(self.game, after)
        board = np.vstack(self._boards(cells)) @ self.square_keys
        extra = self.content_keys[cells[:, len(self.order) :]].sum(axis=1)
        effects: Ints = (((board + extra + outcomes) * MIXER + movers + 1) * MIXER + by_chance) * MIXER
        return effects

    def _every_action(self) -> Ints | None:
        """The order of the players' actions, even those that never came up; None if too many may be wrong."""
        count = self.game.actions
        learned, marks, times_legal = (
            self.actions[:count],
            self.action_marks[:, :count],
            self.times_legal[:count],
        )
        # Actions that look alike may differ in what is hidden or paid, so they keep the order played.
        is_settled = (marks[1] != 0) & (not self.kind.is_classic)
        for order in _regular_orders(self.game, self.order, learned, self.paired[1, :count].nonzero()[0]):
            fits = np.array_equal(marks[0, order], marks[1]) and (order == learned)[is_settled].all()
            if fits and len(np.unique(order)) == len(order):
                return order
        # As Good and Turing showed, what came up once tells how much has not come up.
        unknown = (times_legal == 0).any() * np.count_nonzero(times_legal == 1) / self.positions
        return learned if unknown <= MOST_UNKNOWN else None

    @property
    def _work_a_position(self) -> int:
        return self.work_a_call + len(self.game.start_state) + self.game.cell_count + self.game.actions

    def _keys(self, count: int) -> Ints:
        return self.rng.integers(2**63, size=count)


def _pairing(marks: Ints) -> Ints:
    """For each of the second row of marks, where the same stands in the first."""
    first, second = marks.argsort(axis=1, kind="stable")
    pairing: Ints = first[second.argsort()]
    return pairing


def _regular_orders(game: "Game", squares: Ints, learned: Ints, known: Ints) -> Iterator[Ints]:
    """Guesses at the order of all actions: they are the squares, or a table such as sources by targets."""
    if len(squares) <= game.actions < 2 * len(squares):
        yield np.concatenate([squares, learned[len(squares) :]])
    for size in (len(squares), game.board[0] * game.board[1]):
        for height, width in ((size, size), (size, game.actions // size), (game.actions // size, size)):
            if min(height, width) > 1 and height * width <= game.actions:
                for first in (0, game.actions - height * width):
                    rows, columns = (squares if n == len(squares) else np.arange(n) for n in (height, width))
                    yield _as_table(learned, known, first, rows.copy(), columns.copy())


def _as_table(order: Ints, known: Ints, first: int, rows: Ints, columns: Ints) -> Ints:
    """`order`, with a table from `first` on whose rows and columns move as its `known` entries do."""
    height, width = len(rows), len(columns)
    inside = known[(first <= known) & (known < first + height * width)]
    rows[(inside - first) // width], columns[(inside - first) % width] = divmod(order[inside] - first, width)
    table = order.copy()
    table[first : first + height * width] = (first + rows[:, None] * width + columns).ravel()
    return table.clip(0, len(order) - 1)
