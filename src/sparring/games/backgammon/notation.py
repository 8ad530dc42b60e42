"""Backgammon's rolls and moves as text. Points are numbered from the mover's side."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sparring.arrays import State
from sparring.games.backgammon.board import BAR, OFF, PASS, ROLLS, THEIRS, TURN, dice_in

NO_PLAY = "pass"
POINT_NAMES = ("off", *map(str, range(1, BAR)), "bar")

_POINT = r"(?:bar|off|[bo]|[0-9]{1,2})"
_TIMES = r"(?: ?\( ?[1-4] ?\))"
ROUTE = rf"{_POINT}(?: ?/ ?{_POINT}\*?){{1,4}}(?:{_TIMES}\*?)?"
"""The way of one checker, or of several that go together."""
ROLL = r"[1-6][-\u2013]?[1-6]"
PASSING = r"\(?(?:pass|(?:cannot|can't|no) (?:move|play))\)?"

_MOVE = re.compile(rf"(?:{ROUTE}[ ,]*){{1,4}}")
_WORDS = re.compile(
    rf"(?:[0-9]{{1,4}}[.)]|(?P<roll>{ROLL}):|(?P<route>{ROUTE})[!?]*(?![^\s,;])|(?P<passing>{PASSING})(?![^\s,;])"
    r"|(?P<other>[^\s,;]+))",
    re.IGNORECASE,
)


class Effect(NamedTuple):
    """What the text of a move says."""

    change: frozenset[tuple[int, int]]
    """Each point whose count of the mover's checkers changes, and by how much."""
    landings: frozenset[int]
    hits: frozenset[int]


def steps_of(state: State, actions: Iterable[int]) -> list[tuple[int, int]]:
    """Where each action takes a checker from, and to."""
    dice, steps = list(dice_in(int(state[TURN]))), []
    for action in actions:
        source, die = (action - BAR, dice.pop()) if action > BAR else (action, dice.pop(0))
        steps.append((source, max(source - die, OFF)))
    return steps


def name_of_actions(state: State, actions: Sequence[int]) -> str:
    """All the ways to reach one position get the same name."""
    if not dice_in(int(state[TURN])):
        return "{}{}".format(*ROLLS[actions[0]])
    if actions[0] == PASS:
        return NO_PLAY
    steps = sorted(steps_of(state, actions), reverse=True)
    hits = {target for _, target in steps if target != OFF and int(state[0]) >> THEIRS + target & 1}
    return _name(tuple(steps), frozenset(hits))


@lru_cache(maxsize=1 << 16)
def _name(steps: tuple[tuple[int, int], ...], hits: frozenset[int]) -> str:
    routes: list[list[int]] = []
    for source, target in steps:
        if arrived := [route for route in routes if route[-1] == source]:
            arrived[0].append(target)
        else:
            routes.append([source, target])
    words, unmarked = [], set(hits)
    for (source, *stops), times in Counter(map(tuple, routes)).items():
        shown = [stop for stop in stops if stop in unmarked or stop == stops[-1]]
        names = [POINT_NAMES[source], *(POINT_NAMES[stop] + "*" * (stop in unmarked) for stop in shown)]
        words.append("/".join(names) + (f"({times})" if times > 1 else ""))
        unmarked -= set(stops)
    return " ".join(words)


@lru_cache(maxsize=1 << 14)
def effect_of(move: str) -> Effect | None:
    """None if the text is no move of checkers."""
    if not _MOVE.fullmatch(move):
        return None
    change: Counter[int] = Counter()
    landings: set[int] = set()
    hits: set[int] = set()
    for route in re.findall(ROUTE, move):
        way, _, times = route.partition("(")
        stops = re.findall(rf"({_POINT})(\*?)", way)
        points = [int(name) if name.isdecimal() else BAR if name[0] == "b" else OFF for name, _ in stops]
        if points[0] > BAR or any(target >= source for source, target in pairwise(points)):
            return None
        count = int(times.strip(" )*") or 1)
        change.update({points[0]: -count, points[-1]: count})
        landings.update(points[1:])
        hits.update(point for point, (_, star) in zip(points, stops, strict=True) if star)
    return Effect(frozenset(item for item in change.items() if item[1]), frozenset(landings), frozenset(hits))


def moves_meant(text: str, legal_moves: Sequence[str]) -> list[str]:
    """The moves that leave the checkers where `text` does. A checker hits on its way only where the text
    stops, unless it has no other way."""
    text = " ".join(text.lower().split()).rstrip("!?.:")
    if (
        re.fullmatch(ROLL, text)
        and (roll := "".join(sorted(text[0] + text[-1], reverse=True))) in legal_moves
    ):
        return [roll]
    if re.fullmatch(PASSING, text):
        return [move for move in legal_moves if move == NO_PLAY]
    if not (typed := effect_of(text.replace("-", "/"))):
        return []
    hits_of = {
        move: effect.hits
        for move in legal_moves
        if (effect := effect_of(move)) and effect.change == typed.change and typed.hits <= effect.hits
    }
    on_named_points = [move for move, hits in hits_of.items() if hits <= typed.landings]
    return [max(on_named_points, key=lambda move: len(hits_of[move]))] if on_named_points else list(hits_of)


def split_moves(text: str) -> list[str]:
    """The rolls and whole moves of a line of play, without its move numbers."""
    moves: list[str] = []
    in_move = False
    for word in _WORDS.finditer(" ".join(text.split())):
        if word["route"] and in_move:
            moves[-1] += f" {word['route']}"
        elif word.lastgroup:
            moves.append(NO_PLAY if word["passing"] else word[word.lastgroup])
        in_move = bool(word["route"])
    return moves
