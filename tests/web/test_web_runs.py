"""The Runs view in a real browser."""

import json
import os
import re
import shlex
import shutil
from urllib.parse import urlsplit

import pytest
from filelock import FileLock
from playwright.sync_api import expect
from served import MARKUP, PHONE, metrics_line, write_run

import sparring
from sparring.training.run import LOCK
from sparring.web.server import serving


def write_level_run(folder, entropy=1.0, seed=0, lines=400, rate=0.1, **others):
    """A finished run whose entropy never changes."""
    config = (
        f'game = "connect4"\nmethod = "ppo"\nsteps = {1000 * lines}\nseed = {seed}\nlearning_rate = {rate}\n'
    )
    content = b"".join(metrics_line(number, entropy=entropy, **others) for number in range(1, lines + 1))
    return write_run(folder, content, config)


def open_run(user, name):
    row(user, name).get_by_role("button").click()


def row(user, name):
    return user.page.locator(".run", has=user.page.get_by_text(name, exact=True))


def sees_curves(user, chart, expression, expected):
    """`expression` is of the chart's Plotly element, as `plot`."""
    user.page.locator(f"[data-chart={chart}]").scroll_into_view_if_needed()
    user.page.wait_for_function(
        f"""expected => {{
            const plot = document.querySelector("[data-chart={chart}] .plot");
            return plot?.data && JSON.stringify({expression}) === JSON.stringify(expected);
        }}""",
        arg=expected,
    )


def test_watching_a_run_train(user, folder):
    user.visit("runs")
    seen = []

    def watch(status):
        """Training waits here until the page has caught up."""
        if len(seen) < 2:
            open_run(user, "live")
            expect(user.page.locator(".overview .state")).to_contain_text("training")
            sees_curves(user, "entropy", "plot.data[0].x.at(-1)", status.steps)
            seen.append(status.steps)

    sparring.train(
        "connect4", steps=8000, games=64, net="mlp", layers=(8, 8), out=folder / "live", progress=watch
    )
    expect(user.page.locator(".overview .state")).to_have_text("finished")
    assert seen[0] < seen[1]


def test_a_slow_run_is_live_and_a_click_that_spans_a_poll_counts(user, folder):
    metrics = write_run(folder / "slow", metrics_line(1))
    os.utime(metrics, (0, 0))
    user.visit("runs", run="c4")
    with FileLock(folder / "slow" / LOCK):
        expect(row(user, "slow")).to_contain_text("training")
        row(user, "slow").get_by_role("button").hover()
        user.page.mouse.down()
        metrics.write_bytes(metrics_line(1) + metrics_line(2))
        expect(row(user, "slow")).to_contain_text("2K steps")
        user.page.mouse.up()
    expect(user.page.locator(".overview h1")).to_have_text("slow stopped")


def test_no_runs_charts_stay_under_anothers_name(user, folder):
    write_level_run(folder / "calm")
    write_level_run(folder / "collapsed", entropy=0.01, rate=0.2)
    write_run(folder / "broken", config="= =")
    notes, plots = user.page.locator(".diagnoses"), user.page.locator(".plot")
    user.visit("runs", run="collapsed")
    expect(notes).to_contain_text("has collapsed")
    expect(row(user, "collapsed").locator(".warning")).to_contain_text("collapse")
    expect(row(user, "calm").locator(".warning")).to_have_count(0)

    slow = user.hold(r"runs\?name=calm")
    open_run(user, "calm")
    expect(notes).to_have_text("Reading the metrics…")
    expect(plots).to_have_count(0)
    open_run(user, "collapsed")
    slow.release()
    sees_curves(user, "entropy", "plot.data[0].y[0]", 0.01)

    failing = user.hold(r"runs\?name=calm")
    open_run(user, "calm")
    failing.fail()
    expect(notes).to_have_text(re.compile("^The server does not answer"))
    expect(plots).to_have_count(0)
    user.click("Try again")
    expect(notes).to_contain_text("No warnings")

    open_run(user, "broken")
    expect(notes).to_have_text(re.compile("^Error: .*not valid TOML"))
    expect(plots).to_have_count(0)


