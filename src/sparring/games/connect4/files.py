"""Connect 4's files: Kaggle's and UCI's scored boards, and columns that were counted from 0."""

import re
from collections.abc import Collection, Sequence

from sparring.errors import UserError
from sparring.games.connect4.notation import board_pattern, json_fields, why_not_columns
from sparring.rules.contract import Game
from sparring.rules.file_format import FileFormat, Labelled

FULL_COLUMN = -99  # In place of a score, in Kaggle's validation set.
_CLASSES = {"win": 1, "draw": 0, "loss": -1}


class Connect4Files(FileFormat):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.start_pattern = board_pattern(game.board[0] * game.board[1])

    def why_illegal(self, moves: Sequence[str], from_start: bool) -> str | None:
        return why_not_columns("".join(moves), self.game.actions)

    def why_all_misread(self, moves: Collection[str]) -> str | None:
        """Where columns are counted from 0, a game that never uses the first one is legal, but shifted."""
        width = self.game.actions
        columns = set("".join(move for move in moves if move.isdecimal()))
        if "0" in columns and max(columns) < str(width):
            return f"This file has a column 0 and no {width}. {why_not_columns('0', width)}"
        return None

    def labelled(self, line: str) -> Labelled | None:
        if line.startswith("{") and line.endswith("}"):
            return self._from_kaggle(line)
        if found := re.fullmatch(r"""(.*?)[ ,;"']+(win|draw|loss)""", line, re.IGNORECASE):
            # UCI's class is the first player's value, whoever is to move.
            value = _CLASSES[found[2].lower()]
            return Labelled(found[1], -value if self.game.position(found[1]).mover else value)
        return None

    def _from_kaggle(self, line: str) -> Labelled:
        fields = json_fields(line)
        score, by_column = fields.get("score"), fields.get("move score", [FULL_COLUMN] * self.game.actions)
        if not (
            isinstance(score, int | float | None)
            and isinstance(by_column, list)
            and [isinstance(each, int | float) for each in by_column] == [True] * self.game.actions
        ):
            raise UserError(f'"score" should be a number, and "move score" {self.game.actions} of them.')
        return Labelled(line, score, {at: each for at, each in enumerate(by_column) if each != FULL_COLUMN})
