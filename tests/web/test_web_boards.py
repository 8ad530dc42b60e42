"""Boards that a game declares in a line or two, and clicks that it never wrote."""

import pytest
from playwright.sync_api import expect
from served import EXAMPLES

import sparring
from sparring.web.server import serving


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    games = [sparring.game(EXAMPLES / f"{name}.py") for name in ("hex", "minichess")]
    with serving(tmp_path_factory.mktemp("no-runs"), games=games) as url:
        yield url


@pytest.mark.parametrize("turned", [False, True])
def test_a_hexagon_lies_between_the_two_below_it_and_takes_a_click(user, turned):
    user.visit("analyse", game="hex", analyst="random")
    user.square(1, 1).click()
    user.sees_moves(["b2"])
    if turned:
        user.page.locator(".steps button").last.click()
    above, left, right = (user.square(*place).bounding_box() for place in ((1, 1), (2, 0), (2, 1)))
    assert above["x"] == pytest.approx((left["x"] + right["x"]) / 2, abs=1)
    assert left["y"] - above["y"] == pytest.approx((-1 if turned else 1) * above["width"] * 3**0.5 / 2, abs=1)


def test_a_named_piece_is_picked_up_and_put_down(user):
    user.visit("analyse", game="minichess", analyst="random")
    user.square(4, 1).click()
    user.square(2, 2).click()
    user.sees_moves(["b1c3"])
    user.square(1, 1).and_(user.page.locator(".movable")).click()
    user.square(2, 2).click()
    user.sees_moves(["b1c3", "b4c3"])
    expect(user.square(2, 2)).to_have_attribute("data-about", "c3: Black pawn")
    expect(user.square(4, 4).locator(".disc.white")).to_have_text("♔")
