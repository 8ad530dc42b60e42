"""Files of backgammon games, in which one move may be several words."""

import re
from collections.abc import Iterator, Sequence

from sparring.games.backgammon.notation import NO_PLAY, PASSING, ROLL, effect_of
from sparring.games.backgammon.position_ids import IDS
from sparring.rules.file_format import FileFormat, Tags, Word


class BackgammonFiles(FileFormat):
    start_pattern = IDS
    implied_move = NO_PLAY

    def recognises(self, tags: Tags, words: Sequence[Word]) -> bool:
        """By a roll that a move of checkers follows."""
        texts = [word.text.lower() for word in words if word.kind in ("word", "quoted")]
        return len(texts) > 1 and bool(re.fullmatch(f"{ROLL}:?", texts[0]) and effect_of(texts[1]))

    def read(self, words: Sequence[Word]) -> Iterator[Word]:
        whole: list[Word] = []
        for word in words:
            if whole and whole[-1].kind == "word" and word.kind in ("word", "aside"):
                both = f"{whole[-1].text} {word.text}"
                if effect_of(both.lower().rstrip("!?")) or re.fullmatch(PASSING, both.lower()):
                    whole[-1] = whole[-1]._replace(text=both)
                    continue
            whole.append(word)
        return super().read(whole)
