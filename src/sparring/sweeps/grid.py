"""From the values to vary to every combination of them, each checked before any run starts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from sparring.errors import UserError
from sparring.methods.settings import Settings
from sparring.rules.contract import Game
from sparring.sweeps.sources import source_of
from sparring.tasks import Progress
from sparring.training.api import check_start
from sparring.training.config import overlaid, setting_name
from sparring.training.head_start import new_settings
from sparring.training.sizing import fitted

MOST_VARIANTS = 200
NOT_VARIED = {
    "seed": "Use --seeds N for N seeds of each variant.",
    "game": "A sweep has one game.",
    "head_start": "It is no choice.",
}
VALUE = r"\s*(?:\[([^][]*)\]|\(([^()]*)\)|([^][(,][^,]*))\s*(?:,|\Z)"


@dataclass(frozen=True)
class Point:
    """One combination of the values."""

    given: dict[str, Any]
    """All that `train` is told."""
    settings: Settings
    varied: dict[str, Any]
    shared: dict[str, Any]
    """Like `varied`, in the one form that 1e-3 and "0.001" both have."""
    sources: dict[str, str]
    """A digest of each file and class that its settings name."""

    @property
    def label(self) -> str:
        return label_of(self.varied)


def split_values(text: str) -> list[str | None]:
    """`A,B,C`. Brackets keep the commas inside them, as in `[128,64],[64]`. `default` stands for None."""
    values, rest = [], text.strip()
    while found := re.match(VALUE, rest):
        values.append("".join(found.groups("")).strip())
        rest = rest[found.end() :]
    if rest or not all(values):
        raise UserError(f"Cannot read the values {text!r}. Write them as A,B,C, or as [128,64],[64].")
    return [None if value.lower() == "default" else value for value in values]


def grid(
    game: Game, vary: Mapping[str, Any], shared: Mapping[str, Any], below: Mapping[str, Any]
) -> list[Point]:
    """`shared` are the flags, and `below` the settings of a config file, which flags and values override."""
    values = {setting_name(str(key)): _listed(str(key), each) for key, each in vary.items()}
    if not values:
        raise UserError("Say what to vary, as in --vary learning_rate=0.001,0.003.")
    if len(values) < len(vary):
        raise UserError("A setting is varied twice. Give all of its values at once, as A,B,C.")
    for key in values:
        if key in NOT_VARIED:
            raise UserError(f"{key} cannot be varied. {NOT_VARIED[key]}")
        if key in shared:
            raise UserError(f"{key} is both varied and given one value. Leave out one of the two.")
    if (count := prod(map(len, values.values()))) > MOST_VARIANTS:
        raise UserError(f"That is {count:,} combinations of values, and the most is {MOST_VARIANTS}.")
    points: list[Point] = []
    for combination in product(*values.values()):
        chosen = dict(zip(values, combination, strict=True))
        try:
            point = _point(game, overlaid(below, {**shared, **chosen}), chosen)
        except UserError as error:
            raise UserError(f"With {label_of(chosen)}: {error}") from None
        if any(point.varied == earlier.varied for earlier in points):
            raise UserError(f"{point.label} is given twice.")
        points.append(point)
    return points


def check_starts(game: Game, points: Sequence[Point], progress: Progress | None) -> None:
    """The slower checks, which build each variant's network and open its files."""
    for number, point in enumerate(points):
        if progress:
            progress("Checking the settings", number / len(points))
        try:
            check_start(game, point.given)
        except UserError as error:
            raise UserError(f"With {point.label}: {error}") from None


def label_of(values: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={shown(value)}" for key, value in values.items())


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(shown, value))}]"
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).lower()
    return "default" if value is None else getattr(value, "__name__", str(value))


def _listed(key: str, values: Any) -> list[Any]:
    if isinstance(values, str):
        values = split_values(values)
        if setting_name(key) == "records":  # Its one value may be several files.
            values = [text and split_values(text) for text in values]
    if not isinstance(values, Iterable) or not (listed := list(values)):
        raise UserError(f"Give {key} one or more values to try, as in {key}=A,B,C or {{{key!r}: [A, B, C]}}.")
    return listed


def _point(game: Game, given: dict[str, Any], varied: Mapping[str, Any]) -> Point:
    settings = fitted(new_settings(game, given)[0], game, given)
    checked, sources = settings.model_dump(mode="json"), dict[str, str]()
    for key, value in given.items():
        if isinstance(checked[key], str) and (source := source_of(value)):
            checked[key], sources[source[0]] = source
    sources.update(filter(None, map(source_of, settings.records or ())))
    if unknown := varied.keys() - checked.keys():  # It was given only as `default`.
        raise UserError(f"{unknown.pop()} is not a setting of {checked['method']}.")
    shared = {key: checked[key] for key in given if key not in varied and key not in NOT_VARIED}
    return Point(given, settings, {key: checked[key] for key in varied}, shared, sources)
