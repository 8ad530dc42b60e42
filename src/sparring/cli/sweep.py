"""`sparring sweep`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.judging import GameName, print_table
from sparring.cli.output import JsonFlag, console, print_json
from sparring.cli.progress import progress_bar
from sparring.cli.train import Records, other_settings
from sparring.errors import UserError

if TYPE_CHECKING:
    from sparring.sweeps.results import Sweep
    from sparring.sweeps.trials import Measure

VARY = (
    "A setting and the values to try, such as learning_rate=0.001,0.003. Put a value that has commas in "
    'brackets: "layers=[128,64],[64]". Give --vary again for another setting, to try every combination.'
)
SHARED = "Any flag of train, for all the runs, such as --minutes 1 or --method ppo. See `sparring settings`."


def sweep(
    game: GameName,
    *,
    vary: Annotated[list[str] | None, Parameter(help=VARY, json_list=False)] = None,
    seeds: Annotated[int, Parameter(help="How many runs of each combination, each with another seed.")] = 3,
    records: Records = None,
    config: Annotated[Path | None, Parameter(help="A TOML file of settings. Flags override it.")] = None,
    out: Annotated[
        Path | None, Parameter(help="The sweep's folder; by default runs/sweep-GAME-SETTING.")
    ] = None,
    json: JsonFlag = False,
    **setting: Annotated[str, Parameter(help=SHARED)],
) -> int:
    """Train with several values of any settings, on all cores, and rank them."""
    values = {key: text for key, _, text in (each.partition("=") for each in vary or ())}
    if len(values) < len(vary or ()):
        raise UserError("A setting is varied twice. Give all of its values at once, as A,B,C.")
    try:
        with progress_bar("Checking the settings") as progress:
            from sparring.sweeps import api
            from sparring.sweeps.trials import USUAL_COLUMNS

            shared = other_settings(setting) | {"records": records}
            result = api.sweep(game, values, seeds=seeds, out=out, config=config, progress=progress, **shared)
    except KeyboardInterrupt:
        console(stderr=True).print("Stopped. The same command picks the sweep up from here.")
        return 130
    if json:
        print_json(result)
    else:
        print_ranking(result, USUAL_COLUMNS)
        console().print(f"\nThe report is {result.report}.")
    return 0


def print_ranking(result: "Sweep", columns: Sequence["Measure"]) -> None:
    from sparring.sweeps.table import in_words

    cells = in_words(result.table, columns)
    print_table(list(cells), zip(*cells.values(), strict=True), words=list(cells).index("variant") + 1)
    console().print(f"\n{result.rated_by} Each figure is the mean over the seeds.")
    for warning in result.warnings:
        console().print(f"Warning: {warning}", style="yellow")
