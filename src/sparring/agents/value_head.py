"""The value head: an action is worth the position that it leads to, before any roll of the dice.

That position is the action's afterstate (Sutton and Barto, 2018, section 6.8). A position with one legal
action is worth what follows it, so forced actions are played straight through, unseen by the network.
"""

from typing import NamedTuple

import numpy as np

from sparring.agents.options import Afterstates, Options, Query, write_images, write_input
from sparring.agents.sampling import BARRED, tanh
from sparring.arrays import Floats
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.records import fused, kernel_methods
from sparring.nets.base import Runner
from sparring.rules.batch import LONGEST_FORCED_RUN, play_forced
from sparring.rules.calls import Rules, mover, play
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.layout import Layout
from sparring.rules.results import ONGOING
from sparring.rules.worth import output_for, worth_columns, worth_to, write_result
from sparring.search.guided.settings import PuctSettings

PRIOR_TEMPERATURE = 0.5  # A search's priors are softmax(q / this).


@kernel_methods
class ValueHead(NamedTuple):
    alpha: float
    """The policy is softmax(q / alpha)."""
    discount: float
    symmetric: bool
    """Whether it was trained on all the board's symmetries, so that averaging over them helps."""
    skips_forced: bool = True
    """Whether it plays through forced actions. In a game that has next to none, looking is a waste."""

    @property
    def looks_ahead(self) -> bool:
        return True

    @property
    def has_values(self) -> bool:
        return True

    def layout(self, game: Game) -> Layout:
        return game.layout

    def outputs(self, game: Game) -> int:
        return worth_columns(kind_of(game))

    def search_settings(self) -> PuctSettings:
        return PuctSettings(3.5, self.alpha / PRIOR_TEMPERATURE, self.discount, greed=0.7, doubt=0.08)

    @fused
    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        positions, inputs = len(query.states), _find_afterstates(self, query, options)
        self.appraise(
            network, query.images, options, options.after, positions, options.starts[positions], inputs
        )
        _value_options(query, options)
        conclude(options, positions, self.alpha)

    @fused
    def appraise(
        self,
        network: Runner,
        images: int,
        options: Options,
        after: Afterstates,
        families: int,
        afterstates: int,
        inputs: int,
    ) -> None:
        """Fill in the worth of the first `afterstates`, as the mean over some of the board's symmetries."""
        for image in range(images):
            cells = (options.images if image else after.cells)[:inputs]
            if image:
                write_images(after.cells[:inputs], options.symmetries.cells[image], cells)
            network.infer(cells, options.families[: families + 1], options.outputs)
            _add_outputs(after, afterstates, options.outputs, 1 / images)


@inlined
def arrive(head: ValueHead, rules: Rules, options: Options, after: Afterstates, row: int, inputs: int) -> int:
    """Value an afterstate that ends the game, or else make it the next of the `inputs`. Gives their count."""
    state, worth = after.states[row], after.worth[row]
    most_forced = LONGEST_FORCED_RUN if head.skips_forced else 0
    ending, forced = play_forced(rules, state, most_forced, options.mask, options.spare)
    after.outcomes[row], after.lengths[row] = ending, after.lengths[row] + forced
    shrink = head.discount ** (after.lengths[row] - 1) if after.lengths[row] > 1 else 1.0
    if ending != ONGOING:
        write_result(rules, state, ending, options.paid, worth)
        for column in range(len(worth)):
            worth[column] *= shrink
        after.input_rows[row] = -1
        return inputs
    write_input(rules, state, options.observed, after.cells[inputs])
    for column in range(len(worth)):
        worth[column] = 0
    after.viewers[row], after.discounts[row] = mover(rules, state), shrink * head.discount
    after.input_rows[row] = inputs
    return inputs + 1


@kernel
def _find_afterstates(head: ValueHead, query: Query, options: Options) -> int:
    """Gives the number of inputs for the network."""
    rules, states, after, inputs = query.rules, query.states, options.after, 0
    for row in range(len(states)):
        me, won = mover(rules, states[row]), False
        for option in range(options.starts[row], options.starts[row + 1]):
            play(rules, states[row], options.actions[option], after.states[option])
            after.lengths[option], options.action_values[option] = 1, 0
            inputs = arrive(head, rules, options, after, option, inputs)
            won |= after.outcomes[option] == me
        if query.only_wins and won and not rules.scores:  # With scores, one win can be better than another.
            inputs = options.families[row]
            for option in range(options.starts[row], options.starts[row + 1]):
                if after.outcomes[option] != me:
                    options.action_values[option], after.input_rows[option] = BARRED, -1
        options.families[row + 1] = inputs
    return inputs


@kernel
def _add_outputs(after: Afterstates, count: int, outputs: Floats, share: float) -> None:
    columns = after.worth.shape[1]
    for row in range(count):
        for column in range(columns if after.input_rows[row] >= 0 else 0):
            output, sign = output_for(column, after.viewers[row], columns)
            value = tanh(outputs[after.input_rows[row], output])
            after.worth[row, column] += np.float32(share) * sign * after.discounts[row] * value


@kernel
def _value_options(query: Query, options: Options) -> None:
    for row in range(len(query.states)):
        me = mover(query.rules, query.states[row])
        for option in range(options.starts[row], options.starts[row + 1]):
            options.action_values[option] += worth_to(me, options.after.worth[option])


@kernel
def conclude(options: Options, positions: int, alpha: float) -> None:
    """From the action values: the logits, and each position's best option and value."""
    for row in range(positions):
        best, value = options.starts[row], BARRED
        for option in range(options.starts[row], options.starts[row + 1]):
            best = option if options.action_values[option] > value else best
            value = max(value, options.action_values[option])
            options.logits[option] = options.action_values[option] / np.float32(alpha)
        options.best[row], options.values[row] = best, value
