"""Writing a run folder, so that whenever the process dies the last save opens and resumes.

On Windows, a file that another program has open can be neither replaced nor deleted. That never stops a run.
"""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tomli_w
from filelock import FileLock, Timeout

from sparring.agents.agent import Agent
from sparring.agents.file import all_finite, compact_agent, save_agent
from sparring.agents.snapshots import SNAPSHOTS
from sparring.errors import UserError
from sparring.files import FileInUse, names_in, patiently, write_atomically
from sparring.methods.settings import Settings
from sparring.nets.storage import Arrays, pack, unpack
from sparring.shells import quoted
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
SPARE_CHECKPOINT = "resume-at-{}.safetensors"  # By steps, for while another program holds the checkpoint.
LOCK_WAIT_SECONDS = 2  # A reader may be testing the lock just now.
SNAPSHOT_BYTES = 1_000_000
MOST_SNAPSHOTS, MOST_SNAPSHOT_BYTES = 16, 256 * 2**20
FOLDER_BYTES, ENOUGH_SNAPSHOTS = 57_000_000, 8  # Past that size, a folder gives up all snapshots but so many.


class RunWriter:
    """Holds the folder's lock, which the system frees if the process dies."""

    def __init__(self, folder: Path, *, new: bool) -> None:
        self.run, self.folder, self.last_snapshot = Run(folder), folder, 0
        self._board: Any = None
        self._put_off: dict[str, Callable[[], None]] = {}  # For each file that is in use, how to write it.
        if new:
            self._refuse_unless_unused()
            folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:  # A refusal must free the lock.
            try:
                held.enter_context(FileLock(folder / LOCK, timeout=LOCK_WAIT_SECONDS, thread_local=False))
            except Timeout:
                raise UserError(f"Another process is training in {folder}.") from None
            if new:
                self._refuse_unless_unused()  # Again: a whole run may have come and gone meanwhile.
            elif self._is_unused():
                raise UserError(
                    f"{folder} was stopped before its first save. Run its `sparring train` command again."
                )
            self._open = held.pop_all()

    def close(self) -> None:
        self._open.close()

    def last_save(self) -> Path:
        def progress(path: Path) -> tuple[int, float]:
            counts = unpack("resume", path.read_bytes(), path)[0]["counts"]
            return counts["steps"], counts["seconds"]

        if spares := self._spare_checkpoints():
            return max([*self.folder.glob(CHECKPOINT), *spares], key=progress)
        return self.folder / CHECKPOINT

    def notes(self) -> list[str]:
        """What the user should know about files that are out of date."""
        return [
            f"Another program has {self.folder / name} open, so it is out of date. No training is lost. Once "
            f"it is closed, the next save updates it, as does `sparring resume {quoted(self.folder)}`."
            for name in self._put_off
        ]

    def begin(self, settings: Settings, steps: int, metrics_bytes: int) -> None:
        """Drop whatever was written after the save that training goes on from."""
        self._metrics.truncate(min(metrics_bytes, self._metrics.tell()))
        config = tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True))
        self._replace(CONFIG, partial(write_atomically, self.folder / CONFIG, config))
        late = [path for its_steps, path in self.run.snapshots().items() if its_steps > steps]
        for path in late:
            patiently(path.unlink, path)
        _tidy_away(*self.folder.rglob(".*.partial"))
        self.last_snapshot = max(self.run.snapshots(), default=0)
        if settings.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(self.folder / TENSORBOARD, purge_step=steps + 1)
            self._open.callback(self._board.close)

    def log(self, line: MetricsLine) -> None:
        self._metrics.write(format_line(line))
        self._metrics.flush()
        if self._board:
            for name, value in line.items():
                if isinstance(value, int | float):
                    self._board.add_scalar(name, value, line["steps"])

    def save(self, header: dict[str, Any], state: Arrays, agent: Agent) -> None:
        if not all_finite(state):
            raise FloatingPointError("The weights are not finite.")
        os.fsync(self._metrics.fileno())
        content = pack("resume", header | {"metrics_bytes": self._metrics.seek(0, os.SEEK_END)}, state)
        self._write_checkpoint(content, header["counts"]["steps"])
        self._replace(AGENT, partial(save_agent, agent, self.folder / AGENT))
        if CONFIG in self._put_off:
            self._replace(CONFIG, self._put_off[CONFIG])

    def snapshot(self, agent: Agent, steps: int) -> None:
        """Keep a compact copy of this agent."""
        path, self.last_snapshot = self.folder / SNAPSHOTS / f"{steps:012}.safetensors", steps
        # A save needs room for new files beside the old ones, and matters more than any snapshot.
        saved_bytes = sum(saved.stat().st_size for saved in self.folder.glob("*.safetensors"))
        if shutil.disk_usage(self.folder).free < 3 * saved_bytes:
            return
        try:
            write_atomically(path, compact_agent(agent, SNAPSHOT_BYTES))
        except FileInUse:
            return
        self._thin_snapshots(path.stat().st_size, saved_bytes + self._metrics.tell())

    def _thin_snapshots(self, size: int, other_bytes: int) -> None:
        """Past the budget, drop the snapshot that leaves the smallest gap in sqrt(steps)."""
        kept = self.run.snapshots()
        room = max(ENOUGH_SNAPSHOTS, (FOLDER_BYTES - other_bytes) // size)
        room = min(room, MOST_SNAPSHOTS, max(2, MOST_SNAPSHOT_BYTES // size))
        while len(kept) > room:
            places = np.sqrt([0, *kept])
            _tidy_away(kept.pop(list(kept)[int((places[2:] - places[:-2]).argmin())]))

    @cached_property
    def _metrics(self) -> BinaryIO:
        """It stays open, since a reader that got in between two lines could bar the next."""
        path = self.folder / METRICS
        return self._open.enter_context(patiently(lambda: path.open("ab"), path))

    def _replace(self, name: str, write: Callable[[], None]) -> None:
        """For a file whose content the checkpoint also holds, so that it can wait."""
        try:
            write()
            self._put_off.pop(name, None)
        except FileInUse:
            self._put_off[name] = write

    def _write_checkpoint(self, content: bytes, steps: int) -> None:
        spare = self.folder / SPARE_CHECKPOINT.format(steps)
        try:
            write_atomically(self.folder / CHECKPOINT, content)
            _tidy_away(*self._spare_checkpoints())
        except FileInUse:
            if not spare.exists():
                write_atomically(spare, content)
            _tidy_away(*self._spare_checkpoints() - {spare})

    def _spare_checkpoints(self) -> set[Path]:
        """A sync client's copies, such as `resume-at-9-LAPTOP.safetensors`, are not among them."""
        paths = self.folder.glob(SPARE_CHECKPOINT.format("*"))
        return {path for path in paths if re.fullmatch(r"resume-at-\d+", path.stem)}

    def _is_unused(self) -> bool:
        """Whether the folder holds nothing, or only what a run leaves if it dies before its first save."""
        names = names_in(self.folder) - {LOCK}
        if METRICS in names and not (self.folder / METRICS).stat().st_size:  # It is the first file written.
            names -= {METRICS, CONFIG, TENSORBOARD}
        return not names

    def _refuse_unless_unused(self) -> None:
        if not self.folder.exists() or (self.folder.is_dir() and self._is_unused()):
            return
        if (self.folder / CHECKPOINT).exists():
            advice = f"Continue it with `sparring resume {quoted(self.folder)}`, or choose another --out."
            raise UserError(f"{self.folder} already holds a run. {advice}")
        raise UserError(f"{self.folder} already exists and is not an empty folder. Choose another --out.")


def _tidy_away(*paths: Path) -> None:
    """A file that is in use stays until the next tidying."""
    for path in paths:
        with suppress(PermissionError):
            path.unlink()
