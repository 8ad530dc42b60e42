"""The browser app with dice, scores, other than two players, and secrets."""

import httpx
import pytest
from hidden_games import Throw
from playwright.sync_api import expect
from seated_games import Hunt, Race
from served import EXAMPLES, ask

from sparring.web import boards, tables
from sparring.web.server import serving

GAMES = [*(EXAMPLES / f"{name}.py" for name in ("pig", "kuhn", "leduc", "lights")), Throw, Hunt, Race]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("no-runs"), games=GAMES) as url:
        yield url


def at_table(client, board, what="table", **body):
    return client.post(
        f"api/{what}", json={"table": board["table"], "turn": board["turn"], "player": "random", **body}
    )


def press(user, move):
    user.page.locator(".board-buttons").get_by_role("button", name=move, exact=True).click()


def test_rolls_follow_their_weights_and_a_seed_repeats_them(client):
    rolls = [ask(client, "roll", "race", position="toss", seed=seed)["moves"][-1] for seed in range(90)]
    assert 20 <= rolls.count("heads") <= 40  # One in three.
    assert rolls[:9] == [
        ask(client, "roll", "race", position="step toss", seed=seed)["moves"][-1] for seed in range(9)
    ]
    assert client.post("api/roll", json={"game": "race"}).status_code == 400


def test_a_game_of_six_is_saved_with_its_seats_and_read_back(client):
    text = ask(client, "pdn", "race", position="toss heads step", names=list("ABCDEF"))["text"]
    (game,) = client.post("api/games?game=race", content=text).json()["games"]
    assert (game["moves"], game["tags"]["Sixth"]) == (["toss", "heads", "step"], "F")


SECRETS = [
    ("kuhn", "second", ("J Q bet", "K Q bet"), []),
    ("leduc", "first", ("K J", "K Q"), ["call"]),
    ("throw", "second", ("1", "2", "3"), []),
    ("hunt", "first", ("9 1", "8 2 2 4 1", "7 3"), ["1", "2"]),
]


@pytest.mark.parametrize(("game", "side", "starts", "moves"), SECRETS, ids=[each[0] for each in SECRETS])
def test_no_reply_changes_with_the_hidden_part(client, game, side, starts, moves):
    def replies(start):
        board = ask(client, "deal", game, position=start, player="random", side=side, seed=1)
        found = [str(board)]
        for move in [*moves, None]:
            prying = (
                at_table(client, board, "table/think"),
                at_table(client, board, move="nonsense"),
                at_table(client, board, "table/think", player="mcts@10"),
            )
            assert [reply.status_code for reply in prying] == [200, 400, 400]
            board = (reply := at_table(client, board, move=move)).json()
            found += [each.text for each in (*prying, reply)]
        return " ".join(found).replace(board["table"], "")

    assert len(set(map(replies, starts))) == 1


def test_a_hidden_move_cannot_be_taken_back_or_asked_for_in_the_open(client):
    first = ask(client, "deal", "hunt", position="9 1", player="random")
    assert at_table(client, first, move="1").json()["moves"] == ["1"]
    assert at_table(client, first, move="4").json()["moves"] == ["1"]
    assert client.post("api/reply", json={"game": "throw", "player": "random"}).status_code == 400


def test_tables_are_bounded_in_number_and_length(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_TABLES", 2)
    monkeypatch.setattr(boards, "MOST_MOVES", 3)
    with serving(tmp_path, games=[Hunt]) as url, httpx.Client(base_url=url, timeout=120) as client:
        dealt = [ask(client, "deal", "hunt", position="9 1", player="random") for _ in range(3)]
        assert [at_table(client, board).status_code for board in dealt] == [404, 200, 200]
        later = at_table(client, dealt[2], move="1").json()
        assert "limit of 3 moves" in at_table(client, later, move="2").text


def test_a_failure_that_may_show_the_state_ends_the_game(client, monkeypatch):
    board = ask(client, "deal", "hunt", position="9 1", player="random")
    board = at_table(client, board, move="1").json()
    monkeypatch.setattr(Hunt, "is_public", lambda game, state, action: {}[tuple(state)])
    assert "KeyError" in at_table(client, board, move="2").text
    assert at_table(client, board).status_code == 404


def test_the_page_rolls_and_an_undo_goes_back_to_the_choice(user):
    user.visit("play", game="pig", opponent="random", position="roll 4", seed=0, think="off")
    press(user, "roll")
    expect(user.moves.nth(3)).to_have_class("by-0 rolled")
    expect(user.status).to_contain_text("Your move")
    user.click("Undo")
    user.sees_moves(["roll", "4"])
    assert user.value("seed") == "1"


def test_analyse_picks_a_roll_or_rolls_at_random(user):
    user.visit("analyse", game="race", analyst="random", position="toss")
    expect(user.page.locator(".moves tbody tr")).to_have_text(["tails67%\N{EN DASH}", "heads33%\N{EN DASH}"])
    press(user, "heads")
    press(user, "toss")
    user.click("Roll at random")
    expect(user.status).to_contain_text("Third to move")
    expect(user.seats).to_have_count(6)


def test_a_puzzle_can_be_watched_to_its_score(user):
    user.visit("play", game="lights", opponent="punisher", position="1 1 2 2 6", think="off")
    expect(user.seats).to_have_text(["You"])
    user.choose("You play", "none")
    expect(user.status).to_contain_text("Score: 8.")


def test_a_hidden_game_outlasts_a_reload_and_shows_its_moves_only_at_the_end(user):
    user.visit("play", game="kuhn", side="second", position="J K bet")
    expect(user.status).to_contain_text("Your move")
    user.page.reload()
    expect(user.square(0, 0)).to_contain_text("K")
    assert not user.value("position") and user.moves.count() == 0
    expect(user.page.get_by_role("button", name="Download")).to_have_count(0)
    press(user, "bet")
    expect(user.status).to_have_text("You winScores: First \N{MINUS SIGN}2, Second 2.")
    user.sees_moves(["J", "K", "bet", "bet"])
    assert "J" in user.download().read_text()
    user.click("New game")
    expect(user.status).to_contain_text("Your move")
    assert user.value("table") and not user.value("position")
