"""Exact scores from a game's endgame tables, which are built on first use and kept in the cache folder."""

import threading
import warnings
import zlib
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from sparring.arrays import Ints, Mask, States
from sparring.errors import UserError
from sparring.files import cache_folder, write_atomically
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.rules.endgames import Endgames
from sparring.rules.results import ONGOING
from sparring.search.exact.retrograde import EndgameTable, Scores, build_table, scores_of
from sparring.tasks import Progress

FORMAT = 2

_tables: dict[Path, EndgameTable] = {}
_loading = threading.Lock()


def endgames_of(game: Game) -> Endgames | None:
    return game.endgames if keeps_rules_for(game, "endgames") else None


def keeps_rules_for(game: Game, aid: str) -> bool:
    """False for a subclass that changes the rules, but inherits tables or a solver made for the old ones."""
    maker = next(kind for kind in type(game).__mro__ if aid in vars(kind))
    rules = [rule for rule in ("mover", "outcome", "legal", "play", "mid_turn") if hasattr(maker, rule)]
    return aid in vars(game) or all(getattr(game, rule) is getattr(maker, rule) for rule in rules)


def table_scores(game: Game, states: States, progress: Progress | None = None) -> tuple[Ints, Mask]:
    """Each state's score for its mover, and whether it is known: covered by the tables, or finished.

    Scores are exact under the draw counter. They know nothing of repetition, which no state records.
    """
    scores = np.zeros(len(states), np.int64)
    if (endgames := endgames_of(game)) is None:
        return scores, np.zeros(len(states), np.bool_)
    known = (endgames.index(states) >= 0) | (status(game, states).outcomes != ONGOING)
    scores[known] = scores_of(game, states[known], partial(_look_up, game, endgames, progress))
    return scores, known


def endgame_positions(game: Game, count: int, rng: np.random.Generator) -> States:
    """Different unfinished positions, drawn evenly from all that the tables cover. It builds no table."""
    if (endgames := endgames_of(game)) is None:
        raise UserError(f"There are no endgame tables for {game.name}.")
    places = np.flatnonzero(endgames.stages() >= 0)
    drawn = min(len(places), 2 * count + 100)  # Some to spare, since a few games are already over.
    states = endgames.states(rng.choice(places, drawn, replace=False))
    unfinished: States = states[status(game, states).outcomes == ONGOING]
    return unfinished[:count]


def _look_up(game: Game, endgames: Endgames, progress: Progress | None, states: States) -> Scores:
    table = _table(game, endgames, progress)
    first = endgames.index(states) * (endgames.clock_limit + 1)
    keys = (first + endgames.clock_limit - endgames.clock(states)).astype(np.uint32)
    latest = table.keys.searchsorted(keys, side="right") - 1
    return np.where((latest >= 0) & (table.keys[latest] >= first), table.scores[latest], 0)


def _table(game: Game, endgames: Endgames, progress: Progress | None) -> EndgameTable:
    path = cache_folder() / "endgames" / f"{endgames.name}.{FORMAT}.safetensors"
    with _loading:
        if path not in _tables:
            _tables[path] = _read(path) or _build(game, endgames, path, progress)
        return _tables[path]


def _build(game: Game, endgames: Endgames, path: Path, progress: Progress | None) -> EndgameTable:
    def report(fraction: float) -> None:
        if progress:
            progress(f"Building the {game.name} endgame tables", fraction)

    report(0.0)
    with ExitStack() as held:
        with suppress(OSError):  # The lock only saves double work, and a read-only folder has none.
            held.enter_context(FileLock(path.with_suffix(".lock")))
        if (table := _read(path)) is None:  # Another process may have built it while this one waited.
            table = build_table(game, endgames, report)
            try:
                write_atomically(path, save({**table._asdict(), "checksums": _checksums(table)}))
            except OSError as error:
                warnings.warn(f"The endgame tables could not be kept for next time: {error}", stacklevel=1)
    report(1.0)
    return table


def _read(path: Path) -> EndgameTable | None:
    """The saved table, unless it is missing or damaged."""
    try:
        saved = load_file(path)
        table = EndgameTable(saved["keys"].view(np.uint32), saved["scores"].view(np.int16))
        return table if np.array_equal(saved["checksums"], _checksums(table)) else None
    except (OSError, SafetensorError, KeyError, ValueError):
        return None


def _checksums(table: EndgameTable) -> Ints:
    return np.array([zlib.crc32(part.data) for part in table], np.int64)
