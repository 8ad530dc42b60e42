"""Finding a user's own network: the class to train, or the one that a stored agent was trained with."""

import reprlib
from collections.abc import Sequence
from os import PathLike

import torch
from torch import nn

from sparring.errors import UserError
from sparring.nets.own_module import are_close
from sparring.nets.own_network import OwnNetwork
from sparring.nets.shape import OWN, Shape
from sparring.nets.storage import Arrays
from sparring.user_files import class_named, classes_named, is_subclass

BASE_NAME = "torch.nn.Module"


def class_to_train(given: object, usual_name: str) -> type[nn.Module]:
    if isinstance(given, str | PathLike):
        return class_named(given, nn.Module, BASE_NAME, usual_name)
    return classes_in(given)[0]


def classes_in(given: object) -> list[type[nn.Module]]:
    if isinstance(given, str | PathLike):
        return classes_named(given, nn.Module, BASE_NAME)
    if isinstance(given, nn.Module):
        raise UserError(f"Give the network's class, as in net={type(given).__name__}, and not an instance.")
    if not is_subclass(given, nn.Module):
        raise UserError(f"net must be a subclass of {BASE_NAME} or its .py file, not {reprlib.repr(given)}.")
    return [given]  # type: ignore[list-item]


def fitting_network(
    shape: Shape, weights: Arrays, probe: list[float], classes: Sequence[type[nn.Module]], source: object
) -> OwnNetwork:
    """From the first class that takes the weights and then gives the stored outputs. It may be renamed."""
    name, misfits = shape.net.removeprefix(OWN), []
    for kind in sorted(classes, key=lambda kind: kind.__name__ != name):
        try:
            return _loaded(OwnNetwork(shape, "cpu", kind), weights, probe)
        except UserError as misfit:
            misfits.append(f"{kind.__name__} does not fit {source}: {misfit}")
    raise UserError(f"{misfits[0]}\nGive the class {name} as it was when the agent was trained.")


def _loaded(network: OwnNetwork, weights: Arrays, probe: list[float]) -> OwnNetwork:
    own = network.weights()
    for name in own | weights:
        if name not in weights:
            raise UserError(f"it has {name}, which the stored weights lack.")
        if name not in own:
            raise UserError(f"it lacks {name}, which the stored weights have.")
        if own[name].shape != weights[name].shape:
            raise UserError(f"its {name} has the shape {own[name].shape}, not {weights[name].shape}.")
    network.load(weights)
    if not are_close(torch.tensor(probe), torch.tensor(network.probe())):
        raise UserError("it takes the stored weights, but computes other outputs with them.")
    return network
