"""The page in a real browser. Any console error, dialog or request to another site fails a test."""

import re
from urllib.parse import urlencode

import pytest
from browsers import CHROMIUM, chromium
from playwright.sync_api import expect
from served import EXAMPLES, MARKUP, metrics_line, write_run

import sparring

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=120_000)  # A first request may compile a game.

# 2. 14-17 gives away two men for nothing.
PDN = f"""[Event "{MARKUP}"]\n[Black "{MARKUP}"]\n[White "Zoë"]\n[FEN "B:W21,29,30,31,32:B2,3,4,9,14"]
1. 4-8 {{{MARKUP}}} 32-28 2. 14-17 21x5 3. 3-7 31-27 *

[Event "Second"]\n1. 9-14 23-19 *"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, address):
    page, trouble = browser.new_page(base_url=address, reduced_motion="reduce"), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("request", lambda request: address[:-1] in request.url or trouble.append(request.url))
    page.trouble = trouble
    yield page
    assert not trouble
    page.close()


def visit(page, view, **values):
    page.goto(f"#{view}?{urlencode(values, doseq=True)}")


def square(page, row, column):
    return page.locator(f'[data-place="{row},{column}"]')


def moves(page):
    return page.locator(".move-list button")


def position_in(page):
    return page.evaluate("new URLSearchParams(location.hash.split('?')[1]).get('position')") or ""


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("connect4", "c4@20"),
        ("checkers", "alphabeta@4"),
        ("othello", "random"),
        ("tictactoe", "perfect"),
        ("kalah", "mcts@30"),
    ],
)
def test_a_whole_game_by_clicks_and_its_download(page, game, opponent):
    visit(
        page, "play", game=game, opponent=opponent, think="off" if game in ("checkers", "othello") else "on"
    )
    steps = [".status.over", ".board-buttons button", ".square.legal", ".square.movable"]
    while True:
        found = page.wait_for_function(
            """steps => {
                const next = steps.map((step) => document.querySelector(step)).find(Boolean);
                next?.scrollIntoView({block: "nearest"});
                return next && {isOver: next.matches(".over"), box: next.getBoundingClientRect().toJSON()};
            }""",
            arg=steps,
        ).json_value()
        if found["isOver"]:
            break
        page.mouse.click(
            found["box"]["x"] + found["box"]["width"] / 2, found["box"]["y"] + found["box"]["height"] / 2
        )
    rules = sparring.game(EXAMPLES / f"{game}.py" if game in ("tictactoe", "kalah") else game)
    final = rules.position(position_in(page))
    expect(page.locator(".status strong")).to_have_text(
        {"first": "You win", "second": "You lose", "draw": "A draw"}[final.result]
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    (record,) = sparring.read_games(download.value.path(), rules)
    assert record.moves == final.moves and record.tags[rules.sides[0]] == "Human"


def test_a_multi_jump_goes_hop_by_hop_and_can_be_taken_back(page):
    page.emulate_media(reduced_motion="no-preference")
    visit(page, "play", game="checkers", opponent="random", think="off", position="B:W10,18,19,32:B6")
    at = {number: page.locator(f'.square[data-about^="{number}:"]') for number in (6, 10, 15, 22, 24)}
    for take_back in (True, False):
        at[6].click()
        at[15].click()
        expect(at[10]).to_have_attribute("aria-label", "10: empty")
        expect(page.locator(".square.legal small")).to_have_text(["24", "22"])
        if take_back:
            page.keyboard.press("Escape")
            expect(at[10]).to_have_attribute("aria-label", "10: White")
    at[22].click()
    expect(moves(page).first).to_have_text("6x15x22")
    expect(moves(page)).to_have_count(2)


def test_keyboard_undo_hint_reload_and_sides(page):
    visit(page, "play", game="connect4", opponent="alphabeta@2", position="1717")
    expect(page.locator(".badge")).to_have_count(7)
    page.keyboard.press("1")
    expect(moves(page).last).to_have_text("1")  # It blocks.
    expect(moves(page)).to_have_count(6)
    expect(square(page, 2, 0)).to_have_class(re.compile("last"))
    page.reload()
    expect(moves(page)).to_have_count(6)
    page.keyboard.press("u")
    expect(moves(page)).to_have_count(4)
    square(page, 3, 3).focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(moves(page)).to_have_count(6)
    assert position_in(page).startswith("17175")

    visit(page, "play", game="connect4", opponent="random", position="171717", think="off")
    expect(page.locator(".thinking")).to_be_hidden()
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".hinted")).to_have_attribute("data-place", "2,0")
    page.get_by_label("Type a move").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator(".status strong")).to_have_text("You win")
    page.get_by_label("You play").select_option("second")
    page.get_by_role("button", name="New game").click()
    expect(moves(page)).to_have_count(1)


def test_choosing_a_snapshot_and_a_strength_and_seeing_it_think(page, folder):
    visit(page, "play", game="connect4", opponent="random", position="4453")
    page.get_by_label("Opponent").select_option("c4")
    steps, snapshot = next(iter(sparring.open_run(folder / "c4").snapshots().items()))
    page.get_by_label("Snapshot").select_option(f"c4/snapshots/{snapshot.name}")
    page.get_by_label("Budget").fill("25")
    page.keyboard.press("Enter")
    expect(page.locator(".thinking")).to_contain_text(f"{steps}.safetensors@25")
    expected = sparring.analyse(f"{snapshot}@25", "4453", exact=False)
    expect(page.locator(".stat", has_text="Entropy")).to_contain_text(f"{expected.entropy:.2f}")
    expect(page.locator(".moves .best button")).to_have_text(expected.best_move)
    assert len(page.locator(".graph polyline").get_attribute("points").split()) == 5

    visit(page, "play", game="tictactoe", opponent="random", position="5 2")
    expect(page.locator(".stat", has_text="Exact")).to_contain_text("win in 5")


def test_analysing_a_file_whose_tags_stay_text(page):
    visit(page, "analyse", game="connect4")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.pdn", "mimeType": "text/plain", "buffer": PDN.encode("cp1252")}
    )
    expect(moves(page)).to_have_count(6)
    expect(page.locator(".seat strong")).to_have_text(["Zoë", MARKUP])
    page.get_by_role("button", name="Next move").click()
    expect(page.locator(".status q")).to_have_text(MARKUP)
    page.get_by_role("button", name="Next blunder").click()
    expect(page.locator(".status")).to_contain_text("Next: 2. 14-17?")
    page.get_by_label("Game in the file").select_option("1")
    expect(moves(page)).to_have_text(["9-14", "23-19"])
    page.get_by_label("Game in the file").select_option("0")
    expect(moves(page)).to_have_count(6)
    page.get_by_role("button", name="Last position").click()
    expect(page.locator(".status")).to_contain_text("After 6 of 6")
    page.keyboard.press("ArrowLeft")
    expect(moves(page).nth(4)).to_have_attribute("aria-current", "step")
    page.reload()
    expect(moves(page).nth(4)).to_have_attribute("aria-current", "step")
    expect(page.locator(".tags dd").first).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0


def test_a_pasted_position_and_a_bad_one(page):
    visit(page, "analyse", game="connect4")
    for text in ("4453", "4458"):
        page.get_by_label("Position or games").fill(text)
        page.get_by_role("button", name="Load", exact=True).click()
        expect(page.locator(".piece:not(.token *)")).to_have_count(4)
    expect(page.get_by_role("alert")).to_contain_text("Illegal move '8'")
    assert "400" in page.trouble.pop()  # The browser logs each refused request.


def test_watching_a_run_train(page, folder):
    visit(page, "runs")
    seen = []

    def watch(status):
        """Training waits here until the page has caught up."""
        if len(seen) < 2:
            page.locator(".run button", has_text="live").click()
            expect(page.locator(".overview .state")).to_contain_text("training")
            curve = "document.querySelector('[data-chart=entropy] .plot')?.data?.[0].x.at(-1)"
            page.wait_for_function(f"steps => {curve} === steps", arg=status.steps)
            seen.append(status.steps)

    page.set_viewport_size({"width": 1280, "height": 1000})
    sparring.train(
        "connect4", steps=8000, games=64, net="mlp", layers=(8, 8), out=folder / "live", progress=watch
    )
    expect(page.locator(".overview .state")).to_have_text("finished")
    assert seen[0] < seen[1]


def test_comparing_runs_and_sliding_through_snapshots(page, folder):
    write_run(folder / MARKUP, b"".join(metrics_line(number, entropy=0.01) for number in range(1, 200)))
    visit(page, "runs", run="c4")
    page.get_by_label(f"Compare {MARKUP}").check()
    expect(page.locator(".diagnosis")).to_contain_text(f"Warning for {MARKUP}: The policy has collapsed")
    page.locator("[data-chart=entropy]").scroll_into_view_if_needed()
    expect(page.locator("[data-chart=entropy] .legendtext").nth(1)).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0

    page.get_by_label(f"Compare {MARKUP}").uncheck()
    page.get_by_role("button", name="snapshots").click()
    square(page, 5, 3).click()
    snapshots = sparring.open_run(folder / "c4").snapshots()
    assert len(snapshots) > 1
    for index, (steps, path) in enumerate(snapshots.items()):
        page.get_by_label("Snapshot").fill(str(index))
        expect(page.locator("output")).to_have_text(f"{steps:,} steps")
        values = [f"{move.value:+.2f}" for move in sparring.analyse(path, "4", exact=False).moves]
        expect(page.locator(".moves td:nth-child(3)")).to_have_text(
            [re.compile(value[1:]) for value in values]
        )
    page.locator("[data-chart=policy]").scroll_into_view_if_needed()
    expect(page.locator("[data-chart=policy] .scatterlayer .trace")).to_have_count(7)


def test_a_very_long_run_shows_a_sample_and_then_all_of_itself(page, folder):
    padding = {"note": "x" * 1000}
    lines = (metrics_line(n, **padding, entropy=0.01 if n == 9001 else 1.0) for n in range(1, 20_000))
    write_run(folder / "long", b"".join(lines))
    with page.expect_response(re.compile("rough=true")):
        visit(page, "runs", run="long")
    page.wait_for_function(
        "() => document.querySelector('[data-chart=entropy] .plot')?.data?.[0].y.includes(0.01)"
    )


def test_it_fits_a_phone_in_light_and_dark(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for view, ready in (("play", ".badge"), ("analyse", ".badge"), ("runs", ".plot")):
        visit(page, view, game="othello")
        expect(page.locator(f"[data-view={view}]")).to_have_attribute("aria-current", "page")
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)
