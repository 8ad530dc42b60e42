import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import ENCORE

import sparring
from sparring.agents.agent import input_orders
from sparring.methods import METHODS, method_named
from sparring.methods.base import BatchSummary, PolicySamples, images, rows_of
from sparring.methods.entropy import next_bonus
from sparring.methods.episodes import Episodes, Games, Steps
from sparring.methods.labels import LabelSamples, cross_entropy, make_labels, zero_cost_label
from sparring.methods.ppo import clipped_loss
from sparring.methods.returns import final_scores, following_steps, lambda_returns
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.slots import Exploration
from sparring.nets.base import Dropout, StepSize
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.rules.batch import random_walk, starts, status, step, view
from sparring.rules.layout import Layout
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer

CONNECT4, CHECKERS = sparring.game("connect4"), sparring.game("checkers")


def floats(*values):
    return np.array(values, np.float32)


def trainer(game=CONNECT4, **settings):
    return Trainer(game, settings_for(game, settings), Ranks())


def played(game=CONNECT4, games=40, rival=None, **settings):
    """The method, and the episodes and samples of an untrained agent."""
    learning, rng = trainer(game, **settings), np.random.default_rng(0)
    return learning.method, *learning.method.play(
        SelfPlay(learning.learner, learning.settings), games, rng, rival
    )


def episodes_of(outcomes, **columns):
    steps = Steps._make(np.array(columns.get(name, [])) for name in Steps._fields)
    scores = floats(*[{0: (1, -1), 1: (-1, 1)}.get(outcome, (0, 0)) for outcome in outcomes])
    return Episodes(Games(np.array(outcomes), *[None] * 3, scores), steps)


def test_steps_link_within_their_own_game():
    episodes = episodes_of([0, 0], games=[0, 1, 0, 1, 1], movers=[0, 0, 1, 1, 0])
    assert following_steps(episodes, same_player=False).tolist() == [2, 3, -1, 4, -1]
    assert following_steps(episodes, same_player=True).tolist() == [-1, 4, -1, -1, -1]


def test_a_result_goes_to_the_right_player_and_a_cut_off_game_has_none():
    outcomes, games = [0, 1, sparring.DRAW, sparring.ONGOING], [0, 0, 1, 1, 2, 3]
    episodes = episodes_of(outcomes, games=games, movers=[0, 1] * 3, values=floats(*[0.25] * 6))
    assert final_scores(episodes).tolist() == [1, -1, -1, 1, 0, 0.25]


@pytest.mark.parametrize("method", ["lookahead", "reinforce", "gumbel"])
@pytest.mark.parametrize("name", ["checkers", "othello"])
def test_recorded_games_replay_by_the_rules_though_they_share_slots(name, method):
    game, few = sparring.game(name), {"simulations": 2} if method == "gumbel" else {}
    own = {"resign": 0} if method == "lookahead" else few
    _, (games, steps), _ = played(game, 60, method=method, longest_game=10_000, **own)
    seen = view(game, steps.states)
    np.testing.assert_array_equal(steps.cells, seen.cells)
    np.testing.assert_array_equal(steps.movers, seen.movers)
    assert seen.masks[np.arange(len(steps.actions)), steps.actions].all()
    after, lengths = step(game, steps.states, steps.actions)[0], np.ones(len(steps.actions), int)
    while method == "lookahead" and (forced := (masks := view(game, after).masks).sum(axis=1) == 1).any():
        after[forced] = step(game, after[forced], masks[forced].argmax(axis=1))[0]
        lengths += forced
    following = following_steps(Episodes(games, steps), same_player=False)
    last = following < 0
    np.testing.assert_array_equal(after[~last], steps.states[following[~last]])
    np.testing.assert_array_equal(status(game, after[last]).outcomes, games.outcomes[steps.games[last]])
    np.testing.assert_array_equal(np.bincount(steps.games, lengths), games.lengths)
    assert sparring.ONGOING not in games.outcomes and len(set(games.signatures)) == 60


