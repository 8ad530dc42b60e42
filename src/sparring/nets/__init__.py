"""Networks: from cells to raw outputs, and the gradient steps that train them."""

import numpy as np

from sparring.nets.base import Network
from sparring.nets.mlp import MlpNetwork
from sparring.nets.pattern import PatternNetwork
from sparring.nets.shape import Shape

ON_THE_CPU = {"pattern": PatternNetwork, "mlp": MlpNetwork}


def build_network(shape: Shape, seed: int = 0, device: str = "cpu") -> Network:
    """With random weights. PyTorch is imported only for a network that no kernel runs."""
    network = blank_network(shape, device)
    network.randomise(np.random.default_rng(seed))
    return network


def blank_network(shape: Shape, device: str = "cpu") -> Network:
    """A network whose weights are yet to be loaded."""
    if device == "cpu" and shape.net in ON_THE_CPU:
        return ON_THE_CPU[shape.net](shape)
    from sparring.nets.torch_network import TorchNetwork

    return TorchNetwork(shape, device)
