"""Reading and writing files of games, in the shape of PGN and PDN: tags, then numbered moves."""

import re
from collections.abc import Iterable
from itertools import islice

from sparring import games
from sparring.errors import UserError
from sparring.files import PathName, user_path, write_atomically
from sparring.games import GameLike
from sparring.public import public, type_checked
from sparring.records.movetext import move_lines
from sparring.records.reader import Reader
from sparring.records.record import GameRecord as GameRecord
from sparring.records.text import check_size, decode, read_text, with_plain_line_ends
from sparring.rules.file_format import quoted

MOST_BYTES = 64 * 2**20
MOST_GAMES = 500_000


@public
def read_games(path: PathName, game: GameLike | None = None) -> list[GameRecord]:
    """Read every game in a file. A game with a mistake has its `error` set, and the others are still read.

    Without `game`, the file's tags or moves must show which built-in game it holds.
    """
    return _records_in(read_text(path, MOST_BYTES), game, str(path))


def parse_games(content: str | bytes, game: GameLike | None = None) -> list[GameRecord]:
    """Like `read_games`, for a file's content."""
    check_size(len(content), MOST_BYTES)
    text = decode(content) if isinstance(content, bytes) else with_plain_line_ends(content)
    return _records_in(text, game, "the text")


def format_games(records: Iterable[GameRecord]) -> str:
    return "\n".join(f"{_tag_lines(record)}{move_lines(record)}\n" for record in records)


@type_checked
def write_games(path: PathName, records: Iterable[GameRecord]) -> None:
    """Write the games in UTF-8, replacing any file at `path`."""
    records = list(records)
    if not all(isinstance(record, GameRecord) for record in records):
        raise UserError("Give game records, as read_games or GameRecord.from_position(position) makes.")
    write_atomically(user_path(path), format_games(records))


def _records_in(text: str, game: GameLike | None, source: str) -> list[GameRecord]:
    reader = Reader(None if game is None else games.game(game))
    records = list(islice(reader.records(text), MOST_GAMES + 1))
    if len(records) > MOST_GAMES:
        raise UserError(f"There are more games in {source} than the limit of {MOST_GAMES:,}.")
    if not records and text.strip():
        advice = f" If they are not {games.GAME_OF_PLAIN_FILES}, name their game." if game is None else ""
        raise UserError(f"Found no games in {source}.{advice}")
    for kind in {record.game for record in records if record.error}:
        _refuse_if_misread([record for record in records if record.game is kind])
    return records


def _refuse_if_misread(records: list[GameRecord]) -> None:
    moves = {move for record in records for move in record.moves + record.unread}
    if cause := records[0].game.file_format.why_all_misread(moves):
        for record in records:
            record.moves, record.actions, record.unread = [], [], record.moves + record.unread
            record.error = f"Game {record.number}, line {record.line}: {cause}."


def _tag_lines(record: GameRecord) -> str:
    for name in record.tags:
        if not re.fullmatch(r"\w+", name):
            raise UserError(f"A tag's name is made of letters, digits and _, unlike {name!r}.")
    tags = record.written_tags() or {"Result": "*"}
    return "".join(f"[{name} {quoted(value)}]\n" for name, value in tags.items())
