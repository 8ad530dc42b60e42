"""Networks: from cells to raw outputs, and the gradient steps that train them."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np

from sparring.errors import UserError
from sparring.nets.base import Network
from sparring.nets.mlp import MlpNetwork
from sparring.nets.pattern import PatternNetwork
from sparring.nets.shape import OWN, Shape
from sparring.nets.storage import Arrays

ON_THE_CPU = {"pattern": PatternNetwork, "mlp": MlpNetwork}

NetLike = type[Any] | str | PathLike[str] | Sequence[type[Any] | str | PathLike[str]]
"""A user's own network, as a class or as its .py file; or a list of them, for agents that differ."""


def build_network(
    shape: Shape, seed: int = 0, device: str = "cpu", own_class: type[Any] | None = None
) -> Network:
    """With random weights. PyTorch is imported only for a network that no kernel runs."""
    network = blank_network(shape, device, own_class)
    network.randomise(np.random.default_rng(seed))
    return network


def blank_network(shape: Shape, device: str = "cpu", own_class: type[Any] | None = None) -> Network:
    """A network whose weights are yet to be loaded."""
    if own_class:
        from sparring.nets.own_network import OwnNetwork

        return OwnNetwork(shape, device, own_class)
    if device == "cpu" and shape.net in ON_THE_CPU:
        return ON_THE_CPU[shape.net](shape)
    from sparring.nets.torch_network import TorchNetwork

    return TorchNetwork(shape, device)


def stored_network(
    shape: Shape, weights: Arrays, probe: list[float] | None, net: NetLike | None, source: object
) -> Network:
    """On the CPU. A user's own class has to be given as `net`: a file never names one to import."""
    if not shape.is_own:
        network = blank_network(shape)
        network.load(weights)
        return network
    if not (classes := net_classes(net)):
        name = shape.net.removeprefix(OWN)
        raise UserError(
            f"{source} was trained with a network of your own, the class {name}. "
            f"Give its file with --net FILE, or in Python give net={name}."
        )
    from sparring.nets.own import fitting_network

    return fitting_network(shape, weights, probe or [], classes, source)


def net_classes(net: NetLike | None) -> tuple[type[Any], ...]:
    """Every class that is given, or that a given file defines. This runs those files."""
    if not (given := net if isinstance(net, list | tuple) else [] if net is None else [net]):
        return ()
    from sparring.nets.own import classes_in

    return tuple(kind for each in given for kind in classes_in(each))
