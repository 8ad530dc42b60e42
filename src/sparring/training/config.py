"""From what the user gave to a method's full, checked settings."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import torch
from pydantic import ValidationError

from sparring.errors import UserError, in_plain_words, unknown
from sparring.methods import METHODS
from sparring.methods.settings import Settings
from sparring.rules.contract import Game

DEFAULT_METHOD, DEFAULT_MINUTES = "lookahead", 5.0
BUDGETS = ("minutes", "steps", "total_games")


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """`above` wins wherever it is not None. It also displaces the settings below that it would contradict."""
    above = {key.replace("-", "_").lower(): value for key, value in above.items() if value is not None}
    displaced = set(BUDGETS) if above.keys() & set(BUDGETS) else set()
    if above.get("net", below.get("net")) != below.get("net"):
        displaced.add("layers")
    if "entropy_bonus" in above and below.get("entropy_control") == "target":
        displaced.add("entropy_control")
    return {key: value for key, value in below.items() if key not in displaced} | above


def method_settings(method: str) -> type[Settings]:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    return METHODS[method].settings_type


def settings_for(game: Game, given: Mapping[str, Any]) -> Settings:
    """The method's defaults, under the game's, under what was given."""
    method = str(given.get("method", DEFAULT_METHOD)).lower()
    kind = method_settings(method)
    for key in sorted(given.keys() - kind.model_fields.keys()):
        if owners := [name for name in METHODS if key in method_settings(name).model_fields]:
            raise UserError(f"{key} is not a setting of {method}, but of {', '.join(owners)}.")
        raise unknown("setting", key, kind.model_fields)
    defaults = {"minutes": DEFAULT_MINUTES, "net": kind.model_fields["net"].default}
    values = overlaid(defaults | dict(game.training_defaults.get(method, {})), given)
    try:
        settings = kind.model_validate(values | {"game": game.name, "method": method})
    except ValidationError as error:
        raise UserError(f"Bad setting: {in_plain_words(error)}.") from error
    _check_machine(settings)
    return settings.model_copy(update={"layers": settings.widths})


def described(settings: Settings) -> dict[str, dict[str, Any]]:
    """Each setting's value and meaning. A method that only changes a default inherits the meaning."""
    kinds = [kind for kind in type(settings).__mro__ if issubclass(kind, Settings)]
    fields = [item for kind in reversed(kinds) for item in kind.model_fields.items()]
    meanings = {name: " ".join(field.description.split()) for name, field in fields if field.description}
    values = settings.model_dump(mode="json")
    return {name: {"default": values[name], "meaning": meaning} for name, meaning in meanings.items()}


def _check_machine(settings: Settings) -> None:
    if settings.tensorboard and not find_spec("tensorboard"):
        raise UserError("The tensorboard setting needs the tensorboard package: pip install tensorboard")
    if settings.device != "cpu" and (torch.device(settings.device).index or 0) >= torch.cuda.device_count():
        found = torch.cuda.device_count()
        raise UserError(
            f"There is no device {settings.device}: PyTorch {torch.__version__} sees {found} GPUs."
        )
