"""`sparring match`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.judging import (
    GameName,
    OpeningMoves,
    PlayerName,
    SampleFlag,
    Seed,
    counted,
    print_forfeits,
    print_table,
)
from sparring.cli.output import JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar


def match(
    game: GameName,
    a: PlayerName,
    b: Annotated[str, Parameter(help="The other player.")],
    /,
    *,
    games: Annotated[int, Parameter(help="How many games to play.")] = 100,
    opening_moves: OpeningMoves = None,
    sample: SampleFlag = False,
    seed: Seed = 0,
    a_first: Annotated[bool, Parameter(help="Player A moves first in every game.")] = False,
    save: Annotated[Path | None, Parameter(help="Save the games to this new file, in PDN format.")] = None,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Play games between two players, to see which is stronger."""
    with progress_bar("Choosing openings") as progress, outliving_the_terminal(bool(save)):
        from sparring.judge.match import WinsDrawsLosses, match

        result = match(
            game,
            a,
            b,
            games,
            opening_moves,
            sample,
            seed,
            a_first=a_first,
            save=save,
            net=net,
            progress=progress,
        )
    if json:
        return print_json(result)
    out, (low, high) = console(), result.score_interval
    out.print(f"{result.a} against {result.b} at {result.game}\n")
    total = WinsDrawsLosses(result.wins, result.draws, result.losses)
    parts = {"as first": result.as_first, "as second": result.as_second, "in all": total}
    print_table(
        [result.a, "wins", "draws", "losses"],
        ([name, str(part.wins), str(part.draws), str(part.losses)] for name, part in parts.items()),
    )
    out.print(f"\nScore {result.score:.1%} (95% interval {low:.1%} to {high:.1%}).")
    source = (
        f"{counted(result.openings, 'opening')} of {counted(result.opening_moves, 'move')}"
        if result.opening_moves
        else "the start"
    )
    out.print(f"{result.distinct_games} of {result.games} games were distinct, from {source}.")
    if result.distinct_games < result.games / 2:
        out.print("Repeats add no evidence. For more variety, raise --opening-moves or add --sample.")
    if result.cut_off:
        out.print(f"{result.cut_off} games would not end, and count as draws.")
    print_forfeits(result.forfeits)
    if save:
        out.print(f"The games are in {save}.")
