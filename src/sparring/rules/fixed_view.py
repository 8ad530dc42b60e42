"""Seeing any game's board from one side, whichever side its cells are from.

One action changes little. So whatever else changes when the turn passes, in a few random games, is the change
of view: the board is turned or flipped, and contents such as "mine" and "theirs" trade places.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sparring.arrays import Cells, Ints, State, States
from sparring.compiled.failures import RuleError
from sparring.rules.batch import random_actions, starts, step, view
from sparring.rules.symmetries import grid_orders

if TYPE_CHECKING:
    from sparring.rules.contract import Game

GAMES, LONGEST_GAME, MOST_NUMBERS = 32, 200, 10_000_000
CLEARLY = 0.8
FEWEST_SIGHTINGS = 4
FEWEST_SQUARES = 3
"""A smaller board holds counts, even if each is only ever reached by one player."""


class Steps(NamedTuple):
    """Actions of random games. The other fields have two rows: before each action, and after it."""

    actions: Ints
    states: States
    boards: Cells
    movers: Ints


class FixedView:
    """The board as the first player sees it, and whose pieces its contents are."""

    def __init__(self, game: "Game") -> None:
        self.game, self.steps = game, _random_steps(game)
        self.kinds = max(game.layout.kinds[: self.steps.boards.shape[2]])
        self.order, self.swap = self._change_of_view()
        self.owners, self.empty = self._contents()

    def board(self, state: State) -> Cells:
        cells, _, movers = view(self.game, state[None])
        board: Cells = self._fixed(cells[:, : len(self.order)], movers)[0]
        return board

    def cell_for(self, mover: int, cell: int) -> int:
        """Where one of the mover's cells is on the fixed board."""
        return int(self.order.argsort()[cell]) if mover else cell

    def _fixed(self, boards: Cells, movers: Ints) -> Cells:
        return np.where(movers[..., None] == 0, boards, self.swap[boards[..., self.order]])

    def _change_of_view(self) -> tuple[Ints, Cells]:
        """The order and the swap of contents that leave the fewest cells changed when the turn passes."""
        passes = self.steps.movers[0] != self.steps.movers[1]
        boards, movers = self.steps.boards[:, passes], self.steps.movers[:, passes, None]
        choices: list[tuple[float, Ints, Cells]] = []
        for order in map(np.array, sorted(grid_orders(self.game.layout.grid))):  # The identity comes first.
            before, after = np.where(movers == 0, boards, boards[..., order]).astype(np.int64)
            becomes = np.bincount((before * self.kinds + after).ravel(), minlength=self.kinds**2)
            swap = _swapped_contents(becomes.reshape(self.kinds, self.kinds))
            changed = int(np.count_nonzero(swap[before] != after))
            choices.append((changed if choices else CLEARLY * changed, order, swap))
        return min(choices, key=lambda choice: choice[0])[1:]

    def _contents(self) -> tuple[dict[int, int], int | None]:
        """Whose each content is, and which is the empty square. On a board of counts, neither applies."""
        before, after = self._fixed(self.steps.boards, self.steps.movers)
        seen = np.bincount(after.ravel(), minlength=self.kinds)
        brought = self._brought_by_each_player(before, after)
        owners = {}
        for content, twin in enumerate(self.swap.tolist()):
            first, second = brought[:, content]
            if twin > content:
                owners[content] = int(first + brought[1, twin] < second + brought[0, twin])
                owners[twin] = 1 - owners[content]
            elif twin == content and max(first, second) >= max(FEWEST_SIGHTINGS, CLEARLY * (first + second)):
                owners[content] = int(second > first)
        nobodys = [content for content in seen.nonzero()[0].tolist() if content not in owners]
        if len(nobodys) > len(owners) + 1 or after.shape[1] < FEWEST_SQUARES:
            return {}, 0 if self.kinds <= 3 else None
        empty = max(nobodys, key=seen.__getitem__, default=0) if 0 in owners else 0
        owners.pop(empty, None)
        return owners, empty

    def _brought_by_each_player(self, before: Cells, after: Cells) -> Ints:
        """How often each player adds to a content; or, if nobody ever does, puts it on another square."""
        rows, cells = (before != after).nonzero()
        came, went = np.zeros((2, len(before), self.kinds), np.int64)
        np.add.at(came, (rows, after[rows, cells]), 1)
        np.add.at(went, (rows, before[rows, cells]), 1)
        added = came > went
        added[:, 0] = False  # Perhaps only one side captures, but empty squares are not that side's.
        players = (self.steps.movers[0] == np.arange(2)[:, None]).astype(np.int64)
        brought: Ints = players @ np.where(added.any(axis=0), added, came > 0)
        return brought


def _swapped_contents(becomes: Ints) -> Cells:
    """Each content's twin, where two keep turning into each other. A count that only falls has none."""
    both_ways, swap = np.minimum(becomes, becomes.T), np.arange(len(becomes), dtype=np.uint8)
    while both_ways.any():
        pair = list(divmod(int(both_ways.argmax()), len(becomes)))
        if both_ways.max() >= max(FEWEST_SIGHTINGS, becomes[pair].sum() / 8):
            swap[pair] = pair[::-1]
        both_ways[pair] = both_ways[:, pair] = 0
    return swap


def _random_steps(game: "Game") -> Steps:
    states, rng = starts(game, GAMES), np.random.default_rng(0)
    squares, size = game.cell_count - game.extra_cells, states.shape[1] + game.cell_count + game.actions
    nothing = np.empty((2, 0), np.int64)
    found = [Steps(nothing[0], np.stack([states[:0]] * 2), np.empty((2, 0, squares), np.uint8), nothing)]
    with suppress(RuleError):  # A board is still worth drawing for rules that fail somewhere else.
        seen = view(game, states)
        for _ in range(min(LONGEST_GAME, 4 + MOST_NUMBERS // (GAMES * size))):
            if not (going := seen.masks.any(axis=1)).any():
                break
            actions = random_actions(seen.masks[going], rng)
            after = step(game, states[going], actions)[0]
            then = view(game, after)
            boards = np.stack([seen.cells[going], then.cells])[..., :squares]
            movers = np.stack([seen.movers[going], then.movers])
            found.append(Steps(actions, np.stack([states[going], after]), boards, movers))
            states, seen = after, then
    every_action, *others = zip(*found, strict=True)
    return Steps(np.concatenate(every_action), *(np.concatenate(field, axis=1) for field in others))
