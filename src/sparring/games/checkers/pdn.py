"""Portable Draughts Notation, in which prose may stand among the moves. It is written as PDN 3.0."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from sparring.arrays import State
from sparring.errors import UserError
from sparring.games.checkers.board import CLOCK
from sparring.games.checkers.notation import ROUTE, TEN_BY_TEN, joined_hops, route_name, squares_in, write_fen
from sparring.games.checkers.variants import ENGLISH, looks_ten_by_ten, refusal, tagged_variant
from sparring.rules.file_format import MOVE_NUMBER, RESULT, FileFormat, Tags, Word, start_in, usual_result
from sparring.rules.position import Position

_MOVE = re.compile(rf"({ROUTE})([!?*]*)(?:[.:]*|([^\W\d]{{2}}.*|[$.]\D*\d*))", re.IGNORECASE | re.DOTALL)
_IN_VARIATION = re.compile(
    rf"""(?P<number>{MOVE_NUMBER})(?=\s*{ROUTE})
    |(?P<move>{ROUTE}[!?*]*(?:\([!?]+\))?)(?![-\w])
    |(?P<sign>[()]|\$[0-9]+)
    |\{{(?P<comment>[^}}]*)\}}
    |[^\s(){{}}]+""",
    re.IGNORECASE | re.VERBOSE,
)
# A FEN tag has no room for these two fields of ours, so each has a tag of its own.
_FIELD_TAGS = {"H": "DrawCounter", "J": "MidJump"}


class PDN(FileFormat):
    start_tag = "FEN"
    start_pattern = r"[BWR]:[BWR][-KBWRHJF0-9,:]{0,300}\.?(?!\S)"
    move_pattern = ROUTE
    games_span_lines = True
    ends_with_result = False

    @property
    def name_tag(self) -> dict[str, str]:
        return {}

    def recognises(self, tags: Tags, words: Sequence[Word]) -> bool:
        has_fen = re.match(r"\W*[BWR?]\s*:", tags.get("FEN", ""), re.IGNORECASE)
        return bool(has_fen) or any(word.kind == "word" and _parts(word.text)[0] for word in words)

    def start(self, tags: Tags) -> str:
        if variant := tagged_variant(tags):
            raise UserError(f"{refusal(variant)}.")
        fields = (f":{letter}{tags[name]}" for letter, name in _FIELD_TAGS.items() if name in tags)
        return start_in(tags) and start_in(tags) + "".join(fields)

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
                found += [Word(glued, line) for glued in (*_signs(mark), prose) if glued]
            elif kind == "aside" and (variation := _variation(text)):
                found.append(Word(variation, line, "variation"))
            elif text.isdecimal() and following and self.recognises({}, [following]):
                found.append(Word(f"{text}.", line, "number"))
            elif kind in ("word", "quoted") and text[:1] != "$" and _may_be_move(text, begun):
                found.append(Word(text, line, "move"))
            else:
                found.append(word)
        return iter(found)

    def why_illegal(self, moves: Sequence[str], from_start: bool) -> str | None:
        if any(re.fullmatch(r"[NBRQK][a-h]?x?[a-h][1-8]\+?", move) for move in moves):
            return refusal("chess")
        return refusal(TEN_BY_TEN) if looks_ten_by_ten(moves, from_start) else None

    def without_claims(self, state: State) -> State:
        state[CLOCK] = 0
        return state

    def tags_to_write(self, tags: Tags, start: Position) -> dict[str, str]:
        written = {_identifier(name): value for name, value in tags.items()}
        if re.fullmatch(RESULT, written.get("Result", "")):
            written["Result"] = usual_result(written["Result"])
        if not re.fullmatch(rf"{ENGLISH}(,[WB],8,8,N[0-3](,[01])?)?", written.get("GameType", "")):
            written["GameType"] = ENGLISH
        for name in ("Position", *_FIELD_TAGS.values()):
            written.pop(name, None)
        if "FEN" in written or start != self.game.position():
            parts = write_fen(start.state).split(":")
            written["FEN"] = ":".join(parts[:3])
            written |= {_FIELD_TAGS[field[0]]: field[1:] for field in parts[3:]}
        return written


def _identifier(name: str) -> str:
    """PDN's names of tags are in ASCII, and start with a capital."""
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return plain[0].upper() + plain[1:] if plain[:1].isalpha() else f"X{plain}"


def _signs(mark: str) -> list[str]:
    """Old files mark an only move with *, which PDN 3.0 writes as $7."""
    return [mark.replace("*", ""), "$7" if "*" in mark else ""]


def _variation(aside: str) -> str | None:
    """The text in PDN 3.0's grammar, with its prose in braces. None if it does not begin with a move."""
    pieces: list[str] = []
    has_move = False
    for found in _IN_VARIATION.finditer(aside):
        text, kind = found[0], found.lastgroup
        move, mark, _ = _parts(re.sub(r"[()]", "", text)) if kind == "move" else ("", "", "")
        if re.fullmatch(r"[1-9]\d?(-[1-9]\d?|(x[1-9]\d?)+)", move):
            has_move = True
            pieces.append(move + " ".join(_signs(mark)).rstrip())
        elif kind == "number":
            digits = text.rstrip(" .\u2026")
            pieces.append(digits + ("." if text[len(digits) :].strip() == "." else "..."))
        elif kind == "sign":
            pieces.append(text)
        elif kind != "comment" and not has_move:
            return None
        elif prose := " ".join((found["comment"] or text).replace("{", "(").split()).lstrip(",;.()}"):
            pieces.append(f"{{{prose}}}")
    written = " ".join(pieces).replace("} {", " ").replace("( ", "(").replace(" )", ")")
    return written if has_move and "()" not in written else None


@lru_cache(maxsize=4096)
def _parts(text: str) -> tuple[str, str, str]:
    """The move in standard notation, and the mark and the prose glued to it. All empty for other words."""
    if not (found := _MOVE.fullmatch(text)):
        return "", "", ""
    route = squares_in(found[1])
    return route_name(route) if all(route) else found[1], found[2], found[3] or ""


def _may_be_move(text: str, begun: bool) -> bool:
    """A mistyped move must be reported, never passed over as prose. A title may still hold a year."""
    return bool(re.search(r"\d" if begun else r"(?<!\d)\d\d?[-x]|[-x]\d\d?(?!\d)", text))
