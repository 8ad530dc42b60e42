"""Files of backgammon games."""

from sparring.games.backgammon.notation import NO_PLAY
from sparring.rules.file_format import FileFormat


class BackgammonFiles(FileFormat):
    implied_move = NO_PLAY
