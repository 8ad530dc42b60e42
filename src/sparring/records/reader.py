"""From games as they are written to records of legal moves."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from sparring.errors import UserError
from sparring.games import BUILT_IN, GAME_OF_PLAIN_FILES, built_in_games, named_game
from sparring.records.movetext import Movetext, annotate, movetext_of
from sparring.records.record import GameRecord
from sparring.records.replay import Replayer
from sparring.records.syntax import Draft, drafts_in
from sparring.records.tables import why_lost
from sparring.records.translation import as_tags_and_moves
from sparring.rules.contract import Game
from sparring.rules.file_format import RESULT, Word, start_in, usual_result
from sparring.rules.kinds import kind_of
from sparring.rules.position import Position

_MOVE_KINDS = ("word", "quoted", "lost")
MOVES_TO_SEE_ROLLS = 32


class Reader:
    def __init__(self, game: Game | None) -> None:
        self._given = game
        self._default = game or named_game(GAME_OF_PLAIN_FILES)
        self._replayer: Callable[[Game], Replayer] = cache(Replayer)
        self._opening: Callable[[Game], Position] = cache(lambda game: game.position())
        # The default game is asked last, since it takes the widest range of words for its moves.
        self._built_in = sorted(built_in_games(), key=lambda game: game.name == GAME_OF_PLAIN_FILES)
        self._count = 0

    def records(self, text: str) -> Iterator[GameRecord]:
        game = self._default
        for written in drafts_in(as_tags_and_moves(text, game), game.file_format, _names_of_rolls(game)):
            for draft in self._games_in(written):
                self._count += 1
                yield self._record(draft)

    def _games_in(self, draft: Draft) -> Iterator[Draft]:
        """Without tags, a draft may be a title or a remark; without move numbers too, several games."""
        if draft.tags:
            yield draft
            return
        form = self._likely_game(draft).file_format

        def has_moves(part: Draft) -> bool:
            return form.recognises({}, part.words) or any(word.kind == "lost" for word in part.words)

        if not form.games_span_lines:
            parts = [draft] if draft.numbered else _cut(draft, gap=1)
            yield from (part for part in parts if not self._is_prose(part))
        elif has_moves(draft):
            if draft.numbered or not self._record(draft).error:
                yield draft
                return
            lines, paragraphs = (list(filter(has_moves, _cut(draft, gap))) for gap in (1, 2))
            opening = sum(bool(self._record(line).moves) for line in lines)
            parts = lines if 2 * opening > len(lines) else paragraphs
            yield from (part for part in parts if not self._is_prose(part))
        elif draft.flaw:
            yield draft

    def _is_prose(self, draft: Draft) -> bool:
        words = [word.text for word in draft.words if word.kind in _MOVE_KINDS]
        if draft.flaw or not words:
            return not draft.flaw
        return bool(re.match(r"[^\W\d]{2}", words[0])) and not self._record(draft).moves

    def _record(self, draft: Draft) -> GameRecord:
        tags = dict(draft.tags)
        if draft.result not in (None, "*"):
            tags.setdefault("Result", _usual(str(draft.result)))
        record = GameRecord(tags, self._opening(self._default), [], number=self._count, line=draft.line)
        try:
            game = self._game_of(draft)
            record.start = self._opening(game)
            if setup := game.file_format.start(tags):
                record.start = game.position(setup)
        except UserError as error:
            cause = self._other_game(replace(draft, words=[]), record.game) or error
            record.error = f"Game {self._count}, line {draft.line}: {cause}"
            record.unread = [word.text for word in draft.words if word.kind in _MOVE_KINDS]
            return record
        written = movetext_of(game.file_format.read(draft.words))
        self._add_moves(record, written)
        if (flaw := written.flaw or draft.flaw) and not record.error:
            record.error = f"Game {self._count}, line {flaw.line}: {flaw.text}."
        return record

    def _add_moves(self, record: GameRecord, written: Movetext) -> None:
        form, texts = record.game.file_format, [word.text for word in written.moves]
        record.moves, record.actions, problem = self._replayer(record.game).follow(record.start.state, texts)
        places = _places(texts, record.moves, form.implied_move)
        annotate(record, written, places)
        if written.result:
            record.tags.setdefault("Result", written.result)
        if problem:
            count = places.index(len(record.moves))
            record.unread = texts[count:]
            if cause := why_lost(texts[count]) or form.why_illegal(texts, not start_in(record.tags)):
                problem = f"{texts[count][:60]!r} is illegal. {cause}"
            line, number = written.moves[count].line, record.move_number(len(record.moves))
            record.error = f"Game {self._count}, line {line}, move {number}: {problem}."

    def _game_of(self, draft: Draft) -> Game:
        game, name = self._likely_game(draft), draft.tags.get("Game", "").strip()
        built_in = name.lower().partition(":")[0] in BUILT_IN
        if not name[:1].isalpha() or name.lower() == game.name.lower():
            return game
        if not built_in and game.file_format.recognises(draft.tags, draft.words):
            return game  # Collections also use the tag for a game's title.
        if self._given is None:
            return _built_in(name)
        if not built_in or named_game(name).name != game.name:
            raise UserError(f"This is a game of {name[:60]}, not of {game.name}.")
        return game

    def _likely_game(self, draft: Draft) -> Game:
        return self._given or self._recognised(draft) or self._default

    def _recognised(self, draft: Draft) -> Game | None:
        return next(
            (game for game in self._built_in if game.file_format.recognises(draft.tags, draft.words)), None
        )

    def _other_game(self, draft: Draft, game: Game) -> str | None:
        other = self._recognised(draft)
        if self._given and other and not game.file_format.recognises(draft.tags, draft.words):
            return f"This is a game of {other.name}, not of {game.name}."
        return None


def _names_of_rolls(game: Game) -> set[str]:
    """Dice may be called 1-1 or 2-0, which would otherwise be read as a result."""
    names: set[str] = set()
    position, rng = game.position(), np.random.default_rng(0)
    for _ in range(MOVES_TO_SEE_ROLLS if kind_of(game).has_chance else 0):
        names.update(position.chances())
        children = list(position.children().values()) or [game.position()]
        position = children[rng.integers(len(children))]
    return names


def _places(written: list[str], moves: list[str], implied: str | None) -> list[int]:
    """The index of each written move in the record, which also has the moves that were left out."""
    places, place = [], 0
    for text in written:
        if place < len(moves) and moves[place] == implied != text.lower():
            place += 1
        places.append(place)
        place += 1
    return places


def _usual(result: str) -> str:
    """A count for each of three or more players stays as it is."""
    return usual_result(result) if re.fullmatch(RESULT, result) else result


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
