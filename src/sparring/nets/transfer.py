"""Carrying one network's weights into another of its kind, with perhaps another board, widths or outputs.

A unit that is carried over gives no weight to inputs that are new, so it computes what it did before. A new
unit keeps its random weights. The old board is laid on the middle of the new one.
"""

from collections import Counter

import numpy as np

from sparring.arrays import Floats, Ints
from sparring.nets.base import Network
from sparring.nets.pattern_transfer import carried_table
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays
from sparring.rules.layout import Layout

NEW = -1  # In a map from each new index to an old one.
FIRST_LAYER, HIDDEN, OUTPUT_LAYER = "the first layer", "the hidden layers", "the output layer"
READ_CELLS = ("table", "layers.0.weight", "stem.weight", "extras.weight")
UNITS_LAST = ("table", "table_bias", "hidden", "hidden_bias")  # The others have a row for each unit.


def carry(old: Shape, weights: Arrays, network: Network, outputs: Ints) -> dict[str, float]:
    """Gives the share of each part of the network that was filled, by the part's name in plain words.

    `outputs` has the old output for each new one, or NEW.
    """
    new, weights, table_share = network.shape, dict(weights), 1.0
    if new.is_own:
        return {"the network's weights": _carry_by_name(old, weights, network, outputs)}
    if new.net == "pattern" and old.layout != new.layout:
        weights["table"], table_share = carried_table(old.layout, weights["table"], new.layout)
    if new.net == "mlp" and len(old.layers) != len(new.layers):  # The outputs then read another layer.
        del weights["output.weight"], weights["output.bias"]
    inputs, fitted, filled, sizes = _input_maps(old, new), {}, Counter[str](), Counter[str]()
    for name, fresh in network.weights().items():
        part = OUTPUT_LAYER if name.startswith("output.") else FIRST_LAYER if name in READ_CELLS else HIDDEN
        # A new output starts at 0, since random weights on trained units would hold strong opinions.
        fitted[name] = np.zeros_like(fresh) if part == OUTPUT_LAYER else fresh.copy()
        sizes[part] += fresh.size
        if name in weights:
            turn = np.transpose if name in UNITS_LAST else np.asarray
            maps = {0: outputs} if part == OUTPUT_LAYER else {1: inputs[name]} if name in inputs else {}
            filled[part] += _copy(turn(weights[name]), turn(fitted[name]), maps)
    network.load(fitted)
    return {part: filled[part] / sizes[part] * (table_share if part == FIRST_LAYER else 1) for part in sizes}


def _carry_by_name(old: Shape, weights: Arrays, network: Network, outputs: Ints) -> float:
    """What a user's arrays mean is unknown. Each must fit whole, but for one with a row for each output."""
    fitted, filled = {name: array.copy() for name, array in network.weights().items()}, 0
    for name in fitted.keys() & weights.keys():
        then, now = weights[name], fitted[name]
        if then.shape == now.shape:
            filled += _copy(then, now, {})
        elif (then.shape, now.shape[:1]) == ((old.outputs, *now.shape[1:]), outputs.shape):
            now[...] = 0
            filled += _copy(then, now, {0: outputs})
    network.load(fitted)
    return filled / sum(array.size for array in fitted.values())


def overlap(old: int, new: int) -> Ints:
    """The first of the old are the first of the new."""
    return np.where(np.arange(new) < old, np.arange(new), NEW)


def centred(old: int, new: int) -> Ints:
    """The old lie in the middle of the new."""
    places = np.arange(new) - (new - old + 1) // 2
    return np.where((places >= 0) & (places < old), places, NEW)


def cell_map(old: Layout, new: Layout) -> Ints:
    """The old cell for each new one. Cells off the board keep their order."""
    places, grid = _place_map(old, new), np.ravel(new.grid)
    cells = np.full(new.squares, NEW)
    cells[grid[grid >= 0]] = np.append(old.grid, NEW)[places][grid >= 0]
    extras = overlap(len(old.kinds) - old.squares, len(new.kinds) - new.squares)
    return np.append(cells, np.where(extras == NEW, NEW, old.squares + extras))


def _place_map(old: Layout, new: Layout) -> Ints:
    """As `cell_map`, for every place of the grid in reading order."""
    rows, columns = map(centred, np.shape(old.grid), np.shape(new.grid))
    places = rows[:, None] * len(old.grid[0]) + columns
    return np.where((rows[:, None] == NEW) | (columns == NEW), NEW, places).ravel()


def _input_maps(old: Shape, new: Shape) -> dict[str, Ints]:
    """For each layer that reads the board square by square, the old input for each new one."""
    before, now, cells = old.layout, new.layout, cell_map(old.layout, new.layout)
    if new.net == "mlp":
        if bool(before.values) != bool(now.values):
            return {"layers.0.weight": np.full(new.inputs, NEW)}
        return {"layers.0.weight": cells[: now.squares] if now.values else _one_hot_map(before, now, 0, 0)}
    if new.net == "resnet":
        places, planes = _place_map(before, now), np.arange(8)[:, None]
        return {
            "extras.weight": _one_hot_map(before, now, before.squares, now.squares),
            "hidden.weight": np.where(places == NEW, NEW, planes * np.size(before.grid) + places).ravel(),
        }
    return {}


def _one_hot_map(old: Layout, new: Layout, first_old: int, first_new: int) -> Ints:
    """For inputs that stand for each content of each cell, from a first cell on."""
    pairs = ((cell, kind) for cell in range(first_old, len(old.kinds)) for kind in range(old.kinds[cell]))
    input_of, cells = {pair: index for index, pair in enumerate(pairs)}, cell_map(old, new).tolist()
    wanted = ((cells[at], kind) for at in range(first_new, len(cells)) for kind in range(new.kinds[at]))
    return np.array([input_of.get(pair, NEW) for pair in wanted], np.int64)


def _copy(old: Floats, new: Floats, maps: dict[int, Ints]) -> int:
    """The first axis is the units'. One with no map overlaps. Gives how many weights were copied."""
    if old.shape == new.shape and not maps:
        new[...] = old
        return new.size
    axes = [
        maps.get(axis, overlap(*sizes)) for axis, sizes in enumerate(zip(old.shape, new.shape, strict=True))
    ]
    places = [np.flatnonzero(axis != NEW) for axis in axes]
    block = old[np.ix_(*(axis[axis != NEW] for axis in axes))]
    if block.size:
        new[places[0]] = 0
        new[np.ix_(*places)] = block
    return block.size
