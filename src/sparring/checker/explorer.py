"""Visiting the top of the game tree and then random games, and watching every call of a rule."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Doubles, Ints, Mask, State
from sparring.checker.clock import Stuck, TimeSharing
from sparring.checker.sample import LONGEST_GAME, Fault, Sample, Visited, row_keys
from sparring.compiled.failures import RuleError
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import (
    Rules,
    drawn_by_chance,
    heuristic,
    is_chance,
    legal,
    mid_turn,
    mover,
    observe,
    outcome,
    play,
    scores,
    unsettled,
)
from sparring.rules.contract import Game
from sparring.rules.naming import named_moves
from sparring.rules.results import ONGOING

_RULES = (
    "play",
    "outcome",
    "mover",
    "observe",
    "heuristic",
    "scores",
    "chances",
    "legal",
    "mid_turn",
    "unsettled",
)
_PLAY, _OUTCOME, _MOVER, _OBSERVE, _HEURISTIC, _SCORES, _CHANCES, _LEGAL, _MID_TURN, _UNSETTLED = range(10)
_SPARE_NODES = 2  # Once the others are full, random games go on in these.


class _Cursor(NamedTuple):
    """Where the kernels are. Its numbers are kept in arrays, to outlast an exception or a rule that hangs."""

    nodes: Ints
    """How many are complete."""
    rule: Ints
    depth: Ints
    """How far the random game in hand has got; 0 in the tree."""
    chosen: Ints
    """How far it had got with the last action that a player took."""
    line: Ints
    """That game's actions."""
    spare: State
    paid: Doubles
    has_moved: Mask


class _ChangesInput(Exception):
    pass


class _Unrepeatable(Exception):
    pass


