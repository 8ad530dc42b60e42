"""From what the user gave to a method's full, checked settings."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from pydantic import ValidationError

from sparring.errors import UserError, in_plain_words, unknown
from sparring.methods import METHODS, method_named
from sparring.methods.own import settings_of
from sparring.methods.settings import Group, OwnClasses, Settings
from sparring.rules.contract import Game
from sparring.training.own_classes import disarmed, resolved

DEFAULT_MINUTES = 5.0
BUDGETS = ("minutes", "steps", "total_games")
FIXED_FOR_A_RUN = {"net", "layers", "baseline", "opponent", "pool_size"}  # They shape what it stores.
FOR_BUILT_IN_NETS = ("layers", "dropout", "dropout_in_sampling")
HEAD_START = {"start_from", "records", "positions"}


def setting_name(key: str) -> str:
    return key.strip().replace("-", "_").lower()


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """`above` wins wherever it is not None. It also displaces the settings below that it would contradict."""
    above = {setting_name(key): value for key, value in above.items() if value is not None}
    displaced = set(BUDGETS) if above.keys() & set(BUDGETS) else set()
    if above.get("net", below.get("net")) != below.get("net"):
        displaced.add("layers")
    if above.keys() & {"entropy_bonus", "alpha"} and below.get("entropy_control") == "target":
        displaced.add("entropy_control")
    return {key: value for key, value in below.items() if key not in displaced} | above


def from_file(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as a file holds them, ready to be overlaid."""
    return disarmed(overlaid({}, stored))


def settings_for(game: Game, given: Mapping[str, Any]) -> Settings:
    """The method's defaults, under the game's, under those of a user's subclass, under what was given.

    `net` and `method` may be the user's classes, or their files, which are then run.
    """
    return _checked(game, *resolved(given, {}))


def _method_in(game: Game, given: Mapping[str, Any], own: OwnClasses) -> str:
    method = str(given.get("method", "barrier" if game.hidden else "lookahead"))
    return method if own.method else method.lower()


def _checked(game: Game, given: Mapping[str, Any], own: OwnClasses) -> Settings:
    method = _method_in(game, given, own)
    kind, own_defaults = settings_of(own.method) if own.method else (method_named(method).settings_type, {})
    for key in sorted(given.keys() - kind.model_fields.keys()):
        if owners := [name for name in METHODS if key in method_named(name).settings_type.model_fields]:
            raise UserError(f"{key} is not a setting of {method}, but of {', '.join(owners)}.")
        raise unknown("setting", key, kind.model_fields)
    defaults = {"minutes": DEFAULT_MINUTES, "net": kind.model_fields["net"].default}
    defaults |= game.training_defaults.get(own.based_on or method, {})
    values = overlaid(overlaid(defaults, own_defaults), given)
    try:
        settings = kind.model_validate(values | {"game": game.name, "method": method})
    except ValidationError as error:
        raise UserError(f"Bad setting: {in_plain_words(error)}.") from error
    _check_machine(settings)
    if own.net and (unused := [name for name in FOR_BUILT_IN_NETS if getattr(settings, name)]):
        advice = f"Leave it out, and write the layers and any nn.Dropout in {own.net.__name__} itself."
        raise UserError(f"{unused[0]} is a setting of the built-in networks. {advice}")
    settings = settings.with_own(own._replace(defaults=tuple(own_defaults)))
    return settings.model_copy(update={"layers": settings.widths})


def resumed_settings(
    game: Game, header: Mapping[str, Any], config: Mapping[str, Any], changes: Mapping[str, Any]
) -> Settings:
    """Those of the last save, under what config.toml says now, under the changes given."""
    saved = header.get("settings") or header["fixed"]
    if "settings" not in header and not {*saved, "learning_rate"} <= config.keys():
        raise UserError(
            "This run's config.toml has lost some of its settings, and its last save does not hold them."
        )
    changes = overlaid({}, changes)
    given, own = resolved(overlaid(overlaid(from_file(saved), from_file(config)), changes), saved)
    _refuse_change("method", saved, _method_in(game, given, own))  # First, since it decides the other names.
    settings = _checked(game, given | {"head_start": saved.get("head_start")}, own)
    fixed = FIXED_FOR_A_RUN & (own.method or method_named(settings.method)).settings_type.model_fields.keys()
    for name, value in sorted(settings.model_dump(mode="json", include=fixed).items(), reverse=True):
        _refuse_change(name, saved, value)
    for name, value in settings.model_dump(mode="json", include=HEAD_START).items():
        if value != saved.get(name):
            raise UserError(f"A run's {name} is set when it begins. Start a new one with `sparring train`.")
    if "minutes" in changes and settings.minutes:
        return settings.model_copy(update={"minutes": settings.minutes + header["counts"]["seconds"] / 60})
    return settings


def _refuse_change(name: str, saved: Mapping[str, Any], value: object) -> None:
    if value != saved[name]:
        raise UserError(
            f"This run's {name} is {saved[name]}, and cannot change. Start a new one with `sparring train`."
        )


def described(settings: Settings) -> dict[str, dict[str, Any]]:
    """Each setting's value and meaning. A method that only changes a default inherits the meaning."""
    kinds = [kind for kind in type(settings).__mro__ if issubclass(kind, Group)]
    fields = [item for kind in reversed(kinds) for item in kind.model_fields.items()]
    meanings = {name: " ".join(field.description.split()) for name, field in fields if field.description}
    values = settings.model_dump(mode="json")
    return {name: {"default": values[name], "meaning": meaning} for name, meaning in meanings.items()}


def _check_machine(settings: Settings) -> None:
    if settings.tensorboard and not find_spec("tensorboard"):
        raise UserError("The tensorboard setting needs the tensorboard package: pip install tensorboard")
    if settings.device != "cpu":
        from sparring.nets.torch_devices import check_device

        check_device(settings.device)
