"""The syntax of a file of games: tags, words and comments, cut into games. It knows no game's rules."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, repeat
from typing import NamedTuple

from sparring.errors import UserError
from sparring.records.tables import SPREADSHEET_ERROR
from sparring.rules.file_format import MOVE_NUMBER, RESULT, FileFormat, Word, start_in

DEEPEST_NESTING = 100
MOST_TAGS_AHEAD = 50
REMARKS = ("comment", "aside")

_USUAL_TAGS = (
    "Event Site Date Round Black White Red Result FEN Position Game GameType Variant Annotator Opening"
)
_TAG_NAMES = {name.lower(): name for name in _USUAL_TAGS.split()}
_TAG_START = r"""\[[ \t]*\w+[ \t]*["\u201c]"""
_BRACKET = re.compile(rf"[(){{}}]|^[ \t]*{_TAG_START}", re.MULTILINE)


@cache
def _token_pattern(start: str, move: str, players: int) -> re.Pattern[str]:
    counts = "-".join("[01]" for _ in range(players)) if players > 2 else "(?!)"
    return re.compile(
        rf"""(?P<start>{start})
    |(?P<lost>{SPREADSHEET_ERROR})
    |(?P<result>{RESULT}|{counts}(?![-\w]))
    |(?P<number>{MOVE_NUMBER})
    |(?P<word>(?:{move}|[^\s,;(){{}}\[\]"%\#.\ufeff\x1a])[^\s,;(){{}}\[\]\x1a]*;?)
    |\[[ \t]*(?P<name>\w+)[ \t]*(?P<tag>
        "(?P<escaped>(?:[^"\\\n]|\\.)*+)"[ \t]*\]
        |["\u201c](?P<loose>.*?)(?:["\u201d][ \t]*\]|["\u201d\]]?$))
    |\[[ \t]*(?P<usual>{"|".join(_TAG_NAMES)})[ \t]++(?P<unquoted>[^\[\]\n]*+)\]
    |\{{(?P<comment>[^{{}}]*+)\}}
    |(?P<bracketed>\[[^\[\]\n]*+\])
    |(?P<opening>[({{])
    |"(?P<quoted>(?:[^"\\\n]|\\.){{0,200}}+)"
    |[%\#;].*""",
        re.IGNORECASE | re.MULTILINE | re.VERBOSE,
    )


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    name: str = ""
    """A tag's."""


@dataclass
class Draft:
    """One game as it is written."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    words: list[Word] = field(default_factory=list)
    result: str | None = None
    flaw: Word | None = None
    """What is wrong with the syntax after the last word."""
    moves_seen: int = 0
    numbered: bool = False


def drafts_in(text: str, form: FileFormat, rolls: Container[str]) -> Iterator[Draft]:
    """A game ends at its result, at the next tags, or where the move numbers start again.

    `rolls` are moves, even those that look like a result.
    """
    draft, last_line = Draft(1), 0
    for token, new_header in _with_headers_marked(_tokens(text, form, rolls), form):
        kind, value, line, name = token
        if new_header or _begins_game(draft, token, line - last_line):
            yield draft
            draft = Draft(line)
        if not draft.tags and not draft.words:
            draft.line = line
        if kind == "tag":
            draft.tags[name] = value
        elif kind == "result":
            draft.result = draft.result or value
        elif kind == "flaw":
            draft.flaw = draft.flaw or Word(value, line)
        elif not draft.flaw:
            draft.words.append(Word(value, line, kind))
            if kind == "number":
                draft.numbered = True
            elif kind not in REMARKS:
                draft.moves_seen += 1
        last_line = line
    yield draft


def _begins_game(draft: Draft, token: _Token, lines_down: int) -> bool:
    if draft.result:
        return lines_down > 0 or token.kind not in (*REMARKS, "result")
    if token.kind == "number":
        return draft.moves_seen > 1 and draft.numbered and token.text in ("1.", "1 .")
    return token.kind == "tag" and (draft.moves_seen > 0 or draft.flaw is not None)


def _with_headers_marked(tokens: Iterator[_Token], form: FileFormat) -> Iterator[tuple[_Token, bool]]:
    """Games with neither moves nor a result show only by their tags coming round again."""
    for in_header, group in groupby(tokens, lambda token: token.kind in ("tag", *REMARKS)):
        if in_header:
            yield from _headers_in(list(group), form)
        else:
            yield from zip(group, repeat(False))


def _headers_in(run: list[_Token], form: FileFormat) -> Iterator[tuple[_Token, bool]]:
    tags: dict[str, str] = {}
    for index, token in enumerate(run):
        new = token.name in tags and _is_next_header(tags, run[index - 1 : index + MOST_TAGS_AHEAD], form)
        if new:
            tags = {}
        if token.kind == "tag":
            tags[token.name] = token.text
        yield token, new


def _is_next_header(tags: dict[str, str], tokens: list[_Token], form: FileFormat) -> bool:
    """Whether the tags from a repeated one on describe another game, and do not just say something twice."""
    above, *ahead = tokens
    after_gap = ahead[0].line - above.line > 1
    if not after_gap and ahead[0].name not in ("FEN", "Position", next(iter(tags))):
        return False
    again: dict[str, str] = {}
    for token in (token for token in ahead if token.kind == "tag"):
        if token.name in again:
            break
        again[token.name] = token.text
    try:
        if form.start(tags) and start_in(again) not in ("", start_in(tags)):
            return True
    except UserError:  # A game of another variant must not take the next one with it.
        return True
    changed = any(again.get(name, value) != value for name, value in tags.items())
    return changed and (after_gap or (len(tags) > 1 and tags.keys() <= again.keys()))


def _tokens(text: str, form: FileFormat, rolls: Container[str]) -> Iterator[_Token]:
    position = counted = 0
    line, pattern = 1, _token_pattern(form.start_pattern, form.move_pattern, form.game.players)
    while found := pattern.search(text, position):
        start, position = found.span()
        line += text.count("\n", counted, start)
        counted, kind = start, found.lastgroup
        if kind in ("word", "number", "result", "lost"):
            yield _Token("word" if found[0] in rolls else kind, found[0].rstrip(";"), line)
        elif kind == "tag":
            value = found["loose"] if found["escaped"] is None else _unescaped(found["escaped"])
            yield _Token("tag", value, line, _TAG_NAMES.get(found["name"].lower(), found["name"]))
        elif kind == "unquoted":
            yield _Token("tag", found[kind].strip("' \t"), line, _TAG_NAMES[found["usual"].casefold()])
        elif kind == "start":
            yield _Token("tag", found[0], line, form.start_tag)
        elif kind == "quoted":
            yield _Token(kind, _unescaped(found[kind]), line)
        elif kind == "opening":
            position, flaw = _end_of_aside(text, start)
            if flaw:
                yield _Token("flaw", flaw, line)
            elif found[0] == "(":
                yield _Token("aside", text[start:position], line)
            else:
                yield _Token("comment", tidy_comment(text[start + 1 : position - 1]), line)
        elif kind:
            yield _Token("comment", tidy_comment(found[kind]), line)


def _end_of_aside(text: str, start: int) -> tuple[int, str]:
    """Where a variation or nested comment ends, and its flaw if any. It never runs into the next tags."""
    parentheses = braces = deepest = 0
    unclosed = f"{text[start]!r} is never closed"
    for found in _BRACKET.finditer(text, start):
        mark = found[0]
        if len(mark) > 1:
            return found.start(), unclosed
        if mark in "{}":
            braces = braces + 1 if mark == "{" else max(braces - 1, 0)
        elif not braces:
            parentheses += 1 if mark == "(" else -1
        deepest = max(deepest, parentheses + braces)
        if not parentheses and not braces:
            too_deep = f"variations are nested past the limit of {DEEPEST_NESTING}"
            return found.end(), too_deep if deepest > DEEPEST_NESTING else ""
    return len(text), unclosed


def tidy_comment(text: str) -> str:
    """On one line and free of braces, so that it can be written between a pair."""
    return " ".join(text.replace("{", "(").replace("}", ")").split())


def _unescaped(text: str) -> str:
    """Any other backslash, as in a Windows path, stands for itself."""
    return re.sub(r'\\(["\\])', r"\1", text) if "\\" in text else text
