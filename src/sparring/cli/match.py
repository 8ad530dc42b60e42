"""`sparring match`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.judging import (
    GameName,
    OpeningMoves,
    PlayerName,
    SampleFlag,
    Seed,
    counted,
    in_points,
    print_forfeits,
    print_table,
)
from sparring.cli.output import JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar

if TYPE_CHECKING:
    from sparring.judge.match import Match


def match(
    game: GameName,
    a: PlayerName,
    b: Annotated[str, Parameter(help="The other player. With three or more seats, it has all but A's.")],
    /,
    *,
    games: Annotated[int, Parameter(help="How many games to play.")] = 100,
    opening_moves: OpeningMoves = None,
    sample: SampleFlag = False,
    seed: Seed = 0,
    a_first: Annotated[bool, Parameter(help="Player A moves first in every game.")] = False,
    apart: Annotated[
        bool, Parameter(help="Each plays games of its own, on the same deals. For cooperative games.")
    ] = False,
    save: Annotated[Path | None, Parameter(help="Save the games to this new file, in PDN format.")] = None,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Play games between two players, to see which is stronger."""
    with progress_bar("Choosing openings") as progress, outliving_the_terminal(bool(save)):
        from sparring.judge.match import match

        result = match(
            game,
            a,
            b,
            games,
            opening_moves,
            sample,
            seed,
            a_first=a_first,
            apart=apart,
            save=save,
            net=net,
            progress=progress,
        )
    if json:
        return print_json(result)
    out = console()
    out.print(f"{result.a} against {result.b} at {result.game}\n")
    if result.apart:
        _print_mean_scores(result)
        deals = f"{result.wins:,} of {counted(result.games, 'deal')}, and less on {result.losses:,}"
        out.print(f"It scored more on {deals}.")
    else:
        _print_wins(result)
        if result.has_scores:
            out.print()
            _print_mean_scores(result)
    _print_variety(result)
    if result.cut_off:
        counted_as = "get the lowest score" if result.apart else "count as draws"
        out.print(f"{result.cut_off} games would not end, and {counted_as}.")
    print_forfeits(result.forfeits)
    if save:
        out.print(f"The games are in {save}.")


def _print_wins(result: "Match") -> None:
    from sparring.judge.match import WinsDrawsLosses
    from sparring.rules.kinds import ORDINALS

    parts = {f"as {seat}": part for seat, part in zip(ORDINALS, result.by_seat, strict=False)}
    parts["in all"] = WinsDrawsLosses(result.wins, result.draws, result.losses)
    print_table(
        [result.a, "wins", "draws", "losses"],
        ([name, str(part.wins), str(part.draws), str(part.losses)] for name, part in parts.items()),
    )
    low, high = result.score_interval
    console().print(f"\nScore {result.score:.1%} (95% interval {low:.1%} to {high:.1%}).")
    if (others := len(result.by_seat) - 1) > 1:
        console().print(f"An even share is {result.even_score:.1%}: {result.b} has the other {others} seats.")


def _print_mean_scores(result: "Match") -> None:
    a, b = in_points(
        [(result.mean_score, result.mean_score_interval), (result.b_mean_score, result.b_mean_score_interval)]
    )
    print_table(["", "mean score", "95% interval"], [[result.a, *a], [result.b, *b]])
    total = result.mean_score + (len(result.by_seat) - 1) * result.b_mean_score
    if not result.apart and result.lead and abs(total) < 1e-9:
        return  # A gains what B pays, so its mean score says it all.
    if result.apart or result.evidence[:2] != (0.5, 0) or result.a == result.b:
        [(lead, interval)] = in_points([(result.lead, result.lead_interval)], "+")
        console().print(f"\nThe lead of {result.a} is {lead} a game (95% interval {interval}).")
    else:
        console().print("\nThe two were paid alike. If they play on one side, compare them with --apart.")


def _print_variety(result: "Match") -> None:
    out = console()
    if result.repeats_count:
        if result.distinct_games == 1 < result.games:
            out.print("Every game went the same way.")
        return
    source = (
        f"{counted(result.openings, 'opening')} of {counted(result.opening_moves, 'move')}"
        if result.opening_moves
        else "the start"
    )
    out.print(f"{result.distinct_games} of {result.games} games were distinct, from {source}.")
    if result.distinct_games < result.games / 2:
        out.print("Repeats add no evidence. For more variety, raise --opening-moves or add --sample.")
