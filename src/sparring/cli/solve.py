"""`sparring solve`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.board import board_text
from sparring.cli.judging import GameName, counted, print_table, verdict_text
from sparring.cli.output import JsonFlag, console, print_json
from sparring.cli.progress import progress_bar

if TYPE_CHECKING:
    from sparring.judge.solve_file import SolvedFile


def solve(
    game: GameName,
    position: Annotated[
        str,
        Parameter(
            help="The moves so far, a board, or a file of positions. By default, the start.",
            allow_leading_hyphen=True,
        ),
    ] = "",
    /,
    *,
    seconds: Annotated[
        float, Parameter(name=["--seconds", "--time-limit"], help="Give up after this many seconds.")
    ] = 60,
    afresh: Annotated[bool, Parameter(help="Also solve the positions whose values a file gives.")] = False,
    json: JsonFlag = False,
) -> None:
    """Find who wins a position, and each of its moves, under perfect play."""
    with progress_bar("Solving") as progress:
        from sparring.games import game as find_game
        from sparring.judge.analyse import names_a_file
        from sparring.judge.solve import Solved, solve
        from sparring.judge.solve_file import SolvedFile, solve_file

        result: Solved | SolvedFile
        if names_a_file(position):
            result = solve_file(game, position, seconds, progress, afresh=afresh)
        else:
            root = find_game(game).position(position)
            result = solve(root.game, root, seconds, progress)
    if json:
        return print_json(result)
    if isinstance(result, SolvedFile):
        return _print_file(result)
    out = console()
    out.print(board_text(root.game.draw(root.state)), end="\n\n")
    if result.value == "unknown":
        return out.print(
            f"The value is unknown: it was not solved within {seconds:g} s. Raise --seconds to go on."
        )
    if result.value == "draw":
        ending = "a draw"
    else:
        ending = f"a win for {root.game.sides[result.result == 'second']}, the {result.result} player"
    if root.result:
        return out.print(f"The game is over: {ending}.")
    length = f", in {counted(result.turns_left, 'turn')} of either side" if result.turns_left else ""
    out.print(f"{result.mover} to move. With best play it is {ending}{length}.\n")
    print_table(
        ["move", f"for {result.mover}", ""],
        (
            [move, verdict_text(found), "best" * (move in result.best_moves)]
            for move, found in result.moves.items()
        ),
        words=3,
    )


def _print_file(solved: "SolvedFile") -> None:
    rows = []
    for found in solved.positions:
        keeping = [move for move, value in found.moves.items() if value == found.value in ("win", "draw")]
        disputed = found.value != "unknown" and found.value_in_file not in (None, found.value)
        remark = f"the file says {found.value_in_file}" if disputed else ""
        rows.append([str(found.line), found.mover, found.value, found.source, " ".join(keeping), remark])
    print_table(["line", "to move", "value", "from", "moves that keep it", ""], rows, words=6)
