import random
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from toys import ENCORE

import sparring
from sparring.records import games
from sparring.records.games import GameRecord, format_games, parse_games, read_games, write_games
from sparring.records.text import decode

CHECKERS = sparring.game("checkers")
MOVES = ["11-15", "22-18", "15x22", "25x18"]
PLAIN = "1. 11-15 22-18 2. 15x22 25x18"
FORK = '[FEN "B:W14,15,22,23:B10"]\n'  # 10x26 may go by 17 or by 19.


def follows_pdn_3(text):
    """PDN 3.0's writing grammar, for numbered squares. Variations are reduced from the inside out."""
    square, fen_list = "[1-9][0-9]?", "(K?[0-9]+(,K?[0-9]+)*)?"
    move = rf"([0-9]+\.(\.\.)?\s*)?{square}(-{square}|(x{square})+)([!?]+|\([!?]+\))?"
    body = rf"(\s*({move}|\$[0-9]+))"
    if not all(re.fullmatch(f"[WB]:W{fen_list}:B{fen_list}", fen) for fen in re.findall('FEN "(.*)"', text)):
        return False
    text = re.sub(r'^\[[A-Z][a-zA-Z0-9_]* "([^"\\]|\\.)*"\]$', "@", text, flags=re.MULTILINE)
    text, changes = re.sub(r"\{[^}]*\}", "$0", text), 1
    while changes:
        text, changes = re.subn(rf"\({body}++\s*\)", "$0", text)
    return bool(re.fullmatch(rf"((\s*@)++{body}*+\s*\*)++\s*", text))


def one(text, game=None):
    (record,) = parse_games(text, game)
    return record


@pytest.mark.parametrize(
    ("name", "count", "errors"),
    [
        ("tinsley", 724, [541]),
        ("11_man_english", 2400, []),
        ("OCA_2.0", 43, []),
        ("inferno", 68, []),
        ("tricks", 91, []),
        ("goulds", 262, [93]),
    ],
)
def test_reference_files_read_and_survive_writing(shared_data, tmp_path, name, count, errors):
    records = read_games(shared_data / "checkers" / "pdn" / f"{name}.pdn")
    write_games(tmp_path / "copy.pdn", records)
    again = read_games(tmp_path / "copy.pdn")
    assert len(records) == count and again == records
    assert [r.number for r in records if r.error] == [r.number for r in again if r.error] == errors
    assert follows_pdn_3(format_games(record for record in records if not record.error))


def test_grammar_samples(shared_data):
    samples = {path.stem: read_games(path) for path in (shared_data / "checkers/pdn/syntax").glob("*.pdn")}
    assert samples.pop("alphanumeric")[0].moves == ["12-16"]
    assert samples["unicode"][0].tags["Black"] == "高文龙"
    assert samples["string"][0].tags["White"].endswith('character "')
    assert samples["variation"][0].unread == ["32-28", "19-23", "28x19", "14x23"]
    assert all("10x10" in records[-1].error for records in samples.values())


@pytest.mark.parametrize(
    "text",
    [
        "11x15 22X18 15-22 25-18",
        "1.c3-d4 f6-e5 2.D4:F6 g7xe5 1-0",
        "1 11 - 15, 22\u201318; 2 15 x 22 25x18.",
        "1) 11-15 22-18\n2) 15x22 25x18",
        "1. 11-15\r\r\n1... 22-18\r2. 15x22\r\n2. ... 25x18\x1a",
        "11-15\n\n22-18\n\n15x22\n\n25x18",
        "1. 11-15!? $3 {9-14 (a} 22-18* (1... 23-19 {or)} (24-20) 2. 8-11) 2. 15x22 (Black's best) 25x18",
        "1. 11-15 {a {nested} remark} 22-18 ; 9-13\n% 9-13\n2. 15x22 [forced] 25x18Whitewon 0-1 (on time)",
        f"My games, 1946-1994\n==========\n\n{PLAIN} *\n\nEnd of part 1",
        f'Final score 4-2, 1946\n[event "x"][GameType "21,B,8,8,N1,0"][Game "First game"][FEN ""] {PLAIN}',
    ],
)
def test_ways_to_write_one_game(text):
    record = one(text)
    assert (record.moves, record.error) == (MOVES, None)


@pytest.mark.parametrize(
    "text",
    [
        f"{PLAIN} 1-0 {PLAIN} 1/2-1/2",
        f"{PLAIN}\n{PLAIN}",
        f'[Event "a"]\n\n{PLAIN}\n[Site "b"]\n{PLAIN}',
        "11-15 22-18 15x22 25x18\n11-15 22-18 15x22 25x18",
        "11-15 22-18 15x22\n25x18\n\n11-15 22-18 15x22\n25x18",
    ],
)
def test_ways_to_part_two_games(text):
    assert [(r.number, r.moves, r.error) for r in parse_games(text)] == [(1, MOVES, None), (2, MOVES, None)]


