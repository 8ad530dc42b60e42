"""A player's move is the same, whoever asks for it."""

import numpy as np
from exported import random_agent
from solver_toys import RING

import sparring
from sparring.agents.file import StoredHead
from sparring.judge.human_game import HumanGame
from sparring.players.turns import play_out, play_turn
from sparring.rules.game_batch import GameBatch

CHECKERS = sparring.game("checkers")


def moves_by_every_path(player, position):
    games = GameBatch.from_positions([position])
    play_turn(player, games, np.random.default_rng(0))
    return {
        games.position(0).last_move,
        *player.choose([position]),
        HumanGame(player, "first", position).reply(),
        sparring.analyse(player, position, exact=False).best_move,
    }


def test_a_proven_win_is_taken_over_a_higher_estimate():
    player = random_agent("checkers", "mlp", StoredHead(kind="value", discount=0.99))
    player.agent.network.weights()["output.bias"][:] = -20  # Every position seems lost for its mover.
    assert moves_by_every_path(player, CHECKERS.position("B:W24:B2,5,10,12,K15")) == {"15-19"}


def test_a_function_is_asked_once_for_a_move_of_several_actions():
    asked = []

    def long_way(position):
        asked.append(position)
        return "6x15x24"

    position = CHECKERS.position("B:W10,18,19:B6,7")
    assert moves_by_every_path(sparring.player(long_way, CHECKERS), position) == {"6x15x24"}
    assert asked == [position] * 4


def test_a_batch_counts_the_repetitions_that_its_positions_bring():
    position = CHECKERS.position("B:WK32:BK1 1-5 32-28 5-1 28-32 1-5 32-28 5-1")
    games = GameBatch.from_positions([position, CHECKERS.position("W:WK28:BK1")])
    play_turn(sparring.player(lambda _: "28-32", CHECKERS), games, np.random.default_rng(0))
    assert [games.position(row).result for row in (0, 1)] == ["draw", None]
    np.testing.assert_equal(games.scores, [[0, 0], [np.nan, np.nan]])


def test_only_a_game_that_goes_on_after_10_000_turns_is_stopped():
    class Circler(sparring.Player):
        def act(self, states, rng):
            return np.zeros(len(states), int)

    games = GameBatch.from_positions([RING.position()])
    assert play_out([Circler(RING, "circler")], games, np.zeros(2, int), np.random.default_rng(0)).all()
    assert len(games.actions_of(0)) == 10_000
