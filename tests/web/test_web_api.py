"""The server's answers, over real HTTP."""

import json
import math
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from served import ask, metrics_line, write_run

import sparring
from sparring import players
from sparring.files import write_atomically
from sparring.players.simple import Uniform
from sparring.records.games import parse_games
from sparring.training.diagnoses import diagnose
from sparring.training.run import LOCK, parse_lines
from sparring.web import api, metrics
from sparring.web.roster import Roster
from sparring.web.server import serving

DOUBLE_JUMP = "B:W10,18,32:B6"
SHUFFLE = ["1-5", "32-28", "5-1", "28-32"]


def owners(picture):
    return sorted(
        square["owner"] for row in picture["squares"] for square in row if square["owner"] is not None
    )


def listed(client):
    return {run["name"]: run for run in client.get("api/catalogue").json()["runs"]}


def test_a_board_says_where_each_move_lands_and_what_was_played(client):
    board = ask(client, "board", position="44", moves=["5"])
    assert (board["position"], board["movers"], board["result"]) == ("445", [0, 1, 0, 1], None)
    targets = [option["hops"][0]["target"] for option in board["options"]]
    assert targets == [[5, 0], [5, 1], [5, 2], [3, 3], [4, 4], [5, 5], [5, 6]]
    assert board["last"][0]["target"] == [5, 4]


def test_a_multi_jump_comes_hop_by_hop_with_the_board_between(client):
    ((first, second),) = [
        option["hops"] for option in ask(client, "board", "checkers", position=DOUBLE_JUMP)["options"]
    ]
    assert first["target"] == second["source"]
    assert owners(first["picture"]) == [0, 1, 1] and second["picture"] is None


def test_a_record_plays_on_through_a_draw_that_nobody_claimed(client):
    where = {"game": "checkers", "position": "B:WK32,21:BK1,2,12"}
    assert ask(client, "board", **where, moves=SHUFFLE * 2)["result"] == "draw"
    moves = [*SHUFFLE * 2, "12-16"]
    board = ask(client, "board", **where, moves=moves)
    assert (board["result"], board["moves"]) == (None, moves)
    review = ask(client, "review", **where, moves=moves, player="alphabeta@2", exact=False)
    assert [judged["move"] for judged in review["moves"]] == moves


@pytest.mark.parametrize("player", ["punisher", "alphabeta@2", "mcts@300", "c4", "c4@50", "./c4@0.05s"])
def test_players_take_a_win_in_one(client, player):
    assert ask(client, "reply", position="121212", player=player)["result"] == "first"


def test_thoughts_are_the_librarys(client, folder):
    snapshot = listed(client)["c4"]["snapshots"][0]["name"]
    for player in ("c4", "c4@100", snapshot):
        expected = sparring.analyse(f"{folder}/{player}", "4453", exact=False)
        found = ask(client, "think", position="4453", player=player)
        assert [(m["probability"], m["value"]) for m in found["moves"]] == [
            (m.probability, m.value) for m in expected.moves
        ]
        assert found["entropy"] == pytest.approx(
            -sum(m.probability * math.log(m.probability or 1) for m in expected.moves)
        )


def test_a_critic_values_a_move_by_the_position_it_leads_to(client):
    moves = ask(client, "think", position="121212", player="group/ppo")["moves"]
    after = ask(client, "think", position="1212124", player="group/ppo")["value"]
    assert moves[0]["value"] == 1 and moves[3]["value"] == pytest.approx(-after, abs=1e-5) and after != 0


def test_exact_verdicts_and_blunders_in_tic_tac_toe(client):
    found = ask(client, "exact", "tictactoe", position="5")
    assert found["exact"]["value"] == "draw"
    assert [move for move, verdict in found["moves"].items() if verdict["value"] == "loss"] == list("2468")
    review = ask(client, "review", "tictactoe", position="5 2 1", player="alphabeta@9", since=1)
    assert [move["blunder"] for move in review["moves"]] == [True, False]
    assert review["player"] == "alphabeta@6" and "draw into a loss" in review["moves"][0]["remark"]


@pytest.mark.parametrize(
    ("game", "position"),
    [("connect4:6x5", "1212121"), ("othello", "f5 d6"), ("checkers", f"{DOUBLE_JUMP} 6x15x22")],
)
def test_a_download_reads_back(client, game, position):
    text = ask(client, "pdn", game, position=position, names=["Human", 'a "b"'])["text"]
    (record,) = parse_games(text)
    assert record.positions()[-1] == sparring.game(game).position(position)
    assert record.tags[record.game.sides[1]] == 'a "b"'


