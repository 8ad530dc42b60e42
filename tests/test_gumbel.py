"""Gumbel search against mctx. The expected values are mctx's, written by scripts/make_mctx_cases.py."""

import json
from pathlib import Path

import numpy as np
import pytest
from fixed_tree import FIXED_TREE, evaluate

from sparring.agents.sampling import softmax
from sparring.search.guided.gumbel import gumbel_search

CASES = json.loads((Path(__file__).parent / "data" / "mctx.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['simulations']} of {case['considered']}")
def test_the_action_and_policy_target_are_those_of_mctx(case):
    states, noise = np.array(case["roots"])[:, None], np.array(case["noise"], np.float32)
    found = gumbel_search(FIXED_TREE, evaluate, states, noise, case["simulations"], case["considered"], 0.1)
    assert found.actions.tolist() == case["actions"]
    np.testing.assert_allclose(softmax(found.logits), case["policies"], atol=1e-4)
    np.testing.assert_allclose(found.values, case["values"], atol=1e-5)
