"""`sparring solve`."""

from typing import Annotated

from cyclopts import Parameter

from sparring.cli.board import board_text
from sparring.cli.judging import GameName, counted, print_table, progress_bar, verdict_text
from sparring.cli.output import JsonFlag, console, print_json


def solve(
    game: GameName,
    position: Annotated[str, Parameter(help="The moves so far, or a FEN. By default, the start.")] = "",
    /,
    *,
    seconds: Annotated[
        float, Parameter(name=["--seconds", "--time-limit"], help="Then the answer is unknown.")
    ] = 60,
    json: JsonFlag = False,
) -> None:
    """Find the exact value of a position and its moves."""
    from sparring.games import game as find_game
    from sparring.judge.solve import solve

    root = find_game(game).position(position)
    with progress_bar() as progress:
        result = solve(root.game, root, seconds, progress)
    if json:
        return print_json(result)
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
