import subprocess
import sys
from pathlib import Path

import pytest

import sparring
from sparring.display import notebook_progress


def test_the_tour_runs_and_shows_boards_progress_and_charts(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(Path(__file__).parents[1] / "examples/tour.ipynb", as_version=4)
    cells = {cell.id: cell for cell in notebook.cells}
    assert "minutes=1" in cells["train"].source
    cells["train"].source = cells["train"].source.replace("minutes=1", "steps=3000")
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    def shown(name):
        (output,) = cells[name].outputs
        return output.data["text/html"]

    assert "<svg" in shown("position") and "Red to move" in shown("position")
    assert '<progress value="1.000"' in shown("train")  # One output, redrawn.
    assert shown("charts").count("Plotly.newPlot(") >= 5 and "Entropy" in shown("charts")
    assert len(list(tmp_path.glob("runs/*/play.html"))) == 1


def test_a_board_shows_without_pytorch():
    script = (
        "import sys, sparring; sys.modules['torch'] = None;"
        "print(sparring.game('connect4').position('1212121')._repr_html_())"
    )
    assert "Red won, after 1" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.posix("puts < and > in a folder's name")
def test_a_runs_name_stays_text_and_scripts_get_no_progress(tmp_path):
    assert notebook_progress() is None
    status = sparring.train("connect4", steps=300, net="mlp", out=tmp_path / "<blink>")
    page = status._repr_html_()
    assert page.count("<blink>") == 0 and "&lt;blink&gt;" in page and f"{status.steps:,} steps" in page
    (status.folder / "metrics.jsonl").unlink()
    assert "No metrics yet" in sparring.open_run(status.folder)._repr_html_()
