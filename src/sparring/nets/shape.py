"""All that it takes to rebuild a network, but for its weights."""

from functools import cached_property
from itertools import pairwise
from math import prod
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from sparring.nets.pattern_rows import pattern_rows
from sparring.nets.ties import Orders, Ties, can_tie, ties_of
from sparring.rules.layout import Layout

NETS = ("pattern", "mlp", "resnet")
OWN = "own:"  # With a class's name after it, this stands for a user's network or method in what is stored.
LARGEST_TABLE = 2**28
MOST_WEIGHTS = 2**27  # 512 MB. A save holds several copies.


def _known_net(name: str) -> str:
    if name not in NETS and not name.startswith(OWN):
        raise ValueError("it should be 'pattern', 'mlp' or 'resnet', or the .py file of your own network")
    return name


NetName = Annotated[str, AfterValidator(_known_net)]


class Shape(BaseModel, frozen=True):
    net: NetName
    layout: Layout
    layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(max_length=64)
    """The width of each hidden layer; for `resnet`, the channels of each block."""
    outputs: int = Field(ge=1)
    tied_by: Orders = ()
    """The symmetries that tie a pattern table's rows, if any do."""

    @model_validator(mode="after")
    def _fits_the_kernels(self) -> Self:
        if not self.layers and not self.is_own:
            raise ValueError("it has no layers")
        layout = self.layout
        cells = [cell for pattern in layout.patterns for cell in pattern]
        ranges = (
            (cells, len(layout.kinds)),
            (layout.tables, len(layout.patterns)),
            (layout.coarse, 256),
            (layout.kinds, 257),
        )
        if not all(0 <= number < count for numbers, count in ranges for number in numbers):
            raise ValueError("its layout names a cell, a table or a content that does not exist")
        if (
            len(layout.tables) not in (0, len(layout.patterns))
            or len(layout.coarse) > 256
            or any(layout.coarse[:1])
        ):
            raise ValueError("its layout's tables or contents do not match its patterns")
        if self.net == "pattern":
            if len(self.layers) != 2 or self.layers[0] % 64 or self.layers[1] % 32:
                raise ValueError("the pattern network's layers are a multiple of 64, then one of 32")
            if not layout.patterns:
                raise ValueError("the pattern network needs patterns")
            if (rows := self.inputs) * self.layers[0] > LARGEST_TABLE:
                raise ValueError(
                    f"{rows:,} pattern rows of {self.layers[0]} are over {LARGEST_TABLE:,} weights"
                )
        if self.tied_by and not (self.net == "pattern" and can_tie(layout, self.tied_by)):
            raise ValueError("its symmetries do not fit its patterns")
        return self

    @property
    def ties(self) -> Ties:
        return ties_of(self.layout, self.tied_by, self.layers[0])

    @property
    def is_own(self) -> bool:
        """Whether it is a user's class, which has no `layers` and has to be given again."""
        return self.net.startswith(OWN)

    @cached_property
    def inputs(self) -> int:
        """The pattern table's rows. For the other networks, a number for each square or one-hot cells."""
        layout = self.layout
        if self.net == "pattern":
            return pattern_rows(layout).size
        return layout.squares if layout.values else sum(layout.kinds)

    @property
    def weight_count(self) -> int:
        """Near enough to refuse a network that is too large, before any of it is built."""
        if self.is_own:
            return 0
        if self.net == "resnet":
            return 18 * self.layers[0] * sum(self.layers)
        return sum(map(prod, pairwise((self.inputs, *self.layers, self.outputs))))
