import json
import shutil
from pathlib import Path, PureWindowsPath

import pytest
from browsers import CHROMIUM, chromium
from toys import ENCORE

import sparring
from sparring.reports import short_names

HOSTILE = "<img src=x onerror=alert(1)><!--<script>\"'{{7*7}}"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "plain"
    sparring.train("connect4", method="reinforce", net="mlp", steps=20_000, epsilon=0.1, out=folder)
    return folder


@pytest.fixture
def run(trained, tmp_path):
    return Path(shutil.copytree(trained, tmp_path / "run"))


def words(path):
    """The page without the inlined library."""
    return path.read_text(encoding="utf-8").partition("</main>")[0]


def test_the_command_writes_a_page_into_the_run(run, command):
    status, out, _ = command("report", run, "--json")
    assert (status, json.loads(out)) == (0, {"report": str(run / "report.html")})
    page = words(run / "report.html")
    for expected in (
        'id="entropy"',
        "off-policy (epsilon)",
        "A win in one",
        "A forced block",
        "learning_rate",
    ):
        assert expected in page
    assert 'id="ratings"' not in page
    sparring.tournament("connect4", run, games=2)
    assert 'id="ratings"' in words(sparring.report(run))


def test_a_diagnosis_is_shown(run):
    line = {"steps": 10**6, "games": 10**5, "seconds": 9, "entropy": 0.01, "max_entropy": 1.9}
    (run / "metrics.jsonl").write_text(json.dumps(line))
    assert "The policy has collapsed" in words(sparring.report(run))


def test_a_run_with_only_its_settings_still_gets_a_page(run):
    (run / "metrics.jsonl").unlink()
    (run / "agent.safetensors").write_bytes(b"damaged")
    page = words(sparring.report(run))
    assert "no metrics yet" in page and "No boards are drawn" in page and "No diagnosis" not in page


def test_runs_of_one_name_are_told_apart_and_their_differences_marked(run, tmp_path):
    other = Path(shutil.copytree(run, tmp_path / "b" / "run"))
    (other / "config.toml").write_text((run / "config.toml").read_text().replace("seed = 0", "seed = 77"))
    page = words(sparring.report([run, other, run], tmp_path / "new" / "page.html"))
    assert "2 runs side by side" in page and str(Path("b", "run")) in page
    assert page.count('class="differs"') == 1 and '<td class="differs">77' in page


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ((r"C:\runs\a", r"D:\runs\b"), ["a", "b"]),
        ((r"C:\old\c4", r"D:\new\c4"), [r"old\c4", r"new\c4"]),
        ((r"C:\runs\c4", r"D:\runs\c4"), [r"C:\runs\c4", r"D:\runs\c4"]),
        ((r"C:\c4", r"\\server\share\c4"), [r"C:\c4", r"\\server\share\c4"]),
    ],
)
def test_runs_on_two_drives_are_told_apart(paths, names):
    assert short_names([PureWindowsPath(path) for path in paths]) == names


def test_other_files_are_never_overwritten(run, command):
    before = (run / "metrics.jsonl").read_bytes()
    status, _, errors = command("report", run, "--out", run / "metrics.jsonl")
    assert status == 2 and "is not a sparring report" in errors
    assert (run / "metrics.jsonl").read_bytes() == before


def test_mistakes_are_named(run, command):
    for arguments, cause in (
        ((), "takes 1 to"),
        ((run / "snapshots",), "not a run folder"),
        ((run, "--game", "othello"), "none of these runs"),
    ):
        status, _, errors = command("report", *arguments)
        assert status == 2 and cause in errors


def test_an_own_game_has_boards_only_when_it_is_given(tmp_path):
    sparring.train(ENCORE, method="reinforce", net="mlp", steps=200, out=tmp_path)
    page = words(sparring.report(tmp_path))
    assert "<svg" not in page and "--game" in page and 'id="entropy"' in page
    assert "<svg" in words(sparring.report(tmp_path, game=ENCORE))


@pytest.mark.posix("puts < and > in a folder's name")
def test_a_hostile_name_and_a_damaged_line_are_harmless_in_a_browser(run, trained, tmp_path):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    run = run.rename(run.with_name(HOSTILE))
    with (run / "metrics.jsonl").open("ab") as file:
        file.write(b'{"steps": 99999, "games": 9999, "seconds": 9, "entropy": "</script>"}\n{"steps": 1\xff')
    with (run / "config.toml").open("a") as file:
        file.write('"</script>" = "<img src=x>"\n')
    path, trouble = sparring.report([run, trained], tmp_path / "page.html"), []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700})
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        assert not trouble and page.locator("img").count() == 0
        assert page.locator(".run h3").first.text_content() == HOSTILE
        assert page.locator("#entropy .legendtext").first.text_content()[1:] == HOSTILE[-39:]
        assert page.locator(".chart").count() == page.locator(".chart:has(.scatterlayer .trace)").count() > 10
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_stale_figure_says_its_step_in_the_report_and_the_notebook(run):
    last = sparring.open_run(run).metrics()[-1]
    fresh = words(sparring.report(run))
    assert 'id="rating"' in fresh and "With no search it is" in fresh and "(at step" not in fresh
    with (run / "metrics.jsonl").open("a") as file:
        file.write(json.dumps({"steps": 10**6, "games": 10**4, "seconds": 99, "entropy": 1.0}) + "\n")
    when = f" (at step {last['steps']:,})"
    page, panel = words(sparring.report(run)), sparring.open_run(run)._repr_html_()
    assert f"<dt>mistakes{when}</dt>" in page and "<dt>entropy</dt>" in page
    assert f"{last['mistake_rate']:.1%} mistakes{when}" in panel and "entropy 1.00 ·" in panel
