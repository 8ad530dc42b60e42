"""Playing, drawing and analysing games with chance, scores, other than two players, or secrets."""

import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hidden_games import Throw
from seated_games import Hunt, Race

import sparring
from sparring.charts.boards import board_svg
from sparring.charts.key_positions import key_positions
from sparring.cli.board import board_text
from sparring.judge.human_game import HumanGame
from sparring.judge.review import review_games
from sparring.players.opinion import Opinion
from sparring.records.record import GameRecord
from sparring.rules.picture import Gesture

EXAMPLES = Path(__file__).parents[1] / "examples"
PIG, KUHN, LEDUC, TRIO, LIGHTS = (
    EXAMPLES / f"{name}.py" for name in ("pig", "kuhn", "leduc", "trio", "lights")
)


def bare(path):
    class Bare(type(sparring.game(path))):
        draw, draw_view = sparring.Game.draw, sparring.Game.draw_view

    return sparring.game(Bare)


def drawn(game, moves):
    return board_text(game.draw(game.position(moves).state)).plain


@pytest.fixture
def play(command, monkeypatch, tmp_path):
    def run(game, typed, *arguments, seed=1):
        if isinstance(game, type):
            source = f"from {game.__module__} import {game.__name__} as Base\n\nclass Own(Base):\n    pass\n"
            (game := tmp_path / f"{game.name}.py").write_text(source)
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status, out, error = command("play", "random", "--game", game, "--seed", seed, *arguments)
        assert status == 0, error
        return out

    return run


def rolls_in(out):
    return re.findall(r"Chance gives (.*)\.", out)


def test_a_seed_repeats_the_dice_whatever_hints_are_asked(play):
    rolls = rolls_in(play(PIG, "roll\n" * 8))
    assert len(rolls) >= 8 and rolls == rolls_in(play(PIG, "hint\nroll\n" * 8))
    assert rolls != rolls_in(play(PIG, "roll\n" * 8, seed=2))


def test_an_undo_goes_back_to_a_choice_and_the_next_roll_is_a_new_one():
    game = sparring.game(PIG)
    human, rolls = HumanGame(sparring.player("random", game), "first", game.position("roll 4"), 0), set()
    for _ in range(40):
        human.play("roll")
        rolls.add(human.go_on()[0].name)
        human.undo()
        assert human.position.text == "roll 4"
    assert rolls == set("123456")


def test_six_seats_and_their_scores(play, tmp_path):
    out = play(
        Race, "step\n", "--side", "sixth", "--position", "step " * 30 + "toss tails " * 5 + "toss heads"
    )
    assert "You win. Scores: First 5, Second 5, Third 5, Fourth 5, Fifth 5, Sixth 8." in out
    out = play(TRIO, "quit\n", "--side", "3", "--save", tmp_path / "game.pdn")
    assert re.search(r"You are Third \(\+\).*First \(x\) plays.*Second \(o\) plays", out, re.DOTALL)
    (record,) = sparring.read_games(tmp_path / "game.pdn", TRIO)
    assert [record.tags[side] for side in ("First", "Second", "Third")] == ["random", "random", "Human"]


def test_a_puzzle_is_played_alone_or_watched(play):
    out = play(LIGHTS, "6\n", "--position", "1 1 2 2 6")
    assert "You play alone" in out and "You win. Score: 8." in out
    out = play(LIGHTS, "watch\n", "--position", "1 2 3 4 6")
    assert out.count("random plays") == 8 and "Game over. Score: 0." in out


def test_a_move_with_spaces_can_be_typed(play):
    assert "31 8/5 6/5 " in play("backgammon", "6/5 8/5\n", "--position", "4HPwATDgc/ABMA 31")


PRYING = "moves\nhint\nanalyse\nundo\nsave {0}\nnonsense\nhelp\n"
SECRETS = [
    (KUHN, "second", ("J Q bet", "K Q bet"), ""),
    (LEDUC, "first", ("K J", "K Q"), "call\n"),
    (Throw, "second", ("1", "2", "3"), ""),
    (Hunt, "first", ("9 1", "8 2 2 4 1", "7 3"), "1\nmoves\n2\n"),
]


@pytest.mark.parametrize(("game", "side", "starts", "moves"), SECRETS, ids=["kuhn", "leduc", "throw", "hunt"])
def test_no_line_changes_with_the_hidden_part(play, tmp_path, game, side, starts, moves):
    file = tmp_path / "game.pdn"
    typed = PRYING.format(file) + moves + PRYING.format(file)
    outs = {play(game, typed, "--side", side, "--position", start, "--save", file) for start in starts}
    assert len(outs) == 1 and "The moves were" not in outs.pop()
    assert not file.exists()


def test_an_opponents_secret_move_is_told_only_at_the_end(play, tmp_path):
    outs = [play(Throw, "1\n", "--side", "second", seed=seed).partition("> ") for seed in range(6)]
    assert len({before for before, _, _ in outs}) == 1
    assert len({re.search(r"The moves were: (\d) 1", after)[1] for _, _, after in outs}) > 1
    out = play(KUHN, "bet\n", "--side", "second", "--position", "J K bet", "--save", tmp_path / "game.pdn")
    assert "You win. Scores: First -2, Second 2." in out
    assert sparring.read_games(tmp_path / "game.pdn", KUHN)[0].moves == ["J", "K", "bet", "bet"]


