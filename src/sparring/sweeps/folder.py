"""A sweep's folder: a run folder for each variant and seed, the plan, and what came of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from sparring.charts.page import REPORT, check_report_path
from sparring.errors import UserError
from sparring.files import names_in, write_atomically
from sparring.games import BUILT_IN
from sparring.rules.contract import Game
from sparring.rules.fingerprint import Fingerprint, fingerprint, what_changed
from sparring.sweeps.grid import Point, label_of, shown
from sparring.sweeps.runner import run_folder
from sparring.sweeps.statistics import Rated
from sparring.training.run import LOCK

PLAN, OUTCOME = "sweep.json", "outcome.json"
LONGEST_NAME = 60  # Windows allows a path 260 characters in all.


class Planned(BaseModel):
    label: str
    values: dict[str, Any]
    seeds: list[int] = []
    sources: dict[str, str] = {}


class Plan(BaseModel):
    """All that was ever asked of the sweep. It only describes: each command gives the settings again."""

    game: str
    rules: Fingerprint | None = None
    shared: dict[str, Any]
    variants: dict[Annotated[str, Field(pattern=r"^\w[\w.=+-]*$")], Planned] = {}

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / PLAN).read_bytes())
        except ValidationError:
            raise UserError(
                f"{folder / PLAN} is damaged. The runs beside it still open one by one."
            ) from None

    def runs(self, folder: Path, variant: str) -> list[Path]:
        return [run_folder(folder, variant, seed) for seed in self.variants[variant].seeds]

    def name_for(self, point: Point) -> str:
        """That of the variant with these values, or else a new one that any file system takes."""
        for name, planned in self.variants.items():
            if planned.values == point.varied:
                return name
        stem = slug(
            "+".join(f"{key}={Path(shown(value)).name.strip('[]')}" for key, value in point.varied.items())
        )
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if name not in self.variants)


class Outcome(BaseModel):
    """By the names of the runs' folders. The command that made the folder can always work it out again."""

    failures: dict[str, str] = {}
    ratings: dict[str, Rated] = {}
    rated_at: dict[str, float] = {}
    """The steps that each run had in the tournament."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / OUTCOME).read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()

    def write(self, folder: Path) -> None:
        write_atomically(folder / OUTCOME, self.model_dump_json(indent=1) + "\n")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_.=+]+", "-", text.lower())[:LONGEST_NAME].strip("-.")


@contextmanager
def claimed(folder: Path, kind: str) -> Iterator[None]:
    """Hold a folder that is empty, or that has a `kind` in it: a sweep or a study."""
    held = names_in(folder) - {LOCK} if folder.is_dir() else set()
    if folder.is_file() or (held and f"{kind}.json" not in held):
        raise UserError(f"{folder} exists, and is neither empty nor a {kind}. Choose another --out.")
    check_report_path(folder / REPORT)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout:
        raise UserError(f"Another process is running a {kind} in {folder}.") from None
    with lock:
        yield


def add_to_plan(folder: Path, game: Game, points: Sequence[Point], seeds: range) -> dict[str, Point]:
    """Name the points, and record them. Refuses those that could not be compared with the runs so far."""
    shared = {key: value for point in points for key, value in point.shared.items()}
    plan = Plan.read(folder) if (folder / PLAN).exists() else Plan(game=game.name, shared=shared)
    if difference := _difference(plan, game, shared, points[0]) or _edit(plan, folder, game, points):
        raise UserError(f"The sweep in {folder} {difference}. Choose another --out for a new sweep.")
    plan.rules = None if game.name.partition(":")[0] in BUILT_IN else fingerprint(game)
    named = {}
    for point in points:
        named[name := plan.name_for(point)] = point
        planned = plan.variants.setdefault(name, Planned(label=point.label, values=point.varied))
        planned.seeds, planned.sources = sorted({*planned.seeds, *seeds}), point.sources
    write_atomically(folder / PLAN, plan.model_dump_json(indent=1) + "\n")
    return named


def _difference(plan: Plan, game: Game, shared: dict[str, Any], point: Point) -> str | None:
    if plan.game != game.name:
        return f"plays {plan.game}, not {game.name}"
    for planned in plan.variants.values():
        if planned.values.keys() != point.varied.keys():
            return f"varies {' and '.join(planned.values)}, not {' and '.join(point.varied)}"
    if keys := [key for key in plan.shared | shared if plan.shared.get(key) != shared.get(key)]:
        old, new = (label_of({key: settings.get(key) for key in keys}) for settings in (plan.shared, shared))
        return f"has {old}, not {new}"
    return None


def _edit(plan: Plan, folder: Path, game: Game, points: Sequence[Point]) -> str | None:
    """Code may be mended while all the runs that used it have failed."""
    failed = Outcome.read(folder).failures
    sources = {source: digest for point in points for source, digest in point.sources.items()}
    trained = [
        planned
        for name, planned in plan.variants.items()
        if any(run.exists() and run.name not in failed for run in plan.runs(folder, name))
    ]
    for source, digest in (item for planned in trained for item in planned.sources.items()):
        if sources.get(source, digest) != digest:
            return f"has runs from before {source} was changed"
    if change := trained and plan.rules and what_changed(plan.rules, game):
        return f"has runs from before the game was edited: {change}"
    return None
