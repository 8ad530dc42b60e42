import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import ENCORE

import sparring
from sparring.methods import METHODS
from sparring.methods.entropy import next_bonus
from sparring.methods.labels import cross_entropy, make_labels, zero_cost_label
from sparring.methods.ppo import clipped_loss
from sparring.methods.returns import final_values, lambda_returns, link_steps
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.rules.batch import random_walk, starts, step, view
from sparring.training.config import settings_for
from sparring.training.selfplay import Rival, play_games
from sparring.training.trainer import Trainer

CONNECT4, CHECKERS = sparring.game("connect4"), sparring.game("checkers")


def floats(*values):
    return np.array(values, np.float32)


def trainer(game=CONNECT4, **settings):
    return Trainer(game, settings_for(game, settings), Ranks())


def played(game=CONNECT4, games=40, rival=None, **settings):
    learning, rng = trainer(game, **settings), np.random.default_rng(0)
    return learning.method, play_games(learning.method, learning.learner, games, rng, rival)


def test_steps_link_within_their_own_game():
    assert link_steps(np.array([0, 1, 0, 1, 1]), 2).tolist() == [2, 3, -1, 4, -1]


def test_a_result_goes_to_the_right_player_and_a_cut_off_game_has_none():
    movers, outcomes = np.array([0, 1, 0, 1, 0, 1]), np.array([0, 0, 1, 1, sparring.DRAW, sparring.ONGOING])
    assert final_values(movers, outcomes, floats(*[0.25] * 6)).tolist() == [1, -1, -1, 1, 0, 0.25]


def test_a_return_changes_sign_only_when_the_mover_changes():
    following, movers = np.array([1, 2, 3, -1]), np.array([0, 1, 1, 0])
    returns = lambda_returns(
        following, movers, floats(0, 0, 0, 1), floats(0, 0, 0, 0), floats(1, 1, 1, 1), 0.5
    )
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
    returns = lambda_returns(
        following, movers, floats(0, 0, 0, 1), values, floats(*[trace] * 4), 0.5, most_steps
    )
    np.testing.assert_allclose(returns, expected, atol=1e-6)


def test_reinforce_discounts_each_own_move_back_from_the_result():
    method, episodes = played(method="reinforce", baseline=False, discount=0.9, random_starts=0)
    returns = method.returns(episodes)
    for game, winner in enumerate(episodes.outcomes):
        for side in (0, 1):
            own = returns[(episodes.game_of == game) & (episodes.seen.movers == side)]
            result = 0 if winner == sparring.DRAW else 1 if winner == side else -1
            np.testing.assert_allclose(own[::-1], result * 0.9 ** np.arange(len(own)), atol=1e-6)


def test_a_game_that_is_cut_off_is_valued_by_the_network():
    method, episodes = played(method="a2c", net="mlp", longest_game=4, random_starts=0)
    assert (episodes.outcomes == sparring.ONGOING).all()
    last = episodes.move_numbers >= 2
    assert (episodes.notes["values"] != 0).all()
    np.testing.assert_array_equal(method.returns(episodes)[last], episodes.notes["values"][last])


def test_against_a_rival_only_the_learners_moves_are_recorded():
    sides = np.arange(40) % 2
    _, episodes = played(
        method="reinforce", random_starts=0, rival=Rival(sparring.player("random", CONNECT4), sides)
    )
    assert (episodes.seen.movers != sides[episodes.game_of]).all()
    assert abs(episodes.lengths.sum() - 2 * len(episodes.game_of)) <= 40


@pytest.mark.parametrize("name", ["connect4", "othello"])
def test_a_reflected_board_takes_its_mask_and_policy_along(name):
    game = sparring.game(name)
    seen = view(game, random_walk(game, starts(game, 64), np.full(64, 34), np.random.default_rng(0)))
    columns = {"cells": seen.cells.copy(), "masks": seen.masks.copy(), "policies": seen.masks * 0.5}
    turned = METHODS["gumbel"](game, settings_for(game, {"method": "gumbel"})).reflected(
        columns, ("masks", "policies")
    )
    assert (turned["masks"] != seen.masks).any()
    assert ((turned["policies"] > 0) == turned["masks"]).all()
    # An action is legal only where its cell is free: the top row in Connect 4, the square in Othello.
    count = min(game.actions, 64)
    assert np.isin(turned["cells"][:, :count][turned["masks"][:, :count]], (0, 3)).all()