def test_the_page_follows_a_restart_of_the_server(user, tmp_path):
    write_level_run(tmp_path / "one" / "run", entropy=0.01)
    write_level_run(tmp_path / "one" / "gone")
    write_level_run(tmp_path / "two" / "run", lines=401)
    with serving(tmp_path / "one") as url:
        user.page.goto(f"{url}#runs?run=run&run=gone&seeds=apart")
        sees_curves(user, "entropy", "plot.data[0].y[0]", 0.01)
    expect(user.alert).to_contain_text("does not answer")
    with serving(tmp_path / "two", urlsplit(url).port):
        expect(user.page.locator(".diagnosis")).to_contain_text(
            ["There is no run called gone", "No warnings"]
        )
        sees_curves(user, "entropy", "plot.data[0].y[0]", 1)
        expect(user.alert).to_have_count(0)


def test_the_all_clear_needs_evidence(user, folder):
    write_run(folder / "empty")
    write_level_run(folder / "short", lines=3)
    write_run(folder / "died", b"".join(map(metrics_line, range(1, 400))))
    write_run(folder / "blown", metrics_line(1) + metrics_line(2, not_finite=1))
    write_level_run(folder / "exploded", kl=50.0)
    for name, said in (
        ("empty", "No verdict: It has logged no metrics."),
        ("short", "No verdict: It has played 300 games"),
        ("died", "No verdict: It stopped at 40%"),
        ("blown", "Warning: The run died"),
        ("exploded", "Warning: Updates exploded"),
    ):
        user.visit("runs", run=name)
        expect(user.page.locator(".diagnosis")).to_contain_text(said)


@pytest.mark.posix("puts < and > in a folder's name")
def test_comparing_runs_whose_names_stay_text_and_keep_their_colours(user, folder):
    write_level_run(folder / MARKUP, entropy=0.01)
    rows = [{"steps": steps, "elo": steps, "interval": [0, 9]} for steps in (1, 2)]
    (folder / MARKUP / "ratings.json").write_text(json.dumps({"ratings": rows}))
    user.visit("runs", run="c4")
    user.page.get_by_label(f"Compare {MARKUP}").check()
    expect(user.page.locator(".diagnosis")).to_contain_text(f"Warning for {MARKUP}: The policy has collapsed")
    for chart in ("ratings", "entropy"):
        colour = "plot.data.find(({name}) => name?.includes('bold')).line.color"
        sees_curves(user, chart, colour, "#e8710a")  # The second of the colours.
    expect(user.page.locator("[data-chart=entropy] .legendtext").nth(1)).to_have_text(MARKUP)
    assert user.page.locator("main img").count() == 0


def test_seeds_axes_long_names_and_every_metric(user, folder):
    def name(rate, seed):
        return f"{rate}-connect4-with-a-very-long-name-that-all-of-them-share-{seed}"

    for rate, seed, entropy in ((0.1, 0, 1.0), (0.1, 1, 1.5), (0.2, 0, 0.5)):
        write_level_run(folder / name(rate, seed), entropy, seed, lines=5, rate=rate, my_loss=seed)
    user.visit("runs", run=name(0.2, 0))
    user.page.get_by_label(f"Compare the seeds of {name(0.1, 0)}").check()
    means = "plot.data.filter(({showlegend}) => showlegend).map(({name, x, y}) => [name, x[0], y[0]])"
    sees_curves(user, "entropy", means, [["…2…", 1000, 0.5], ["…1… + 1 more", 1000, 1.25]])
    assert user.page.evaluate(
        "[...document.querySelectorAll('.run strong')].every((name) => name.scrollWidth <= name.clientWidth)"
    )
    user.page.get_by_label("Average the seeds").uncheck()
    for axis, first in (("Games", 100), ("Time", 1)):
        user.click(axis)
        sees_curves(
            user, "my_loss", "plot.data.map(({x, y}) => [x[0], y[0]])", [[first, 0], [first, 0], [first, 1]]
        )
    user.page.get_by_label("Log axis").check()
    sees_curves(user, "entropy", "plot.layout.xaxis.type", "log")


