"""Other ways to list games, turned into tags and moves with every game left on its line."""

import re

from sparring.errors import UserError
from sparring.games import built_in_games
from sparring.records.foreign import foreign_syntax
from sparring.records.record import result_tag
from sparring.records.tables import MOVE_COLUMNS, POSITION_COLUMNS, Row, table_in
from sparring.rules.contract import Game
from sparring.rules.file_format import one_line_game, quoted
from sparring.rules.kinds import ORDINALS


def as_tags_and_moves(text: str, game: Game) -> str:
    for known in built_in_games():
        text = known.file_format.translated(text)
    syntax = foreign_syntax(text)
    if syntax and not re.match(rf"\s*(?:{game.file_format.start_pattern})", text):
        raise UserError(f"This is {syntax}. Games are read from PDN, PGN, GGF, CSV or plain lists of moves.")
    if table := table_in(text, MOVE_COLUMNS + POSITION_COLUMNS):
        rows, _ = table
        results = _results_of_winners(rows, game)
        lines = {row.line: one_line_game(_tags_of(row, results), _moves_of(row)) for row in rows}
        return "\n".join(lines.get(line, "") for line in range(1, max(lines, default=0) + 1))
    return text


def _moves_of(row: Row) -> str:
    """Moves that a spreadsheet wrote as 4.455.667 or 4.4E+06 must not pass for move numbers."""
    return quoted(row.text) if re.fullmatch(r"\d+(\.\d+)+(E\+\d+)?", row.text, re.IGNORECASE) else row.text


def _tags_of(row: Row, results: dict[str, str]) -> dict[str, str]:
    tags = {name.title().replace(" ", ""): cell for name, cell in row.others.items() if cell}
    if result := results.get(_winner_in(row)):
        tags.setdefault("Result", result)
    return tags or {"Result": "*"}


def _winner_in(row: Row) -> str:
    """A column of numbers that has a gap is often saved with 1.0 for 1."""
    return re.sub(r"[.,]0+$", "", row.others.get("winner", "").lower())


def _results_of_winners(rows: list[Row], game: Game) -> dict[str, str]:
    """What each word of a `winner` column means. Numbers count only where they plainly start at 1."""
    winners, draw = [result_tag(game, place) for place in ORDINALS[: game.players]], result_tag(game, "draw")
    words = dict(zip(ORDINALS, winners, strict=False)) | {"draw": draw, "tie": draw}
    words |= dict(zip(map(str.lower, game.sides), winners, strict=True))
    used = {_winner_in(row) for row in rows}
    if "0" not in used or str(game.players) in used or (game.players == 2 and "-1" in used):
        words |= {str(number): winner for number, winner in enumerate(winners, 1)} | {"0": draw}
    return words | ({"-1": winners[1]} if game.players == 2 else {})
