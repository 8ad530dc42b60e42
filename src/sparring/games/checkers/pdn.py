"""Portable Draughts Notation, in which prose may stand among the moves."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from sparring.arrays import State
from sparring.errors import UserError
from sparring.games.checkers.board import CLOCK
from sparring.games.checkers.notation import ROUTE, TEN_BY_TEN, joined_hops, route_name, squares_in
from sparring.games.checkers.variants import looks_ten_by_ten, refusal, tagged_variant
from sparring.rules.file_format import FileFormat, Tags, Word, start_in
from sparring.rules.position import Position

_MOVE = re.compile(rf"({ROUTE})([!?*]*)(?:[.:]*|([^\W\d]{{2}}.*|[$.]\D*\d*))", re.IGNORECASE | re.DOTALL)


class PDN(FileFormat):
    start_tag = "FEN"
    start_pattern = r"[BWR]:[BWR][-KBWRHJF0-9,:]{0,300}\.?(?!\S)"
    move_pattern = ROUTE
    games_span_lines = True

    def recognises(self, tags: Tags, words: Sequence[Word]) -> bool:
        return "FEN" in tags or any(word.kind == "word" and _parts(word.text)[0] for word in words)

    def start(self, tags: Tags) -> str:
        if variant := tagged_variant(tags):
            raise UserError(f"{refusal(variant)}.")
        return start_in(tags)

    def read(self, words: Sequence[Word]) -> Iterator[Word]:
        found: list[Word] = []
        last_move, begun = None, False
        for word, following in zip_longest(words, words[1:]):
            text, line, kind = word
            move, mark, prose = _parts(text) if kind == "word" else ("", "", "")
            begun = begun or bool(move) or kind == "number"
            if move:
                if last_move is not None and (both := joined_hops(found[last_move].text, move)):
                    found[last_move] = found[last_move]._replace(text=both)
                else:
                    last_move = len(found)
                    found.append(Word(move, line, "move"))
                found += [Word(glued, line) for glued in (mark, prose) if glued]
            elif text.isdecimal() and following and self.recognises({}, [following]):
                found.append(Word(f"{text}.", line, "number"))
            elif kind in ("word", "quoted") and text[:1] != "$" and _may_be_move(text, begun):
                found.append(Word(text, line, "move"))
            else:
                found.append(word)
        return iter(found)

    def why_illegal(self, moves: Sequence[str], from_start: bool) -> str | None:
        return refusal(TEN_BY_TEN) if looks_ten_by_ten(moves, from_start) else None

    def without_claims(self, state: State) -> State:
        state[CLOCK] = 0
        return state

    def tags_to_write(self, tags: Tags, start: Position) -> dict[str, str]:
        return {
            name: value
            for name, value in super().tags_to_write(tags, start).items()
            if name != "Game" or name in tags
        }


@lru_cache(maxsize=4096)
def _parts(text: str) -> tuple[str, str, str]:
    """The move in standard notation, and the mark and the prose glued to it. All empty for other words."""
    if not (found := _MOVE.fullmatch(text)):
        return "", "", ""
    route = squares_in(found[1])
    return route_name(route) if all(route) else found[1], found[2].strip("*"), found[3] or ""


def _may_be_move(text: str, begun: bool) -> bool:
    """A mistyped move must be reported, never passed over as prose. A title may still hold a year."""
    return bool(re.search(r"\d" if begun else r"(?<!\d)\d\d?[-x]|[-x]\d\d?(?!\d)", text))
