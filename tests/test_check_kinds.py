"""The check, symmetries and fingerprints in games with chance, scores, secrets, or other than two players."""

import chance_toys as toys
import pytest
from chance_toys import Coins, Race, Throw
from every_game import EXAMPLES
from toys import variant

import sparring
from sparring.checker.check import check_game, needs_mover_cell, quick_check
from sparring.rules.fingerprint import Fingerprint, fingerprint, what_changed

MIRROR = sparring.Symmetry((2, 1, 0, 3), (0, 3, 2, 1))


def example(name, **members):
    game = sparring.game(EXAMPLES / f"{name}.py")
    return variant(type(game), **members) if members else game


def checked(game):
    return check_game(game, tree_size=3000, games=20, texts=20)


def mirrored(rule):
    game = Coins(rule)
    game.symmetries = lambda: [MIRROR]
    return game


def race_for(players):
    game = Race()
    game.players = players
    return game


def name_by_the_secret(self, state, action):
    return str((action + state[1]) % 3)


# The game, the kind of fault, words of its message, and the fewest moves that expose it (counted by hand).
BROKEN = {
    "negative weight": (Race(toys.NEGATIVE), "chances-range", "action 1 the weight -1", 2),
    "infinite weight": (Race(toys.INFINITE), "chances-range", "the weight inf", 2),
    "score out of range": (Race(toys.OVERPAYS), "scores-range", "score_range allows -4 to 4", 5),
    "chances writes": (Race(toys.WEIGHTS_WRITE), "changes-input", "chances changes `state`", 2),
    "scores writes": (Race(toys.SCORES_WRITE), "changes-input", "scores changes `state`", 5),
    "third player moves": (Race(toys.THIRD_MOVES), "mover-range", "mover gives 2", 1),
    "third player wins": (Race(toys.THIRD_WINS), "outcome-range", "outcome gives 2", 5),
    "rolls for ever": (Race(toys.ROLLS_FOR_EVER), "never-ends", "only chance moves", 2),
    "rolls and counts": (Race(toys.COUNTS_FOR_EVER), "never-ends", "only chance moves", None),
    "no way out": (Race(toys.TRAPS), "never-ends", "cannot end, whatever is rolled", 2),
    "idle player": (race_for(3), "idle-player", "Player 2 never moves, though the game is for 3", 0),
    "idle opponent": (variant(Coins, players=2), "idle-player", "`players = 1`", 0),
    "secret pick": (Throw(), "undeclared-hidden", "`hidden = True`", 1),
    "secret drop": (Coins(toys.SECRET), "undeclared-hidden", "which move is best", None),
    "secret cards": (example("kuhn", hidden=False), "undeclared-hidden", "`hidden = True`", None),
    "telling moves": (Throw(hidden=True, is_leaky=True), "leak", "different legal moves", 1),
    "telling names": (
        type("Named", (Throw,), {"action_name": name_by_the_secret})(True),
        "leak",
        "is called",
        1,
    ),
    "loaded mirror": (mirrored(toys.LOADED), "false-symmetry", "matching chances", 1),
    "lopsided mirror": (mirrored(toys.LOPSIDED), "false-symmetry", "matching scores", 6),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_fault_is_named_with_its_shortest_moves_and_stops_training(case):
    game, kind, words, fewest = BROKEN[case]
    [fault] = checked(game).faults
    assert fault.kind == kind and words in fault.message and fewest in (None, len(fault.moves))
    with pytest.raises(sparring.UserError, match=kind):
        quick_check(game)


@pytest.mark.parametrize(
    "game",
    [Race(), Throw(hidden=True), Coins(toys.BONUS), mirrored(toys.EVEN)]
    + [example(name) for name in ("pig", "kuhn", "leduc", "trio", "lights")],
    ids=str,
)
def test_a_sound_game_passes_with_no_note(game):
    report = checked(game)
    assert report.faults == report.notes == []


def test_the_new_rules_are_timed():
    assert {"chances", "scores"} < {rule.name for rule in checked(Race()).speeds if rule.microseconds > 0}


def test_a_winner_who_is_paid_less_gets_only_a_note():
    report = checked(Race(toys.PAYS_THE_LOSER))
    assert report.ok and "wins after 1-1 step+step 0-0 1-1 step+step, but scores pays" in report.notes[0]


def test_players_who_could_both_refuse_to_roll_get_only_a_note():
    def hold_anything(state, mask):
        mask[:2] = True

    report = checked(example("pig", legal=hold_anything))
    assert report.ok and report.notes == ["The players could refuse to roll for ever, as after hold hold."]


def test_a_deal_in_a_fixed_order_does_not_make_a_symmetry_false():
    report = checked(mirrored(toys.DEALT_IN_ORDER))
    assert report.ok and "tested only" in report.notes[0]


def test_the_moves_shown_for_a_secret_look_alike_and_differ():
    game = BROKEN["secret cards"][0]
    [fault] = checked(game).faults
    one, other = (game.position(" ".join(moves)) for moves in (fault.moves, fault.other_moves))
    assert one != other and one.mover == other.mover and one.cells.tolist() == other.cells.tolist()


def observe_from_the_first_seat(state, cells):
    cells[:] = state[:3]


def pay_the_first_seat_more(state, scores):
    scores[0], scores[1] = (3, -1) if state[0] == 4 else (-1, 1)


@pytest.mark.parametrize(
    ("game", "is_needed"),
    [
        (Race(), False),
        (example("pig"), False),
        (example("trio"), False),
        (example("lights"), False),
        (example("kuhn"), True),
        (example("pig", observe=observe_from_the_first_seat), True),
        (variant(Race, scores=pay_the_first_seat_more), True),
    ],
)
def test_a_network_is_told_who_moves_only_where_the_seat_matters(game, is_needed):
    assert needs_mover_cell(game) == is_needed


@pytest.mark.parametrize(("rule", "holds"), [(toys.EVEN, True), (toys.LOADED, False), (toys.LOPSIDED, False)])
def test_a_symmetry_is_found_only_if_odds_and_scores_keep_it(rule, holds):
    cells, actions = Coins(rule).symmetry_tables
    assert (cells[1:].tolist(), actions[1:].tolist()) == tuple([list(order)] * holds for order in MIRROR)


@pytest.mark.parametrize(("name", "count"), [("trio", 8), ("lights", 8), ("pig", 1), ("kuhn", 1)])
def test_the_examples_have_the_symmetries_of_their_boards(name, count):
    cells, actions = example(name).symmetry_tables
    assert len(cells) == count and (count == 1 or (cells[:, : actions.shape[1]] == actions).all())


@pytest.mark.parametrize(
    ("edited", "words"),
    [
        (Coins(toys.LOADED), "chances gives other odds at the start"),
        (Coins(toys.LOPSIDED), "scores pays other amounts after 6 actions"),
        (variant(Coins, score_range=(0, 10)), "score_range was (0.0, 9.0), and is now (0.0, 10.0)"),
        (variant(Coins, hidden=True), "hidden was False, and is now True"),
        (variant(Coins, scores=sparring.Game.scores), "it no longer has its scores method"),
    ],
)
def test_the_fingerprint_names_an_edit(edited, words):
    stored = Fingerprint.model_validate_json(fingerprint(Coins()).model_dump_json())
    assert words in what_changed(stored, edited) and what_changed(stored, Coins()) is None


def test_weights_on_another_scale_are_no_edit():
    def in_sixths(state, weights):
        weights[2:] = state[4] / 6

    assert what_changed(fingerprint(example("pig")), example("pig", chances=in_sixths)) is None
