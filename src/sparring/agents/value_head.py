"""The value head: one output, and an action is worth the position that it leads to.

That position is the action's afterstate (Sutton and Barto, 2018, section 6.8). A position with one legal
action is worth what follows it, so forced actions are played straight through, unseen by the network.
"""

from typing import NamedTuple

import numpy as np

from sparring.agents.options import Options, Query, write_images, write_input
from sparring.agents.sampling import BARRED, tanh
from sparring.compiled.jit import kernel
from sparring.compiled.records import fused, kernel_methods
from sparring.nets.base import Runner
from sparring.rules.batch import LONGEST_FORCED_RUN, play_forced
from sparring.rules.calls import mover, play
from sparring.rules.contract import Game
from sparring.rules.layout import Layout
from sparring.rules.results import ONGOING, score_of, seen_by
from sparring.search.guided.forest import Backup
from sparring.search.guided.puct import PuctSettings

PRIOR_TEMPERATURE = 0.35  # A search's priors are softmax(q / this).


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
        return 1

    def search_settings(self) -> PuctSettings:
        return PuctSettings(1.0, self.alpha / PRIOR_TEMPERATURE, Backup(self.discount, 0.5, proofs=True))

    @fused
    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        positions, count = len(query.states), _find_afterstates(self, query, options)
        for image in range(query.images):
            inputs = (options.images if image else options.after.cells)[:count]
            if image:
                write_images(options.after.cells[:count], options.symmetries.cells[image], inputs)
            network.infer(inputs, options.families[: positions + 1], options.outputs)
            _add_values(options, positions, 1 / query.images)
        _conclude(options, positions, self.alpha)


@kernel
def _find_afterstates(head: ValueHead, query: Query, options: Options) -> int:
    """Value the options that end the game, and observe the afterstates of the rest. Gives their number."""
    rules, states, after, discount, count = query.rules, query.states, options.after, head.discount, 0
    most_forced = LONGEST_FORCED_RUN if head.skips_forced else 0
    for row in range(len(states)):
        me, won = mover(rules, states[row]), False
        for option in range(options.starts[row], options.starts[row + 1]):
            state = after.states[option]
            play(rules, states[row], options.actions[option], state)
            ending, forced = play_forced(rules, state, most_forced, options.mask, options.spare)
            shrink = discount**forced if forced else 1.0
            after.outcomes[option], after.lengths[option] = ending, 1 + forced
            if ending == ONGOING:
                write_input(rules, state, options.observed, after.cells[count])
                after.factors[option] = seen_by(me, mover(rules, state), shrink * discount)
                options.action_values[option], after.input_rows[option] = 0, count
                count += 1
            else:
                options.action_values[option], after.input_rows[option] = shrink * score_of(me, ending), -1
                won |= ending == me
        if query.only_wins and won:
            count = options.families[row]
            for option in range(options.starts[row], options.starts[row + 1]):
                if after.outcomes[option] != me:
                    options.action_values[option], after.input_rows[option] = BARRED, -1
        options.families[row + 1] = count
    return count


@kernel
def _add_values(options: Options, positions: int, share: float) -> None:
    after = options.after
    for option in range(options.starts[positions]):
        row = after.input_rows[option]
        if row >= 0:
            options.action_values[option] += (
                np.float32(share) * after.factors[option] * tanh(options.outputs[row, 0])
            )


@kernel
def _conclude(options: Options, positions: int, alpha: float) -> None:
    for row in range(positions):
        best = BARRED
        for option in range(options.starts[row], options.starts[row + 1]):
            best = max(best, options.action_values[option])
            options.logits[option] = options.action_values[option] / np.float32(alpha)
        options.values[row] = best
