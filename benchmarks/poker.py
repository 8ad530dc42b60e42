"""Train on Kuhn and Leduc poker with the defaults, and run OpenSpiel's NFSP for the same time.

    python benchmarks/poker.py [kuhn] [leduc] [--minutes M] [--seeds N] [--no-nfsp]

Both are graded by OpenSpiel's own exploitability, on its own games. By default Kuhn gets 1 minute and Leduc
5. NFSP has the settings of OpenSpiel's example for each game. It needs `open-spiel` and `dm-tree`.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyspiel

import sparring
from sparring.threads import core_count

sys.path.remove(str(Path(__file__).resolve().parent))  # Its open_spiel.py would hide the package.

EXAMPLES = Path(__file__).parents[1] / "examples"
MINUTES = {"kuhn": 1, "leduc": 5}
MOVES = {"kuhn": ("pass", "bet"), "leduc": ("fold", "call", "raise")}  # In the order of OpenSpiel's actions.
CARDS = {"kuhn": "JQK", "leduc": "JJQQKK"}
EPSILON_STEPS = {"kuhn": 3_000_000, "leduc": 20_000_000}


def decisions(name, state, moves=()):
    """Each of OpenSpiel's states in which a player chooses, with the text of our position for it."""
    if state.is_player_node():
        yield state, " ".join(moves)
    names = CARDS[name] if state.is_chance_node() else MOVES[name]
    for action in state.legal_actions():
        yield from decisions(name, state.child(action), (*moves, names[action]))


def exploitability(name, policy_in):
    """`policy_in` takes OpenSpiel's state and our text, and gives a probability for each of its actions."""
    game, table = pyspiel.load_game(f"{name}_poker"), {}
    for state, text in decisions(name, game.new_initial_state()):
        if (known := state.information_state_string()) not in table:
            shares = np.array(policy_in(state, text), float)[state.legal_actions()]
            table[known] = list(zip(state.legal_actions(), shares / shares.sum(), strict=True))
    return pyspiel.exploitability(game, table)


def ours(name, minutes, seed):
    game = sparring.game(EXAMPLES / f"{name}.py")
    with tempfile.TemporaryDirectory() as folder:
        sparring.train(game, steps=1000, out=Path(folder, "compiling"))
        status = sparring.train(game, minutes=minutes, seed=seed, out=Path(folder, "run"))
        player = sparring.player(status.folder, game)
    theirs = exploitability(name, lambda _, text: [player.policy(text).get(move, 0) for move in MOVES[name]])
    own = sparring.grade(player)
    return (
        f"{theirs:.4f} after {status.games:,} games ({status.steps:,} steps); sparring grade says "
        f"{own.exploitability:.4f}, and {own.values[0]:.4f} for the first player"
    )


def nfsp(name, minutes, seed):
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch.nfsp import MODE, NFSP

    table = rl_environment.Environment(f"{name}_poker")
    table.seed(seed)
    sizes = table.observation_spec()["info_state"][0], table.action_spec()["num_actions"]
    settings = {
        "hidden_layers_sizes": [128],
        "reservoir_buffer_capacity": 2_000_000,
        "anticipatory_param": 0.1,
        "replay_buffer_capacity": 200_000,
        "epsilon_decay_duration": EPSILON_STEPS[name],
        "epsilon_start": 0.06,
        "epsilon_end": 0.001,
    } | ({"update_target_network_every": 19_200, "discount_factor": 1.0} if name == "leduc" else {})
    agents = [NFSP(seat, *sizes, seed=10 * seed + 5 * seat, **settings) for seat in range(2)]
    games, end = 0, time.perf_counter() + 60 * minutes
    while time.perf_counter() < end:
        step, games = table.reset(), games + 1
        while not step.last():
            step = table.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)

    def average_policy(state, _):
        table.set_state(state)
        with (agent := agents[state.current_player()]).temp_mode_as(MODE.AVERAGE_POLICY):
            return agent.step(table.get_time_step(), is_evaluation=True).probs

    return f"{exploitability(name, average_policy):.4f} after {games:,} games"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("games", nargs="*", default=list(MINUTES))
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--no-nfsp", action="store_true")
    given = parser.parse_args()
    learners = {"sparring": ours} | ({} if given.no_nfsp else {"NFSP": nfsp})
    print(f"threads: {core_count()}")
    for name in given.games:
        minutes = given.minutes or MINUTES[name]
        print(f"{name}, {minutes:g} min; uniform play: {exploitability(name, lambda *_: [1, 1, 1]):.4f}")
        for seed in range(given.seeds):
            for label, learner in learners.items():
                print(f"  {label}, seed {seed}: {learner(name, minutes, seed)}", flush=True)


if __name__ == "__main__":
    main()
