"""Patterns for a board that is one long row, as in a race: pieces there meet at the distance of a roll."""

from collections.abc import Sequence

REACH, ZONES = 6, 4


def pairs_along(track: Sequence[int]) -> list[list[tuple[int, ...]]]:
    """Any two cells up to REACH apart. Those at one distance, in one zone of the track, share a table."""
    tables: dict[tuple[int, int], list[tuple[int, ...]]] = {}
    for distance in range(1, REACH + 1):
        for first in range(len(track) - distance):
            zone = (2 * first + distance) * ZONES // (2 * len(track))
            tables.setdefault((distance, zone), []).append((track[first], track[first + distance]))
    return list(tables.values())
