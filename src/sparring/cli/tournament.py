"""`sparring tournament`."""

from typing import Annotated

from cyclopts import Parameter

from sparring.cli.judging import GameName, OpeningMoves, SampleFlag, Seed, print_forfeits, print_table, shown
from sparring.cli.output import JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar


def tournament(
    game: GameName,
    /,
    *players: Annotated[str, Parameter(help="Two or more players, or one run, whose snapshots then play.")],
    games: Annotated[int, Parameter(help="How many games each pair of players plays.")] = 100,
    opening_moves: OpeningMoves = None,
    sample: SampleFlag = False,
    seed: Seed = 0,
    snapshots: Annotated[int, Parameter(help="The most snapshots of a run to enter.")] = 12,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Play every player against every other, and give each an Elo rating."""
    # A run's tournament ends by writing its ratings.
    with progress_bar("Loading the players") as progress, outliving_the_terminal(len(players) == 1):
        from sparring.judge.tournament import tournament

        result = tournament(
            game, players, games, opening_moves, sample, seed, snapshots=snapshots, net=net, progress=progress
        )
    if json:
        return print_json(result)
    order = sorted(range(len(result.ratings)), key=lambda index: -result.ratings[index].elo)
    rows = []
    for rank, index in enumerate(order, 1):
        rating = result.ratings[index]
        low, high = rating.interval
        against = (shown(result.cross_table[index][other], ".0%") or "-" for other in order)
        figures = f"{rating.elo:+.0f}", f"{low:+.0f} to {high:+.0f}", f"{rating.score:.1%}"
        rows.append([str(rank), rating.player, *figures, *against])
    print_table(
        ["", "player", "Elo", "95% interval", "score", *(f"v {row[0]}" for row in rows)], rows, words=2
    )
    console().print(f"\n{games} games for each pair. The ratings average 0.")
    print_forfeits(forfeit for played in result.matches for forfeit in played.forfeits)
    if result.saved_to:
        console().print(f"They are in {result.saved_to}, which `sparring report` charts.")
