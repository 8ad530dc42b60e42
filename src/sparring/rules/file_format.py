"""What a game tells `records` about its files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sparring.arrays import State
from sparring.errors import UserError
from sparring.rules.position import Position

if TYPE_CHECKING:
    from sparring.rules.contract import Game

MOVE_NUMBER = r"[0-9]{1,5}[ ]?[.\u2026](?:[ ]?[.\u2026]){0,5}"
RESULT = r"(?:1/2[ ]?-[ ]?1/2|\u00bd-\u00bd|0\.5-0\.5|[012]-0|0-[12]|1-1|\*)(?![-\w])"
MARK = re.compile(r"[!?]+|\([!?]+\)|\$[0-9]+")

Tags = Mapping[str, str]


class Word(NamedTuple):
    text: str
    line: int
    kind: str = "word"
    """`word`, `quoted` (a move to take to the letter), `number` or `comment`; once it is read, `move`."""


class FileFormat:
    """The plain format, which suits any game. A game with customs of its own has a subclass."""

    start_tag = "Position"
    start_pattern = "(?!)"
    """A regular expression for a first position that stands among the moves, without its tag."""
    move_pattern = "(?!)"
    """One for moves that may have spaces in them."""
    games_span_lines = False
    """Whether moves with neither tags nor numbers run on over lines. If not, each line is a game."""

    def __init__(self, game: "Game") -> None:
        self.game = game

    def recognises(self, tags: Tags, words: Sequence[Word]) -> bool:
        """Whether this is plainly a record of this game, though it does not say so."""
        return False

    def start(self, tags: Tags) -> str:
        """The text of the first position. A UserError refuses a record of another variant."""
        return start_in(tags)

    def read(self, words: Sequence[Word]) -> Iterator[Word]:
        """The words with each move picked out."""
        for word in words:
            if word.kind == "quoted":
                yield word._replace(kind="move")
            elif word.kind == "word" and not MARK.fullmatch(word.text):
                bare = word.text.rstrip("!?")
                yield from (Word(move, word.line, "move") for move in self._moves_in(bare))
                yield Word(word.text[len(bare) :], word.line)
            else:
                yield word

    def why_illegal(self, moves: Sequence[str], from_start: bool) -> str | None:
        """A cause that says more than a list of the legal moves would."""
        return None

    def without_claims(self, state: State) -> State:
        """The state with no draw that a player would have had to claim."""
        return state

    def tags_to_write(self, tags: Tags, start: Position) -> dict[str, str]:
        written = {"Game": self.game.name, **tags}
        if not start_in(tags) and start != self.game.position():
            written[self.start_tag] = start.text
        return written

    def _moves_in(self, word: str) -> list[str]:
        """Some games run their moves together, as in 4453."""
        try:
            return self.game.read_position(word)[1] or [word]
        except UserError:
            return [word]


def start_in(tags: Tags) -> str:
    return (tags.get("FEN") or tags.get("Position") or "").strip()
