"""The network of this format's run."""

from math import prod

from torch import nn


class Net(nn.Sequential):
    def __init__(self, shape, outputs):
        super().__init__(nn.Flatten(), nn.Linear(prod(shape), 8), nn.BatchNorm1d(8), nn.Linear(8, outputs))
