"""Writing a run folder, so that whenever the process dies the last save opens and resumes."""

import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from filelock import FileLock, Timeout

from sparring.agents.agent import Agent
from sparring.agents.file import all_finite, save_agent
from sparring.agents.snapshots import SNAPSHOTS
from sparring.errors import UserError
from sparring.files import write_atomically
from sparring.methods.settings import Settings
from sparring.nets.storage import Arrays, pack
from sparring.training.run import (
    AGENT,
    CHECKPOINT,
    CONFIG,
    LOCK,
    METRICS,
    MetricsLine,
    Run,
    format_line,
)

TENSORBOARD = "tensorboard"
LOCK_WAIT_SECONDS = 2  # A reader may be testing the lock just now.
MOST_SNAPSHOTS, MOST_SNAPSHOT_BYTES = 16, 256 * 2**20


class RunWriter:
    """Holds the folder's lock, which the system frees if the process dies."""

    def __init__(self, folder: Path, *, new: bool) -> None:
        self.run, self.folder, self.last_snapshot = Run(folder), folder, 0
        self._board: Any = None
        if new:
            self._refuse_unless_unused()
            folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / LOCK, timeout=LOCK_WAIT_SECONDS, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise UserError(f"Another process is training in {folder}.") from None
        if new:
            self._refuse_unless_unused()  # Again: a whole run may have come and gone meanwhile.
        elif self._is_unused():
            raise UserError(
                f"{folder} was stopped before its first save. Run its `sparring train` command again."
            )

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._lock.release()

    def begin(self, settings: Settings, steps: int, metrics_bytes: int) -> None:
        """Drop whatever was written after the save that training goes on from."""
        with (self.folder / METRICS).open("ab") as file:
            file.truncate(min(metrics_bytes, file.tell()))
        config = tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True))
        write_atomically(self.folder / CONFIG, config)
        late = [path for its_steps, path in self.run.snapshots().items() if its_steps > steps]
        for path in (*late, *self.folder.rglob(".*.partial")):
            path.unlink()
        self.last_snapshot = max(self.run.snapshots(), default=0)
        if settings.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(self.folder / TENSORBOARD, purge_step=steps + 1)

    def log(self, line: MetricsLine) -> None:
        with (self.folder / METRICS).open("ab") as file:
            file.write(format_line(line))
        if self._board:
            for name, value in line.items():
                if isinstance(value, int | float):
                    self._board.add_scalar(name, value, line["steps"])

    def save(self, header: dict[str, Any], state: Arrays, agent: Agent) -> None:
        if not all_finite(state):
            raise FloatingPointError("The weights are not finite.")
        with (self.folder / METRICS).open("ab") as file:
            os.fsync(file.fileno())
            header = header | {"metrics_bytes": file.tell()}
        write_atomically(self.folder / CHECKPOINT, pack("resume", header, state))
        save_agent(agent, self.folder / AGENT)

    def snapshot(self, agent: Agent, steps: int) -> None:
        """Keep this agent. Past the budget, drop the snapshot that leaves the smallest gap in sqrt(steps)."""
        path, self.last_snapshot = self.folder / SNAPSHOTS / f"{steps:012}.safetensors", steps
        # A save needs room for new files beside the old ones, and matters more than any snapshot.
        if shutil.disk_usage(self.folder).free < 3 * sum(
            (self.folder / n).stat().st_size for n in (CHECKPOINT, AGENT)
        ):
            return
        save_agent(agent, path)
        kept = self.run.snapshots()
        room = min(MOST_SNAPSHOTS, max(2, MOST_SNAPSHOT_BYTES // path.stat().st_size))
        while len(kept) > room:
            places = np.sqrt([0, *kept])
            kept.pop(list(kept)[int((places[2:] - places[:-2]).argmin())]).unlink()

    def _is_unused(self) -> bool:
        """Whether the folder holds nothing, or only what a run leaves if it dies before its first save."""
        names = {path.name for path in self.folder.iterdir() if not path.match(".*.partial")} - {LOCK}
        if METRICS in names and not (self.folder / METRICS).stat().st_size:  # It is the first file written.
            names -= {METRICS, CONFIG, TENSORBOARD}
        return not names

    def _refuse_unless_unused(self) -> None:
        if not self.folder.exists() or (self.folder.is_dir() and self._is_unused()):
            return
        if (self.folder / CHECKPOINT).exists():
            advice = f"Continue it with `sparring resume {self.folder}`, or choose another --out."
            raise UserError(f"{self.folder} already holds a run. {advice}")
        raise UserError(f"{self.folder} already exists and is not an empty folder. Choose another --out.")