@pytest.mark.parametrize(
    ("content", "game", "moves"),
    [
        (b" 4453\r\n", "connect4", list("4453")),
        (b"1. 4 4 2. 5", "connect4", list("445")),
        (b"f5d6", "othello", ["f5", "d6"]),
        ('[Black "Zoë"]\r\n1. 11-15 23-19 *'.encode("utf-16"), "checkers", ["11-15", "23-19"]),
        (b'[Game "othello"]\n1. f5 d6 *', "othello", ["f5", "d6"]),
    ],
)
def test_text_is_read_as_the_game_that_it_is(client, content, game, moves):
    chosen = "othello" if content == b"f5d6" else "connect4"
    (record,) = client.post(f"api/games?game={chosen}", content=content).json()["games"]
    assert (record["game"], record["moves"], record["error"]) == (game, moves, None)


def test_twenty_games_at_once_go_as_they_do_alone(client):
    def play(opening):
        board = {"position": opening}
        for _ in range(5):
            board = ask(client, "reply", position=board["position"], player="c4@40")
        return board["position"]

    openings = [first + second for first in "12345" for second in "1234"]
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(play, openings)) == list(map(play, openings))


def test_a_long_search_holds_up_neither_the_page_nor_another_game(client, monkeypatch):
    begun, release = threading.Event(), threading.Event()

    class Slow(Uniform):
        def act(self, states, rng):
            begun.set()
            assert release.wait(60)
            return super().act(states, rng)

    monkeypatch.setitem(players.BUILT_IN, "random", Slow)
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(ask, client, "reply", player="random")
        assert begun.wait(60)
        assert client.get("").status_code == 200
        assert len(ask(client, "reply", player="punisher")["moves"]) == 1 and not search.done()
        release.set()
        assert len(search.result()["moves"]) == 1


def test_abandoned_searches_stop_and_leave_room_for_a_reply(client, address, monkeypatch):
    """Each would take days. There are more of them than the server runs at once."""
    begun, player = threading.Semaphore(0), Roster.player
    monkeypatch.setattr(Roster, "player", lambda *given: (player(*given), begun.release())[0])
    body = json.dumps({"game": "five", "player": "alphabeta@10"})
    with ExitStack() as open_pages:
        for index in range(50):
            page = open_pages.enter_context(closing(HTTPConnection(urlsplit(address).netloc)))
            page.request("POST", "/api/think", body, {"Content-Type": "application/json"})
            assert index >= api.MOST_SEARCHES or begun.acquire(timeout=120)
    assert len(ask(client, "reply", player="punisher")["moves"]) == 1


def test_a_server_that_stops_ends_its_searches(tmp_path, own_games, monkeypatch):
    begun, player = threading.Event(), Roster.player
    monkeypatch.setattr(Roster, "player", lambda *given: (player(*given), begun.set())[0])
    asked = {"game": "five", "player": "alphabeta@10"}
    with ThreadPoolExecutor(1) as pool:
        with serving(tmp_path, games=own_games) as url:
            search = pool.submit(httpx.post, f"{url}api/think", json=asked, timeout=120)
            assert begun.wait(120)
        assert search.result().status_code == 503


def test_a_trainer_starts_though_its_lock_is_being_tested(folder):
    with FileLock(folder / "c4" / LOCK, thread_local=False) as probe:
        threading.Timer(0.1, probe.release).start()
        assert sparring.resume(folder / "c4", steps=17_000).folder == folder / "c4"


def test_a_game_with_a_bad_move_can_be_read_as_far_as_that(client):
    for game, where, moves in (
        ("connect4", {"position": "44x53", "moves": ["1"]}, ["4", "4"]),
        ("connect4", {"position": "44", "moves": ["5", "9", "1"]}, ["4", "4", "5"]),
        ("connect4", {"position": "x"}, []),
        ("checkers", {"position": f"{DOUBLE_JUMP} 6x15x22 9-13"}, ["6x15x22"]),
    ):
        board = ask(client, "board?partly=true", game, **where)
        assert board["moves"] == moves and "Illegal move" in board["error"]


