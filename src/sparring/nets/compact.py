"""Rounding a network's weights so that they pack into a given size, with the least change to its outputs.

A pattern table is first turned onto its principal components. Most of them are small, and round to few bits
or to nothing. The file then holds those coefficients, and the `BASIS` that turns them back.
"""

from collections.abc import Callable

import numpy as np

from sparring.arrays import Doubles, Floats, Ints
from sparring.nets.packing import packed
from sparring.nets.pattern_rows import pattern_rows
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays, is_worth_packing, stored_size

BASIS = "table_basis"
DENSE_BITS = 5  # A dense layer's row is rounded to about 2^-this of its root mean square.
FINEST, COARSEST = -12.0, 0.0  # The log2 of a table's rounding step, over the size of a usual weight.
SAMPLED_NUMBERS, HALVINGS = 2**18, 8
AIM, TRIES = 0.97, 6  # Sizes are estimated from samples, so a file may come out too large.


def fitted(write: Callable[[int], bytes], most_bytes: int) -> bytes:
    """What `write` gives for the largest size of weights with which it is within `most_bytes`, if any."""
    room = most_bytes * AIM
    for _ in range(TRIES):
        content = write(int(room))
        if not most_bytes < len(content) < 3 * most_bytes:  # It fits, or it never will.
            break
        room *= AIM * most_bytes / len(content)
    return content


def compacted(shape: Shape, weights: Arrays, most_bytes: int) -> Arrays:
    """Weights that pack into about `most_bytes`: exact if they can be, and larger if less would ruin them."""
    if _packed_size(weights) <= most_bytes:
        return dict(weights)
    table = weights["table"] if shape.net == "pattern" else None
    rest = {name: _rounded(array) for name, array in weights.items() if array is not table}
    return rest if table is None else rest | _compact_table(shape, table, most_bytes - stored_size(rest))


def expanded(shape: Shape, weights: Arrays) -> Arrays:
    """The weights that a network loads, from stored ones. Raises ValueError if they do not fit its shape."""
    if shape.net != "pattern" or not (BASIS in weights or shape.tied_by):
        return weights
    table, basis, width = weights.get("table", np.empty(0)), weights.get(BASIS), shape.layers[0]
    if table.shape != (shape.inputs, width) or not (basis is None or basis.shape == (width, width)):
        raise ValueError("its table or its basis does not fit the network that it describes")
    with np.errstate(all="ignore"):  # The caller refuses weights that are not finite.
        table = table.copy() if basis is None else table @ basis
    shape.ties.spread(table)
    return {name: array for name, array in weights.items() if name != BASIS} | {"table": table}


def _rounded(array: Floats) -> Floats:
    """Each row to a power of two of its own. Small arrays, such as biases, stay exact."""
    if not is_worth_packing(array):
        return array
    rows = array.reshape(len(array), -1)
    sizes = np.sqrt(np.square(rows).mean(axis=1, keepdims=True))
    steps = np.ldexp(np.float32(1), (np.frexp(sizes)[1] - 1 - DENSE_BITS).clip(-24, 0))
    rounded: Floats = (np.rint(rows / steps) * steps).reshape(array.shape)
    return rounded


def _compact_table(shape: Shape, table: Floats, most_bytes: int) -> Arrays:
    if not len(used := np.flatnonzero(table.any(axis=1))):
        return {"table": table}
    uses, sample = _uses(shape, used), slice(None, None, _stride(len(used) * table.shape[1]))
    rows = table[used[sample]].astype(float)
    variances, components = np.linalg.eigh(rows.T @ rows)
    # Rows are sums of gradients, so the output depends most on the directions in which they vary most.
    stretch = (variances / variances.max() + 1e-4) ** 0.25
    coefficients = table[used] @ (components * stretch).astype(np.float32)
    usual = float(np.sqrt(np.average(np.vecdot(coefficients, coefficients), weights=uses) / table.shape[1]))
    # For the least squared error in a sum of rows, a row's step goes as 1 / sqrt(how often it is used).
    fineness = np.exp2(np.rint(np.log2(uses / uses.mean()) / 2)).astype(np.float32)[:, None]
    unit = 2.0**-10  # So that packing finds integers, however large or small they are.

    def rounded(coarseness: float, part: slice) -> Floats:
        steps: Floats = coefficients[part] * (fineness[part] / np.float32(usual * 2**coarseness))
        np.rint(steps, out=steps)
        steps *= np.float32(unit) / fineness[part]
        return steps

    def estimate(coarseness: float) -> float:
        return len(packed(rounded(coarseness, sample))) * len(used) / len(rows)

    coarseness, compact = _least(lambda each: estimate(each) <= most_bytes), np.zeros(table.shape, np.float32)
    compact[used] = rounded(coarseness, slice(None))
    basis = (components / stretch).T * (usual * 2**coarseness / unit)
    return {"table": compact, BASIS: basis.astype(np.float32)}


def _uses(shape: Shape, used: Ints) -> Doubles:
    """How often each of these rows is picked, if a table's are all alike: those of a small one, the most."""
    firsts, patterns = np.unique(pattern_rows(shape.layout).firsts, return_counts=True)
    tables = np.searchsorted(firsts, used, side="right") - 1
    uses: Doubles = patterns[tables] / np.bincount(tables)[tables]
    return uses


def _least(fits: Callable[[float], bool]) -> float:
    """The finest rounding that fits, by bisection."""
    low, high = FINEST, COARSEST
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if fits(middle) else (middle, high)
    return high


def _stride(numbers: int) -> int:
    """Odd and no multiple of 3, so that it does not keep to one content of a pattern's first cell."""
    stride = 1 + numbers // SAMPLED_NUMBERS
    return stride if stride < 6 else stride // 6 * 6 + 1


def _packed_size(weights: Arrays) -> int:
    """A quick estimate, from some of each array's rows."""
    return sum(
        stored_size({name: array[:: _stride(array.size)]}) * _stride(array.size) if array.ndim else 0
        for name, array in weights.items()
    )
