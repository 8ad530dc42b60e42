"""Faults in a game's plain Python: its notation and its pictures."""

from collections.abc import Callable, Iterator

import numpy as np

from sparring.cancelling import current_scope
from sparring.checker.sample import Fault, Sample
from sparring.errors import UserError
from sparring.rules.blame import explain
from sparring.rules.contract import Game
from sparring.rules.picture import Gesture, Picture, Square
from sparring.rules.position import Position


def faulty_notation(sample: Sample, count: int) -> Iterator[Fault]:
    positions: dict[int, Position | None] = {}
    return _first_problem(sample, count, "notation", lambda node: _notation_problem(sample, node, positions))


def faulty_pictures(sample: Sample, count: int) -> Iterator[Fault]:
    if all(
        getattr(type(sample.game), name) is getattr(Game, name) for name in ("draw", "draw_view", "gesture")
    ):
        return iter(())
    return _first_problem(sample, count, "picture", lambda node: _picture_problem(sample, node))


def _first_problem(
    sample: Sample, count: int, kind: str, test: Callable[[int], str | None]
) -> Iterator[Fault]:
    """Try the first `count` nodes, and lines spread over all the others."""
    nodes = sample.nodes
    chosen = set(sample.by_depth[:count].tolist())
    for end in np.linspace(len(nodes.depths) - 1, 0, 1 + count // 50, dtype=np.int64).tolist():
        chosen.update(nodes.line(end)[:300])
    for node in sorted(chosen, key=lambda node: (nodes.depths[node], node)):
        try:
            problem = test(node)
        except Exception as error:
            problem = explain(error, f"the game's {kind}")
        current_scope().check()  # Being cancelled is no problem of the game's.
        if problem:
            yield Fault(kind, problem, sample.moves(node))
            return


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
    if nodes.depths[node] > 16 and nodes.depths[node] % 16:  # Reading a position plays all its moves again.
        return None
    try:
        if game.position(position.text) == position:
            return None
    except UserError as error:
        return f"The position is written {position.text!r}, which cannot be read back. {error}"
    return f"The position is written {position.text!r}, which reads back as another position."


def _picture_problem(sample: Sample, node: int) -> str | None:
    state = sample.nodes.states[node].copy()
    pictures = {"draw": (picture := sample.game.draw(state))}
    if sample.game.hidden and sample.chooses[node]:
        seen = sample.nodes.cells[node].copy(), int(sample.nodes.movers[node])
        pictures["draw_view"] = picture = sample.game.draw_view(*seen)
    for name, drawn in pictures.items():
        if not isinstance(drawn, Picture) or not all(
            isinstance(s, Square) for row in drawn.squares for s in row
        ):
            return f"{name} must return a Picture made of rows of Squares."
    if type(sample.game).gesture is Game.gesture or not sample.chooses[node]:
        return None
    places = {(r, c) for r, row in enumerate(picture.squares) for c in range(len(row))}
    for action in sample.nodes.masks[node].nonzero()[0].tolist():
        gesture = sample.game.gesture(state, action)
        if not isinstance(gesture, Gesture) or not {gesture.target, gesture.source} - {None} <= places:
            return f"gesture gives {gesture!r} for action {action}. It must be a Gesture on the picture."
    return None
