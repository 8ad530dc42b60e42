"""Files of games and of positions, for games with chance, scores, secrets, or other than two players."""

import numpy as np
import pytest
from chance_toys import Race
from every_game import EXAMPLES

import sparring
from sparring.records.games import GameRecord, format_games, parse_games
from sparring.records.positions import parse_positions

GAMES = {name: EXAMPLES / f"{name}.py" for name in ("pig", "kuhn", "trio", "lights")} | {
    "race": Race(),
    "backgammon": "backgammon",
}


def example(name):
    return sparring.game(GAMES[name])


def random_game(game, seed):
    position, rng = game.position(), np.random.default_rng(seed)
    while position.result is None:
        position = position.play(rng.choice(position.legal_moves()).item())
    return position


@pytest.mark.parametrize("name", GAMES)
def test_games_and_their_positions_are_read_back(name):
    game = example(name)
    ends = [random_game(game, seed) for seed in range(2)]
    records = [GameRecord.from_position(end, comments={1: "a remark"}) for end in ends]
    read = parse_games(format_games(records), game)
    assert read == records and [record.positions()[-1] for record in read] == ends
    assert [record.result for record in read] == [end.result for end in ends]
    assert [record.scores for record in read] == [
        None if name in ("pig", "trio") else end.scores for end in ends
    ]

    passed = ends[0].history[1:-1][:12]
    found = parse_positions("\n".join(position.text for position in passed), game, "a file")
    assert found.states.tolist() == [position.state.tolist() for position in passed]


@pytest.mark.parametrize("name", ["kuhn", "trio", "lights"])
def test_a_saved_match_is_read_back(name, command, tmp_path):
    status, _, error = command(
        "match", GAMES[name], "random", "random", "--games", 6, "--save", tmp_path / "games"
    )
    assert status == 0, error
    records = sparring.read_games(tmp_path / "games", example(name))
    assert len(records) == (12 if name == "lights" else 6)  # Each plays every puzzle.
    for record in records:
        end = record.positions()[-1]
        assert record.result == end.result is not None and record.scores in (None, end.scores)


@pytest.mark.parametrize(
    ("name", "moves", "text"),
    [
        ("kuhn", "J K bet bet", '[Scores "-2 2"]\n[Result "0-1"]\nJ K bet bet *\n'),
        ("trio", "1 6 11 2 7 12 25 24 13", '[Result "third"]\n1. 1 6 11 2. 2 7 12 3. 25 24 13 *\n'),
    ],
)
def test_what_is_written(name, moves, text):
    assert (
        format_games([GameRecord.from_position(example(name).position(moves))]) == f'[Game "{name}"]\n{text}'
    )


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("1. 1 2 3 0-0-1", "third"),
        ('[Result "Second"] 1 2 3', "second"),
        ('[Result "12-30-7"] 1 2 3', "second"),
        ('[Result "fourth"] 1 2 3', None),
        ("moves,winner\n1 2 3,3", "third"),
        ("moves,winner\n1 2 3,3.0", "third"),
        ("moves,winner\n1 2 3,Second", "second"),
        ("moves,winner\n1 2 3,0\n1 2 3,2", None),  # The players may be counted from 0.
    ],
)
def test_a_result_among_three_players(text, result):
    record = parse_games(text, example("trio"))[-1]
    assert (record.moves, record.result, record.error) == (["1", "2", "3"], result, None)


def test_dice_that_look_like_results_are_moves():
    first, second = parse_games("1-1 step+stay 0-0 1-0 step\n0-0 1-1", Race())
    assert (first.moves, second.moves) == (["1-1", "step+stay", "0-0", "1-0", "step"], ["0-0", "1-1"])


def test_an_impossible_card_is_an_error_that_counts_every_move():
    (record,) = parse_games("J J bet", example("kuhn"))
    assert record.error == "Game 1, line 1, move 2: 'J' is illegal. Legal moves: Q, K."


def test_a_mistake_in_the_first_position_is_not_taken_for_a_heading():
    with pytest.raises(sparring.UserError, match="line 1: Illegal move '7'"):
        parse_positions("roll 7\nroll 6", example("pig"), "a file")


def test_a_table_of_positions_may_have_expected_scores():
    found = parse_positions("position,value\nroll 6,0.53\n", example("pig"), "a file")
    assert found.texts == ["roll 6"]
