"""A graph's strongly connected components: the groups of nodes among which play can go round in circles."""

from typing import NamedTuple

import numpy as np

from sparring.compiled.jit import kernel
from sparring.search.exact.whole_game import GraphColumn

_PLACED = 2**31 - 1


class Components(NamedTuple):
    """Component i is nodes[starts[i]:starts[i + 1]]. Edges lead only within it, or to earlier ones."""

    nodes: GraphColumn
    starts: GraphColumn


def components(first_edges: GraphColumn, targets: GraphColumn, first: int) -> Components:
    """Of the nodes from `first` on. Node n leads to targets[first_edges[n]:first_edges[n + 1]]."""
    count = len(first_edges) - 1 - first
    found = Components(np.empty(count, np.int32), np.zeros(count + 1, np.int32))
    ranks, waiting, path = (
        np.zeros(count, np.int32),
        np.empty(count, np.int32),
        np.empty((count, 3), np.int32),
    )
    total = _tarjan(first_edges[first:], targets, first, ranks, waiting, path, found)
    return Components(found.nodes + np.int32(first), found.starts[: total + 1])


@kernel
def _tarjan(
    first_edges: GraphColumn,
    targets: GraphColumn,
    first: int,
    ranks: GraphColumn,
    waiting: GraphColumn,
    path: GraphColumn,
    found: Components,
) -> int:
    """Tarjan's depth-first search. A node's rank is the earliest visit that it is known to lead back to.

    Nodes wait in the order in which they finish, so within a component most come after their successors.
    """
    visits = waiters = total = 0
    for root in range(len(ranks)):
        depth, entering = -1, -1 if ranks[root] else root
        while entering >= 0 or depth >= 0:
            if entering >= 0:
                depth, visits = depth + 1, visits + 1
                path[depth, 0], path[depth, 1], path[depth, 2] = entering, first_edges[entering], visits
                ranks[entering], entering = visits, -1
            node, edge, visit = path[depth, 0], path[depth, 1], path[depth, 2]
            if edge < first_edges[node + 1]:
                target = targets[edge] - first
                if target >= 0 and not ranks[target]:
                    entering = target  # This edge is looked at again on the way back.
                else:
                    ranks[node] = min(ranks[node], ranks[target] if target >= 0 else _PLACED)
                    path[depth, 1] += 1
                continue
            waiting[waiters], waiters, depth = node, waiters + 1, depth - 1
            if ranks[node] == visit:
                others, placed = waiters, found.starts[total]
                while others and ranks[waiting[others - 1]] >= visit:
                    others -= 1
                for member in waiting[others:waiters]:
                    found.nodes[placed], ranks[member], placed = member, _PLACED, placed + 1
                found.starts[total + 1], total, waiters = placed, total + 1, others
    return total
