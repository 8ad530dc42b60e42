"""What the judges do alike with their arguments, before any long work."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sparring.errors import UserError
from sparring.files import user_path
from sparring.rules.contract import Game


def fresh_path(name: str | os.PathLike[str]) -> Path:
    """A path where a new file can be written."""
    path = user_path(name)
    if path.exists():
        raise UserError(f"{name} already exists. Choose another name, or remove it first.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write {name}: {folder} is not a folder that can be written to.")
    return path


def seat_tags(game: Game, names: Sequence[str]) -> dict[str, str]:
    """The tags of a saved game that say who played which side."""
    return {re.sub(r"\W+", "_", side): name for side, name in zip(game.sides, names, strict=True)}
