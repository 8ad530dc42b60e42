"""Setting up a new run, with any head start: an earlier agent, recorded games, or positions to start from."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sparring.methods.settings import Settings
from sparring.ranks import Ranks
from sparring.records.played import read_played
from sparring.records.positions import read_positions
from sparring.rules.contract import Game
from sparring.training.clock import Clock
from sparring.training.config import overlaid, settings_for
from sparring.training.earlier import Earlier
from sparring.training.lessons import Lessons, games_played_by
from sparring.training.sizing import fitted
from sparring.training.trainer import Trainer

READING_SHARE, LEAST_READING_SECONDS = 0.25, 5.0  # Of a budget of minutes.


def new_settings(game: Game, given: Mapping[str, Any]) -> tuple[Settings, Earlier | None]:
    """Those of a new run, and any agent that it starts from, whose method and network are the defaults."""
    earlier = Earlier.named(given["start_from"], game) if given.get("start_from") else None
    return settings_for(game, overlaid(earlier.defaults if earlier else {}, given)), earlier


def new_trainer(
    game: Game,
    chosen: Settings,
    given: Mapping[str, Any],
    earlier: Earlier | None,
    ranks: Ranks,
    clock: Clock,
) -> Trainer:
    """All that it takes from files becomes part of its state, so a resumed run needs none of them."""
    settings = fitted(chosen, game, given)
    starts = read_positions(settings.positions, game).states if settings.positions else None
    if settings.positions and "random_starts" not in given:
        settings = settings.model_copy(update={"random_starts": 0.0})
    trainer, said, played = Trainer(game, settings, ranks, earlier=earlier), list[str](), None
    until = clock.now() + max(60 * (settings.minutes or math.inf) * READING_SHARE, LEAST_READING_SECONDS)

    def time_is_up() -> bool:
        return bool(ranks.total(int(clock.now() > until))[0])

    if earlier:
        trainer.counts.inherited_steps, said = earlier.carry_into(trainer.learner)
        if trainer.counts.inherited_steps and "alpha" in (state := trainer.method.state()):
            trainer.method.restore(state | {"alpha": np.array(earlier.description.head.alpha)})
        trainer.take_learner_as_start()
    if settings.records:
        played, account = read_played(settings.records, game, time_is_up)
        said.append(account)
    elif earlier and (teacher := earlier.teacher(trainer.learner)):
        played = games_played_by(teacher, settings, time_is_up)
        said[0] += f" Its policy learned first from {len(played.lengths):,} games of that agent."
    if played:
        trainer.lessons = Lessons(trainer.learner, settings, played._asdict())
    if starts is not None:
        trainer.starts = starts
        count = f"{len(starts):,} position{'s' * (len(starts) > 1)}"
        said.append(f"Its training games start from the {count} in {Path(str(settings.positions)).name}.")
    trainer.settings = settings.model_copy(update={"head_start": tuple(said) or None})
    trainer.describe_agent()
    return trainer
