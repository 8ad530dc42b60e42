"""Games and positions as other programs and public data sets write them."""

import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.records.games import GameRecord, format_games, parse_games
from sparring.records.positions import UNKNOWN, read_positions

CONNECT4, OTHELLO = sparring.game("connect4"), sparring.game("othello")
WITH_PASS = ["d3", "c3", "b3", "b2", "f5", "a3", "a1", "c1", "pass", "e3"]
START = "---------------------------OX------XO---------------------------"
GGF = f"(;GM[Othello]PB[Al]PW[Bo]RE[-12.000:r]TY[8]BO[8 {START.replace('X', '*')} *]"
BOARD = [0] * 28 + [0, 0, 0, 2, 0, 0, 0] + [0, 0, 2, 1, 1, 0, 0]  # After 4453.
UCI = ",".join("bbbbbb" * 2 + "obbbbb" + "xobbbb" + "xbbbbb" + "bbbbbb" * 2)
# Black's h1 turns g1 and ends the game with every disc.
ENDING = "XXXXXXO-" + "X" * 56 + " X"


def positions_in(tmp_path, text, game=CONNECT4):
    (path := tmp_path / "positions.txt").write_text(text)
    return read_positions(path, game)


def test_every_wthor_game_reads_with_its_winner(shared_data):
    records = sparring.read_games(shared_data / "othello/WTH_1980.pgn")
    assert len(records) == 160 and not any(record.error for record in records)
    assert [record.positions()[-1].result for record in records] == [record.result for record in records]
    assert {record.result for record in records} == {"first", "second", "draw"}
    assert parse_games(format_games(records)) == records


@pytest.mark.parametrize("game", [None, "othello"])
@pytest.mark.parametrize(
    "text",
    [
        "d3c3b3b2f5a3a1c1e3",
        "My game\nD3 C3 B3 B2 F5 A3 A1 C1 PA E3",
        "1. d3 c3 2. b3 b2 3. f5 a3 4. a1 c1 5. -- e3",
        'id,game_moves\n7,"d3c3b3b2f5a3a1c1e3"',
        f"1 {GGF}B[d3//0.1]W[C3/-1.5/2]B[b3]W[b2]B[f5]\nW[a3]B[a1]W[c1]B[PA]W[e3];)",
    ],
)
def test_ways_to_write_a_game_with_a_pass(text, game):
    (record,) = parse_games(text, game)
    assert (record.game, record.moves, record.error) == (OTHELLO, WITH_PASS, None)


def test_notes_and_errors_count_the_passes_that_were_left_out():
    (record,) = parse_games("d3c3b3b2f5a3a1c1 {no move} e3! {next} h8 {bad}")
    assert (record.comments, record.marks) == ({7: "no move", 9: "next", 10: "bad"}, {9: "!"})
    assert record.unread == ["h8"] and "move 6: 'h8' is illegal" in record.error
    assert "Legal moves: e3, f6" in parse_games("d3c3b3b2f5a3a1c1h8")[0].error


def test_a_closing_score_is_the_result():
    records = parse_games("1. f5 d6 33-31\n1. f5 f6 0-64") + parse_games("f5d6 32-32\nf5f6\n")
    assert [(len(r.moves), r.error, r.result) for r in records] == [
        (2, None, result) for result in ("first", "second", "draw", None)
    ]
    assert records[0].tags == {"Result": "33-31"}


def test_ggf_keeps_names_results_and_boards_and_refuses_other_rules():
    variants = (GGF.replace("TY[8]", "TY[8a]"), GGF.replace("BO[8", "BO[10"))
    text = "\n".join(
        [f"{GGF}B[f5];)", f"(;GM[Othello]BO[8 {ENDING}]B[h1];)", *(f"{v};)" for v in variants), GGF]
    )
    first, set_up, anti, large, cut_short = parse_games(text)
    assert (first.tags["Black"], first.tags["White"], first.result) == ("Al", "Bo", "second")
    assert (set_up.line, set_up.positions()[-1].result) == (2, "first")
    assert (
        "anti-Othello" in anti.error and "another board" in large.error and "never closed" in cut_short.error
    )
    assert "othello, not of connect4" in parse_games(text, "connect4")[0].error


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"board": BOARD, "mark": 1}, indent=2),
        str({"step": 4, "board": BOARD}),
        str(BOARD),
        str(np.reshape(BOARD, (6, 7))),
        ",".join(f"{(0, 1, -1)[cell]}.0" for cell in BOARD),
        "".join(map(str, BOARD)),
        "......./......./......./......./...O.../..OXX..",
        UCI,
    ],
)
def test_ways_to_write_a_connect4_board(text):
    assert CONNECT4.position(text) == CONNECT4.position("4453")


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        (CONNECT4, "3342 0", "counted from 0"),
        (CONNECT4, "4.45566E+20", "spreadsheet"),
        (CONNECT4, str(BOARD[::-1]), "top row comes first"),
        (CONNECT4, str(BOARD[1:]), "41 cells"),
        (CONNECT4, json.dumps({"board": BOARD[1:]}), "is 42 cells"),
        (CONNECT4, json.dumps({"board": BOARD, "mark": 2}), "player 1's turn"),
        (CONNECT4, str([0] * 41 + [2]), "has 0 stones"),
        (CONNECT4, ",".join(map(str, [*BOARD, 1])), "'1' follows its 42 cells"),
        (CONNECT4, "0" * 28 + "2220000" + "1111200", "after four in a row"),
        (OTHELLO, START, "side to move"),
        (OTHELLO, "-" * 64 + " X", "centre"),
    ],
)
def test_a_bad_board_names_its_cause(game, text, cause):
    with pytest.raises(sparring.UserError, match=cause):
        game.position(text)


