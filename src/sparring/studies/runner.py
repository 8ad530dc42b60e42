"""Sharing a study's runs among single-threaded processes, one a core.

Small batches leave threads waiting for each other, and a run's result depends on its number of threads.
The workers are plain subprocesses, since `multiprocessing` would run the user's script again in each.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from sparring.errors import UserError
from sparring.tasks import Progress
from sparring.threads import core_count

FINISHED = ".finished"
ONE_THREAD = dict.fromkeys(
    ("SPARRING_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Job:
    game: str
    folder: Path
    settings: dict[str, Any]
    copy_of: Path | None


class Worker:
    def __init__(self, inbox: "SimpleQueue[tuple[Worker, dict[str, Any] | None]]") -> None:
        self.inbox = inbox
        self.process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self.listener = Thread(target=self._listen, daemon=True)
        self.listener.start()

    def start(self, job: Job) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # The listener reports its death.
            os.write(self.process.stdin.fileno(), json.dumps(asdict(job), default=str).encode() + b"\n")

    def close(self) -> None:
        with self.process:
            self.process.kill()
            self.listener.join()

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            with suppress(ValueError):  # A library may print too.
                if isinstance(news := json.loads(line), dict):
                    self.inbox.put((self, news))
        self.inbox.put((self, None))


def run_jobs(jobs: list[Job], progress: Progress | None) -> None:
    """Finish every job that is not finished. No worker outlives the call."""
    waiting = [job for job in jobs if not _is_finished(job.folder)]
    inbox: SimpleQueue[tuple[Worker, dict[str, Any] | None]] = SimpleQueue()
    busy: dict[Worker, Job] = {}
    done: dict[Worker, float] = {}
    with ExitStack() as stack:
        idle = []
        for _ in range(min(core_count(), len(waiting))):
            idle.append(Worker(inbox))
            stack.callback(idle[-1].close)
        while waiting or busy:
            ready = [job for job in waiting if job.copy_of is None or _is_finished(job.copy_of)]
            for job in ready[: len(idle)]:
                waiting.remove(job)
                busy[worker := idle.pop()] = job
                worker.start(job)
            if progress:
                finished = len(jobs) - len(waiting) - len(busy)
                progress(f"{finished} of {len(jobs)} runs done", (finished + sum(done.values())) / len(jobs))
            worker, news = inbox.get()
            if news is None:
                advice = "The same command picks the study up from here."
                raise UserError(f"A worker process ended with status {worker.process.wait()}. {advice}")
            if "error" in news:
                raise UserError(f"The run {busy[worker].folder} failed. {news['error']}")
            done[worker] = news.get("done", 0.0)
            if news.get("finished"):
                (busy.pop(worker).folder / FINISHED).touch()
                idle.append(worker)


def _is_finished(folder: Path) -> bool:
    return (folder / FINISHED).exists()
