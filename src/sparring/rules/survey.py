"""What a game is like, from a few seeded random games: how long, how wide, and what stands on its board."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints
from sparring.errors import UserError
from sparring.rules.batch import starts, status, step, view
from sparring.rules.chance import by_chance, random_play
from sparring.rules.contract import Game
from sparring.rules.kinds import Kind, kind_of
from sparring.rules.results import ONGOING

GAMES, LONGEST_GAME = 16, 10_000
MANY_OPTIONS, MANY_ACTIONS, MANY_CONTENTS = 20, 200, 4
OFTEN, RARELY, RARE_SHARE = 0.15, 0.01, 0.005


class TypicalGame(NamedTuple):
    kind: Kind
    length: float
    """In actions by the players."""
    options: float
    """Legal actions in a position."""
    may_be_forced: bool
    """Whether positions with only one are common enough, or cheap enough to find, to be worth looking for."""
    has_long_turns: bool
    """Whether a turn can have several actions."""
    rolls_often: bool
    """Whether chance keeps deciding as the game goes on, and not only how it is set up."""
    coarse: tuple[int, ...]
    """A class for each content of a square, in which rare contents are not told apart."""
    step_bytes: int
    """What self-play records of each step."""
    work: float
    """Roughly the cells and state words that looking ahead from each of a game's steps touches."""

    @property
    def is_cheap_to_value(self) -> bool:
        """Whether it has few moves, and few enough kinds of piece for tables that stay in the cache."""
        return self.options < MANY_OPTIONS and max(self.coarse) < MANY_CONTENTS


@lru_cache(maxsize=8)
def typical_game(game: Game) -> TypicalGame:
    rng, states, squares = np.random.default_rng(0), starts(game, GAMES), game.layout.squares
    counts: list[Ints] = []
    has_long_turns, rolls = False, 0
    contents = np.zeros(max(game.layout.kinds[:squares]), np.int64)
    while len(states) and len(counts) < LONGEST_GAME:
        seen = view(game, states)
        chosen = ~by_chance(game, states)
        counts.append(seen.masks.sum(axis=1)[chosen])
        contents += np.bincount(seen.cells[:, :squares].ravel(), minlength=len(contents))
        states, outcomes = step(game, states, random_play(game, states, seen.masks, rng))
        has_long_turns |= bool((status(game, states).mid_turn & chosen).any())
        rolls += int((by_chance(game, states) & chosen).sum())
        states = states[outcomes == ONGOING]
    options, state_size = np.concatenate(counts), len(game.start_state)
    if not len(options):
        raise UserError(f"No player ever gets to move in {game.name}, so there is nothing to learn.")
    length = len(options) / GAMES
    is_cheap_to_list = options.mean() < MANY_OPTIONS and game.actions < MANY_ACTIONS
    return TypicalGame(
        kind=kind_of(game),
        length=length,
        options=float(options.mean()),
        may_be_forced=bool(is_cheap_to_list or np.mean(options == 1) > RARELY),
        has_long_turns=has_long_turns,
        rolls_often=rolls > OFTEN * len(options),
        coarse=_coarse_contents(contents),
        step_bytes=8 * state_size + game.cell_count + game.actions + 64,
        work=length * (float(options.mean()) * (game.cell_count + state_size) + game.actions),
    )


def _coarse_contents(counts: Ints) -> tuple[int, ...]:
    """A class for each common content. Rare ones share one more, or join the commonest if classes are few."""
    is_common = counts >= RARE_SHARE * (counts.sum() - counts.max())
    is_common &= counts > 0
    is_common[0] = True  # An empty board picks the first row of every table.
    classes = is_common.cumsum() - 1
    rare = classes[counts.argmax()] if classes[-1] < 4 else classes[-1] + 1
    return tuple(np.where(is_common, classes, rare).tolist())
