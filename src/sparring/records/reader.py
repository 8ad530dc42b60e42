"""From games as they are written to records of legal moves."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

from sparring.errors import UserError
from sparring.games import BUILT_IN, GAME_OF_PLAIN_FILES, named_game
from sparring.records.movetext import Movetext, movetext_of
from sparring.records.record import GameRecord
from sparring.records.replay import Replayer
from sparring.records.syntax import Draft, drafts_in
from sparring.rules.contract import Game
from sparring.rules.file_format import Word, start_in
from sparring.rules.position import Position

_RESULTS = {"2-0": "1-0", "0-2": "0-1", "1-0": "1-0", "0-1": "0-1", "0-0": "0-0"}  # The rest are draws.


class Reader:
    def __init__(self, game: Game | None) -> None:
        self._given = game
        self._default = game or named_game(GAME_OF_PLAIN_FILES)
        self._replayer: Callable[[Game], Replayer] = cache(Replayer)
        self._opening: Callable[[Game], Position] = cache(lambda game: game.position())
        self._count = 0

    def records(self, text: str) -> Iterator[GameRecord]:
        for written in drafts_in(text, self._default.file_format):
            for draft in self._games_in(written):
                self._count += 1
                yield self._record(draft)

    def _games_in(self, draft: Draft) -> Iterator[Draft]:
        """Without tags, a draft may be a title or a remark; without move numbers too, several games."""
        form = self._default.file_format
        if draft.tags:
            yield draft
        elif not form.games_span_lines:
            parts = [draft] if draft.numbered else _cut(draft, gap=1)
            yield from (part for part in parts if not self._is_prose(part))
        elif form.recognises({}, draft.words):
            if draft.numbered or not self._record(draft).error:
                yield draft
                return
            lines, paragraphs = (
                [part for part in _cut(draft, gap) if form.recognises({}, part.words)] for gap in (1, 2)
            )
            opening = sum(bool(self._record(line).moves) for line in lines)
            parts = lines if 2 * opening > len(lines) else paragraphs
            yield from (part for part in parts if not self._is_prose(part))
        elif draft.flaw:
            yield draft

    def _is_prose(self, draft: Draft) -> bool:
        words = [word.text for word in draft.words if word.kind in ("word", "quoted")]
        if draft.flaw or not words:
            return not draft.flaw
        return bool(re.match(r"[^\W\d]{2}", words[0])) and not self._record(draft).moves

    def _record(self, draft: Draft) -> GameRecord:
        tags = dict(draft.tags)
        if draft.result not in (None, "*") and "Result" not in tags:
            tags["Result"] = _RESULTS.get(str(draft.result), "1/2-1/2")
        record = GameRecord(tags, self._opening(self._default), [], number=self._count, line=draft.line)
        try:
            game = self._game_of(draft)
            record.start = self._opening(game)
            if setup := game.file_format.start(tags):
                record.start = game.position(setup)
        except UserError as error:
            record.error = f"Game {self._count}, line {draft.line}: {error}"
            record.unread = [word.text for word in draft.words if word.kind in ("word", "quoted")]
            return record
        self._add_moves(record, movetext_of(game.file_format.read(draft.words)))
        if draft.flaw and not record.error:
            record.error = f"Game {self._count}, line {draft.flaw.line}: {draft.flaw.text}."
        return record

    def _add_moves(self, record: GameRecord, written: Movetext) -> None:
        game = record.game
        record.moves, problem = self._replayer(game).follow(record.start.state, written.moves)
        count = len(record.moves)
        record.comments = {at: " ".join(parts) for at, parts in written.comments.items()}
        record.marks = written.marks
        if problem:
            record.unread = written.moves[count:]
            if cause := game.file_format.why_illegal(written.moves, not start_in(record.tags)):
                problem = f"{record.unread[0]!r} is illegal. {cause}"
            record.error = (
                f"Game {self._count}, line {written.lines[count]}, move {count // 2 + 1}: {problem}."
            )

    def _game_of(self, draft: Draft) -> Game:
        game, name = self._default, draft.tags.get("Game", "").strip()
        # Collections also use the tag for a game's number or title.
        names_a_game = name.lower().partition(":")[0] in BUILT_IN or not game.file_format.recognises(
            draft.tags, draft.words
        )
        if name[:1].isalpha() and name.lower() != game.name.lower() and names_a_game:
            if self._given is None:
                game = _built_in(name)
            elif name.lower().partition(":")[0] not in BUILT_IN or named_game(name).name != game.name:
                raise UserError(f"This is a game of {name[:60]}, not of {game.name}.")
        return game


def _built_in(name: str) -> Game:
    try:
        return named_game(name[:60])
    except UserError as error:
        raise UserError(f"{error} A game of your own must be given with the file.") from None


def _cut(draft: Draft, gap: int) -> Iterator[Draft]:
    """The draft cut wherever a word is `gap` or more lines below the one before."""
    words: list[Word] = draft.words[:1]
    for above, word in pairwise(draft.words):
        if word.line - above.line >= gap:
            yield Draft(words[0].line, words=words)
            words = []
        words.append(word)
    yield replace(draft, line=words[0].line if words else draft.line, words=words)