def test_a_return_changes_sign_only_when_the_mover_changes():
    following, movers = np.array([1, 2, 3, -1]), np.array([0, 1, 1, 0])
    returns = lambda_returns(following, movers, floats(0, 0, 0, 1), floats(0, 0, 0, 0), 1, 0.5)
    assert returns.tolist() == [0.125, -0.25, -0.5, 1]


@pytest.mark.parametrize(
    ("trace", "most_steps", "expected"),
    [
        (0, 0, [0.2, 0.3, 0.4, 1]),
        (0.5, 0, [0.165625, 0.2625, 0.45, 1]),
        (1, 1, [0.2, 0.3, 0.4, 1]),
        (1, 2, [0.15, 0.2, 0.5, 1]),
        (1, 9, [0.125, 0.25, 0.5, 1]),
    ],
)
def test_lambda_and_n_step_returns_by_hand(trace, most_steps, expected):
    following, movers, values = np.array([1, 2, 3, -1]), np.zeros(4, int), floats(0.2, 0.4, 0.6, 0.8)
    returns = lambda_returns(following, movers, floats(0, 0, 0, 1), values, trace, 0.5, most_steps)
    np.testing.assert_allclose(returns, expected, atol=1e-6)


def test_reinforce_discounts_each_own_move_back_from_the_result():
    method, episodes, _ = played(method="reinforce", baseline=False, discount=0.9, random_starts=0)
    returns, steps = method.returns(episodes), episodes.steps
    for game, winner in enumerate(episodes.games.outcomes):
        for side in (0, 1):
            own = returns[(steps.games == game) & (steps.movers == side)]
            result = 0 if winner == sparring.DRAW else 1 if winner == side else -1
            np.testing.assert_allclose(own[::-1], result * 0.9 ** np.arange(len(own)), atol=1e-6)


def test_a_game_that_is_cut_off_is_valued_by_the_network():
    method, episodes, _ = played(method="a2c", net="mlp", longest_game=4, random_starts=0)
    assert (episodes.games.outcomes == sparring.ONGOING).all()
    last = episodes.steps.move_numbers >= 2
    assert (episodes.steps.values != 0).all()
    np.testing.assert_array_equal(method.returns(episodes)[last], episodes.steps.values[last])


@pytest.mark.parametrize("method", METHODS)
def test_against_a_rival_only_the_learners_moves_are_recorded(method):
    seats = np.arange(10) % 2
    rival = Rival(sparring.player("random", CONNECT4), seats, np.random.default_rng(1))
    _, (games, steps), samples = played(games=10, method=method, random_starts=0, rival=rival)
    assert (steps.movers == seats[steps.games]).all()
    assert abs(games.lengths.sum() - 2 * len(steps.games)) <= 10
    assert 0 < len(samples.cells) <= len(steps.games)


@pytest.mark.parametrize("name", ["connect4", "othello"])
def test_a_reflected_board_takes_its_mask_along(name):
    game = sparring.game(name)
    seen = view(game, random_walk(game, starts(game, 64), np.full(64, 34), np.random.default_rng(0)))
    cells, masks = (
        images(rows, np.arange(64), orders) for rows, orders in zip(seen, game.symmetry_tables, strict=False)
    )
    assert (masks != seen.masks).any()
    # An action is legal only where its cell is free: the top row in Connect 4, the square in Othello.
    count = min(game.actions, 64)
    assert np.isin(cells[:, :count][masks[:, :count]], (0, 3)).all()


@given(st.integers(0, 2**32), st.floats(-1, 1), st.floats(0, 1))
def test_the_gradient_of_the_reinforce_loss_is_the_closed_form(seed, reward, beta):
    rng = np.random.default_rng(seed)
    logits, mask = rng.normal(0, 2, (1, 7)), rng.random(7) < 0.7
    action = rng.integers(7)
    mask[action] = True
    settings = settings_for(CONNECT4, {"method": "reinforce", "baseline": False, "entropy_bonus": beta})
    unused, slopes = np.zeros(1), logits.copy()
    batch = PolicySamples(unused, mask[None], np.array([action]), unused, unused, np.array([reward]))
    method_named("reinforce")(CONNECT4, settings).objective(batch).to_slopes(0, slopes)

    p = np.exp(logits[0]) * mask
    p /= p.sum()
    grad_p = np.diag(p) - np.outer(p, p)
    expected = -reward * grad_p[action] / p[action] + beta * (1 + np.log(p[mask])) @ grad_p[mask]
    np.testing.assert_allclose(slopes[0], expected, atol=1e-6)


