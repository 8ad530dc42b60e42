"""What the server says of a game's end and of its board, which it finds from the rules alone."""

import pytest
from served import ask

import sparring
from sparring.web.endings import why_drawn, winning_squares

SHUFFLE = "1-5 32-28 5-1 28-32 "


class Hex(sparring.Game):
    """On 4x4. The first player joins top to bottom, and the second left to right."""

    name = "hex4"
    board = (4, 4)
    actions = 16

    def start(self):
        return [0, 0, 0]  # Each player's squares as bits, then the mover.

    @staticmethod
    def mover(state):
        return state[2]

    @staticmethod
    def outcome(state):
        for player in range(2):
            reached = state[player] & (0x1111 if player else 0x000F)
            for _ in range(16):
                left, right = reached & 0xEEEE, reached & 0x7777
                grown = reached << 4 | reached >> 4 | left >> 1 | left << 3 | right << 1 | right >> 3
                reached |= grown & state[player]
            if reached & (0x8888 if player else 0xF000):
                return player
        return sparring.ONGOING

    @staticmethod
    def legal(state, mask):
        for square in range(16):
            mask[square] = (state[0] | state[1]) >> square & 1 == 0

    @staticmethod
    def play(state, action, after):
        after[state[2]] |= 1 << action
        after[2] = 1 - state[2]

    @staticmethod
    def observe(state, cells):
        for square in range(16):
            cells[square] = (state[state[2]] >> square & 1) + 2 * (state[1 - state[2]] >> square & 1)


@pytest.mark.parametrize(
    ("game", "position", "squares"),
    [
        ("connect4", "4455667", [[5, 3], [5, 4], [5, 5], [5, 6]]),
        ("connect4", "12121232", [[2, 1], [3, 1], [4, 1], [5, 1]]),
        ("connect4", "445566", []),
        ("tictactoe", "1 2 5 3 9", [[0, 0], [1, 1], [2, 2]]),
        ("five", "5 100 19 102 33 104 47 106 61", [[0, 4], [1, 3], [2, 2], [3, 1], [4, 0]]),
        ("othello", "d3 c3 b3 d2 e1 d6 d7 e3 f4", []),  # Black has rows of discs, but wins by their number.
        ("checkers", "B:W10:B6,1,2,3 6x15", []),
    ],
)
def test_the_winning_line_is_found_only_in_games_that_have_one(client, game, position, squares):
    board = ask(client, "board", game, position=position)
    assert board["winning"] == squares and bool(board["result"]) == (position != "445566")


def test_a_winning_chain_leaves_out_the_pieces_that_it_does_not_need():
    assert winning_squares(Hex().position("3 1 6 2 16 4 10 5 13")) == [(0, 2), (1, 1), (2, 1), (3, 0)]


def test_why_a_game_of_checkers_is_drawn():
    checkers = sparring.game("checkers")
    assert (
        why_drawn(checkers.position(f"B:WK32,21:BK1,2,12 {SHUFFLE * 2}"))
        == "The same position came up 3 times."
    )
    position = checkers.position("B:WK32,21:BK1,12:H76 1-5 32-28 5-9 28-24")  # 76 such moves came before.
    assert why_drawn(position) == "The game reached its limit of 80 moves in a row with no progress."


def test_a_side_has_its_own_end_only_where_the_rules_give_it_one(client):
    below = {
        game: ask(client, "board", game)["below"]
        for game in ("checkers", "kalah", "connect4", "othello", "five")
    }
    assert below == {"checkers": 0, "kalah": 0, "connect4": None, "othello": None, "five": None}
