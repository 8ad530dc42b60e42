"""The shape of a new run's network."""

import math
from dataclasses import replace

from pydantic import ValidationError

from sparring.agents.agent import Head
from sparring.agents.policy_head import PieceHead
from sparring.checker.check import needs_mover_cell
from sparring.errors import UserError, in_plain_words
from sparring.methods.settings import Settings
from sparring.nets.shape import MOST_WEIGHTS, Shape
from sparring.ranks import Ranks
from sparring.rules.contract import Game
from sparring.rules.layout import Layout
from sparring.training.earlier import Earlier
from sparring.training.patterns import chosen_layout, gets_chosen_patterns
from sparring.training.shapes import tying_orders, with_chance_cell

TRIAL_SHARE, LEAST_TRIAL_SECONDS = 0.1, 1.5


def new_shape(game: Game, settings: Settings, head: Head, ranks: Ranks, earlier: Earlier | None) -> Shape:
    """One that can take the weights of any `earlier` agent."""
    layout = head.layout(game)
    if earlier:
        earlier.check(game, settings, head)
    if earlier and (suited := earlier.layout(game, settings, head)):
        layout = suited
    elif gets_chosen_patterns(game, settings):
        layout = chosen_layout(game, _trial_seconds(settings, ranks))
    if not (layout.by_mover or layout.by_chance or isinstance(head, PieceHead)):
        (votes,) = ranks.total(int(needs_mover_cell(game)))  # A slow rank may have seen fewer positions.
        layout = _with_mover(layout, game.players) if votes else layout
    layout = with_chance_cell(layout, game)
    try:
        shape = Shape(net=settings.net, layout=layout, layers=settings.widths, outputs=head.outputs(game))
    except ValidationError as error:
        raise UserError(f"Bad network: {in_plain_words(error)}.") from error
    if shape.weight_count > MOST_WEIGHTS:
        raise UserError(
            f"Bad network: with layers {','.join(map(str, shape.layers))}, {shape.net} would have "
            f"{shape.weight_count:,} weights, and the most is {MOST_WEIGHTS:,}. Choose smaller layers."
        )
    return _tied(shape, game, earlier) if head.symmetric and shape.net == "pattern" else shape


def _tied(shape: Shape, game: Game, earlier: Earlier | None) -> Shape:
    """By the game's symmetries, if they fit its patterns and any table that it takes over."""
    tied = shape.model_copy(update={"tied_by": tying_orders(game, shape.layout)})
    if not earlier:
        return tied
    old = earlier.description.shape
    is_tied_alike = (old.layout, old.layers[0], old.tied_by) == (tied.layout, tied.layers[0], tied.tied_by)
    return tied if is_tied_alike else shape


def _with_mover(layout: Layout, players: int) -> Layout:
    """A last cell says who moves, and each player has rows of its own in every table."""
    patterns = tuple((*pattern, len(layout.kinds)) for pattern in layout.patterns)
    # A flat network that is given `values` reads only the squares.
    return replace(layout, kinds=(*layout.kinds, players), patterns=patterns, values=(), by_mover=True)


def _trial_seconds(settings: Settings, ranks: Ranks) -> float:
    """Only minutes may cut short the trial of shapes: other runs must repeat, and ranks must agree."""
    if not settings.minutes or ranks.size > 1:
        return math.inf
    return max(LEAST_TRIAL_SECONDS, 60 * settings.minutes * TRIAL_SHARE)
