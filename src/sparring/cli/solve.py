"""`sparring solve`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.board import board_text
from sparring.cli.judging import GameName, counted, print_table, verdict_text
from sparring.cli.output import JsonFlag, console, print_json
from sparring.cli.progress import progress_bar

if TYPE_CHECKING:
    from sparring.judge.solve import Expectation, Expected
    from sparring.judge.solve_file import SolvedFile
    from sparring.rules.position import Position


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
    """Find who wins a position and each of its moves under perfect play, or their expected scores."""
    with progress_bar("Solving") as progress:
        from sparring.games import game as find_game
        from sparring.judge.analyse import names_a_file
        from sparring.judge.solve import Expected, Solved, solve
        from sparring.judge.solve_file import SolvedFile, solve_file

        result: Solved | Expected | SolvedFile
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
    if isinstance(result, Expected):
        return _print_expected(root, result)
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


def _print_expected(root: "Position", found: "Expected") -> None:
    def worth(expected: "Expected | Expectation") -> list[str]:
        wins = [f"{chance:.2%}" for chance in expected.win_chances or ()]
        return [*map(_value_text, expected.scores), *wins]

    sides, chances = root.game.sides, root.chances()
    if root.result:
        paid = ", ".join(f"{score:g} for {side}" for side, score in zip(sides, found.scores, strict=True))
        return console().print(f"The game is over: {paid}.")
    turn = f"Chance moves next, for {found.mover}" if chances else f"{found.mover} to move"
    wins = f", and wins {found.win_chances[root.mover]:.2%} of games" if found.win_chances else ""
    console().print(
        f"{turn}. With best play {found.mover} expects a score of {_value_text(found.value)}{wins}.\n"
    )
    headings = [f"{side} {what}" for what in ("scores", "wins")[: 1 + bool(wins)] for side in sides]
    rows = (
        [move, f"{chances[move]:.2%}" if chances else "", *worth(after), "best" * (move in found.best_moves)]
        for move, after in found.moves.items()
    )
    print_table(["move", "probability", *headings, ""], rows)


def _print_file(solved: "SolvedFile") -> None:
    rows = []
    for found in solved.positions:
        disputed = found.value != "unknown" and found.value_in_file not in (None, found.value)
        remark = f"the file says {found.value_in_file}" if disputed else ""
        value, keeping = _value_text(found.value), " ".join(found.keeping)
        rows.append([str(found.line), found.mover, value, found.source, keeping, remark])
    print_table(["line", "to move", "value", "from", "moves that keep it", ""], rows, words=6)


def _value_text(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:z.4f}"
