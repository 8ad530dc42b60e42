"""The games of self-play, side by side in their slots, and the kernels that move them on."""

from typing import NamedTuple

import numpy as np

from sparring.agents.options import Options, write_input
from sparring.agents.sampling import draw_one
from sparring.arrays import Cells, Floats, Ints, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.compiled.streams import Stream, uniform
from sparring.methods.episodes import Games, Steps
from sparring.rules.batch import LONGEST_FORCED_RUN, random_step
from sparring.rules.calls import Rules, drawn_by_chance, legal_actions, mover, outcome, play
from sparring.rules.playouts import random_action
from sparring.rules.results import ONGOING
from sparring.rules.worth import write_result
from sparring.search.hashing import scramble

SURE = 0.8  # A value beyond this marks a game as all but decided.
EMPTY = -1  # The game in a slot that has none.
LIVE, BEGUN, RECORDED = range(3)


class Exploration(NamedTuple):
    """As the settings of the same names."""

    random_starts: float
    random_start_actions: int
    temperature: float
    epsilon: float
    longest_game: int
    resign: float
    patience: int  # After this many actions, a game is finished by random play.


class Slots(NamedTuple):
    """The games in play fill the first slots."""

    games: Ints
    states: States
    cells: Cells  # as in `Steps`
    viewers: Ints
    options: Options
    starts: States  # each game begins at one of these
    weights: Floats  # (actions,): working memory for a draw
    stream: Stream
    counts: Ints  # of the slots that are LIVE, the games BEGUN, and the steps RECORDED


class Table(NamedTuple):
    """All that the loop works on."""

    rules: Rules
    exploration: Exploration
    slots: Slots
    games: Games


@kernel
def fill_slots(table: Table) -> int:
    """Close up the slots of finished games, and begin new games in those that are free."""
    rules, exploration, slots, games = table
    live, options = 0, slots.options
    for slot in range(slots.counts[LIVE]):
        if slots.games[slot] == EMPTY:
            continue
        if live < slot:
            slots.games[live], slots.viewers[live] = slots.games[slot], slots.viewers[slot]
            copy_row(slots.states[slot], slots.states[live])
            copy_row(slots.cells[slot], slots.cells[live])
        live += 1
    while live < len(slots.games) and slots.counts[BEGUN] < len(games.outcomes):
        game, state, opening, signature = slots.counts[BEGUN], slots.states[live], 0, 0
        start = int(uniform(slots.stream) * len(slots.starts)) if len(slots.starts) > 1 else 0
        copy_row(slots.starts[start], state)
        if uniform(slots.stream) < exploration.random_starts:
            opening = 1 + int(uniform(slots.stream) * exploration.random_start_actions)
        for _ in range(opening):
            random_step(rules, state, np.float64(uniform(slots.stream)), options.mask, options.spare)
        _look(table, live)
        for word in state:
            signature = scramble(signature, word)
        games.outcomes[game], games.openings[game], games.lengths[game] = ONGOING, opening, 0
        slots.games[live], games.signatures[game] = game, signature
        slots.counts[BEGUN], live = game + 1, live + 1
    slots.counts[LIVE] = live
    return live


@kernel
def roll_dice(table: Table, steps: Steps) -> bool:
    """Let chance move in every slot until a player is to choose. True if that ended any game."""
    rules, slots, ended = table.rules, table.slots, False
    looks_ahead = len(slots.options.after.states) > 0
    for slot in range(slots.counts[LIVE]):
        game, state, rolls = slots.games[slot], slots.states[slot], 0
        while slots.games[slot] != EMPTY:
            action = drawn_by_chance(rules, state, np.float64(uniform(slots.stream)))
            if action < 0:
                break
            _enter(table, slot, action, 0, _advance(table, slot, action))
            rolls += 1
            if rolls == LONGEST_FORCED_RUN:
                slots.games[slot] = EMPTY
        ended |= slots.games[slot] == EMPTY
        if looks_ahead and table.games.outcomes[game] != ONGOING:
            _record_last_roll(table, steps, slot, game)
        elif rolls and not looks_ahead and slots.games[slot] != EMPTY:
            _look(table, slot)
    return ended


@inlined
def _record_last_roll(table: Table, steps: Steps, slot: int, game: int) -> None:
    step = _record_position(table, steps, slot, game, table.slots.viewers[slot])
    steps.actions[step] = steps.choices[step] = 0
    steps.probabilities[step] = steps.sampled_probabilities[step] = 1
    steps.entropies[step] = steps.values[step] = steps.action_values[step] = 0
    for column in range(steps.best_worth.shape[1]):
        steps.best_worth[step, column] = steps.played_worth[step, column] = table.games.scores[game, column]


