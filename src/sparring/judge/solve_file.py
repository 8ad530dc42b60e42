"""The exact values of a file of positions."""

from dataclasses import dataclass

from sparring.files import PathName
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.judge.solve import SECONDS, Expected, solve
from sparring.public import public
from sparring.records.positions import UNKNOWN, read_positions
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.rules.position import Position
from sparring.search.exact.sources import Unsolved
from sparring.search.scores import VERDICTS
from sparring.tasks import Progress

_Found = tuple[str | float, dict[str, str | float], list[str]]  # A line's value, moves and keeping.


@dataclass(frozen=True)
class SolvedLine:
    line: int
    position: str
    mover: str
    value: str | float
    """`win`, `draw` or `loss` for the mover, or an expected score, or `unknown`."""
    moves: dict[str, str | float]
    """Each legal move's value, in the same terms."""
    keeping: list[str]
    """The moves that keep a win, a draw or the expected score."""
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
    file. Expected scores always come from the solver.
    """
    rules = find_game(game)
    refuse_hidden(rules, "The solver")
    read, lines = read_positions(path, rules), []
    for row, text in enumerate(read.texts):

        def show(_: str, done: float, row: int = row) -> None:
            if progress:
                progress(f"Solving line {read.lines[row]}", (row + done) / len(read.texts))

        show("", 0)
        position = rules.position(text)
        given = VERDICTS.get(int(read.values[row])) if kind_of(rules).is_classic else None
        source = "file" if given and not afresh else "solver"
        if given and not afresh:
            moves = {
                name: VERDICTS.get(int(read.action_values[row, first]) if not rest else UNKNOWN, "unknown")
                for name, ((first, *rest), _) in position.options().items()
            }
            found = _with_keeping(given, moves)
        else:
            found = _solved(position, seconds, show)
        lines.append(
            SolvedLine(read.lines[row], position.text, rules.sides[position.mover], *found, source, given)
        )
    return SolvedFile(rules.name, lines)


def _solved(position: Position, seconds: float, progress: Progress) -> _Found:
    try:
        solved = solve(position.game, position, seconds, progress)
    except Unsolved:
        return _with_keeping("unknown", dict.fromkeys(position.legal_moves(), "unknown"))
    if isinstance(solved, Expected):
        return solved.value, {name: found.value for name, found in solved.moves.items()}, solved.best_moves
    return _with_keeping(solved.value, {name: found.value for name, found in solved.moves.items()})


def _with_keeping(value: str, moves: dict[str, str]) -> _Found:
    return value, {**moves}, [move for move, found in moves.items() if found == value in ("win", "draw")]
