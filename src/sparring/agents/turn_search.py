"""An agent's expectimax search: the loop in which its head values the turns of each node."""

from math import inf
from time import perf_counter

import numpy as np

from sparring.agents.agent import Agent, Head
from sparring.agents.options import Afterstates, Options, Query, TurnGraph, write_input
from sparring.agents.turn_head import UNFINISHED
from sparring.arrays import Cells, Ints, Records, State
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.compiled.records import fused
from sparring.nets.base import Runner
from sparring.rules.calls import Rules, legal_actions, mover, play
from sparring.rules.kinds import kind_of
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.rules.results import seen_by
from sparring.search.guided.expectimax import Settings, expand, follow, next_leaf
from sparring.search.guided.turn_tree import NONE, Turns, TurnTree, new_tree, plant

LONGEST_LINE = 64
POLICY_TRUST = 0.05  # The worth that a turn must gain to make up for one less in its logit.
LEAST_DOUBT = 0.002


class TurnSearch:
    """Searches one position at a time, on the thread that made it."""

    def __init__(self, agent: Agent, expansions: int, seconds: float) -> None:
        self.agent, self.expansions, self.seconds = agent, expansions, seconds
        self.options = options = agent.room_for(1, 0)
        kind = kind_of(agent.game)
        endless = float(np.clip(-kind.middle / kind.spread, -1, 1))  # A score of 0, or the nearest.
        self.settings = Settings(LEAST_DOUBT if agent.head.looks_ahead else POLICY_TRUST, endless)
        most_turns = len(options.turns.keys) if options.turns else agent.game.actions
        self.tree = new_tree(agent.game, expansions, most_turns, MOST_ACTIONS_A_MOVE if options.turns else 1)
        self._cells = np.empty((1, options.images.shape[1]), np.uint8)
        self._ways_in = np.empty((most_turns, 2), np.int64)

    @property
    def turns(self) -> Records:
        """The nodes of the root's distinct turns. Turn i is node i + 1."""
        return self.tree.all.nodes[1 : 1 + self.tree.all.nodes[0]["count"]]

    @property
    def best(self) -> int:
        return int(self.tree.all.nodes[0]["best"]) - 1

    def run(self, state: State, even_if_forced: bool) -> None:
        agent, deadline = self.agent, perf_counter() + self.seconds
        images = len(agent.symmetries.cells)
        parts = agent.head, agent.network.runner(), agent.game.rules, self.options, self.tree, self.settings
        plant(self.tree, state, self.expansions)
        count, goes_on = self.expansions if self.seconds == inf else 1, True
        while goes_on:
            start = perf_counter()
            goes_on = _grow(*parts, self._cells, self._ways_in, images, count, even_if_forced)
            now = perf_counter()
            goes_on &= now < deadline
            count = 1 + int(min(4 * count, count * (deadline - now) / (3 * (now - start) + 1e-9)))

    def actions_of(self, turn: int) -> tuple[list[int], list[int]]:
        """The turn's own actions, and the whole line that the search expects."""
        game, line = self.agent.game, np.empty(LONGEST_LINE, np.int64)
        states, legal = np.empty((2, len(self.tree.spare)), np.int64), np.empty(game.actions, np.int64)
        own, length = follow(game.rules, self.tree, turn + 1, states, legal, line)
        return line[:own].tolist(), line[:length].tolist()


@fused
def _grow(
    head: Head,
    network: Runner,
    rules: Rules,
    options: Options,
    tree: TurnTree,
    settings: Settings,
    cells: Cells,
    ways_in: Ints,
    images: int,
    count: int,
    even_if_forced: bool,
) -> bool:
    """Make up to `count` expansions, and tell whether there are more to make."""
    node = next_leaf(rules, tree, settings)
    while count and node != NONE:
        _ask(rules, tree.all.states[node], options, cells)
        head.evaluate(network, Query(rules, tree.all.states[node : node + 1], cells, images, False), options)
        turns = _offer(rules, options, options.turns, tree, node, ways_in)
        expand(rules, tree, settings, node, turns)
        if node == 0 and turns == 1 and not even_if_forced:
            return False
        node, count = next_leaf(rules, tree, settings), count - 1
    return node != NONE


@kernel
def _ask(rules: Rules, state: State, options: Options, cells: Cells) -> None:
    options.starts[1] = legal_actions(rules, state, options.mask, options.actions)
    if not len(options.after.states):  # A head that looks ahead observes only the afterstates.
        write_input(rules, state, options.observed, cells[0])


@kernel
def _offer(
    rules: Rules, options: Options, graph: TurnGraph | None, tree: TurnTree, node: int, ways_in: Ints
) -> int:
    """Turn what the head found into `tree.offered`, and give the number of turns."""
    if graph is not None:
        return _offer_ends(graph, ways_in, tree.offered)
    for option in range(options.starts[1]):
        tree.offered.routes[option, 0] = option
        if len(options.after.states):
            _offer_afterstate(options.after, option, tree.offered, option)
    if not len(options.after.states):
        _offer_policy(rules, options, tree, node)
    return int(options.starts[1])


@inlined
def _offer_afterstate(after: Afterstates, row: int, offered: Turns, turn: int) -> None:
    copy_row(after.states[row], offered.states[turn])
    copy_row(after.worth[row], offered.estimates[turn])
    offered.nodes[turn].discount, offered.nodes[turn].bias = after.discounts[row], 0


@inlined
def _offer_ends(graph: TurnGraph, ways_in: Ints, offered: Turns) -> int:
    """The graph was listed breadth first, so each node's number came with the first edge to it."""
    count, found = 0, 1
    for node in range(graph.roots[1]):
        for place in range(graph.first_edges[node + 1] - graph.first_edges[node]):
            if graph.edges[graph.first_edges[node] + place] == found:
                ways_in[found, 0], ways_in[found, 1], found = node, place, found + 1
        if graph.nodes.input_rows[node] != UNFINISHED:
            _offer_afterstate(graph.nodes, node, offered, count)
            length, earlier = 0, node
            while earlier:
                length, earlier = length + 1, ways_in[earlier, 0]
            route, earlier = offered.routes[count], node
            for step in range(max(length, len(route)) - 1, -1, -1):
                if step < len(route):
                    route[step] = ways_in[earlier, 1] if step < length else NONE
                earlier = ways_in[earlier, 0] if step < length else earlier
            count += 1
    return count


@inlined
def _offer_policy(rules: Rules, options: Options, tree: TurnTree, node: int) -> None:
    """A critic values only the mover's own chances. The others' stay as they were when they last moved."""
    state, offered, count = tree.all.states[node], tree.offered, options.starts[1]
    me, top = mover(rules, state), options.logits[0]
    for option in range(count):
        top = max(top, options.logits[option])
    for option in range(count):
        play(rules, state, options.actions[option], offered.states[option])
        estimate = offered.estimates[option]
        copy_row(tree.all.estimates[node], estimate)
        if len(estimate) == 1:
            estimate[0] = seen_by(0, me, options.values[0])
        else:
            estimate[me] = options.values[0]
        offered.nodes[option].discount = 1
        offered.nodes[option].bias = POLICY_TRUST * (options.logits[option] - top)
