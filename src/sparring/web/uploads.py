"""Files and pasted text, as lists of games for the page."""

import re
from typing import Any

from sparring import games
from sparring.errors import UserError
from sparring.records.games import format_games, parse_games
from sparring.records.record import GameRecord
from sparring.records.text import decode
from sparring.rules.contract import Game
from sparring.rules.file_format import start_in
from sparring.web.boards import LONGEST_POSITION

MOST_GAMES = 10_000


def games_in(content: bytes, game: Game) -> list[dict[str, Any]]:
    """The games in a file or in pasted text, which may be a bare position."""
    if not (text := decode(content).strip()):
        raise UserError("There is nothing to read.")
    records = _records(text, game)
    return [
        {
            "game": record.game.name,
            "tags": record.tags,
            "start": record.start.text,
            "moves": record.moves,
            "comments": record.comments,
            "marks": record.marks,
            "error": record.error,
            "text": format_games([record]),
        }
        for record in records
    ]


def _records(text: str, game: Game) -> list[GameRecord]:
    """Text that makes more sense as the game that it names itself, by default checkers, is read as that."""
    fault = None
    if len(text) <= LONGEST_POSITION and not re.search(r"[\n\[{]", text):
        try:
            position = _game_of_board(text, game).position(text)
            return [GameRecord({}, position.history[0], position.moves)]
        except UserError as error:
            fault = error
    readings = []
    for given in (game, None):
        readings.append(records := _read(text, given))
        if _amount_read(records) and not any(record.error for record in records):
            return records
    records = max(readings, key=_amount_read)
    if fault:
        raise fault
    if _amount_read(records):
        return records
    for record in records[:1]:
        _game_of_board(start_in(record.tags), game)  # It raises what is wrong with a mistyped FEN.
    errors = (record.error for record in records if record.error)
    raise UserError(next(errors, f"Found no position and no games of {game.name} in this text."))


def _read(text: str, game: Game | None) -> list[GameRecord]:
    try:
        records = parse_games(text, game)
    except UserError:  # It holds no games.
        return []
    if len(records) > MOST_GAMES:
        raise UserError(f"There are more games than the browser's limit of {MOST_GAMES:,}.")
    return records


def _game_of_board(text: str, chosen: Game) -> Game:
    """The game in whose own notation `text` sets up a board, such as a FEN. A mistake in one is raised."""
    for game in (chosen, *map(games.named_game, games.BUILT_IN)):
        try:
            if list(game.read_position(text)[0]) != list(game.start()):
                return game
        except UserError:
            if game is chosen or game.file_format.recognises({"FEN": text}, []):
                raise
    return chosen


def _amount_read(records: list[GameRecord]) -> int:
    """Moves and set-up positions. Text with none holds nothing to look at, even if it has tags."""
    return sum(len(record.moves) + bool(record.start.text) for record in records)
