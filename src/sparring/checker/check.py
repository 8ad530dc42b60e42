"""The conformance check: finding what in a game's rules would silently spoil training."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from sparring.checker.clock import Stuck, TimeSharing
from sparring.checker.explorer import explore
from sparring.checker.play import endless, idle_players, misplaced_turns, outscored_winners
from sparring.checker.sample import Fault as Fault
from sparring.checker.sample import Sample
from sparring.checker.seats import seat_matters
from sparring.checker.secrets import leaks, undeclared_secrets
from sparring.checker.speed import BlockingLine, RuleSpeed, blocking_lines, rule_speeds
from sparring.checker.symmetries import false_symmetries
from sparring.checker.texts import faulty_notation, faulty_pictures
from sparring.checker.views import faulty_views
from sparring.errors import UserError
from sparring.rules.contract import Game
from sparring.rules.declarations import check_declarations
from sparring.rules.naming import after

BYTES_A_SECOND = 5_000_000  # Of positions kept. Comparing them cannot be cut short, so there must be few.
LARGEST_CHOICE = 100_000_000  # Bytes. Reading a move makes the state after every legal action.
QUICK_TREE, QUICK_GAMES, QUICK_TEXTS = 2000, 32, 10


@dataclass(frozen=True)
class CheckReport:
    """What `check` found."""

    game: str
    ok: bool
    """True if no fault was found."""
    faults: list[Fault]
    notes: list[str] = field(default_factory=list)
    """Things that are worth knowing, but are not faults."""
    positions: int = 0
    """How many positions were looked at, counting repeats."""
    every_line_to: int | None = 0
    """Every position within this many actions was looked at; None if every position of the game was."""
    games: int = 0
    """How many random games were played."""
    blockers: list[BlockingLine] = field(default_factory=list)
    """The lines that keep rules from compiling. They are no faults: those rules run as plain Python."""
    speeds: list[RuleSpeed] = field(default_factory=list)
    """For each rule, whether it compiled and how long a call takes."""


def check_game(
    game: Game,
    tree_size: int = 100_000,
    games: int = 1000,
    texts: int = 500,
    seconds: float = 20,
    progress: Callable[[str, float], None] | None = None,
) -> CheckReport:
    """Look at the first `tree_size` positions and at random `games`, and try notation on some `texts`.

    Each part is cut short once it has used its share of `seconds`, in which compiling does not count.
    A faulty declaration, or a rule of the wrong form, raises UserError.
    """
    check_declarations(game)
    clock = TimeSharing(seconds, progress)
    sample = explore(game, tree_size, games, int(BYTES_A_SECOND * seconds), clock)
    return _report(game, sample, clock, texts, timed=True)


def _report(game: Game, sample: Sample | Fault, clock: TimeSharing, texts: int, timed: bool) -> CheckReport:
    if isinstance(sample, Fault):
        return CheckReport(game.name, False, [sample], blockers=blocking_lines(game))
    faults, notes = [*misplaced_turns(sample)], _notes(sample)

    def run(part: str, share: float, found: Iterator[Fault]) -> None:
        try:
            clock.run(part, share, lambda: faults.extend(found))
        except Stuck:  # Perhaps on a state that no game reaches.
            clock.unfinished.append(part)

    if not faults:
        run("loops", 0.05, endless(sample, notes))
    if not faults:  # The other tests rely on these.
        run("observations", 0.05, faulty_views(sample))
        if not game.hidden:
            run("secrets", 0.05, undeclared_secrets(sample, notes))
        if not faults:  # A faulty observation makes a true symmetry look false.
            run("symmetries", 0.15, false_symmetries(sample, notes))
        if sample.nodes.masks.sum(axis=1).max() * sample.nodes.states[0].nbytes <= LARGEST_CHOICE:
            run("notation", 0.05, faulty_notation(sample, texts))
        else:
            clock.unfinished.append("notation")
        if game.hidden and not faults:
            run("secrets", 0.05, leaks(sample, 20 * texts))
        run("pictures", 0.05, faulty_pictures(sample, texts))
        faults.extend(idle_players(sample))
    speeds: list[RuleSpeed] = []
    if timed and not faults:
        clock.run("speed", 0.05, lambda: speeds.extend(rule_speeds(sample)))
    if clock.unfinished:
        notes.append(f"The game is slow or large, so these were cut short: {', '.join(clock.unfinished)}.")
    reach = len(sample.nodes.states), sample.every_line_to, sample.games
    return CheckReport(game.name, not faults, faults, notes, *reach, blocking_lines(game), speeds)


def _notes(sample: Sample) -> list[str]:
    game, notes = sample.game, list(outscored_winners(sample))
    if unseen := set(range(game.cell_count)).difference(*game.layout.patterns):
        notes.append(f"The pattern network is blind to cells that are in no pattern: {sorted(unseen)}.")
    return notes


def quick_check(game: Game) -> None:
    """A check of about a second at most, for the start of training. Raises UserError with any faults."""
    found = _quick_look(game)[1]
    if faults := [fault for fault in found.faults if fault.kind != "picture"]:  # Training draws nothing.
        raise UserError("\n".join([f"The game {game.name} fails its check.", *map(describe, faults)]))


def needs_mover_cell(game: Game) -> bool:
    """Whether a network must be told who moves, as where the game shows its board from a fixed side."""
    sample = _quick_look(game)[0]
    return isinstance(sample, Sample) and seat_matters(sample)


@lru_cache(maxsize=1)
def _quick_look(game: Game) -> tuple[Sample | Fault, CheckReport]:
    check_declarations(game)
    clock = TimeSharing(1, None)
    sample = explore(game, QUICK_TREE, QUICK_GAMES, BYTES_A_SECOND, clock)
    return sample, _report(game, sample, clock, QUICK_TEXTS, timed=False)


def describe(fault: Fault) -> str:
    other = "" if fault.other_moves in (None, fault.moves) else f", and {after(fault.other_moves or [])}"
    where = "" if fault.kind == "idle-player" else f"\n  Seen {after(fault.moves)}{other}"
    return f"{fault.kind}: {fault.message}{where}"
