"""One recorded game."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

from sparring.rules.contract import Game
from sparring.rules.file_format import RESULT, usual_result
from sparring.rules.kinds import ORDINALS, kind_of
from sparring.rules.position import RESULTS, GameResult, Position
from sparring.rules.results import DRAW

# For two players. The first score is the first player's, whatever that player's colour.
RESULT_TAGS = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2"}
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"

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
        """Record the game that led to `final`. Unless `tags` has a Result, that position's is used, with
        its scores in a game that has them."""
        named = {name: str(value) for name, value in (tags or {}).items()}
        if "Result" not in named and final.scores and kind_of(final.game).has_scores:
            named.setdefault(
                "Scores", " ".join(str(score + 0.0).removesuffix(".0") for score in final.scores)
            )
        named["Result"] = result_tag(final.game, named.get("Result", final.result or "*"))
        return cls(named, final.history[0], final.moves, _by_move(comments), _by_move(marks))

    @property
    def game(self) -> Game:
        return self.start.game

    @property
    def result(self) -> GameResult | None:
        """The winner that the Result tag records, whether it is 1-0, a count such as 33-31, or `third`."""
        text = self.tags.get("Result", "").strip().lower()
        if re.fullmatch(RESULT, text) and usual_result(text) == RESULT_TAGS["draw"]:
            return "draw"
        if re.fullmatch(r"[0-9]{1,4}( ?[-:] ?[0-9]{1,4})+", text) and text != "0-0":
            counts = [int(count) for count in re.findall("[0-9]+", text)]
            if len(counts) != max(self.game.players, 2):
                return None
            text = "draw" if counts.count(max(counts)) > 1 else ORDINALS[counts.index(max(counts))]
        return next((RESULTS[end] for end in (DRAW, *range(self.game.players)) if RESULTS[end] == text), None)

    @property
    def scores(self) -> tuple[float, ...] | None:
        """What the Scores tag says that each player was paid. None unless it has a number for each."""
        words = re.split(r"[,;]?\s+|[,;]", self.tags.get("Scores", "").replace("\N{MINUS SIGN}", "-").strip())
        is_whole = len(words) == self.game.players and all(re.fullmatch(_NUMBER, word) for word in words)
        return tuple(map(float, words)) if is_whole else None

    @property
    def turns_skipped(self) -> int:
        """How many players' moves come before the record's first, under the same move number."""
        return (self.start.mover - self.game.position().mover) % self._moves_a_number

    def move_number(self, index: int) -> int:
        """The number that goes with `moves[index]`: one for each round, or with chance, for each move."""
        return (index + self.turns_skipped) // self._moves_a_number + 1

    @property
    def _moves_a_number(self) -> int:
        return 1 if kind_of(self.game).has_chance else self.game.players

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


def result_tag(game: Game, result: str) -> str:
    """A result such as "first" is written 1-0 for two players, and as it is for any other number."""
    return RESULT_TAGS.get(result, result) if game.players == 2 else result


def forfeit_tags(outcome: int, why: str) -> dict[str, str]:
    """The tags for `GameRecord.from_position` of a game that a player gave up."""
    return {"Result": str(RESULTS[outcome]), "Termination": why}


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
