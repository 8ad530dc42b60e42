"""Pruning a wide lookahead in self-play: only a shortlist of the legal actions is evaluated.

A cheap linear policy makes the list. It scores an action by what lies around the squares that the action is
about, and learns to predict the lookahead's own choice. A few random actions keep it from going blind.
Playing and searching still look at every action, so none of this is in the agent file.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.agents.options import Options, Query
from sparring.agents.value_head import ValueHead
from sparring.arrays import Cells, Floats, Indices
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.records import fused, kernel_methods
from sparring.compiled.streams import Stream, stream_from, uniform
from sparring.nets.base import Runner
from sparring.rules.batch import random_walk, starts, view
from sparring.rules.calls import mover
from sparring.rules.contract import Game
from sparring.rules.survey import typical_game

ANCHORS, RANDOM_ACTIONS, SAMPLE_POSITIONS = 2, 2, 2048
ARMS = ((0, 1), (1, 0), (1, 1), (1, -1))
# What is read around a square, nearest first: along each line through it, and then the ring next to it.
SHAPES = [[(step * down, step * right) for step in (1, -1, 2, -2, 3, -3, 4, -4)] for down, right in ARMS]
SHAPES.append([(step * down, step * right) for down, right in ARMS for step in (1, -1)])
SHAPE_COUNT, NEAR, MOST_ROWS = len(SHAPES), 4, 2**16
FEATURES = 1 + 2 * SHAPE_COUNT * ANCHORS
RATE, MOMENT_DECAY = 0.3, 0.99
UNIT = 4096  # Gradients are whole multiples of 1 / this, so their sum does not depend on the threads' order.


class Geometry(NamedTuple):
    anchors: NDArray[np.int32]  # (movers, actions, ANCHORS): the squares that an action is about, or -1
    around: (
        Indices  # (squares, shapes, cells read): those of SHAPES; one past the last square if off the board
    )
    coarse: Cells  # each content's class
    radix: int  # the classes, and one for off the board
    rows: int  # in one table


class ShortlistPolicy:
    def __init__(self, game: Game) -> None:
        coarse = typical_game(game).coarse
        radix = max(coarse) + 2
        reach = max(cells for cells in range(1, 9) if cells == 1 or radix**cells <= MOST_ROWS)
        around = _around(game)[:, :, :reach].copy()
        self.geometry = Geometry(_anchors(game), around, np.array(coarse, np.uint8), radix, radix**reach)
        # For each mover: a weight for each action, then for each anchor the tables of `_features`.
        size = game.actions + ANCHORS * (2 * radix**reach + SHAPE_COUNT * radix ** min(NEAR, reach))
        self.weights, self.moments = np.zeros((2, game.players, size), np.float32)

    def actor(self, head: ValueHead, length: int, rng: np.random.Generator) -> "Shortlist":
        gradient = np.zeros(self.weights.shape, np.int32)
        board = np.full(len(self.geometry.around) + 1, self.geometry.radix - 1, np.uint8)
        scratch = (
            board,
            np.empty(FEATURES, np.uint32),
            np.empty(length, np.float32),
            np.empty(length, np.int64),
        )
        return Shortlist(head, self.geometry, self.weights, gradient, stream_from(rng), *scratch)

    def learn(self, gradient: NDArray[np.int32]) -> None:
        """An RMSprop step on the weights that were used."""
        _descend(self.weights.ravel(), self.moments.ravel(), gradient.ravel())


def _around(game: Game) -> Indices:
    squares, grid = game.layout.squares, np.pad(game.layout.grid, 4, constant_values=-1)
    places = np.argwhere(grid >= 0)[grid[grid >= 0].argsort()]
    cells = grid[tuple(np.moveaxis(places[:, None, None] + np.array(SHAPES), -1, 0))]
    return np.where(cells < 0, squares, cells).astype(np.uint32)


def _anchors(game: Game) -> NDArray[np.int32]:
    """The squares whose contents say most about whether each action is legal, in random positions."""
    typical, rng, squares = typical_game(game), np.random.default_rng(0), game.layout.squares
    lengths = rng.integers(int(min(typical.length, 100)) + 1, size=SAMPLE_POSITIONS)
    seen = view(game, random_walk(game, starts(game, SAMPLE_POSITIONS), lengths, rng))
    anchors = np.full((game.players, game.actions, ANCHORS), -1, np.int32)
    for player in np.unique(seen.movers):
        masks, cells = seen.masks[seen.movers == player], seen.cells[seen.movers == player, :squares]
        actions = np.flatnonzero(masks.any(axis=0))
        legal, classes = _standardised(masks[:, actions]), np.array(typical.coarse)[cells]
        links = np.max([abs(legal.T @ _standardised(classes == kind)) for kind in np.unique(classes)], axis=0)
        best = np.argsort(-links.round(3), axis=1, kind="stable")[:, :ANCHORS]
        strengths = np.take_along_axis(links, best, axis=1)
        is_clear = (strengths > 0.1) & (strengths > 0.8 * strengths[:, :1] ** 2)
        anchors[player, actions, : best.shape[1]] = np.where(is_clear, best, -1)
    return anchors


def _standardised(columns: NDArray[np.bool_]) -> Floats:
    centred = columns - columns.mean(axis=0, dtype=np.float32)
    scaled: Floats = centred / np.linalg.norm(centred, axis=0).clip(min=1e-6)
    return scaled


@kernel_methods
class Shortlist(NamedTuple):
    """Stands in for a value head in self-play, on one thread."""

    head: ValueHead
    geometry: Geometry
    weights: Floats
    gradient: NDArray[np.int32]
    stream: Stream
    board: Cells  # the coarse contents of the position at hand
    features: Indices
    scores: Floats  # (the list's length,)
    listed: NDArray[np.int64]

    @fused
    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        _prune(self, query, options)
        self.head.evaluate(network, query, options)
        _add_gradient(self, query, options)


@inlined
def _look_at(work: Shortlist, query: Query, row: int) -> int:
    for square in range(len(work.board) - 1):
        work.board[square] = work.geometry.coarse[query.cells[row, square]]
    return mover(query.rules, query.states[row])


@inlined
def _score(work: Shortlist, player: int, action: int) -> tuple[np.float32, int]:
    """An action's score, and how many `features` it has. A shape gives two: its near cells, and all."""
    anchors, around, _, radix, rows = work.geometry
    work.features[0], count, first = action, 1, anchors.shape[1]
    near_cells = min(NEAR, around.shape[2])
    near_rows = radix**near_cells
    for anchor in anchors[player, action]:
        for shape in range(SHAPE_COUNT if anchor >= 0 else 0):
            row = 0
            for cell in range(near_cells):
                row = row * radix + work.board[around[anchor, shape, cell]]
            work.features[count] = first + 2 * rows + shape * near_rows + row
            for cell in range(near_cells, around.shape[2]):
                row = row * radix + work.board[around[anchor, shape, cell]]
            work.features[count + 1] = (
                first + (shape == SHAPE_COUNT - 1) * rows + row
            )  # The lines share a table.
            count += 2
        first += 2 * rows + SHAPE_COUNT * near_rows
    score = np.float32(0)
    for feature in work.features[:count]:
        score += work.weights[player, feature]
    return score, count


