"""One recorded game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sparring.rules.contract import Game
from sparring.rules.position import Position

# The first score is the first player's, whatever that player's colour.
RESULT_TAGS = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2", None: "*"}

PerMove = Mapping[int, str] | Sequence[str]


@dataclass
class GameRecord:
    tags: dict[str, str]
    start: Position
    moves: list[str]
    """Legal moves from `start`, in full standard notation."""
    comments: dict[int, str] = field(default_factory=dict)
    """The comment after `moves[i]`, for each i that has one. The comment before the first move is at -1."""
    marks: dict[int, str] = field(default_factory=dict)
    """Such as `??` on `moves[i]`."""
    error: str | None = field(default=None, compare=False)
    """Why `moves` stops short, with the game's number, the line and the move."""
    unread: list[str] = field(default_factory=list)
    """The moves from the error on, to be written back. Comments and marks count on through them."""
    number: int = field(default=1, compare=False)
    """Its place in its file, from 1."""
    line: int = field(default=1, compare=False)
    """The line where it begins."""

    @classmethod
    def from_position(
        cls,
        final: Position,
        tags: Mapping[str, object] | None = None,
        comments: PerMove = (),
        marks: PerMove = (),
    ) -> "GameRecord":
        """The game that led to `final`. Its result is the Result tag, unless `tags` gives one."""
        named = {name: str(value) for name, value in (tags or {}).items()}
        named.setdefault("Result", RESULT_TAGS[final.result])
        return cls(named, final.history[0], final.moves, _by_move(comments), _by_move(marks))

    @property
    def game(self) -> Game:
        return self.start.game

    def positions(self) -> list[Position]:
        """The position before each move, then the last. It plays on past draws that nobody claimed."""
        positions = [self.start]
        for move in self.moves:
            if positions[-1].result is not None:
                positions[-1] = played_on(positions[-1])
            positions.append(positions[-1].play(move))
        return positions


def played_on(position: Position) -> Position:
    """The position with no draw that players must claim, such as one by repetition."""
    fresh = Position(position.game, position.state)
    if fresh.result == "draw":
        return Position(position.game, position.game.file_format.without_claims(position.state))
    return fresh


def _by_move(texts: PerMove) -> dict[int, str]:
    pairs = texts.items() if isinstance(texts, Mapping) else enumerate(texts)
    return {index: text for index, text in pairs if text}
