"""With no agent of the user's own, the page plays and analyses with the pretrained one."""

from playwright.sync_api import expect
from served import ask


def test_it_is_held_to_an_agents_limits(client):
    review = ask(client, "review", position="44", player="pretrained@level10", exact=False)
    assert review["player"] == "pretrained@1000"
    for game, player, message in (
        ("connect4", "pretrained@100001", "100,000"),
        ("connect4", "pretrained@1@2", "more than one @"),
        ("tictactoe", "pretrained", "no pretrained agent"),
    ):
        refusal = client.post("api/reply", json={"game": game, "player": player})
        assert refusal.status_code == 400 and message in refusal.json()["detail"]


def test_it_is_the_opponent_only_where_there_is_no_other_agent(user):
    user.visit("play", game="othello", side="second")
    expect(user.moves).to_have_count(1)
    assert user.value("opponent") == "pretrained@level10"
    user.choose("Level", "level2")
    expect(user.seats.filter(has_text="Pretrained @level2")).to_have_count(1)
    offered = user.page.locator('option[value="pretrained"]')
    user.choose("Game", "tictactoe")
    expect(offered).to_have_count(0)
    user.choose("Game", "connect4")
    expect(offered).to_have_count(1)
    assert user.value("opponent") == "group/ppo"  # The latest run.


def test_it_analyses_backgammon_and_the_graph_shows_even_one_value(user):
    graph = user.page.locator(".graph")
    user.visit("analyse", game="backgammon", position="31 8/5 6/5 42 8/4 6/4")
    expect(user.page.locator(".thinking")).to_contain_text("by pretrained.")
    expect(graph.locator(".lone")).to_be_visible()
    user.visit("analyse", game="backgammon", position="31 8/5 6/5 42 8/4 6/4 65 24/13")
    expect(graph.locator("polygon")).to_have_count(1)
    assert len(graph.locator("polyline").get_attribute("points").split()) == 3
