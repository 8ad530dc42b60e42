"""A game's moves with their annotations: gathering them from words, and writing them again."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sparring.records.record import GameRecord
from sparring.records.syntax import tidy_comment
from sparring.rules.file_format import MARK, RESULT, Word, quoted
from sparring.rules.kinds import kind_of

LINE_WIDTH = 79
_GLYPH_MARKS = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}


@dataclass
class Movetext:
    """Moves as written, and the words that follow each. Index -1 is before the first."""

    moves: list[Word] = field(default_factory=list)
    notes: list[tuple[int, Word]] = field(default_factory=list)
    result: str | None = None
    flaw: Word | None = None


def movetext_of(words: Iterable[Word]) -> Movetext:
    found = Movetext()
    for word in words:
        if word.kind in ("move", "lost") and not found.flaw:
            found.moves.append(word)
        elif word.kind == "result":
            found.result = word.text
        elif word.kind == "flaw":
            found.flaw = found.flaw or word
        elif word.kind != "number" and word.text:
            found.notes.append((len(found.moves) - 1, word))
    return found


def annotate(record: GameRecord, written: Movetext, places: Sequence[int]) -> None:
    """Put the notes in the record, where written move i is at `places[i]`."""
    comments: dict[int, list[str]] = {}
    for index, (text, _, kind) in written.notes:
        at = places[index] if index >= 0 else -1
        if kind == "variation":
            record.variations.setdefault(at, []).append(text)
        elif kind == "word" and text[0] == "$" and MARK.fullmatch(text):
            record.glyphs.setdefault(at, []).append(text)
            if at >= 0 and text in _GLYPH_MARKS:
                record.marks.setdefault(at, _GLYPH_MARKS[text])
        elif at >= 0 and text[0] != "$" and MARK.fullmatch(text):
            record.marks[at] = text.strip("()")
        else:
            comments.setdefault(at, []).append(tidy_comment(text))
    record.comments = {at: " ".join(parts) for at, parts in comments.items()}


def move_lines(record: GameRecord) -> str:
    """Rounds are numbered, unless chance moves too. A null stands for a space where no line may break."""
    words, skipped, kind = list(_notes(record, -1)), record.turns_skipped, kind_of(record.game)
    for index, move in enumerate(record.moves + record.unread):
        rounds, later = divmod(index + skipped, kind.players)
        number = "" if kind.has_chance or (later and index) else f"{rounds + 1}{'...' if later else '.'}\0"
        plain = re.fullmatch(r"\w[-\w+/=:@>]*", move) and not re.match(RESULT, move)
        written = move if plain else quoted(move).replace(" ", "\0")
        words += [number + written + _mark(record, index), *_notes(record, index)]
    result = record.tags.get("Result", "")
    is_told = record.game.file_format.ends_with_result and not kind.has_chance  # It could pass for dice.
    words.append(result if is_told and re.fullmatch(RESULT, result) else "*")
    lines = textwrap.wrap(" ".join(words), LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def _mark(record: GameRecord, index: int) -> str:
    """The mark, unless it is the one that the move's glyphs give."""
    of_glyphs = (_GLYPH_MARKS[glyph] for glyph in record.glyphs.get(index, ()) if glyph in _GLYPH_MARKS)
    mark = record.marks.get(index, "")
    return "" if mark == next(of_glyphs, "") else mark


def _notes(record: GameRecord, index: int) -> Iterator[str]:
    yield from record.glyphs.get(index, ())
    if comment := tidy_comment(record.comments.get(index, "")):
        yield f"{{{comment}}}"
    yield from record.variations.get(index, ())
