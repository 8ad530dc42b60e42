"""Policy heads: a logit for each action, or for each piece and direction, and perhaps a critic's value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparring.agents.options import Options, Query, write_images
from sparring.agents.sampling import tanh
from sparring.arrays import Ints
from sparring.compiled.jit import kernel
from sparring.compiled.records import NeedsPython, fused, kernel_methods
from sparring.nets.base import Runner
from sparring.rules.contract import Game, PieceView
from sparring.rules.layout import Layout
from sparring.search.guided.settings import PuctSettings

SEARCH_SETTINGS = PuctSettings(1.5, 0.7)


@kernel_methods
class PolicyHead(NamedTuple):
    has_values: bool = False
    """Whether a critic's value follows the logits."""
    symmetric: bool = False
    """Whether it was trained on all the board's symmetries, so that averaging over them helps."""

    @property
    def looks_ahead(self) -> bool:
        return False

    def layout(self, game: Game) -> Layout:
        return game.layout

    def outputs(self, game: Game) -> int:
        return game.actions + self.has_values

    def search_settings(self) -> PuctSettings:
        return SEARCH_SETTINGS

    @fused
    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        positions, symmetries = len(query.cells), options.symmetries
        for image in range(query.images):
            inputs = options.images[:positions] if image else query.cells
            if image:
                write_images(query.cells, symmetries.cells[image], inputs)
            network.infer(inputs, options.families[: positions + 1], options.outputs)
            _average_in(options, positions, symmetries.actions[image : image + 1], image)
        _conclude(options, positions, self.has_values)


@dataclass(frozen=True)
class PieceHead(NeedsPython):
    """A logit for each output of a game's piece view, which also has cells of its own."""

    view: PieceView

    looks_ahead = has_values = symmetric = False

    def layout(self, game: Game) -> Layout:
        return self.view.layout

    def outputs(self, game: Game) -> int:
        return self.view.outputs

    def search_settings(self) -> PuctSettings:
        return SEARCH_SETTINGS

    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        inputs, output_of = self.view.observe(query.states)
        network.infer(inputs, options.families[: len(inputs) + 1], options.outputs)
        _average_in(options, len(inputs), output_of, 0)
        _conclude(options, len(inputs), False)


@kernel
def _average_in(options: Options, positions: int, output_of: Ints, earlier: int) -> None:
    """Add to the means of `earlier` passes. `output_of` has one row for all positions, or one for each."""
    share = np.float32(1 / (earlier + 1))
    for row in range(positions):
        outputs, places = options.outputs[row], output_of[min(row, len(output_of) - 1)]
        for option in range(options.starts[row], options.starts[row + 1]):
            mean = options.logits[option] if earlier else np.float32(0)
            options.logits[option] = mean + share * (outputs[places[options.actions[option]]] - mean)
        mean = options.values[row] if earlier else np.float32(0)
        options.values[row] = mean + share * (outputs[-1] - mean)


@kernel
def _conclude(options: Options, positions: int, has_values: bool) -> None:
    for row in range(positions):
        options.values[row] = tanh(options.values[row]) if has_values else 0
