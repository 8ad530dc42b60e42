"""Whatever a user's rule does, no kernel goes out of bounds, and the error names the rule and the state."""

from types import ModuleType

import numba
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import Encore, variant

import sparring
from sparring.compiled.bits import first_above
from sparring.games.connect4 import Connect4
from sparring.rules import batch


@numba.njit
def first_too_large(row, limits):
    return first_above(row, limits.ctypes.data)


@given(st.lists(st.integers(0, 254), min_size=1, max_size=70), st.sets(st.integers(0, 69), max_size=2))
def test_the_vector_scan_finds_the_first_byte_over_its_limit(limits, over):
    row = [limit + (index in over) for index, limit in enumerate(limits)]
    padded = np.array([255, *row, 255], np.uint8)  # What lies around the row must not count.
    expected = min((index for index in over if index < len(row)), default=-1)
    assert first_too_large(padded[1:-1], np.array([0, *limits, 0], np.uint8)[1:-1]) == expected


def observe_9_at_3(state, cells):
    cells[0] = 9 if state[0] == 3 else state[0]


def legal_but_at_3(state, mask):
    mask[0] = state[0] != 3


FORBIDDEN = {
    "observe writes 9 in cell 0, but cell_kinds allows 0 to 7": {"observe": observe_9_at_3},
    "legal gives no move": {"legal": legal_but_at_3},
    "mover gives -1": {"mover": lambda state: -1 if state[0] == 3 else state[1]},
    "outcome gives 2": {"outcome": lambda state: 2 if state[0] == 3 else state[2]},
}


@pytest.mark.parametrize("words", FORBIDDEN)
def test_a_forbidden_value_is_refused_with_its_rule_and_state(words):
    game = variant(Encore, **FORBIDDEN[words])
    batch.view(game, np.array([[4, 1, -1]]))
    with pytest.raises(sparring.UserError, match=rf"guards.py, line \d+: on the state \[3, 1, -1\], {words}"):
        batch.view(game, np.array([[4, 1, -1], [3, 1, -1]]))


def test_a_heuristic_that_is_no_number_is_refused():
    game = variant(Encore, heuristic=lambda state: np.nan)
    with pytest.raises(sparring.UserError, match="heuristic gives nan"):
        sparring.player("alphabeta@1", game).choose([game.position()])


def test_each_cell_has_its_own_limit():
    def observe(state, cells):
        cells[42] = 2  # The board's cells have four kinds, and this one two.

    with pytest.raises(sparring.UserError, match="2 in cell 42, but cell_kinds allows 0 to 1"):
        batch.view(game := variant(Connect4, observe=observe), batch.starts(game, 1))


@numba.njit
def write_far(row):
    row[1_000_000] = 1


helpers = ModuleType("helpers")
helpers.write_far = write_far
IN_A_TUPLE = (write_far,)


@pytest.mark.filterwarnings("ignore:First-class function")
@pytest.mark.parametrize(
    "play",
    [
        numba.njit(lambda state, action, after: write_far(after)),
        lambda state, action, after: write_far(after),
        lambda state, action, after: helpers.write_far(after),
        lambda state, action, after: IN_A_TUPLE[0](after),
    ],
)
def test_what_the_user_compiled_has_its_indices_checked_too(play):
    with pytest.raises(sparring.UserError, match=r"play raised IndexError.*\n.*row\[1_000_000\]"):
        variant(Encore, play=play).position("1")


def test_flat_indices_are_checked_and_count_from_the_end():
    def play(state, action, after):
        after.flat[-3] = state.flat[1] + 5
        after.flat[1 + 2 * action] = 1

    game = variant(Encore, play=play)
    assert batch.step(game, batch.starts(game, 1), np.array([0]))[0].tolist() == [[5, 1, -1]]
    with pytest.raises(sparring.UserError, match="action 1, play raised IndexError"):
        batch.step(game, batch.starts(game, 1), np.array([1]))


@numba.njit("uint8(int64)")
def low_byte(number):
    return number


def test_a_compiled_helper_keeps_its_signature():
    def play(state, action, after):
        after[0] = low_byte(259)

    assert variant(Encore, play=play).position("1").state[0] == 3


def test_a_built_in_rule_is_checked_on_a_state_that_a_user_made():
    with pytest.raises(sparring.UserError, match="raised IndexError"):
        variant(Connect4, start=lambda self: [0, 0]).position("1")


def test_a_position_read_from_text_must_have_the_length_of_the_start():
    game = variant(Encore, read_position=lambda self, text: ([7, 0, -1, 0], []))
    with pytest.raises(sparring.UserError, match="must give a state of 3 numbers"):
        game.position("x")


def add_unequal(state, action, after):
    after += state[:2]


def add_into_longer(state, action, after):
    np.add(state, 1, np.zeros(1000, np.int64))


def assign_unequal(state, action, after):
    after[:] = state[:2]


def gather_far(state, action, after):
    after[:] = state[state * 1000]


def scatter_far(state, action, after):
    after[state * 1000] = 1


def mask_too_long(state, action, after):
    after[np.ones(1000, np.bool_)] = 1


@pytest.mark.parametrize(
    "play", [add_unequal, add_into_longer, assign_unequal, gather_far, scatter_far, mask_too_long]
)
def test_operations_on_whole_arrays_stay_in_bounds(play):
    with pytest.raises(sparring.UserError, match=r"play raised (Value|Index)Error"):
        variant(Encore, play=play).position("1")


def entries(row):
    for index in range(len(row)):
        yield row[index]


def hoard(state, action, after):
    """Makes over 100 kB: in a generator that is left early, a list that grows, a set and a dict."""
    for entry in entries(np.ones(10_000, np.int64)):
        after[0] = entry
        break
    squares, roots = [0], {0: 0}
    for number in range(1, 1000):
        squares.append(number * number)
        roots[number * number] = number
    after[1] = roots[squares[999]] + len(set(squares))
    after[2] = state[2 + action]


def test_a_rule_gives_back_all_its_memory_even_when_it_raises():
    game, process = variant(Encore, play=hoard), psutil.Process()
    states, actions = batch.starts(game, 1000), np.zeros(1000, np.int64)
    assert batch.step(game, states[:1], actions[:1])[0].tolist() == [[1, 1999, -1]]
    before = process.memory_info().rss
    batch.step(game, states, actions)
    for _ in range(300):
        with pytest.raises(sparring.UserError, match="IndexError"):
            batch.step(game, states[:1], actions[:1] + 1)
    assert process.memory_info().rss < before + 15_000_000
