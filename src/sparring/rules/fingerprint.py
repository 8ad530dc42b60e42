"""Telling whether a game still behaves as it did when an agent was trained on it.

Only behaviour counts: movers, outcomes, legal actions, cells, chances and scores, over a fixed set of games.
So a comment, a faster rule or another layout of the state changes nothing.
"""

from hashlib import sha256
from string import ascii_letters, digits
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import BaseModel, Field

from sparring.arrays import Ints
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.naming import after, named_moves
from sparring.rules.probe import (
    FIRST_DEPTHS,
    MOST_GAMES,
    RULES,
    Probe,
    checkpoint,
    probe,
    rules_asked,
    tries_several,
)

_LETTERS = np.frombuffer(f"{ascii_letters}{digits}+/".encode(), np.uint8)
_DIFFERENCES = {
    "outcome": "outcome gives another result",
    "observe": "observe writes other cells",
    "mover": "mover gives another player",
    "mid_turn": "mid_turn gives another answer",
    "legal": "legal allows other actions",
    "chances": "chances gives other odds",
    "scores": "scores pays other amounts",
}


class Fingerprint(BaseModel, frozen=True):
    version: Literal[1] = 1
    players: int
    actions: int
    cells: int
    repetitions_to_draw: int
    hidden: bool = False
    has_chance: bool = False
    has_scores: bool = False
    score_range: tuple[float, float] = (-1, 1)
    kinds: str = Field(max_length=16)
    """A hash of how many contents each cell can have."""
    games: int = Field(ge=1, le=MOST_GAMES)
    behaviour: str = Field(max_length=16)
    """A hash of all that the rules said in those games. The two below only tell where a difference lies."""
    by_depth: str = Field(max_length=2 * len(RULES) * len(FIRST_DEPTHS))
    by_game: str = Field(max_length=2 * MOST_GAMES)


_known: WeakKeyDictionary[Game, Fingerprint] = WeakKeyDictionary()


def fingerprint(game: Game) -> Fingerprint:
    if game not in _known:
        _known[game] = _summary(game, probe(game, MOST_GAMES, _most_plays(game)))
    return _known[game]


def what_changed(stored: Fingerprint, game: Game) -> str | None:
    """A clause, with no full stop, that says how `game` differs from the one behind `stored`, if it does."""
    now = fingerprint(game)
    for rule, had, has in (
        ("chances", stored.has_chance, now.has_chance),
        ("scores", stored.has_scores, now.has_scores),
    ):
        if had != has:
            return f"it {'now has a' if has else 'no longer has its'} {rule} method"
    for name in ("players", "actions", "cells", "repetitions_to_draw", "hidden", "score_range"):
        if (old := getattr(stored, name)) != (new := getattr(now, name)):
            what = f"the number of {name}" if name in ("players", "actions", "cells") else name
            return f"{what} was {old}, and is now {new}"
    if stored.kinds != now.kinds:
        return "cell_kinds is different"
    if stored.behaviour == now.behaviour:
        return None
    # The same games as then, unless they have grown far longer.
    found = probe(game, stored.games, 10 * _most_plays(game))
    now = _summary(game, found)
    rule = (
        _first_rule_changed(stored, now, rules_asked(game))
        if now.games == stored.games
        else "its games last far longer"
    )
    return rule + _example(game, stored, now, found.lengths)


def _most_plays(game: Game) -> int:
    return min(40_000, 100_000_000 // (game.cell_count + game.actions))


def _summary(game: Game, found: Probe) -> Fingerprint:
    def digest(numbers: object) -> str:
        return sha256(np.asarray(numbers, "<i8").tobytes()).hexdigest()[:16]

    def letters(hashes: Ints) -> str:
        return _LETTERS[hashes % len(_LETTERS)].tobytes().decode()

    rows = found.by_depth[: np.searchsorted(FIRST_DEPTHS, found.lengths.max(), "right")]
    kind = kind_of(game)
    return Fingerprint(
        players=game.players,
        actions=game.actions,
        cells=game.cell_count,
        repetitions_to_draw=game.repetitions_to_draw,
        hidden=kind.is_hidden,
        has_chance=kind.has_chance,
        has_scores=kind.has_scores,
        score_range=(kind.lowest, kind.highest),
        kinds=digest(game.layout.kinds),
        games=len(found.lengths),
        behaviour=digest(found.by_game),
        by_depth=letters(np.stack([rows, rows >> 6], axis=-1)),
        by_game=letters(found.by_game),
    )


def _differing(old: str, new: str) -> list[int]:
    return [index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]]


def _first_rule_changed(stored: Fingerprint, now: Fingerprint, rules: tuple[str, ...]) -> str:
    if not (places := _differing(stored.by_depth, now.by_depth)):
        return "its games go differently"
    row, rule = divmod(places[0] // 2, len(rules))
    difference, depth = _DIFFERENCES[rules[rule]], FIRST_DEPTHS[row]
    if depth == 0:
        return f"{difference} at the start, so it or start() has changed"
    when = f"{'' if row == depth < 64 else 'about '}{depth:,} action{'s' * int(depth > 1)}"
    return f"{difference} after {when}, so it or play has changed"


def _example(game: Game, stored: Fingerprint, now: Fingerprint, lengths: Ints) -> str:
    """The shortest moves known to meet a difference, from a player that tries only one action if possible."""
    candidates = []
    for place in _differing(stored.by_game, now.by_game):
        number, whole = divmod(place, 2)
        depth = lengths[number] if whole else min(lengths[number], checkpoint(number))
        candidates.append((tries_several(number), int(depth), number))
    if not candidates:
        return ""
    inexact, depth, number = min(candidates)
    if depth == 0:
        return ""
    actions = probe(game, number + 1, 10 * _most_plays(game)).last_actions[:depth].tolist()
    near = ", or one move from there" if inexact else ""
    return f". It shows in the positions up to the one {after(named_moves(game, actions))}{near}"
