"""`sparring tournament`."""

from typing import Annotated

from cyclopts import Parameter

from sparring.cli.judging import (
    GameName,
    OpeningMoves,
    SampleFlag,
    Seed,
    in_points,
    print_forfeits,
    print_table,
    shown,
)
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
    first, ratings = result.matches[0], result.ratings
    order = sorted(
        range(len(ratings)), key=lambda i: -(ratings[i].mean_score if first.has_scores else ratings[i].elo)
    )
    table, form = (result.mean_scores, "z.3g") if first.has_scores else (result.cross_table, ".0%")
    means = in_points([(rating.mean_score, rating.mean_score_interval) for rating in ratings])
    opponents, rows = [] if first.apart else order, []
    for rank, index in enumerate(order, 1):
        rating = ratings[index]
        low, high = rating.interval
        mean = means[index] if first.has_scores else ("", "")
        score = "" if first.apart else f"{rating.score:.1%}"
        against = (shown(table[index][other], form) or "-" for other in opponents)
        elo = f"{rating.elo:+.0f}", f"{low:+.0f} to {high:+.0f}"
        rows.append([str(rank), rating.player, *mean, *elo, score, *against])
    headings = ["", "player", "mean score", "95% interval", "Elo", "95% interval", "score"]
    print_table([*headings, *(f"v {rank + 1}" for rank in range(len(opponents)))], rows, words=2)
    if first.apart:
        played = f"Each played the same {games} deals."
    elif len(first.by_seat) > 2:
        played = (
            f"Each had one seat for {games} games against each other player, who had the rest. "
            f"An even score is {first.even_score:.1%}."
        )
    else:
        played = f"{games} games for each pair."
    console().print(f"\n{played} The ratings average 0.")
    print_forfeits(forfeit for played in result.matches for forfeit in played.forfeits)
    if result.saved_to:
        console().print(f"They are in {result.saved_to}, which `sparring report` charts.")
