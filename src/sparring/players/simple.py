"""The two weakest yardsticks, and what random play shows of a game."""

from functools import lru_cache

import numpy as np

from sparring.arrays import Doubles, Floats, Ints, States
from sparring.players.base import Player
from sparring.players.budget import refuse_budget
from sparring.players.turns import play_out
from sparring.rules.batch import random_actions, starts, view
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.search.baselines.punisher import punish
from sparring.threads import even_slices, in_parallel

# A batch is taken in blocks with this many actions in all, legal or not.
RANDOM_BLOCK = 1 << 22  # It bounds memory.
PUNISHER_BLOCK = 1 << 12  # It bounds the wait for Ctrl-C.
SURVEYED_GAMES = 100


class Uniform(Player):
    def __init__(self, game: Game, name: str = "random", budget: str | None = None) -> None:
        refuse_budget(budget, name)
        super().__init__(game, name)

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        blocks = self._blocks(states, RANDOM_BLOCK)
        return np.concatenate([random_actions(view(self.game, states[rows]).masks, rng) for rows in blocks])

    def _action_probabilities(self, states: States) -> Floats:
        masks = view(self.game, states).masks
        shares: Floats = masks / masks.sum(axis=1, keepdims=True)
        return shares

    def _blocks(self, states: States, size: int) -> list[slice]:
        return even_slices(len(states), 1 + min(len(states) * self.game.actions // size, len(states)))


class Punisher(Uniform):
    """The first move that wins at once, else the first that blocks an immediate win, else a uniform one."""

    def __init__(self, game: Game, name: str = "punisher", budget: str | None = None) -> None:
        refuse_peeking(game, name)
        super().__init__(game, name, budget)

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return self.corrected(states, super().act(states, rng))

    def _action_probabilities(self, states: States) -> Floats:
        return self.corrected_chances(states, super()._action_probabilities(states))

    def corrected_chances(self, states: States, chances: Floats) -> Floats:
        """Each action that may be drawn passes its share to the one that is played after it."""
        (rows, drawn), shares = chances.nonzero(), np.zeros_like(chances)
        np.add.at(shares, (rows, self.corrected(states[rows], drawn.copy())), chances[rows, drawn])
        return shares

    def corrected(self, states: States, actions: Ints) -> Ints:
        in_parallel(
            lambda rows: punish(self.game, states[rows], actions[rows]), self._blocks(states, PUNISHER_BLOCK)
        )
        return actions


def refuse_peeking(game: Game, name: str) -> None:
    """For a player that tries moves out on the true state."""
    refuse_hidden(game, f"The player {name}", "Use random, or a trained agent with no search.")


@lru_cache(maxsize=8)
def random_scores(game: Game) -> Doubles:
    """What some seeded games of random play paid: a row for each game, and a column for each seat."""
    games = GameBatch(game, starts(game, SURVEYED_GAMES))
    play_out([Uniform(game)], games, np.zeros(game.players, np.int64), np.random.default_rng(0))
    return games.scores


def is_cooperative(game: Game) -> bool:
    """Whether all the players are paid alike, as far as random play shows. So is a player who is alone."""
    kind = kind_of(game)
    if kind.players == 1 or not kind.has_scores:
        return kind.players == 1
    paid = random_scores(game)
    only_draws = bool((paid == kind.middle).all())
    return bool((paid == paid[:, :1]).all()) and not only_draws