def explore(game: Game, tree_size: int, games: int, most_bytes: int, clock: TimeSharing) -> Sample | Fault:
    """The sample, or a fault that makes the rules unsafe to go on with."""
    node_bytes = 8 * len(game.start_state) + game.cell_count + game.actions
    capacity = min(tree_size + 200 * games, most_bytes // node_bytes) + 3
    explorer = _Explorer(game, capacity)
    try:
        clock.run("the tree", 0.3, lambda: explorer.tree(min(tree_size, capacity // 3)))
        if not explorer.fault:
            clock.run("random games", 0.3, lambda: explorer.random_games(games))
    except Stuck as error:
        explorer.blame(error)
    return explorer.fault or explorer.sample()


class _Explorer:
    def __init__(self, game: Game, capacity: int) -> None:
        def column(*shape: int, kind: type = np.int64) -> NDArray[Any]:
            return np.zeros((capacity + _SPARE_NODES, *shape), kind)

        self.game, start = game, np.array(game.start_state, np.int64)
        self.nodes = Visited(
            states=column(len(start)),
            cells=column(game.cell_count, kind=np.uint8),
            masks=column(game.actions, kind=np.bool_),
            mid_turn=column(kind=np.bool_),
            by_chance=column(kind=np.bool_),
            **{name: column() for name in ("movers", "outcomes", "parents", "actions", "depths")},
        )
        self.nodes.states[0] = start
        numbers = (np.zeros(size, np.int64) for size in (1, 1, 1, 1, LONGEST_GAME, len(start)))
        self.cursor = _Cursor._make([*numbers, np.zeros(game.players), np.zeros(game.players, np.bool_)])
        self.every_line_to: int | None = 0
        self.games = 0
        self.endless_line: list[int] = []
        self.fault: Fault | None = None

    def sample(self) -> Sample:
        nodes = Visited._make(column[: self.cursor.nodes[0]] for column in self.nodes)
        return Sample(
            self.game,
            nodes,
            self.every_line_to,
            self.games,
            self.endless_line,
            int(self.cursor.chosen[0]),
            self.cursor.has_moved,
        )

    def tree(self, size: int) -> None:
        """Breadth first. A state met before is recorded, but not followed again."""
        nodes, first, end = self.nodes, 0, 1
        met: dict[bytes, int] = {}
        for depth in range(LONGEST_GAME + 1):
            try:
                _visit_up_to(self.game.rules, nodes, self.cursor, min(end, size))
            except (RuleError, _ChangesInput, _Unrepeatable) as error:
                self.blame(error)
                return
            if end > size:
                return
            self.every_line_to = depth
            keys = enumerate(row_keys(nodes.states[first:end]), first)
            parents = np.array([node for node, key in keys if met.setdefault(key, node) == node], np.int64)
            counts = nodes.masks[parents].sum(axis=1)
            if not counts.any():
                self.every_line_to = None
                return
            first, end = end, end + int(counts.sum())
            rows, actions = nodes.masks[parents[first + counts.cumsum() - counts < size]].nonzero()
            room = min(end, size) - first
            nodes.parents[first : first + room] = parents[rows[:room]]
            nodes.actions[first : first + room] = actions[:room]

    def random_games(self, games: int) -> None:
        """After a fault, the games stop short of it, in search of a quicker way there."""
        rng, longest = np.random.default_rng(0), LONGEST_GAME
        draws = rng.random(LONGEST_GAME)
        while self.games < games and not self.endless_line and self.nodes.outcomes[0] == ONGOING:
            try:
                if not _play_at_random(self.game.rules, self.nodes, self.cursor, draws[:longest]):
                    self.endless_line = [] if self.fault else self.cursor.line.tolist()
            except (RuleError, _ChangesInput, _Unrepeatable) as error:
                self.blame(error)
                longest = self.cursor.depth[0] - 1
            rng.random(out=draws[: self.cursor.depth[0]])
            self.games += 1

    def blame(self, error: Exception) -> None:
        """Record the fault at the cursor."""
        cursor, rule = self.cursor, _RULES[self.cursor.rule[0]]
        actions = cursor.line[: cursor.depth[0]].tolist() or self.nodes.actions_to(int(cursor.nodes[0]))
        if isinstance(error, Stuck):  # Naming the last move would call the rule again.
            message = f"{rule} does not return. Look for a loop that never ends."
            last = [f"(action {action})" for action in actions[-1:]]
            self.fault = Fault("never-returns", message, named_moves(self.game, actions[:-1]) + last)
            return
        if isinstance(error, RuleError):
            kind, message = error.kind, str(error)
        elif isinstance(error, _Unrepeatable):
            advice = "Give each roll or card an action of its own, and its weight in `chances`."
            kind, message = "chance", f"The same move from the same state gives different results. {advice}"
        else:
            advice = " It must write only into `after`." if rule == "play" else ""
            kind, message = "changes-input", f"{rule} changes `state`.{advice}"
        self.fault = Fault(kind, message, named_moves(self.game, actions))


@inlined
def _differ(state: State, other: State) -> bool:
    differences = 0
    for index in range(len(state)):
        differences |= state[index] ^ other[index]
    return differences != 0


@kernel
def _visit(rules: Rules, nodes: Visited, cursor: _Cursor, node: int) -> None:
    """Fill in a node, given its parent and its action. The rules get copies, in case they change them."""
    state, lent = nodes.states[node], cursor.spare
    if node > 0:
        parent, action = nodes.parents[node], nodes.actions[node]
        cursor.rule[0], nodes.depths[node] = _PLAY, nodes.depths[parent] + 1
        copy_row(nodes.states[parent], lent)
        play(rules, lent, action, state)
        if _differ(lent, nodes.states[parent]):
            raise _ChangesInput
        play(rules, nodes.states[parent], action, lent)
        if _differ(lent, state):
            raise _Unrepeatable
    copy_row(state, lent)
    for rule in range(_OUTCOME, len(_RULES)):
        cursor.rule[0] = rule
        if rule == _OUTCOME:
            nodes.outcomes[node] = outcome(rules, lent)
        elif rule == _MOVER:
            nodes.movers[node] = mover(rules, lent)
        elif rule == _OBSERVE:
            observe(rules, lent, nodes.cells[node])
        elif rule == _HEURISTIC:
            heuristic(rules, lent)
        elif rule == _SCORES:
            if nodes.outcomes[node] != ONGOING:
                scores(rules, lent, nodes.outcomes[node], cursor.paid)
        elif nodes.outcomes[node] != ONGOING:
            return
        elif rule == _CHANCES:
            nodes.by_chance[node] = is_chance(rules, lent)
            cursor.has_moved[nodes.movers[node]] = True
        elif rule == _LEGAL:
            legal(rules, lent, nodes.masks[node])
        elif rule == _MID_TURN:
            nodes.mid_turn[node] = mid_turn(rules, lent) and not nodes.by_chance[nodes.parents[node]]
        else:
            unsettled(rules, lent)
        if _differ(lent, state):
            raise _ChangesInput


@kernel
def _visit_up_to(rules: Rules, nodes: Visited, cursor: _Cursor, end: int) -> None:
    for node in range(cursor.nodes[0], end):
        _visit(rules, nodes, cursor, node)
        cursor.nodes[0] += 1


@kernel
def _play_at_random(rules: Rules, nodes: Visited, cursor: _Cursor, draws: NDArray[np.float64]) -> bool:
    """One game, of at most an action for each draw. Gives whether it ended."""
    parent, capacity, cursor.chosen[0] = 0, len(nodes.states) - _SPARE_NODES, 0
    for depth in range(len(draws)):
        mask, count = nodes.masks[parent], 0
        for action in range(len(mask)):
            count += mask[action]
        node = cursor.nodes[0] if cursor.nodes[0] < capacity else capacity + depth % _SPARE_NODES
        nodes.parents[node], nodes.actions[node] = parent, nth_true(mask, int(draws[depth] * count))
        if nodes.by_chance[parent]:
            nodes.actions[node] = drawn_by_chance(rules, nodes.states[parent], draws[depth])
        else:
            cursor.chosen[0] = depth + 1
        cursor.line[depth], cursor.depth[0] = nodes.actions[node], depth + 1
        _visit(rules, nodes, cursor, node)
        cursor.nodes[0] += node < capacity
        if nodes.outcomes[node] != ONGOING:
            return True
        parent = node
    return False
