import io
from pathlib import Path

import numpy as np
import pytest
from exported import POLICY, VALUE, random_agent

import sparring
from sparring.agents.file import save_agent
from sparring.players.agent import with_budget
from sparring.players.levels import Blurred, Sight

EXAMPLES = Path(__file__).parents[1] / "examples"


def at(level, game="connect4", head=POLICY):
    """Its weights are random, so whatever it gets right is the level's doing."""
    return with_budget(random_agent(game, "mlp", head).agent, "agent", f"level{level}")


def likely(player, position):
    return {move for move, chance in player.policy(position).items() if chance}


@pytest.mark.parametrize("head", [POLICY, VALUE])
@pytest.mark.parametrize("level", range(1, 11))
def test_every_level_takes_a_win_in_one_and_blocks_one(level, head):
    assert at(level, head=head).choose(["121212", "12121", "717172", "71727"] * 3, seed=0) == list("1177") * 3


def test_higher_levels_see_deeper():
    """In `gift`, a stone in column 4 lets the first player complete the second row."""
    gift, double_threat, open_two = "2113273", "4455", "445"
    assert "4" in likely(at(1), gift) and "4" not in likely(at(2), gift)
    assert len(likely(at(3), double_threat)) == 7 and likely(at(4), double_threat) == {"3", "6"}
    assert len(likely(at(5), open_two)) == 7 and likely(at(6), open_two) == {"3", "6"}


class Rated(sparring.Player):
    def __init__(self, game, probabilities, values):
        super().__init__(game)
        self.view = np.float32([probabilities]), np.float32([values]), np.zeros(1, np.float32)

    def act(self, states, rng):
        raise NotImplementedError

    def opinion(self, states):
        return sparring.Opinion(*(each.repeat(len(states), axis=0) for each in self.view))


@pytest.mark.parametrize("scale", [1, 0.01])
def test_sharpness_is_in_standard_deviations_and_moves_follow_the_policy(scale):
    values = scale * np.array([-3, -2, -1, 0, 1, 2, 3]) / 10  # Their standard deviation is two steps.
    player = Blurred(Rated("connect4", [1 / 7] * 7, values), Sight(2 * np.log(2)))
    expected = 2.0 ** np.arange(7) / 127
    assert list(player.policy("").values()) == pytest.approx(expected, abs=1e-5)
    assert player.choose([""] * 2000, seed=0).count("7") / 2000 == pytest.approx(expected[-1], abs=0.04)


def test_a_level_blocks_in_a_game_of_three():
    player = at(1, EXAMPLES / "trio.py", VALUE)
    assert likely(player, "25 1 15 21 2 16") == {"3"}


def test_the_top_level_searches_in_a_game_of_three(tmp_path):
    player = at(10, EXAMPLES / "trio.py", VALUE)
    assert player.choose("25 1 15 21 2 16") == "3"
    with pytest.raises(sparring.UserError, match="no tree search"):
        sparring.export_agent(player, "compact", tmp_path / "out")


@pytest.mark.parametrize("level", [1, 9, 10])
def test_no_level_peeks_in_a_hidden_game(level):
    player = at(level, EXAMPLES / "kuhn.py")
    dealt = player.game.position().children()
    for first in dealt.values():
        one, other = player.policy(list(first.children().values()))
        assert one == other and min(one.values()) > 0


def test_levels_are_named_after_an_at_sign(tmp_path, command):
    save_agent(random_agent("connect4", "mlp", POLICY).agent, agent := tmp_path / "a.safetensors")
    assert sparring.player(f"{agent}@Level 3").name == f"{agent}@Level 3"
    for text in ("level0", "level11", "level", "level2.5"):
        status, _, error = command("match", "connect4", f"{agent}@{text}", "random")
        assert status == 2 and "a level from 1 to 10" in error
    with pytest.raises(sparring.UserError, match="no level"):
        sparring.export_agent(f"{agent}@level3", "compact", tmp_path / "out")


def test_play_takes_a_level_which_leaves_the_hints_alone(tmp_path, command, monkeypatch):
    player = random_agent("connect4", "mlp", POLICY)
    save_agent(player.agent, agent := tmp_path / "a.safetensors")
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n" * 5))
    status, output, _ = command("play", agent, "--level", 1)
    assert status == 0 and "@level1" in output and output.count(f"Hint: {player.choose('')}") == 5
    for other in ("punisher", f"{agent}@600"):
        status, _, error = command("play", other, "--game", "connect4", "--level", 3)
        assert status == 2 and "--level is for a trained agent" in error
