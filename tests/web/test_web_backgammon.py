"""A move whose steps come in any order, on a board of stacks and dice."""

from playwright.sync_api import expect
from served import ask


def test_a_turn_is_clicked_in_any_order_and_a_step_can_be_taken_back(user):
    user.visit("play", game="backgammon", opponent="random", position="31", think="off")
    eight, six, five, dice = (
        user.square(1, 4),
        user.square(1, 7),
        user.square(1, 8),
        user.page.locator(".dice"),
    )
    for source, left in ((eight, 1), (six, 3)):
        expect(dice).to_have_attribute("aria-label", "Dice to play: 3, 1")
        source.click()
        five.click()
        expect(dice).to_have_attribute("aria-label", f"Dice to play: {left}")
        expect(five.locator(".checker")).to_have_count(1)
        if source is eight:
            user.click("Take back")
    user.page.locator('.movable[data-place="1,4"]').click()
    five.click()
    expect(user.moves.nth(1)).to_have_text("8/5 6/5")


def test_only_the_start_of_a_legal_move_has_next_hops(client):
    hops = ask(client, "hops", "backgammon", position="65", actions=[24])
    assert {hop["move"] for hop in hops} == {"24/13", "24/18 13/8", "24/18 8/3"}
    for position, actions in (("65", [6]), ("65", [24, 18]), ("65", [-1]), ("65", [10**30]), ("", [])):
        question = {"game": "backgammon", "position": position, "actions": actions}
        assert client.post("api/hops", json=question).status_code == 400
