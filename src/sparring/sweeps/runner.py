"""Sharing runs among single-threaded processes, one a core.

Small batches leave threads waiting for each other, and a run's result depends on its number of threads.
"""

import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.errors import UserError
from sparring.files import patiently
from sparring.games import GameLike
from sparring.processes import process_pool
from sparring.rules.blame import blaming_user
from sparring.sweeps.parcel import Parcel
from sparring.tasks import Progress
from sparring.threads import core_count
from sparring.training.api import resume, train
from sparring.training.run import CHECKPOINT

FINISHED = ".finished"
MOST_SEEDS, SECONDS_TO_SAVE = 100, 1.5
DIED = "Its process died, perhaps for lack of memory. Set SPARRING_THREADS to train fewer runs at once."


@dataclass(frozen=True)
class Variant:
    """One choice of settings, which is run once for each seed."""

    label: str
    settings: Mapping[str, Any]
    after: str | None = None
    """The variant whose finished run this one copies and goes on from. Its settings are then the changes."""


@dataclass(frozen=True)
class Job:
    folder: Path
    seed: int
    game: Parcel
    settings: Parcel
    copy_of: Path | None


def check_seeds(seeds: int) -> None:
    if not 1 <= seeds <= MOST_SEEDS:
        raise UserError(f"--seeds must be from 1 to {MOST_SEEDS}, not {seeds}.")


def run_folder(folder: Path, variant: str, seed: int) -> Path:
    return folder / f"{variant}-seed{seed}"


def is_finished(run: Path) -> bool:
    return (run / FINISHED).exists()


def jobs_for(
    game: GameLike, variants: Mapping[str, Variant], seeds: Iterable[int], folder: Path
) -> list[Job]:
    """Seed by seed, so that a sweep that is stopped early has something of every variant."""
    rules = Parcel.of(game)
    settings = {name: Parcel.of(each.settings, each.settings.values()) for name, each in variants.items()}
    return [
        Job(
            run_folder(folder, name, seed),
            seed,
            rules,
            settings[name],
            run_folder(folder, variant.after, seed) if variant.after else None,
        )
        for seed in seeds
        for name, variant in variants.items()
    ]


def run_jobs(jobs: list[Job], progress: Progress | None) -> dict[Path, str]:
    """Finish every job that can be, and say why the rest failed. A run is safe whenever its process dies."""
    waiting, failures = [job for job in jobs if not is_finished(job.folder)], dict[Path, str]()
    # Each worker is a pool of its own, since a pool gives up all of its work when one worker dies.
    idle: list[Executor] = []
    running: dict[Future[str | None], tuple[Job, Executor]] = {}
    with ExitStack() as workers:
        try:
            while waiting or running:
                pending = {job.folder for job in waiting} | {job.folder for job, _ in running.values()}
                ready = [job for job in waiting if job.copy_of not in pending]
                for job in ready[: core_count() - len(running)]:
                    worker = idle.pop() if idle else workers.enter_context(process_pool(1))
                    running[worker.submit(carry_out, job)] = job, worker
                    waiting.remove(job)
                if progress:
                    ended = len(jobs) - len(pending)
                    failed = f", {len(failures)} failed" if failures else ""
                    progress(f"{ended} of {len(jobs)} runs done{failed}", ended / len(jobs))
                for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    job, worker = running.pop(future)
                    if isinstance(future.exception(), BrokenExecutor):
                        failures[job.folder] = DIED
                        continue
                    idle.append(worker)
                    if failure := future.result():
                        failures[job.folder] = failure
        except KeyboardInterrupt:
            wait(running, SECONDS_TO_SAVE)  # Ctrl-C reaches the workers too, and they save.
            raise
    return failures


def carry_out(job: Job) -> str | None:
    """Train, or go on from the last save. If that fails, return why."""
    folder = job.folder
    if job.copy_of and not is_finished(job.copy_of):
        return f"It goes on from {job.copy_of}, which failed."
    try:
        with blaming_user("training"):
            game, settings = job.game.opened(), job.settings.opened()
            if job.copy_of and not folder.exists():
                partial = folder.with_name(f".{folder.name}.partial")
                shutil.copytree(job.copy_of, partial, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
                patiently(lambda: partial.rename(folder), folder)
            if (folder / CHECKPOINT).exists():
                code = {key: settings.get(key) for key in ("net", "method")}  # A run stores no code.
                resume(folder, game=game, **(settings if job.copy_of else code))
            else:
                train(game, out=folder, **settings | {"seed": job.seed})
            (folder / FINISHED).touch()
    except (UserError, KeyboardInterrupt) as error:
        return str(error) or "Its process was told to stop."
    return None
