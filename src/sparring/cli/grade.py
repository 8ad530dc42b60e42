"""`sparring grade`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.judging import PlayerName, Seed, print_table, shown
from sparring.cli.output import GameOption, JsonFlag, NetOption, console, print_json
from sparring.cli.progress import progress_bar

if TYPE_CHECKING:
    from sparring.judge.exploitability import Exploitability


def grade(
    player: PlayerName,
    /,
    *files: Annotated[
        Path, Parameter(help="Files of positions, or folders of them. By default, the game's own exam.")
    ],
    game: GameOption = None,
    seconds: Annotated[
        float, Parameter(help="Time for the solver on each position with no given value.")
    ] = 30,
    seed: Seed = 0,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Count how often a player's move throws away a win or a draw, or some of its expected score.

    In a small hidden game, work out its exploitability: what one who knew its policy could gain.
    """
    with progress_bar("Preparing the positions") as progress:
        from sparring.judge.exploitability import Exploitability
        from sparring.judge.grade import grade

        result = grade(player, files, game, seconds=seconds, seed=seed, net=net, progress=progress)
    if json:
        return print_json(result)
    if isinstance(result, Exploitability):
        return _print_exploitability(result)
    rows, is_expected = [], result.files[0].wins_to_draws is None
    for part in result.files:
        for heading in part.headings:
            console(stderr=True).print(f"{part.name}: skipped the heading {heading!r}.")
        counts = part.positions, part.wins_to_draws, part.wins_to_losses, part.draws_to_losses
        loss = f"{part.mean_loss:.4g}" if is_expected else ""
        rows.append([part.name, *(shown(count, ",") for count in counts), f"{part.mistake_rate:.1%}", loss])
    kinds = "win to draw", "win to loss", "draw to loss"
    print_table(["exam", "positions", *kinds, "mistakes", "score lost a move"], rows)
    lost = f", and loses {result.mean_loss:.4g} of expected score a move" if is_expected else ""
    over = f", as the mean of {len(rows)} files" if len(rows) > 1 else ""
    console().print(
        f"\n{result.player} makes {result.mean_mistake_rate:.2%} mistakes at {result.game}{lost}{over}."
    )


def _print_exploitability(result: "Exploitability") -> None:
    rows = [
        [str(seat), *(f"{score:z.4f}" for score in (value, best, best - value))]
        for seat, (value, best) in enumerate(zip(result.values, result.best_response_values, strict=True), 1)
    ]
    print_table(["seat", "expected score", "with a best response", "gain"], rows)
    console().print(
        f"\n{result.player} has an exploitability of {result.exploitability:.4f} at {result.game}: "
        "the mean gain of a seat that knows its policy."
    )
