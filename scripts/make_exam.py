"""Write the Connect 4 exam that ships in the package. It needs the `perfect` extra, and about 3 minutes.

    python scripts/make_exam.py FOLDER_OF_PONS_FILES

Positions come from seeded play on the rules alone. They fill six groups of 1,000, by the moves made and by
the moves left under perfect play, so that neither quick tactics nor long plans dominate. Those that are in
Pascal Pons' test sets, either way round, are left out, so that tuning on the exam tells nothing of that test.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import sparring
from sparring.files import write_atomically
from sparring.games.connect4.solver import bitbully_solver
from sparring.records.positions import read_positions
from sparring.rules.batch import after_actions, starts, step, view

EXAM = Path(__file__).parents[1] / "src/sparring/games/exams/connect4.txt"
GROUP_SIZE = 1000
# For each phase, by moves made: its groups, by moves left.
PHASES = {
    range(1, 15): [range(3, 15), range(15, 29), range(29, 43)],
    range(15, 29): [range(3, 15), range(15, 29)],
    range(29, 42): [range(1, 15)],
}
GAME = sparring.game("connect4")


def quiet_moves(states):
    """The moves that neither end the game nor hand the opponent a win in one."""
    rows, columns, after, outcomes = after_actions(GAME, states)
    quiet = outcomes == sparring.ONGOING
    parents, _, _, replies = after_actions(GAME, after)
    quiet[parents[np.isin(replies, (0, 1))]] = False
    masks = np.zeros((len(states), GAME.actions), bool)
    masks[rows, columns] = quiet
    return masks


def candidates(phase: range, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """Endless positions, one a game. A third of the games are by weak players who favour the centre."""
    while True:
        count = 2000
        lengths = rng.integers(phase.start, phase.stop, count)
        tastes = np.where(rng.random((count, 1)) < 1 / 3, np.log([1, 2, 4, 7, 4, 2, 1]), 0)
        states, moves, alive = starts(GAME, count), [""] * count, np.ones(count, bool)
        for made in range(phase.stop):
            quiet = quiet_moves(states)
            alive &= quiet.any(axis=1) | (lengths <= made)
            rows = np.flatnonzero(alive & (lengths > made))
            columns = np.where(quiet, tastes + rng.gumbel(size=quiet.shape), -np.inf).argmax(axis=1)[rows]
            states[rows] = step(GAME, states[rows], columns)[0]
            for row, column in zip(rows, columns, strict=True):
                moves[row] += str(column + 1)
        yield from ((moves[row], states[row]) for row in np.flatnonzero(alive))


def labels(state, solver) -> str:
    """Each column's value for the mover."""
    _, columns, after, outcomes = after_actions(GAME, state[None])
    letters = ["."] * GAME.actions
    for column, child, outcome in zip(columns, after, outcomes, strict=True):
        if outcome == sparring.ONGOING:
            letters[column] = "DLW"[np.sign(solver(child[None])[0])]
        else:
            letters[column] = "D" if outcome == sparring.DRAW else "W"
    return "".join(letters)


def either_way_round(state) -> bytes:
    cells = view(GAME, state[None]).cells[0]
    return min(cells[order].tobytes() for order in GAME.symmetry_tables[0])


def main() -> None:
    if len(sys.argv) != 2 or not (tests := sorted(Path(sys.argv[1]).glob("Test_*"))):
        sys.exit(__doc__)
    solver = bitbully_solver() or sys.exit("Install the extra first: pip install 'sparring[perfect]'")
    rng = np.random.default_rng(2024)
    lines, seen = (
        [],
        {either_way_round(state) for file in tests for state in read_positions(file, GAME).states},
    )
    for phase, groups in PHASES.items():
        room = dict.fromkeys(groups, GROUP_SIZE)
        for moves, state in candidates(phase, rng):
            if (board := either_way_round(state)) in seen or all(
                len(moves) + group.start > 42 for group in room
            ):
                continue
            seen.add(board)
            score = abs(solver(state[None])[0])
            left = 1000 - score if score else 42 - len(moves)
            if group := next((group for group in room if left in group), None):
                lines.append(f"{moves} {labels(state, solver)}\n")
                room[group] -= 1
                if not room[group]:
                    del room[group]
                    print(f"moves made {phase}, moves left {group}: full", file=sys.stderr)
            if not room:
                break
    write_atomically(EXAM, "".join(lines))


if __name__ == "__main__":
    main()
