"""The run folder, for reading. It loads without PyTorch."""

import json
import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from sparring.agents.snapshots import snapshots_in
from sparring.display import ShownInNotebooks
from sparring.errors import UserError
from sparring.files import user_path
from sparring.records.text import read_text

CONFIG, METRICS = "config.toml", "metrics.jsonl"
AGENT, CHECKPOINT = "agent.safetensors", "resume.safetensors"
LOCK = ".lock"
"""Held while a process trains. The browser app takes it for an instant, to see whether one does."""
LARGEST_CONFIG = 2**20

MetricsLine = dict[str, Any]
"""One line of metrics. docs/reference/metrics.md lists the keys."""


def as_of(measured_at: float, steps: float) -> str:
    """Strength is measured only now and then, so a figure from before `steps` says when."""
    return f" (at step {int(measured_at):,})" if measured_at < steps else ""


def latest_numbers(lines: Iterable[MetricsLine]) -> tuple[dict[str, float], dict[str, float]]:
    """The latest value of each metric that is a number, and the steps at which it had that value."""
    latest, measured_at = {}, {}
    for line in lines:
        for key, value in line.items():
            if type(value) is float or (type(value) is int and value.bit_length() < 64):
                latest[key], measured_at[key] = value, line["steps"]
    return latest, measured_at


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, LARGEST_CONFIG))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error


def setting_of(config: dict[str, Any]) -> str:
    """The same for runs that differ only in their seed."""
    # `head_start` tells what came of the settings, and `record_epochs` means nothing without records.
    idle = ["seed", "head_start", *(() if "records" in config else ["record_epochs"])]
    return sha256(repr(sorted((config | dict.fromkeys(idle)).items())).encode()).hexdigest()[:16]


def head_start_in(config: Mapping[str, Any]) -> list[str]:
    """What a run had from an earlier agent, recorded games or chosen positions, in sentences."""
    stored = config.get("head_start")
    return list(map(str, stored)) if isinstance(stored, list) else []


def format_line(line: MetricsLine) -> bytes:
    """Strict JSON: a figure that is not finite is left out."""
    kept = {key: value for key, value in line.items() if not isinstance(value, float) or math.isfinite(value)}
    return json.dumps(kept, allow_nan=False).encode() + b"\n"


def parse_lines(content: bytes) -> list[MetricsLine]:
    """Damaged lines, such as the last after a crash, are passed over."""
    lines = []
    for text in content.splitlines():
        try:
            line = from_json(text, allow_inf_nan=False)
        except ValueError:
            continue
        if isinstance(line, dict) and all(
            type(line.get(key)) in (int, float) for key in ("steps", "games", "seconds")
        ):
            lines.append(line)
    return lines


@dataclass(frozen=True)
class Run(ShownInNotebooks):
    """A run folder, opened for reading. In a notebook it shows as its charts."""

    folder: Path
    """Where the run is."""

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def config(self) -> dict[str, Any]:
        """The run's settings, from its `config.toml`."""
        return read_config(self.folder / CONFIG)

    def metrics(self) -> list[MetricsLine]:
        """A dict for each line of its `metrics.jsonl`, oldest first."""
        path = self.folder / METRICS
        return parse_lines(path.read_bytes()) if path.exists() else []

    def snapshots(self) -> dict[int, Path]:
        """The files of its earlier agents, by their steps, oldest first."""
        return snapshots_in(self.folder)


def open_run(folder: str | PathLike[str]) -> Run:
    """Open a run folder to read its settings, metrics and snapshots. The run may still be training."""
    if not (user_path(folder) / CONFIG).is_file():
        raise UserError(f"{folder} is not a run folder: it has no {CONFIG}.")
    return Run(user_path(folder))
