"""The speed of an agent's search, one position at a time: on one core, and on all of them.

    python benchmarks/search.py [AGENT ...]

With no agent, it times the pretrained ones.
"""

import os
import statistics
import sys
from time import perf_counter

import sparring
from sparring.agents.guide import guidance_of
from sparring.players.pretrained import pretrained_file
from sparring.search.guided.thinking import TimedSearch
from sparring.threads import core_count

EXPANSIONS, SECONDS = 600, 0.05


def openings(game):
    """The positions after two moves."""
    firsts = game.position().legal_moves()
    return [game.position(f"{one} {two}") for one in firsts for two in game.position(one).legal_moves()]


def microseconds_an_expansion(player, positions):
    times = []
    for position in positions:
        began = perf_counter()
        player.choose(position)
        times.append(perf_counter() - began)
    return 1e6 * statistics.median(times) / EXPANSIONS


def visits_a_second(agent, positions, threads):
    os.environ["SPARRING_THREADS"] = str(threads)
    core_count.cache_clear()
    search = TimedSearch(agent.game, guidance_of(agent))
    visits = [search(position.state[None], SECONDS).visits.sum() for position in positions]
    return statistics.median(visits) / SECONDS


if __name__ == "__main__":
    cores = core_count()
    built_in = (pretrained_file(sparring.game(name)) for name in ("connect4", "checkers", "othello"))
    for path in sys.argv[1:] or built_in:
        player = sparring.player(f"{path}@{EXPANSIONS}")
        positions = openings(player.game)
        together, alone = (visits_a_second(player.agent, positions, threads) for threads in (cores, 1))
        each = microseconds_an_expansion(player, positions)
        print(
            f"{player.game.name}: {each:.1f} microseconds an expansion; "
            f"{cores} cores search {together / alone:.2f} times as fast as one"
        )
