"""Training in real processes: signals, a terminal, and two ranks, on one machine and on two."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest
from every_game import EXAMPLES
from test_training import SMALL, assert_whole, lines, same_weights

import sparring

pytestmark = pytest.mark.posix("sends signals")


@pytest.fixture
def start():
    processes = []

    def launch(*arguments, within=(), **environment):
        command = [*within, sys.executable, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, env=os.environ | environment, **pipes))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.communicate()


def endless(folder):
    return "-m", "sparring", "train", SMALL, "--minutes", 10, "--save-seconds", 0.05, "--out", folder


def wait_for_lines(folder, process, count=8):
    while not (folder / "config.toml").exists() or len(sparring.open_run(folder).metrics()) < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def test_ctrl_c_saves_and_the_resumed_run_equals_an_unbroken_one(tmp_path, start):
    process = start(*endless(tmp_path / "stopped"))
    wait_for_lines(tmp_path / "stopped", process)
    process.send_signal(signal.SIGINT)
    _, error = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "sparring resume" in error
    steps = lines(tmp_path / "stopped")[-1]["steps"] + 3000
    sparring.resume(tmp_path / "stopped", steps=steps)
    sparring.train(SMALL, steps=steps, out=tmp_path / "whole")
    assert same_weights(tmp_path / "stopped", tmp_path / "whole")


@pytest.mark.parametrize("signals", [("SIGINT", "SIGINT"), ("SIGKILL",)], ids="+".join)
def test_a_run_survives(tmp_path, start, signals):
    process = start(*endless(tmp_path / "run"))
    wait_for_lines(tmp_path / "run", process)
    with pytest.raises(sparring.UserError, match="Another process"):
        sparring.resume(tmp_path / "run")
    for name in signals:
        process.send_signal(getattr(signal, name))
        time.sleep(0.01)
    assert "Traceback" not in process.communicate(timeout=120)[1]
    assert_whole(tmp_path / "run")


def test_a_terminal_gets_the_dashboard_and_a_pipe_plain_lines(tmp_path, command, monkeypatch):
    plain = command("train", "connect4", "--steps", 2000, "--out", tmp_path / "plain")[1]
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    live = command("train", "connect4", "--steps", 2000, "--out", tmp_path / "[live]")[1]
    assert "\x1b" not in plain
    assert "\x1b" in live
    for shown in ("left", "/s", "self-play", "entropy", "value error", "mistakes", "sparring play"):
        assert shown in plain
        assert shown in live


def ranks(start, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    team = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    return [start(*arguments, RANK=str(rank), **team) for rank in (0, 1)]


SHOW_WEIGHTS = """
import sys, zlib, sparring
from sparring.training.config import settings_for
from sparring.ranks import Ranks
from sparring.training.trainer import Trainer
game = sparring.game("connect4:5x4")
own = {"net": sys.argv[1] + "/my_net.py", "method": sys.argv[1] + "/my_method.py"}
for given in ({}, {"method": "ppo", "net": "mlp", "opponent": "pool", "opponent_refresh": 2}, own):
    trainer = Trainer(game, settings_for(game, given), Ranks())
    played = [trainer.advance() for _ in range(5)]
    weights = b"".join(array.tobytes() for array in trainer.learner.network.weights().values())
    print(zlib.crc32(weights), trainer.counts.games, played[-1].episodes[0].games.signatures.sum())
