"""What players are given in hidden games, and what they say in games with chance, scores or more players."""

import numpy as np
import pytest
from every_game import EXAMPLES
from hidden_games import Recall

import sparring

KUHN, PIG, TRIO, LIGHTS = (sparring.game(EXAMPLES / f"{n}.py") for n in ("kuhn", "pig", "trio", "lights"))
# The second player holds the queen and faces a bet. Either of its moves ends the game.
BEHIND, AHEAD = "K Q bet", "J Q bet"


def bets_high_cards(position):
    return "Bet" if position.cells[0] > 1 else "pass"


class FirstLegal(sparring.Player):
    def act(self, seen, rng):
        return seen.masks.argmax(axis=1)


class Valuing(sparring.Player):
    """It takes the first legal action, and values states by a function."""

    def __init__(self, game, value):
        super().__init__(game)
        self.value = value

    def act(self, states, rng):
        return self.opinion(states).probabilities.argmax(axis=1)

    def opinion(self, states):
        masks = sparring.player("random", self.game)._action_probabilities(getattr(states, "_states", states))
        return sparring.Opinion(masks, np.full(masks.shape, np.nan), self.value(states))


@pytest.mark.parametrize(
    "spec", ["random", bets_high_cards, FirstLegal(KUHN), Valuing(KUHN, lambda seen: seen.cells[:, 0] / 2)]
)
def test_the_other_card_changes_nothing(spec):
    player = sparring.player(spec, KUHN)
    assert player.policy(BEHIND) == player.policy(AHEAD)
    assert player.choose([BEHIND] * 20, seed=1) == player.choose([AHEAD] * 20, seed=1)
    own = 1 if isinstance(spec, Valuing) else 0
    assert player.values(BEHIND) == player.values(AHEAD) == {"pass": own, "bet": own}


@pytest.mark.parametrize("name", ["state", "text", "moves", "history", "previous", "play", "children"])
def test_a_function_that_asks_for_more_is_told_what_it_has(name):
    with pytest.raises(sparring.UserError, match=f"cannot use position.{name}.*position.cells"):
        sparring.player(lambda position: getattr(position, name), KUHN).choose(BEHIND)


@pytest.mark.parametrize("peek", [list, np.asarray, lambda states: states[:, 0], lambda states: states.shape])
def test_a_subclass_that_asks_for_states_is_told_what_it_has(peek):
    class Peeker(sparring.Player):
        def act(self, states, rng):
            return peek(states)

    with pytest.raises(sparring.UserError, match=r"not given states.*\.cells, \.masks"):
        Peeker(KUHN).choose(BEHIND)


def test_a_player_can_hand_what_it_sees_to_another():
    inner = sparring.player(bets_high_cards, KUHN)

    class Wrapper(sparring.Player):
        def act(self, seen, rng):
            return inner.act(seen, rng)

    for outer in (Wrapper(KUHN), sparring.player(lambda position: inner.choose(position), KUHN)):
        assert outer.choose(["J Q", "Q J"]) == ["pass", "bet"]
    with pytest.raises(sparring.UserError, match=r"cannot be played: 'K'\. Legal moves: pass, bet"):
        sparring.player(lambda position: "K", KUHN).choose("J Q")


def test_a_function_is_asked_for_each_action_of_a_hidden_turn():
    class InOneTurn(Recall):
        @staticmethod
        def mid_turn(state):
            return state[0] == 2

        def move_name(self, state, actions):
            return "+".join(str(action + 1) for action in actions)

    def answer(seen):
        assert seen.legal_moves() == ["1", "2"]
        return "1" if seen.cells[0] else "2"

    assert sparring.player(answer, InOneTurn()).choose("1") == "1+2"


def test_no_player_is_asked_to_move_for_chance():
    player = sparring.player("random", PIG)
    for ask in (player.choose, player.policy, player.values):
        with pytest.raises(sparring.UserError, match=r"in 'roll': chance decides there.*such as 1"):
            ask("roll")
    with pytest.raises(sparring.UserError, match="chance decides"):
        player.act(PIG.position("roll").state, np.random.default_rng(0))


def test_a_move_that_leads_to_a_roll_is_worth_the_mean_of_the_rolls():
    player = Valuing(PIG, lambda states: (states[:, 2] + 10) / 200)  # By the turn's total.
    assert player.values("roll 4") == pytest.approx(
        {"roll": (-10 + 16 + 17 + 18 + 19 + 20) / 200 / 6, "hold": -10 / 200}
    )
    # At 96, three faces win at once.
    assert sparring.player("random", PIG).values("roll 6 " * 16) == pytest.approx({"roll": 3 / 6, "hold": 0})


def test_values_are_in_the_games_own_units():
    values = sparring.player("random", LIGHTS).values("1 1 2 2 7")
    assert values.pop("7") == 8 and set(values.values()) == {4.5}
    assert Valuing(LIGHTS, lambda states: np.full(len(states), 7)).values("1 1 2 2 7")["1"] == 7
    with pytest.raises(sparring.UserError, match=r"values must be scores from 0 to 9.*not -1"):
        Valuing(LIGHTS, lambda states: -np.ones(len(states))).values("1 1 2 2 7")


def test_with_three_players_a_move_is_valued_at_its_makers_next_turn():
    player = Valuing(TRIO, lambda states: (states[:, 25] + 1) / 10)  # By who is to move.
    values = player.values("25 1 15 13 2 21")  # The second player will take square 3 and win, unless blocked.
    assert values.pop("19") == 1 and values.pop("3") == pytest.approx(0.1) and set(values.values()) == {-1}
