import json
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solver_toys import UNAIDED, Heap, random_position
from toys import ENCORE

import sparring
from sparring.judge.exams import FIRST_GAMES, default_exam, packaged_exam
from sparring.judge.grade import mistake_rate
from sparring.records.positions import UNKNOWN, read_positions
from sparring.rules.batch import after_actions
from sparring.rules.position import stack
from sparring.search.exact.sources import Effort, successor_scores

CONNECT4 = sparring.game("connect4")


def column(number):
    return lambda position: str(number)


def written(tmp_path, content, name="exam.txt"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_the_rate_is_the_mean_over_files(tmp_path):
    files = written(tmp_path, "1 WDLLLLL\n", "a"), written(tmp_path, "1 DDLLLLL\n2 LLLLLLL\n3 DLLLLLL\n", "b")
    result = sparring.grade(column(2), files, "connect4")
    assert result.mean_mistake_rate == pytest.approx((1 + 1 / 3) / 2)
    assert [(f.wins_to_draws, f.draws_to_losses) for f in result.files] == [(1, 0), (0, 1)]
    assert sparring.grade(column(2), tmp_path, "connect4") == result


def test_random_play_makes_the_reference_share_of_mistakes(shared_data, command):
    _, out, _ = command(
        "grade", "random", shared_data / "connect4/pons-by-move", "--game", "connect4", "--json"
    )
    assert json.loads(out)["mean_mistake_rate"] == pytest.approx(0.35, abs=0.015)


def test_bare_scored_and_labelled_files_agree(shared_data, tmp_path):
    scored, labelled = (shared_data / f"connect4/{kind}/Test_L3_R1" for kind in ("pons", "pons-by-move"))
    bare = written(tmp_path, "\n".join(scored.read_text().split()[::2]))
    result = sparring.grade("punisher", [bare, scored, labelled], "connect4")
    assert len({marks.mistakes for marks in result.files}) == 1
    assert result.mean_mistake_rate > 0


def test_the_packaged_exam_has_no_position_of_pons_either_way_round(shared_data):
    def boards(*paths):
        """Each is its columns, as the players whose stones they hold."""
        games = [line.split()[0] for path in paths for line in path.read_text().splitlines()]
        return [
            tuple(tuple(turn % 2 for turn, move in enumerate(game) if move == column) for column in "1234567")
            for game in games
        ]

    tested = boards(*(shared_data / "connect4/pons").glob("Test_*"))
    exam = boards(files("sparring.games") / "exams/connect4.txt")
    assert len(tested) == len(exam) == 6000
    assert not set(exam) & {way for board in tested for way in (board, board[::-1])}


def test_the_packaged_exam_is_varied_and_its_endings_agree_with_the_solver():
    exam = packaged_exam(CONNECT4)
    assert len({state.tobytes() for state in exam.states}) == 6000
    assert np.histogram(exam.states[:, 2], [0, 15, 29, 42])[0].tolist() == [3000, 2000, 1000]
    states, labels = exam.states[-300:], exam.action_values[-300:]
    scores = successor_scores(UNAIDED, states, after_actions(UNAIDED, states), Effort()).scores
    assert np.array_equal(np.sign(scores), labels[labels != UNKNOWN])
    assert mistake_rate(sparring.player("random", CONNECT4), exam) > 0.3
    assert packaged_exam(sparring.game("connect4:5x4")) is None


def test_a_tiny_game_is_graded_on_every_position():
    assert sparring.grade("perfect", game=ENCORE).mean_mistake_rate == 0
    # The mover changes with each 1 that is taken, so the pile says who moves. Only a last 1 wins.
    marks = sparring.grade(column(1), game=ENCORE).files[0]
    assert (marks.name, marks.positions, marks.wins_to_losses) == ("every reachable position", 7, 6)


def test_a_large_game_is_graded_on_late_positions(monkeypatch):
    monkeypatch.setattr("sparring.judge.exams.LATE_GAMES", 40)
    monkeypatch.setattr("sparring.judge.exams.TINY", 100)
    assert sparring.grade("perfect", game="othello").mean_mistake_rate == 0
    assert sparring.grade("random", game="othello").mean_mistake_rate > 0


def test_a_slow_batch_of_late_positions_is_the_last(monkeypatch):
    monkeypatch.setattr("sparring.judge.exams.TINY", 100)
    monkeypatch.setattr("sparring.judge.exams.SLOW_SECONDS", -1)
    assert 0 < len(default_exam(sparring.game("othello")).states) <= 2 * FIRST_GAMES


def test_a_small_game_of_many_actions_is_graded_on_every_position():
    exam = default_exam(Heap(700, 300))
    assert exam.name == "every reachable position"
    assert exam.values.tolist() == [1 if stones % 301 else -1 for stones in exam.states[:, 0]]


def test_a_position_too_hard_to_solve_is_named(tmp_path):
    with pytest.raises(sparring.UserError, match="line 2: the solver found no exact value"):
        sparring.grade("random", written(tmp_path, "\nd3 c3"), "othello", seconds=0.05)


@pytest.mark.parametrize(
    "content",
    [
        "4453 LWDLLLL\n12 DDDDDDW",
        "\ufeff4453\tlwdllll\r\n\r\n12\tddddddw\r\n",
        'My Connect 4 exam\nmoves,values\n"4453","LWDLLLL",\n,,\n12;DDDDDDW  # easy\n',
        "4 4 5 3 LWDLLLL\r1,2 DDDDDDW\r".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    read = read_positions(written(tmp_path, content), CONNECT4)
    assert np.array_equal(read.states, stack([CONNECT4.position("4453"), CONNECT4.position("12")]))
    assert read.action_values.tolist() == [[-1, 1, 0, -1, -1, -1, -1], [0, 0, 0, 0, 0, 0, 1]]


def test_a_last_number_is_a_score_only_where_it_cannot_be_a_move(tmp_path):
    read = read_positions(written(tmp_path, "4453 3\n4 -1\n1 2 3\n"), CONNECT4)
    assert (read.texts, read.values.tolist()) == (["4453", "4", "1 2 3"], [1, -1, UNKNOWN])
    assert read_positions(written(tmp_path, "1 2\n"), ENCORE).texts == ["1 2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("44\n\n4444444", "line 3: Illegal move '4' in position '444444'"),
        ("44\n1212121", "line 2: the game is over"),
        ("44\n12121213", "line 2: Illegal move '3'"),
        ("44 WWLL", "line 1: WWLL has 4 values"),
        ("44 .WWWWWW", "line 1: dots must mark"),
        ("4453 3 5", "line 1: '4453 3 5' is ambiguous"),
        ("moves,score\nNaN,3\n44,1", "line 2: Illegal move 'N'"),
        ("Just a title", "no positions"),
        ("4" * 30_000, "line 1: it is over the limit"),
    ],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    with pytest.raises(sparring.UserError, match=message):
        read_positions(written(tmp_path, content), CONNECT4)


@settings(max_examples=10)
@given(st.sampled_from(["connect4", "checkers", "othello"]), st.integers(0, 10_000))
def test_reading_in_a_batch_equals_playing_one_by_one(tmp_path, name, seed):
    game = sparring.game(name)
    positions = [random_position(game, 1 + 8 * index, seed + index // 2) for index in range(6)]
    path = written(tmp_path, "\n".join(position.text for position in positions))
    assert np.array_equal(read_positions(path, game).states, stack(positions))
