"""Which row of the table each pattern picks: the mixed-radix number of its cells' contents."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints
from sparring.rules.layout import Layout


class PatternRows(NamedTuple):
    """Pattern p picks the row firsts[p] + sum(inputs[terms[p]] x strides[p]).

    The inputs are the cells' contents, followed by their coarse contents.
    """

    terms: Ints  # (patterns, the most cells in one)
    strides: Ints  # likewise; 0 past a pattern's end
    firsts: Ints
    tables: Ints  # for each pattern, a number that those which share rows have in common
    size: int  # the rows in all
    coarse: Ints  # (256,): each content's coarse form


def pattern_rows(layout: Layout) -> PatternRows:
    cells, squares = len(layout.kinds), layout.squares
    terms, radices = np.zeros((2, len(layout.patterns), max(map(len, layout.patterns))), np.int64)
    radix_of = [*layout.kinds, *[max(layout.coarse, default=0) + 1] * cells]
    for index, pattern in enumerate(layout.patterns):
        is_coarse = index >= len(layout.patterns) - layout.coarse_patterns
        own = [cell + cells * (is_coarse and cell < squares) for cell in pattern]
        terms[index, : len(own)], radices[index, : len(own)] = own, [radix_of[term] for term in own]
    sizes = radices.clip(min=1).cumprod(axis=1, dtype=float).clip(max=2**40).astype(np.int64)
    strides = sizes // radices.clip(min=1) * (radices > 0)
    tables = np.array(layout.tables or range(len(terms)))
    table_sizes = np.zeros(tables.max() + 1, np.int64)
    np.maximum.at(table_sizes, tables, sizes[:, -1])
    firsts = (table_sizes.cumsum() - table_sizes)[tables]
    coarse = np.array([*layout.coarse, *[0] * (256 - len(layout.coarse))])
    return PatternRows(terms, strides, firsts, tables, int(table_sizes.sum()), coarse)
