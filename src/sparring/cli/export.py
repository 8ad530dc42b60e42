"""`sparring export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import GameOption, JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar

ADVICE = {
    "compact": "Name it wherever a player is asked for.",
    "onnx": "Its metadata describes the input and the outputs.",
    "kaggle": "Submit it to ConnectX as it is.",
    "html": "Open it in a browser, or send it to a friend.",
}


def export(
    player: Annotated[str, Parameter(help="A run folder, an agent file, or pretrained.")],
    *,
    format: Annotated[
        str,
        Parameter(
            help="compact (an agent file of at most 3 MB) or onnx; for Connect 4, "
            "also kaggle (ConnectX) or html (a page to play)."
        ),
    ],
    out: Annotated[Path, Parameter(help="The file to write.")],
    game: GameOption = None,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Write an agent as one small file, or as one that runs without sparring."""
    from rich.filesize import decimal

    with progress_bar("Exporting"), outliving_the_terminal():
        from sparring.export.formats import export_agent

        result = export_agent(player, format, out, game, net=net)
    if json:
        return print_json(result)
    console().print(f"Wrote {result.path} ({decimal(result.bytes)}). {ADVICE[result.format]}")
