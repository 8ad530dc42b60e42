"""Learning with chance, scores and several players, against expectations that are worked out in Python."""

from functools import cache

import numpy as np
import pytest
from every_game import EXAMPLES
from test_methods import played, trainer

import sparring
from sparring.agents.file import load_agent, save_agent
from sparring.agents.turn_head import TurnHead
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.players.agent import AgentPlayer
from sparring.rules.batch import view
from sparring.rules.chance import by_chance
from sparring.rules.tracks import pairs_along

PAYS = np.random.default_rng(3).integers(0, 11, (8, 3, 3, 3, 3)).astype(np.float64)
PHASE, PICKS, DIE, SECOND, THIRD = range(5)


class Spoils(sparring.Game):
    """The first player takes two things of three. A loaded die may end the game. The others pick one each."""

    name = "spoils"
    players = 3
    board = (1, 5)
    actions = 3
    cell_kinds = (6, 8, 3, 3, 3)
    score_range = (0, 10)

    def start(self):
        return [0, 0, 0, 0, 0]

    @staticmethod
    def mover(state):
        return max(min(state[PHASE], 4) - 2, 0)

    @staticmethod
    def mid_turn(state):
        return 1 <= state[PHASE] <= 3  # Also before and after the roll, where it must not count.

    @staticmethod
    def chances(state, weights):
        if state[PHASE] == 2:
            weights[0], weights[1], weights[2] = 1, 2, 5

    @staticmethod
    def outcome(state):
        return sparring.DRAW if state[PHASE] == 5 or state[DIE] == 2 else sparring.ONGOING

    @staticmethod
    def scores(state, scores):
        scores[:] = PAYS[state[PICKS], state[DIE], state[SECOND], state[THIRD]]

    @staticmethod
    def legal(state, mask):
        for action in range(3):
            mask[action] = state[PHASE] != 1 or not state[PICKS] >> action & 1

    @staticmethod
    def play(state, action, after):
        if state[PHASE] < 2:
            after[PICKS] |= 1 << action
        else:
            after[state[PHASE]] = action
        after[PHASE] += 1

    @staticmethod
    def observe(state, cells):
        cells[:] = state

    def move_name(self, state, actions):
        return "".join(str(action + 1) for action in actions)


SPOILS = sparring.game(Spoils)


@cache
def expected(position):
    """Each player's expected score, if each makes his own the greatest."""
    if position.scores:
        return np.array(position.scores)
    children = {move: expected(child) for move, child in position.children().items()}
    if position.is_chance:
        return sum(chance * children[move] for move, chance in position.chances().items())
    return max(children.values(), key=lambda scores: scores[position.mover])


def trained(steps, game=SPOILS, **settings):
    learning = trainer(game, discount=1, **settings)
    while learning.counts.steps < steps:
        learning.advance()
    return learning.agent


@pytest.fixture(scope="module")
def agent():
    return trained(300_000, resign=0, trace=0, epsilon=0.3, games=256, batch_size=256, alpha=0.05)


@pytest.mark.parametrize("text", ["", "12 1", "13 2", "23 2"])
def test_values_are_expected_scores_and_the_best_move_is_played(agent, text):
    player, position = AgentPlayer(agent, "agent"), SPOILS.position(text)
    exact = {move: expected(child)[position.mover] for move, child in position.children().items()}
    assert player.values(position) == pytest.approx(exact, abs=0.4)
    assert exact[player.choose(position)] == max(exact.values())


def test_each_end_of_a_turn_is_valued_once_and_before_the_roll(agent):
    assert isinstance(agent.head, TurnHead)
    states = SPOILS.position().state[None]
    agent.evaluate(states, view(SPOILS, states))
    graph = agent._of_thread.options.turns
    ends = graph.nodes.input_rows[: graph.roots[1]] >= 0
    found = graph.nodes.states[: graph.roots[1]][ends]
    assert sorted(found[:, PICKS]) == [0b011, 0b101, 0b110] and by_chance(SPOILS, found).all()


