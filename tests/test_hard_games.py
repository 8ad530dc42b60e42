"""Games unlike the built-in ones, which must be learned with the defaults; and games that were edited."""

import pytest
from test_own_games import nim

import sparring


class Marathon(sparring.Game):
    """300 turns. The first action scores a point and the second does not. The most points win."""

    name = "marathon"
    board = (1, 1)
    actions = 2
    cell_kinds = 64
    extra_cells = 2

    def start(self):
        return [0, 0]  # turns played, and the first player's lead

    @staticmethod
    def mover(state):
        return state[0] % 2

    @staticmethod
    def outcome(state):
        if state[0] < 300:
            return sparring.ONGOING
        return sparring.DRAW if state[1] == 0 else int(state[1] < 0)

    @staticmethod
    def legal(state, mask):
        mask[:] = True

    @staticmethod
    def play(state, action, after):
        after[0] += 1
        after[1] += (1 - action) * (1 - 2 * (state[0] % 2))

    @staticmethod
    def observe(state, cells):
        lead = state[1] * (1 - 2 * (state[0] % 2))
        cells[0], cells[1], cells[2] = 31 + max(-31, min(31, lead)), state[0] // 5, state[0] % 2


class Corridor(sparring.Game):
    """The first of 3,001 actions names the loser. All the others are forced."""

    name = "corridor"
    board = (1, 1)
    actions = 2

    def start(self):
        return [0, 0]  # actions played, and the winner

    @staticmethod
    def mover(state):
        return state[0] % 2

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[0] < 3001 else state[1]

    @staticmethod
    def legal(state, mask):
        mask[0], mask[1] = True, state[0] == 0

    @staticmethod
    def play(state, action, after):
        after[0] += 1
        after[1] = state[1] if state[0] else 1 - action

    @staticmethod
    def observe(state, cells):
        cells[0] = min(state[0], 1)


def test_a_long_game_is_learned(tmp_path):
    sparring.train(Marathon, steps=1_500_000, out=tmp_path)
    assert sparring.match(Marathon, tmp_path, "random", 100).score > 0.9


def test_a_choice_before_thousands_of_forced_moves_is_learned(tmp_path):
    sparring.train(Corridor, steps=100_000, out=tmp_path)
    game = sparring.game(Corridor)
    assert sparring.player(tmp_path, game).choose(game.position()) == "2"
    # No opening may use up the only choice, which would leave every match at 50%.
    assert sparring.match(game, tmp_path, "random", 200).score > 0.65


@pytest.fixture(scope="module")
def nim_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nim")
    return sparring.train(nim(folder), steps=200, out=folder / "run").folder


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("return 1 - state[1]", "return state[1]", "outcome gives another result"),
        ("cells[0] = state[0]", "cells[0] = 9 - state[0]", "observe writes other cells"),
    ],
)
def test_an_agent_refuses_a_game_that_was_edited(nim_run, tmp_path, command, old, new, said):
    edited, before = nim(tmp_path, old, new), {path: path.read_bytes() for path in nim_run.glob("*.*")}
    for arguments in (("grade", nim_run), ("resume", nim_run, "--steps", 900)):
        status, _, error = command(*arguments, "--game", edited)
        assert status == 2 and said in error
    assert all(path.read_bytes() == content for path, content in before.items())


def test_an_agent_plays_a_game_that_was_only_rewritten(nim_run, tmp_path):
    rewritten = nim(tmp_path, "return TAKES[action]", "return action + 1  # Quicker.")
    assert sparring.match(rewritten, nim_run, "random", 10).games == 10
