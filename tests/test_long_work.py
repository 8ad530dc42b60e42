"""Long work shows progress, stops at Ctrl-C, and survives the loss of its terminal."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import sparring
from sparring.cli import progress

needs_signals = pytest.mark.posix("sends signals")


def started(*arguments, **pipes):
    command = [sys.executable, "-m", "sparring", *map(str, arguments)]
    return subprocess.Popen(command, text=True, **pipes)


def test_silent_work_still_shows_a_line_in_a_pipe(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_TO_A_LINE", 0.01)
    with progress.progress_bar("Reading [red]games[/red]"):
        while not (shown := capsys.readouterr().err):
            time.sleep(0.01)
    assert shown.startswith("Reading [red]games[/red] (")


@needs_signals
def test_ctrl_c_ends_a_library_call_that_is_inside_a_kernel():
    start = sparring.game("checkers").position()
    assert start.perft(1) == 7
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        start.perft(40)
    assert start.perft(2) == 49


@needs_signals
def test_ctrl_c_ends_a_command_with_no_traceback():
    with started("match", "connect4", "alphabeta@60", "random", stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


@needs_signals
def test_a_match_is_saved_though_its_terminal_and_pipes_close(tmp_path):
    arguments = "match", "connect4", "mcts@0.3s", "random", "--games", 2, "--save", tmp_path / "m.pdn"
    with started(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.stdout.close()
        process.stderr.close()
        process.send_signal(signal.SIGHUP)
    assert [bool(record.positions()[-1].result) for record in sparring.read_games(tmp_path / "m.pdn")] == [
        True
    ] * 2


def test_a_game_in_the_terminal_is_saved_after_every_move(tmp_path):
    arguments = "play", "punisher", "--game", "connect4", "--position", "1212", "--save", tmp_path / "g.pdn"
    with started(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        print("1", file=process.stdin, flush=True)
        next(line for line in process.stdout if "punisher plays" in line)
        process.kill()
    assert sparring.read_games(tmp_path / "g.pdn")[0].moves == list("121211")
