import json

import numpy as np
import pytest
from chance_graphs import (
    GRAPH,
    Node,
    expectimax,
    played_out,
    position_at,
    random_graph,
    states_of,
    strategies,
)
from every_game import EXAMPLES
from hypothesis import given, reject
from hypothesis import strategies as st

import sparring
from sparring.search.exact.expectations import expectations
from sparring.search.exact.sources import Effort, Unsolved

SEEDS = st.integers(0, 2**32)
EXACT = Effort(insist=True)
PIG, LIGHTS = (sparring.game(EXAMPLES / f"{name}.py") for name in ("pig", "lights"))
PERFECT = sparring.player("perfect", GRAPH)


def solved(nodes):
    return expectations(GRAPH, states_of(nodes), EXACT).values


def perfect_choices(nodes, rng):
    choosing = [number for number, node in enumerate(nodes) if node.targets and not node.weights]
    actions = PERFECT.act(states_of(nodes)[choosing], rng) if choosing else []
    return {number: nodes[number].targets[action] for number, action in zip(choosing, actions, strict=True)}


def pig_at(mine, theirs, total):
    return sparring.Position(PIG, np.array([mine, theirs, total, 0, 0]))


@given(SEEDS, st.integers(1, 3))
def test_without_cycles_values_are_those_of_plain_expectimax(seed, players):
    nodes = random_graph(np.random.default_rng(seed), 20, players, cycles=False, largest=1000)
    assert solved(nodes) == pytest.approx(expectimax(nodes))


@given(SEEDS)
def test_with_cycles_a_zero_sum_value_is_the_best_that_a_player_can_guarantee(seed):
    nodes = random_graph(np.random.default_rng(seed), 11, 2, cycles=True, zero_sum=True)
    guaranteed = [
        np.min([played_out(nodes, mine | theirs)[:, 0] for theirs in strategies(nodes, 1)], axis=0)
        for mine in strategies(nodes, 0)
    ]
    assert solved(nodes)[:, 0] == pytest.approx(np.max(guaranteed, axis=0), abs=1e-5)


@given(SEEDS, st.integers(1, 3))
def test_perfect_earns_the_values_and_no_player_gains_by_playing_otherwise(seed, players):
    rng = np.random.default_rng(seed)
    nodes = random_graph(rng, 12, players, cycles=True)
    try:
        values = solved(nodes)
    except Unsolved:
        assert players > 1
        reject()  # About one game in a thousand has no steady best play.
    choices = perfect_choices(nodes, rng)
    assert played_out(nodes, choices) == pytest.approx(values, abs=1e-5)
    for player in range(players):
        for other in strategies(nodes, player):
            assert (played_out(nodes, choices | other)[:, player] <= values[:, player] + 1e-5).all()


def test_waiting_does_not_keep_alive_the_hope_of_a_bad_gamble():
    # The gamble wins 1 at once or loses 3 a little later, and can come round again. Waiting for ever pays 0.
    ends = [Node(scores=(1,)), Node(scores=(-3,))]
    nodes = [*ends, Node(0, (2, 3)), Node(0, (0, 4), (1, 1)), Node(0, (1, 2), (1, 1))]
    assert solved(nodes)[2:, 0] == pytest.approx([0, -0.25, -1.5])


def test_perfect_takes_the_quickest_of_equal_ways():
    # Waiting, a walk of two steps, a 1-in-10 try that can be repeated, and one step: all end in the same win.
    nodes = [
        Node(scores=(5,)),
        Node(0, (0,)),
        Node(0, (0, 3), (1, 9)),
        Node(0, (3, 2, 1)),
        Node(0, (1, 0, 4)),
    ]
    assert PERFECT.policy(position_at(nodes, 3)) == {"1": 0, "2": 0, "3": 1}
    assert PERFECT.policy(position_at(nodes, 4)) == {"1": 0, "2": 1, "3": 0}
    assert PERFECT.values(position_at(nodes, 3)) == pytest.approx({"1": 5, "2": 5, "3": 5})


def test_an_indifferent_player_takes_the_first_move():
    nodes = [Node(scores=(1, -1, -1)), Node(scores=(-1, 1, -1)), Node(2, (1, 0))]
    found = sparring.solve(GRAPH, position_at(nodes, 2))
    assert (found.scores, found.best_moves) == ([-1, 1, -1], ["1", "2"])
    assert PERFECT.policy(position_at(nodes, 2)) == {"1": 1, "2": 0}