def test_positions_with_neither_moves_nor_results():
    records = parse_games('[FEN "B:W21:B1"]\n[fen "W:W22:B2"]\nB:W23:B3\n')
    assert [record.start.text for record in records] == ["B:W21:B1", "W:W22:B2", "B:W23:B3"]


def test_tags_as_people_write_them():
    text = r"""[SITE "C:\games\"] [black "Al \"Ace\" \\ B"] [White "Jo "Ko" [x]"] [Round 3]
        [Odd "never closed
        11-15 0-2"""
    assert one(text).tags == {
        "Site": "C:\\games\\",
        "Black": 'Al "Ace" \\ B',
        "White": 'Jo "Ko" [x]',
        "Round": "3",
        "Odd": "never closed",
        "Result": "0-1",
    }


def test_comments_and_marks_stay_with_their_moves():
    record = one("{Before} 1. 11-15?! 22-18 $4 {So\nbad} (23-19 {safe}) *")
    assert record.comments == {-1: "Before", 1: "So bad"} and record.variations == {1: ["(23-19 {safe})"]}
    assert record.marks == {0: "?!", 1: "??"}


@pytest.mark.parametrize("name", ["American/English", "English draughts (8x8)", "Checkers, American"])
def test_names_of_this_variant(name):
    assert one(f'[Variant "{name}"] {PLAIN}').moves == MOVES


@pytest.mark.parametrize(
    "tags",
    [
        '[Event "a"]\n[Event "b"]',
        '[Event "a"]\n[Black "x"]\n[White "y"]\n[Event "b"]',
        '[Event "a"]\n\n[Site "b"]\n\n[Site "b"]',
        '[FEN "B:W21-32:B1-12"][Event "a"][FEN "B:W21-32:B1-12"]',
    ],
)
def test_a_repeated_tag_is_no_new_game(tags):
    assert one(f"{tags}\n{PLAIN}").moves == MOVES


def test_games_that_are_only_tags_stay_apart():
    header = '[Event "a"]\n[Round "{}"]\n'.format
    assert [r.tags["Round"] for r in parse_games(header(1) + header(2) + "\n" + header(3))] == ["1", "2", "3"]


def test_a_start_is_written_as_pdn_3_has_it():
    record = one('[fen "w:wk32:rk1:H12."][result "2-0"][my_tag "x"] 32-28 1-5 28-32')
    written = format_games([record])
    assert written.splitlines() == [
        '[FEN "W:WK32:BK1"]',
        '[Result "1-0"]',
        '[My_tag "x"]',
        '[GameType "21"]',
        '[DrawCounter "12"]',
        "1... 32-28 2. 1-5 28-32 *",
    ]
    assert one(written).start.text == "W:WK32:BK1:H12" and one(written) == record


def test_rewriting_keeps_variations_and_glyphs():
    moves = "1. 11-15!? $3 $14 22-18* $2 (1. ... 23x19! is safe, (24-20 $10) 2. 8-11) (best) 2. 15x22"
    written = format_games([one(moves)])
    assert " ".join(written.split()[2:]) == (
        "1. 11-15!? $3 $14 22-18 $7 $2 {(best)} (1... 23-19! {is safe,} (24-20 $10) 2. 8-11) 2. 15x22 *"
    )
    assert follows_pdn_3(written) and one(written) == one(moves)
    assert not follows_pdn_3('[Event "a"]\n1. 11-15 1-0')
    assert "4 $14 (1. 3 {or} 3) 4" in format_games([one("4 $14 (1. 3 {or} 3) 4", "connect4")])


@given(st.lists(st.sampled_from([*"(){} ,.*!", " 9-13", " 2.", "...", " so", " $5", " 1-0", " 1946", "x"])))
def test_any_variation_is_written_in_the_grammar(pieces):
    record = parse_games(f"11-15 (9-14 {''.join(pieces)}) 22-18")[0]
    if not record.error:
        written = format_games([record])
        assert follows_pdn_3(written) and one(written) == record


def test_later_moves_settle_a_shortened_jump():
    assert one(FORK + "10x26 15-11").moves == ["10x17x26", "15-11"]
    assert one(FORK + "10x26 14-9").moves == ["10x19x26", "14-9"]
    assert one(FORK + "1. 10x19 19x26 14-9").moves == ["10x19x26", "14-9"]
    for unsettled in ("10x26", "10x26 1-5"):
        record = one(FORK + unsettled)
        assert record.moves == [] and "ambiguous: it could be 10x17x26 or 10x19x26" in record.error


