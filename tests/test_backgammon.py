"""Backgammon's rules, notation, position IDs and files."""

from collections import Counter

import numpy as np
import pytest

import sparring
from sparring.charts.boards import board_svg
from sparring.cli.board import board_text
from sparring.games.backgammon.board import ROLLS, Board, dice_of_roll
from sparring.records.games import format_games, parse_games
from sparring.records.positions import parse_positions
from sparring.records.record import GameRecord
from sparring.rules import batch
from sparring.rules.position import Position

GAME = sparring.game("backgammon")
START = "4HPwATDgc/ABMA"


def set_up(mine, theirs, roll=""):
    """Each side's checkers by its own points, with 25 for the bar. The rest are off."""
    sides = [
        [15 - sum(side.values()), *(side.get(point, 0) for point in range(1, 26))] for side in (mine, theirs)
    ]
    position = Position(GAME, np.array(Board(*sides).packed()))
    return position.play(roll) if roll else position


def random_game(seed):
    rng, position = np.random.default_rng(seed), GAME.position()
    while not position.result:
        position = position.roll(rng)
        position = position.play(rng.choice(position.legal_moves()))
    return position


def rolled_positions(games):
    """From random games, each with a roll of its own."""
    before_rolls = [each for seed in range(games) for each in random_game(seed).history if each.is_chance]
    for index, position in enumerate(before_rolls):
        board = Board.of(position.state)._replace(dice=dice_of_roll(*ROLLS[index % 21]))
        yield Position(GAME, np.array(board.packed()))


def test_the_opening_roll_is_no_double_but_an_id_has_every_roll():
    assert list(GAME.position().chances().values()) == pytest.approx([1 / 15] * 15)
    rolls = GAME.position(START).chances()
    assert len(rolls) == 21 and (rolls["31"], rolls["66"]) == pytest.approx((2 / 36, 1 / 36))
    assert GAME.position("31 8/5 6/5") == GAME.position(f"{START} 31 8/5 6/5")
    assert GAME.position("31 8/5 6/5").mover == 1


def test_each_distinct_turn_is_listed_once():
    moves = {"24/13", "24/18 13/8", "24/18 8/3", "13/7 13/8", "13/7 8/3", "13/2", "8/2 8/3"}
    assert sorted(map(sorted, map(str.split, GAME.position("65").legal_moves()))) == sorted(
        map(sorted, map(str.split, moves))
    )
    assert GAME.position(START).perft(2) == 447  # The well-known count of opening plays, with doubles.


@pytest.mark.parametrize(
    ("mine", "theirs", "roll", "moves"),
    [
        ({25: 1, 13: 1}, {3: 1, 2: 2}, "32", {"bar/22* 13/11", "bar/22*/20"}),
        ({25: 2, 13: 1}, {6: 2}, "61", {"bar/24"}),
        ({25: 1, 13: 1}, {6: 2, 5: 2}, "65", {"pass"}),
        ({25: 2}, {4: 1, 8: 2}, "44", {"bar/21*(2)"}),
        ({24: 1}, {12: 2}, "65", {"24/18"}),  # Either die can be played, but not both: the higher it is.
        ({24: 1}, {7: 2, 12: 2}, "65", {"24/19"}),
        ({24: 1, 9: 1}, {7: 2, 11: 2}, "64", {"24/20 9/3"}),  # 9/5 would leave the 6 unplayed.
        ({24: 1}, {7: 1, 6: 1}, "65", {"24/18*/13", "24/19*/13"}),
        ({6: 2}, {1: 1}, "66", {"6/off(2)"}),
        ({5: 1, 2: 1}, {1: 1}, "64", {"5/off 2/off", "5/1 2/off"}),
        ({7: 1, 1: 1}, {1: 1}, "61", {"7/off"}),
        ({6: 1, 3: 1}, {23: 2}, "44", {"pass"}),  # A higher checker is blocked, so none may bear off.
    ],
)
def test_legal_moves_worked_out_by_hand(mine, theirs, roll, moves):
    assert set(set_up(mine, theirs, roll).legal_moves()) == moves


