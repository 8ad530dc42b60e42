import json

import numpy as np
import pytest

import sparring
from sparring.judge.analyse import analyse_position
from sparring.players.opinion import Opinion
from sparring.players.simple import Uniform
from sparring.rules.batch import view

# Yellow's third move leaves column 1 open.
GAME = '[Game "connect4:5x4"]\n1. 1 2 2. 1 2 3. 1 5 {oops} 4. 1 1-0\n'


class Even(Uniform):
    """Spreads its probability evenly, and values an action at its number over 1,000."""

    def opinion(self, states):
        masks = view(self.game, states).masks
        values = np.where(masks, np.arange(self.game.actions) / 1000, np.nan)
        return Opinion(masks / masks.sum(axis=1, keepdims=True), values, np.zeros(len(states)))


def test_a_position_gets_values_probabilities_and_exact_verdicts(command):
    result = json.loads(command("analyse", "alphabeta@2", "12121", "--game", "connect4:5x4", "--json")[1])
    assert (result["best_move"], result["mover"]) == ("1", "Yellow")
    assert [move["probability"] for move in result["moves"]] == [1, 0, 0, 0, 0]
    for move in result["moves"][1:]:
        assert (move["value"], move["exact"]) == (-1, {"value": "loss", "turns_left": 2})


def test_a_multi_jump_has_the_product_of_its_hops():
    game = sparring.game("checkers")
    position = game.position("B:W10,18,19,32:B6,7")
    moves = {m.move: m for m in analyse_position(Even(game), position, exact=False).moves}
    assert {name: m.probability for name, m in moves.items()} == {
        "6x15x22": 0.25,
        "6x15x24": 0.25,
        "7x14x23": 0.5,
    }
    options = position.options()
    assert moves["6x15x24"].value == options["6x15x24"].actions[1] / 1000
    assert moves["7x14x23"].value == options["7x14x23"].actions[0] / 1000


def test_the_expected_line_is_in_whole_moves():
    class Planner(Even):
        def act(self, states, rng):
            return np.full(len(states), 3)

        def opinion(self, states):
            return Opinion(**{**vars(super().opinion(states)), "lines": [[3, 2, 3]]})

    result = sparring.analyse(Planner(sparring.game("connect4")), "1", exact=False)
    assert (result.line, result.best_move) == (["4", "3", "4"], "4")


def test_a_player_without_an_opinion_still_chooses(command):
    status, out, _ = command("analyse", "punisher", "12121", "--game", "connect4:5x4")
    assert status == 0
    assert "punisher would play 1." in out
    assert "probability" not in out
    assert "The game is over" in command("analyse", "random", "1212121", "--game", "connect4:5x4")[1]


@pytest.mark.parametrize(("player", "exact"), [("alphabeta@2", False), ("random", True)])
def test_blunders_are_marked_and_written(tmp_path, player, exact):
    (tmp_path / "in.pdn").write_text(f"{GAME}\n{GAME.replace('4. 1', '4. 9')}")
    review = sparring.analyse(player, tmp_path / "in.pdn", out=tmp_path / "out.pdn", exact=exact)
    *_, blunder, win = review.games[0].moves
    assert (blunder.blunder, blunder.side, win.blunder) == (True, "Yellow", False)
    assert "9" in review.games[1].error
    record = sparring.read_games(tmp_path / "out.pdn")[0]
    assert (record.moves, record.marks[5]) == (list("1212151"), "??")
    assert record.comments[5].startswith("oops ")


def test_a_problem_without_moves_gets_a_suggestion(tmp_path):
    (path := tmp_path / "problems.pdn").write_text('[FEN "B:W10,18:B6,7"]\n')
    assert sparring.analyse("alphabeta@2", path, exact=False).games[0].suggestion in ("6x15x22", "7x14x23")


def test_the_command_reviews_a_file_and_never_overwrites_it(command, tmp_path):
    (path := tmp_path / "in.pdn").write_text(GAME)
    assert "5??" in command("analyse", "mcts@200", path)[1]
    assert command("analyse", "random", path, "--out", path)[0] == 2
    assert path.read_text() == GAME
    assert "Cannot read" in command("analyse", "random", tmp_path / "none.pdn")[2]


def test_a_game_that_white_starts_is_numbered_as_its_file_is(command, tmp_path):
    path = tmp_path / "white.pdn"
    path.write_text('[FEN "W:W21-32:B1-12"]\n1... 22-18 2. 11-15 *\n')
    status, out, _ = command("analyse", "random", path, "--no-exact")
    rows = [line.split()[:3] for line in out.splitlines()]
    assert status == 0 and ["1...", "White", "22-18"] in rows and ["2.", "Black", "11-15"] in rows
