"""How fast each rule is, and which of the user's lines make it slow."""

import linecache
from collections.abc import Iterator
from dataclasses import dataclass
from time import thread_time

import numpy as np

from sparring.arrays import Cells, Doubles, Ints, Mask, State, States
from sparring.checker.sample import Sample
from sparring.compiled.jit import kernel
from sparring.rules.batch import random_actions
from sparring.rules.calls import (
    SIGNATURES,
    Rules,
    choices,
    heuristic,
    is_chance,
    mid_turn,
    mover,
    observe,
    outcome,
    play,
    scores,
    unsettled,
)
from sparring.rules.compiling import compiled_rules
from sparring.rules.contract import Game
from sparring.rules.results import DRAW

SECONDS_A_RULE = 0.02
MOST_POSITIONS = 256
_MOVER, _OUTCOME, _LEGAL, _PLAY, _OBSERVE, _MID_TURN, _UNSETTLED, _HEURISTIC, _CHANCES, _SCORES = range(10)


@dataclass(frozen=True)
class SourceLine:
    file: str
    line: int
    source: str


@dataclass(frozen=True)
class BlockingLine(SourceLine):
    problem: str
    advice: str
    """What to write in its place."""
    rules: list[str]
    """Those that it keeps from compiling."""


@dataclass(frozen=True)
class RuleSpeed:
    name: str
    compiled: bool
    microseconds: float
    """The processor time of a call, on average over the positions that the check met."""
    allocations: list[SourceLine]
    """The lines of a compiled rule that make a list, an array, a set or a dict."""


def blocking_lines(game: Game) -> list[BlockingLine]:
    found: dict[tuple[str, int], BlockingLine] = {}
    for name, native in compiled_rules(game).natives.items():
        for file, line, problem, advice, _ in native.blockers:
            new = BlockingLine(file, line, _source(file, line), problem, advice, [])
            found.setdefault((file, line), new).rules.append(name)
    return [found[place] for place in sorted(found)]


def rule_speeds(sample: Sample) -> Iterator[RuleSpeed]:
    """For each rule that the game defines."""
    game, nodes, compiled = sample.game, sample.nodes, compiled_rules(sample.game)
    spares = nodes.states[0].copy(), nodes.masks[0].copy(), nodes.cells[0].copy(), np.zeros(game.players)
    rng = np.random.default_rng(0)
    for name, native in compiled.natives.items():
        asked = {"legal": sample.chooses, "scores": ~sample.ongoing}.get(name, sample.ongoing)
        if getattr(game, name) is getattr(Game, name) or not asked.any():
            continue
        rule, chosen = list(SIGNATURES).index(name), sample.spread(asked, MOST_POSITIONS, rng)
        states, actions = nodes.states[chosen], random_actions(nodes.masks[chosen], rng)
        _call(game.rules, rule, 0, states, actions, *spares)  # So that compiling is not timed.
        calls, seconds = 1, 0.0
        while seconds < SECONDS_A_RULE:
            calls, began = 4 * calls, thread_time()
            _call(game.rules, rule, calls, states, actions, *spares)
            seconds = thread_time() - began
        lines = [SourceLine(file, line, _source(file, line)) for file, line in native.allocations]
        yield RuleSpeed(name, name not in compiled.in_python, 1e6 * seconds / calls, lines)


def _source(file: str, line: int) -> str:
    return linecache.getline(file, line).strip()


@kernel
def _call(
    rules: Rules,
    rule: int,
    calls: int,
    states: States,
    actions: Ints,
    after: State,
    mask: Mask,
    cells: Cells,
    paid: Doubles,
) -> None:
    for call in range(calls):
        state = states[call % MOST_POSITIONS]
        if rule == _MOVER:
            mover(rules, state)
        elif rule == _OUTCOME:
            outcome(rules, state)
        elif rule == _LEGAL:
            choices(rules, state, mask)
        elif rule == _PLAY:
            play(rules, state, actions[call % MOST_POSITIONS], after)
        elif rule == _OBSERVE:
            observe(rules, state, cells)
        elif rule == _MID_TURN:
            mid_turn(rules, state)
        elif rule == _UNSETTLED:
            unsettled(rules, state)
        elif rule == _HEURISTIC:
            heuristic(rules, state)
        elif rule == _CHANCES:
            is_chance(rules, state)
        else:
            scores(rules, state, DRAW, paid)