@pytest.mark.parametrize(
    ("theirs", "points"),
    [({24: 14}, 1), ({18: 15}, 2), ({6: 14, 19: 1}, 3), ({6: 14, 25: 1}, 3)],
)
def test_a_win_a_gammon_and_a_backgammon(theirs, points):
    end = set_up({2: 1}, theirs, "65").play("2/off")
    assert (end.result, end.scores) == ("first", (points, -points))


def test_moves_and_ids_agree_with_gnu_backgammon():
    gnubg = pytest.importorskip("gnubg_nn")
    for position in rolled_positions(4):
        dice, board = Board.of(position.state).dice, gnubg.board_from_position_id(GAME.position_id(position))
        ends = [gnubg.board_from_position_key(key) for key in gnubg.moves(board, dice[0], dice[-1])] or [
            board
        ]
        expected = [gnubg.position_id([list(end[1]), list(end[0])]) for end in ends]
        assert sorted(map(GAME.position_id, position.children().values())) == sorted(expected)


def test_any_order_of_play_has_the_listed_name_and_reads_back():
    rng = np.random.default_rng(0)
    for position in rolled_positions(2):
        states, actions, steps = position.state[None], [], []
        while not actions or batch.status(GAME, states).mid_turn[0]:
            assert GAME.position(Position(GAME, states[0]).text).state.tolist() == states[0].tolist()
            actions.append(int(batch.random_actions(batch.view(GAME, states).masks, rng)[0]))
            steps.append(GAME.action_name(states[0], actions[-1]).replace("*", ""))
            states = batch.step(GAME, states, np.array(actions[-1:]))[0]
        after = Position(GAME, states[0])
        assert position.children()[GAME.move_name(position.state, actions)] == after
        assert position.play(" ".join(rng.permutation(steps))) == after
        assert Counter(map(sum, Board.of(states[0])[:2])) == {15: 2}


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("13 6/5, 8/5", "31 8/5 6/5"),
        ("1. 3-1: 8 / 5 6/5! 2) 65 24/18 18/13", "31 8/5 6/5 65 24/13"),
        ("65 24/18/13 11 8/7 6/5 8/7 6/5", "65 24/13 11 8/7(2) 6/5(2)"),
        ("21 13/11 6/5 41 24/20 24/23 55 25/20 13/8 (3)", "21 13/11 6/5 41 24/23 24/20* 55 bar/20 13/8(3)"),
        ("21 13/11 6/5 41 24/20/19", None),
        ("21 13/11 6/5 42 24/18", "21 13/11 6/5 42 24/18"),
        ("21 13/11 6/5 42 24/20/18", "21 13/11 6/5 42 24/20*/18"),
        ("21 13/11 6/5 42 24/20/18 66 43 BAR/21 B/22", None),
        ("21 13/11 6/5 42 24/20/18 66 21 13/10", "21 13/11 6/5 42 24/20*/18 66 pass 21 13/10"),
        ("21 13/11 6/5 42 24/20/18 66 Cannot move", "21 13/11 6/5 42 24/20*/18 66 pass"),
        (f"Position ID: {START}\nMatch ID   : cIkFAAAAAAAA 8/5 6/5", f"{START}:cIkFAAAAAAAA 8/5 6/5"),
        ("31 8/5* 6/5", None),
        ("31 8/5", None),
        ("31 5/8 5/6", None),
        ("33", None),
    ],
)
def test_what_people_type(typed, text):
    if text:
        assert GAME.position(typed).text == text
    else:
        with pytest.raises(sparring.UserError, match="Illegal move"):
            GAME.position(typed)


def test_a_hit_on_the_way_is_left_out_only_where_there_is_one_way():
    assert set_up({24: 1}, {7: 1, 6: 2}, "65").play("24/13").last_move == "24/18*/13"
    with pytest.raises(sparring.UserError, match="ambiguous"):
        set_up({24: 1}, {7: 1, 6: 1}, "65").play("24/13")
    assert set_up({6: 2}, {1: 1}, "66").play("6/0 6-OFF").last_move == "6/off(2)"


