"""`sparring study`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, console, print_json
from sparring.cli.progress import progress_bar
from sparring.cli.sweep import print_ranking


def study(
    name: Annotated[str, Parameter(help="collapse, exploration or cost.")],
    *,
    out: Annotated[Path | None, Parameter(help="Its folder; by default runs/study-NAME.")] = None,
    seeds: Annotated[int, Parameter(help="Runs of each variant.")] = 3,
    scale: Annotated[float, Parameter(help="Multiplies the length of every run.")] = 1.0,
    json: JsonFlag = False,
) -> int:
    """Run an experiment on all cores, or pick it up where it stopped, and write its report."""
    try:
        with progress_bar("Starting the runs") as progress:
            from sparring.studies import STUDIES, study

            result = study(name, out, seeds=seeds, scale=scale, progress=progress)
    except KeyboardInterrupt:
        console(stderr=True).print("Stopped. The same command picks the study up from here.")
        return 130
    if json:
        print_json(result)
        return 0
    print_ranking(result, STUDIES[result.name].columns)
    for verdict in result.verdicts:
        console().print(f"\n{verdict.outcome.capitalize()}: {verdict.claim}", style="bold")
        console().print(verdict.evidence)
    console().print(f"\nThe report is {result.report}.")
    return 0
