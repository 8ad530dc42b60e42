"""Sharing a study's runs among single-threaded processes, one a core.

Small batches leave threads waiting for each other, and a run's result depends on its number of threads.
"""

import shutil
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.errors import UserError
from sparring.processes import process_pool
from sparring.tasks import Progress
from sparring.threads import core_count
from sparring.training.run import CHECKPOINT

FINISHED = ".finished"
SECONDS_TO_SAVE = 1.5


@dataclass(frozen=True)
class Job:
    """With `copy_of`, `settings` are changes to that finished run."""

    game: str
    folder: Path
    settings: dict[str, Any]
    copy_of: Path | None


def run_jobs(jobs: list[Job], progress: Progress | None) -> None:
    """Finish every job that is not finished. A run's folder is safe whenever its process dies."""
    waiting = [job for job in jobs if not _is_finished(job.folder)]
    running: set[Future[None]] = set()
    size = min(core_count(), len(waiting) or 1)
    with process_pool(size) as pool:
        try:
            while waiting or running:
                ready = [job for job in waiting if job.copy_of is None or _is_finished(job.copy_of)]
                for job in ready[: size - len(running)]:
                    waiting.remove(job)
                    running.add(pool.submit(carry_out, job))
                if progress:
                    finished = len(jobs) - len(waiting) - len(running)
                    progress(f"{finished} of {len(jobs)} runs done", finished / len(jobs))
                ended, running = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                for future in ended:
                    future.result()
        except KeyboardInterrupt:
            wait(running, SECONDS_TO_SAVE)  # Ctrl-C reaches the workers too, and they save.
            raise
        except BrokenExecutor:
            raise UserError("A worker process died. The same command picks the study up from here.") from None


def carry_out(job: Job) -> None:
    """Train, or go on from the last save."""
    from sparring.training.api import resume, train

    folder = job.folder
    try:
        if job.copy_of and not folder.exists():
            partial = folder.with_name(f".{folder.name}.partial")
            shutil.copytree(job.copy_of, partial, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
            partial.rename(folder)
        if (folder / CHECKPOINT).exists():
            resume(folder, **(job.settings if job.copy_of else {}))
        else:
            train(job.game, out=folder, **job.settings)
    except (UserError, OSError) as error:
        raise UserError(f"The run {folder} failed. {error}") from None
    (folder / FINISHED).touch()


def _is_finished(folder: Path) -> bool:
    return (folder / FINISHED).exists()
