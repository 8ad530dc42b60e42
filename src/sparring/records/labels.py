"""The lines of a file of positions, each parted into a position's text and the values given for it."""

import re
from collections.abc import Iterator

from sparring.errors import UserError
from sparring.records.foreign import foreign_syntax
from sparring.records.tables import MOST_HEADINGS, MOVE_COLUMNS, POSITION_COLUMNS, Row, table_in, why_lost
from sparring.rules.contract import Game
from sparring.rules.file_format import Labelled
from sparring.rules.kinds import kind_of

LONGEST_LINE = 20_000
SCORE_COLUMNS = ("score", "value")

_SEPARATORS = ",;|\"' \t"
_LETTERS = {"W": 1, "D": 0, "L": -1}
_SCORE = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]{1,4}([.,]0*)?")
_JSON_OBJECT = re.compile(r"\{[^{}]*\}")


class BadLine(Exception):
    """A line's number, and what is wrong with it."""


def lines_in(text: str, game: Game) -> tuple[list[Labelled], list[str]]:
    """The positions, and the lines of words on top."""
    parser = _Parser(game)
    if table := table_in(text, POSITION_COLUMNS + MOVE_COLUMNS):
        rows, headings = table
    else:
        rows, headings = list(_json_rows(text, parser) if foreign_syntax(text) else _plain_rows(text)), []
        while rows and len(headings) < MOST_HEADINGS and parser.is_heading(rows[0].text):
            headings.append(rows.pop(0).text)
        parser.look_for_scores(rows)
    lines = []
    for row in rows:
        try:
            lines.append(parser.labelled(row)._replace(line=row.line))
        except UserError as error:
            raise BadLine(row.line, str(error)) from None
    return lines, headings


def _plain_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if "#" in line and not why_lost(line[line.index("#") :][:8]):
            line = line.partition("#")[0]
        if line := " ".join(line.split()).strip(_SEPARATORS):
            yield Row(number, line, {})


def _json_rows(text: str, parser: "_Parser") -> Iterator[Row]:
    """Objects one after another or in a list, over any number of lines; or a list on each line."""
    first = _JSON_OBJECT.search(text)
    if not parser.set_up.match(first[0] if first else text.lstrip()):
        raise UserError(f"This is {foreign_syntax(text)}, and not a list of positions of {parser.game.name}.")
    if not first or re.search(r"[^\s,\[\]]", _JSON_OBJECT.sub("", text)):
        yield from _plain_rows(text)
        return
    number, counted = 1, 0
    for found in _JSON_OBJECT.finditer(text):
        number, counted = number + text.count("\n", counted, found.start()), found.start()
        yield Row(number, " ".join(found[0].split()), {})


class _Parser:
    def __init__(self, game: Game) -> None:
        self.game, self.form, start = game, game.file_format, game.position()
        self.set_up = re.compile(self.form.start_pattern, re.IGNORECASE)
        # Where spaces part the moves, a number at the end of a line is a move and never a score.
        self.one_word = " " not in game.write_position(start.state, start.legal_moves()[:1] * 2)
        self.scored, self.first_moves = False, start.legal_moves()

    def is_heading(self, text: str) -> bool:
        """A title or column names: it starts with a word, and is no position, with a label or without."""
        if (
            not re.match(r"\W*+[^\W\d_]{2}|.*[,;][ \"]?class$", text)
            or self.set_up.match(text)
            or why_lost(text)
            or _words(text)[0] in self.first_moves
        ):
            return False
        if re.fullmatch(r"(\w+\W+)?([WDL.]+|[0-9]+)|\{.*|[XOBW]{4}\S{20,}.*", text):
            return False
        try:
            self.game.position(text)
        except UserError:
            return True
        return False

    def look_for_scores(self, rows: list[Row]) -> None:
        """`4 3` is a move and its score in a file of scores, and two moves in any other."""
        split = [_words(row.text) for row in rows] if self.one_word else [[]]
        some = any(len(words) == 2 and len(words[0]) > 1 for words in split)
        self.scored = some or all(len(words) == 2 for words in split)

    def labelled(self, row: Row) -> Labelled:
        text = row.text.partition(" #")[0]
        if len(text) > LONGEST_LINE:
            raise UserError(f"it is over the limit of {LONGEST_LINE:,} characters.")
        if lost := why_lost(row.text):
            raise UserError(f"{lost}.")
        if not text:
            raise UserError("it has no position.")
        if not kind_of(self.game).is_classic:  # No position of it is simply won, drawn or lost.
            return Labelled(text)
        set_up = self.set_up.match(text)
        if set_up and (found := self.form.labelled(text)):
            return found
        text, label = self._with_label(text, bool(set_up))
        for name, cell in row.others.items():
            if _is_letters(cell) or (name in SCORE_COLUMNS and cell and not _is_letters(label)):
                label = cell
        if _is_letters(label):
            if len(label) != self.game.actions:
                raise UserError(
                    f"{label} has {len(label)} values, but {self.game.name} needs {self.game.actions}."
                )
            values = {
                action: _LETTERS[letter] for action, letter in enumerate(label.upper()) if letter != "."
            }
            return Labelled(text, None, values, by_letters=True)
        if label and not _SCORE.fullmatch(label):
            raise UserError(f"its score, {label[:40]!r}, is not a whole number.")
        score = label.replace("\N{MINUS SIGN}", "-").replace(",", ".")
        return Labelled(text, float(score) if score else None)

    def _with_label(self, text: str, set_up: bool) -> tuple[str, str]:
        """The position, and the last word if that is its label."""
        words = _words(text) or [text]
        is_score = self.scored and not set_up and len(words) == 2 and _SCORE.fullmatch(words[-1])
        label = words.pop() if is_score or _is_letters(words[-1]) else ""
        if self.one_word and not set_up and len(words) > 1 and max(map(len, words)) > 1:
            self.game.read_position(words[0] if len(words) < 4 else text)  # It may know a plainer cause.
            raise UserError(f"{text!r} is ambiguous. Write the moves as one word, then one value at most.")
        return text.removesuffix(label).strip(_SEPARATORS), label


def _words(text: str) -> list[str]:
    return re.findall(f"[^{_SEPARATORS}]+", text)


def _is_letters(word: str) -> bool:
    return len(word) > 1 and not word.upper().strip("WDL.") and bool(word.strip("."))
