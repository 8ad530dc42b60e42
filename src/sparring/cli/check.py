"""`sparring check`."""

from pathlib import Path
from typing import TYPE_CHECKING

from sparring.cli.output import JsonFlag, print_json
from sparring.cli.progress import progress_bar

if TYPE_CHECKING:
    from sparring.checker.check import CheckReport

SLOW_MICROSECONDS = 0.3  # In a quicker rule, what allocates is not worth showing.


def check(game: str, *, json: JsonFlag = False) -> int:
    """Test a game's rules for faults that would spoil training, and find their slow lines.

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
    if not json:
        _print_speed(report)
    return 0 if report.ok else 2


def _print_speed(report: "CheckReport") -> None:
    if report.speeds:
        print("\nMicroseconds a call:")
    for rule in report.speeds:
        print(f"  {rule.name:<10}{rule.microseconds:>10,.3f}{'' if rule.compiled else '  as plain Python'}")
    slow = [rule for rule in report.speeds if rule.microseconds >= SLOW_MICROSECONDS]
    if lines := {line for rule in slow for line in rule.allocations}:
        print("\nThese lines make a list or an array each time. Loops over the state itself are faster.")
    for line in sorted(lines, key=lambda line: (line.file, line.line)):
        print(f"  {Path(line.file).name}, line {line.line}: {line.source}")
    if report.blockers:
        print("\nThese lines do not compile, so the rules that reach them run as plain Python.")
    for blocker in report.blockers:
        place = f"{Path(blocker.file).name}, line {blocker.line} ({', '.join(blocker.rules)})"
        print(f"\n{place}: {blocker.problem}\n    {blocker.source}\n  {blocker.advice}")