@given(st.integers(0, 2**32), st.floats(-1, 1), st.floats(0, 1))
def test_the_gradient_of_the_reinforce_loss_is_the_closed_form(seed, reward, beta):
    rng = np.random.default_rng(seed)
    logits, mask = torch.tensor(rng.normal(0, 2, (1, 7)), requires_grad=True), rng.random(7) < 0.7
    action = rng.integers(7)
    mask[action] = True
    settings = settings_for(CONNECT4, {"method": "reinforce", "baseline": False, "entropy_bonus": beta})
    batch = {
        "masks": torch.tensor(mask[None]),
        "actions": torch.tensor([[action]]),
        "advantages": torch.tensor([reward]),
    }
    METHODS["reinforce"](CONNECT4, settings).loss(logits, batch)[0].backward()

    p = np.exp(logits.detach().numpy()[0]) * mask
    p /= p.sum()
    grad_p = np.diag(p) - np.outer(p, p)
    expected = -reward * grad_p[action] / p[action] + beta * (1 + np.log(p[mask])) @ grad_p[mask]
    np.testing.assert_allclose(logits.grad[0], expected, atol=1e-6)


def test_importance_weights_are_the_policy_over_the_sampled_probability():
    rows = []
    for weighted in (False, True):
        method, episodes = played(method="reinforce", net="mlp", epsilon=1, importance_weights=weighted)
        rows.append(method.samples(episodes, np.random.default_rng(0)))
    ratios = rows[0]["probabilities"] * rows[0]["masks"].sum(axis=1)
    np.testing.assert_allclose(rows[1]["advantages"], rows[0]["advantages"] * ratios, rtol=1e-4)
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
    batch = {
        "legal": torch.tensor([legal]).bool(),
        "played": torch.tensor([[2]]),
        "credit": torch.tensor([credit]),
    }
    assert make_labels(outputs, *batch.values(), outputs)[0].tolist() == pytest.approx(labels, abs=1e-6)

    logits = outputs.log().requires_grad_()
    loss, _ = METHODS["labels"](CHECKERS, settings_for(CHECKERS, {"method": "labels"})).loss(logits, batch)
    loss.backward()
    a, errors = np.array(OUTPUTS), np.array(OUTPUTS) - labels
    assert loss.item() == pytest.approx(np.mean(errors**2), abs=1e-6)
    np.testing.assert_allclose(logits.grad[0], 2 / 4 * a * (errors - errors @ a), atol=1e-6)


def test_a_mid_jump_position_has_one_legal_output_of_48():
    state = CHECKERS.position("B:W10,19,32:B1,6").state
    state = step(CHECKERS, state[None], view(CHECKERS, state[None]).masks.argmax(axis=1))[0]
    learning = trainer(CHECKERS, method="labels")
    draws, notes = learning.method.decide(
        learning.learner, state, view(CHECKERS, state), np.random.default_rng(0)
    )
    assert notes["legal"].shape == (1, 48)
    (output,) = np.flatnonzero(notes["legal"])
    assert output // 4 == 1  # The piece now on 15 is the second in square order.
    assert view(CHECKERS, state).masks[0, draws.actions[0]]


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
    if learning.agent.has_values:
        assert (agent.opinion(states).values > 0.3).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "net"), [("checkers", "mlp"), ("othello", "pattern"), ("connect4:5x4", "resnet")]
)
def test_every_method_takes_a_step_on_every_game_and_network(method, name, net):
    learning = trainer(sparring.game(name), method=method, net=net, games=3, longest_game=30, dropout=0.1)
    before = learning.learner.network.output.weight.detach().clone()
    learning.advance()
    assert not torch.equal(learning.learner.network.output.weight, before)
