import numpy as np
import pytest
from exported import CONNECT4_AGENTS, VALUE, assert_same_choices, positions_of, random_agent

import sparring
from sparring.rules.position import stack


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a player's page at a phone's width. The test fails on any error, or any request for more."""
    page, trouble = browser.new_page(viewport={"width": 340, "height": 700}), []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))

    def open_page(player, address=""):
        page.goto(sparring.export_agent(player, "html", tmp_path / "page.html").path.as_uri() + address)
        page.wait_for_selector("main:not([inert])")
        return page

    yield open_page
    page.close()
    assert not trouble


@pytest.mark.parametrize(("game", "net", "head"), CONNECT4_AGENTS)
def test_the_page_thinks_as_the_library_does(game, net, head, opened):
    player = random_agent(game, net, head)
    page, positions = opened(player), positions_of(player.game)
    games = [[int(move) - 1 for move in position.moves] for position in positions]
    script = "games => JSON.parse(JSON.stringify(games.map(moves => think(boardAfter(moves)))))"
    thoughts, opinion = page.evaluate(script, games), player.opinion(stack(positions))
    chances, values = np.zeros_like(opinion.probabilities), np.full_like(opinion.probabilities, np.nan)
    for row, thought in enumerate(thoughts):
        for move in thought["moves"]:
            chances[row, move["column"]], values[row, move["column"]] = move["chance"], move.get("value")
    np.testing.assert_allclose(chances, opinion.probabilities, atol=1e-5)
    np.testing.assert_allclose(values, opinion.action_values, atol=1e-5)
    np.testing.assert_allclose([each.get("value", np.nan) for each in thoughts], opinion.values, atol=1e-5)
    assert_same_choices(player, positions, [thought["choice"] for thought in thoughts])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_whole_game_with_undo_hint_and_reload(opened):
    player = random_agent("connect4", "mlp", VALUE)
    player.name = "/home/someone/<img src=x onerror=alert(1)>"
    page = opened(player, "#first-1290")  # The address is followed as far as it is legal.
    page.clock.install()

    def position():
        return player.game.position(page.evaluate("location.hash").partition("-")[2])

    assert page.inner_text("#status") == "It played 2. Your move" and page.url.endswith("-1290")
    assert "<img src=x" in page.inner_text(".players") and "someone" not in page.content()
    page.keyboard.press("7")
    page.keyboard.press("7")  # Not the visitor's turn.
    page.clock.run_for(1000)
    assert position().moves == ["1", "2", "7", *player.choose([player.game.position("127")])]
    page.click("#undo")
    page.reload()
    page.wait_for_selector("main:not([inert])")
    page.click("#hint")
    assert page.inner_text("#status") == f"It would play {player.choose([position()])[0]}"
    assert position().text == "12"

    page.click("#again")
    assert position().text == ""
    page.go_back()
    page.wait_for_selector("#status:has-text('It played 2')")

    page.check("#show")
    page.click("#swap")
    page.clock.run_for(1000)
    assert len(position().moves) == 1 and "%" in page.inner_text("#chances")
    while position().result is None:
        page.locator(".column").nth(int(position().legal_moves()[0]) - 1).click()
        page.clock.run_for(1000)
    endings = {"first": "The agent wins", "second": "You win!", "draw": "A draw"}
    assert page.inner_text("#status") == endings[position().result]
    assert page.locator(".four").count() >= 4


def test_the_page_of_a_large_agent_is_compact(opened, tmp_path):
    player = random_agent("connect4:9x6", "pattern", VALUE, (256, 32))
    values = opened(player).evaluate("think(boardAfter([4, 4, 3, 5])).moves.map((move) => move.value)")
    assert (tmp_path / "page.html").stat().st_size <= 3_000_000
    np.testing.assert_allclose(values, list(player.values("5546").values()), atol=0.02)


@pytest.mark.parametrize("game", ["connect4:5x4", "connect4"])  # The first is exact, and the second compact.
def test_the_page_fills_in_tied_rows(game, opened):
    player = random_agent(game, "pattern", VALUE, tied=True)
    values = opened(player).evaluate("think(boardAfter([4, 4, 3, 0])).moves.map((move) => move.value)")
    np.testing.assert_allclose(values, list(player.values("5541").values()), atol=0.03)
