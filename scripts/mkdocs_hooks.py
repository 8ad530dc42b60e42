"""The pages link to files in examples/, which is outside docs/. These hooks bring it into the site."""

from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]


def on_files(files, config):
    for path in ROOT.glob("examples/*.*"):
        files.append(File.generated(config, f"examples/{path.name}", abs_src_path=str(path)))


def on_page_markdown(markdown, **_):
    return markdown.replace("../examples/", "examples/")
