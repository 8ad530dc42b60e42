"""What a game tells `records` about its files."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from sparring.arrays import State
from sparring.errors import UserError
from sparring.rules.position import Position

if TYPE_CHECKING:
    from sparring.rules.contract import Game

MOVE_NUMBER = r"[0-9]{1,5}[ ]?[.\u2026](?:[ ]?[.\u2026]){0,5}"
RESULT = r"(?:1/2[ ]?-[ ]?1/2|\u00bd-\u00bd|0\.5-0\.5|[012]-0|0-[12]|1-1|\*)(?![-\w])"
MARK = re.compile(r"[!?]+|\([!?]+\)|\$[0-9]+")
USUAL_RESULTS = {"2-0": "1-0", "0-2": "0-1"} | {same: same for same in ("1-0", "0-1", "0-0", "*")}

Tags = Mapping[str, str]


class Word(NamedTuple):
    text: str
    line: int
    kind: str = "word"
    """As it is written: `word`, `number`, `comment`, `aside` (in parentheses), `quoted` (a move to take to
    the letter) or `lost` (a spreadsheet's error). Once it is read, also `move`, `variation`, `result`, or
    `flaw` (why no more can be read)."""


class Labelled(NamedTuple):
    """A position's text, and what a file says of it. Of a score for the mover, only the sign counts."""

    text: str
    score: float | None = None
    action_scores: Mapping[int, float] = {}
    by_letters: bool = False
    """Whether it has a letter for each action, and so says which are legal."""
    line: int = 0


class FileFormat:
    """The plain format, which suits any game. A game with customs of its own has a subclass."""

    start_tag = "Position"
    start_pattern = "(?!)"
    """A regular expression for a position that is set up, and not reached by moves."""
    move_pattern = "(?!)"
    """One for moves that may have spaces in them."""
    games_span_lines = False
    """Whether moves with neither tags nor numbers run on over lines. If not, each line is a game."""
    implied_move: str | None = None
    """A move that may be left out where it is the only one."""
    ends_with_result = True
    """Whether the result is written after the moves. If not, `*` ends every game."""

    def __init__(self, game: "Game") -> None:
        self.game = game

    @property
    def name_tag(self) -> dict[str, str]:
        return {"Game": self.game.name}

    def translated(self, text: str) -> str:
        """A file with any games in another syntax turned into tags and moves, on the same lines."""
        return text

    def recognises(self, tags: Tags, words: Sequence[Word]) -> bool:
        """Whether this is plainly a record of this game, though it does not say so."""
        return False

    def start(self, tags: Tags) -> str:
        """The text of the first position. A UserError refuses a record of another variant."""
        return start_in(tags)

    def read(self, words: Sequence[Word]) -> Iterator[Word]:
        """The words, with the moves and variations picked out."""
        run_together = None
        for word, following in zip_longest(words, words[1:]):
            text, line, kind = word
            ends_line = following is None or following.line > line
            if run_together and ends_line and kind == "word" and re.fullmatch(r"[-+]?\d\d?", text):
                advice = "Write the moves as one word, or name the columns on top, as in moves,winner"
                yield Word(
                    f"{text!r} after {run_together!r} may be a move or a result. {advice}", line, "flaw"
                )
            run_together = None
            if kind == "quoted":
                yield Word(text, line, "move")
            elif kind == "aside" and re.match(
                rf"\(\s*({MOVE_NUMBER}|[a-z]?\d+[\s)!?a-z])", text, re.IGNORECASE
            ):
                yield Word(" ".join(text.split()), line, "variation")
            elif kind == "word" and not MARK.fullmatch(text):
                moves = self._moves_in(bare := text.rstrip("!?"))
                yield from (Word(move, line, "move") for move in moves)
                yield Word(text[len(bare) :], line)
                run_together = text[:60] if len(moves) > 2 and not ends_line else None
            else:
                yield word

    def before(self, position: Position, move: str) -> Position:
        """The position that `move` is played in: this one, or the one after a move that was left out."""
        implied = self.implied_move
        if implied and move.lower() != implied and position.legal_moves() == [implied]:
            return position.play(implied)
        return position

    def why_illegal(self, moves: Sequence[str], from_start: bool) -> str | None:
        """Why a game cannot be played, where there is more to say than a list of the legal moves."""
        return None

    def why_all_misread(self, moves: Collection[str]) -> str | None:
        """Why even the legal games of a file with these moves are not the ones that were meant."""
        return None

    def labelled(self, line: str) -> Labelled | None:
        """A line that matches `start_pattern`, if it gives values in a way of this game's own."""
        return None

    def without_claims(self, state: State) -> State:
        """The state with no draw that a player would have had to claim."""
        return state

    def tags_to_write(self, tags: Tags, start: Position) -> dict[str, str]:
        written = {**self.name_tag, **tags}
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


def usual_result(result: str) -> str:
    """Any spelling that `RESULT` matches, as 1-0, 0-1, 1/2-1/2, 0-0 or *."""
    return USUAL_RESULTS.get(result, "1/2-1/2")


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", " ".join(text.splitlines())) + '"'


def one_line_game(tags: Tags, moves: str) -> str:
    return "".join(f"[{name} {quoted(value)}]" for name, value in tags.items()) + f" {moves} *"
