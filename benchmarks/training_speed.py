"""Training steps a second on Connect 4 with the 42-128-64-7 MLP, beside two peers. Needs the `peers` extra.

    python benchmarks/training_speed.py [--seconds 10] [--rounds 3] [--positions 32768]

sparring and Pgx both run REINFORCE with an entropy bonus and no baseline, taking one AdamW step on about
--positions positions. Pgx's whole round is one jitted function; its games restart in place and all its steps
count, even those of games that the round cuts off. MaskablePPO has its own defaults.
The libraries take turns, since a shared machine's speed drifts, and each one's median counts.
"""

import argparse
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median

import gymnasium
import jax
import jax.numpy as jnp
import optax
import pgx
from pettingzoo.classic import connect_four_v3
from pgx.experimental import auto_reset
from random_play import rate
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

import sparring

LAYERS, BONUS, DISCOUNT = (42, 128, 64, 7), 0.2, 0.99
STEPS_A_ROUND, STEPS_A_GAME = 32, 16


def with_sparring(seconds, positions):
    games = positions // STEPS_A_GAME
    settings = {
        "method": "reinforce",
        "net": "mlp",
        "baseline": False,
        "entropy_bonus": BONUS,
        "games": games,
    }
    with tempfile.TemporaryDirectory() as folder:
        # The first games come in smaller batches, so they are left out, as the peers' compiling is.
        warm = sparring.train(
            "connect4", **settings, random_starts=0, total_games=32 * games, out=Path(folder, "run")
        )
        done = sparring.resume(warm.folder, minutes=seconds / 60)
    return (done.steps - warm.steps) / (done.seconds - warm.seconds)


def with_pgx(seconds, positions):
    count = positions // STEPS_A_ROUND
    env, optimiser = pgx.make("connect_four"), optax.adamw(1e-3)
    step = jax.vmap(auto_reset(env.step, env.init))

    def log_policy(weights, boards, masks):
        for weight, bias in weights[:-1]:
            boards = jax.nn.relu(boards @ weight + bias)
        return jax.nn.log_softmax(jnp.where(masks, boards @ weights[-1][0] + weights[-1][1], -1e9))

    def loss(weights, boards, masks, actions, returns):
        logs = log_policy(weights, boards, masks)
        played = jnp.take_along_axis(logs, actions[:, None], axis=1)[:, 0]
        return (-returns * played + BONUS * (jnp.exp(logs) * logs).sum(axis=1)).mean()

    @jax.jit
    def train_round(weights, moments, states, key):
        def act(states, key):
            boards = (states.observation[..., 0].astype(jnp.float32) - states.observation[..., 1]).reshape(
                count, 42
            )
            actions = jax.random.categorical(key, log_policy(weights, boards, states.legal_action_mask))
            after = step(states, actions, jax.random.split(key, count))
            rewards = after.rewards[jnp.arange(count), states.current_player]
            return after, (boards, states.legal_action_mask, actions, rewards, after.terminated)

        def back(later, ending):
            value = jnp.where(ending[1], ending[0], -DISCOUNT * later)
            return value, value

        key, used = jax.random.split(key)
        states, (*seen, rewards, ended) = jax.lax.scan(act, states, jax.random.split(used, STEPS_A_ROUND))
        returns = jax.lax.scan(back, jnp.zeros(count), (rewards, ended), reverse=True)[1]
        batch = (array.reshape(-1, *array.shape[2:]) for array in (*seen, returns))
        updates, moments = optimiser.update(jax.grad(loss)(weights, *batch), moments, weights)
        return optax.apply_updates(weights, updates), moments, states, key

    key = jax.random.key(0)
    weights = [
        (jax.random.normal(key, shape) * shape[0] ** -0.5, jnp.zeros(shape[1])) for shape in pairwise(LAYERS)
    ]
    carried = weights, optimiser.init(weights), jax.vmap(env.init)(jax.random.split(key, count)), key

    def advance():
        nonlocal carried
        carried = jax.block_until_ready(train_round(*carried))
        return count * STEPS_A_ROUND

    return rate(advance, seconds)


class SelfPlay(gymnasium.Env):
    """PettingZoo's Connect 4 with one policy in both seats."""

    observation_space = gymnasium.spaces.Box(-1, 1, (42,))
    action_space = gymnasium.spaces.Discrete(7)

    def __init__(self):
        self.game = connect_four_v3.raw_env()

    def reset(self, *, seed=None, options=None):
        self.game.reset(seed=seed)
        return self._board(), {}

    def step(self, action):
        mover = self.game.agent_selection
        self.game.step(action)
        return self._board(), self.game.rewards[mover], self.game.terminations[mover], False, {}

    def action_masks(self):
        return self._seen["action_mask"]

    def _board(self):
        self._seen = self.game.observe(self.game.agent_selection)
        return (self._seen["observation"] @ [1, -1]).ravel().astype("float32")


def with_maskable_ppo(seconds):
    games = DummyVecEnv([SelfPlay] * 16)
    model = MaskablePPO(
        "MlpPolicy", games, n_steps=128, policy_kwargs={"net_arch": list(LAYERS[1:-1])}, device="cpu"
    )
    return rate(lambda: model.learn(2048).num_timesteps, seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=10, help="for each library")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--positions", type=int, default=32_768, help="in each update")
    options = parser.parse_args()
    sizes = options.seconds, options.positions
    ours, pgx_speeds = zip(
        *((with_sparring(*sizes), with_pgx(*sizes)) for _ in range(options.rounds)),
        strict=True,
    )
    speeds = {
        "sparring": ours,
        "Pgx and JAX": pgx_speeds,
        "MaskablePPO on PettingZoo": [with_maskable_ppo(options.seconds)],
    }
    print("| library | steps a second | each round | sparring's ratio |\n| --- | --- | --- | --- |")
    for name, each in speeds.items():
        rounds = "; ".join(f"{speed:,.0f}" for speed in each)
        print(f"| {name} | {median(each):,.0f} | {rounds} | {median(ours) / median(each):.1f} |")