@pytest.mark.parametrize(
    ("bad", "cause", "moves"),
    [
        ("1. 11-15 22-18\n2. 9-13 25x18", "line 4, move 2: '9-13' is illegal. Legal moves: 15x22", 2),
        ("1. 11-15 22-l8", "line 3, move 1: '22-l8' is illegal", 1),
        ("1. 11-15 {never closed", "line 3: '{' is never closed", 1),
        ("1. 11-15 (22-18", "line 3: '(' is never closed", 1),
        ("1. 11-15 " + "(" * 101 + ")" * 101 + " 22-18 *", "limit of 100", 1),
        ('[GameType "25"] 1. c3-d4', "Russian draughts", 0),
        ('[GameType "20,W,10,10,N2,0"] 1. 32-28', "10x10", 0),
        ('[Variant "Frisian"]', "Frisian", 0),
        ('[Game "games/mine.py"] 1 2', "Unknown game", 0),
    ],
)
def test_one_bad_game_leaves_the_others(bad, cause, moves):
    first, second, third = parse_games(f'{PLAIN} *\n[Event "b"]\n{bad}\n[Event "c"]\n{PLAIN} {{fine}}')
    assert first.moves == third.moves == MOVES and not first.error and not third.error
    assert second.error.startswith("Game 2, line ") and cause in second.error
    assert (second.line, second.moves) == (2, MOVES[:moves])


def test_records_play_on_past_unclaimed_draws():
    record = one('[FEN "B:WK32:BK1"] ' + "1-5 32-28 5-1 28-32 " * 25)
    assert (len(record.moves), record.error) == (100, None)
    assert [position.last_move for position in record.positions()[-1:]] == ["28-32"]
    assert all(position.result is None for position in record.positions()[:-1])


def test_a_win_for_black_is_one_nil():
    record = GameRecord.from_position(
        CHECKERS.position("B:W14:B10 10x17"), comments=["Forced"], marks={0: "!"}
    )
    assert (
        format_games([record]) == '[Result "1-0"]\n[GameType "21"]\n[FEN "B:W14:B10"]\n1. 10x17! {Forced} *\n'
    )


def test_other_games():
    lines = parse_games("My openings\n4453\n\n4 4 5 1-0\n48\n", "connect4")
    assert [(record.line, "".join(record.moves)) for record in lines] == [(2, "4453"), (4, "445"), (5, "4")]
    assert "'8' is illegal" in lines[2].error
    assert one('[Game "Connect4:6x5"] 1. 6 6').game.name == "connect4:6x5"
    assert "not of checkers" in one('[Game "connect4"] 1. 4 4', "checkers").error
    with pytest.raises(sparring.UserError, match="name their game"):
        parse_games("4453")


TEXTS = st.text(st.sampled_from('ab1 -[]()"\\;%#*é高'), max_size=100)


@given(st.sampled_from(["checkers", "connect4", "othello", ENCORE]), st.integers(), TEXTS, TEXTS)
def test_writing_then_reading_gives_the_same_games(name, seed, player, comment):
    rng, position = random.Random(seed), sparring.game(name).position()
    while not position.result and rng.random() < 0.98:
        position = position.play(rng.choice(position.legal_moves()))
    comments = {len(position.moves) - 1: " ".join(comment.split())}
    record = GameRecord.from_position(position, {"Game": position.game.name, "Black": player}, comments)
    assert parse_games(format_games([record] * 2), ENCORE if name is ENCORE else None) == [record] * 2


@given(
    st.lists(st.sampled_from([*'[]{}()"\\\n *.x-1', "11-15", "22-18", "[FEN ", "[Game ", "B:W21:B1", "$1"]))
)
def test_any_text_is_games_or_a_user_error(pieces):
    try:
        records = parse_games("".join(pieces))
    except sparring.UserError:
        return
    assert [r.moves for r in parse_games(format_games(records))] == [r.moves for r in records]


@given(
    st.text("aeM. éèüöñçøåßÉ\u2019½", max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]),
    st.sampled_from([1, 200]),
)
def test_the_usual_encodings(name, encoding, repeats):
    assume(not re.search("[ßÉéèçñå][\u2019½]", name))  # In Windows-1252 these can be valid UTF-8 too.
    text = f'[Black "{name}"]\n' + "1. 11-15 *\n" * repeats
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@given(st.text("ae \u2212高Ф😀é", max_size=4))
def test_utf_8_is_never_taken_for_another_encoding(odd):
    text = f"moves,score\n4453,{odd}2\n"
    assert decode(text.encode()) == text


@given(st.text("a1 =\n\x01\x07\x1a\x1b\x7f~{+-é高", max_size=8), st.sampled_from([0, 1, 500]))
def test_short_files_and_control_characters_are_still_text(odd, lines):
    text = "4453 1\n" * lines + odd
    assert decode(text.encode()) == text


def test_unreadable_files_name_their_cause(tmp_path, monkeypatch):
    path = tmp_path / "games.pdn"
    with pytest.raises(sparring.UserError, match="No such file"):
        read_games(path)
    path.write_bytes(bytes(range(256)))
    with pytest.raises(sparring.UserError, match="not a text file"):
        read_games(path)
    path.write_text("11-15 * " * 3)
    for limit in ("MOST_GAMES", "MOST_BYTES"):
        monkeypatch.setattr(games, limit, 2)
        with pytest.raises(sparring.UserError, match="limit"):
            read_games(path)