@inlined
def _record_position(table: Table, steps: Steps, slot: int, game: int, player: int) -> int:
    """Begin a new step, and give its number."""
    slots, step = table.slots, table.slots.counts[RECORDED]
    slots.counts[RECORDED] += 1
    copy_row(slots.states[slot], steps.states[step])
    copy_row(slots.cells[slot], steps.cells[step])
    steps.games[step], steps.movers[step], steps.viewers[step] = game, player, slots.viewers[slot]
    steps.move_numbers[step] = table.games.openings[game] + table.games.lengths[game]
    return int(step)


@kernel
def list_options(rules: Rules, states: States, options: Options) -> None:
    for row in range(len(states)):
        first = options.starts[row]
        options.starts[row + 1] = first + legal_actions(
            rules, states[row], options.mask, options.actions[first:]
        )


@kernel
def make_moves(table: Table, steps: Steps) -> None:
    """In each slot: draw one of the options, record the step, and play it."""
    rules, exploration, slots, _ = table
    options, after = slots.options, slots.options.after
    for slot in range(slots.counts[LIVE]):
        first, last = options.starts[slot], options.starts[slot + 1]
        actions, given = options.actions[first:last], -1
        for index in range(len(actions) if options.chosen[slot] >= 0 else 0):
            given = index if actions[index] == options.chosen[slot] else given
        chance, logits = np.float64(uniform(slots.stream)), options.logits[first:last]
        drawn = draw_one(logits, chance, exploration.temperature, exploration.epsilon, given, slots.weights)
        option = first + drawn.option

        step = _record_position(table, steps, slot, slots.games[slot], mover(rules, slots.states[slot]))
        if steps.masks.shape[1]:
            for action in range(steps.masks.shape[1]):
                steps.masks[step, action] = False
            for action in actions:
                steps.masks[step, action] = True
        steps.actions[step], steps.choices[step] = actions[drawn.option], drawn.choices
        steps.probabilities[step], steps.entropies[step] = drawn.probability, drawn.entropy
        steps.sampled_probabilities[step] = drawn.sampled_probability
        steps.values[step], steps.action_values[step] = options.values[slot], options.action_values[option]

        if len(after.states):  # The head has already played and observed it.
            copy_row(after.worth[options.best[slot]], steps.best_worth[step])
            copy_row(after.worth[option], steps.played_worth[step])
            copy_row(after.states[option], slots.states[slot])
            if after.input_rows[option] >= 0:
                copy_row(after.cells[after.input_rows[option]], slots.cells[slot])
                slots.viewers[slot] = after.viewers[option]
            _enter(table, slot, actions[drawn.option], after.lengths[option], after.outcomes[option])
        else:
            _play_action(table, slot, actions[drawn.option])
        if abs(options.values[slot]) > SURE and uniform(slots.stream) < exploration.resign:
            slots.games[slot] = EMPTY


@inlined
def _look(table: Table, slot: int) -> None:
    rules, slots = table.rules, table.slots
    write_input(rules, slots.states[slot], slots.options.observed, slots.cells[slot])
    slots.viewers[slot] = mover(rules, slots.states[slot])


@inlined
def _advance(table: Table, slot: int, action: int) -> int:
    """Gives the outcome after the action."""
    state, spare = table.slots.states[slot], table.slots.options.spare
    play(table.rules, state, action, spare)
    copy_row(spare, state)
    return outcome(table.rules, state)


@inlined
def _play_action(table: Table, slot: int, action: int) -> None:
    ending = _advance(table, slot, action)
    if ending == ONGOING:
        _look(table, slot)
    _enter(table, slot, action, 1, ending)


@kernel
def _finish_at_random(table: Table, slot: int) -> int:
    """Gives the outcome, unless random play goes on too long as well."""
    slots = table.slots
    for _ in range(table.exploration.longest_game):
        luck = np.float64(uniform(slots.stream))
        action = random_action(table.rules, slots.states[slot], luck, slots.options.mask)
        ending = _advance(table, slot, action)
        if ending != ONGOING:
            return ending
    return ONGOING


@inlined
def _enter(table: Table, slot: int, action: int, length: int, ending: int) -> None:
    """Count an action in the slot's game, and close the game if it is over or too long."""
    rules, exploration, slots, games = table
    game = slots.games[slot]
    games.lengths[game] += length
    games.signatures[game] = scramble(games.signatures[game], action + 1)
    if ending == ONGOING and games.lengths[game] < exploration.patience:
        return
    if ending == ONGOING and games.lengths[game] < exploration.longest_game:
        ending = _finish_at_random(table, slot)
    if ending != ONGOING:
        write_result(rules, slots.states[slot], ending, slots.options.paid, games.scores[game])
    games.outcomes[game], slots.games[slot] = ending, EMPTY


@kernel
def rivals_turns(table: Table, learner_seats: Ints, rows: Ints) -> int:
    count, slots = 0, table.slots
    for slot in range(slots.counts[LIVE]):
        rows[count] = slot
        count += mover(table.rules, slots.states[slot]) != learner_seats[slots.games[slot]]
    return count


@kernel
def play_actions(table: Table, rows: Ints, actions: Ints) -> None:
    for index, slot in enumerate(rows):
        _play_action(table, slot, actions[index])
