"""KeyPosition a game's moves from the prose around them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest

from sparring.errors import UserError
from sparring.games.checkers import Checkers
from sparring.games.checkers.notation import ROUTE, joined_hops, route_name, squares_in
from sparring.records.pdn import Draft, Word
from sparring.rules.contract import Game

_CHECKERS_WORD = re.compile(rf"({ROUTE})([!?*]*)(?:[.:]*|([^\W\d]{{2}}.*|[$.]\D*\d*))", re.I | re.DOTALL)
_GLYPHS = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}
_MARK = re.compile(r"[!?]+|\([!?]+\)|\$[0-9]+")


@dataclass
class Movetext:
    """Moves as written, with what follows each. Index -1 is before the first."""

    moves: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    comments: dict[int, list[str]] = field(default_factory=dict)
    marks: dict[int, str] = field(default_factory=dict)

    def add(self, move: str, line: int) -> None:
        self.moves.append(move)
        self.lines.append(line)

    def annotate(self, text: str) -> None:
        last = len(self.moves) - 1
        if last >= 0 and _MARK.fullmatch(text):
            if mark := _GLYPHS.get(text, "" if text[0] == "$" else text.strip("()")):
                self.marks[last] = mark
        elif text:
            self.comments.setdefault(last, []).append(text)


def movetext_of(draft: Draft, game: Game) -> Movetext:
    return _checkers_movetext(draft) if isinstance(game, Checkers) else _other_movetext(draft.words, game)


def has_checkers_move(words: list[Word]) -> bool:
    return any(word.kind == "word" and _checkers_word(word.text)[0] for word in words)


@lru_cache(maxsize=4096)
def _checkers_word(text: str) -> tuple[str, str, str]:
    """The move in standard notation, and the mark and the prose glued to it. All empty for other words."""
    if not (found := _CHECKERS_WORD.fullmatch(text)):
        return "", "", ""
    route = squares_in(found[1])
    return route_name(route) if all(route) else found[1], found[2].strip("*"), found[3] or ""


def _checkers_movetext(draft: Draft) -> Movetext:
    found, begun = Movetext(), False
    for (text, line, kind), following in zip_longest(draft.words, draft.words[1:]):
        move, mark, prose = _checkers_word(text) if kind == "word" else ("", "", "")
        if kind == "number":
            begun = True
        elif move:
            begun = True
            if found.moves and (both := joined_hops(found.moves[-1], move)):
                found.moves[-1] = both
            else:
                found.add(move, line)
            if mark or prose:
                found.annotate(mark)
                found.annotate(prose)
        elif text.isdecimal() and following and has_checkers_move([following]):
            continue  # A move number without its full stop.
        elif kind != "comment" and text[:1] != "$" and _may_be_move(text, begun):
            found.add(text, line)
        else:
            found.annotate(text)
    return found


def _may_be_move(text: str, begun: bool) -> bool:
    """A mistyped move must be reported, never passed over as prose. A title may still hold a year."""
    return bool(re.search(r"\d" if begun else r"(?<!\d)\d\d?[-x]|[-x]\d\d?(?!\d)", text))


def _other_movetext(words: list[Word], game: Game) -> Movetext:
    found = Movetext()
    for text, line, kind in words:
        if kind == "quoted":
            found.add(text, line)
        elif kind == "comment" or _MARK.fullmatch(text):
            found.annotate(text)
        elif kind == "word":
            bare = text.rstrip("!?")
            for move in _moves_in(bare, game):
                found.add(move, line)
            found.annotate(text[len(bare) :])
    return found


def _moves_in(word: str, game: Game) -> list[str]:
    """Some games run their moves together, as in 4453."""
    try:
        return game.read_position(word)[1] or [word]
    except UserError:
        return [word]
