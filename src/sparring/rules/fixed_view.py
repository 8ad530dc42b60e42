"""Seeing any game's board from one side, whichever side its cells are from.

One action changes little. So whatever else changes when the turn passes, in a few random games, is the change
of view: the board is turned or flipped, and contents such as "mine" and "theirs" trade places.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Cells, Ints, State, States
from sparring.compiled.failures import RuleError
from sparring.rules.batch import view
from sparring.rules.kinds import kind_of
from sparring.rules.random_steps import random_steps
from sparring.rules.symmetries import grid_orders

if TYPE_CHECKING:
    from sparring.rules.contract import Game

CLEARLY = 0.8
FEWEST_SIGHTINGS = 4
FEWEST_SQUARES = 3
"""A smaller board holds counts, even if each is only ever reached by one player."""


class FixedView:
    """The board as the first player sees it, and whose pieces its contents are."""

    def __init__(self, game: "Game") -> None:
        self.game, self.steps = game, random_steps(game)
        self.kinds = max(game.layout.kinds[: self.steps.boards.shape[2]])
        self._forget_change_of_view()
        if game.hidden:
            self.owners, self.empty = self._usual_contents()
            return
        if game.players == 2:
            self.order, self.relabel[1] = self._change_of_view()
        elif self.kinds == game.players + 1:
            self._try_turning_colours()
        self.owners, self.empty = self._contents(self._sample_boards())
        if not kind_of(game).is_classic:
            if not self.owners:  # Counts never trade places, however often two happen to.
                self.relabel[:] = self.relabel[0]
            self._try_first_player_moving()

    def board(self, state: State) -> Cells:
        cells, _, movers = view(self.game, state[None])
        if self._shifts is not None and movers[0]:
            with suppress(RuleError):  # No game need reach that state.
                cells = view(self.game, (state - self._shifts[movers[0]])[None]).cells
        board: Cells = self.fixed(cells, movers)[0]
        return board

    def fixed(self, cells: Cells, movers: Ints) -> Cells:
        """The boards in the movers' cells, with the change of view undone."""
        boards, movers = cells[..., : len(self.order)], movers[..., None]
        return self.relabel[movers, np.where(movers == 0, boards, boards[..., self.order])]

    def cell_for(self, mover: int, cell: int) -> int:
        """Where one of the mover's cells is on the fixed board."""
        return int(self.order.argsort()[cell]) if mover else cell

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether the board is just as its mover sees it."""
        is_same = (self.relabel == self.relabel[0]).all() and (np.diff(self.order) > 0).all()
        return bool(is_same) and self._shifts is None

    @cached_property
    def acts_on_cells(self) -> list[bool]:
        """For each player, whether action i nearly always changes its cell i, as when a lamp is pressed."""
        steps, squares = self.steps, len(self.order)
        if self.game.hidden:
            rows, later = steps.next_turns()
            before, after = self._sample_boards()[0, [rows, later]]
        else:
            rows = np.flatnonzero(steps.chosen)
            before, after = self._sample_boards()[:, rows]
        actions, movers = steps.actions[rows], steps.movers[0, rows]
        cells = np.where(movers, self.order.argsort()[actions % squares], actions % squares)
        changes_it = (actions < squares) & (before != after)[np.arange(len(rows)), cells]
        return [
            len(set(cells[own & changes_it])) >= FEWEST_SQUARES and bool(changes_it[own].mean() >= CLEARLY)
            for own in movers == np.arange(self.game.players)[:, None]
        ]

    def _forget_change_of_view(self) -> None:
        self.order = np.arange(self.steps.boards.shape[2])
        self.relabel = np.tile(np.arange(self.kinds, dtype=np.uint8), (self.game.players, 1))
        """For each mover, what each of its contents is to the first player."""
        self._shifts: States | None = None
        """For each mover, what to take from a state so that the first player moves in it."""

    def _sample_boards(self) -> Cells:
        if self._shifts is not None:
            return self._shifted_boards(self._shifts)
        return self.fixed(self.steps.boards, self.steps.movers)

    def _changes(self, boards: Cells) -> int:
        """How many cells of the sample's boards change as the turn passes."""
        passes = self.steps.movers[0] != self.steps.movers[1]
        return int(np.count_nonzero(boards[0, passes] != boards[1, passes]))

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

    def _turn_colours(self) -> None:
        """Take content 1 as the mover's piece, 2 as the next player's, and so on."""
        players = np.arange(self.game.players)
        self.relabel[:, 1:] = 1 + (players[:, None] + players) % len(players)

    def _try_turning_colours(self) -> None:
        self._turn_colours()
        if self._changes(self._sample_boards()) >= CLEARLY * self._changes(self.steps.boards):
            self._forget_change_of_view()

    def _try_first_player_moving(self) -> None:
        """If one number of the state says who moves, `observe` itself can give the first player's view."""
        fewest = CLEARLY * self._changes(self._sample_boards())
        for shifts in self._mover_shifts():
            with suppress(RuleError):
                if self._changes(boards := self._shifted_boards(shifts)) < fewest:
                    self._forget_change_of_view()
                    self._shifts = shifts
                    self.owners, self.empty = self._contents(boards)
                    return

    def _mover_shifts(self) -> Iterator[States]:
        """For each number of the state that follows the mover, or counts the turns."""
        movers, players = self.steps.movers.ravel(), self.game.players
        seen, firsts = np.unique(movers, return_index=True)
        if len(seen) < max(players, 2):
            return
        states = self.steps.states.reshape(len(movers), -1)
        follows = (states == states[firsts][movers]).all(axis=0) & (states[firsts[0]] != states[firsts[1]])
        counts = (np.diff(states - movers[:, None], axis=0) % players == 0).all(axis=0)
        for word in np.flatnonzero(follows | counts):
            shifts = np.zeros_like(states[firsts])
            shifts[:, word] = states[firsts, word] - states[firsts[0], word] if follows[word] else seen
            yield shifts

    def _shifted_boards(self, shifts: States) -> Cells:
        states = self.steps.states - shifts[self.steps.movers]
        return np.stack([view(self.game, each).cells[:, : len(self.order)] for each in states])

    def _usual_contents(self) -> tuple[dict[int, int], int | None]:
        """In a hidden game no two players' views can be compared, so only the default contents are pieces."""
        game = self.game
        if self.kinds != game.players + 1 or game.players == 1 or min(game.board) == 1 or game.cell_names:
            return {}, None
        self._turn_colours()
        return {1 + player: player for player in range(game.players)}, 0

    def _contents(self, boards: Cells) -> tuple[dict[int, int], int | None]:
        """Whose each content is, and which is the empty square. On a board of counts, neither applies."""
        seen = np.bincount(boards[1].ravel(), minlength=self.kinds)
        is_short_row = min(self.game.board) == 1 and len(self.order) <= 2 * self.kinds
        if is_short_row and not kind_of(self.game).is_classic:  # Points, dice or cards.
            return {}, None
        if self.game.players == 1:  # Lamps or pegs, or else numbers.
            is_binary = not seen[2:].any() and boards.shape[2] >= FEWEST_SQUARES
            return {1: 0} if is_binary else {}, 0 if min(self.game.board) > 1 or is_binary else None
        brought, owners = self._brought_by_each_player(*boards[:, self.steps.chosen]), {}
        twins = self.relabel[1 if self.game.players == 2 else 0]
        for content, twin in enumerate(twins.tolist()):
            counts = brought[:, content]
            if twin > content:
                owners[content] = int(counts[0] + brought[1, twin] < counts[1] + brought[0, twin])
                owners[twin] = 1 - owners[content]
            elif twin == content and counts.max() >= max(FEWEST_SIGHTINGS, CLEARLY * counts.sum()):
                owners[content] = int(counts.argmax())
        nobodys = [content for content in seen.nonzero()[0].tolist() if content not in owners]
        if len(nobodys) > len(owners) + 1 or boards.shape[2] < FEWEST_SQUARES:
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
        movers = self.steps.movers[0, self.steps.chosen]
        players = (movers == np.arange(self.game.players)[:, None]).astype(np.int64)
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
