"""Small functions of a row of six numbers from 0 to 2, in the ways that people write Python."""

import collections
import copy
import itertools
import math
from enum import IntEnum

import numpy as np

RAGGED = [[1, 2], [], [0, 4, 5]]
NESTED = (((0, 1), (2, 3)), ((4, 5),), ())
LINES = [(0, 1, 2), (3, 4, 5), (0, 2, 4)]
NAMES = {0: None, 1: "X", 2: "O"}
WORTH = {"X": 3, "O": -5}
STEPS = {(0, 0): [1], (1, 2): [2, 3], (-1, 2): [], (2, 2): [7]}
SPARSE = {0: 1, 64: 2, 128: 3, -64: 4}
OWNERS = (None, 0, 1)
CORNERS = {0, 2, 5}
WEIGHTS = [[0.5, 1], [2, 3], [4, 5]]
DEEP = {0: {1: (2, 3)}, 1: {}, 2: {0: (4, 5), 2: (6, 7)}}
LETTERS = ".XO"


class Side(IntEnum):
    WHITE = 1
    BLACK = 2


def ragged(s):
    return sum(RAGGED[s[0]]) + len(RAGGED[s[1]]) + (10 if RAGGED[s[2]] else 0) + RAGGED[-1][-1 - s[3]]


def nested_tuples(s):
    return sum(a * s[b] for a, b in NESTED[s[0]]) + (not NESTED[s[1]])


def slices_and_joins(s):
    both = RAGGED[s[0]] + RAGGED[2][::-1] + [s[1]]
    return sum(i * x for i, x in enumerate(both)) + len(RAGGED[s[2]][1:])


def searching(s):
    return ((s[0], s[1], s[2]) in LINES) + 2 * (s[3] in RAGGED[s[4]]) + 4 * (s[5] not in CORNERS)


def counting(s):
    row = s.tolist()
    return row.count(1) + 10 * (row.index(2) if 2 in row else 7) + LINES.index((3, 4, 5))


def labels(s):
    names = [NAMES[x] for x in s]
    return sum(WORTH[name] for name in names if name) + 100 * names.count(None) + (names[0] == names[1])


def label_rows(s):
    row = [LETTERS[x] for x in s[:3]]
    return (row == ["X"] * 3) + 2 * (row[0] in "XO") + 4 * (len(set(row)) == 1) + LETTERS.index(row[1])


def verdict(x):
    return None if x == 0 else "draw" if x == 1 else x


def mixed(s):
    a, b = verdict(s[0]), verdict(s[1])
    if a is None or a == "draw":
        return (a != b) + 2 * (b in (None, "draw"))
    return s[a] + a * 10


def lookups(s):
    found = STEPS.get((s[0], s[1]))
    return SPARSE.get(64 * s[2] - 64 * s[3], -1) + (0 if found is None else 10 * sum(found)) + len(STEPS)


def dict_loops(s):
    return sum(k * v for k, v in SPARSE.items()) + sum(a * b for a, b in STEPS) + sum(s[c] for c in CORNERS)


def deep(s):
    return DEEP[s[0]][s[1]][1] if s[1] in DEEP[s[0]] else WEIGHTS[s[2]][0]


def owners(s):
    return sum(OWNERS[x] == s[0] for x in s) + 10 * (OWNERS[s[1]] is None)


def extremes(s):
    best = max(range(6), key=lambda i: s[i])
    return best + 10 * min((x for x in s if x > 1), default=9) + 100 * max(s[a] + s[b] for a, b, _ in LINES)


def all_and_any(s):
    return any(all(s[i] == p for i in line) for line in LINES for p in (1, 2)) + 2 * all(s) + 4 * any(s[:2])


def first(s):
    return next((i for i in reversed(range(6)) if s[i] == Side.BLACK), -1)


def products(s):
    return sum(s[a] * b for a, b in itertools.product(range(3), (1, -1, 4)) if (a, b) != (0, 1))


def grids(s):
    grid = [[0] * 3 for _ in range(2)]
    for i, x in enumerate(s):
        grid[i // 3][i % 3] = x
    other = [row[:] for row in grid]
    other[0][0] += 1
    return np.array(other).sum() + 100 * (grid[0] == grid[1]) + grid[0][0]


def blanks(s):
    row = [None] * 6
    for i in range(6):
        if s[i]:
            row[i] = s[i] - 1
    return row.count(0) + 10 * (row[0] is None)


def sorting(s):
    return sorted(s)[2] + sorted((x * 3 % 4 for x in s), reverse=True)[1] + len({x for x in s})


def local_tables(s):
    step = {0: 1, 1: -1, 2: 5}[s[0]]
    sign = {"X": 1, "O": -1, ".": 0}[LETTERS[s[1]]]
    return step + 10 * sign + math.floor(math.sqrt(s[2]))


def matching(s):
    match s[0]:
        case Side.WHITE:
            return 5
        case 0 | 7:
            return 6
    return 7


def same_name(s):
    s = [s for s in s if s]
    return sum(x + sum(x for x in s) for x in s)


def tuples(s):
    line = tuple(s[i] for i in LINES[s[0]])
    return (line == (1, 1, 1)) + 2 * (line in LINES) + 4 * (tuple(s[:2]) == (0, 1))


def columns(s):
    return sum(a * b for a, b in zip(s[:3], LINES[1])) + sum(map(abs, s))


def as_arrays(s):
    return s[RAGGED[0]].sum()


def keyed_by_tuple(s):
    return len(STEPS.get(tuple(s[:2]), STEPS[0, 0])) + 10 * (tuple(s[2:4]) in STEPS)


def tallies(s):
    counts = {"X": 0, "O": 0, ".": 0}
    for x in s:
        counts[LETTERS[x]] += 1
    return counts["X"] - counts["O"]


def truths(s):
    owner, name = OWNERS[s[0]], NAMES[s[1]]
    return (1 if owner else 0) + (2 if name else 0) + 4 * (not owner) + (8 if name and s[2] else 0)


def copies(s):
    g = [[s[0], s[1]], [s[2], s[3]]]
    h = copy.deepcopy(g)
    h[0][0] = 7
    return g[0][0] + h[0][0] + copy.copy(g)[1][1]


def queue(s):
    q = collections.deque([s[0]])
    q.append(3)
    return q.popleft() + len(q)


def pair_or_none(s):
    m = None if s[0] else (s[1], s[2])
    if m:
        r, c = m
        return r + c + m[0]
    return 0


def scattering(s):
    m = np.zeros(6, dtype=bool)
    m[[i for i in range(6) if s[i]]] = True
    m[RAGGED[0]] = True
    return m.sum()


def extending(s):
    row = list(RAGGED[0])
    row += RAGGED[2]
    row.extend(RAGGED[s[0]])
    row.remove(4)
    return len(row)


def nested_function(s):
    def at(i):
        return s[i % 6]

    return sum(at(i) for i in range(8)) + max([at(1), at(2)]) + all(at(i) for i in (1, 2))
