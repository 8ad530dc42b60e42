"""Faults in how a game runs: where its turns start, and whether it ends."""

from collections.abc import Iterator

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.checker.sample import LONGEST_GAME, Fault, Sample, row_keys
from sparring.compiled.failures import RuleError
from sparring.compiled.jit import kernel
from sparring.rules.calls import Rules, legal, outcome, play
from sparring.rules.naming import named_moves
from sparring.rules.results import ONGOING

LONGEST_LOOP = 24
_ADVICE = "Count moves in the state, and call a draw at some limit."


def misplaced_turns(sample: Sample) -> Iterator[Fault]:
    nodes = sample.nodes
    if not sample.ongoing[0]:
        message = (
            f"The game is over at the start, where outcome gives {nodes.outcomes[0]}. "
            "An unfinished game gives sparring.ONGOING."
        )
        yield Fault("over-at-start", message, [])
    for node in sample.shallowest(
        nodes.mid_turn & ((nodes.movers != nodes.movers[nodes.parents]) | (nodes.depths == 0))
    ):
        yield Fault("mid-turn", "mid_turn is true at the start of a player's turn.", sample.moves(node))


def endless(sample: Sample) -> Iterator[Fault]:
    # Where repetition draws, a loop ends every played game, and self-play needs only to end by itself.
    if not sample.game.repetitions_to_draw:
        nodes = sample.nodes
        for rows in (nodes.states, np.column_stack([nodes.cells, nodes.movers.astype(np.uint8)])):
            for node, length in _loops(sample, row_keys(rows)):
                if fault := _play_loop_on(sample, node, length):
                    yield fault
                    return
    if sample.endless_line:
        message = f"A random game had not ended after {LONGEST_GAME:,} actions. {_ADVICE}"
        yield Fault("never-ends", message, named_moves(sample.game, sample.endless_line))


def _loops(sample: Sample, keys: list[bytes]) -> list[tuple[int, int]]:
    """The first few nodes whose key is also an ancestor's, each with the distance between them."""
    numbers: dict[bytes, int] = {}
    identity = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    lengths: Ints = np.zeros(len(keys), np.int64)
    ancestors = sample.nodes.parents
    for length in range(1, LONGEST_LOOP + 1):
        lengths[(lengths == 0) & (identity == identity[ancestors]) & (sample.nodes.depths >= length)] = length
        ancestors = sample.nodes.parents[ancestors]
    return [(node, int(lengths[node])) for node in sample.shallowest(sample.ongoing & (lengths > 0), 3)]


def _play_loop_on(sample: Sample, node: int, length: int) -> Fault | None:
    """A counter that the observation hides may end the loop."""
    game, nodes = sample.game, sample.nodes
    line = nodes.actions_to(node)
    actions, played = np.resize(line[-length:], LONGEST_GAME), np.zeros(1, np.int64)
    pair, mask = nodes.states[[node, node]], nodes.masks[node].copy()
    repeats = np.array_equal(pair[0], nodes.states[nodes.line(node)[-length - 1]])
    try:
        if not (repeats or _goes_on(game.rules, pair, actions, mask, played)):
            return None
    except RuleError as error:
        return Fault(error.kind, str(error), named_moves(game, line + actions[: played[0]].tolist()))
    message = f"The game never ends if its last actions, a loop of {length}, repeat. {_ADVICE}"
    if np.array_equal(nodes.states[node], nodes.states[nodes.parents[node]]):
        message = "The last move changes nothing, so the game never ends. Write into `after`."
    return Fault("never-ends", message, sample.moves(node))


@kernel
def _goes_on(rules: Rules, pair: States, actions: Ints, mask: Mask, played: Ints) -> bool:
    for index, action in enumerate(actions):
        state, after = pair[index % 2], pair[1 - index % 2]
        legal(rules, state, mask)
        if not mask[action]:
            return False
        played[0] += 1
        play(rules, state, action, after)
        if outcome(rules, after) != ONGOING:
            return False
    return True
