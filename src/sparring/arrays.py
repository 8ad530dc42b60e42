"""Names for the NumPy arrays that pass between the layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

State = NDArray[np.int64]  # (state size,): one position
States = NDArray[np.int64]  # (positions, state size)
Cells = NDArray[np.uint8]  # (..., cells): the board as the mover sees it
Mask = NDArray[np.bool_]  # (..., actions): true where legal
Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Records = NDArray[Any]  # Of a structured type. In a kernel, one record is a reference with named fields.
Indices = NDArray[np.uint32]  # Unsigned, so that Numba skips its check for negative indices.
