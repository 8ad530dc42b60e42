"""The Analyse view in a real browser."""

import pytest
from playwright.sync_api import expect
from served import MARKUP

import sparring

# 2. 14-17 gives away two men for nothing.
PDN = f"""[Event "{MARKUP}"]\n[Black "{MARKUP}"]\n[White "Zoë"]\n[FEN "B:W21,29,30,31,32:B2,3,4,9,14"]
1. 4-8 {{{MARKUP}}} 32-28 2. 14-17 21x5 3. 3-7 31-27 *

[Event "Second"]\n[Black "Ann"]\n[White "Ben"]\n[Result "1-0"]\n1. 9-14! {{Bold}} 23-19 2. 11-15 1-0"""
SECOND = ["9-14", "23-19", "11-15"]


@pytest.fixture
def reader(user):
    """Someone who has the file's second game open."""
    user.visit("analyse", game="checkers", analyst="alphabeta@1")
    user.open_file(PDN.encode())
    user.choose("Game in the file", "1")
    user.sees_moves(SECOND)
    return user


def blunders(user):
    return user.page.get_by_role("heading", name="Blunders")


def test_analysing_a_file_whose_tags_stay_text(user):
    page = user.page
    user.visit("analyse", game="connect4")
    user.open_file(PDN.encode("cp1252"))
    expect(user.moves).to_have_count(6)
    expect(page.locator(".thinking")).to_contain_text("by pretrained@600")
    user.choose("Analyst", "alphabeta")
    page.get_by_label("Budget").fill("5")
    user.press("Enter")
    expect(user.seats).to_have_text(["Zoë", MARKUP])
    user.click("Next move")
    expect(page.locator(".status q")).to_have_text(MARKUP)
    expect(page.locator(".thinking")).to_contain_text("by alphabeta@5")
    user.click("Next blunder")
    expect(user.status).to_contain_text("Next: 2. 14-17?")
    (marked,) = sparring.read_games(user.download("Save with these marks"))
    assert marked.marks[2].startswith("?") and marked.comments[0] == MARKUP
    user.press("End", "ArrowLeft")
    user.sees_ply(5)
    page.reload()
    user.sees_ply(5)
    expect(page.locator(".tags dd").first).to_have_text(MARKUP)
    expect(page.get_by_label("Game in the file").locator("option")).to_have_count(2)
    assert page.locator("main img").count() == 0


def test_after_choosing_a_game_right_is_the_next_move(reader):
    reader.page.get_by_label("Game in the file").focus()
    reader.press("ArrowRight")
    reader.sees_ply(1)
    reader.choose("Game in the file", "0")
    reader.press("ArrowRight")
    expect(reader.status).to_contain_text("After 1 of 6")


def test_a_download_is_the_game_as_it_was_recorded(reader):
    (record,) = sparring.read_games(reader.download())
    assert (record.moves, record.marks, record.comments) == (SECOND, {0: "!"}, {0: "Bold"})
    assert record.tags.items() >= {"Event": "Second", "Black": "Ann", "White": "Ben", "Result": "1-0"}.items()
    expect(reader.moves.first).to_have_text("9-14!")


def test_a_files_names_go_with_no_other_game(reader):
    def sees_no_names():
        expect(reader.seats).to_have_text(["White", "Black"])
        expect(reader.page.locator(".tags")).to_be_hidden()
        (record,) = sparring.read_games(reader.download())
        assert (record.tags["Black"], record.tags["Result"]) == ("?", "*")

    reader.visit("analyse", game="checkers", analyst="alphabeta@1", moves="9-14 23-19")
    reader.sees_moves(SECOND[:2])
    sees_no_names()
    reader.page.go_back()
    expect(reader.seats).to_have_text(["Ben", "Ann"])
    reader.visit("play", game="checkers", opponent="alphabeta@1", position="11-15 23-19")
    reader.follow("Analyse this game")
    expect(blunders(reader)).to_be_visible()
    sees_no_names()


