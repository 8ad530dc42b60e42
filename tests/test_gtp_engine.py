"""`sparring engine`, against the protocol's specification and the habits of real controllers."""

import io
import random

import pytest
from every_game import EXAMPLES
from toys import Encore, variant

import sparring
from sparring.gtp.clock import Clock
from sparring.gtp.engine import Engine
from sparring.gtp.notation import Notation

GO = EXAMPLES / "go.py"
BEFORE_A_PASS = "d3 c3 b3 b2 f5 a3 a1 c1"  # Black has no move.


@pytest.fixture
def talk(command, monkeypatch):
    """Gives the responses to the commands, which `;` separates."""

    def run(game, commands):
        typed = commands if isinstance(commands, bytes) else commands.replace(";", "\n").encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed)))
        status, out, run.warnings = command("engine", "random", "--game", game, "--seed", 0)
        assert status == 0 and out.endswith("\n\n")
        return [response.rstrip() for response in out.split("\n\n")[:-1]]

    return run


def test_ids_comments_control_characters_and_errors(talk):
    typed = (
        b"\xef\xbb\xbfprotocol_version\r\n\n  \n# a comment \xff\n7\tna\x00me # more\n8 dance\n9\n"
        b"known_command undo\nknown_command dance\nplay b\nplay red d3\nboardsize x\nkomi x\nundo\n"
        b"3 quit\nname\n"
    )
    assert talk("othello", typed) == [
        *("= 2", "=7 sparring", "?8 unknown command", "?9 unknown command", "= true", "= false"),
        *["? syntax error"] * 4,
        *("? cannot undo", "=3"),
    ]
    required = "protocol_version name version known_command list_commands quit boardsize clear_board komi"
    assert {*required.split(), "play", "genmove"} < set(talk("othello", "list_commands")[0].split())


def test_othello_as_quarry_and_grhino_speak_it(talk):
    said = talk("othello", "list_games;set_game Othello;set_game Go;boardsize 8;boardsize 10;play b E3")
    assert said == ["= Othello", "=", "? unsupported game", "=", "? unacceptable size", "? illegal move"]
    *_, board, move = talk("othello", "play BLACK F5;showboard;genmove w")
    assert "5 . . . x x x . ." in board and move in ("= F4", "= D6", "= F6")
    assert talk("othello", "play w e3;genmove w;play b pass") == [
        "? illegal move",
        "= pass",
        "? illegal move",
    ]


@pytest.mark.parametrize("passing", ["", "play b pass;", "genmove b;"])
def test_a_forced_pass_may_be_sent_asked_for_or_left_out(talk, passing):
    assert sparring.game("othello").position(BEFORE_A_PASS).legal_moves() == ["pass"]
    moves = "".join(f"play {'bw'[n % 2]} {move};" for n, move in enumerate(BEFORE_A_PASS.split()))
    said = talk("othello", f"{moves}showboard;{passing}play w e3;showboard;undo;showboard")
    assert not any(response.startswith("?") for response in said)
    assert said[8] == said[-1] != said[-3]


def test_go_has_no_column_i_and_keeps_its_komi(talk):
    said = talk(GO, "boardsize 19;komi 7.5;play b J9;play w I9;play w pass;play b pass;final_score;genmove w")
    assert said == ["? unacceptable size", "=", "=", "? illegal move", "=", "=", "= B+", "= pass"]
    assert not talk.warnings
    assert talk(GO, "komi 0.5;play b pass;play w pass;final_score") == ["=", "=", "=", "? cannot score"]
    assert "a komi of 7.5" in talk.warnings


def test_go_takes_moves_out_of_turn_and_after_two_passes(talk):
    said = talk(GO, "play w a1;play w b1;play b pass;play w pass;play w c1;play b j1;undo;showboard")
    assert said[:-1] == ["="] * 7 and "1 o o o . . . . . ." in said[-1]
    before, move, after = talk(GO, "showboard;reg_genmove w;showboard")
    assert before == after and move.startswith("= ")


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (EXAMPLES / "tictactoe.py", {"1": "A3", "8": "B1"}),
        (EXAMPLES / "gomoku.py", {"a1": "A1", "i8": "J8", "o15": "P15"}),
        (EXAMPLES / "hex.py", {"a1": "A1", "i2": "I2", "k11": "K11"}),
        (EXAMPLES / "morris.py", {"d2": "d2"}),
        (EXAMPLES / "kalah.py", {"3": "3"}),
        ("connect4", {"4": "4"}),
        ("checkers", {"11-15": "11-15"}),
    ],
)
def test_every_move_has_one_word(game, words):
    notation, rng = Notation(sparring.game(game)), random.Random(0)
    position = notation.game.position()
    assert {move: notation.word(position, move) for move in words} == words
    while not position.result:
        move = rng.choice(position.legal_moves())
        assert notation.move(position, notation.word(position, move).swapcase()) == move
        position = position.play(move)


def test_colours_follow_the_names_of_the_sides():
    assert Notation(sparring.game(EXAMPLES / "morris.py")).colours == ("white", "black")
    assert Notation(sparring.game("connect4")).colours == ("black", "white")


def test_names_with_spaces_and_a_side_that_moves_twice():
    game = variant(Encore, action_name=lambda self, state, action: f"take #{action + 1}")
    engine = Engine(sparring.player("random", game), lambda position: "take #2", str, print)
    said = [engine.answer(line) for line in ("play b take_2", "genmove w", "play w pass", "genmove b")]
    assert said == ["= \n\n", "= pass\n\n", "= \n\n", "= take_2\n\n"]


def test_the_clock_shortens_a_budget_that_is_a_time():
    player, budgets = sparring.player("mcts@5s", "connect4"), []
    engine = Engine(player, lambda position: budgets.append(player.seconds) or "4", str, print)
    for setting in ("name", "time_settings 60 0 0", "time_left b 10 4", "time_settings 0 1 0"):
        assert engine.answer(setting).startswith("=") and engine.answer("reg_genmove b") == "= 4\n\n"
    assert budgets[1:] == pytest.approx([5, 0.8 * 60 / 30, 0.8 * 10 / 4, 5])


@pytest.mark.parametrize(("main", "period", "moves"), [(60, 0, 0), (0, 10, 5), (30, 10, 1)])
def test_the_clock_keeps_within_its_time(main, period, moves):
    clock, spent = Clock(main, period, moves), 0
    for _ in range(100):
        spent += (seconds := clock.allowance())
        clock.spend(seconds)
    available = main + (100 * period / moves if moves else 0)
    assert 0.7 * available < spent < available


@pytest.mark.parametrize(("name", "cause"), [("pig", "pig has chance"), ("trio", "trio has 3 players")])
def test_a_game_that_gtp_cannot_express_is_refused(name, cause, command):
    game = EXAMPLES / f"{name}.py"
    status, _, error = command("engine", "random", "--game", game)
    assert status == 2 and "GTP is only for two-player games" in error and cause in error
    with pytest.raises(sparring.UserError, match=cause):
        sparring.player("gtp:no-such-engine", game)