def test_importance_weights_are_the_policy_over_the_sampled_probability():
    rows = []
    for weighted in (False, True):
        method, _, samples = played(method="reinforce", net="mlp", epsilon=1, importance_weights=weighted)
        rows.append(samples)
    ratios = rows[0].old_probabilities * rows[0].masks.sum(axis=1)
    np.testing.assert_allclose(rows[1].advantages, rows[0].advantages * ratios, rtol=1e-4)
    assert "off-policy (epsilon)" in method.settings.notes()[0]
    assert trainer(method="reinforce").method.settings.notes() == []


def test_ppo_gains_nothing_past_the_clip_but_still_pays_for_harm():
    ratios, advantages = torch.tensor([1.5, 0.5, 1.5, 0.5]), torch.tensor([1.0, 1.0, -1.0, -1.0])
    assert clipped_loss(ratios, advantages, 0.2).tolist() == pytest.approx([-1.2, -0.5, 1.5, 0.8])


def test_ppo_leaves_a_batch_once_the_policy_has_drifted():
    steps = [len(trainer(method="ppo", epochs=30, kl_stop=stop).advance().logged) for stop in (0, 1e-4)]
    assert steps[0] == 30
    assert steps[1] < 30


def test_the_bonus_is_fixed_scheduled_or_steered():
    def bonus(steps, share, **given):
        return next_bonus(settings_for(CONNECT4, {"method": "reinforce", **given}), 0.1, steps, share)[0]

    assert bonus(10**9, 0.0, entropy_bonus=0.05) == 0.05
    schedule = {
        "entropy_control": "schedule",
        "entropy_bonus": 0.3,
        "final_entropy_bonus": 0.1,
        "entropy_half_life": 100,
    }
    assert [bonus(steps, 0.5, **schedule) for steps in (0, 100, 200)] == pytest.approx([0.3, 0.2, 0.15])
    target = {"entropy_target": 0.8, "final_entropy_target": 0.2, "entropy_half_life": 100}
    assert bonus(100, 0.6, **target) < bonus(100, 0.5, **target) == pytest.approx(0.1)
    assert bonus(100, 0.4, **target) > 0.1


OUTPUTS = [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    ("legal", "credit", "labels"),
    [
        ([0, 1, 1, 1], 0.81, [0, 0.2, 0.867, 0.4]),  # A win two moves on, at 0.9: 0.3 + 0.81 x 0.7.
        ([0, 1, 1, 1], -0.81, [0, 0.2, 0.057, 0.4]),  # A loss: 0.3 - 0.81 x 0.3.
        ([0, 1, 1, 1], 0.0, [0, 0.2, 0.3, 0.4]),  # A draw.
        ([0, 0, 1, 0], 1.0, [0, 0, 1, 0]),  # In mid-jump, on the winning hop.
    ],
)
def test_labels_and_their_gradient_by_hand(legal, credit, labels):
    outputs = torch.tensor([OUTPUTS])
    batch = LabelSamples(
        torch.zeros(1), torch.tensor([legal]).bool(), torch.tensor([[2]]), torch.tensor([credit])
    )
    assert make_labels(outputs, *batch[1:], outputs)[0].tolist() == pytest.approx(labels, abs=1e-6)

    method = method_named("labels")(CHECKERS, settings_for(CHECKERS, {"method": "labels"}))
    objective, slopes = method.objective(LabelSamples(*map(np.asarray, batch))), outputs.log().numpy()
    objective.to_slopes(0, slopes)
    a, errors = np.array(OUTPUTS), np.array(OUTPUTS) - labels
    assert objective.means()["loss"] == pytest.approx(np.mean(errors**2), abs=1e-6)
    np.testing.assert_allclose(slopes[0], 2 / 4 * a * (errors - errors @ a), atol=1e-6)


