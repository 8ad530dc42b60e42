"""Each of an agent's ten levels against the one below it, and level 1 against the weakest yardstick.

python benchmarks/levels.py AGENT [--game FILE] [--games 400] [--levels 1 2 3]
"""

import argparse

import sparring

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", help="a run folder or an agent file")
    parser.add_argument("--game", help="the file of a game of your own")
    parser.add_argument("--games", type=int, default=400, help="in each match")
    parser.add_argument("--levels", type=int, nargs="+", default=range(1, 11))
    options = parser.parse_args()
    game = sparring.player(options.agent, options.game).game
    for level in options.levels:
        below = f"{options.agent}@level{level - 1}" if level > 1 else "random" if game.hidden else "punisher"
        result = sparring.match(game, f"{options.agent}@level{level}", below, options.games)
        low, high = result.score_interval
        rival = below.rpartition("@")[2]
        print(f"level{level} against {rival}: {result.score:.3f} ({low:.3f} to {high:.3f})", flush=True)
