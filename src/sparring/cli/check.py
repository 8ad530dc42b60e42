"""`sparring check`."""

from sparring.cli.output import JsonFlag, print_json
from sparring.cli.progress import progress_bar


def check(game: str, *, json: JsonFlag = False) -> int:
    """Find faults in a game's rules that would silently spoil training.

    Parameters
    ----------
    game
        A game's name, or its Python file.
    """
    with progress_bar("Checking the rules") as progress:
        from sparring.checker.check import describe
        from sparring.judge.check import check as run_check

        report = run_check(game, progress=progress)
    if json:
        print_json(report)
    elif report.ok:
        reach = f"every position to depth {report.every_line_to} and {report.games:,} random games"
        reach = "every position of the game" if report.every_line_to is None else reach
        print(f"{report.game}: no fault found in {reach}.")
        for note in report.notes:
            print(f"Note: {note}")
    else:
        print(f"{report.game} fails its check.", *map(describe, report.faults), sep="\n\n")
    return 0 if report.ok else 2
