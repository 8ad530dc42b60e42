"""The default method of hidden games, and its agents."""

import numpy as np
import pytest
from every_game import EXAMPLES
from hidden_games import Throw

import sparring
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer

KUHN = sparring.game(EXAMPLES / "kuhn.py")


@pytest.fixture(scope="module")
def kuhn_run(tmp_path_factory):
    return sparring.train(KUHN, steps=500_000, out=tmp_path_factory.mktemp("kuhn") / "run")


def test_a_hidden_game_gets_it_by_default_and_logs_exploitability(kuhn_run):
    graded = sparring.grade(kuhn_run.folder, game=KUHN)
    assert (kuhn_run.method, kuhn_run.diagnoses) == ("barrier", [])
    assert kuhn_run.latest["exploitability"] == pytest.approx(graded.exploitability, abs=1e-3)
    assert graded.exploitability < 0.05 and graded.values[0] == pytest.approx(-1 / 18, abs=0.02)


def test_an_agent_draws_from_its_policy_and_never_sees_the_other_card(kuhn_run):
    player, behind, ahead = sparring.player(kuhn_run.folder, KUHN), "K Q bet", "J Q bet"
    assert (player.policy(behind), player.values(behind)) == (player.policy(ahead), player.values(ahead))
    moves, call = player.choose([behind] * 1000, seed=0), player.policy(behind)["bet"]
    assert moves == player.choose([ahead] * 1000, seed=0)
    assert 0.1 < call < 0.9 and moves.count("bet") / 1000 == pytest.approx(call, abs=0.05)
    with pytest.raises(sparring.UserError, match="hides"):
        sparring.player(f"{kuhn_run.folder}@10", KUHN)


@pytest.mark.parametrize("score_range", [(-2, 2), (-50, 150)])
def test_it_finds_an_uneven_equilibrium_whatever_range_is_declared(score_range, tmp_path):
    game = Throw()
    game.score_range = score_range
    status = sparring.train(game, steps=600_000, out=tmp_path / "run")
    for policy in sparring.player(status.folder, game).policy(["", "1"]):
        assert list(policy.values()) == pytest.approx([1 / 4, 1 / 2, 1 / 4], abs=0.04)


def test_an_agent_that_tries_out_moves_cannot_play_a_hidden_game():
    game = Throw()
    game.hidden = False
    agent = Trainer(game, settings_for(game, {"net": "mlp"}), Ranks()).agent
    agent.game = Throw()
    with pytest.raises(sparring.UserError, match="Train a new agent"):
        AgentPlayer(agent, "old")


def test_the_loss_by_hand():
    method = sparring.Barrier(KUHN, settings_for(KUHN, {"barrier": 0.2}))
    masks, one = np.array([[True, True, False, False, False]]), np.ones(1, np.float32)
    samples = sparring.methods.base.PolicySamples(
        np.zeros((1, 4), np.uint8), masks, np.array([1]), one, one, one
    )
    outputs = np.array([[0, np.log(3), 9, 9, 9, 0]], np.float32)  # The policy is 1/4, 3/4.
    (objective := method.objective(samples)).to_slopes(0, outputs)
    assert outputs[0] == pytest.approx([1 / 4 - 0.2 / 4, -1 / 4 + 0.2 / 4, 0, 0, 0, -0.5])
    assert objective.means()["loss"] == pytest.approx(np.log(4 / 3) + 0.1 * np.log(16 / 3) + 0.5 * np.log(2))
