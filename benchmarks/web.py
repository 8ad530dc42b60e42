"""The browser app: a reply at @600, 20 games at once, long and abandoned searches, and a very long run.

python benchmarks/web.py [RUN]

RUN is a Connect 4 run; with none, one is trained for half a minute. The server is a process of its own.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles

import httpx

import sparring
from sparring.threads import core_count
from sparring.training.run import CONFIG, METRICS, format_line

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsers import CHROMIUM, chromium

OPENINGS = [f"{first}{second}" for first in "12345" for second in "1234"]
LINES = 100_000


@contextmanager
def server(folder):
    command = [sys.executable, "-m", "sparring", "serve", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            with httpx.Client(base_url=json.loads(process.stdout.readline())["url"], timeout=120) as client:
                yield client
        finally:
            process.terminate()


def timed(work, *arguments):
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def reply(client, position, player="agent@600"):
    asked = {"game": "connect4", "position": position, "player": player}
    return client.post("api/reply", json=asked).raise_for_status().json()


def play_out(client, position):
    """The agent against itself. Gives the finished game and the time of each reply."""
    times, board = [], {"position": position, "result": None}
    while not board["result"]:
        board, seconds = timed(reply, client, board["position"])
        times.append(seconds)
    return board["position"], times


def spread(times):
    figures = median(times), quantiles(times, n=100, method="inclusive")[98], max(times)
    return "median {:.1f} ms, 99% within {:.1f} ms, slowest {:.1f} ms".format(*(1000 * t for t in figures))


def games(client):
    print(f"first reply, which loads the agent: {timed(reply, client, '')[1]:.1f} s")
    play_out(client, "67")  # The first game loads the rest of the kernels.
    alone = [play_out(client, opening) for opening in OPENINGS]
    print("a reply at @600:", spread([seconds for _, times in alone for seconds in times]))
    with ThreadPoolExecutor(len(OPENINGS)) as pool:
        together = list(pool.map(lambda opening: play_out(client, opening), OPENINGS))
    same = sum(one[0] == other[0] for one, other in zip(alone, together, strict=True))
    print(f"{len(OPENINGS)} games at once:", spread([seconds for _, times in together for seconds in times]))
    print(f"  {same} of them went move for move as they do alone")


def load_page(client):
    """What a browser asks for before it can draw the first board."""
    files = re.findall(r'(?:href|src)="([\w/]+\.\w+)"', client.get("").text)
    for path in (*files, "api/catalogue"):
        client.get(path).raise_for_status()
    client.post("api/board", json={"game": "connect4"}).raise_for_status()


def beside_a_search(client):
    print("a page load, idle:", spread([timed(load_page, client)[1] for _ in range(30)]))
    for player in ("agent@5s", "alphabeta@5s", "mcts@5s"):
        reply(client, "", player.replace("5s", "0.01s"))
        with ThreadPoolExecutor(1) as pool:
            search, times = pool.submit(reply, client, "", player), []
            while not search.done():
                times.append(timed(load_page, client)[1])
            search.result()
        print(f"a page load beside {player}:", spread(times))


def after_abandoned_searches(client, count=50):
    body = json.dumps({"game": "connect4", "player": "mcts@10s"})
    pages = [HTTPConnection(client.base_url.netloc.decode()) for _ in range(count)]
    for page in pages:
        page.request("POST", "/api/think", body, {"Content-Type": "application/json"})
    time.sleep(2)
    for page in pages:
        page.close()
    print(f"a reply after {count} abandoned searches: {timed(reply, client, '')[1]:.2f} s")


def lengthened(run, folder):
    """A copy of the run's own lines, repeated with growing counts."""
    lines = sparring.open_run(run).metrics()
    folder.mkdir()
    shutil.copy(run / CONFIG, folder)
    with (folder / METRICS).open("wb") as file:
        for index in range(1, LINES + 1):
            counts = {"steps": 30_000 * index, "games": 1024 * index, "seconds": index / 2}
            file.write(format_line(lines[index % len(lines)] | counts))
        return file.tell()


def long_run(client, folder):
    size = lengthened(folder / "agent", folder / "long")
    shutil.copytree(folder / "long", folder / "other")
    for when in ("the first time", "again"):
        _, seconds = timed(lambda: client.get("api/runs?name=long").raise_for_status())
        print(f"charts of {LINES:,} lines ({size / 1e6:.0f} MB), {when}: {seconds:.2f} s")
    if CHROMIUM:
        with chromium() as browser:
            page, began = browser.new_page(), time.perf_counter()
            page.goto(f"{client.base_url}#runs?run=other")
            page.wait_for_selector(".plot .trace")
            print(f"  from cold, until a browser shows a curve: {time.perf_counter() - began:.2f} s")
            page.wait_for_selector(".diagnosis")
            print(f"  and until it has the whole run: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    print(f"{core_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if len(sys.argv) > 1:
            shutil.copytree(sys.argv[1], folder / "agent")
        else:
            sparring.train("connect4", minutes=0.5, out=folder / "agent")
        with server(folder) as client:
            games(client)
            beside_a_search(client)
            after_abandoned_searches(client)
            long_run(client, folder)
