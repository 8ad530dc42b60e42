"""One recorded game."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

from sparring.rules.contract import Game
from sparring.rules.file_format import RESULT, usual_result
from sparring.rules.position import GameResult, Position

# The first score is the first player's, whatever that player's colour.
RESULT_TAGS = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2", None: "*"}

PerMove = Mapping[int, str] | Sequence[str]


@dataclass(eq=False)
class GameRecord:
    """One game in a file of games. Two records are equal if they would be written the same way."""

    tags: dict[str, str] = field(compare=False)
    """Facts such as the players' names. A result that follows the moves fills a missing `Result` tag."""
    start: Position
    """The position in which the game begins."""
    moves: list[str]
    """Legal moves from `start`, in full standard notation."""
    comments: dict[int, str] = field(default_factory=dict)
    """The comment after `moves[i]`, for each i that has one. The comment before the first move is at -1."""
    marks: dict[int, str] = field(default_factory=dict)
    """A mark such as `??` for `moves[i]`, by i."""
    error: str | None = field(default=None, compare=False)
    """None, or why `moves` stops short, with the game's number, the line and the move."""
    unread: list[str] = field(default_factory=list)
    """The moves from the error on, which are written back as they were. Their indices follow `moves`."""
    number: int = field(default=1, compare=False)
    """The game's place in its file, counted from 1."""
    line: int = field(default=1, compare=False)
    """The line of the file on which the game begins."""
    variations: dict[int, list[str]] = field(default_factory=dict)
    """Other lines of play that could replace `moves[i]`, such as `(1... 23-19)`. They are not checked."""
    glyphs: dict[int, list[str]] = field(default_factory=dict)
    """Numbered annotations for `moves[i]`, such as `$14`. `$1` to `$6` also give the move its mark."""
    actions: list[int] = field(default_factory=list, compare=False, repr=False)
    """The numbers of the actions in `moves`, for a game that was read from a file."""

    @classmethod
    def from_position(
        cls,
        final: Position,
        tags: Mapping[str, object] | None = None,
        comments: PerMove = (),
        marks: PerMove = (),
    ) -> "GameRecord":
        """Record the game that led to `final`. Unless `tags` has a Result, that position's is used."""
        named = {name: str(value) for name, value in (tags or {}).items()}
        named.setdefault("Result", RESULT_TAGS[final.result])
        return cls(named, final.history[0], final.moves, _by_move(comments), _by_move(marks))

    @property
    def game(self) -> Game:
        return self.start.game

    @property
    def result(self) -> GameResult | None:
        """The winner that the Result tag records, whether it is 1-0, 2-0 or a count such as 33-31."""
        text = self.tags.get("Result", "").strip()
        if re.fullmatch(RESULT, text) and usual_result(text) == RESULT_TAGS["draw"]:
            return "draw"
        if not (found := re.fullmatch(r"([0-9]{1,4}) ?[-:] ?([0-9]{1,4})", text)) or text == "0-0":
            return None
        lead = int(found[1]) - int(found[2])
        return "first" if lead > 0 else "second" if lead < 0 else "draw"

    @property
    def turns_skipped(self) -> int:
        """1 if the record starts with the second player's move, which ends a numbered pair; else 0."""
        return int(self.start.mover != self.game.position().mover)

    def written_tags(self) -> dict[str, str]:
        """The tags as a file has them. A game that could not be read at all keeps its own."""
        if self.error and not self.moves:
            return self.game.file_format.name_tag | self.tags
        return self.game.file_format.tags_to_write(self.tags, self.start)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GameRecord):
            return NotImplemented
        names = (each.name for each in fields(self) if each.compare)
        return (
            all(getattr(self, name) == getattr(other, name) for name in names)
            and self.written_tags() == other.written_tags()
        )

    def positions(self) -> list[Position]:
        """The position before each move, then the last. It plays on past draws that nobody claimed."""
        positions = [self.start]
        for move in self.moves:
            positions[-1] = played_on(positions[-1])
            positions.append(positions[-1].play(move))
        return positions


def seat_tags(game: Game, names: Sequence[str]) -> dict[str, str]:
    """The tags of a saved game that say who played which side."""
    return {re.sub(r"\W+", "_", side): name for side, name in zip(game.sides, names, strict=True)}


def forfeit_tags(winner: int, why: str) -> dict[str, str]:
    """The tags of a game that the other side gave up."""
    return {"Result": RESULT_TAGS["second" if winner else "first"], "Termination": why}


def played_on(position: Position) -> Position:
    """The position with no draw that players must claim, such as one by repetition."""
    if position.result is None:
        return position
    fresh = Position(position.game, position.state)
    if fresh.result == "draw":
        return Position(position.game, position.game.file_format.without_claims(position.state))
    return fresh


def _by_move(texts: PerMove) -> dict[int, str]:
    pairs = texts.items() if isinstance(texts, Mapping) else enumerate(texts)
    return {index: text for index, text in pairs if text}