def test_position_ids_are_seen_by_the_player_to_move():
    assert GAME.position_id(GAME.position()) == START
    assert GAME.position_id(GAME.position("31 8/5 6/5")) == "sGfwATDgc/ABMA"
    # The match ID in GNU Backgammon's manual: its player 1 has rolled 52.
    assert GAME.position(f"{START}:QYkqASAAIAAA") == GAME.position("52")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4HPwATDgc/ABM", "14 letters"),
        ("4HPwATDgc_ABMA 31", "14 letters"),
        ("//////////////", "the most is 15"),
        ("AAAAAAAAAAAAAA", "empty"),
        ("4HPwATDgc/ABMB", "left over"),
        (GAME.position_id(set_up({1: 1}, {24: 1})), "both sides have checkers"),
        (GAME.position_id(set_up(*[dict.fromkeys((1, 2, 3, 4, 5, 6, 25), 2)] * 2)), "closed board"),
        (f"{START}:cIkFAAAAAAAA:6", "not part of its roll"),
    ],
)
def test_a_bad_id_is_refused_with_its_cause(text, cause):
    with pytest.raises(sparring.UserError, match=f"Bad position ID .*{cause}"):
        GAME.position(text)


def test_games_and_positions_come_back_from_files():
    end = random_game(0)
    later = GAME.position(" ".join([Position(GAME, end.history[7].state).text, *end.moves[7:]]))
    records = parse_games(format_games([GameRecord.from_position(each) for each in (end, later)]))
    assert [(each.error, each.start, each.moves) for each in records] == [
        (None, each.history[0], each.moves) for each in (end, later)
    ]
    bare = end.text.replace(" pass", "")
    for game in (GAME, None):
        assert [each.moves for each in parse_games(f"{end.text}\n{bare}\n", game)] == [end.moves] * 2
    assert parse_games(later.text, GAME)[0].moves == later.moves
    positions = [end.history[9], end.history[40], later.history[0], later.history[4]]
    read = parse_positions("\n".join(each.text for each in positions), GAME, "the text")
    assert read.states.tolist() == [each.state.tolist() for each in positions]


def test_a_moves_probability_counts_every_order_of_play():
    # 6/5 and 6/4 each have two ways on. 6/3 and "6/5 6/4" can both be played with either die first.
    policy = sparring.player("random", GAME).policy(set_up({6: 2}, {1: 1}, "21"))
    assert policy == pytest.approx({"6/3": 0.5, "6/5 6/4": 0.5})
    assert sum(sparring.player("random", GAME).policy("31 8/5 6/5 22").values()) == pytest.approx(1)


def test_the_board_shows_stacks_the_bar_the_trays_and_the_dice():
    position = set_up({25: 1, 6: 7, 1: 2}, {13: 1, 2: 13}, "52")
    assert board_text(GAME.draw(position.state)).plain.splitlines()[:15] == [
        " 13 14 15 16 17 18  bar 19 20 21 22 23 24  off ",
        "+------------------+---+------------------+---+",
        "| .  .  .  .  .  . | x | .  .  .  .  o  . | o |",
        *["| .  .  .  .  .  . |   | .  .  .  .  o  . |   |"] * 3,
        "|                  |   |            13    |   |",
        "|                  |   |                  |   | [5] [2]",
        "|                  |   | 7                | x |",
        *["| .  .  .  .  .  . |   | x  .  .  .  .  . | x |"] * 2,
        "| .  .  .  .  .  . |   | x  .  .  .  .  x | x |",
        "| o  .  .  .  .  . |   | x  .  .  .  .  x | x |",
        "+------------------+---+------------------+---+",
        " 12 11 10  9  8  7  bar  6  5  4  3  2  1  off ",
    ]
    svg = board_svg(position)
    assert (svg.count("<polygon"), svg.count("<circle")) == (24, 10 + 14 + 5 + 2)  # Checkers and pips.
