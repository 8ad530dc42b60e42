"""Choosing a value network's patterns for a game that declares none: a short trial of each family of shapes.

Each family learns who wins random games from their last few positions, and is judged on games that it has not
seen. Those that explain most are kept. The rest would cost time and add noise.
"""

from itertools import compress

import numpy as np

from sparring.agents.agent import input_orders
from sparring.agents.options import write_input
from sparring.arrays import Cells, Doubles, Floats, Mask, States
from sparring.cancelling import Cancelled, current_scope, supervised
from sparring.compiled.jit import copy_row, kernel
from sparring.compiled.streams import Stream, stream_from, uniform
from sparring.methods.base import images, rows_of
from sparring.methods.settings import Settings
from sparring.methods.value_loss import ValueLoss, ValueSamples
from sparring.nets import build_network
from sparring.nets.base import Dropout, StepSize
from sparring.nets.shape import Shape
from sparring.ranks import Ranks
from sparring.rules.batch import starts
from sparring.rules.calls import Rules, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.layout import Layout
from sparring.rules.playouts import random_action
from sparring.rules.results import ONGOING
from sparring.rules.survey import LONGEST_GAME, typical_game
from sparring.rules.worth import write_result
from sparring.threads import even_slices, in_parallel
from sparring.training.clock import Clock
from sparring.training.shapes import Family, families_for, layout_with, tell_all_squares

MOST_GAMES, MOST_WORK, TASKS = 16_000, 3e9, 8
LAST_POSITIONS, POSITIONS_A_GAME = 8, 4
MINIBATCH, FIRST_RATE = 256, 0.004
KEPT_SHARE = 0.75  # Of the best family's worth.
LEAST_GAIN = 0.005  # Any less is noise.
MOST_SQUARES_UNTRIED = 16


def gets_chosen_patterns(game: Game, settings: Settings) -> bool:
    """Whether a new run's patterns come from `chosen_layout`."""
    return (settings.family, settings.net) == ("lookahead", "pattern") and not game.patterns()


def chosen_layout(game: Game, seconds: float) -> Layout:
    """Every family is kept if the trial takes over `seconds`, or the board is too small for it to matter."""
    families = list(families_for(game).values())
    if len(families) > 1 and game.layout.squares > MOST_SQUARES_UNTRIED:
        clock = Clock()
        try:
            return supervised(lambda: _tried_layout(game, families), lambda: clock.now() > seconds)
        except Cancelled:
            current_scope().check()
    return layout_with(game, families)


def _tried_layout(game: Game, families: list[Family]) -> Layout:
    samples = _ends_of_random_games(game)

    def losses_of(layouts: list[Layout]) -> list[float]:
        return in_parallel(lambda layout: _held_out_loss(game, layout, samples), layouts)

    layouts = [layout_with(game, [family]) for family in families]
    cells_alone, *losses = losses_of([layout_with(game, []), *layouts])
    gains = cells_alone - np.array(losses)
    single_squares = True
    if gains.max() > LEAST_GAIN:
        # Twice the patterns leave time for half the games, and errors fall with the root of the games.
        worth = gains / np.sqrt([len(layout.patterns) for layout in layouts])
        families = list(compress(families, worth >= KEPT_SHARE * worth.max()))
        single_squares = not tell_all_squares(game, families)
    # Where the board looks the same to both players, rows in common learn from twice the games.
    layouts = [layout_with(game, families, movers_apart, single_squares) for movers_apart in (True, False)]
    return layouts[np.argmin(losses_of(layouts))]


def _ends_of_random_games(game: Game) -> ValueSamples:
    typical = typical_game(game)
    games = int(min(MOST_GAMES, max(MOST_WORK / (typical.length * typical.step_bytes), 8 * TASKS)))
    count = games * POSITIONS_A_GAME
    cells = np.empty((count, game.cell_count + 1 + typical.kind.has_chance), np.uint8)
    scores = np.empty(count, np.float32)

    def fill(span: slice) -> None:
        rows = slice(span.start * POSITIONS_A_GAME, span.stop * POSITIONS_A_GAME)
        stream, mask = stream_from(np.random.default_rng(span.start)), np.empty(game.actions, np.bool_)
        states, paid = starts(game, LAST_POSITIONS + 2), np.empty(game.players)
        _play_random_games(game.rules, states, stream, mask, paid, game.cell_count, cells[rows], scores[rows])

    in_parallel(fill, even_slices(games, TASKS))
    return ValueSamples(cells, scores, np.ones(count, np.float32))


@kernel
def _play_random_games(
    rules: Rules,
    states: States,
    stream: Stream,
    mask: Mask,
    paid: Doubles,
    observed: int,
    cells: Cells,
    scores: Floats,
) -> None:
    """The last of `states` holds the start. The others are a ring of the latest positions."""
    ring = len(states) - 1
    for first in range(0, len(scores), POSITIONS_A_GAME):
        copy_row(states[ring], states[0])
        played, ending = 0, ONGOING
        while ending == ONGOING and played < LONGEST_GAME:
            state, after = states[played % ring], states[(played + 1) % ring]
            play(rules, state, random_action(rules, state, np.float64(uniform(stream)), mask), after)
            played, ending = played + 1, outcome(rules, after)
        if ending != ONGOING:
            write_result(rules, states[played % ring], ending, paid, paid)
        for row in range(first, first + POSITIONS_A_GAME):
            state = states[
                (played - (row > first) * (1 + int(uniform(stream) * min(played, ring - 1)))) % ring
            ]
            write_input(rules, state, observed, cells[row])
            scores[row] = 0 if ending == ONGOING else paid[mover(rules, state)]


def _held_out_loss(game: Game, layout: Layout, samples: ValueSamples) -> float:
    network, rng = (
        build_network(Shape(net="pattern", layout=layout, layers=(64, 32), outputs=1)),
        np.random.default_rng(0),
    )
    optimiser, held_out = network.optimiser(), len(samples.cells) // 8 // POSITIONS_A_GAME * POSITIONS_A_GAME
    rows = held_out + rng.permutation(len(samples.cells) - held_out)
    orders = input_orders(game.symmetry_tables[0], layout)
    shuffled = rows_of(samples, rows)._replace(cells=images(samples.cells, rows, orders))
    for span in even_slices(len(rows), 1 + len(rows) // MINIBATCH):
        current_scope().check()
        minibatch = rows_of(shuffled, span)
        optimiser.find_gradient(minibatch.cells, ValueLoss.on(minibatch), Dropout(0, rng))
        optimiser.update(StepSize(FIRST_RATE * (1 - span.start / len(rows)), 1, 0), Ranks(alone=True))
    loss = ValueLoss.on(rows_of(samples, slice(held_out)))
    loss.to_slopes(0, network.infer(samples.cells[:held_out]))
    return loss.means()["loss"]
