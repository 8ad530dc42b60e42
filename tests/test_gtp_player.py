"""`gtp:COMMAND`, with small fake engines, with our own engine, and with GNU Go and GRhino."""

import io
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from every_game import EXAMPLES

import sparring
from sparring.gtp.process import split_command

TICTACTOE, GO = EXAMPLES / "tictactoe.py", EXAMPLES / "go.py"


def installed(name):
    """Debian keeps games in a folder that is not always on the PATH."""
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/games")):
        pytest.skip(f"{name} is not installed")
    return f'gtp:"{path}"'


class Fake:
    def __init__(self, folder):
        self.log = folder / "the engine's log; $HOME.txt"
        self.log.touch()

    def __call__(self, fault="", limit=""):
        script = Path(__file__).with_name("fake_engine.py")
        return f'gtp{limit}:"{sys.executable}" -S "{script}" "{self.log}" {fault}'

    def lines(self, start=""):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]

    def survivors(self):
        alive = []
        for pid in (int(line.split()[1]) for line in self.lines("pid")):
            try:
                alive += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
            except psutil.NoSuchProcess:
                continue
        return alive


def eventually(condition):
    deadline = time.monotonic() + 45
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def fake(tmp_path):
    """No test may leave an engine behind, or a process that one started."""
    engine = Fake(tmp_path)
    yield engine
    eventually(lambda: not engine.survivors())


def test_an_engine_hears_only_the_moves_that_it_lacks(fake):
    engine = sparring.player(fake(), TICTACTOE)
    assert engine.choose(["5", "5 7 1", "7"]) == ["7", "8", "8"]
    del engine
    assert fake.lines()[2:] == [
        *("set_game Tictactoe", "boardsize 3", "clear_board", "play black B2", "genmove white"),
        *("play black A3", "genmove white"),
        *("clear_board", "play black A1", "genmove white", "quit"),
    ]


def test_a_match_gives_one_process_one_game_after_another(fake):
    engine = sparring.player(fake("linger"), TICTACTOE)
    assert sparring.match(TICTACTOE, engine, "perfect", 8).forfeits == []
    assert (len(fake.lines("pid")), len(fake.lines("clear_board")), fake.survivors()) == (1, 8, [])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("resign", "resigned"),
        ("illegal", "played the illegal move 'z9'"),
        ("die", "exited with status 3 before it answered 'genmove black' (it last wrote 'out of memory')"),
        ("play", "refused 'play black"),
    ],
)
def test_a_faulty_engine_forfeits_each_game(fake, tmp_path, fault, reason):
    result = sparring.match(TICTACTOE, fake(fault), "random", 2, save=tmp_path / "games.pdn")
    assert (result.losses, [forfeit.number for forfeit in result.forfeits]) == (2, [1, 2])
    assert result.forfeits[0].reason.startswith(reason)
    records = sparring.read_games(tmp_path / "games.pdn", TICTACTOE)
    assert [record.result for record in records] == ["second", "first"]
    assert reason in records[0].tags["Termination"]


def test_an_engine_that_always_hangs_is_given_up(fake, command):
    status, out, _ = command("match", TICTACTOE, "random", fake("hang", "@0.3s"), "--games", 10)
    assert status == 0 and "Score 100.0%" in out and "within 0.3 s" in out
    assert "forfeited 7 games: it hung 3 times running" in out


def test_forfeits_in_a_tournament_and_against_a_person(fake, command, monkeypatch, tmp_path):
    status, out, _ = command("tournament", TICTACTOE, "random", fake(), fake("resign"), "--games", 2)
    assert status == 0 and "forfeited 4 games: it resigned." in out
    monkeypatch.setattr("sys.stdin", io.StringIO("5\n"))
    status, out, _ = command("play", fake("resign"), "--game", TICTACTOE, "--save", tmp_path / "game.pdn")
    assert status == 0 and "forfeits: it resigned. You win." in out
    assert sparring.read_games(tmp_path / "game.pdn", TICTACTOE)[0].result == "first"


@pytest.mark.posix("sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_engine_outlives_the_command(fake, name):
    process = subprocess.Popen(
        [sys.executable, "-m", "sparring", "match", TICTACTOE, fake("hang"), "random"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        eventually(lambda: fake.lines("failing"))
        assert len(fake.survivors()) == 2
        process.send_signal(getattr(signal, name))
        assert process.wait(30) == (130 if name == "SIGINT" else -9)
    finally:
        process.kill()


def test_mistakes_are_errors_and_not_forfeits(fake, command, tmp_path):
    for player, message in {
        "gtp:": "Give the engine's command",
        "gtp:./no-such-engine --level 1": "Found no program './no-such-engine'",
        'gtp:"open': "no closing quotation",
        fake(limit="@5"): "only a time limit",
        fake("boardsize"): "cannot play tictactoe: it answered 'boardsize 3' with 'no'",
    }.items():
        status, _, error = command("match", TICTACTOE, player, "random")
        assert status == 2 and message in error
    with pytest.raises(sparring.UserError, match="moves from the game's start"):
        sparring.player(fake(), "othello").choose("-" * 27 + "XO------XO" + "-" * 27 + " O")


def test_a_runs_settings_start_no_engine(fake, tmp_path):
    with pytest.raises(sparring.UserError, match="never start a program"):
        sparring.train("connect4", method="ppo", opponent=fake(), net="mlp", steps=100, out=tmp_path / "run")
    assert fake.lines() == []


def test_commands_are_split_with_no_shell():
    assert split_command(r"a\ b 'c d' #e $F >g", windows=False) == ["a b", "c d", "#e", "$F", ">g"]
    words = [r"C:\Program Files\go.exe", r"C:\O'Neil\net"]
    assert split_command(f'"{words[0]}" {words[1]}', windows=True) == words


@pytest.mark.parametrize("game", ["checkers", EXAMPLES / "kalah.py"])
def test_our_own_engine_plays_games_with_long_moves_and_extra_turns(game):
    engine = f'gtp:"{sys.executable}" -m sparring engine alphabeta@4 --seed 0 --game "{game}"'
    result = sparring.match(game, engine, "random", 4)
    assert (result.wins, result.forfeits) == (4, [])


def test_grhino_plays_othello_through_passes(tmp_path):
    engine = installed("gtp-rhino") + " --level=1 --book=0"
    result = sparring.match("othello", engine, "random", 10, save=tmp_path / "games.pdn")
    assert result.forfeits == [] and result.wins >= 8
    assert any("pass" in record.moves for record in sparring.read_games(tmp_path / "games.pdn"))


def test_gnu_go_has_our_board_our_komi_and_our_ko():
    engine = sparring.player(installed("gnugo") + " --mode gtp --level 0 --chinese-rules --seed 1", GO)
    ko = engine.game.position("d5 f6 e6 f4 e4 g5 f5 e5")
    assert engine.controller.ask(ko, "get_komi") == "7.5"
    assert "f5" not in ko.legal_moves()
    theirs = engine.controller.ask(ko, "all_legal black")
    assert {*theirs.lower().split(), "pass"} == set(ko.legal_moves())
    result = sparring.match(GO, engine, "random", 1)
    assert (result.wins, result.forfeits) == (1, [])
