"""Reading a metrics file that is still growing, or is very long."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.training.run import MetricsLine, parse_lines

BLOCK_BYTES = 2**20
THINNED_ABOVE, WHOLE_TAIL = 16 * BLOCK_BYTES, 2 * BLOCK_BYTES
ENDING_BYTES = 4096
STRIDE, SAMPLED_LINES = 64, 500

# Half the time of parsing goes on these lists, and only the first and the latest are charted.
_PROFILE = re.compile(rb', ?"entropy_by_move": ?\[[^\]\n]*\]')


class Metrics(NamedTuple):
    lines: list[MetricsLine]
    offset: int
    ending: bytes
    """What came just before `offset`. Resuming cuts the file back, and then this no longer does."""


def read_on(path: Path, earlier: Metrics | None = None) -> Metrics:
    """The file's lines, read from where `earlier` left off. The middle of a very long file is thinned."""
    lines, offset, ending = earlier or Metrics([], 0, b"")
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(offset - len(ending))
        if file.read(len(ending)) != ending:
            lines, offset, ending = [], file.seek(0), b""
        lines = list(lines)  # Another request may be charting the earlier list.
        while file.tell() == offset and (block := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)):
            whole = block[: block.rfind(b"\n") + 1]
            if len(block) - len(whole) < BLOCK_BYTES and not parse_lines(block[len(whole) :]):
                block = whole  # The rest is a line that is still being written.
            if size > THINNED_ABOVE and 0 < offset < size - WHOLE_TAIL - len(block):
                lines += _thinned(parse_lines(_PROFILE.sub(b"", block)))
            else:
                lines += parse_lines(block)
            offset, ending = offset + len(block), (ending + block[-ENDING_BYTES:])[-ENDING_BYTES:]
    return Metrics(lines, offset, ending)


def sampled(path: Path) -> list[MetricsLine]:
    """The first line, and others from evenly spaced places: a rough picture, whatever the file's size."""
    size = path.stat().st_size
    with path.open("rb") as file:
        texts = {0: file.readline(BLOCK_BYTES)}
        for place in range(1, SAMPLED_LINES):
            file.seek(size * place // SAMPLED_LINES)
            file.readline(BLOCK_BYTES)
            start = file.tell()
            texts[start] = file.readline(BLOCK_BYTES)
    return parse_lines(b"\n".join(texts.values()))


def _thinned(lines: list[MetricsLine]) -> list[MetricsLine]:
    """An even sample, and each metric's first, lowest, two highest and last two: all that diagnoses read."""
    alike = defaultdict(list)
    for index, line in enumerate(lines):
        alike[tuple(line)].append(index)
    kept = set(range(0, len(lines), STRIDE))
    for indices in alike.values():
        try:
            table = np.array([list(lines[index].values()) for index in indices], np.float64)
            rows = [0, *range(len(indices))[-2:], *table.argmin(axis=0), *table.argmax(axis=0)]
            table[table.argmax(axis=0), np.arange(table.shape[1])] = -np.inf
            kept.update(indices[row] for row in (*rows, *table.argmax(axis=0)))
        except (TypeError, ValueError, OverflowError):  # Some value is no number.
            kept.update(indices)
    return [lines[index] for index in sorted(kept)]
