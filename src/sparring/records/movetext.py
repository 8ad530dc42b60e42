"""A game's moves, apart from the prose around them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sparring.rules.file_format import MARK, Word

_GLYPHS = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}


@dataclass
class Movetext:
    """Moves as written, with what follows each. Index -1 is before the first."""

    moves: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    comments: dict[int, list[str]] = field(default_factory=dict)
    marks: dict[int, str] = field(default_factory=dict)

    def annotate(self, text: str) -> None:
        last = len(self.moves) - 1
        if last >= 0 and MARK.fullmatch(text):
            if mark := _GLYPHS.get(text, "" if text[0] == "$" else text.strip("()")):
                self.marks[last] = mark
        elif text:
            self.comments.setdefault(last, []).append(text)


def movetext_of(words: Iterable[Word]) -> Movetext:
    found = Movetext()
    for text, line, kind in words:
        if kind == "move":
            found.moves.append(text)
            found.lines.append(line)
        elif kind != "number":
            found.annotate(text)
    return found
