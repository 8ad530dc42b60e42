"""The conformance check: finding what in a game's rules would silently spoil training."""

from dataclasses import dataclass, field

from sparring.checker.play import endless, misplaced_turns, notation_and_pictures
from sparring.checker.sample import Fault as Fault
from sparring.checker.sample import explore
from sparring.checker.views import false_symmetries, hidden_state, wrong_side
from sparring.errors import UserError
from sparring.rules.contract import Game
from sparring.rules.declarations import check_declarations
from sparring.rules.naming import after


@dataclass(frozen=True)
class CheckReport:
    game: str
    ok: bool
    faults: list[Fault]
    notes: list[str] = field(default_factory=list)
    """What is no fault, but is worth knowing."""
    positions: int = 0
    """How many were looked at, counting repeats."""
    every_line_to: int | None = 0
    """Every position within this many actions was looked at; None if every position of the game was."""


def check_game(game: Game, tree_size: int = 100_000, games: int = 1000, texts: int = 500) -> CheckReport:
    """Look at the first `tree_size` positions and at random `games`, and try notation on some `texts`.

    A faulty declaration, or a rule that does not compile, raises UserError.
    """
    check_declarations(game)
    sample = explore(game, tree_size, games)
    if isinstance(sample, Fault):
        return CheckReport(game.name, False, [sample])
    notes: list[str] = []
    faults = [*misplaced_turns(sample)] or [*endless(sample)]
    if not faults:  # The other tests rely on these.
        faults += [*hidden_state(sample), *wrong_side(sample)]
        faults += [*false_symmetries(sample, notes), *notation_and_pictures(sample, texts)]
        if len(set(sample.nodes.movers[sample.ongoing].tolist())) == 1:
            notes.append("Only one player ever moved.")
        if unseen := set(range(game.cell_count)).difference(*game.layout.patterns):
            notes.append(f"The pattern network is blind to cells that are in no pattern: {sorted(unseen)}.")
    return CheckReport(game.name, not faults, faults, notes, len(sample.nodes.states), sample.every_line_to)


def quick_check(game: Game) -> None:
    """A small check, for the start of training. Raises UserError with the faults that it finds."""
    found = check_game(game, tree_size=2000, games=32, texts=10).faults
    if faults := [fault for fault in found if fault.kind != "picture"]:  # Training draws nothing.
        raise UserError("\n".join([f"The game {game.name} fails its check.", *map(describe, faults)]))


def describe(fault: Fault) -> str:
    other = "" if fault.other_moves in (None, fault.moves) else f", and {after(fault.other_moves or [])}"
    return f"{fault.kind}: {fault.message}\n  Seen {after(fault.moves)}{other}"
