"""Every way that a small game can go, arranged by what each player knows (von Stengel, 1996).

An *information set* is all that a player has seen and done up to one of its turns: its view at each turn so
far, and the actions that it took. So it remembers even what the game's `observe` forgets. A *sequence* is an
information set and one of its actions. Sequences 0 to players - 1 stand for a player who has not moved yet.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, States
from sparring.errors import UserError
from sparring.rules.batch import View, final_scores, random_actions, starts, step, view
from sparring.rules.chance import probabilities
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING

MOST_HISTORIES, MOST_BYTES, LONGEST_GAME = 3_000_000, 2**30, 1000
PROBES, SURELY_OVER = 32, 100


class TooLarge(UserError):
    def __init__(self, game: Game, size: str) -> None:
        super().__init__(
            f"{game.name} is too large for exact exploitability, which lists every way that a game can go: "
            f"{size}. Compare players with `sparring match` instead."
        )


class Turn(NamedTuple):
    """The information sets in which a player has acted the same number of times before."""

    parents: Ints  # for each, the sequence that led to it
    firsts: Ints  # where its own begin, among the following
    sequences: slice
    sets: Ints  # for each of those sequences, its information set
    views: Ints
    actions: Ints


class SequenceForm(NamedTuple):
    states: States  # one for each distinct view: the same cells, legal actions and mover
    masks: Mask
    turns: list[Turn]
    # A row for each way that the game can end:
    last_sequences: Ints  # a column for each player
    weighted_scores: Doubles  # the same, times the probability of chance's actions


class _Histories(NamedTuple):
    """Some sequences of actions from the start. A *choice* is one action of a player in one history."""

    states: States
    odds: Doubles
    last_choices: Ints  # a column for each player, numbered as sequences are
    turns_taken: Ints  # the same


def sequence_form(game: Game, most: int = MOST_HISTORIES) -> SequenceForm:
    """Raises TooLarge past `most` histories, or fewer where each takes much memory."""
    most = min(most, MOST_BYTES // (16 * (len(game.start_state) + game.actions) + game.cell_count))
    _refuse_if_surely_over(game, most)
    players, views = game.players, _Views()
    live = _Histories(starts(game, 1), np.ones(1), np.arange(players)[None], np.zeros((1, players), np.int64))
    choices, endings, histories, numbered = [], [], 1, players
    for _ in range(LONGEST_GAME):
        seen, odds = view(game, live.states), probabilities(game, live.states)
        if (histories := histories + int(seen.masks.sum())) > most:
            raise TooLarge(game, f"it has over {most:,} positions, counting each way to reach one")
        is_choosing, view_of = odds.sum(axis=1) == 0, np.zeros(len(odds), np.int64)
        view_of[is_choosing] = views.numbers(live.states, seen, np.flatnonzero(is_choosing))
        rows, actions = seen.masks.nonzero()
        states, outcomes = step(game, live.states[rows], actions)
        odds = live.odds[rows] * np.where(is_choosing[rows], 1, odds[rows, actions])
        live = _Histories(states, odds, live.last_choices[rows], live.turns_taken[rows])

        chosen = np.flatnonzero(is_choosing[rows])
        own = chosen, seen.movers[rows[chosen]]
        choices.append(
            (live.turns_taken[own], live.last_choices[own], view_of[rows[chosen]], actions[chosen])
        )
        live.last_choices[own], numbered = numbered + np.arange(len(chosen)), numbered + len(chosen)
        live.turns_taken[own] += 1

        over = outcomes != ONGOING
        scores = final_scores(game, states[over], outcomes[over])
        endings.append((live.last_choices[over], odds[over, None] * scores))
        if over.all():
            turns, sequence_of = _turns(game, *map(np.concatenate, zip(*choices, strict=True)))
            last_choices, weighted_scores = map(np.concatenate, zip(*endings, strict=True))
            states = np.array(views.states, np.int64).reshape(-1, states.shape[1])
            masks = view(game, states).masks
            return SequenceForm(states, masks, turns, sequence_of[last_choices], weighted_scores)
        live = _Histories(*(column[~over] for column in live))
    raise TooLarge(game, f"a game of it can last over {LONGEST_GAME:,} actions")


class _Views:
    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self.states: list[States] = []

    def numbers(self, states: States, seen: View, rows: Ints) -> Ints:
        """The same number for the same view, at whatever depth it was first met."""
        parts = seen.cells[rows], np.packbits(seen.masks[rows], axis=1), seen.movers[rows].astype(np.uint8)
        joined = np.column_stack(parts)
        keys, firsts, places = np.unique(joined.view(f"V{joined.shape[1]}")[:, 0], True, True)
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys.tolist()], int)
        self.states += list(states[rows[firsts[numbers >= len(self.states)]]])
        return numbers[places]


def _turns(game: Game, taken: Ints, before: Ints, views: Ints, actions: Ints) -> tuple[list[Turn], Ints]:
    """Merge the choices that their player cannot tell apart. Also gives each choice's sequence."""
    turns, count = [], game.players
    sequence_of = np.arange(count + len(taken))
    for number in range(taken.max(initial=-1) + 1):
        rows = np.flatnonzero(taken == number)
        shape = count, views.max() + 1, game.actions
        keys = np.ravel_multi_index((sequence_of[before[rows]], views[rows], actions[rows]), shape)
        keys, places = np.unique(keys, return_inverse=True)
        sequence_of[game.players + rows] = count + places
        _, firsts, sets = np.unique(keys // game.actions, True, True)
        parents, own_views, own_actions = np.unravel_index(keys, shape)
        turns.append(
            Turn(parents[firsts], firsts, slice(count, count + len(keys)), sets, own_views, own_actions)
        )
        count += len(keys)
    return turns, sequence_of


def _refuse_if_surely_over(game: Game, most: int) -> None:
    """The product of a random game's numbers of actions estimates the count of endings (Knuth, 1975)."""
    rng, states, rows = np.random.default_rng(0), starts(game, PROBES), np.arange(PROBES)
    digits = np.zeros(PROBES)
    for _ in range(LONGEST_GAME):
        masks = view(game, states).masks
        digits[rows] += np.log10(masks.sum(axis=1))
        if np.median(digits) > np.log10(SURELY_OVER * most):
            raise TooLarge(game, f"it has far over {most:,} positions, counting each way to reach one")
        states, outcomes = step(game, states, random_actions(masks, rng))
        if not len(rows := rows[outcomes == ONGOING]):
            return
        states = states[outcomes == ONGOING]
