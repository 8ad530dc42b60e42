"""A library call that is given the wrong thing does what was meant, or says what to pass."""

import threading

import numpy as np
import pytest

import sparring
from sparring.files import user_path

CONNECT4 = sparring.game("connect4")
THREAT = CONNECT4.position("12121")
SEARCHER = sparring.player("alphabeta@2", CONNECT4)


def test_a_lone_position_gets_a_lone_move_and_text_stands_for_a_position():
    assert SEARCHER.choose(THREAT) == SEARCHER.choose("12121") == "1"
    assert SEARCHER.choose(text for text in ("12121", THREAT)) == ["1", "1"]


@pytest.mark.parametrize("given", [THREAT, [THREAT], ["12121"], THREAT.state, [THREAT.state.tolist()]])
def test_positions_stand_for_states(given):
    assert SEARCHER.opinion(given).probabilities.tolist() == [[1, 0, 0, 0, 0, 0, 0]]
    assert SEARCHER.act(given, np.random.default_rng(0)).tolist() == [0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SEARCHER.choose(THREAT.state[None]), "Give positions"),
        (lambda: SEARCHER.choose(None), "positions must be"),
        (lambda: SEARCHER.choose([THREAT], seed=-1), "seed must be 0 or more"),
        (lambda: SEARCHER.opinion(THREAT.cells), r"rows of \d integers"),
        (lambda: SEARCHER.opinion([]), "one or more positions"),
        (lambda: SEARCHER.opinion(sparring.game("othello").position()), "plays connect4, not othello"),
        (lambda: SEARCHER.opinion(CONNECT4.position("1212121").state), "the game is over"),
        (lambda: sparring.match("connect4", "random", "random", games="10"), "games must be a whole number"),
        (lambda: sparring.match("connect4", "random", None), "b must be a Player or text"),
        (lambda: sparring.match(SEARCHER, "random", "connect4"), "game must be a Game"),
        (lambda: sparring.match("connect4", sparring.Player, "random"), "is a class"),
        (lambda: sparring.tournament("connect4", ["random", 3]), "not 3"),
        (lambda: sparring.grade(SEARCHER, [THREAT]), "is not a path"),
        (lambda: sparring.analyse(SEARCHER, [THREAT]), "must be a Position or text"),
        (lambda: sparring.solve("connect4", THREAT, seconds="1s"), "seconds must be a number"),
        (lambda: sparring.read_games(3), "path must be text or a path"),
        (lambda: sparring.write_games("never.pdn", [THREAT]), "Give game records"),
        (lambda: sparring.serve(port="80"), "port must be a whole number"),
        (lambda: SEARCHER.opinion([[1, 2], [3]]), "one or more positions"),
        (lambda: CONNECT4.position(4453), "text must be text"),
        (lambda: THREAT.perft(2.5), "depth must be a whole number"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(sparring.UserError, match=message):
        call()


def test_numpys_numbers_are_numbers():
    assert sparring.match("connect4", "random", "random", np.int64(4), seed=np.int32(1)).games == 4


class Answering(sparring.Player):
    def __init__(self, actions=(1,), opinion=None):
        super().__init__("connect4")
        self.actions, self.answer = actions, opinion

    def act(self, states, rng):
        states[:] = -1  # The games are none the worse for it.
        return self.actions

    def opinion(self, states):
        return self.answer


@pytest.mark.parametrize("actions", [[0], [7], [-1], [10**12], np.array([255], np.uint8)])
def test_an_illegal_action_is_refused(actions):
    full_column, player = CONNECT4.position("111111"), Answering(actions)
    with pytest.raises(
        sparring.UserError, match=r"Answering gave the illegal action .* \[1, 2, 3, 4, 5, 6\]"
    ):
        player.choose([full_column])
    with pytest.raises(sparring.UserError, match="illegal action"):
        player.sample(full_column.state[None], np.random.default_rng(0))


@pytest.mark.parametrize("actions", [None, 3, [], [1, 2], [[1]], [1.0], ["4"], [True], [[1], 2]])
def test_misshapen_actions_are_refused(actions):
    with pytest.raises(sparring.UserError, match="one whole number for each"):
        Answering(actions).choose([THREAT])


def test_a_plain_list_of_actions_will_do():
    assert Answering([np.int8(3)]).choose([THREAT]) == ["4"]


@pytest.mark.parametrize(
    ("opinion", "message"),
    [
        (np.ones((1, 7)), "must be a sparring.Opinion"),
        (sparring.Opinion(np.ones(7), np.ones((1, 7)), [0]), r"probabilities must have the shape \(1, 7\)"),
        (sparring.Opinion(np.ones((1, 7)), np.ones((1, 7)), [0], [[1, 99]]), "illegal action 99"),
    ],
)
def test_a_misshapen_opinion_is_refused(opinion, message):
    with pytest.raises(sparring.UserError, match=message):
        sparring.analyse(Answering(opinion=opinion), THREAT, exact=False)


def test_a_users_players_run_on_the_thread_that_called():
    threads = set()

    def function(position):
        threads.add(threading.current_thread())
        return SEARCHER.choose(position)

    class Subclass(sparring.Player):
        def act(self, states, rng):
            threads.add(threading.current_thread())
            return SEARCHER.act(states, rng)

    sparring.match(CONNECT4, function, Subclass(CONNECT4), 2)
    assert threads == {threading.current_thread()}


@pytest.mark.posix("relies on Unix's home folders")
def test_a_tilde_is_read_as_a_shell_reads_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert user_path("~/runs") == tmp_path / "runs"
    assert user_path("~nobody-at-all/runs").parts == ("~nobody-at-all", "runs")


@pytest.mark.parametrize(
    "arguments",
    [
        "grade ~m",
        "grade random ~m --game connect4",
        "check ~m/game.py",
        "analyse random ~m/a.pdn",
        "report ~m",
    ],
)
def test_a_tilde_before_no_users_name_is_a_missing_file(command, arguments):
    status, _, error = command(*arguments.split())
    assert status == 2
    assert "~m" in error
