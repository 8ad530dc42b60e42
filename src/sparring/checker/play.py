"""Faults in how a game runs: values out of range, dead ends, endless games and notation."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice

import numpy as np

from sparring.arrays import Ints
from sparring.checker.sample import LONGEST_GAME, Fault, Sample, row_keys
from sparring.errors import UserError
from sparring.rules.batch import step, view
from sparring.rules.blame import explain
from sparring.rules.picture import Gesture, Picture, Square
from sparring.rules.position import Position

LONGEST_LOOP = 24


def misplaced_turns(sample: Sample) -> Iterator[Fault]:
    nodes = sample.nodes
    if not sample.ongoing[0]:
        message = (
            f"The game is over at the start, where outcome gives {nodes.outcomes[0]}. "
            "An unfinished game gives sparring.ONGOING."
        )
        yield Fault("over-at-start", message, [])
    for node in sample.shallowest(
        nodes.mid_turn & ((nodes.movers != nodes.movers[nodes.parents]) | (nodes.depths == 0))
    ):
        yield Fault("mid-turn", "mid_turn is true at the start of a player's turn.", sample.moves(node))


def endless(sample: Sample) -> Iterator[Fault]:
    advice = "Count moves in the state, and call a draw at some limit."
    # Where repetition draws, a loop ends every played game, and self-play needs only to end by itself.
    if not sample.game.repetitions_to_draw:
        nodes = sample.nodes
        for rows in (nodes.states, np.column_stack([nodes.cells, nodes.movers.astype(np.uint8)])):
            for node, length in _loops(sample, row_keys(rows)):
                if _goes_on_for_ever(sample, node, length):
                    message = f"The game never ends if its last actions, a loop of {length}, repeat. {advice}"
                    if np.array_equal(nodes.states[node], nodes.states[nodes.parents[node]]):
                        message = "The last move changes nothing, so the game never ends. Write into `after`."
                    yield Fault("never-ends", message, sample.moves(node))
                    return
    for node in sample.shallowest(sample.ongoing & (sample.nodes.depths == LONGEST_GAME)):
        message = f"A random game had not ended after {LONGEST_GAME:,} actions. {advice}"
        yield Fault("never-ends", message, sample.moves(node))


def _loops(sample: Sample, keys: list[bytes]) -> list[tuple[int, int]]:
    """The first few nodes whose key is also an ancestor's, each with the distance between them."""
    numbers: dict[bytes, int] = {}
    identity = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    lengths: Ints = np.zeros(len(keys), np.int64)
    ancestors = sample.nodes.parents
    for length in range(1, LONGEST_LOOP + 1):
        lengths[(lengths == 0) & (identity == identity[ancestors]) & (sample.nodes.depths >= length)] = length
        ancestors = sample.nodes.parents[ancestors]
    return [(node, int(lengths[node])) for node in sample.shallowest(sample.ongoing & (lengths > 0), 3)]


def _goes_on_for_ever(sample: Sample, node: int, length: int) -> bool:
    """Play the loop on, since a counter that the observation hides may end it."""
    line, states = sample.line(node), sample.nodes.states
    if np.array_equal(states[node], states[line[-length - 1]]):
        return True
    state = states[[node]]
    for action in islice(cycle(sample.nodes.actions[line[-length:]]), LONGEST_GAME):
        if not view(sample.game, state).masks[0, action]:
            return False
        state = step(sample.game, state, np.array([action]))[0]
    return True


def notation_and_pictures(sample: Sample, count: int) -> Iterator[Fault]:
    """Try the game's plain Python on the first `count` nodes, and on lines spread over all the others."""
    total = len(sample.nodes.depths)
    chosen = set(sample.by_depth[:count].tolist())
    for end in np.linspace(total - 1, 0, 1 + count // 50, dtype=np.int64).tolist():
        chosen.update(sample.line(end)[:300])
    ordered = sorted(chosen, key=lambda node: (sample.nodes.depths[node], node))
    positions: dict[int, Position | None] = {}
    tests: dict[str, Callable[[int], str | None]] = {
        "notation": lambda node: _notation_problem(sample, node, positions),
        "picture": lambda node: _picture_problem(sample, node),
    }
    for kind, test in tests.items():
        for node in ordered:
            try:
                problem = test(node)
            except Exception as error:
                problem = explain(error, f"the game's {kind}")
            if problem:
                yield Fault(kind, problem, sample.moves(node))
                break


def _notation_problem(sample: Sample, node: int, positions: dict[int, Position | None]) -> str | None:
    """`positions` holds each node's, from its ancestors on: None after a draw by repetition."""
    game, nodes = sample.game, sample.nodes
    if nodes.mid_turn[node]:
        return None
    if node == 0:
        position = Position(game, nodes.states[0])
    else:
        actions, origin = [int(nodes.actions[node])], int(nodes.parents[node])
        while nodes.mid_turn[origin]:
            actions, origin = [int(nodes.actions[origin]), *actions], int(nodes.parents[origin])
        before = positions[origin]
        if before is None or before.result:
            positions[node] = None
            return None
        name = game.move_name(before.state, tuple(actions))
        if not isinstance(name, str) or not name.strip():
            return f"The last move's name is {name!r}. It must be text."
        position = before.play(name)
        if not np.array_equal(position.state, nodes.states[node]):
            return f"Two different moves are both called {name!r}."
    positions[node] = position
    try:
        if game.position(position.text) == position:
            return None
    except UserError as error:
        return f"The position is written {position.text!r}, which cannot be read back. {error}"
    return f"The position is written {position.text!r}, which reads back as another position."


def _picture_problem(sample: Sample, node: int) -> str | None:
    state = sample.nodes.states[node].copy()
    picture = sample.game.draw(state)
    if not isinstance(picture, Picture) or not all(
        isinstance(s, Square) for row in picture.squares for s in row
    ):
        return "draw must return a Picture made of rows of Squares."
    places = {(r, c) for r, row in enumerate(picture.squares) for c in range(len(row))}
    for action in sample.nodes.masks[node].nonzero()[0].tolist():
        gesture = sample.game.gesture(state, action)
        if not isinstance(gesture, Gesture) or not {gesture.target, gesture.source} - {None} <= places:
            return f"gesture gives {gesture!r} for action {action}. It must be a Gesture on the picture."
    return None