def test_sliding_through_snapshots_and_playing_one(user, folder):
    page = user.page
    user.visit("runs", run="c4")
    user.click("Snapshots")
    user.square(5, 3).click()
    snapshots = sparring.open_run(folder / "c4").snapshots()
    assert len(snapshots) > 1
    for index, (steps, path) in reversed(list(enumerate(snapshots.items()))):
        page.get_by_label("Snapshot").fill(str(index))
        expect(page.locator("output")).to_have_text(f"{steps:,} steps")
        values = [f"{move.value:+.2f}" for move in sparring.analyse(path, "4", exact=False).moves]
        expect(page.locator(".moves td:nth-child(3)")).to_have_text(
            [re.compile(value[1:]) for value in values]
        )
    sees_curves(user, "policy", "plot.data.length", 7)
    user.follow("Play it")
    expect(user.status).to_contain_text("Your move")
    user.sees_moves("4")
    expect(page.get_by_label("Snapshot")).to_have_value(f"c4/snapshots/{path.name}")


def test_a_run_shows_its_head_start_as_text(user, folder):
    config = f'game = "connect4"\nhead_start = [{json.dumps("It started from " + MARKUP)}]\n'
    write_run(folder / "helped", metrics_line(1), config)
    user.visit("runs", run="helped")
    expect(user.page.get_by_text("It started from " + MARKUP)).to_have_count(1)


def test_a_very_long_run_shows_a_sample_and_then_all_of_itself(user, folder):
    padding = {"note": "x" * 1000}
    lines = (metrics_line(n, **padding, entropy=0.01 if n == 9001 else 1.0) for n in range(1, 20_000))
    write_run(folder / "long", b"".join(lines))
    whole = user.hold(r"runs\?(?!.*rough)")
    user.visit("runs", run="long")
    sees_curves(user, "entropy", "plot.data[0].y.length", 500)
    whole.release()
    sees_curves(user, "entropy", "plot.data[0].y.includes(0.01)", True)


def test_the_empty_pages_command_trains_into_the_served_folder(user, folder):
    for run in folder.iterdir():
        shutil.rmtree(run)
    user.visit("runs")
    words = shlex.split(user.page.locator(".overview pre").inner_text())
    assert words[:3] == ["sparring", "train", "connect4"] and words[-2:] == [
        "--out",
        (folder / "connect4-1").as_posix(),
    ]


@pytest.mark.parametrize("user", [PHONE], indirect=True)
def test_a_swipe_on_a_chart_scrolls_the_page(user):
    user.visit("runs", run="c4")
    sees_curves(user, "entropy", "plot.data.length > 0", True)
    box = user.page.locator("[data-chart=entropy] .nsewdrag").bounding_box()
    x, y, before = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, user.page.evaluate("scrollY")
    touch = user.page.context.new_cdp_session(user.page)
    for kind, rise in (("touchStart", 0), *(("touchMove", rise) for rise in range(20, 140, 20))):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - rise}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    user.page.wait_for_function("before => scrollY > before + 50", arg=before)


def test_a_run_says_what_it_is_worth_and_when_that_was(user, folder):
    even = [{"opponent": "mcts@500", "score": 0.5, "variance": 0.125, "trials": 500}]
    write_run(folder / "rated", metrics_line(1, matches=even, rating=800) + metrics_line(2))
    user.visit("runs")
    open_run(user, "rated")
    expect(user.page.locator(".worth")).to_contain_text("about mcts@500 (at step 1,000)")
    expect(user.page.locator(".stat", has_text="Elo")).to_contain_text("at step")
    sees_curves(user, "worth", "Math.round(plot.data[1].y[0] / 100)", 5)