def test_a_stored_agent_keeps_its_head(agent, tmp_path):
    save_agent(agent, path := tmp_path / "agent.safetensors")
    players = [AgentPlayer(each, "agent") for each in (agent, load_agent(path, SPOILS))]
    assert players[0].values("") == players[1].values("")


def test_self_play_rolls_by_the_weights_and_learns_only_what_it_values():
    _, (games, steps), _ = played(SPOILS, 4000, random_starts=0)
    last_rolls = steps.choices == 0
    assert last_rolls.mean() > 0 and last_rolls.sum() / 4000 == pytest.approx(5 / 8, abs=0.03)
    assert set(steps.cells[:, PHASE]) == {0, 2, 4}  # Never within a turn, nor just after the roll.
    assert (steps.cells[:, -1] == (steps.cells[:, PHASE] == 2)).all()
    assert set(games.lengths) == {2, 4}  # A roll is no step.


def test_a_policy_sees_the_roll_and_is_paid_its_own_score():
    method, episodes, _ = played(SPOILS, 200, method="reinforce", discount=1, random_starts=0)
    steps, returns = episodes.steps, method.returns(episodes)
    np.testing.assert_array_equal(steps.cells[:, :5], steps.states)
    last = np.flatnonzero(steps.movers == 2)
    paid = PAYS[*steps.states[last, PICKS:THIRD].T, steps.actions[last]]
    assert len(last) and returns[last] == pytest.approx(paid[:, 2] / 5 - 1)
    assert returns[steps.movers == 1] == pytest.approx(paid[:, 1] / 5 - 1)


def test_a_rival_takes_all_the_other_seats():
    learning, rng, seats = trainer(SPOILS, random_starts=0), np.random.default_rng(0), np.arange(90) % 3
    rival = Rival(sparring.player("random", SPOILS), seats, rng)
    games, steps = SelfPlay(learning.learner, learning.settings).play(learning.learner.head, 90, rng, rival)
    chosen = steps.choices > 0
    assert (steps.movers[chosen] == seats[steps.games[chosen]]).all()
    assert set(steps.movers[chosen]) == {0, 1, 2} and sparring.ONGOING not in games.outcomes


@pytest.mark.parametrize(
    ("name", "method", "cause"), [("kuhn", "lookahead", "hides"), ("trio", "gumbel", "has 3 players")]
)
def test_an_unsuited_method_is_refused_before_anything_is_written(name, method, cause, tmp_path):
    with pytest.raises(sparring.UserError, match=cause):
        sparring.train(EXAMPLES / f"{name}.py", method=method, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_game_that_outlasts_the_patience_is_finished_at_random():
    learning, rng = trainer(SPOILS, random_starts=0), np.random.default_rng(0)
    table = SelfPlay(learning.learner, learning.settings)
    games, steps = table.play(learning.learner.head, 4000, rng, None, patience=2)
    assert set(games.lengths) == {2} and sparring.ONGOING not in games.outcomes
    assert set(steps.movers) == {0}

    def at_random(position):
        if position.scores:
            return np.array(position.scores)
        odds = position.chances() or dict.fromkeys(position.legal_moves(), 1 / len(position.legal_moves()))
        return sum(share * at_random(position.play(move)) for move, share in odds.items())

    means = [at_random(SPOILS.position(picks)) for picks in ("12", "13", "23")]
    found = (games.scores.mean(axis=0) + 1) * 5
    assert (np.min(means, axis=0) - 0.2 < found).all() and (found < np.max(means, axis=0) + 0.2).all()


def test_pairs_on_a_track_share_a_table_only_at_one_distance():
    tables = pairs_along(range(24))
    assert sum(map(len, tables)) == 23 + 22 + 21 + 20 + 19 + 18 and len(tables) == 6 * 4
    assert all(len({last - first for first, last in table}) == 1 for table in tables)
