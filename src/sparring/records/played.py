"""Files of games as bare actions and results, which is all that learning from them needs."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, States
from sparring.cancelling import current_scope
from sparring.errors import UserError
from sparring.records.games import MOST_BYTES
from sparring.records.reader import Reader
from sparring.records.record import GameRecord
from sparring.records.text import read_text
from sparring.rules.batch import status, step
from sparring.rules.contract import Game
from sparring.rules.position import OUTCOMES
from sparring.rules.results import DRAW, ONGOING
from sparring.threads import even_slices

FEWEST_READ = 100  # Of each file's games, however short the time.
GAMES_AT_ONCE = 4096


class PlayedGames(NamedTuple):
    """Game i begins at set_ups[set_up_of[i]], and has lengths[i] actions from actions[firsts[i]] on."""

    set_ups: States
    set_up_of: Ints
    firsts: Ints
    lengths: Ints
    outcomes: Ints  # ONGOING if it has no result
    actions: NDArray[np.int32]


class Ply(NamedTuple):
    """One action in each of some games."""

    games: Ints
    states: States  # before it
    actions: Ints
    left: Ints  # the game's actions after it
    outcomes: Ints  # after it


def plies(game: Game, played: PlayedGames, games: Ints) -> Iterator[Ply]:
    """Replay these games side by side. Each stops where the rules end it, though its players played on."""
    states = played.set_ups[played.set_up_of[games]]
    goes_on = (status(game, states).outcomes == ONGOING) & (played.lengths[games] > 0)
    made = 0
    while len(games := games[goes_on]):
        states, actions = states[goes_on], played.actions[played.firsts[games] + made].astype(np.int64)
        (after, outcomes), made = step(game, states, actions), made + 1
        left = played.lengths[games] - made
        yield Ply(games, states, actions, left, outcomes)
        states, goes_on = after, (outcomes == ONGOING) & (left > 0)


def read_played(
    paths: Sequence[str], game: Game, time_is_up: Callable[[], bool] = lambda: False
) -> tuple[PlayedGames, str]:
    """The games that have moves, and sentences that say what was found. Every file must have such a game."""
    found = _Collection(game)
    for path in paths:
        found.read(path, time_is_up)
    played = found.played()
    found.counts["with no result, so only the moves were learned"] = int((played.outcomes == ONGOING).sum())
    names = [Path(path).name for path in paths]
    source = " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} other files"
    games = f"{len(played.lengths):,} game{'s' * (len(played.lengths) > 1)}"
    counts = "; ".join(f"{count:,} {kind}" for kind, count in found.counts.items() if count)
    sentences = [f"It learned first from {games} in {source}.", *[f"Games: {counts}."] * bool(counts)]
    return played, " ".join([*sentences, *found.remarks.values()])


class _Collection:
    """Keeps four bytes of each action, and nothing else of the record."""

    def __init__(self, game: Game) -> None:
        self.game, self.counts, self.remarks = game, Counter[str](), dict[str, str]()
        self._set_ups = {game.position().state.tobytes(): 0}
        self._games, self._actions = array("q"), array("i")

    def read(self, path: str, time_is_up: Callable[[], bool]) -> None:
        records = _records_in(path, self.game)
        before, first_error, moves = len(self._games), None, set[str]()
        for record in records:
            current_scope().check()
            moves.update(record.moves, record.unread)
            first_error = first_error or record.error
            self._add(record)
            if record.number >= FEWEST_READ and time_is_up() and list(islice(records, 1)):
                self.remarks["time"] = "The time allowed for reading only part of the games."
                break
        if first_error and (cause := self.game.file_format.why_all_misread(moves)):
            raise UserError(f"Cannot learn from {path}. {cause}.")
        if len(self._games) == before:
            cause = first_error or "If it is a file of positions, give it as --positions."
            raise UserError(f"{path} has no game of {self.game.name} with moves to learn from. {cause}")
        if first_error:
            self.remarks.setdefault("error", f"The first error is in {Path(path).name}. {first_error:.300}")

    def _add(self, record: GameRecord) -> None:
        if not record.actions:
            self.counts["left out as unreadable" if record.error else "left out for having no moves"] += 1
            return
        set_up = self._set_ups.setdefault(record.start.state.tobytes(), len(self._set_ups))
        self.counts["from a set-up position"] += set_up > 0
        self.counts["cut short at an illegal or unreadable move"] += bool(record.error)
        # The slip may lie before the move that shows it, and then the result is another game's.
        outcome = ONGOING if record.error else OUTCOMES[record.result]
        self._games.extend((set_up, len(self._actions), len(record.actions), outcome))
        self._actions.extend(record.actions)

    def played(self) -> PlayedGames:
        """Where the moves end a game, the rules give its result. A draw may have gone unclaimed."""
        set_ups = np.array([np.frombuffer(state, np.int64) for state in self._set_ups])
        set_up_of, firsts, lengths, tagged = np.array(self._games).reshape(-1, 4).T.copy()
        played = PlayedGames(set_ups, set_up_of, firsts, lengths, tagged, np.array(self._actions, np.int32))
        ruled, games = np.full(len(tagged), ONGOING), np.arange(len(tagged))
        for some in even_slices(len(games), 1 + len(games) // GAMES_AT_ONCE):
            for ply in plies(self.game, played, games[some]):
                ruled[ply.games] = ply.outcomes
        is_won = ~np.isin(ruled, (ONGOING, DRAW))
        overruled = is_won & (tagged != ONGOING) & (tagged != ruled)
        self.counts["whose recorded result gave way to the final position's"] = int(overruled.sum())
        return played._replace(outcomes=np.where(is_won | (tagged == ONGOING), ruled, tagged))


def _records_in(path: str, game: Game) -> Iterator[GameRecord]:
    text = read_text(path, MOST_BYTES)
    try:
        yield from Reader(game).records(text)
    except UserError as error:
        raise UserError(f"Cannot read {path}. {error}") from None
