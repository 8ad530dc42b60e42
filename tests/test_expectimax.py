from types import SimpleNamespace

import numpy as np
import pytest
from chance_graphs import GRAPH, PLAYERS, Node, expectimax, position_at, random_graph
from every_game import EXAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st

import sparring
from sparring.agents.agent import Agent
from sparring.agents.policy_head import PolicyHead
from sparring.agents.turn_head import TurnHead
from sparring.agents.value_head import ValueHead
from sparring.cancelling import Cancelled, CancelScope
from sparring.compiled.records import NeedsPython
from sparring.players.agent import with_budget

VALUE, TURN = ValueHead(0.1, 0.99, symmetric=False), TurnHead(0.1, 1.0, symmetric=False, skips_forced=False)
POLICY = PolicyHead(has_values=True)
LIGHTS = sparring.game(EXAMPLES / "lights.py")


class Lookup(NeedsPython):
    """Stands in for a network: a row of outputs for each content of the first cell."""

    def __init__(self, game, outputs):
        self.outputs, self.calls = outputs, 0
        kinds = (*game.layout.kinds, 2)
        layout = SimpleNamespace(kinds=kinds, observed=game.cell_count, by_mover=False, by_chance=True)
        self.shape = SimpleNamespace(outputs=outputs.shape[1], layout=layout)

    def runner(self, dropout=None):
        return self

    def infer(self, cells, families, outputs):
        outputs[: len(cells)], self.calls = self.outputs[cells[:, 0]], self.calls + 1


def searcher(budget, head=VALUE, game=GRAPH, outputs=None):
    outputs = np.zeros((24, head.outputs(game))) if outputs is None else outputs
    return with_budget(Agent(game, Lookup(game, outputs), head), "agent", str(budget))


def believing(scores):
    """Outputs that give the first player these scores at these nodes, if he is to move there."""
    outputs = np.zeros((24, PLAYERS))
    outputs[list(scores), 0] = np.arctanh(np.array(list(scores.values())) / 1000)
    return outputs


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([VALUE, TURN, POLICY]))
def test_a_large_budget_finds_the_exact_values_whatever_the_network_says(seed, players, head):
    rng = np.random.default_rng(seed)
    nodes = random_graph(rng, 14, players, cycles=False, largest=999)
    nodes.append(Node(0, tuple(to for to in range(11, 14) if not nodes[to].mid_turn) or (0,)))
    player = searcher(10_000, head, outputs=rng.normal(size=(24, head.outputs(GRAPH))))
    exact, root = expectimax(nodes)[:, 0], position_at(nodes, 14)
    assert list(player.values(root).values()) == pytest.approx(exact[list(nodes[14].targets)], abs=0.01)
    assert exact[root.play(player.choose(root)).state[0]] == pytest.approx(exact[14])


def test_a_roll_is_averaged_by_its_weights_and_never_seen_in_part():
    # The gamble at 4 has three results. It takes one expansion for the root, and one for each of them.
    results = [Node(0, (end, end)) for end in range(3)]
    ends = [Node(scores=(score,)) for score in (900, -600, 0, 100)]
    nodes = [*ends, Node(0, (5, 6, 7), (1, 3, 4)), *results, Node(0, (4, 3))]
    root, outputs = position_at(nodes, 8), believing({4: 500})
    for budget, gamble in ((3, 500), (4, (900 - 3 * 600) / 8)):
        player = searcher(budget, TURN, outputs=outputs)
        assert player.values(root) == pytest.approx({"1": gamble, "2": 100}, abs=0.01)
        assert player.choose(root) == ("1" if gamble > 100 else "2")


def test_a_turn_of_several_actions_is_searched_once():
    # Either order of two actions leads to 2. The network prefers 3, which is in truth worse.
    ends = [Node(scores=(200,)), Node(scores=(-200,)), Node(0, (0, 0)), Node(0, (1, 1))]
    nodes = [*ends, Node(0, (3, 2), mid_turn=True), Node(0, (2,), mid_turn=True), Node(0, (4, 5))]
    root, player = position_at(nodes, 6), searcher(100, TURN, outputs=believing({2: 50, 3: 100}))
    assert player.choose(root) == "1-2"
    assert player.agent.network.calls == 3
    assert player.values(root) == pytest.approx({"1-1": -200, "1-2": 200, "2-1": 200}, abs=0.01)
    assert player.agent.network.calls == 6
    assert player.opinion(root).lines == [[0, 1, 0]]


def test_it_gets_on_with_a_game_that_can_go_in_circles():
    nodes = [Node(scores=(300,)), Node(0, (1, 0))]
    assert searcher(50, TURN).choose(position_at(nodes, 1)) == "2"


def test_a_sample_of_many_rolls_widens_until_it_has_them_all():
    # Five draws in a row make 243 ways to a choice. Only the last draw matters: it wins 3 times in 4.
    nodes = [Node(scores=(800,)), Node(scores=(-800,)), Node(0, (0, 0)), Node(0, (1, 1))]
    nodes += [Node(0, (2, 3, 3), (6, 1, 1))]
    nodes += [Node(0, (to, to, to), (1, 2, 3)) for to in range(4, 8)] + [Node(0, (8, 1))]
    root = position_at(nodes, 9)
    assert searcher(10, TURN).values(root)["1"] == pytest.approx(0.75 * 800 - 0.25 * 800, abs=0.01)


def test_more_budget_solves_more_of_a_puzzle_with_no_help_from_the_network():
    root = LIGHTS.position("1 1 2 7 12")  # Three presses from dark, which scores 6.
    few, many = (
        searcher(budget, VALUE._replace(discount=1.0), LIGHTS).opinion(root) for budget in (10, 1000)
    )
    assert (few.values[0], many.values[0]) == (4.5, sparring.solve(LIGHTS, root).value)
    assert sorted(many.lines[0]) == [1, 6, 11]


def test_a_timed_search_ends_and_can_be_cancelled():
    root = position_at([Node(0, (0, 1)), Node(1, (0, 1), (1, 1))], 0)
    assert searcher("0.02s").choose(root) in ("1", "2")
    with CancelScope() as scope, pytest.raises(Cancelled):
        player = searcher("3600s")
        player.agent.network.infer = lambda *_: scope.cancel()
        player.choose(root)


def test_a_full_tree_ends_the_search(monkeypatch):
    monkeypatch.setattr("sparring.search.guided.turn_tree.MOST_BYTES", 100_000)
    player = searcher(1_000_000, game=LIGHTS)
    assert player.choose("1 2 3 7 12") in LIGHTS.position("1 2 3 7 12").legal_moves()
    assert 1 < player.agent.network.calls < 50


def test_a_trained_agent_gains_from_the_compiled_search(tmp_path):
    sparring.train(LIGHTS, out=tmp_path, steps=2000)
    states = np.array([LIGHTS.position().roll(seed).state for seed in range(40)])
    (exam := tmp_path / "exam.txt").write_text(
        "\n".join(LIGHTS.position().roll(seed).text for seed in range(40))
    )
    losses = [sparring.grade(f"{tmp_path}{budget}", exam, LIGHTS).mean_loss for budget in ("", "@5000")]
    assert losses[0] > 0.2 and losses[1] == 0
    player = sparring.player(f"{tmp_path}@50", LIGHTS)
    assert np.array_equal(player.act(states, None), player.act(states[::-1], None)[::-1])
