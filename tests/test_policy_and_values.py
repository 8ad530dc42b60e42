"""`policy` and `values`, which every player has."""

import numpy as np
import pytest
from toys import ENCORE

import sparring
from sparring.players.agent import AgentPlayer, SearchPlayer
from sparring.ranks import Ranks
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer

CONNECT4, CHECKERS = sparring.game("connect4"), sparring.game("checkers")


def untrained(game, method):
    return Trainer(game, settings_for(game, {"method": method, "net": "mlp"}), Ranks()).agent


def first_move(position):
    return position.legal_moves()[0]


def every_player(game):
    yield from (
        sparring.player(spec, game) for spec in ("random", "punisher", "alphabeta@2", "mcts@3", first_move)
    )
    for method in ("lookahead", "a2c", "labels"):
        yield AgentPlayer(untrained(game, method), method)
        yield SearchPlayer(untrained(game, method), f"{method}@2", "2")


@pytest.mark.parametrize(
    ("game", "texts", "winning"),
    [(CONNECT4, ["112233", "", "444444"], "4"), (CHECKERS, ["B:W14,23:B9", "B:W14,22,23:B9,1", ""], None)],
)
def test_every_player_covers_every_legal_move(game, texts, winning):
    positions = [game.position(text) for text in texts]
    for player in every_player(game):
        policies, values = player.policy(texts), player.values(positions)
        for position, policy, value in zip(positions, policies, values, strict=True):
            assert list(policy) == list(value) == position.legal_moves()
            assert sum(policy.values()) == pytest.approx(1, abs=1e-5) and min(policy.values()) >= 0
            assert all(type(each) is float and -1 <= each <= 1 for each in value.values())
        assert values[0][winning or first_move(positions[0])] == 1
        assert player.policy([]) == player.values([]) == []


def test_the_simple_players_policies_by_hand():
    random, punisher, first = (sparring.player(spec, CONNECT4) for spec in ("random", "punisher", first_move))
    nothing = dict.fromkeys("1234567", 0)
    assert random.policy("444444") == pytest.approx(dict.fromkeys("123567", 1 / 6))
    assert punisher.policy("") == pytest.approx(random.policy(""))
    assert punisher.policy("11223") == pytest.approx(nothing | {"4": 1})
    assert first.policy("") == nothing | {"1": 1}
    assert random.values("112233") == nothing | {"4": 1}
    with pytest.raises(sparring.UserError, match="the game is over"):
        random.values("1122334")


def test_the_perfect_players_values_follow_the_mover():
    perfect, start = sparring.player("perfect", ENCORE), ENCORE.position()
    take_one, take_two = start.legal_moves()
    assert perfect.values(start) == {take_one: -1, take_two: 1}
    assert perfect.policy(start) == {take_one: 0, take_two: 1}


def test_a_critic_values_a_move_by_the_position_that_it_leads_to():
    player, start = AgentPlayer(untrained(ENCORE, "a2c"), "a2c"), ENCORE.position()
    after = player.opinion(list(start.children().values())).values
    assert np.all(after != 0)
    assert list(player.values(start).values()) == pytest.approx(
        [-after[0], after[1]]
    )  # Taking 2 moves again.


def test_dir_lists_the_public_names():
    assert {"train", "player", "Game", "Method", "A2C", "Batch"} <= set(dir(sparring))
    assert all(getattr(sparring, name) is not None for name in dir(sparring))
    assert not {"lazy_loader", "import_module", "nets"} & set(dir(sparring))
