"""`sparring train`, `resume` and `settings`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sparring.cli.judging import GameName
from sparring.cli.output import GameOption, JsonFlag, console, print_json
from sparring.errors import UserError
from sparring.shells import quoted

if TYPE_CHECKING:
    from sparring.training.loop import Status

OtherSetting = Annotated[
    str, Parameter(help="Any other setting, such as --learning-rate 0.002. See `sparring settings`.")
]

Records = Annotated[
    list[Path] | None,
    Parameter(help="Learn first from these files of games.", consume_multiple=True, negative=()),
]


def train(
    game: GameName,
    *,
    method: Annotated[
        str | None,
        Parameter(
            help="How to learn: lookahead (default), barrier (default in a hidden game), reinforce, a2c, "
            "ppo, labels, gumbel, or the .py file of your own method."
        ),
    ] = None,
    net: Annotated[
        str | None,
        Parameter(help="The network: pattern (default), mlp, resnet, or the .py file of your own."),
    ] = None,
    minutes: Annotated[float | None, Parameter(help="How long to train; 5 by default.")] = None,
    steps: Annotated[
        int | None, Parameter(help="Train for this many steps (actions played) instead.")
    ] = None,
    seed: Annotated[int | None, Parameter(help="The same seed and steps give the same weights.")] = None,
    start_from: Annotated[
        Path | None,
        Parameter(help="Start with this agent's weights: a run, an agent file, a snapshot or pretrained."),
    ] = None,
    records: Records = None,
    positions: Annotated[
        Path | None, Parameter(help="Start the training games from the positions in this file.")
    ] = None,
    config: Annotated[
        Path | None,
        Parameter(help="A TOML file of settings, such as another run's config.toml. Flags override it."),
    ] = None,
    out: Annotated[
        Path | None, Parameter(help="A new folder for the run; by default runs/GAME-METHOD.")
    ] = None,
    json: JsonFlag = False,
    **setting: OtherSetting,
) -> int:
    """Train an agent by self-play."""
    from sparring.training import api

    chosen: dict[str, Any] = {"method": method, "net": net, "minutes": minutes, "steps": steps, "seed": seed}
    files: dict[str, Any] = {"start_from": start_from, "records": records, "positions": positions}
    return _watch(
        partial(api.train, game, out=out, config=config, **chosen, **files, **other_settings(setting)),
        {"game": game, "records": records, **chosen},
        json,
    )


def resume(
    folder: Annotated[Path, Parameter(help="The run's folder.")],
    *,
    minutes: Annotated[
        float | None,
        Parameter(help="Train for this many more minutes. By default, the run finishes its own budget."),
    ] = None,
    steps: Annotated[int | None, Parameter(help="Train until the run has this many steps in all.")] = None,
    game: GameOption = None,
    net: Annotated[
        str | None, Parameter(help="The .py file of your own network, if the run has one.")
    ] = None,
    method: Annotated[
        str | None, Parameter(help="The .py file of your own method, if the run has one.")
    ] = None,
    json: JsonFlag = False,
    **setting: OtherSetting,
) -> int:
    """Continue a run from its last save."""
    from sparring.training import api

    own: dict[str, Any] = {"game": game, "net": net, "method": method}
    return _watch(
        partial(api.resume, folder, minutes=minutes, steps=steps, **own, **other_settings(setting)), own, json
    )


def settings(
    method: Annotated[
        str | None,
        Parameter(help="A method's name, as in train, or its .py file. By default, the game's own."),
    ] = None,
    *,
    game: Annotated[str, Parameter(help="Show the defaults for this game.")] = "connect4",
    json: JsonFlag = False,
) -> None:
    """List a method's settings, with their defaults."""
    from rich.table import Table

    from sparring.games import game as find_game
    from sparring.training.config import described, settings_for
    from sparring.training.sizing import fitted

    rules = find_game(game)
    rows = described(fitted(settings_for(rules, {"method": method} if method else {}), rules, ()))
    if json:
        return print_json(rows)
    table = Table("flag", "default", "meaning", box=None)
    for name, row in rows.items():
        default = "" if row["default"] is None else str(row["default"])
        table.add_row("--" + name.replace("_", "-"), default, row["meaning"])
    console().print(table, soft_wrap=False)


def other_settings(setting: dict[str, str]) -> dict[str, Any]:
    if "progress" in setting:  # The library's own keyword.
        raise UserError("Unknown setting 'progress'.")
    return setting


def _watch(run: Callable[..., "Status"], given: dict[str, Any], json: bool) -> int:
    from sparring.cli.dashboard import Dashboard, closing_words
    from sparring.ranks import Ranks
    from sparring.user_files import names_python_file

    dashboard = Dashboard(console(stderr=json), has_records=bool(given.get("records")))
    files = {key: f" --{key} {quoted(value)}" for key, value in given.items() if names_python_file(value)}
    try:
        with dashboard:
            status = run(progress=dashboard.show)
    except KeyboardInterrupt:
        if dashboard.last:
            folder = quoted(dashboard.last.folder)
            console(stderr=True).print(
                f"Stopped. Go on from the last save with: sparring resume {folder}{''.join(files.values())}"
            )
        return 130
    if not Ranks().leads:
        return 0
    if json:
        print_json(status)
    else:
        console().print(closing_words(status, files, trained=dashboard.last is not None))
    return 0
