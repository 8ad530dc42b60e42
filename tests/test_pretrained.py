"""The agents that ship for the built-in games."""

import io
import json
import runpy
import shutil
from pathlib import Path

import pytest

import sparring
from sparring.games import BUILT_IN
from sparring.players import pretrained
from sparring.records.record import GameRecord
from sparring.training.run import format_line

ROOT = Path(__file__).parents[1]
CONNECT4 = sparring.game("connect4")


@pytest.fixture
def play(command, monkeypatch):
    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return command("play", *arguments)

    return run


@pytest.mark.parametrize("game", BUILT_IN)
def test_each_game_has_a_small_agent_that_wins(game):
    assert pretrained.pretrained_file(sparring.game(game)).stat().st_size <= 3_000_000
    agent = sparring.player("pretrained", game)
    assert sparring.match(game, agent, "punisher", games=20).wins >= 18
    assert not agent.agent.head_start  # It learned from the rules alone.


@pytest.mark.parametrize("name", ["pretrained@600", "pretrained@20ms", " Pretrained@level3"])
def test_it_takes_any_budget(name):
    assert sparring.player(name, CONNECT4).choose(CONNECT4.position("12121")) == "1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["connect4:6x5"], "no pretrained agent for connect4:6x5"),
        ([ROOT / "examples/tictactoe.py"], "no pretrained agent for tictactoe"),
        (["pretrained"], "--game connect4"),
        (["othello", "--game", "checkers"], "--game names another"),
        (["connect4", "--level", 0], "a level from 1 to 10"),
        (["pretrained@600", "--game", "connect4", "--level", 3], "--level is for"),
    ],
)
def test_what_cannot_be_played_is_refused(play, arguments, message):
    status, _, error = play(*arguments)
    assert status == 2 and message in error


def test_a_game_is_played_by_its_name(play):
    status, out, _ = play("connect4", "--position", "1212", typed="1\n")
    assert status == 0 and "pretrained@level10 plays 1." in out and "add --level" in out
    for arguments in (["backgammon"], ["pretrained", "--game", "backgammon"]):
        status, out, _ = play(*arguments, "--level", 2, "--side", "second")
        assert status == 0 and "pretrained@level2 plays" in out and "add --level" not in out


def test_an_agent_that_is_named_after_its_game_is_still_played(play, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("connect4").mkdir()
    assert "against pretrained" in play("connect4")[1]
    arguments = "--game", "connect4", "--format", "compact", "--out", "connect4/agent.safetensors"
    assert command("export", "pretrained", *arguments)[0] == 0
    assert "against connect4." in play("connect4")[1]


def test_it_analyses_where_no_player_is_named(command, tmp_path):
    analysis = json.loads(command("analyse", "connect4", "12121", "--no-exact", "--json")[1])
    assert (analysis["player"], analysis["best_move"]) == ("pretrained@600", "1")
    file = tmp_path / "game.pdn"
    sparring.write_games(file, [GameRecord.from_position(CONNECT4.position("4343454"))])
    review = json.loads(command("analyse", file, "--no-exact", "--json")[1])
    assert (review["player"], review["game"]) == ("pretrained@600", "connect4")
    assert review["games"][0]["moves"][5]["best_move"] == "4"  # The block that was missed.
    shutil.copy(pretrained.pretrained_file(CONNECT4), tmp_path / "gift")
    assert "gift would play" in command("analyse", tmp_path / "gift", "--no-exact")[1]


def test_a_run_uses_it_only_when_told_to(tmp_path, monkeypatch):
    status = sparring.train("connect4", start_from="pretrained", steps=500, out=tmp_path / "told")
    assert "started from the agent pretrained" in status.head_start[0]
    monkeypatch.setattr(pretrained, "FOLDER", tmp_path / "absent")
    assert not sparring.train("connect4", steps=500, out=tmp_path / "usual").head_start


def test_the_script_takes_only_a_finished_run_with_its_settings(tmp_path):
    script = runpy.run_path(ROOT / "scripts/make_pretrained.py")
    assert list(script["MINUTES"]) == list(BUILT_IN)
    folder = tmp_path / "othello-lookahead-10min-seed0"
    folder.mkdir()

    def run_of(seconds, opponent="self"):
        config = f'game = "othello"\nmethod = "lookahead"\nminutes = 10.1\nseed = 0\nopponent = "{opponent}"'
        (folder / "config.toml").write_text(config)
        (folder / "metrics.jsonl").write_bytes(format_line({"steps": 1, "games": 1, "seconds": seconds}))
        return script["finished_run"]("othello", tmp_path)

    assert run_of(600) == folder
    with pytest.raises(SystemExit, match="not finished"):
        run_of(200)
    with pytest.raises(SystemExit, match="other settings"):
        run_of(600, "perfect")
