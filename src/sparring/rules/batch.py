"""The rules applied to many states at once."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Cells, Doubles, Ints, Mask, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.calls import Rules, legal, mid_turn, mover, observe, outcome, play, scores
from sparring.rules.results import ONGOING, score_of

if TYPE_CHECKING:
    from sparring.rules.contract import Game

LONGEST_FORCED_RUN = 10_000  # Forced actions could go round for ever.


class View(NamedTuple):
    """What the movers see. A finished game has no legal action."""

    cells: Cells
    masks: Mask
    movers: Ints


class Standing(NamedTuple):
    movers: Ints
    outcomes: Ints
    mid_turn: Mask


class Successors(NamedTuple):
    rows: Ints
    """Which state each one follows."""
    actions: Ints
    states: States
    outcomes: Ints


def starts(game: "Game", count: int) -> States:
    return np.tile(np.array(game.start_state, dtype=np.int64), (count, 1))


def view(game: "Game", states: States) -> View:
    count = len(states)
    seen = View(
        np.empty((count, game.cell_count), np.uint8),
        np.zeros((count, game.actions), np.bool_),
        np.empty(count, np.int64),
    )
    _view(game.rules, np.ascontiguousarray(states), *seen)
    return seen


def status(game: "Game", states: States) -> Standing:
    count = len(states)
    found = Standing(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.bool_))
    _status(game.rules, np.ascontiguousarray(states), *found)
    return found


def step(game: "Game", states: States, actions: Ints) -> tuple[States, Ints]:
    """The next states and their outcomes. The actions must be legal."""
    after, outcomes = np.empty(states.shape, np.int64), np.empty(len(states), np.int64)
    _step(game.rules, np.ascontiguousarray(states), np.ascontiguousarray(actions), after, outcomes)
    return after, outcomes


def final_scores(game: "Game", states: States, outcomes: Ints) -> Doubles:
    """A row for each game and a column for each player. An unfinished game's row is NaN.

    A game that was stopped or given up has an outcome that its state does not. It pays as a plain win, draw
    or loss, as nearly as the range of scores allows.
    """
    paid = np.empty((len(states), game.players))
    _final_scores(game.rules, np.ascontiguousarray(states), np.ascontiguousarray(outcomes), paid)
    return paid


def after_actions(game: "Game", states: States) -> Successors:
    """What each legal action leads to, in the order of states and actions."""
    rows, actions = np.divmod(view(game, states).masks.ravel().nonzero()[0], game.actions)
    return Successors(rows, actions, *step(game, states.take(rows, axis=0), actions))


def random_actions(masks: Mask, rng: np.random.Generator) -> Ints:
    """One true column of each row, uniformly; -1 for a row with none."""
    actions = np.empty(len(masks), np.int64)
    _random_actions(np.ascontiguousarray(masks), rng.random(len(masks)), actions)
    return actions


def random_walk(game: "Game", states: States, lengths: Ints, rng: np.random.Generator) -> States:
    """Each unfinished state after `lengths` random actions, passing over any that would end the game."""
    walked = states.copy()
    draws = rng.random((len(states), int(lengths.max(initial=0))))
    _random_walk(
        game.rules, walked, lengths, draws, np.empty(game.actions, np.bool_), np.empty_like(walked[0])
    )
    return walked


def has_a_choice_left(game: "Game", states: States) -> Mask:
    """Whether any player or chance will get to choose between actions before the game ends."""
    found, mask = np.empty(len(states), np.bool_), np.empty(game.actions, np.bool_)
    _has_a_choice_left(game.rules, states.copy(), mask, np.empty(states.shape[1], np.int64), found)
    return found


@inlined
def play_forced(rules: Rules, state: State, most: int, mask: Mask, spare: State) -> tuple[int, int]:
    """Advance `state` to the next choice. Gives the outcome there, and the actions played."""
    played, ending = 0, outcome(rules, state)
    while ending == ONGOING and played < most and legal(rules, state, mask) == 1:
        play(rules, state, nth_true(mask, 0), spare)
        copy_row(spare, state)
        played, ending = played + 1, outcome(rules, state)
    return ending, played


@kernel
def _has_a_choice_left(rules: Rules, states: States, mask: Mask, spare: State, found: Mask) -> None:
    for row in range(len(states)):
        found[row] = play_forced(rules, states[row], LONGEST_FORCED_RUN, mask, spare)[0] == ONGOING


@inlined
def nth_true(mask: Mask, nth: int) -> int:
    """The index of the nth true entry, counted from 0. Branch-free, since `nth` is often random."""
    index = 0
    for action in range(len(mask)):
        nth -= mask[action]
        index += nth >= 0
    return index


@kernel
def _view(rules: Rules, states: States, cells: Cells, masks: Mask, movers: Ints) -> None:
    for row in range(len(states)):
        state = states[row]
        observe(rules, state, cells[row])
        movers[row] = mover(rules, state)
        if outcome(rules, state) == ONGOING:
            legal(rules, state, masks[row])


@kernel
def _status(rules: Rules, states: States, movers: Ints, outcomes: Ints, unfinished: Mask) -> None:
    for row in range(len(states)):
        movers[row] = mover(rules, states[row])
        outcomes[row] = outcome(rules, states[row])
        unfinished[row] = outcomes[row] == ONGOING and mid_turn(rules, states[row])


@kernel
def _step(rules: Rules, states: States, actions: Ints, after: States, outcomes: Ints) -> None:
    for row in range(len(states)):
        play(rules, states[row], actions[row], after[row])
        outcomes[row] = outcome(rules, after[row])


@kernel
def _final_scores(rules: Rules, states: States, outcomes: Ints, paid: Doubles) -> None:
    for row, ending in enumerate(outcomes):
        if ending != ONGOING and ending == outcome(rules, states[row]):
            scores(rules, states[row], ending, paid[row])
            continue
        for player in range(paid.shape[1]):
            plain = min(max(score_of(player, ending), rules.lowest), rules.highest)
            paid[row, player] = np.nan if ending == ONGOING else plain


@kernel
def _random_actions(masks: Mask, draws: NDArray[np.float64], actions: Ints) -> None:
    for row in range(len(masks)):
        count = 0
        for action in range(masks.shape[1]):
            count += masks[row, action]
        actions[row] = nth_true(masks[row], int(draws[row] * count)) if count else -1


@kernel
def random_step(rules: Rules, state: State, draw: float, mask: Mask, spare: State) -> None:
    """Play a random action, picked by `draw` from 0 to 1, unless every action would end the game."""
    for left in range(legal(rules, state, mask), 0, -1):
        action = nth_true(mask, int(draw * left))
        play(rules, state, action, spare)
        if outcome(rules, spare) == ONGOING:
            copy_row(spare, state)
            return
        mask[action] = False


@kernel
def _random_walk(
    rules: Rules, states: States, lengths: Ints, draws: NDArray[np.float64], mask: Mask, spare: State
) -> None:
    for row in range(len(states)):
        for move in range(lengths[row]):
            random_step(rules, states[row], draws[row, move], mask, spare)
