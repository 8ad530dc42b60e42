"""Copy the docs' pictures out of finished studies' reports, as SVG.

    python scripts/make_figures.py runs/study-collapse runs/study-exploration runs/study-cost

It needs Playwright and Chromium.
"""

import shutil
import sys
from pathlib import Path
from urllib.parse import unquote

from playwright.sync_api import sync_playwright

from sparring.charts.figures import INK

IMAGES = Path(__file__).parents[1] / "docs" / "images"
CHARTS = (
    "collapse-entropy",
    "collapse-distinct_games",
    "bonus-entropy",
    "temperature-entropy",
    "epsilon-min_probability",
    "cost-illegal_mass",
    "cost-score_vs_random",
    "cost-pole",
)
BOARDS = {"collapse-board-no-bonus": 0, "collapse-board-bonus": 1}  # Their places on the page.

# The chart as defined, in its neutral colours, and not as the page themed it.
AS_SVG = """element => Plotly.toImage(
    JSON.parse(element.nextElementSibling.textContent), {format: "svg", width: 440, height: 340})"""


def pictures(page):
    for name in CHARTS:
        if chart := page.query_selector(f'[id="{name}"]'):
            yield name, unquote(chart.evaluate(AS_SVG).partition(",")[2])
    if page.query_selector("#collapse-entropy"):
        for name, place in BOARDS.items():
            svg = page.locator(".scene svg").nth(place).evaluate("element => element.outerHTML")
            yield name, svg.replace("currentColor", INK)


def main(folders):
    IMAGES.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for folder in folders:
            page.goto(Path(folder, "report.html").resolve().as_uri())
            for name, svg in pictures(page):
                (IMAGES / f"{name}.svg").write_text(svg + "\n", encoding="utf-8")
                print(IMAGES / f"{name}.svg")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
