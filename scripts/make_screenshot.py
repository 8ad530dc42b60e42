"""Make docs/images/play.png: the Play view, in the middle of a game against a trained agent.

python scripts/make_screenshot.py [RUN]

RUN is a Connect 4 run; with none, one is trained for a minute. It needs Chromium on the PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import sparring
from sparring.web.server import serving

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from browsers import CHROMIUM, chromium  # noqa: E402

PICTURE = ROOT / "docs" / "images" / "play.png"


def open_position(run):
    """From the agent's games against itself, a middle game where the first player has a real choice."""
    agent, candidates = sparring.player(run), []
    for reply in "1234567":
        position = agent.game.position(f"4{reply}")
        while not position.result:
            position = position.play(agent.choose([position])[0])
        candidates += position.history[:-1][12:23:2]

    def interest(position):
        analysis = sparring.analyse(agent, position)
        return len({move.exact and move.exact.value for move in analysis.moves}), analysis.entropy

    return max(candidates, key=interest).text


def photograph(run):
    with serving(run.parent) as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 800}, reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.goto(f"{address}#play?game=connect4&opponent={run.name}&position={open_position(run)}")
        page.wait_for_selector(".thinking > .help:not(:empty)")
        page.wait_for_selector(".insight[aria-busy=false] .stats:not(:has-text('…'))")
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    if not CHROMIUM:
        sys.exit("Chromium is not on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "c4")
        if len(sys.argv) > 1:
            shutil.copytree(sys.argv[1], run)
        else:
            sparring.train("connect4", minutes=1, out=run)
        photograph(run)
    print(f"Wrote {PICTURE}.")
