"""Learning from moves that others played. It teaches the head, and so suits every method.

A policy head learns each played move by cross-entropy (behavioural cloning), and its critic the result.
A value head learns the result too. But results say nothing of the moves that good players avoid, so it also
learns to value the played move above others in the same position (comparison training: Tesauro, 1989).
"""

from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.options import Query
from sparring.agents.policy_head import PieceHead
from sparring.agents.sampling import masked, softmax
from sparring.agents.turn_head import TurnHead
from sparring.agents.value_head import ValueHead
from sparring.arrays import Cells, Floats, Ints, Mask, States
from sparring.compiled.records import NeedsPython
from sparring.methods.value_loss import ValueLoss, ValueSamples
from sparring.nets.base import Objective
from sparring.rules.batch import view

COMPARED = 8  # The played move and others, so that a game with hundreds of moves costs no more.
COMPARISON_TEMPERATURE, COMPARISON_WEIGHT = 0.3, 4.0
SMOOTHING = 0.1  # The share of a policy's label that is spread over all moves: self-play must still try them.
OPTIONS_BYTES = 2**25


class RecordedMoves(NamedTuple):
    states: States
    actions: Ints
    returns: Floats  # (moves, players), from -1 to 1; NaN in a game with no result


Lesson = tuple[Cells, Objective]
"""The network's inputs, and the loss on its outputs."""


class ValueImitation:
    def __init__(self, agent: Agent) -> None:
        self.agent, self._options = agent, agent.room_for(1024, OPTIONS_BYTES)

    def lesson(self, moves: RecordedMoves, rng: np.random.Generator) -> Lesson:
        seen = view(self.agent.game, moves.states)
        keys = np.where(seen.masks, rng.random(seen.masks.shape), np.inf)
        keys[np.arange(len(keys)), moves.actions] = -1
        actions = keys.argsort(axis=1)[:, :COMPARED]  # The played one comes first.
        compared = np.take_along_axis(seen.masks, actions, 1)
        cells, viewers, is_exact = self._afterstates(moves.states, seen.cells, actions, compared)

        # A move that ends the game has no value to learn, and none to compare with.
        kept = (viewers >= 0) & (viewers[:, :1] >= 0)
        orders = rng.choice(self.agent.symmetries.cells, len(kept))
        cells = np.take_along_axis(cells[kept], orders[kept.nonzero()[0]], 1)
        outputs = np.arange(self.agent.network.shape.outputs)
        raw = np.zeros((*kept.shape, len(outputs)), np.float32)
        raw[kept] = self.agent.network.infer(cells)

        # The mover's own value is one of the outputs, or minus the only one: see `rules/worth.py`.
        seats_apart = (seen.movers[:, None] - viewers)[..., None] % self.agent.game.players
        signs = 1 - 2 * seats_apart if len(outputs) == 1 else seats_apart == outputs
        is_played = np.arange(kept.shape[1]) == 0
        chances = softmax(masked((signs * raw).sum(axis=2) / COMPARISON_TEMPERATURE, kept | is_played))
        slopes = COMPARISON_WEIGHT * signs * (chances - is_played)[..., None]
        results = np.take_along_axis(moves.returns, (viewers[:, :1] + outputs) % self.agent.game.players, 1)
        slopes[:, 0] += np.nan_to_num(np.tanh(raw[:, 0]) - results) * is_exact[:, :1]
        # A loss sees each afterstate alone. Its slope is value - target, so these targets give those slopes.
        targets = (np.tanh(raw) - slopes)[kept].astype(np.float32)
        return cells, ValueLoss.on(ValueSamples(cells, targets, np.ones(len(cells), np.float32)))

    def _afterstates(
        self, states: States, seen: Cells, actions: Ints, legal: Mask
    ) -> tuple[Cells, Ints, Mask]:
        """For each action: what the network sees after it, from whose side (or -1), and whether that is sure.

        It is not for an action in the middle of a turn, whose end the network itself has to pick.
        """
        agent, options, after = self.agent, self._options, self._options.after
        assert isinstance(agent.head, ValueHead)
        picks_ends = isinstance(agent.head, TurnHead)
        cells = np.zeros((*actions.shape, after.cells.shape[1]), np.uint8)
        viewers, is_exact = np.full(actions.shape, -1), np.zeros(actions.shape, np.bool_)
        for first in range(0, len(states), len(options.values)):
            some = slice(first, first + len(options.values))
            (rows, columns), count = legal[some].nonzero(), len(states[some])
            options.starts[1 : count + 1] = legal[some].sum(axis=1).cumsum()
            options.actions[: len(rows)] = actions[some][rows, columns]
            query = Query(agent.game.rules, states[some], seen[some], int(picks_ends), only_wins=False)
            agent.head.evaluate(agent.network.runner(), query, options)  # With no images, it only plays.
            going_on = np.flatnonzero(after.input_rows[: len(rows)] >= 0)
            places = first + rows[going_on], columns[going_on]
            cells[places], viewers[places] = after.cells[after.input_rows[going_on]], after.viewers[going_on]
            is_exact[places] = (after.lengths[going_on] == 1) | (not picks_ends)
        return cells, viewers, is_exact


class PolicyImitation:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def lesson(self, moves: RecordedMoves, rng: np.random.Generator) -> Lesson:
        game, head, seen = self.agent.game, self.agent.head, view(self.agent.game, moves.states)
        if isinstance(head, PieceHead):
            cells, output_of = head.view.observe(moves.states)
        else:
            cell_orders, action_orders = game.symmetry_tables
            images = rng.integers(len(cell_orders), size=len(seen.cells))
            turned = seen._replace(cells=np.take_along_axis(seen.cells, cell_orders[images], 1))
            cells = self.agent.inputs(turned)
            output_of = action_orders.argsort(axis=1)[images]
        rows, actions = seen.masks.nonzero()
        labels = np.zeros((len(cells), head.outputs(game) - head.has_values), np.float32)
        labels[rows, output_of[rows, actions]] = SMOOTHING / seen.masks.sum(axis=1)[rows]
        every = np.arange(len(cells))
        labels[every, output_of[every, moves.actions]] += 1 - SMOOTHING
        return cells, PolicyLoss(labels, moves.returns[every, seen.movers])


class PolicyLoss(NeedsPython):
    """Cross-entropy over the moves with a label, which are the legal ones; and on any value after them."""

    least_rows = 128

    def __init__(self, labels: Floats, returns: Floats) -> None:
        self.labels, self.returns = labels, returns
        self._losses = np.zeros(len(labels))

    def to_slopes(self, first: int, outputs: Floats) -> None:
        rows = slice(first, first + len(outputs))
        labels, (logits, values) = self.labels[rows], np.split(outputs, [self.labels.shape[1]], axis=1)
        policy = softmax(masked(logits, labels > 0))
        self._losses[rows] = -(labels * np.log(policy + 1e-30)).sum(axis=1)
        logits[:] = policy - labels
        values[:] = np.nan_to_num(np.tanh(values) - self.returns[rows, None])
        outputs /= len(self.labels)

    def means(self) -> dict[str, float]:
        return {"loss": float(self._losses.mean())}
