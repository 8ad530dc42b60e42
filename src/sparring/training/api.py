"""Starting and resuming runs."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from sparring.agents.file import Description
from sparring.cancelling import Cancelled
from sparring.checker.check import quick_check
from sparring.display import notebook_progress
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.methods.settings import Settings
from sparring.nets import stored_network
from sparring.nets.storage import unpack, within
from sparring.public import type_checked
from sparring.ranks import Ranks
from sparring.rules.contract import Game
from sparring.training.clock import Clock
from sparring.training.config import from_file, overlaid, resumed_settings
from sparring.training.head_start import new_settings, new_trainer
from sparring.training.loop import Loop, OnProgress, Status
from sparring.training.run import CHECKPOINT, open_run, read_config
from sparring.training.trainer import Trainer
from sparring.training.writer import RunWriter


@type_checked
def train(
    game: GameLike,
    *,
    out: PathName | None = None,
    config: PathName | None = None,
    progress: OnProgress | None = None,
    **settings: Any,
) -> Status:
    """Train a new agent, and return the run's final `Status`.

    The run is written to the folder `out`, which must be new or empty; by default it is a new folder under
    `runs`. `settings` are those that `sparring settings` lists, such as method, net, minutes, steps and seed.
    They override the TOML file `config`. `progress` is called with the `Status` about twice a second.

    `net` may also be your own `torch.nn.Module` class, and `method` your own subclass of `Method`. Either
    can be given as the name of its .py file.

    Three settings give the run a head start: `start_from` is an earlier agent, `records` is one or more files
    of games to learn from first, and `positions` is a file of positions for the training games to start from.
    """
    rules, ranks, clock = find_game(game), Ranks(), Clock()

    def start() -> Status:
        given = overlaid(from_file(read_config(user_path(config))) if config else {}, settings)
        trainer = _ready_trainer(rules, given, ranks, clock)
        state = trainer.state()
        folder = user_path(out) if out else _unused_folder(trainer.settings)
        with _writing(folder, ranks, new=True) as writer:
            if writer:
                writer.begin(trainer.settings, steps=0, metrics_bytes=0)
                writer.save(*state, trainer.agent)
            return Loop(trainer, folder, writer, clock, progress or notebook_progress()).run()

    return clock.run(start)


@type_checked
def resume(
    folder: PathName,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    game: GameLike | None = None,
    progress: OnProgress | None = None,
    **settings: Any,
) -> Status:
    """Continue a run from its last save, and return its final `Status`.

    It trains for `minutes` more, or until it has `steps` in all, or else for what is left of its own budget.
    `settings` change the run's settings from here on. A game of your own must be given again as `game`,
    and so must your own `net` and `method`.
    """
    path, own_game, ranks, clock = (
        user_path(folder),
        None if game is None else find_game(game),
        Ranks(),
        Clock(),
    )
    if ranks.leads:
        open_run(path)

    def go_on() -> Status:
        with _writing(path, ranks, new=False) as writer:
            config = json.loads(
                ranks.from_leader(json.dumps(writer and writer.run.config(), default=str).encode())
            )
            last_save = writer.last_save() if writer else path / CHECKPOINT
            saved = ranks.from_leader(last_save.read_bytes() if writer else b"")
            header, arrays = unpack("resume", saved, last_save)
            description = Description.model_validate(header["agent"])
            with _getting_ready(clock):
                rules = description.game_for(path, own_game)
                changes = settings | {"minutes": minutes, "steps": steps}
                chosen = resumed_settings(rules, header, config, changes)
                quick_check(rules)
                if chosen.own.net:  # It refuses a class that has been edited since.
                    weights = within("average", arrays) or within("learner", arrays)
                    stored_network(description.shape, weights, description.probe, chosen.own.net, path)
                trainer = Trainer(rules, chosen, ranks, description.shape)
                trainer.restore(header, arrays)
            if writer:
                writer.begin(chosen, trainer.counts.steps, header["metrics_bytes"])
                writer.save(
                    *trainer.state(), trainer.agent
                )  # A crash may have left the agent one save behind.
            return Loop(trainer, path, writer, clock, progress or notebook_progress()).run()

    return clock.run(go_on)


def check_start(game: Game, given: Mapping[str, Any]) -> None:
    """Raise any error that `train` would before its first round. Nothing is written."""
    clock, brief = Clock(), overlaid(given, {"minutes": 0.01})  # That cuts short the slower preparations.
    clock.run(lambda: _ready_trainer(game, brief, Ranks(alone=True), clock))


def _ready_trainer(game: Game, given: Mapping[str, Any], ranks: Ranks, clock: Clock) -> Trainer:
    chosen, earlier = new_settings(game, given)
    with _getting_ready(clock):
        quick_check(game)
        trainer = new_trainer(game, chosen, given, earlier, ranks, clock)
        trainer.rehearse()
    return trainer


def _unused_folder(settings: Settings) -> Path:
    stem = re.sub(r"\W+", "-", f"{settings.game} {settings.method}")
    folders = (Path("runs", stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def _getting_ready(clock: Clock) -> Iterator[None]:
    """A signal ends this at once: there is nothing to save yet."""
    try:
        with clock.until(float("inf")):
            yield
    except Cancelled:
        raise KeyboardInterrupt from None


@contextmanager
def _writing(folder: Path, ranks: Ranks, *, new: bool) -> Iterator[RunWriter | None]:
    try:
        if not ranks.leads:
            yield None
            return
        with closing(RunWriter(folder, new=new)) as writer:
            yield writer
    except FloatingPointError as error:
        advice = f"Its last good save is in {folder}. The usual cause is too high a learning_rate."
        raise UserError(f"Training stopped. {error} {advice}") from error
