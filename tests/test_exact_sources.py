"""Everything that claims an exact answer, against plain minimax on generated games."""

from functools import cache
from threading import get_ident

import numpy as np
from graph_games import LAYOUTS, GraphGame, minimax, node_of, random_clocked_graph, random_graph, states_of
from hypothesis import given, settings
from hypothesis import strategies as st

import sparring
from sparring.compiled.records import NeedsPython
from sparring.rules.endgames import Endgames
from sparring.search.baselines.alphabeta import alphabeta
from sparring.search.exact import endgame_tables
from sparring.search.exact.solver import Solution
from sparring.search.exact.sources import Effort, exact_scores
from sparring.search.exact.transpositions import new_table
from sparring.search.exact.whole_game import graph_scores, reachable
from sparring.search.guided.settings import PuctSettings
from sparring.search.guided.thinking import CountedSearch, Guidance
from sparring.search.guided.walker import Leaves
from sparring.search.scores import UNTIMED, WIN

GAME = GraphGame()
SEEDS = st.integers(0, 2**32)


@st.composite
def games(draw, size=48, cycles=None):
    """The nodes of a game, their states, and the rows of the unfinished ones."""
    rng = np.random.default_rng(draw(SEEDS))
    nodes = random_graph(rng, size, draw(st.booleans()) if cycles is None else cycles)
    layout = draw(st.sampled_from([*LAYOUTS, rng.choice(192, 6, replace=False)]))
    ongoing = [row for row, node in enumerate(nodes) if node.outcome == sparring.ONGOING]
    return nodes, states_of(nodes, layout), ongoing


@given(games())
def test_the_solver_with_its_shared_table(game):
    nodes, states, _ = game
    found = exact_scores(GAME, states, Effort(distances=True))
    assert found.known.all()
    assert found.scores.tolist() == minimax(nodes).tolist()


@settings(max_examples=25)
@given(games(size=24), st.sampled_from([1, 4, 64]))
def test_the_solver_with_a_tiny_table(game, buckets):
    nodes, states, ongoing = game
    table, expected = new_table(buckets), minimax(nodes)
    for row in ongoing:
        solution = Solution(GAME, states[row], nodes[row].mover, table)
        list(solution.prove_result(1000))
        assert solution.known and np.sign(solution.score) == np.sign(expected[row])
        list(solution.prove_distance())
        assert solution.score == expected[row]


@given(games(), st.integers(0, 8))
def test_the_solver_within_so_many_turns(game, turns):
    nodes, states, _ = game
    found = exact_scores(GAME, states, Effort(distances=True, nodes=10**5), within=np.full(len(nodes), turns))
    expected, in_time = minimax(nodes), minimax(nodes, turns) != 0
    assert found.known[in_time].all()
    assert found.scores[found.known].tolist() == expected[found.known].tolist()


@given(games())
def test_the_whole_graph(game):
    nodes, states, _ = game
    graph = reachable(GAME, states[-1], len(nodes))
    numbers = [node_of(state) for state in graph.states]
    assert len(set(numbers)) == len(numbers)
    assert graph_scores(GAME, graph)[0].tolist() == minimax(nodes)[numbers].tolist()
    assert len(numbers) == 1 or reachable(GAME, states[-1], len(numbers) - 1) is None


@settings(max_examples=20)
@given(seed=SEEDS, limit=st.integers(1, 3))
def test_endgame_tables(tmp_path, monkeypatch, seed, limit):
    monkeypatch.setattr(endgame_tables, "cache_folder", lambda: tmp_path)
    nodes, span = random_clocked_graph(np.random.default_rng(seed), 16, limit), limit + 1
    states = states_of(nodes, LAYOUTS[0])
    endgames = Endgames(
        name=f"{seed}-{limit}",
        description="all",
        clock_limit=limit,
        clock=lambda some: some[:, 0] % span,
        index=lambda some: some[:, 0] // span,
        states=lambda places: states[places * span],
        stages=lambda: np.arange(16, dtype=np.int16) // 4,
    )
    game = GraphGame()
    game.endgames = endgames
    assert endgame_tables.table_scores(game, states)[0].tolist() == minimax(nodes).tolist()


@given(games(), st.integers(1, 7))
def test_alphabeta_proves_the_wins_within_its_depth_and_no_others(game, depth):
    nodes, states, _ = game
    values = alphabeta(GAME, states, depth, np.arange(len(nodes)))[1]
    under_way = [node.mid_turn for node in nodes]  # That turn is one of the depth.
    expected = np.where(under_way, minimax(nodes, depth - 1), minimax(nodes, depth))
    assert np.where(abs(values) >= UNTIMED, values, 0).tolist() == expected.tolist()


class Blind(NeedsPython):
    """A guide to which all actions and all positions are alike."""

    def evaluate(self, rules, leaves, count):
        leaves.logits[:], leaves.values[:] = 0, 0


def searched_blindly(states, expansions):
    room, options = 64, 64 * GAME.actions
    numbers = [np.zeros(size, np.float32) for size in (options, 0, room)]

    def for_thread():
        lists = np.zeros((room, states.shape[1]), int), np.zeros(room + 1, int), np.zeros(options, int)
        return Blind(), Leaves(*lists, *map(np.copy, numbers))

    by_thread = cache(lambda _: for_thread())
    guidance = Guidance(PuctSettings(1.5, 1.0, 0.9), lambda: by_thread(get_ident()), is_compiled=False)
    found = CountedSearch(GAME, guidance, expansions)(states)
    return found.lines[:, 0], found.action_values[np.arange(len(states)), found.lines[:, 0]]


@settings(max_examples=25)
@given(games(size=16, cycles=False))
def test_puct_proves_a_whole_tree_and_finds_the_fastest_win(game):
    nodes, states, ongoing = game
    actions, values = searched_blindly(states[ongoing], 100_000)
    expected = minimax(nodes)[ongoing]
    assert values.tolist() == np.sign(expected).tolist()
    for row, action, score in zip(ongoing, actions, expected, strict=True):
        if score > 0:
            after = minimax(nodes)[nodes[row].targets[action]]
            assert WIN - abs(after) + (not nodes[row].mid_turn) == WIN - score


@settings(max_examples=25)
@given(games(size=24, cycles=True))
def test_puct_proves_nothing_false_among_cycles(game):
    nodes, states, ongoing = game
    values = searched_blindly(states[ongoing], 100)[1]
    proven = abs(values) == 1
    assert values[proven].tolist() == np.sign(minimax(nodes)[ongoing][proven]).tolist()


@given(games(), SEEDS)
def test_punisher_wins_at_once_where_it_can(game, seed):
    nodes, states, ongoing = game
    actions = sparring.player("punisher", GAME).act(states[ongoing], np.random.default_rng(seed))

    def wins(to, side):
        node = nodes[to]
        return node.outcome == side or (
            node.mid_turn and any(wins(on, side) for on in node.targets if on >= 0)
        )

    for row, action in zip(ongoing, actions, strict=True):
        targets = nodes[row].targets
        winning = [place for place, to in enumerate(targets) if to >= 0 and wins(to, nodes[row].mover)]
        assert action == winning[0] if winning else targets[action] >= 0
