"""`sparring report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar


def report(
    *folders: Annotated[Path, Parameter(help="A run, several runs to compare, or the folder of a sweep.")],
    out: Annotated[
        Path | None,
        Parameter(help="The page. By default report.html, in a lone run's folder or else in this one."),
    ] = None,
    game: Annotated[str | None, Parameter(help="Your own game's .py file, to draw its boards.")] = None,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Write one self-contained HTML page about runs."""
    with progress_bar("Writing the report"), outliving_the_terminal():
        from sparring.reports import report

        path = report(folders, out, game, net=net)
    if json:
        return print_json({"report": path})
    console().print(f"Wrote {path}. Open it in a browser.")
