"""The Play view in a real browser."""

import re
import threading

import pytest
from playwright.sync_api import expect
from served import PHONE
from visitor import wait_until

import sparring
from sparring import players
from sparring.cancelling import current_scope
from sparring.players.simple import Uniform

QUIET = {"opponent": "punisher", "think": "off"}


def headline(user):
    return user.status.locator("strong")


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
def test_a_whole_game_by_clicks_and_its_download(user, own_games, game, opponent):
    user.visit("play", game=game, opponent=opponent, think="off" if game in ("checkers", "othello") else "on")
    steps = [".status.over", ".board-buttons button", ".square.legal", ".square.movable"]
    while True:
        found = user.page.wait_for_function(
            """steps => {
                const next = steps.map((step) => document.querySelector(step)).find(Boolean);
                next?.scrollIntoView({block: "nearest"});
                return next && {isOver: next.matches(".over"), box: next.getBoundingClientRect().toJSON()};
            }""",
            arg=steps,
        ).json_value()
        if found["isOver"]:
            break
        box = found["box"]
        user.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    rules = sparring.game({own.name: own for own in own_games}.get(game, game))
    wait_until(user.page, lambda: rules.position(user.value("position")).result)  # It lags such fast play.
    final = rules.position(user.value("position"))
    expect(headline(user)).to_have_text(
        {"first": "You win", "second": "You lose", "draw": "A draw"}[final.result]
    )
    (record,) = sparring.read_games(user.download(), rules)
    assert record.moves == final.moves and record.tags[rules.sides[0]] == "Human"


@pytest.mark.parametrize("user", [{"reduced_motion": "no-preference"}], indirect=True)
def test_a_multi_jump_goes_hop_by_hop_and_can_be_taken_back(user):
    user.visit("play", game="checkers", position="B:W10,18,19,32:B6", **QUIET)
    at = {number: user.page.locator(f'.square[data-about^="{number}:"]') for number in (6, 10, 15, 22, 24)}
    for take_back in ("Escape", "u", None):
        at[6].click()
        at[15].click()
        expect(at[10]).to_have_attribute("aria-label", "10: empty")
        expect(user.page.locator(".square.legal small")).to_have_text(["24", "22"])
        if take_back:
            user.press(take_back)
            expect(at[10]).to_have_attribute("aria-label", "10: White")
    at[22].click()
    expect(user.moves.first).to_have_text("6x15x22")
    expect(user.moves).to_have_count(2)


def test_keyboard_undo_reload_and_a_typed_move(user):
    user.visit("play", game="connect4", opponent="alphabeta@2", position="1717")
    expect(user.page.locator(".badge")).to_have_count(7)
    user.press("1")
    user.sees_moves("171711")  # It blocks.
    expect(user.square(2, 0)).to_have_class(re.compile("last"))
    user.page.reload()
    user.sees_moves("171711")
    user.press("u")
    user.sees_moves("1717")
    user.page.go_back()
    user.sees_moves("171711")
    user.square(3, 3).focus()
    user.press("ArrowRight", "Enter")
    expect(user.moves).to_have_count(8)
    assert user.value("position").startswith("1717115")

    user.visit("play", game="connect4", position="171717", **QUIET)
    expect(user.page.locator(".thinking")).to_be_hidden()
    user.press("m", "9", "Enter")
    expect(user.alert).to_contain_text("Illegal move '9'")
    user.press("1", "Enter")
    expect(headline(user)).to_have_text("You win")


def test_playing_against_a_level(user):
    user.visit("play", game="connect4", opponent="c4", side="first", position="1213")
    user.choose("Level", "level1")
    user.press("m", "1", "Enter")
    expect(user.page).to_have_url(re.compile("opponent=c4@level1.*position=121311"))
    expect(user.page.get_by_label("Budget")).to_have_count(0)
    user.choose("Level", "")
    expect(user.page.get_by_label("Budget")).to_be_visible()


def test_choosing_a_snapshot_and_a_strength_and_seeing_it_think(user, folder):
    page = user.page
    user.visit("play", game="connect4", opponent="random", position="4453")
    user.choose("Opponent", "c4")
    steps, snapshot = next(iter(sparring.open_run(folder / "c4").snapshots().items()))
    user.choose("Snapshot", f"c4/snapshots/{snapshot.name}")
    page.get_by_label("Budget").fill("25")
    user.press("Enter")
    expect(page.locator(".thinking")).to_contain_text(f"{steps}.safetensors@25")
    expected = sparring.analyse(f"{snapshot}@25", "4453", exact=False)
    expect(page.locator(".stat", has_text="Entropy")).to_contain_text(f"{expected.entropy:.2f}")
    expect(page.locator(".moves .best button")).to_have_text(expected.best_move)
    assert len(page.locator(".graph polyline").get_attribute("points").split()) == 5
    user.press("ArrowLeft")  # The box has let go of the keys.
    user.sees_ply(3)

    user.visit("play", game="tictactoe", opponent="random", position="5 2")
    expect(page.locator(".stat", has_text="Exact")).to_contain_text("win in 5")


