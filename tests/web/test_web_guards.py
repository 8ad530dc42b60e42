"""What the server refuses. Every request goes to a server that the test itself started."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from served import MARKUP, ask, metrics_line, write_run

import sparring
from sparring.web import server
from sparring.web.guard import MOST_BYTES


def refusal(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def post(client, what, **body):
    return client.post(f"api/{what}", json={"game": "connect4", **body})


def test_no_request_starts_an_outside_engine(client, tmp_path):
    script = tmp_path / "engine.py"
    script.write_text("import sys, pathlib; pathlib.Path(sys.argv[0]).with_name('ran').touch()")
    for prefix in ("gtp:", " GTP:", "gtp@5s:"):
        player = f'{prefix}"{sys.executable}" "{script.as_posix()}"'
        for what in ("reply", "think", "review"):
            assert "no agent" in refusal(post(client, what, player=player, position="4"), 404)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(sparring.UserError, match="exited with status 0"):  # The library does run it.
        sparring.player(player, "connect4").choose("4")
    assert (tmp_path / "ran").exists()


def test_it_binds_to_loopback_by_default(command, monkeypatch, tmp_path):
    bound, listener = [], server._listener

    def noted(host, port):
        bound.append((found := listener(host, port)).getsockname()[0])
        return found

    def interrupt(result):
        raise KeyboardInterrupt

    monkeypatch.setattr(server, "_listener", noted)
    monkeypatch.setattr("sparring.cli.serve.print_json", interrupt)
    assert command("serve", tmp_path, "--port", 0, "--json")[0] == 0
    with pytest.raises(KeyboardInterrupt):
        server.serve(tmp_path, 0, ready=interrupt)
    assert bound == ["127.0.0.1"] * 2


def test_foreign_hosts_are_refused(client):
    for host in (
        "other.example",
        "localhost.other.example",
        "127.0.0.1.example:80",
        "a@localhost",
        "192.0.2.1",
        "[",
        "",
    ):
        for path in ("", "api/catalogue"):
            assert "Host" in refusal(client.get(path, headers={"Host": host}), 403)
    for host in ("localhost:9", "LOCALHOST", "[::1]:8000"):  # A forwarded port has another number.
        assert client.get("", headers={"Host": host}).status_code == 200


def test_open_to_the_network_it_takes_addresses_but_still_no_foreign_name(tmp_path):
    async def status(host):
        app = httpx.ASGITransport(server.create_app(tmp_path, host="0.0.0.0"))  # No socket is opened.
        async with httpx.AsyncClient(transport=app, base_url="http://localhost") as client:
            return (await client.get("/", headers={"Host": host})).status_code

    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running on this thread.
        assert list(pool.map(asyncio.run, map(status, ["192.0.2.1:8000", "other.example"]))) == [200, 403]


def test_foreign_origins_are_refused(client, address):
    def board(**headers):
        return client.post("api/board", json={"game": "connect4"}, headers=headers)

    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{address[:-1]}.other.example"):
        assert "Origin" in refusal(board(Origin=origin), 403)
    assert "another site" in refusal(board(**{"Sec-Fetch-Site": "cross-site"}), 403)
    own = board(Origin=address[:-1])
    assert own.status_code == 200 and "access-control-allow-origin" not in own.headers


@pytest.mark.posix("makes symbolic links")
def test_nothing_outside_the_folder_is_read(client, folder):
    outside = shutil.copytree(folder / "c4", folder.with_name("served-not"))
    (folder / "link").symlink_to(outside)
    (folder / "link.safetensors").symlink_to(outside / "agent.safetensors")
    (folder / "loop").symlink_to("loop")
    for name in (
        "../served-not",
        "c4/../../served-not",
        str(outside),
        "link",
        "link.safetensors",
        "loop",
        "a\0",
        "a" * 400,
    ):
        assert "no agent" in refusal(post(client, "think", player=name), 404)
        assert "no run" in refusal(client.get("api/runs", params={"name": name}), 404)
    catalogue = client.get("api/catalogue").json()
    assert {run["name"] for run in catalogue["runs"]} == {"c4", "group/ppo"} and not catalogue["agents"]


@pytest.mark.posix("makes symbolic links")
def test_a_runs_own_files_may_not_lead_outside_either(client, folder):
    outside, run = shutil.copytree(folder / "c4", folder.with_name("outside")), folder / "hollow"
    (outside / "ratings.json").write_text('{"ratings": [{"steps": 1, "elo": 0, "interval": [0, 1]}]}')
    run.mkdir()
    shutil.copy(outside / "config.toml", run)
    for name in ("agent.safetensors", "metrics.jsonl", "snapshots", "ratings.json"):
        (run / name).symlink_to(outside / name)
    summary = next(each for each in client.get("api/catalogue").json()["runs"] if each["name"] == "hollow")
    assert (summary["has_agent"], summary["latest"], summary["snapshots"]) == (False, {}, [])
    assert client.get("api/runs?name=hollow").json()["charts"] == {}
    for player in ("hollow", f"hollow/snapshots/{next((outside / 'snapshots').iterdir()).name}"):
        refusal(post(client, "think", player=player), 404)


def test_only_the_pages_own_files_are_served(client):
    for path in ("/%2e%2e/server.py", "/js/..%2f..%2fserver.py", "/c4/config.toml", "/docs", "/openapi.json"):
        assert client.get(path).status_code == 404
    assert "default-src 'self'" in client.get("").headers["content-security-policy"]


def test_no_path_in_a_request_is_imported(client, folder):
    mark, script = folder / "ran", folder / "game.py"
    script.write_text(f"open({str(mark)!r}, 'w')")
    write_run(folder / "odd", metrics_line(1), config=f"game = {str(script)!r}")
    for name in (str(script), "game.py", "./game.py", "os"):
        assert "--game" in refusal(post(client, "board", game=name))
        refusal(client.post("api/games", params={"game": name}, content=b"1"))
        assert client.post("api/games", content=f'[Game "{name}"]\n1. a b').status_code < 500
        refusal(post(client, "reply", player=name), 404)
    assert client.get("api/catalogue").is_success and client.get("api/runs?name=odd").is_success
    assert not mark.exists()


def test_search_budgets_have_caps(client):
    caps = {"c4@100001": "100,000", "alphabeta@11": "1 to 10 ", "mcts@200001": "200,000", "c4@-1": "100,000"}
    for player, cap in (caps | {"c4@11s": "10s", "perfect@600s": "10s"}).items():
        for what in ("reply", "think", "review"):
            assert cap in refusal(post(client, what, player=player))
    assert ask(client, "review", position="4", player="c4@10s", exact=False)["player"] == "c4@0.05s"
    assert ask(client, "review", position="4", player="c4@level10", exact=False)["player"] == "c4@1000"
    assert "1 to 10" in refusal(post(client, "reply", player="c4@level11"))


def test_uploads_have_caps(client):
    large = b" " * (MOST_BYTES + 1)
    assert "4 MiB" in refusal(client.post("api/games", content=large), 413)
    assert "4 MiB" in refusal(client.post("api/board", content=iter([large])), 413)  # With no stated length.
    assert "10,000" in refusal(client.post("api/games", content=b'[Event ""] *\n' * 10_001))
    assert "10000" in refusal(post(client, "board", position="1" * 10_001))
    assert "1500" in refusal(post(client, "board", moves=["1"] * 1501))


@pytest.mark.posix("puts < and > in a folder's name")
def test_names_stay_text_in_charts(client, folder):
    write_run(folder / MARKUP, metrics_line(1))
    charts = client.get("api/runs", params={"name": [MARKUP, "c4"]}).json()["charts"]
    assert charts["entropy"]["data"][0]["name"].startswith("&lt;img")


def test_a_bad_request_gets_its_cause(client, folder):
    (folder / "bad.safetensors").write_bytes(b"no agent")
    for what, body, cause in [
        ("board", {"position": "48"}, "Illegal move '8'"),
        ("board", {"position": "1212121", "moves": ["3"]}, "game is over"),
        ("board", {"game": "chess"}, "Unknown game 'chess'"),
        ("board", {"game": "connect4:99x1"}, "cannot be 99x1"),
        ("board", {"game": "checkers", "position": "B:W99:B1"}, "FEN"),
        ("board", {"moves": 4}, "moves"),
        ("board", {"positon": "4"}, "positon"),
        ("reply", {}, "player"),
        ("reply", {"player": "random", "position": "1212121"}, "game is over"),
        ("reply", {"player": "alphabeta"}, "budget"),
        ("reply", {"player": "random@3"}, "nothing after @"),
        ("reply", {"player": "c4", "game": "othello"}, "plays connect4"),
        ("think", {"player": "bad.safetensors"}, "damaged"),
    ]:
        assert cause in refusal(post(client, what, **body))
    as_json = {"Content-Type": "application/json"}
    for content in (b"{", b"[" * 100_000, b"\xff", b'{"game": "\\ud800"}'):
        assert refusal(client.post("api/board", content=content, headers=as_json))
    for content, cause in ((b"", "nothing"), (b"448", "Illegal move '8'"), (bytes(range(256)), "not a text")):
        assert cause in refusal(client.post("api/games?game=connect4", content=content))
    assert "name" in refusal(client.get("api/runs"))


def test_the_command_names_a_port_in_use_and_other_mistakes(command, address, tmp_path):
    port = urlsplit(address).port
    for arguments, cause in [
        ((tmp_path, "--port", port), f"Port {port} is already in use"),
        ((tmp_path, "--port", 70000), "65535"),
        ((tmp_path / "absent", "--port", 0), "no folder"),
        ((tmp_path, "--port", 0, "--game", tmp_path / "absent.py"), "no game file"),
    ]:
        status, out, errors = command("serve", *arguments)
        assert (status, out) == (2, "") and cause in errors
