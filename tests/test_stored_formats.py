"""Files written by each released format. They are never made again: later releases must keep opening them."""

import json
import shutil
from pathlib import Path

import pytest

import sparring

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


@pytest.mark.parametrize(("name", "then"), json.loads((FORMAT_1 / "opinions.json").read_text()).items())
def test_a_stored_agent_thinks_what_it_thought_when_it_was_saved(name, then):
    agent = sparring.player(FORMAT_1 / name)
    (now,) = agent.opinion(agent.game.position(then["position"]).state[None]).probabilities
    assert now[now > 0].tolist() == pytest.approx(then["probabilities"], abs=1e-4)


def test_a_stored_run_resumes(tmp_path):
    run = sparring.open_run(shutil.copytree(FORMAT_1 / "run", tmp_path / "run"))
    before = run.metrics()
    assert sparring.resume(run.folder, steps=4000).steps >= 4000
    assert run.metrics()[: len(before)] == before
