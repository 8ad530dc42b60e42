"""What self-play records: a row for each game, and a row for each of the learner's steps."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.agents.agent import Agent
from sparring.arrays import Cells, Floats, Ints, Mask, States
from sparring.compiled.jit import kernel
from sparring.rules.results import DRAW, ONGOING


class Games(NamedTuple):
    outcomes: Ints  # ONGOING if it was cut off
    openings: Ints  # random actions before it
    lengths: Ints  # the players' actions after those
    signatures: Ints  # a hash of its start and actions
    scores: Floats  # (games, players), from -1 to 1; only of those that were not cut off


class Steps(NamedTuple):
    """Each game's steps are in the order played. A head that looks ahead passes over forced actions.

    It also has a step with no `choices` wherever chance ends a game, to learn the position before that roll.
    """

    states: States
    cells: Cells  # for a head that looks ahead, of the state before any roll that led here
    masks: Mask  # has no columns under a head that looks ahead, which needs none to learn
    games: Ints
    movers: Ints
    viewers: Ints  # whose view `cells` is
    move_numbers: Ints  # actions before it in its game, random ones included
    actions: Ints
    choices: Ints  # how many actions there were to draw from
    probabilities: Floats  # of the action, under the policy
    sampled_probabilities: Floats  # as it was really drawn: with the temperature and epsilon
    entropies: Floats  # of the policy
    values: Floats  # the agent's estimate for the mover, or 0
    action_values: Floats  # its estimate of the action played, or 0
    best_worth: Floats  # of the best action, for all players; no columns unless the head looks ahead
    played_worth: Floats


class Episodes(NamedTuple):
    games: Games
    steps: Steps


def no_steps(agent: Agent) -> Steps:
    game = agent.game
    return Steps(
        np.empty((0, len(game.start_state)), np.int64),
        np.empty((0, agent.symmetries.cells.shape[1]), np.uint8),
        np.empty((0, 0 if agent.head.looks_ahead else game.actions), np.bool_),
        *np.empty((6, 0), np.int64),
        *np.empty((5, 0), np.float32),
        *np.empty((2, 0, agent.head.outputs(game) * agent.head.looks_ahead), np.float32),
    )


def no_games(count: int, players: int) -> Games:
    outcomes, openings, lengths, signatures = np.empty((4, count), np.int64)
    return Games(outcomes, openings, lengths, signatures, np.empty((count, players), np.float32))


def with_more_room(steps: tuple[NDArray[Any], ...], rows: int) -> Steps:
    return Steps._make(np.concatenate([old, np.empty((rows, *old.shape[1:]), old.dtype)]) for old in steps)


class Tally(NamedTuple):
    """Sums over some episodes."""

    games: float
    steps: float  # by any player
    decisions: float  # the learner's recorded steps
    entropy: float
    max_entropy: float
    draws: float
    finished: float  # games that were not cut off
    points: float  # in those, for the learner's seat: from 0 for the least score to 1 for the most


@kernel
def tally(episodes: Episodes, learner_seats: Ints) -> Tally:
    games, steps = episodes
    length = decisions = entropy = max_entropy = draws = finished = points = 0.0
    for game, outcome in enumerate(games.outcomes):
        length += games.lengths[game]
        if outcome != ONGOING:
            draws, finished = draws + (outcome == DRAW), finished + 1
            points += (games.scores[game, learner_seats[game]] + 1) / 2
    for step, choices in enumerate(steps.choices):
        if choices:
            decisions, entropy = decisions + 1, entropy + steps.entropies[step]
            max_entropy += np.log(np.float32(choices))
    return Tally(
        float(len(learner_seats)),
        length,
        decisions,
        entropy,
        max_entropy,
        draws,
        finished,
        points,
    )
