"""The two weakest yardsticks."""

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.players.base import Player
from sparring.players.budget import refuse_budget
from sparring.rules.batch import random_actions, status, view
from sparring.rules.contract import Game
from sparring.rules.successors import after_moves
from sparring.threads import in_parallel, shares

STATES_A_BLOCK = 512  # Their replies to replies then stay in the processor's cache.


class Uniform(Player):
    def __init__(self, game: Game, name: str = "random", budget: str | None = None) -> None:
        refuse_budget(budget, name)
        super().__init__(game, name)

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return random_actions(view(self.game, states).masks, rng)


class Punisher(Uniform):
    """The first move that wins at once, else the first that blocks an immediate win, else a uniform one."""

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        actions = super().act(states, rng)

        def punish(share: slice) -> None:
            for first in range(share.start, share.stop, STATES_A_BLOCK):
                rows = slice(first, min(first + STATES_A_BLOCK, share.stop))
                urgent = self._urgent(states[rows])
                np.copyto(actions[rows], urgent.argmax(axis=1), where=urgent.any(axis=1))

        in_parallel(punish, shares(len(states), STATES_A_BLOCK))
        return actions

    def _urgent(self, states: States) -> Mask:
        """For each state, the actions that win, or failing those the ones that block."""
        game = self.game
        wins, threats, safe, legal = np.zeros((4, len(states), game.actions), np.bool_)
        movers, moves = status(game, states).movers, after_moves(game, states)
        won = moves.outcomes == movers[moves.rows]
        wins[moves.rows[won], moves.actions[won]] = True

        replies = after_moves(game, moves.states)
        lost = np.flatnonzero(replies.outcomes == 1 - movers[moves.rows][replies.rows])
        lost = lost[status(game, moves.states[replies.rows[lost]]).movers == replies.outcomes[lost]]
        refuted, winning = replies.rows[lost], replies.actions[lost]
        # A win on the spot just played, as above a stone in Connect 4, is a gift rather than a threat.
        standing = winning != moves.actions[refuted]
        threats[moves.rows[refuted[standing]], winning[standing]] = True

        holds = moves.outcomes != 1 - movers[moves.rows]
        holds[refuted] = False
        legal[moves.rows, moves.actions] = True
        safe[moves.rows[holds], moves.actions[holds]] = True
        # Where nothing saves the game, it still takes the place of one threat.
        blocks = np.where(safe.any(1, keepdims=True), safe, threats & legal) & threats.any(1, keepdims=True)
        return np.where(wins.any(1, keepdims=True), wins, blocks)
