"""Positions that show what a policy is like, found for any game from its rules alone."""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.position import RESULTS, Position

MOST_GAMES, FEW_GAMES, MOST_MOVES = 60, 4, 400
LAST_MOVES = 4  # Wins and threats are looked for this near the end of a game.


class KeyPosition(NamedTuple):
    title: str
    position: Position
    right: tuple[str, ...] = ()
    """The moves that the rules show to be right, where they show any."""


def key_positions(game: Game) -> list[KeyPosition]:
    """The start, a middle game, a win in one and a forced block: those that random games turn up."""
    if not kind_of(game).is_classic:
        return _stages(game)
    middle = win = block = None
    for history in _random_games(game):
        later = history[len(history) * 2 // 5 or 1 : len(history) * 2 // 3 + 1]
        middle = middle or next((KeyPosition("A middle game", p) for p in later if _is_open(p)), None)
        for position in history[-LAST_MOVES - 1 :]:
            options = position.legal_moves()
            if 0 < len(wins := _wins(position)) < len(options):
                if not win or len(wins) < len(win.right):
                    win = KeyPosition("A win in one", position, wins)
            elif not block and not wins and 0 < len(safe := _safe(position)) <= len(options) / 2:
                block = KeyPosition("A forced block", position, safe)
        if middle and block and win and len(win.right) == 1:
            break
    return [found for found in (KeyPosition("The start", game.position()), middle, win, block) if found]


def _stages(game: Game) -> list[KeyPosition]:
    """Three choices from the longest of a few random games. Here the rules alone show no move to be right."""
    games = islice(_random_games(game), FEW_GAMES)
    turns = ([p for p in history if not p.is_chance and len(p.legal_moves()) > 1] for history in games)
    choices = max(turns, key=len)
    stages = {len(choices) - 1: "Near the end", len(choices) // 2: "A middle game", 0: "The first choice"}
    return [KeyPosition(stages[index], choices[index]) for index in sorted(stages) if choices]


def _random_games(game: Game) -> Iterator[list[Position]]:
    rng = Random(0)
    for _ in range(MOST_GAMES):
        position = game.position()
        for _ in range(MOST_MOVES):
            if not (children := position.children()):
                break
            options = list(children.values())
            position = position.roll(rng.getrandbits(32)) if position.is_chance else rng.choice(options)
        yield position.history


def _wins(position: Position) -> tuple[str, ...]:
    return tuple(
        name for name, child in position.children().items() if child.result == RESULTS[position.mover]
    )


def _safe(position: Position) -> tuple[str, ...]:
    """The moves that neither lose nor let the other player win at once."""
    other = 1 - position.mover
    return tuple(
        name
        for name, child in position.children().items()
        if child.result != RESULTS[other] and not (child.mover == other and _wins(child))
    )


def _is_open(position: Position) -> bool:
    return not _wins(position) and len(_safe(position)) == len(position.legal_moves()) > 1
