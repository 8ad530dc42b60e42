"""Reading and writing files of games, in the shape of PGN and PDN: tags, then numbered moves."""

import re
import textwrap
from collections.abc import Iterable
from itertools import islice
from os import PathLike

from sparring import games
from sparring.errors import UserError
from sparring.files import user_path, write_atomically
from sparring.games import GameLike
from sparring.public import public, type_checked
from sparring.records.reader import Reader
from sparring.records.record import GameRecord as GameRecord
from sparring.records.syntax import quoted, tidy_comment
from sparring.records.text import check_size, decode, read_text, with_plain_line_ends
from sparring.rules.file_format import RESULT

MOST_BYTES = 64 * 2**20
MOST_GAMES = 500_000
LINE_WIDTH = 79


@public
def read_games(path: str | PathLike[str], game: GameLike | None = None) -> list[GameRecord]:
    """Every game in a file. A bad game has its `error` set, and the others are still read.

    The games are of `game` if it is given, else of the built-in game that their tags or moves show.
    """
    return _records_in(read_text(path, MOST_BYTES), game, str(path))


def parse_games(content: str | bytes, game: GameLike | None = None) -> list[GameRecord]:
    """Like `read_games`, for a file's content."""
    check_size(len(content), MOST_BYTES)
    text = decode(content) if isinstance(content, bytes) else with_plain_line_ends(content)
    return _records_in(text, game, "the text")


def format_games(records: Iterable[GameRecord]) -> str:
    return "\n".join(f"{_tag_lines(record)}{_move_lines(record)}\n" for record in records)


@type_checked
def write_games(path: str | PathLike[str], records: Iterable[GameRecord]) -> None:
    """Write the games in UTF-8, replacing any file at `path`."""
    write_atomically(user_path(path), format_games(records))


def _records_in(text: str, game: GameLike | None, source: str) -> list[GameRecord]:
    reader = Reader(None if game is None else games.game(game))
    records = list(islice(reader.records(text), MOST_GAMES + 1))
    if len(records) > MOST_GAMES:
        raise UserError(f"There are more games in {source} than the limit of {MOST_GAMES:,}.")
    if not records and text.strip():
        advice = f" If they are not {games.GAME_OF_PLAIN_FILES}, name their game." if game is None else ""
        raise UserError(f"Found no games in {source}.{advice}")
    return records


def _tag_lines(record: GameRecord) -> str:
    tags = record.game.file_format.tags_to_write(record.tags, record.start)
    for name in tags:
        if not re.fullmatch(r"\w+", name):
            raise UserError(f"A tag's name is made of letters, digits and _, unlike {name!r}.")
    if not tags and not record.moves:
        tags["Result"] = "*"
    return "".join(f"[{name} {quoted(value)}]\n" for name, value in tags.items())


def _move_lines(record: GameRecord) -> str:
    """Moves are numbered in pairs. A null stands for a space where the line must not break."""

    def comment(index: int) -> list[str]:
        text = tidy_comment(record.comments.get(index, ""))
        return [f"{{{text}}}"] if text else []

    words = comment(-1)
    for index, move in enumerate(record.moves + record.unread):
        number = "" if index % 2 else f"{index // 2 + 1}.\0"
        mark = record.marks.get(index, "")
        plain = re.fullmatch(r"\w[-\w+/=:@>]*", move) and not re.match(RESULT, move)
        written = move + mark if plain else quoted(move).replace(" ", "\0") + mark
        words += [number + written, *comment(index)]
    result = record.tags.get("Result", "")
    words.append(result if re.fullmatch(RESULT, result) else "*")
    lines = textwrap.wrap(" ".join(words), LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")
