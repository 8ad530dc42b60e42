"""Pig to 100: an agent's chance of winning against optimal play, with the seats alternating.

python benchmarks/pig.py [--minutes 1] [--games 20000] [PLAYER ...]

With no PLAYER it trains one with the defaults. The chance is worked out exactly, by evaluating the two fixed
policies on every position, and then measured by a match. A player that searches gets only the match.
Neller and Presser (2004) give 0.5306 for the first of two optimal players.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

import sparring
from sparring.rules.batch import starts
from sparring.search.exact.expectations import Table
from sparring.search.exact.value_iteration import CHANCE, iterate

PIG = sparring.game(Path(__file__).parents[1] / "examples/pig.py")
BATCH = 50_000


def exact_chances(table: Table, agent: sparring.Player) -> list[float]:
    """The agent's chance of winning from each seat."""
    graph, optimal, rng = table.listing.graph, table.process, np.random.default_rng(0)
    edges, movers = len(graph.sources), optimal.movers[: len(graph.states)]
    choosing = np.flatnonzero((movers != CHANCE) & (np.diff(optimal.first_edges) > 0))
    # A player's edges are roll and then, if it is legal, hold. So an action is also its edge's place.
    roll, hold = optimal.first_edges[choosing], optimal.first_edges[choosing + 1] - 1
    rolling, holding = (optimal.values[graph.targets[edge], movers[choosing]] for edge in (roll, hold))
    batches = np.array_split(graph.states[choosing], len(choosing) // BATCH)
    own = np.concatenate([agent.act(states, rng) for states in batches])
    chances = []
    for seat in (0, 1):
        probabilities = np.where(movers[graph.sources] == CHANCE, optimal.probabilities[:edges], 0)
        probabilities[roll + np.where(movers[choosing] == seat, own, holding > rolling)] = 1
        fixed = optimal._replace(
            probabilities=probabilities,
            movers=np.full_like(movers, CHANCE),
            values=optimal.values[: len(movers)].copy(),
            lengths=np.empty(len(movers)),
        )
        iterate(fixed, scale=1.0)
        chances.append((fixed.values[0, seat] + 1) / 2)
    return chances


def judge(table: Table, name: str, games: int) -> None:
    agent = sparring.player(name, PIG)
    if "@" not in name:
        first, second = exact_chances(table, agent)
        print(f"{name} wins {(first + second) / 2:.2%} exactly: {first:.2%} as first, {second:.2%} as second")
    if games:
        played = sparring.match(PIG, agent, "perfect@600s", games=games, opening_moves=0)
        low, high = played.score_interval
        print(f"{name} wins {played.score:.2%} of {games:,} games (95% interval {low:.2%} to {high:.2%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*")
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--games", type=int, default=20_000, help="0 skips the match")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if not arguments.players:
            sparring.train(PIG, out=f"{folder}/agent", minutes=arguments.minutes)
        table, start = Table(PIG), process_time()
        table.add(starts(PIG, 1))
        states, optimum = table.listing.state_count, (table.process.values[0, 0] + 1) / 2
        print(
            f"Solved {states:,} states in {process_time() - start:.1f} s: the first player wins {optimum:.4f}"
        )
        for name in arguments.players or [f"{folder}/agent"]:
            judge(table, name, arguments.games)


if __name__ == "__main__":
    main()