@given(st.sampled_from(["connect4", "connect4:4x15", "connect4:9x6", "othello"]), st.integers())
def test_a_position_from_a_board_reads_back(name, seed):
    game, rng = sparring.game(name), random.Random(seed)

    def played_on(position):
        while not position.result and rng.random() < 0.97:
            position = position.play(rng.choice(position.legal_moves()))
        return position

    reached = played_on(game.position())
    set_up = sparring.Position(game, reached.state)
    assert game.position(set_up.text) == reached
    final = played_on(set_up)
    assert game.position(final.text).history == final.history
    record = GameRecord.from_position(final)
    assert parse_games(format_games([record])) == [record]


def test_ffo_gives_its_margins_as_values(shared_data, command):
    path = shared_data / "othello/ffo.obf"
    read = read_positions(path, OTHELLO)
    assert len(read.texts) == 79 and UNKNOWN not in read.values
    assert read.action_values[0, [62, 1]].tolist() == [1, -1]  # G8:+18 and B1:-4.
    assert 0 < sparring.grade("random", path, "othello").mean_mistake_rate < 1
    line = path.read_text().splitlines()[0]
    solved = json.loads(command("solve", "othello", line, "--json")[1])
    assert solved["value"] == "win" and solved["position"] == line[:66]


def test_solve_takes_a_file(tmp_path, command):
    (path := tmp_path / "endings.obf").write_text(f"{ENDING}; H1:-2;\n{ENDING}\n")
    trusted, afresh = (sparring.solve_file("othello", path, afresh=flag).positions for flag in (False, True))
    assert [(line.moves, line.source) for line in trusted] == [
        ({"h1": "loss"}, "file"),
        ({"h1": "win"}, "solver"),
    ]
    assert (afresh[0].value, afresh[0].value_in_file) == ("win", "loss")
    assert "the file says loss" in command("solve", "othello", path, "--afresh")[1]


def test_boards_are_problems_to_analyse(tmp_path):
    (path := tmp_path / "endings.obf").write_text(f"{ENDING}; H1:+64;\n" * 2)
    assert [game.suggestion for game in sparring.analyse("punisher", path).games] == ["h1", "h1"]
    assert sparring.analyse("punisher", "." * 28 + "....OO./..O.XXX", "connect4").best_move == "4"


def test_kaggles_and_ucis_values(tmp_path):
    scored = {"board": BOARD, "score": 2, "move score": [-3, 0, 2, -1, -1, -1, -1]}
    for text in (f"{json.dumps(scored)}\n" * 2, json.dumps([scored] * 2, indent=1)):
        assert positions_in(tmp_path, text).action_values.tolist() == [[-1, 0, 1, -1, -1, -1, -1]] * 2
    one_stone = ",".join("x" + "b" * 41)
    read = positions_in(tmp_path, f"a1,a2,class\n{UCI},win\n{one_stone},win\n")
    assert read.values.tolist() == [1, -1]  # The class is the first player's.


def test_a_file_of_positions_may_leave_out_passes(tmp_path):
    read = positions_in(tmp_path, "d3c3b3b2f5a3a1c1e3\n" * 2, OTHELLO)
    assert read.states.tolist() == [OTHELLO.position(" ".join(WITH_PASS)).state.tolist()] * 2


def test_a_winner_is_neither_a_move_nor_an_exact_value(tmp_path):
    table = "moves,winner\n445566,1\n4,4,5,2\n"
    assert [("".join(r.moves), r.result) for r in parse_games(table, "connect4")] == [
        ("445566", "first"),
        ("445", "second"),
    ]
    assert positions_in(tmp_path, table).values.tolist() == [UNKNOWN] * 2
    assert positions_in(tmp_path, "id;score;moves\n9;-3;4453").values.tolist() == [-1]
    assert parse_games("moves,winner\n44,0\n45,1", "connect4")[1].tags == {"Winner": "1"}
    assert "spreadsheet" in parse_games("moves;winner\n4.455.667;1", "connect4")[0].error
    (bare,) = parse_games("445566,1", "connect4")
    assert len(bare.moves) == 6 and "a move or a result" in bare.error


@pytest.mark.parametrize(
    ("text", "game"),
    [
        ("moves,winner\n#REF!,1\n45,2", "connect4"),
        ("44\n#N/A\n# 4\n45", "connect4"),
        ("9-13\n#REF!\n9-14", None),
    ],
)
def test_a_spreadsheets_error_is_no_comment(tmp_path, text, game):
    (bad,) = (record for record in parse_games(text, game) if record.error)
    assert "line 2" in bad.error and "spreadsheet" in bad.error
    with pytest.raises(sparring.UserError, match=r"line 2: .* spreadsheet"):
        positions_in(tmp_path, text, sparring.game(game or "checkers"))


def test_columns_counted_from_0_spoil_the_whole_file():
    assert all("counted from 0" in r.error and not r.moves for r in parse_games("3342\n3300", "connect4"))
    assert [bool(record.error) for record in parse_games("3347\n3300", "connect4")] == [False, True]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"PK\x03\x04\x14\x00", "zip"),
        (b"\x1f\x8b\x08\x08", "compressed"),
        (bytes([20, 9, 3, 14, 160, 0, 0, 0, 0, 0, 188, 7]), "WTHOR"),
        (b"(;FF[4]GM[1]SZ[19];B[pd])", "SGF"),
        (b'{"steps": [[{"action": 3}]]}', "JSON"),
        (b"<!DOCTYPE html><p>4453", "HTML"),
    ],
)
def test_formats_that_are_not_read_are_named(tmp_path, content, name):
    (path := tmp_path / "file").write_bytes(content)
    for read in (sparring.read_games, read_positions):
        with pytest.raises(sparring.UserError, match=name):
            read(path, CONNECT4)