def test_keys_go_to_the_game_and_not_to_the_last_menu_used(user):
    user.visit("play", game="connect4", think="off")
    user.choose("Game", "othello")
    user.square(2, 3).click()
    expect(user.moves).to_have_count(2)
    user.press("ArrowLeft")
    expect(headline(user)).to_have_text("Looking back")
    user.choose("Opponent", "random")
    user.press("End", "u")
    user.sees_moves([])
    user.choose("Opponent", "punisher")
    user.press("m")  # In the menu, it would choose Monte Carlo.
    expect(user.page.get_by_label("Type a move")).to_be_focused()
    assert (user.value("game"), user.value("opponent")) == ("othello", "punisher")


def test_back_or_undo_restores_a_game_that_was_left(user):
    user.visit("play", game="connect4", position="4453", **QUIET)
    for leave in (lambda: user.press("n"), lambda: user.choose("Game", "othello")):
        for restore in (user.page.go_back, lambda: user.click("Undo")):
            user.sees_moves("4453")
            leave()
            expect(user.page.get_by_text("No moves yet")).to_be_visible()
            restore()
    user.sees_moves("4453")
    user.follow("Analyse")
    user.page.reload()
    user.follow("Play")
    user.sees_moves("4453")


def test_a_bad_character_in_the_address_loses_nothing(user):
    user.visit("play", game="connect4", position="445533", **QUIET)
    user.sees_moves("445533")
    user.visit("play", game="connect4", position="445x33", **QUIET)
    expect(user.alert).to_contain_text("Illegal move 'x'")
    user.click("Play on from here")
    expect(user.moves).to_have_count(4)
    user.page.go_back()
    user.sees_moves("445")
    assert user.value("position") == "445x33"
    user.page.go_back()
    user.sees_moves("445533")

    user.visit("play", game="conect4", position="4453")
    expect(user.alert).to_contain_text("Unknown game 'conect4'")
    expect(user.page.locator(".board")).to_be_hidden()
    assert user.value("position") == "4453"


def test_keys_pressed_while_the_opponent_thinks_are_played_in_turn(user):
    replies = user.hold("reply")
    user.visit("play", game="connect4", **QUIET)
    user.press(*"172")
    replies.release()
    expect(user.moves).to_have_count(6)
    assert user.value("position")[::2] == "172"


def test_a_change_of_side_after_a_loss_starts_the_next_game(user):
    user.visit("play", game="connect4", position="12121232", **QUIET)
    expect(headline(user)).to_have_text("You lose")
    user.choose("You play", "second")
    expect(user.moves).to_have_count(1)
    expect(headline(user)).to_have_text("Your move")
    user.page.go_back()
    expect(headline(user)).to_have_text("You lose")


def test_a_change_of_side_while_a_game_loads(user):
    user.visit("play", game="connect4", position="44", **QUIET)
    user.sees_moves("44")
    boards = user.hold("board")
    user.choose("Game", "othello")
    expect(user.page.locator(".stage")).to_contain_text("Loading Othello…")
    user.choose("You play", "second")
    boards.release()
    expect(user.page.locator(".felt .square .piece")).to_have_count(5)
    expect(headline(user)).to_have_text("Your move")


def test_a_failed_undo_reply_or_board_can_be_got_over(user):
    replies = user.hold("reply")
    user.visit("play", game="connect4", position="445", **QUIET)
    expect(headline(user)).to_have_text("Thinking…")
    undoing = user.hold("board")
    user.click("Undo")
    undoing.fail()
    expect(user.alert).to_contain_text("does not answer")
    replies.fail()
    expect(headline(user)).to_have_text("No reply")
    user.click("try again")
    expect(headline(user)).to_have_text("Your move")

    loading = user.hold("board")
    user.press("n")
    loading.fail()
    user.click("Try again")
    expect(user.page.locator(".square.legal")).to_have_count(7)


