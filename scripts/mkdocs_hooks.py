"""Adds to the site the colours for code, and examples/, which the pages link to but is outside docs/."""

from pathlib import Path

from mkdocs.structure.files import File
from pygments.formatters import HtmlFormatter

ROOT = Path(__file__).parents[1]


def on_files(files, config):
    files.append(
        File.generated(config, "pygments.css", content=HtmlFormatter().get_style_defs(".codehilite"))
    )
    for path in ROOT.glob("examples/*.*"):
        files.append(File.generated(config, f"examples/{path.name}", abs_src_path=str(path)))


def on_page_markdown(markdown, **_):
    return markdown.replace("../examples/", "examples/")
