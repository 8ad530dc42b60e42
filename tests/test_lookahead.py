"""The default method's targets and loss, against hand arithmetic."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_methods import floats, played, trainer

import sparring
from sparring.methods.episodes import Episodes, Games, Steps, tally
from sparring.methods.lookahead import (
    TargetSettings,
    chance_to_keep,
    fill_targets,
    peng_target,
    watkins_trace,
)
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.value_loss import ValueLoss, ValueSamples


def test_the_trace_is_cut_only_at_a_clearly_worse_action():
    assert [watkins_trace(0.5, q, 0.8, 0.25) for q in (0.5, 0.25, 0.2)] == [0.8, 0.8, 0]


def test_a_target_is_the_best_q_plus_a_share_of_the_surprise():
    assert peng_target(0.5, 0.5, 1.0, 0.8) == pytest.approx(0.2 * 0.5 + 0.8 * 1.0)  # Peng's own form.
    assert peng_target(0.5, 0.4, 0.4, 0.8) == 0.5  # A worse action that went as expected changes nothing.


def test_a_well_valued_position_is_kept_less_often():
    assert [chance_to_keep(error, 0.4) for error in (0.0, -0.2, 0.9)] == [0.1, 0.5, 1]
    assert chance_to_keep(0.0, 0.0) == 1


def targets_of(outcome, length, **columns):
    """One game, with a discount of 0.5, a trace of 0.5 that is cut at 0.25, and a focus of 0.5."""
    count = len(columns["movers"])
    columns["games"] = np.zeros(count, np.int64)
    signs = 1 - 2 * np.float32(columns["movers"])  # Targets are kept for the first player.
    columns["best_worth"], columns["played_worth"] = (
        (signs * columns[name])[:, None] for name in ("values", "action_values")
    )
    steps = Steps._make(np.array(columns.get(name, [])) for name in Steps._fields)
    games = Games(*(np.array([number]) for number in (outcome, 0, length, 0)), floats(-1, 1)[None])
    targets, chances = np.empty((count, 1), np.float32), np.empty(count, np.float32)
    fill_targets(
        Episodes(games, steps), TargetSettings(0.5, 0.5, 0.25, 0.5), np.full(1, -1), targets, chances
    )
    return (signs * targets[:, 0]).tolist(), chances.tolist()


def test_a_whole_game_by_hand():
    """The second player explores, moves again, and wins after one forced action. From the end:

    step 3: the win is worth 0.5 x 1, as its q said, so the target is its best q, 0.5
    step 2: 0.3 is more than 0.25 below the best, so the trace is cut: 0.6
    step 1: the return is -0.5 x 0.6 = -0.3, so the target is 0.2 + 0.5 x (-0.3 - 0.1) = 0
    step 0: two actions pass before step 1, by the same mover: 0.4 + 0.5 x (0.25 x 0 - 0.4) = 0.2
    """
    best, chosen = floats(0.4, 0.2, 0.6, 0.5), floats(0.4, 0.1, 0.3, 0.5)
    targets, chances = targets_of(
        1, 6, movers=[0, 0, 1, 1], move_numbers=[0, 2, 3, 4], values=best, action_values=chosen
    )
    assert targets == pytest.approx([0.2, 0, 0.6, 0.5], abs=1e-6)
    assert chances == pytest.approx([1, 0.4 / 0.5, 0.4 / 0.5, 0.1], abs=1e-6)


@pytest.mark.parametrize(("outcome", "target"), [(sparring.ONGOING, 0.9), (1, 0.9 + 0.5 * (-0.5 - 0.8))])
def test_a_game_that_is_cut_off_or_that_a_rival_ends(outcome, target):
    found, _ = targets_of(
        outcome, 2, movers=[0], move_numbers=[0], values=floats(0.9), action_values=floats(0.8)
    )
    assert found == pytest.approx([target])


@given(st.integers(0, 2**32), st.booleans())
def test_the_closed_form_loss_and_slopes_are_pytorchs(seed, is_squared):
    rng = np.random.default_rng(seed)
    raw, targets, weights = (
        rng.uniform(*ends, 9).astype(np.float32) for ends in ((-30, 30), (-1, 1), (1, 10))
    )
    raw[:6] /= 10
    leaf, aim, weight = torch.tensor(raw, requires_grad=True), torch.tensor(targets), torch.tensor(weights)
    error = ((leaf.tanh() - aim).square() * weight).mean()
    loss = (
        error
        if is_squared
        else torch.nn.functional.binary_cross_entropy_with_logits(2 * leaf, (aim + 1) / 2, weight)
    )
    loss.backward()

    objective = ValueLoss.on(ValueSamples(np.empty((9, 1), np.uint8), targets, weights), is_squared)
    outputs = raw[:, None].copy()
    for first in (0, 4):
        objective.to_slopes(first, outputs[first : 4 + 2 * first])
    np.testing.assert_allclose(outputs[:, 0], leaf.grad, atol=1e-5)
    assert objective.means() == pytest.approx({"loss": loss.item(), "value_error": error.item()}, rel=1e-4)


def test_the_weights_of_kept_samples_make_up_for_those_left_out():
    _, episodes, samples = played(games=2000, focus=4)
    assert len(samples.cells) < len(episodes.steps.games) / 2
    assert samples.weights.sum() == pytest.approx(len(episodes.steps.games), rel=0.05)


def test_a_decided_game_is_resigned_in_self_play_but_played_out_against_a_rival():
    learning, rng, seats = trainer(resign=1, random_starts=0), np.random.default_rng(0), np.arange(50) % 2
    learning.learner.network.weights()["output.bias"][:] = 5  # It is sure of every position.
    table = SelfPlay(learning.learner, learning.settings)
    games = learning.method.play(table, 50, rng, None)[0].games
    assert (games.lengths == 1).all() and (games.outcomes == sparring.ONGOING).all()

    episodes, _ = learning.method.play(
        table, 50, rng, Rival(sparring.player("random", learning.game), seats, rng)
    )
    outcomes, total = episodes.games.outcomes, tally(episodes, seats)
    assert total.finished == 50
    assert total.points == np.sum(outcomes == seats) + np.sum(outcomes == sparring.DRAW) / 2
