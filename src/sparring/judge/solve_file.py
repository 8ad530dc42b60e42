"""The exact values of a file of positions."""

from dataclasses import dataclass

from sparring.files import PathName
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.judge.solve import SECONDS, solve
from sparring.public import public
from sparring.records.positions import UNKNOWN, read_positions
from sparring.search.scores import VERDICTS
from sparring.tasks import Progress


@dataclass(frozen=True)
class SolvedLine:
    line: int
    position: str
    mover: str
    value: str
    """`win`, `draw` or `loss` for the mover, or `unknown`."""
    moves: dict[str, str]
    """Each legal move's value, in the same words."""
    source: str
    """`file` or `solver`."""
    value_in_file: str | None


@dataclass(frozen=True)
class SolvedFile:
    game: str
    positions: list[SolvedLine]


@public
def solve_file(
    game: GameLike,
    path: PathName,
    seconds: float = SECONDS,
    progress: Progress | None = None,
    *,
    afresh: bool = False,
) -> SolvedFile:
    """Solve each position in a file, allowing about `seconds` for each.

    Values that the file gives are used as they are. With `afresh` those are solved too, which checks the
    file.
    """
    rules = find_game(game)
    read, lines = read_positions(path, rules), []
    for row, text in enumerate(read.texts):

        def show(_: str, done: float, row: int = row) -> None:
            if progress:
                progress(f"Solving line {read.lines[row]}", (row + done) / len(read.texts))

        show("", 0)
        position, given = rules.position(text), VERDICTS.get(int(read.values[row]))
        if given and not afresh:
            value, source = given, "file"
            moves = {
                name: VERDICTS.get(int(read.action_values[row, first]) if not rest else UNKNOWN, "unknown")
                for name, ((first, *rest), _) in position.options().items()
            }
        else:
            solved = solve(rules, position, seconds, show)
            value, source = solved.value, "solver"
            moves = {name: verdict.value for name, verdict in solved.moves.items()}
        mover = rules.sides[position.mover]
        lines.append(SolvedLine(read.lines[row], position.text, mover, value, moves, source, given))
    return SolvedFile(rules.name, lines)
