"""Games and positions in a spreadsheet's table, whose top row names the columns."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sparring.errors import UserError

MOST_HEADINGS = 5
MOVE_COLUMNS = ("moves", "game moves", "move sequence", "move list", "sequence", "transcript", "pdn", "game")
POSITION_COLUMNS = ("position", "fen", "board")
SPREADSHEET_ERROR = r"\#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|ERROR!|N/A)"


@dataclass(frozen=True)
class Row:
    line: int
    text: str
    """The cell of the column that was asked for."""
    others: dict[str, str]
    """The other cells, by their columns' names in lower case."""


def table_in(text: str, wanted: Sequence[str]) -> tuple[list[Row], list[str]] | None:
    """The rows and the lines above them, if one near the top names several columns, one of them `wanted`."""
    lines = text.lstrip("\ufeff").split("\n", 100)[:100]
    filled = [index for index, line in enumerate(lines) if re.search(r"\w", line) and line[0] != "#"]
    for count, top in enumerate(filled[:MOST_HEADINGS]):
        if len(lines[top]) > 10_000 or re.match(r"\s*[\[{]", lines[top]):
            return None
        for delimiter in ",;\t|":
            (cells,) = csv.reader([lines[top]], delimiter=delimiter, skipinitialspace=True)
            names = [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            column = next((names.index(name) for name in wanted if name in names), None)
            below = [lines[index] for index in filled[count + 1 : count + 4]]
            if (
                column is not None
                and any(delimiter in line and line[0] != "[" for line in below)
                and names[1:]
            ):
                headings = [lines[index].strip() for index in filled[: count + 1]]
                return _rows(text.split("\n")[top + 1 :], top + 1, delimiter, names, column), headings
    return None


def _rows(lines: list[str], above: int, delimiter: str, names: list[str], column: int) -> list[Row]:
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows, line = [], above + 1
    try:
        for cells in reader:
            while len(cells) > len(names) and not cells[-1].strip():
                cells.pop()
            # Cells past the named ones come from moves or a position with unquoted commas.
            end = column + 1 + max(len(cells) - len(names), 0)
            cells[column:end] = [delimiter.join(cells[column:end])]
            cells = [" ".join(cell.split()) for cell in cells] + [""] * len(names)
            if re.search(r"\w", "".join(cells)) and not is_comment(cells[0]):
                others = {
                    name or f"column {at + 1}": cells[at] for at, name in enumerate(names) if at != column
                }
                rows.append(Row(line, cells[column], others))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Line {line} is not a row of the table: {error}.") from None
    return rows


def is_comment(text: str) -> bool:
    return text.startswith("#") and not re.match(SPREADSHEET_ERROR, text)


def why_lost(text: str) -> str | None:
    found = re.search(SPREADSHEET_ERROR, text)
    return f"{found[0]} is a spreadsheet's error: what the cell held is lost" if found else None
