"""Faults in what a player is shown."""

from collections.abc import Iterator

from sparring.checker.sample import Fault, Sample
from sparring.checker.secrets import LEAKING_MOVES

AMBIGUOUS = (
    "Two positions have the same observation but different legal moves. "
    "Show the difference in a cell, or in one of extra_cells."
)


def faulty_views(sample: Sample) -> Iterator[Fault]:
    nodes = sample.nodes
    if sample.is_blank and not sample.game.hidden:
        for node in sample.shallowest(sample.ongoing & (nodes.states != nodes.states[0]).any(axis=1)):
            message = "The observation never changes. observe must write the position into `cells`."
            yield Fault("constant-observation", message, sample.moves(node))
        return
    alike = sample.looking_like(nodes.cells)
    for node in sample.shallowest(sample.chooses & (nodes.masks != nodes.masks[alike]).any(axis=1)):
        kind, message = (
            ("leak", LEAKING_MOVES) if sample.game.hidden else ("ambiguous-observation", AMBIGUOUS)
        )
        yield Fault(kind, message, sample.moves(node), sample.moves(alike[node]))