def test_an_agent_is_loaded_again_when_its_file_changes(client, folder):
    before, other = (ask(client, "think", player=name)["moves"] for name in ("c4", "group/ppo"))
    write_atomically(folder / "c4/agent.safetensors", (folder / "group/ppo/agent.safetensors").read_bytes())
    assert ask(client, "think", player="c4")["moves"] == other != before


def test_the_catalogue_finds_runs_and_loose_agents(client, folder):
    shutil.copy(folder / "c4/agent.safetensors", folder / "gift@2.safetensors")
    (folder / "other.safetensors").write_bytes(b"no agent")
    write_run(folder / "live", metrics_line(250))
    write_run(folder / "old", metrics_line(1))
    (folder / "old" / LOCK).touch()
    write_run(folder / "broken", config="= =")
    with FileLock(folder / "live" / LOCK):
        runs = listed(client)
    states = {
        "c4": "finished",
        "group/ppo": "finished",
        "live": "training",
        "old": "stopped",
        "broken": "damaged",
    }
    assert {name: run["state"] for name, run in runs.items()} == states and runs["live"]["done"] == 0.25
    assert client.get("api/catalogue").json()["agents"] == [
        {"name": "gift@2.safetensors", "game": "connect4"}
    ]
    assert ask(client, "reply", player="gift@2.safetensors@10")["moves"]


def test_a_run_can_be_the_served_folder(folder):
    with serving(folder / "c4") as url, httpx.Client(base_url=url) as client:
        assert listed(client)["."]["title"] == "c4" and ask(client, "reply", player=".@10")["moves"]
        assert client.get("api/runs?name=.").json()["runs"][0]["title"] == "c4"


def test_charts_follow_a_run_as_it_grows_and_when_it_is_cut_back(client, folder):
    path = write_run(folder / "live", metrics_line(1) + metrics_line(2)[:9])

    def steps():
        return client.get("api/runs?name=live").json()["charts"]["entropy"]["data"][0]["x"]

    assert steps() == [1000]
    path.write_bytes(metrics_line(1) + metrics_line(2))
    assert steps() == [1000, 2000]
    path.write_bytes(metrics_line(1) + metrics_line(3) + metrics_line(4))
    assert steps() == [1000, 3000, 4000]


@given(st.lists(st.integers(0, 600), max_size=6))
def test_reading_in_pieces_gives_the_same_lines(tmp_path, cuts):
    content = b"".join([metrics_line(1), b"damaged\r\n\n", *map(metrics_line, range(2, 7))]).rstrip()
    path, read = tmp_path / "metrics.jsonl", None
    for cut in (*cuts, None):
        path.write_bytes(content[:cut])
        read = metrics.read_on(path, read)
        assert read.lines == parse_lines(content[:cut])


def test_thinning_a_very_long_run_loses_no_spike_and_no_diagnosis(tmp_path):
    odd = {30_001: {"kl": 3.0}, 30_002: {"kl": 2.5}, 41_234: {"entropy": 0.01}, 50_001: {"note": "text"}}
    odd |= {number: {"score_vs_past": 0.2} for number in (60_001, 60_002)}
    usual = {"kl": 0.1, "entropy_by_move": [1.234] * 16}
    content = b"".join(metrics_line(number, **usual | odd.get(number, {})) for number in range(1, 100_001))
    lines = metrics.read_on(write_run(tmp_path / "long", content)).lines
    assert len(lines) < 25_000 and {line["seconds"] for line in lines} >= {1, *odd, 100_000}
    assert [found.name for found in diagnose({}, lines)] == ["exploding", "forgetting"]
    sample = [line["seconds"] for line in metrics.sampled(tmp_path / "long" / "metrics.jsonl")]
    assert len(sample) == 500 and sample == sorted(sample) and sample[0] == 1 and sample[-1] > 99_000


@pytest.mark.posix("sends signals")
def test_the_command_serves_without_a_runs_folder_and_stops_on_ctrl_c(tmp_path):
    command = [sys.executable, "-m", "sparring", "serve", "--port", "0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    def heed_ctrl_c():  # Tests that run as a background job ignore it, and their children inherit that.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed_ctrl_c, **pipes) as process:
        try:
            with httpx.Client(base_url=json.loads(process.stdout.readline())["url"]) as client:
                assert listed(client) == {} and "<title>sparring" in client.get("").text
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == (b"", b"") and process.returncode == 0
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
