"""Steps a second of random play with observations and masks: sparring against Pgx and OpenSpiel.

    python benchmarks/random_play.py [--seconds 2]

Needs the `peers` extra. Each batched library gets all cores and its best batch size. A finished game starts
again. OpenSpiel is stepped from Python on one core, as its users step it.
"""

import argparse
import random
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pyspiel

import sparring
from sparring.rules import batch
from sparring.threads import core_count, in_parallel

PEER_NAMES = {"connect4": "connect_four", "othello": "othello", "checkers": "checkers"}
BATCH_SIZES = (256, 1024, 4096, 16384)
STEPS_A_CALL = 32


def rate(advance, seconds):
    """Steps a second of `advance`, which gives the steps that it made. The first call compiles."""
    advance()
    steps, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        steps += advance()
    return steps / elapsed


def ours(name, size):
    game = sparring.game(name)
    start = batch.starts(game, 1)
    lanes = [(batch.starts(game, size), np.random.default_rng(core)) for core in range(core_count())]

    def advance_lane(lane):
        states, rng = lane
        for _ in range(STEPS_A_CALL):
            actions = batch.random_actions(batch.view(game, states).masks, rng)
            states, outcomes = batch.step(game, states, actions)
            states[np.flatnonzero(outcomes != sparring.ONGOING)] = start
        lane[0][:] = states
        return STEPS_A_CALL * size

    return lambda: sum(in_parallel(advance_lane, lanes))


def with_pgx(name, size):
    env = pgx.make(PEER_NAMES[name])
    start = env.init(jax.random.key(0))

    def step(state, draw):
        counts = jnp.cumsum(state.legal_action_mask)  # Far cheaper than a random number for each action.
        state = env.step(state, jnp.argmax(counts > draw * counts[-1]))
        return jax.tree.map(partial(jnp.where, state.terminated), start, state)

    @jax.jit
    def run(states, key):
        def once(states, draws):
            # The barrier stops the compiler from skipping observations that nothing reads.
            return jax.lax.optimization_barrier(jax.vmap(step)(states, draws)), None

        key, used = jax.random.split(key)
        return jax.lax.scan(once, states, jax.random.uniform(used, (STEPS_A_CALL, size)))[0], key

    carried = jax.tree.map(lambda leaf: jnp.stack([leaf]).repeat(size, axis=0), start), jax.random.key(1)

    def advance():
        nonlocal carried
        carried = jax.block_until_ready(run(*carried))
        return STEPS_A_CALL * size

    return advance


def with_openspiel(name):
    game, rng = pyspiel.load_game(PEER_NAMES[name]), random.Random(0)

    def one_game():
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            state.observation_tensor()
            state.apply_action(rng.choice(state.legal_actions()))
            steps += 1
        return steps

    return one_game


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=2, help="for each measurement")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=BATCH_SIZES)
    options = parser.parse_args()

    def best(library, name):
        return max((rate(library(name, size), options.seconds), size) for size in options.batch_sizes)

    print(f"Cores: {core_count()}\n\n| game | library | batch | steps a second | sparring's ratio |")
    print("| --- | --- | --- | --- | --- |")
    for name, peer_name in PEER_NAMES.items():
        results = {"sparring": best(ours, name)}
        if peer_name in pgx.available_envs():
            results["Pgx"] = best(with_pgx, name)
        results["OpenSpiel"] = rate(with_openspiel(name), options.seconds), 1
        for library, (speed, size) in results.items():
            print(f"| {name} | {library} | {size} | {speed:,.0f} | {results['sparring'][0] / speed:.1f} |")


if __name__ == "__main__":
    main()
