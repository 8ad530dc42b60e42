"""The pictures and gestures of games that write none, against what their states hold."""

import io
import random
import re
from xml.etree import ElementTree

import pytest
from every_game import EXAMPLES

import sparring
from sparring import Gesture, Picture, Square
from sparring.charts.boards import board_svg
from sparring.cli.board import board_text

MOVER, WINNER, VIEW = 25, 26, 27
FIXED, OFFSET, SWAPPED, FLIPPED, TURNED, TRANSPOSED, INTERLEAVED = VIEWS = range(7)
MAN, KING = 1, 2


class Raid(sparring.Game):
    """Men and kings step to any next square, and taking a king wins. The state says how it is shown."""

    name = "raid"
    board = (5, 5)
    actions = 625
    cell_kinds = 5
    extra_cells = 1

    def __init__(self, view=FIXED, **declared):
        self.view = view
        vars(self).update(declared)

    def start(self):
        return [-MAN, -KING, -MAN, -MAN, *[0] * 16, MAN, KING, MAN, 0, MAN, 0, sparring.ONGOING, self.view]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        return state[WINNER]

    @staticmethod
    def legal(state, mask):
        sign = 1 - 2 * state[MOVER]
        for action in range(625):
            a, b = divmod(action, 25)
            is_next = max(abs(a // 5 - b // 5), abs(a % 5 - b % 5)) == 1
            mask[action] = is_next and state[a] * sign > 0 >= state[b] * sign

    @staticmethod
    def play(state, action, after):
        source, target = divmod(action, 25)
        after[source], after[target], after[MOVER] = 0, state[source], 1 - state[MOVER]
        if abs(state[target]) == KING:
            after[WINNER] = state[MOVER]

    @staticmethod
    def observe(state, cells):
        view, second = state[VIEW], state[MOVER] == 1 and state[VIEW] >= SWAPPED
        for square in range(25):
            piece, (row, column) = -state[square] if second else state[square], divmod(square, 5)
            if second and view in (FLIPPED, TURNED):
                row, column = 4 - row, 4 - column if view == TURNED else column
            if second and view == TRANSPOSED:
                row, column = column, row
            content = piece + 2 if view == OFFSET else piece if piece >= 0 else 2 - piece
            cells[5 * row + column] = 2 * abs(piece) - (piece > 0) if view == INTERLEAVED else content
        cells[25] = state[MOVER]


class Drop(sparring.Game):
    """Discs fall down three columns, and whoever fills the middle one wins."""

    name = "drop"
    board = (3, 3)
    actions = 3

    def start(self):
        return [-1] * 9 + [0]

    @staticmethod
    def mover(state):
        return state[9]

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[1] < 0 else state[1]

    @staticmethod
    def legal(state, mask):
        for column in range(3):
            mask[column] = state[column] < 0

    @staticmethod
    def play(state, action, after):
        while action < 6 and state[action + 3] < 0:
            action += 3
        after[action], after[9] = state[9], 1 - state[9]

    @staticmethod
    def observe(state, cells):
        for square in range(9):
            cells[square] = 0 if state[square] < 0 else 1 if state[square] == state[9] else 2


def example(name):
    return sparring.game(EXAMPLES / f"{name}.py")


def random_game(game, seed=0, longest=80):
    position, rng = game.position(), random.Random(seed)
    while not position.result and len(position.history) < longest:
        position = position.play(rng.choice(position.legal_moves()))
    return position.history


def squares_of(position):
    return [square for row in position.game.draw(position.state).squares for square in row]


def text_of(game, moves=""):
    return board_text(game.draw(game.position(moves).state)).plain


@pytest.mark.parametrize("view", VIEWS)
def test_the_board_stands_still_whichever_side_its_cells_are_from(view):
    game, looks = sparring.game(Raid(view)), set()
    for position in random_game(game):
        pieces = position.state[:25].tolist()
        squares = squares_of(position)
        assert [square.owner for square in squares] == [int(p < 0) if p else None for p in pieces]
        looks |= {(piece, square.text) for piece, square in zip(pieces, squares, strict=True)}
        for (action,), _ in position.options().values():
            source, target = divmod(action, 25)
            assert game.gesture(position.state, action) == Gesture(divmod(target, 5), divmod(source, 5))
    texts = dict(looks)
    assert len(looks) == 5 and texts[0] == "" and texts[MAN] != texts[KING] and texts[-MAN] != texts[-KING]


@pytest.mark.parametrize("name", ["gomoku", "hex", "breakthrough", "ultimate", "morris", "minichess", "go"])
def test_an_examples_gestures_are_the_squares_that_its_moves_name(name):
    game = example(name)
    for position in random_game(game)[::7]:
        picture = game.draw(position.state)
        for move, ((action,), _) in position.options().items():
            gesture = game.gesture(position.state, action)
            places = filter(None, (gesture.source, gesture.target))
            named = [picture.column_labels[column] + picture.row_labels[row] for row, column in places]
            assert named == re.findall(r"[a-o]\d+", move)


@pytest.mark.parametrize("name", ["connect4", "othello", "checkers"])
def test_the_defaults_find_what_the_built_in_games_write(name):
    game = sparring.game(name)

    class Bare(type(game)):
        draw, gesture = sparring.Game.draw, sparring.Game.gesture

    bare = Bare()
    for position in random_game(game):
        state, owners = position.state, [square.owner for square in squares_of(position)]
        assert [square.owner for row in bare.draw(state).squares for square in row] == owners
        for (action, *_), _ in position.options().values():
            assert bare.gesture(state, action) == game.gesture(state, action)


def test_a_pass_after_a_ko_has_no_square():
    game = example("go")
    position = game.position("b1 c1 a2 d2 b3 c3 j9 b2 c2")
    assert squares_of(position)[7 * 9 + 1] == Square(text="#")
    assert game.gesture(position.state, 81) == Gesture()


def test_moves_that_are_columns_label_them_and_land_where_the_piece_does():
    game = sparring.game(Drop)
    assert text_of(game, "1 1 3") == " . . .\n o . .\n x . x\n 1 2 3"
    assert game.draw(game.position().state).style == "holes"
    assert [game.gesture(game.position("1 1 3").state, a).target for a in range(3)] == [
        (0, 0),
        (2, 1),
        (1, 2),
    ]


def test_counts_stay_in_their_places_and_a_sowing_starts_at_its_pit():
    class Bare(type(example("kalah"))):
        draw, gesture = sparring.Game.draw, sparring.Game.gesture

    game = sparring.game(Bare)
    for position in random_game(game):
        assert [(each.owner, int(each.text)) for each in squares_of(position)] == [
            (None, seeds) for seeds in position.state[:14]
        ]
        for (action,), _ in position.options().values():
            assert game.gesture(position.state, action) == Gesture((position.mover, action))


def test_gestures_follow_a_games_own_picture():
    class UpsideDown(Drop):
        def draw(self, state):
            return Picture(super().draw(state).squares[::-1])

    game = sparring.game(UpsideDown)
    assert game.gesture(game.position("2").state, 1) == Gesture((1, 1))
    assert game.gesture(game.position("2").state, 2) == Gesture((0, 2))


def test_named_pieces_have_glyphs_and_the_terminal_tells_their_sides_apart():
    game = sparring.game(Raid(TURNED, cell_names=("", "soldier", "king", "soldier", "king")))
    assert squares_of(game.position())[:2] == [
        Square(1, text="S", name="soldier"),
        Square(1, text="♔", name="king"),
    ]
    assert text_of(game).splitlines()[::4] == ["5 s k s s .", "1 S K S . S"]
    assert text_of(sparring.game(Raid())).splitlines()[0] == "5 o1 o2 o1 o1  ."


def test_hexagons_regions_and_lines_in_the_terminal():
    assert text_of(example("hex"), "a1 b2").splitlines()[:2] == [" 1 x" + " ." * 10, "  2 . o" + " ." * 9]
    assert text_of(example("ultimate"), "d7").splitlines()[2:4] == [
        "7 . . . | x . . | . . .",
        " -------+-------+------",
    ]
    assert text_of(example("morris"), "d7 b4").splitlines()[:4] == [
        "7 . - - x - - .",
        "6 | . - . - . |",
        "5 | | . . . | |",
        "4 . o .   . . .",
    ]


@pytest.mark.parametrize(("style", "below"), [("hexagons", (0, 1)), ("hexagons-left", (1, 2))])
def test_a_hexagon_touches_two_in_the_row_below(style, below):
    svg = ElementTree.fromstring(board_svg(sparring.game(Raid(board_style=style)).position()))
    corners = [set(each.get("points").split()) for each in svg.iterfind("{*}polygon")]
    assert tuple(column for column in range(5) if len(corners[1] & corners[5 + column]) == 2) == below


def test_a_side_named_white_has_white_pieces_though_it_moves_first():
    svg = ElementTree.fromstring(board_svg(example("morris").position("d7")))
    assert [each.get("fill") for each in svg.iterfind("{*}circle[@r='15']")] == ["#fafafa"]
    assert len(svg.findall("{*}line")) == 32  # Two for each of the 16 mills.


def test_the_terminal_takes_a_moves_squares_as_well_as_its_number(command, monkeypatch, tmp_path):
    (tmp_path / "raid.py").write_text(
        "from test_drawing import Raid as Base\n\nclass Raid(Base):\n    pass\n"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("moves\na1-a2\nundo\n516\nquit\n"))
    status, out, _ = command("play", "random", "--game", tmp_path / "raid.py")
    assert status == 0 and "516 (a1a2)" in out and "Illegal" not in out
    assert out.count("2 x1  .  .  .  .") == 2


@pytest.mark.parametrize(
    "declared",
    [{"cell_names": "ab"}, {"board_style": "hex"}, {"board_regions": 3}, {"board_edges": (0, 2)}],
)
def test_a_faulty_declaration_is_named(declared):
    with pytest.raises(ValueError, match=f"Raid: {next(iter(declared))} must"):
        sparring.game(Raid(**declared))
