"""The served folder. Every path that a request names is resolved here, and nowhere else."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sparring.agents.snapshots import SNAPSHOTS
from sparring.errors import UserError
from sparring.training.run import AGENT, CONFIG, Run

DEEPEST = 4
MOST_FOLDERS = 5_000


class NotFound(UserError):
    """The same for what is absent and for what lies outside, so that no answer tells which."""


class Stamp(NamedTuple):
    """Changes when a file is written to or replaced."""

    inode: int
    modified: int
    size: int


def stamp_of(path: Path) -> Stamp:
    found = path.stat()
    return Stamp(found.st_ino, found.st_mtime_ns, found.st_size)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def holds(self, path: Path) -> bool:
        """Whether it is a plain file that is inside the folder once links and `..` are followed."""
        try:
            return path.resolve().is_relative_to(self.root) and path.is_file()
        except (OSError, ValueError, RuntimeError):  # Too long a name, a null in it, or a loop of links.
            return False

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def run(self, name: str) -> Run:
        if not self.holds(self.root / name / CONFIG):
            raise NotFound(f"There is no run called {name!r} in the served folder.")
        return Run(self.root / name)

    def agent_file(self, name: str) -> Path:
        """`name` is a run or an agent file."""
        for path in (self.root / name / AGENT, self.root / name):
            if path.suffix == ".safetensors" and self.holds(path):
                return path.resolve()
        raise NotFound(f"There is no agent called {name!r} in the served folder.")

    def snapshots(self, run: Run) -> dict[int, Path]:
        if (run.folder / SNAPSHOTS).is_symlink():
            return {}
        return {steps: path for steps, path in run.snapshots().items() if self.holds(path)}

    def contents(self) -> tuple[list[Run], list[Path]]:
        """The runs, and the safetensors files that belong to no run."""
        runs: list[Run] = []
        files: list[Path] = []
        for folder, below, names in islice(self._walk(), MOST_FOLDERS):
            if CONFIG in names and self.holds(folder / CONFIG):
                runs.append(Run(folder))
                below[:] = [name for name in below if name != SNAPSHOTS]
            else:
                paths = (folder / name for name in names if name.endswith(".safetensors"))
                files += filter(self.holds, paths)
        return runs, files

    def _walk(self) -> Iterator[tuple[Path, list[str], list[str]]]:
        def shown(names: list[str]) -> list[str]:
            return sorted(name for name in names if name.isprintable() and not name.startswith("."))

        for top, below, names in os.walk(self.root):  # It follows no links.
            below[:] = shown(below) if len(Path(top).relative_to(self.root).parts) < DEEPEST else []
            yield Path(top), below, shown(names)
