"""Files written by each released format. They are never made again: later releases must keep opening them."""

import json
import shutil
from pathlib import Path

import pytest

import sparring
from sparring.nets.storage import FORMAT_VERSION

FORMATS = [Path(__file__).parent / "data" / f"format-{number + 1}" for number in range(FORMAT_VERSION)]


def opinions(folder):
    return json.loads((folder / "opinions.json").read_text())


def own_game(folder):
    return next(folder.glob("game.py"), None)


def own_code(folder):
    return {kind: path for kind in ("net", "method") for path in folder.glob(f"{kind}.py")}


@pytest.mark.parametrize(("folder", "name"), [(one, name) for one in FORMATS for name in opinions(one)])
def test_a_stored_agent_thinks_what_it_thought_when_it_was_saved(folder, name):
    then = opinions(folder)[name]
    game = then.get("game") or own_game(folder)
    game = folder / game if str(game).endswith(".py") else game
    agent = sparring.player(folder / name, game, net=own_code(folder).get("net"))
    (now,) = agent.opinion(agent.game.position(then["position"]).state[None]).probabilities
    assert now[now > 0].tolist() == pytest.approx(then["probabilities"], abs=1e-4)


@pytest.mark.parametrize("folder", FORMATS)
def test_a_stored_run_resumes(folder, tmp_path):
    run = sparring.open_run(shutil.copytree(folder / "run", tmp_path / "run"))
    before = run.metrics()
    assert sparring.resume(run.folder, game=own_game(folder), steps=4000, **own_code(folder)).steps >= 4000
    assert run.metrics()[: len(before)] == before


def test_a_stored_run_of_a_hidden_game_resumes(tmp_path):
    folder = shutil.copytree(FORMATS[3] / "poker", tmp_path / "run")
    assert sparring.resume(folder, game=FORMATS[3] / "kuhn.py", steps=40_000).steps >= 40_000
