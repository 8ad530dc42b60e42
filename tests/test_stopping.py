"""However a run is stopped, its work is kept, and its clock counts only time that it could use."""

import errno
import os
import shutil
import signal
import time
from collections import namedtuple
from pathlib import Path

import pytest
from test_training import SMALL, assert_whole, lines, same_weights
from test_training_processes import start, wait_for_lines  # noqa: F401 (a fixture)

import sparring
from sparring.cancelling import Cancelled, CancelScope
from sparring.nets.storage import unpack
from sparring.ranks import Ranks
from sparring.threads import one_torch_thread
from sparring.training import clock
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer


def saved_steps(folder):
    return unpack("resume", (folder / "resume.safetensors").read_bytes(), folder)[0]["counts"]["steps"]


@pytest.mark.posix("sends signals")
@pytest.mark.parametrize("closing", ["terminal", "pipe"])
def test_closing_the_terminal_or_the_pipe_saves_first(tmp_path, start, closing):  # noqa: F811
    folder = tmp_path / "run"
    process = start("-m", "sparring", "train", SMALL, "--minutes", 10, "--save-seconds", 600, "--out", folder)
    wait_for_lines(folder, process)
    if closing == "terminal":
        for _ in range(2):  # The shell sends one, and the system another.
            process.send_signal(signal.SIGHUP)
            time.sleep(0.01)
    else:
        process.stdout.close()
        process.stdout = None
    assert "Traceback" not in process.communicate(timeout=120)[1]
    assert saved_steps(folder) == lines(folder)[-1]["steps"] > 0


def test_an_error_in_the_progress_function_saves_first(tmp_path):
    def fragile(status):
        if status.steps > 1000:
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        sparring.train(SMALL, out=tmp_path, progress=fragile)
    assert saved_steps(tmp_path) > 1000


def test_the_clock_leaves_out_sleep_and_compiling(monkeypatch):
    now = {"wall": 0.0, "processor": 0.0, "compiling": False}
    monkeypatch.setattr(clock, "monotonic", lambda: now["wall"])
    monkeypatch.setattr(clock, "process_time", lambda: now["processor"])
    monkeypatch.setattr(clock, "is_compiling", lambda: now["compiling"])
    watch, readings = clock.Clock(), []
    for wall, processor, compiling in (
        (0.5, 0, False),
        (600.5, 0, False),
        (601, 0.5, True),
        (604, 6.5, False),
    ):
        now.update(wall=wall, processor=processor, compiling=compiling)
        readings.append(watch.now())
    assert readings == [0.5, 0.5, 0.5, 3.5]


def test_a_budget_of_minutes_ends_a_batch_that_would_never_end(tmp_path, monkeypatch):
    calls, play = iter(range(10**6)), Trainer._play

    def endless_from_the_third(trainer, *arguments):
        if next(calls) >= 2:
            sparring.game("checkers").position().perft(40)
        return play(trainer, *arguments)

    monkeypatch.setattr(Trainer, "_play", endless_from_the_third)
    status = sparring.train(SMALL, minutes=0.03, out=tmp_path)
    assert (status.done, status.games) == (1, 16)
    assert saved_steps(tmp_path) == status.steps


@pytest.mark.parametrize("phase", ["_play", "_step"])
def test_a_round_that_is_cancelled_changes_nothing(phase, monkeypatch):
    game = sparring.game(SMALL)
    settings = settings_for(
        game, {"method": "ppo", "net": "resnet", "layers": (4,), "batch_size": 32, "kl_stop": 0}
    )
    whole, stopped = Trainer(game, settings, Ranks()), Trainer(game, settings, Ranks())
    usual, calls = getattr(stopped, phase), iter(range(100))

    def cancelling(*arguments):
        if phase == "_play" or next(calls) == 1:
            scope.cancel()
        return usual(*arguments)

    with monkeypatch.context() as patch, CancelScope() as scope, pytest.raises(Cancelled):
        patch.setattr(stopped, phase, cancelling)
        stopped.advance()
    with one_torch_thread():
        for trainer in (whole, stopped):
            trainer.advance()
    assert whole.state()[0] == stopped.state()[0]
    assert all((array == stopped.state()[1][name]).all() for name, array in whole.state()[1].items())


@pytest.mark.parametrize("failing_call", range(4))
def test_a_full_disk_during_the_first_save_leaves_a_folder_that_can_be_used(
    tmp_path, monkeypatch, command, failing_call
):
    sparring.train(SMALL, steps=100, out=tmp_path / "whole")
    calls, fsync, folder = iter(range(1000)), os.fsync, tmp_path / "run"

    def filling_up(descriptor):
        if next(calls) >= failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling_up)
        assert command("train", SMALL, "--steps", 100, "--out", folder)[0] == 2
    if (folder / "resume.safetensors").exists():
        assert command("resume", folder)[0] == 0
    else:
        (folder / ".resume.safetensors.0a1b2c3d.partial").write_bytes(b"as a kill leaves it")
        with pytest.raises(sparring.UserError) as refusal:  # Kept, as a notebook keeps its last error.
            sparring.resume(folder)
        assert command("train", SMALL, "--steps", 100, "--out", folder)[0] == 0
        assert refusal.match("before its first save|not a run folder")
    assert same_weights(folder, tmp_path / "whole")


def test_a_users_own_config_is_not_taken_for_a_run_that_died(tmp_path, command):
    (tmp_path / "config.toml").write_text("seed = 3  # mine\n")
    assert command("train", SMALL, "--steps", 100, "--out", tmp_path)[0] == 2
    assert (tmp_path / "config.toml").read_text() == "seed = 3  # mine\n"


def test_snapshots_leave_the_room_that_a_save_needs(tmp_path, monkeypatch):
    def nearly_full(folder):
        return namedtuple("Usage", "free")(2 * (Path(folder) / "resume.safetensors").stat().st_size)

    monkeypatch.setattr(shutil, "disk_usage", nearly_full)
    sparring.train(SMALL, steps=20_000, out=tmp_path)
    assert sparring.open_run(tmp_path).snapshots() == {}
    assert_whole(tmp_path)


@pytest.mark.parametrize("kept_lines", [0, 2])
def test_a_config_that_lost_its_settings_gets_them_back_from_the_save(tmp_path, kept_lines):
    own = {"method": "a2c", "net": "mlp", "learning_rate": 0.01, "seed": 5}
    sparring.train(SMALL, steps=2000, out=tmp_path / "whole", **own)
    config = sparring.train(SMALL, steps=500, out=tmp_path / "run", **own).folder / "config.toml"
    config.write_text("".join(config.read_text().splitlines(keepends=True)[:kept_lines]))
    sparring.resume(tmp_path / "run", steps=2000)
    assert same_weights(tmp_path / "run", tmp_path / "whole")


def test_an_emptied_config_of_format_1_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "data" / "format-1" / "run", tmp_path / "run")
    (folder / "config.toml").write_text("")
    with pytest.raises(sparring.UserError, match="has lost some of its settings"):
        sparring.resume(folder, steps=4000)