def test_bad_pasted_text_replaces_nothing_and_good_text_can_be_gone_back_on(reader):
    reader.press("ArrowRight", "m", *"22-18", "Enter")
    reader.sees_moves(["9-14", "22-18"])
    for text, cause in (
        ("1. 11-15 23-19\n2. 8-11 22-16", "line 2"),
        ("Dear Sam,\n2 things [see below] for Monday.\n(Bring 1 board.)", "no games"),
        ('[Event "Nothing"]', "no games"),
    ):
        reader.paste(text)
        expect(reader.alert).to_contain_text(cause)
        reader.click("Dismiss")
        reader.sees_moves(["9-14", "22-18"])
    reader.paste("1. 11-15 23-19\n2. 8-11 22-16")
    reader.click("Open it anyway")
    reader.sees_moves(["11-15", "23-19", "8-11"])
    reader.page.go_back()
    reader.sees_moves(["9-14", "22-18"])
    reader.click("Back to the game")
    reader.sees_moves(SECOND)
    expect(reader.page.get_by_label("Game in the file")).to_have_value("1")


def test_a_pasted_position_and_mistyped_ones(user):
    user.visit("analyse", game="connect4", analyst="alphabeta@1")
    user.paste("4453")
    user.sees_ply(4)
    for text, cause in (("4458", "Illegal move '8'"), ("B:W21,2z:B1", "Bad FEN")):
        user.paste(text)
        expect(user.alert).to_contain_text(cause)
        user.sees_moves("4453")


def test_trying_a_move_keeps_the_rest_of_the_game(user):
    user.visit("analyse", game="connect4", analyst="alphabeta@1", position="445566", ply=2)
    user.press("1", "2")
    user.sees_moves("4412")
    user.page.reload()
    user.press("ArrowLeft", "3")
    user.sees_moves("4413")
    user.page.go_back()
    user.sees_moves("4412")
    user.click("Back to the game")
    user.sees_moves("445566")
    user.sees_ply(2)


def test_keys_pressed_before_the_server_answers_keep_their_order(user):
    catalogue, boards = user.hold("catalogue"), user.hold("board")
    user.visit("analyse", game="connect4", analyst="alphabeta@1")
    user.press(*"445344")
    catalogue.release()
    user.press(*"557653", "ArrowLeft", "ArrowLeft")
    boards.release()
    user.sees_moves("445344557653")
    user.sees_ply(10)


def test_a_held_key_does_not_outrun_the_address(user):
    user.visit("analyse", game="tictactoe", analyst="alphabeta@1", moves="5 1 9")
    user.sees_ply(3)
    user.page.evaluate(
        """() => {
            for (const key of [...Array(125).fill(["Home", "End"]).flat(), "ArrowLeft"])
                document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        }"""
    )
    user.page.wait_for_url("**ply=2*")


def test_a_late_answer_is_not_shown_under_another_position(user):
    thoughts = user.hold("think")
    user.visit("analyse", game="tictactoe", analyst="alphabeta@1", moves="5 1 9")
    thoughts.wait()
    user.press("Home")
    expect(user.status).to_contain_text("After 0 of 3")
    thoughts.release()
    expect(user.page.locator(".moves tbody tr")).to_have_count(9)


def test_none_found_is_said_only_of_moves_that_were_judged(user):
    reviews = user.hold("review")
    user.visit("analyse", game="othello", analyst="random", moves="f5 d6")
    expect(blunders(user)).to_have_text("Blunders judging…")
    reviews.fail()
    expect(blunders(user)).to_have_text("Blunders not judged")
    user.click("Judge it again")
    expect(blunders(user)).to_contain_text("this analyst has no values")
    user.choose("Analyst", "alphabeta")
    expect(blunders(user)).to_have_text("Blunders none found")


def test_a_move_that_the_panel_proves_bad_is_a_blunder(user):
    """Each side has four in a row, and 113 misses the win. Once both are blocked, nothing is proven."""
    user.visit("analyse", game="five", analyst="random", moves="1 16 2 17 3 18 4 19 113 5 20", ply=8)
    expect(user.page.locator(".stat", has_text="Exact")).to_contain_text("win in 1")
    played = user.page.locator(".moves tr", has=user.page.get_by_role("button", name="113"))
    expect(played).to_contain_text("loss")
    expect(user.page.locator(".blunders button")).to_have_text(["5. 113??"])
    expect(blunders(user)).to_contain_text("of 11 moves that could be judged")
