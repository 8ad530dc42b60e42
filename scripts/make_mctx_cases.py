"""Write tests/data/mctx.json: what mctx chooses on the tests' fixed tree. Needs the `peers` extra."""

import json
import sys
from importlib import import_module
from pathlib import Path

import jax
import jax.numpy as jnp
import mctx
import numpy as np

from sparring import ONGOING

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
tree = import_module("fixed_tree")
NEXT, MOVERS, OUTCOMES, VALUES = map(jnp.array, (tree.NEXT, tree.MOVERS, tree.OUTCOMES, tree.VALUES))
LOGITS = jnp.where(tree.LEGAL, tree.LOGITS, -1e9)


def step(_parameters, _key, actions, nodes):
    """An ending pays its result and discounts all that follows to nothing."""
    after = NEXT[nodes, actions]
    ending, mover = OUTCOMES[after], MOVERS[nodes]
    reward = jnp.where(ending == mover, 1.0, jnp.where(ending == 1 - mover, -1.0, 0.0))
    discount = jnp.where(ending != ONGOING, 0.0, jnp.where(MOVERS[after] == mover, 1.0, -1.0))
    output = mctx.RecurrentFnOutput(
        reward=reward, discount=discount, prior_logits=LOGITS[after], value=VALUES[after]
    )
    return output, after


def case(simulations, considered):
    roots = jnp.arange(simulations % 4, tree.UNFINISHED, 4)
    root = mctx.RootFnOutput(prior_logits=LOGITS[roots], value=VALUES[roots], embedding=roots)
    key, illegal = jax.random.key(simulations), ~jnp.array(tree.LEGAL)[roots]
    found = mctx.gumbel_muzero_policy(
        None, key, root, step, simulations, illegal, max_num_considered_actions=considered
    )
    arrays = {
        "roots": roots,
        "noise": found.search_tree.extra_data.root_gumbel,
        "actions": found.action,
        "policies": found.action_weights,
        "values": found.search_tree.node_values[:, 0],
    }
    listed = {name: np.array(array.tolist()).round(6).tolist() for name, array in arrays.items()}
    return {"simulations": simulations, "considered": considered, **listed}


if __name__ == "__main__":
    cases = [case(*sizes) for sizes in ((2, 2), (7, 3), (16, 4), (33, 16))]
    (TESTS / "data" / "mctx.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
