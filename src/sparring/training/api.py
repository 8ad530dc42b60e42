"""Starting and resuming runs."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from sparring.agents.file import Description
from sparring.checker.check import quick_check
from sparring.display import notebook_progress
from sparring.errors import UserError
from sparring.files import user_path
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.methods.settings import Settings
from sparring.nets.storage import unpack
from sparring.ranks import Ranks
from sparring.training.config import overlaid, settings_for
from sparring.training.loop import Loop, OnProgress, Status
from sparring.training.run import CHECKPOINT, open_run, read_config
from sparring.training.trainer import Trainer
from sparring.training.writer import RunWriter

PathName = str | PathLike[str]


def train(
    game: GameLike,
    *,
    out: PathName | None = None,
    config: PathName | None = None,
    progress: OnProgress | None = None,
    **settings: Any,
) -> Status:
    """Train a new agent into the folder `out`, which must not hold anything.

    `settings` are those of `sparring settings METHOD`, such as method, net, minutes, steps and seed. They
    override the TOML file `config`. `progress` is called with each new line of metrics.
    """
    rules, team = find_game(game), Ranks()
    from_file = overlaid({}, read_config(user_path(config)) if config else {})
    chosen = settings_for(rules, overlaid(from_file, settings))
    quick_check(rules)
    trainer = Trainer(rules, chosen, team)
    folder = user_path(out) if out else _unused_folder(chosen)
    with _writing(folder, team, new=True) as writer:
        if writer:
            writer.begin(chosen, steps=0, metrics_bytes=0)
            writer.save(*trainer.state(), trainer.agent)
        return Loop(trainer, folder, writer, progress or notebook_progress()).run()


def resume(
    folder: PathName,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    game: GameLike | None = None,
    progress: OnProgress | None = None,
    **settings: Any,
) -> Status:
    """Go on from a run's last save: for `minutes` more, until `steps` in all, or else to its own end.

    A game of the user's own must be given again as `game`. `settings` change the run's from here on.
    """
    folder, team = user_path(folder), Ranks()
    if team.leads:
        open_run(folder)
    with _writing(folder, team, new=False) as writer:
        stored = json.loads(
            team.from_leader(json.dumps(writer and writer.run.config(), default=str).encode())
        )
        saved = (folder / CHECKPOINT).read_bytes() if writer else b""
        header, arrays = unpack("resume", team.from_leader(saved), folder / CHECKPOINT)
        description = Description.model_validate(header["agent"])
        rules = description.game_for(folder, None if game is None else find_game(game))
        chosen = settings_for(rules, overlaid(stored, settings | {"minutes": minutes, "steps": steps}))
        for name, value in chosen.fixed_for_a_run().items():
            if value != header["fixed"][name]:
                advice = "Start a new one with `sparring train`."
                raise UserError(f"This run's {name} is {header['fixed'][name]}, and cannot change. {advice}")
        if minutes is not None and chosen.minutes:
            chosen = chosen.model_copy(update={"minutes": chosen.minutes + header["counts"]["seconds"] / 60})
        quick_check(rules)
        trainer = Trainer(rules, chosen, team, description.shape)
        trainer.restore(header, arrays)
        if writer:
            writer.begin(chosen, trainer.counts.steps, header["metrics_bytes"])
            writer.save(*trainer.state(), trainer.agent)  # A crash may have left the agent one save behind.
        return Loop(trainer, folder, writer, progress or notebook_progress()).run()


def _unused_folder(settings: Settings) -> Path:
    stem = re.sub(r"\W+", "-", f"{settings.game} {settings.method}")
    folders = (Path("runs", stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def _writing(folder: Path, team: Ranks, *, new: bool) -> Iterator[RunWriter | None]:
    try:
        if not team.leads:
            yield None
            return
        with closing(RunWriter(folder, new=new)) as writer:
            yield writer
    except FloatingPointError as error:
        advice = f"Its last good save is in {folder}. The usual cause is too high a learning_rate."
        raise UserError(f"Training stopped. {error} {advice}") from error
