import io

import pytest

import sparring
from sparring.cli.board import board_text
from sparring.rules.picture import Picture, Square


@pytest.fixture
def session(command, monkeypatch):
    def run(typed, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status, out, _ = command("play", "punisher", "--game", "connect4", "--seed", 1, *arguments)
        assert status == 0
        return out

    return run


def test_hint_illegal_move_win_and_save(session, tmp_path):
    out = session(f"hint\n8\n1\n2\nsave {tmp_path / 'g.pdn'}\nquit\n", "--position", "121212")
    assert (
        out.index("Hint: 1")
        < out.index("Illegal move '8'")
        < out.index("You win")
        < out.index("game is over")
    )
    (record,) = sparring.read_games(tmp_path / "g.pdn")
    assert (record.moves, record.tags["Result"], record.tags["Red"]) == (list("1212121"), "1-0", "Human")


def test_undo_as_the_second_player_and_the_end_of_input(session, tmp_path):
    out = session("undo\n4\n5\nundo\nundo\n7\n", "--side", "yellow", "--save", tmp_path / "g.pdn")
    assert "You have no move to take back" in out
    (record,) = sparring.read_games(tmp_path / "g.pdn")
    assert (len(record.moves), record.moves[1], record.tags["Yellow"]) == (3, "7", "Human")


def test_a_lost_game_can_be_taken_back(session):
    out = session("7\nundo\n", "--position", "12121", "--side", "second")
    assert "punisher wins" in out
    assert '--position "12121"' in out


def test_an_unknown_side_is_refused(command):
    status, _, error = command("play", "random", "--game", "checkers", "--side", "green")
    assert status == 2
    assert "black, white" in error


def test_any_picture_is_drawn_without_colour_or_markup():
    squares = [[Square(0), Square(1, crowned=True)], [Square(), Square(text="12")]]
    picture = Picture(squares, "plain", ("a", "b"), ("2", "1"), "[bold]4-2")
    assert board_text(picture).plain == "2  x  O\n1  . 12\n   a  b\n[bold]4-2"
