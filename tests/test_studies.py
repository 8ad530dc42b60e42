import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from filelock import FileLock

import sparring
from sparring.methods import method_named
from sparring.studies import STUDIES, conclude, scaled
from sparring.studies.design import judged
from sparring.sweeps.runner import carry_out, jobs_for
from sparring.sweeps.trials import Trial
from sparring.training.config import HEAD_START

TINY = {"seeds": 1, "scale": 0.002}
SCRIPT = f"""
import sys, sparring
print("begun", flush=True)
def progress(label, done):
    if done:
        print("training", flush=True)
        sys.stdin.read()
sparring.study("collapse", sys.argv[1], **{TINY}, progress=progress)
"""


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A study whose unguarded script was killed, and what it printed until its last worker had gone."""
    home = tmp_path_factory.mktemp("killed")
    (home / "script.py").write_text(SCRIPT)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"SPARRING_THREADS": "1"}
    with subprocess.Popen(
        [sys.executable, "script.py", "study"], cwd=home, env=environment, **pipes
    ) as script:
        said = script.stdout.readline() + script.stdout.readline()
        script.kill()
        out, _ = script.communicate(timeout=60)  # Workers hold standard error open while they live.
    assert script.returncode != 0
    return home / "study", (said + out).decode().split()


@pytest.fixture(scope="module")
def finished(killed):
    return sparring.study("collapse", killed[0], **TINY)


def in_this_process(name, folder, scale):
    variants = {key: scaled(variant, scale) for key, variant in STUDIES[name].variants.items()}
    assert not any(carry_out(job) for job in jobs_for(STUDIES[name].game, variants, [0], folder))
    return conclude(name, folder, 1, scale)


def test_a_killed_study_leaves_no_worker_and_is_picked_up(killed, finished):
    assert killed[1] == ["begun", "training"]
    runs = [sparring.open_run(row.runs[0]) for row in finished.table]
    assert [run.metrics()[-1]["games"] for run in runs] == [
        314,
        314,
    ]  # The batches that pass 300: 8, 8, 16, 32, then 50 each.
    first, second = (run.config() for run in runs)
    assert {key for key in first if first[key] != second[key]} == {"entropy_bonus"}


@pytest.mark.posix("sends signals")
def test_ctrl_c_saves_the_runs_in_hand(tmp_path):
    arguments = [sys.executable, "-m", "sparring", "study", "collapse", "--seeds", "1", "--out", tmp_path]
    environment = os.environ | {"SPARRING_THREADS": "1"}
    with subprocess.Popen(
        arguments, env=environment, stderr=subprocess.PIPE, start_new_session=True
    ) as study:
        while not (
            logs := [log for log in tmp_path.glob("*/metrics.jsonl") if log.read_text().count("\n") > 3]
        ):
            assert study.poll() is None
            time.sleep(0.1)
        os.killpg(study.pid, signal.SIGINT)
        errors = study.communicate(timeout=60)[1].decode()
    assert study.returncode == 130 and "picks the study up" in errors and "Traceback" not in errors
    run = sparring.open_run(logs[0].parent)
    assert sparring.resume(run.folder, steps=1).steps >= run.metrics()[3]["steps"]


def test_a_finished_study_is_not_run_again(finished, command):
    agent = finished.table[0].runs[0] / "agent.safetensors"
    written = agent.stat().st_mtime_ns
    arguments = ("study", "Collapse", "--out", finished.folder, "--seeds", 1, "--scale", 0.002)
    status, out, _ = command(*arguments, "--json")
    assert status == 0 and agent.stat().st_mtime_ns == written
    assert json.loads(out)["table"][0]["figures"]["first entropy"]["mean"] > 1.8
    # No policy collapses in 300 games, and the study says so.
    assert "Does not hold: Without the bonus, the policy collapses." in command(*arguments)[1]
    assert "Does not hold:" in finished.report.read_text(encoding="utf-8")


def test_verdicts_follow_the_metrics(finished, tmp_path):
    def write(name, final):
        folder = shutil.copytree(finished.table[0].runs[0], tmp_path / name)
        line = sparring.open_run(folder).metrics()[-1]
        points = ((50, 1.9), (100_000, 1.0), (150_000, final))
        lines = (json.dumps(line | {"games": n, "steps": 10 * n, "entropy": at}) for n, at in points)
        (folder / "metrics.jsonl").write_text("\n".join(lines))

    for name, final in (
        ("no-bonus-seed0", 0.1),
        ("no-bonus-seed1", 0.05),
        ("bonus-seed0", 0.9),
        ("bonus-seed1", 0.5),
    ):
        write(name, final)
    result = conclude("collapse", tmp_path, 2, 1)
    assert [verdict.outcome for verdict in result.verdicts[:2]] == ["holds", "mixed"]
    assert result.table[0].diagnoses["collapse"] == 2
    assert vars(result.table[1].figures["final entropy"]) == pytest.approx(
        {"mean": 0.7, "low": 0.5, "high": 0.9}
    )
    assert judged("claim", "test", [], "").outcome == "untested"


def test_exploration_goes_on_from_a_copy(tmp_path):
    result = in_this_process("exploration", tmp_path, 0.001)
    source, late = (sparring.open_run(tmp_path / f"{arm}-seed0") for arm in ("none", "temperature-late"))
    assert (source.config()["temperature"], late.config()["temperature"]) == (1, 5)
    assert late.metrics()[:-1] == source.metrics() and late.metrics()[-1]["games"] == 214
    assert next(v for v in result.verdicts if "cannot revive" in v.claim).outcome == "untested"


def test_cost_s_arithmetic_matches_the_hand_s(tmp_path):
    result = in_this_process("cost", tmp_path, 0.001)
    assert result.table[-1].figures["illegal mass"] is None
    assert [verdict.outcome for verdict in result.verdicts[-3:]] == ["holds"] * 3
    # The cost of y = a is a's binary entropy. At a logit, the gradient is a (0 - sum of a_j (a_j - y_j) / 2).
    assert "Costs: 0.500, 0.673" in result.verdicts[-3].evidence
    assert "Gradients: 0.0200, 0.0400" in result.verdicts[-2].evidence


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_depends_on_no_default(name):
    idle = {"game", "seed", "minutes", "steps", "total_games", "device", "tensorboard"}
    idle |= {*HEAD_START, "head_start", "record_epochs"}
    for arm in (arm for arm in STUDIES[name].variants.values() if not arm.after):
        chosen = arm.settings
        unpinned = method_named(chosen["method"]).settings_type.model_fields.keys() - chosen.keys() - idle
        unpinned -= {"random_start_actions", "pool_size", "final_entropy_bonus"}  # Of what no study uses.
        if chosen["net"] != "pattern":
            unpinned -= {"table_rate", "whitening"}
        if chosen["opponent"] == "self":
            unpinned -= {"opponent_refresh", "opponent_gate"}
        if chosen.get("entropy_control") == "fixed":
            unpinned -= {"entropy_target", "final_entropy_target", "entropy_half_life"}
        if chosen.get("baseline") is False:
            unpinned -= {"value_weight"}
        assert not unpinned


def test_a_failed_run_is_named(tmp_path, monkeypatch):
    arm = STUDIES["collapse"].variants["bonus"]
    arms = {"bad": replace(arm, settings={**arm.settings, "epsilon": 2})}
    monkeypatch.setitem(STUDIES, "collapse", replace(STUDIES["collapse"], variants=arms))
    with pytest.raises(sparring.UserError, match=r"bad-seed0 failed.*epsilon"):
        sparring.study("collapse", tmp_path, **TINY)


def test_mistakes_are_named_before_any_work(finished, tmp_path, command):
    (tmp_path / "mine.txt").write_text("mine")
    for arguments, cause in (
        (("colapse",), "Did you mean 'collapse'"),
        (("cost", "--seeds", 0), "--seeds"),
        (("cost", "--scale", "nan"), "--scale"),
        (("cost", "--out", tmp_path), "neither empty nor a study"),
        (("cost", "--out", tmp_path / "mine.txt"), "neither empty nor a study"),
        (("collapse", "--out", finished.folder), "another scale"),
    ):
        status, _, errors = command("study", *arguments)
        assert status == 2 and cause in errors
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
    with FileLock(finished.folder / ".lock"), pytest.raises(sparring.UserError, match="Another process"):
        sparring.study("collapse", finished.folder, **TINY)


def test_a_window_weighs_entropy_by_positions_and_game_length_by_games(tmp_path):
    lines = [
        {"games": 990_000, "steps": 1_000_000, "entropy": 9, "game_length": 9},
        {"games": 995_000, "steps": 1_150_000, "entropy": 1.0, "game_length": 30},
        {"games": 1_000_000, "steps": 1_200_000, "entropy": 0.2, "game_length": 10},
    ]
    (tmp_path / "config.toml").touch()
    (tmp_path / "metrics.jsonl").write_text("\n".join(json.dumps(line | {"seconds": 1}) for line in lines))
    trial = Trial(sparring.open_run(tmp_path), "by hand")
    assert trial.means("entropy")[-1] == pytest.approx((3 * 1.0 + 0.2) / 4)
    assert trial.means("game_length")[-1] == pytest.approx(20)
