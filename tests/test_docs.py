import io
import re
import runpy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import pytest
from doc_examples import Block, blocks_in, run_block

import sparring
from sparring.training.loop import Loop
from sparring.web import server

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# A lesson's notebook is made from its page, so running one tests both.
NOTEBOOKS = sorted(ROOT.glob("docs/**/*.ipynb"))
WITH_EXAMPLES = NOTEBOOKS + [
    page for page in PAGES if blocks_in(page) and page.with_suffix(".ipynb") not in NOTEBOOKS
]
STEPS = 1000


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Long enough to have several snapshots."""
    return sparring.train("connect4", steps=25_000, out=tmp_path_factory.mktemp("docs") / "c4").folder


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A reader's folder, where runs stop early, servers stop at once, and nobody types a move."""
    done = Loop.done.fget

    def done_early(loop):
        steps = loop.trainer.counts.steps
        return 1.0 if steps >= vars(loop).setdefault("first_steps", steps) + STEPS else done(loop)

    def serve_briefly(folder=None, port=0, *, ready=None, **options):
        with server.serving(folder, 0, **options) as address:
            ready(address)

    monkeypatch.setattr(Loop, "done", property(done_early))
    monkeypatch.setattr("sparring.sweeps.runner.process_pool", ThreadPoolExecutor)
    monkeypatch.setattr("sparring.sweeps.runner.core_count", lambda: 1)
    monkeypatch.setattr(server, "serve", serve_briefly)
    monkeypatch.setattr("webbrowser.open", print)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = ModuleType("reader")
    monkeypatch.setitem(sys.modules, "reader", module)
    return vars(module)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_the_examples_run(page, reader, trained):
    for block in blocks_in(page):
        if re.search(r"out[ =]\"?runs/c4\b", block.text) and not block.mark:
            shutil.rmtree("runs/c4", ignore_errors=True)
        elif not Path("runs/c4").exists():
            shutil.copytree(trained, "runs/c4")
        run_block(block, reader)


@pytest.mark.parametrize(
    "block",
    [
        Block("", "", "python", "1 + 1  # 3"),
        Block("", "", "sh", "sparring solve chess"),
        Block("", "", "sh", "pip install ."),
        Block("", "", "", "sparring settings"),
        Block("not run", "why", "sh", "torchrun -m sparring train connect4 --learning-rat 1"),
    ],
)
def test_a_wrong_example_fails(block, reader):
    with pytest.raises(AssertionError):
        run_block(block, reader)


def test_the_generated_files_are_up_to_date():
    generated = runpy.run_path(ROOT / "scripts/make_docs.py")["generated"]()
    stale = [name_of(path) for path, text in generated.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run: python scripts/make_docs.py"
    assert set(NOTEBOOKS) <= generated.keys()


def test_the_site_builds_and_loads_nothing_from_other_hosts(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", tmp_path], cwd=ROOT, check=True)
    assert (tmp_path / "examples/tictactoe.py").exists()
    assert (tmp_path / "lessons/collapse.ipynb").exists()
    for page in tmp_path.rglob("*.html"):
        loaded = re.findall(
            r'<(?:script|link|img|iframe)\b[^>]*?(?:src|href)="([^"]*)', page.read_text("utf-8")
        )
        assert loaded and [address for address in loaded if "//" in address] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere_in_the_plain_files(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