"""


def test_two_ranks_play_their_own_games_and_keep_equal_weights(start):
    outputs = [process.communicate(timeout=300) for process in ranks(start, "-c", SHOW_WEIGHTS, EXAMPLES)]
    first, second = ([line.split() for line in out.splitlines()] for out, _ in outputs)
    assert len(first) == 3, outputs
    for ours, theirs in zip(first, second, strict=True):
        assert ours[:2] == theirs[:2]
        assert ours[1] == str(2 * (8 + 16 + 48 + 64 + 64))
        assert ours[2] != theirs[2]


def test_two_ranks_take_a_head_start_together(tmp_path, start):
    (tmp_path / "games.txt").write_text("1212121\n2345\n" * 60)
    (tmp_path / "positions.txt").write_text("12\n345\n")
    old = sparring.train("connect4:5x4", steps=500, out=tmp_path / "old").folder
    flags = [
        "--start-from",
        old,
        "--records",
        tmp_path / "games.txt",
        "--positions",
        tmp_path / "positions.txt",
    ]
    both = ranks(
        start, "-m", "sparring", "train", "connect4:5x4", *flags, "--steps", 900, "--out", tmp_path / "run"
    )
    assert [process.wait(timeout=300) for process in both] == [0, 0]
    assert len(sparring.open_run(tmp_path / "run").config()["head_start"]) == 3
    assert lines(tmp_path / "run")[-1]["steps"] >= 900


SHOW_THREADS_AT_EXIT = """
import atexit, pathlib
from sparring.ranks import Ranks
names = lambda: [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
show = lambda: print(any("gloo" in name for name in names()))
atexit.register(show)  # Before the team's, so it runs after.
Ranks().total(1)
show()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ranks_stop_their_exchanging_threads_before_python_shuts_down(start):
    for process in ranks(start, "-c", SHOW_THREADS_AT_EXIT):
        assert process.communicate(timeout=120)[0].split() == ["True", "False"]


def test_a_killed_rank_ends_the_job_which_resumes_on_any_number_of_ranks(tmp_path, start):
    leader, other = ranks(start, *endless(tmp_path / "run"))
    wait_for_lines(tmp_path / "run", leader)
    other.kill()
    assert "Another rank stopped" in leader.communicate(timeout=60)[1]
    assert_whole(tmp_path / "run")
    steps = lines(tmp_path / "run")[-1]["steps"] + 5000
    again = ranks(start, "-m", "sparring", "resume", tmp_path / "run", "--steps", steps)
    assert [process.wait(timeout=300) for process in again] == [0, 0]
    assert lines(tmp_path / "run")[-1]["steps"] >= steps


def ip(words):
    return subprocess.run(["ip", *words.split()], capture_output=True).returncode == 0


@pytest.fixture
def two_machines():
    """Network namespaces, joined by a cable whose ends are both named wire."""
    first, second = names = [f"sparring-{os.getpid()}-{number}" for number in (1, 2)]
    if not (shutil.which("ip") and ip(f"netns add {first}")):
        pytest.skip("needs the right to make network namespaces, which Linux gives to root")
    try:
        assert ip(f"netns add {second}")
        assert ip(f"-n {first} link add name wire type veth peer name wire netns {second}")
        for number, name in enumerate(names, 1):
            for step in (f"address add 192.0.2.{number}/24 dev wire", "link set wire up", "link set lo up"):
                assert ip(f"-n {name} {step}")
        yield names
    finally:
        for name in names:
            ip(f"netns delete {name}")


IMPATIENT = """
import sys, sparring.cli.main, sparring.rank_links
sparring.rank_links.SILENT_SECONDS = 2
sys.exit(sparring.cli.main.main())
"""


def test_two_machines_find_each_other_wait_for_a_slow_rank_and_stop_when_cut_off(
    tmp_path, two_machines, start
):
    run, team = tmp_path / "run", {"MASTER_PORT": "29500", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "1"}
    # As on Ubuntu, the first machine takes its own name for a loopback address.
    leader, other = (
        start(
            "-c",
            IMPATIENT,
            *endless(run)[2:],
            within=("ip", "netns", "exec", name),
            RANK=rank,
            MASTER_ADDR=first,
            **team,
        )
        for rank, name, first in zip("01", two_machines, ("127.0.1.1", "192.0.2.1"), strict=True)
    )
    wait_for_lines(run, leader)
    other.send_signal(signal.SIGSTOP)
    time.sleep(4)
    other.send_signal(signal.SIGCONT)
    wait_for_lines(run, leader, len(sparring.open_run(run).metrics()) + 2)

    assert ip(f"-n {two_machines[1]} link set wire down")
    for process in (leader, other):
        assert "out of reach" in process.communicate(timeout=120)[1]
        assert process.returncode == 2
    assert_whole(run)