def test_a_search_stops_when_the_page_moves_on(user, monkeypatch):
    scopes, begun = [], threading.Event()

    class Endless(Uniform):
        def act(self, *_):
            scopes.append(current_scope())
            begun.set()
            while not threading.Event().wait(0.01):
                current_scope().check()

    monkeypatch.setitem(players.BUILT_IN, "random", Endless)
    user.visit("play", game="connect4", opponent="random", think="off", position="4")
    assert begun.wait(60)
    user.choose("Opponent", "punisher")
    expect(user.moves).to_have_count(2)
    wait_until(user.page, lambda: scopes[0].cancelled)


@pytest.mark.parametrize("user", [PHONE], indirect=True)
def test_a_large_board_has_a_timed_analyst_and_few_badges(user):
    with user.page.expect_request("**/api/think") as asked:
        user.visit("play", game="five", opponent="random")
    assert re.fullmatch(r"alphabeta@[\d.]+s", asked.value.post_data_json["player"])
    badges = user.page.locator(".badge")
    expect(badges).to_have_count(6)
    assert badges.first.bounding_box()["width"] <= user.square(0, 0).bounding_box()["width"] + 1
    for count in (2, 4, 6):  # Each move leaves a search, a solve and a review unfinished.
        user.page.locator(".square.legal").first.tap()
        expect(user.moves).to_have_count(count)


def test_a_hint_shows_that_it_is_coming_and_goes_with_its_position(user):
    user.visit("play", game="connect4", opponent="alphabeta@2", think="off", position="171717")
    hints = user.hold("think")
    user.click("Hint")
    expect(user.status).to_contain_text("Looking for a hint…")
    hints.release()
    expect(user.page.locator(".hinted")).to_have_attribute("data-place", "2,0")
    user.click("Undo")
    user.sees_moves("1717")
    expect(user.page.locator(".hinted")).to_have_count(0)


def test_a_win_a_draw_and_a_pass_are_explained(user):
    user.visit("play", game="connect4", position="4455667", **QUIET)
    expect(user.page.locator(".winning")).to_have_count(4)
    expect(user.square(5, 3)).to_have_attribute("aria-label", re.compile("winning line"))
    user.visit("play", game="tictactoe", position="5 1 9 3 2 8 4 6 7", **QUIET)
    expect(user.status).to_contain_text("The board is full, and nobody has a winning line.")
    user.visit("play", game="othello", position="d3 c3 b3 b2 f5 a3 a1 c1", **QUIET)
    expect(user.status).to_contain_text("Black has no move, and must pass.")
    user.hold("reply")
    user.click("pass")
    expect(user.status).to_contain_text("Black had no move, and had to pass.")


def test_each_name_sits_by_its_own_row_in_kalah(user):
    user.visit("play", game="kalah", side="second", **QUIET)
    for far, near in (("South", "North"), ("North", "South")):
        expect(user.page.locator(".seat .muted")).to_have_text([far, near])
        expect(user.page.locator(".square.dark small")).to_have_text([far, near])
        user.press("f")


@pytest.mark.parametrize("user", [{}, PHONE], indirect=True)
def test_badges_hide_no_king_and_no_count(user):
    for game, position, kept_clear in (
        ("checkers", "B:WK10,K19,32:BK6,1", ".square .piece"),
        ("kalah", "", ".square .text"),
    ):
        user.visit("play", game=game, opponent="mcts@20", position=position)
        expect(
            user.page.locator(f".{'plain' if game == 'kalah' else 'chequered'} .badge").first
        ).to_be_visible()
        hidden = user.page.evaluate(
            """selector => [...document.querySelectorAll(selector)].filter((element) => {
                const range = document.createRange();
                range.selectNodeContents(element);
                const a = (element.matches(".text") ? range : element).getBoundingClientRect();
                const slack = element.matches(".text") ? a.height / 5 : 0;  // Digits have no descenders.
                return [...document.querySelectorAll(".badge")].map((badge) => badge.getBoundingClientRect())
                    .some((b) => a.left < b.right && b.left < a.right
                        && a.top < b.bottom && b.top < a.bottom - slack);
            }).length""",
            kept_clear,
        )
        assert hidden == 0


@pytest.mark.parametrize("user", [PHONE], indirect=True)
def test_it_fits_a_phone_in_light_and_dark(user):
    page = user.page
    for view, ready in (("play", ".badge"), ("analyse", ".badge"), ("runs", ".plot")):
        user.visit(view, game="othello", opponent="alphabeta@1", analyst="alphabeta@1", position="f5d6")
        expect(page.locator(f"[data-view={view}]")).to_have_attribute("aria-current", "page")
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        for beside in (".board", ".steps") if view != "runs" else ():
            expect(page.locator(beside)).to_be_in_viewport(ratio=1)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    user.click("Switch between light and dark")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)