@kernel
def _prune(work: Shortlist, query: Query, options: Options) -> None:
    """Keep only each position's best-scored actions, and about RANDOM_ACTIONS others."""
    scores, listed, first = work.scores, work.listed, 0
    for row in range(len(query.states)):
        player, last, count = _look_at(work, query, row), options.starts[row + 1], 0
        for action in options.actions[first:last]:
            luck = uniform(work.stream)  # It also breaks ties.
            score = (
                _score(work, player, action)[0]
                + luck
                + (1e6 if luck * (last - first) < RANDOM_ACTIONS else 0)
            )
            if count == len(scores) and score <= scores[-1]:
                continue
            place, count = min(count, len(scores) - 1), min(count + 1, len(scores))
            while place and scores[place - 1] < score:
                scores[place], listed[place] = scores[place - 1], listed[place - 1]
                place -= 1
            scores[place], listed[place] = score, action
        for place in range(count):
            options.actions[options.starts[row] + place] = listed[place]
        options.starts[row + 1], first = options.starts[row] + count, last


@kernel
def _add_gradient(work: Shortlist, query: Query, options: Options) -> None:
    """Of the cross-entropy between the head's policy and the softmax of the scores, over each list."""
    for row in range(len(query.states)):
        player, first, last = _look_at(work, query, row), options.starts[row], options.starts[row + 1]
        mass = target_mass = 0.0
        for option in range(first, last):
            work.scores[option - first] = np.exp(
                min(max(float(_score(work, player, options.actions[option])[0]), -40.0), 40.0)
            )
            mass += work.scores[option - first]
            target_mass += np.exp((options.action_values[option] - options.values[row]) / work.head.alpha)
        for option in range(first, last):
            target = (
                np.exp((options.action_values[option] - options.values[row]) / work.head.alpha) / target_mass
            )
            slope = round(UNIT * (work.scores[option - first] / mass - target))
            for feature in work.features[: _score(work, player, options.actions[option])[1] if slope else 0]:
                work.gradient[player, feature] += slope


@kernel
def _descend(weights: Floats, moments: Floats, gradient: NDArray[np.int32]) -> None:
    for index in range(len(weights)):
        if gradient[index]:
            slope = gradient[index] / UNIT
            moments[index] = MOMENT_DECAY * moments[index] + slope * slope
            weights[index] -= RATE * slope / np.sqrt(moments[index] + 0.1)
