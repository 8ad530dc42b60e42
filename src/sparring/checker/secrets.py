"""Faults in what a game keeps from a player: a secret that it does not declare, or one that leaks."""

from collections.abc import Iterator

import numpy as np

from sparring.arrays import Ints, State, States
from sparring.cancelling import current_scope
from sparring.checker.playouts import played_out
from sparring.checker.sample import Fault, Sample
from sparring.checker.twins import Twins, blind_choices
from sparring.rules.batch import status, step, view
from sparring.rules.blame import blaming_user
from sparring.rules.contract import Game
from sparring.rules.naming import after, named_moves

PAIRS = 256
FEWEST_SECRETS = 6
"""Of the PAIRS. With fewer, the cells are more likely a little coarse, as where a large count is rounded."""
MOVES_COMPARED, PLAYOUTS, STANDARD_ERRORS = 4, 16, 4
LEAK = (
    "Two positions look alike to the mover, but {}, which tells him what is hidden. "
    "If he may know the difference, show it in a cell. Otherwise {}."
)
LEAKING_MOVES = LEAK.format("have different legal moves", "allow the move in both, and let it fail in play")
_UNDECLARED = "If the player is not meant to know it, declare `hidden = True`. Otherwise show it in a cell."


def undeclared_secrets(sample: Sample, notes: list[str]) -> Iterator[Fault]:
    """A lookahead plays moves in the true state, so it would use whatever the cells leave out."""
    game = sample.game
    shortest, numbers = None, set()
    for twins in blind_choices(sample, PAIRS):
        is_open = twins.number not in numbers and np.array_equal(*twins.masks)
        if is_open and (twins.another_knows or _changes_the_best_move(game, twins)):
            shortest = shortest or twins
            numbers.add(twins.number)
            if len(numbers) == FEWEST_SECRETS:
                break
    if not shortest:
        return
    one, other = (named_moves(game, line) for line in shortest.lines.tolist())
    what = "not to another player" if shortest.another_knows else "differ in which move is best"
    if len(numbers) < FEWEST_SECRETS:
        notes.append(
            f"The games {after(one)} and {after(other)} look the same to the mover, but {what}. {_UNDECLARED}"
        )
    else:
        problem = (
            f"Two games look the same to the mover, but {what}, so an agent that looks ahead would cheat."
        )
        yield Fault("undeclared-hidden", f"{problem} {_UNDECLARED}", one, other)


def _changes_the_best_move(game: Game, twins: Twins) -> bool:
    """Whether, in random play, one move is clearly better than another in one twin and worse in the other."""
    actions = np.random.default_rng(twins.number).permutation(np.flatnonzero(twins.masks[0]))
    children, outcomes = step(game, twins.states.repeat(len(actions), axis=0), np.tile(actions, 2))
    # Those that end only one of the games go first, as a right guess does.
    tried = np.argsort(np.equal(*np.split(outcomes, 2)), kind="stable")[:MOVES_COMPARED]
    starts = children[np.concatenate([tried, len(actions) + tried])].repeat(PLAYOUTS, axis=0)
    paid = played_out(game, starts, np.arange(len(starts)) % PLAYOUTS)
    worth = paid[:, status(game, twins.states).movers[0]].reshape(2, len(tried), PLAYOUTS)
    leads = worth[:, :, None] - worth[:, None]
    is_better = leads.mean(axis=-1) > STANDARD_ERRORS * leads.std(axis=-1) / np.sqrt(PLAYOUTS) + 1e-9
    return bool((is_better[0] & is_better[1].T).any())


def leaks(sample: Sample, count: int) -> Iterator[Fault]:
    """In a hidden game: among `count` of the sample's look-alike positions, and then among twins."""
    game, nodes = sample.game, sample.nodes
    alike = sample.looking_like(nodes.cells)
    for node in sample.shallowest(sample.chooses & (nodes.states != nodes.states[alike]).any(axis=1), count):
        if problem := _leak(game, nodes.states[[node, alike[node]]]):
            yield Fault("leak", problem, sample.moves(node), sample.moves(alike[node]))
            return
    for twins in blind_choices(sample, PAIRS):
        if problem := _leak(game, twins.states):
            yield Fault("leak", problem, *(named_moves(game, line) for line in twins.lines.tolist()))
            return


def _leak(game: Game, pair: States) -> str | None:
    current_scope().check()
    masks = view(game, pair).masks
    if not np.array_equal(*masks):
        return LEAKING_MOVES
    actions = np.flatnonzero(masks[0])
    with blaming_user("naming a move"):
        names = [_names(game, state, actions) for state in pair]
    for one, other in zip(*names, strict=True):
        if one != other:
            return LEAK.format(f"one move is called {one!r} and {other!r}", "name moves by what he sees")
    return None


def _names(game: Game, state: State, actions: Ints) -> list[str]:
    """A player who must not see what follows takes a longer move one action at a time."""
    if game.mid_turn is Game.mid_turn:
        return [game.move_name(state.copy(), (action,)) for action in actions.tolist()]
    return [game.action_name(state.copy(), action) for action in actions.tolist()]