def test_a_game_with_no_steady_best_play_is_refused():
    # Each would stop if the next one passes, and pass if the next one stops.
    ends = [Node(scores=tuple(np.roll([1, 0, 3], player))) for player in range(3)]
    nodes = [*ends, *(Node(player, (player, 3 + (player + 1) % 3)) for player in range(3))]
    with pytest.raises(sparring.UserError, match="do not settle"):
        sparring.solve(GRAPH, position_at(nodes, 3))


def test_the_last_roll_of_pig_by_hand():
    # Any face but 1 wins for either player: p = 5/6 + (1 - p) / 6.
    found = sparring.solve(PIG, pig_at(99, 99, 0))
    assert found.win_chances == pytest.approx([6 / 7, 1 / 7])
    assert (found.value, found.best_moves) == (pytest.approx(5 / 7), ["roll"])


def test_the_end_of_pig_agrees_with_neller_and_pressers_equations():
    wins = {(i, j, k): 0.5 for i in range(92, 100) for j in range(92, 100) for k in range(100 - i)}
    for _ in range(40):
        for i, j, k in wins:
            roll = (1 - wins[j, i, 0] + sum(wins.get((i, j, k + face), 1) for face in range(2, 7))) / 6
            wins[i, j, k] = max(roll, 1 - wins[j, i + k, 0])
    states = np.array([pig_at(*place).state for place in wins])
    assert (expectations(PIG, states, EXACT).values[:, 0] + 1) / 2 == pytest.approx(list(wins.values()))


def test_lights_by_hand(command):
    # Presses that are made twice cancel, so only 7 is left. That scores 1, and 7 for presses to spare.
    status, out, _ = command("solve", EXAMPLES / "lights.py", "1 1 4 4 7", "--json")
    found = json.loads(out)
    assert (status, found["value"], found["best_moves"], found["moves"]["1"]["value"]) == (0, 8, ["7"], 6)
    before_the_last_press = sparring.solve(LIGHTS, "1 1 4 4")
    assert (before_the_last_press.value, before_the_last_press.best_moves) == (pytest.approx(8), [])


def test_grade_gives_the_expected_score_lost(tmp_path):
    (exam := tmp_path / "exam.txt").write_text("1 1 4 4 7\n2 2 4 4 1\n")
    found = sparring.grade(lambda position: "1", exam, LIGHTS)
    assert (found.mean_mistake_rate, found.mean_loss) == (0.5, 1)
    assert [line.keeping for line in sparring.solve_file(LIGHTS, exam).positions] == [["7"], ["1"]]
    assert sparring.grade("perfect", game=LIGHTS).mean_loss == 0
    exam.write_text("1 1 4 4 7\n2 2\n")
    with pytest.raises(sparring.UserError, match="line 2: chance moves next"):
        sparring.grade("random", exam, LIGHTS)


def test_a_large_game_is_refused_and_its_endings_are_solved(monkeypatch):
    monkeypatch.setattr("sparring.search.exact.expectations.MOST_WORDS", 100_000)
    trio = sparring.game(EXAMPLES / "trio.py")
    for refused in (lambda: sparring.solve(trio), lambda: sparring.grade("random", game=trio)):
        with pytest.raises(sparring.UserError, match="too large to solve"):
            refused()
    with pytest.raises(sparring.UserError, match="never guesses"):
        sparring.player("perfect", trio).choose("")
    # Only the bottom row is empty, and square 21 completes a line for the first player.
    rows = [1, 2, 1, 2, 0], [2, 1, 2, 0, 1], [0, 0, 2, 1, 2], [0, 2, 1, 1, 0], [-1] * 5
    found = sparring.solve(trio, sparring.Position(trio, np.array([*np.ravel(rows), 0, sparring.ONGOING])))
    assert "21" in found.best_moves
    assert (found.moves["21"].scores, found.win_chances) == ([1, -1, -1], [1, 0, 0])


def test_a_hidden_game_is_refused():
    kuhn = sparring.game(EXAMPLES / "kuhn.py")
    for refused in (lambda: sparring.solve(kuhn), lambda: sparring.player("perfect", kuhn)):
        with pytest.raises(sparring.UserError, match="hides"):
            refused()
