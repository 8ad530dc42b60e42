"""All that it takes to rebuild a network, but for its weights."""

from itertools import pairwise
from math import prod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from sparring.arrays import Floats
from sparring.rules.layout import Layout

NetName = Literal["pattern", "mlp", "resnet"]
LARGEST_TABLE = 2**28


class Shape(BaseModel, frozen=True):
    net: NetName
    layout: Layout
    layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(min_length=1, max_length=64)
    """The width of each hidden layer; for `resnet`, the channels of each block."""
    outputs: int = Field(ge=1)

    @model_validator(mode="after")
    def _fits_the_kernels(self) -> Self:
        layout = self.layout
        if not all(0 <= cell < len(layout.kinds) for pattern in layout.patterns for cell in pattern):
            raise ValueError("a pattern names a cell that does not exist")
        if self.net == "pattern":
            if len(self.layers) != 2 or self.layers[0] % 64 or self.layers[1] % 32:
                raise ValueError("the pattern network's layers are a multiple of 64, then one of 32")
            if (rows := sum(table_sizes(layout))) * self.layers[0] > LARGEST_TABLE:
                raise ValueError(
                    f"{rows:,} pattern rows of {self.layers[0]} are over {LARGEST_TABLE:,} weights"
                )
        return self

    @property
    def inputs(self) -> int:
        """The pattern table's rows. For the other networks, a number for each square or one-hot cells."""
        layout = self.layout
        if self.net == "pattern":
            return sum(table_sizes(layout))
        return sum(cell >= 0 for row in layout.grid for cell in row) if layout.values else sum(layout.kinds)

    @property
    def weight_count(self) -> int:
        """Near enough to refuse a network that is too large, before any of it is built."""
        if self.net == "resnet":
            return 18 * self.layers[0] * sum(self.layers)
        return sum(map(prod, pairwise((self.inputs, *self.layers, self.outputs))))


def table_sizes(layout: Layout) -> list[int]:
    """How many different contents each pattern can have."""
    return [prod(layout.kinds[cell] for cell in pattern) for pattern in layout.patterns]


def pattern_strides(layout: Layout) -> Floats:
    """The patterns' rows in the table are `cells @ strides[:-1] + strides[-1]`: exact, being under 2^24."""
    strides = np.zeros((len(layout.kinds) + 1, len(layout.patterns)), np.float32)
    for index, pattern in enumerate(layout.patterns):
        for place, cell in enumerate(pattern):
            strides[cell, index] += prod(layout.kinds[earlier] for earlier in pattern[:place])
    strides[-1] = np.cumsum([0, *table_sizes(layout)])[:-1]
    return strides
