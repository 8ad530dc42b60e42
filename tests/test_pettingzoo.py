import pytest
from chance_toys import LOADED, Coins
from every_game import EXAMPLES
from solver_toys import RING
from toys import ENCORE

import sparring

pytest.importorskip("pettingzoo")


def started(game, actions):
    env = sparring.pettingzoo_env(game, render_mode="ansi")
    env.reset()
    for action in actions:
        env.step(action)
    return env


def test_an_agent_moves_twice_and_each_collects_its_own_reward():
    env = started(ENCORE, [0, 1, 1])  # 7, 6, then the second player alone: 4, 2.
    assert env.agent_selection == "player_1"
    assert not env.observe("player_0")["action_mask"].any()
    env.step(1)
    rewards = {}
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    assert rewards == {"player_0": -1, "player_1": 1}


def test_an_illegal_action_is_refused_and_changes_nothing():
    env = started(EXAMPLES / "tictactoe.py", [4, 0])
    for action in (4, -1, 9, None):
        with pytest.raises(sparring.UserError, match="Illegal action"):
            env.step(action)
    assert env.render() == "o . .\n. x .\n. . ."


def test_an_endless_game_is_truncated_and_both_agents_step_out(monkeypatch):
    monkeypatch.setattr("sparring.export.pettingzoo.LONGEST_GAME", 6)
    env, endings = started(RING, [0] * 6), {}
    for agent in env.agent_iter():
        endings[agent] = env.last()[1:4]
        env.step(None)
    assert endings == {"player_0": (0, False, True), "player_1": (0, False, True)}


def test_a_wrapper_may_truncate_the_game():
    env = started(RING, [0])
    env.unwrapped.truncations = dict.fromkeys(env.agents, True)
    env.step(None)
    env.step(None)
    assert env.agents == []


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_accepts_truncated_games(monkeypatch):
    monkeypatch.setattr("sparring.export.pettingzoo.LONGEST_GAME", 4)
    pytest.importorskip("pettingzoo.test").api_test(sparring.pettingzoo_env("connect4"), num_cycles=20)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["pig", "kuhn", "leduc", "trio", "lights"])
def test_pettingzoo_accepts_every_kind_of_game(name):
    tests = pytest.importorskip("pettingzoo.test")
    tests.api_test(sparring.pettingzoo_env(EXAMPLES / f"{name}.py"), num_cycles=100)
    tests.seed_test(lambda: sparring.pettingzoo_env(EXAMPLES / f"{name}.py"), num_cycles=20)


def test_a_player_sees_nothing_of_the_other_card_and_each_gets_his_score():
    env, shown = sparring.pettingzoo_env(EXAMPLES / "kuhn.py", render_mode="ansi"), {}
    for seed in range(30):
        env.reset(seed=seed)
        first, second = env.unwrapped._batch.states[0, :2].tolist()
        views = [env.render(), str(env.observe("player_0"))]
        assert not env.observe("player_1")["observation"].any()
        env.step(1)
        shown[first, second] = [*views, str(env.observe("player_0"))]
        assert env.observe("player_1")["observation"][0] == second
        env.step(1)
        assert env.rewards == {
            "player_0": 2 if first > second else -2,
            "player_1": 2 if second > first else -2,
        }
    assert shown[1, 2] == shown[1, 3] != shown[2, 1] == shown[2, 3]


def test_chance_follows_its_weights_and_goes_on_from_the_seed():
    env, drops = sparring.pettingzoo_env(Coins(LOADED)), 0
    for number in range(600):
        env.reset(seed=None if number else 0)
        drops += env.observe("player_0")["observation"][:3].astype(int)
    assert drops / 600 == pytest.approx([2 / 6, 3 / 6, 1 / 6], abs=0.06)
