"""Compressing a float32 matrix with no loss, much better than a general compressor does on its own.

A row of zeros takes one byte. A row whose numbers are all multiples of one power of two, as training and
`compact.py` leave them, is kept as small integers. Any other row keeps its bits. Like bytes of a column are
then put side by side, for Zstandard.
"""

from io import BytesIO

import numpy as np
import zstandard
from numpy.typing import NDArray

from sparring.arrays import Floats
from sparring.threads import in_parallel

BLOCK = 2**20  # Numbers. Rows are packed about so many at a time.
FINEST = 24  # Integers count in units of at least 2^-this.
ZEROS, BITS = 254, 255  # Any other mark m says that a row's integers count in units of 2^(m - FINEST).

Bytes = NDArray[np.uint8]


def packed(matrix: Floats) -> Bytes:
    frames = in_parallel(lambda rows: zstandard.compress(_encoded(matrix[rows]), 1), _blocks(*matrix.shape))
    return np.frombuffer(b"".join(frames), np.uint8)


def unpacked(content: Bytes, rows: int, columns: int) -> Floats:
    """Raises ValueError or ZstdError unless `content` is a matrix of this size. No more than that is read."""
    matrix = np.zeros((rows, columns), np.float32)
    stream = zstandard.ZstdDecompressor().stream_reader(BytesIO(content.data), read_across_frames=True)

    def read(*shape: int) -> Bytes:
        return np.frombuffer(stream.read(int(np.prod(shape))), np.uint8).reshape(shape)

    for span in _blocks(rows, columns):
        marks = read(len(matrix[span]))
        kept = marks != ZEROS
        matrix[span][kept] = _decoded(marks[kept], read(4, columns, int(kept.sum())))
    if stream.read(1):
        raise ValueError("an array is longer than it says")
    return matrix


def _blocks(rows: int, columns: int) -> list[slice]:
    height = max(1, BLOCK // columns)
    return [slice(first, first + height) for first in range(0, rows, height)]


def _encoded(block: Floats) -> bytes:
    kept, marks = block.any(axis=1), np.full(len(block), ZEROS, np.uint8)
    numbers = np.ascontiguousarray(block[kept].T)
    with np.errstate(invalid="ignore", over="ignore"):  # What does not fit an integer fails the comparison.
        scaled = numbers * np.float32(2**FINEST)
        integers = scaled.astype(np.int32)
    has_bits = (integers.astype(np.float32) != scaled).any(axis=0) | (scaled >= 2**31).any(axis=0)
    common = np.bitwise_or.reduce(integers, axis=0)
    trailing_zeros = np.bitwise_count(~common & (common - 1)).clip(max=FINEST)
    integers >>= trailing_zeros
    words = (integers << 1) ^ (integers >> 31)  # Zigzag: small numbers of either sign have high bytes of 0.
    words[:, has_bits] = numbers[:, has_bits].view(np.int32)
    marks[kept] = np.where(has_bits, BITS, trailing_zeros)
    return marks.tobytes() + b"".join((words >> shift).astype(np.uint8).tobytes() for shift in (0, 8, 16, 24))


def _decoded(marks: Bytes, planes: Bytes) -> Floats:
    words = np.stack(list(planes), axis=-1).view("<u4")[..., 0]
    integers = ((words >> 1) ^ -(words & 1)).view(np.int32)
    numbers: Floats = integers.astype(np.float32) * np.ldexp(
        np.float32(1), marks.clip(max=FINEST).astype(int) - FINEST
    )
    numbers[:, marks == BITS] = words[:, marks == BITS].view("<f4")
    return numbers.T