def test_a_hidden_turn_is_played_an_action_at_a_time(play):
    out = play(Hunt, "moves\n1\nmoves\n2\n", "--position", "2 1")
    assert re.findall(r"Legal moves: (.*)", out) == ["1, 2, 3, 4, 5, 6, 7, 8, 9", "2, 3"]
    assert "The moves were: 2 1 1+2" in out and out.count("coin") == 1


def test_public_moves_are_told(play):
    out = play(LEDUC, "call\n", "--position", "K J call raise")
    assert rolls_in(out) in (["J"], ["Q"], ["K"])


@pytest.mark.parametrize(("game", "moves"), [(KUHN, ("J Q bet", "K Q bet")), (Hunt, ("9 1", "1 2 3"))])
def test_a_notebook_shows_only_the_movers_view(game, moves):
    assert len({sparring.game(game).position(each)._repr_html_() for each in moves}) == 1


def test_analysis_of_a_hidden_game_uses_only_the_movers_view():
    class Nosy(sparring.Player):
        def act(self, seen, rng):
            return seen.masks.argmax(axis=1)

        def opinion(self, seen):
            shares = seen.masks / seen.masks.sum(axis=1, keepdims=True)
            return Opinion(shares, np.full(shares.shape, np.nan), seen.cells[:, 0] / 2)

    jack, king = (
        vars(sparring.analyse(Nosy(KUHN), moves)) | {"position": ""} for moves in ("J Q bet", "K Q bet")
    )
    assert jack == king and (jack["value"], jack["exact"]) == (1, None)
    with pytest.raises(sparring.UserError, match="hides"):
        sparring.analyse("alphabeta@2", "J Q bet", KUHN)


def test_analysis_where_chance_is_to_move_gives_its_odds(command):
    assert sparring.analyse("random", "toss", Race).chances == pytest.approx({"tails": 2 / 3, "heads": 1 / 3})
    status, out, _ = command("analyse", "random", "roll", "--game", PIG)
    assert status == 0 and out.count("16.7%") == 6


def test_a_review_marks_a_bad_bet_that_won_and_not_a_good_one_that_lost():
    class Knowing(sparring.Player):
        """To it the first player's toss is worth 5 and step 2, and every other player's the reverse."""

        def act(self, states, rng):
            return (states[:, 6] == 0).astype(int)

        def opinion(self, states):
            values = np.where(states[:, 6:7] == 0, [2, 5, np.nan, np.nan], [5, 2, np.nan, np.nan])
            return Opinion((values == 5) * 1.0, values, np.full(len(states), 5.0))

    record = GameRecord.from_position(sparring.game(Race).position("toss tails toss heads"))
    (game,) = review_games(Knowing(Race), [record]).games
    assert [(move.by_chance, move.value, move.mark) for move in game.moves] == [
        (False, 5, ""),
        (True, None, ""),
        (False, 2, "??"),
        (True, None, ""),
    ]


def test_numbers_stay_in_their_places_as_the_turn_goes_round():
    pig, race = bare(PIG), sparring.game(Race)
    assert drawn(pig, "roll 4 hold roll 5") == " 4 0 5\nAs First sees it."
    assert drawn(race, "toss heads step toss tails step") == " 3 1 0 1 0 0\nAs First sees it."
    assert {pig.gesture(pig.position("roll 4").state, action) for action in (0, 1)} == {Gesture()}


def test_three_players_keep_their_colours_and_glyphs():
    game = sparring.game(TRIO)
    for moves, row in (("1 2 3", " x o + . ."), ("1 2 3 4", " x o + x ."), ("1 2 3 4 5", " x o + x o")):
        assert drawn(game, moves).startswith(row)
    svg = ElementTree.fromstring(board_svg(game.position("1 2 3")))
    assert len({each.get("fill") for each in svg.iterfind("{*}circle[@r='15']")}) == 3


def test_an_action_that_is_a_cell_is_clicked_there_and_extra_cells_are_shown():
    for game, moves in ((bare(LIGHTS), "1 2 3 4 5"), (sparring.game(Hunt), "9 1")):
        state = game.position(moves).state
        places = list(np.ndindex(game.board))
        assert [game.gesture(state, action) for action in range(game.actions)] == list(map(Gesture, places))
    assert drawn(bare(LIGHTS), "1 2 3 4 5").endswith("Extra cells: 5.")
    assert drawn(bare(KUHN), "J K bet") == " 3 2 0 0\nAs Second sees it."


@pytest.mark.parametrize("game", [PIG, KUHN, TRIO, LIGHTS, Race])
def test_a_reports_key_positions_are_choices(game):
    found = key_positions(sparring.game(game))
    assert found and all(not key.position.is_chance and len(key.position.legal_moves()) > 1 for key in found)