def test_checkers_has_an_output_for_each_piece_and_direction_also_in_mid_jump():
    _, (_, steps), samples = played(CHECKERS, method="labels")
    assert samples.legal.shape[1] == 48
    np.testing.assert_array_equal(samples.legal.sum(axis=1), steps.masks.sum(axis=1))
    assert np.take_along_axis(samples.legal, samples.played, axis=1).all()
    # By hand: an action is 4 x its square + its direction, and a piece's number counts the mover's before it.
    mine = np.isin(steps.cells[:, :32], (1, 3)) & (np.arange(32) < steps.actions[:, None] // 4)
    np.testing.assert_array_equal(samples.played[:, 0], 4 * mine.sum(axis=1) + steps.actions % 4)
    assert status(CHECKERS, steps.states).mid_turn.any()


@given(st.floats(0.01, 0.99).filter(lambda a: abs(a - 0.5) > 0.01))
def test_under_cross_entropy_no_label_zeroes_both_cost_and_gradient(a):
    output = torch.tensor(a, dtype=torch.float64, requires_grad=True)
    label = zero_cost_label(output.detach())
    assert not 0 <= label <= 1
    assert cross_entropy(output, label).item() == pytest.approx(0, abs=1e-9)
    cost = cross_entropy(output, output.detach())
    assert cost > 0.05
    assert torch.autograd.grad(cost, output)[0].item() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_the_game_with_a_double_move(method):
    learning = trainer(
        ENCORE, method=method, games=64, learning_rate=0.01, random_starts=0.5, random_start_actions=4
    )
    for _ in range(60):
        learning.advance()
    states = np.array([[pile, side, sparring.ONGOING] for pile in (2, 3, 4, 5) for side in (0, 1)])
    agent = AgentPlayer(learning.agent, "agent")
    assert agent.act(states, np.random.default_rng(0)).tolist() == [1] * 8
    if learning.agent.head.has_values:
        assert (agent.opinion(states).values > 0.3).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "net"), [("checkers", "mlp"), ("othello", "pattern"), ("connect4:5x4", "resnet")]
)
def test_small_steps_lower_every_methods_loss_on_every_game_and_network(method, name, net):
    learning, rng = (
        trainer(sparring.game(name), method=method, net=net, longest_game=200),
        np.random.default_rng(0),
    )
    _, samples = learning.method.play(SelfPlay(learning.learner, learning.settings), 3, rng, None)
    samples = rows_of(learning.method.before_learning(samples, BatchSummary(0, 0.5), rng), slice(200))
    losses = []
    for _ in range(4):
        objective = learning.method.objective(samples)
        learning.optimiser.find_gradient(samples.cells, objective, Dropout(0, rng))
        losses.append(objective.means()["loss"])
        learning.optimiser.update(StepSize(1e-4, 1, 0), Ranks())
    assert losses == sorted(set(losses), reverse=True)


def test_a_symmetry_leaves_the_cell_for_the_mover_in_place():
    rows, mirror = np.array([[1, 2, 0, 7]], np.uint8), np.array([[2, 1, 0]])
    layout = Layout((3, 3, 3, 8), ((0, 1, 2),), (), by_mover=True)
    assert images(rows, np.array([0]), input_orders(mirror, layout)).tolist() == [[0, 2, 1, 7]]


def test_whole_numbers_as_defaults_do_not_compile_self_play_again(monkeypatch):
    kinds = set()

    def note_kinds(_actor, _network, _rival, table, _steps):
        kinds.add(tuple(map(type, table.exploration)))
        return True

    monkeypatch.setattr("sparring.methods.selfplay._play", note_kinds)
    for method in METHODS:
        learning = trainer(method=method, net="mlp")
        SelfPlay(learning.learner, learning.settings).play(None, 1, np.random.default_rng(0), None)
    assert kinds == {tuple(Exploration.__annotations__.values())}
