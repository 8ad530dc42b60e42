"""Othello's files: transcripts with no passes and a closing score, GGF, and OBF's scored boards."""

import re
from collections.abc import Iterator, Sequence

from sparring.errors import UserError
from sparring.games.othello.notation import BOARD, NAMES, split_moves
from sparring.rules.file_format import FileFormat, Labelled, Tags, Word, one_line_game, start_in

# A server's archive puts the number of games before each line of them.
_GGF_GAME = re.compile(
    r"(?:^\d+ )?\(;(?P<properties>(?:\s*[A-Z]+\[[^\[\]]*\])++)(?P<end>\s*;\s*\))?", re.MULTILINE
)
_BOARD_LINE = re.compile(rf"^({BOARD})[ \t]*(;.*)?$", re.MULTILINE)
_GGF_TAGS = {"PB": "Black", "PW": "White", "DT": "Date", "PC": "Site"}
_CLOSING_SCORE = re.compile(r"(\d\d?)[-:\u2013](\d\d?)")


class OthelloFiles(FileFormat):
    start_pattern = rf"{BOARD}(?:;.*)?"
    implied_move = "pass"

    def translated(self, text: str) -> str:
        text = _BOARD_LINE.sub(lambda found: one_line_game({"Position": found[1]}, ""), text)
        return _GGF_GAME.sub(_from_ggf, text) if "GM[" in text else text

    def recognises(self, tags: Tags, words: Sequence[Word]) -> bool:
        """By a board, or by the first move: the four that there are fall on no square of checkers."""
        if tags.get("GameType") == "50" or re.match(BOARD, start_in(tags), re.IGNORECASE):
            return True
        moves = (
            word.text
            for word in words
            if word.kind == "word" and re.match(r"(?i)[a-h]\d|\d\d?[-x]", word.text)
        )
        return bool(re.match(r"(?i)(d3|c4|f5|e6)(?![-:x\d])", next(moves, "")))

    def start(self, tags: Tags) -> str:
        kind = tags.get("TY", "8").lower()  # GGF's type, such as s8r20: the size is its first number.
        if "a" in kind or re.findall(r"\d+", kind)[:1] != ["8"]:
            other = "anti-Othello" if "a" in kind else "another board"
            raise UserError(f"Its type, {kind[:20]!r}, stands for {other}. Only Othello on 8x8 can be read.")
        return start_in(tags)

    def read(self, words: Sequence[Word]) -> Iterator[Word]:
        last = next((word for word in reversed(words) if word.kind == "word"), None)
        if last and (score := _CLOSING_SCORE.fullmatch(last.text)):
            result = Word(f"{score[1]}-{score[2]}", last.line, "result")
            words = [result if word is last else word for word in words]
        return super().read(words)

    def labelled(self, line: str) -> Labelled | None:
        """After the board come moves with their exact margins in discs, the best among them: `; G8:+18;`."""
        board, *entries = (part.strip() for part in line.split(";"))
        if not any(":" in entry for entry in entries):
            return None
        margins = {}
        for entry in filter(None, entries):
            move, _, margin = entry.partition(":")
            name = "".join(split_moves(move))
            if name not in NAMES or not re.fullmatch(r"\s*[-+]?\d\d?", margin):
                raise UserError(f"{entry[:40]!r} should be a move and its margin, such as G8:+18.")
            margins[NAMES.index(name)] = int(margin)
        return Labelled(board, max(margins.values()), margins)


def _from_ggf(found: re.Match[str]) -> str:
    """A move is `B[d3/evaluation/seconds]`, and the result is Black's margin, as in `RE[-12.000:r]`."""
    properties = re.findall(r"([A-Z]+)\[([^\]]*)\]", found["properties"])
    tags = {
        _GGF_TAGS.get(name, name): value for name, value in properties if value and name not in ("B", "W")
    }
    if tags.pop("GM", "").lower() not in ("othello", "reversi"):
        return found[0]
    size, _, board = " ".join(tags.pop("BO", "8").split()).partition(" ")
    if size != "8":
        tags["TY"] = size
    elif board:
        tags["Position"] = board
    if margin := re.match(r"[-+]?\d+(\.\d+)?", tags.get("RE", "")):
        tags["Result"] = "1-0" if float(margin[0]) > 0 else "0-1" if float(margin[0]) < 0 else "1/2-1/2"
    moves = [value.partition("/")[0].strip() or "pass" for name, value in properties if name in ("B", "W")]
    unclosed = [] if found["end"] else ["("]
    return one_line_game({"Game": "othello", **tags}, " ".join(moves + unclosed)) + "\n" * found[0].count(
        "\n"
    )
