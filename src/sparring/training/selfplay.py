"""Playing a batch of training games to their ends."""

from typing import Any, NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.arrays import Ints
from sparring.methods.base import Episodes, Method
from sparring.nets.distributions import Draws
from sparring.players.base import Player
from sparring.rules.batch import View, step, view
from sparring.rules.results import ONGOING

_MIXER = np.int64(6364136223846793005)


class Rival(NamedTuple):
    """An opponent other than the learner itself, and the side that it takes in each game."""

    player: Player
    sides: Ints


def play_games(
    method: Method[Any], agent: Agent, count: int, rng: np.random.Generator, rival: Rival | None = None
) -> Episodes:
    """Play `count` games side by side. Only the learner's steps are recorded."""
    game = method.game
    states, opening_lengths = method.openings(count, rng)
    live, outcomes = np.arange(count), np.full(count, ONGOING)
    signatures = states @ np.full(states.shape[1], _MIXER).cumprod()
    recorded, notes, played = [], [], []
    for _ in range(method.settings.longest_game):
        seen = view(game, states)
        own_states, own_games, actions = states, live, np.empty(len(live), np.int64)
        own: Any = slice(None)
        if rival is not None:
            own = seen.movers != rival.sides[live]
            if not own.all():
                actions[~own] = rival.player.sample(states[~own], rng)
            own_states, own_games, seen = states[own], live[own], View(*(column[own] for column in seen))
        draws, noted = method.decide(agent, own_states, seen, rng)
        actions[own] = draws.actions
        recorded.append((own_states, own_games, *seen, *draws))
        notes.append(noted)
        played.append((live, actions))

        states, endings = step(game, states, actions)
        unfinished = endings == ONGOING
        if "cut_off" in noted:
            unfinished[own] &= ~noted["cut_off"]
        going = unfinished.nonzero()[0]
        if len(going) < len(live):
            outcomes[live] = endings
            states, live = states.take(going, axis=0), live[going]
            if not len(live):
                break

    all_states, game_of, cells, masks, movers, *all_draws = map(np.concatenate, zip(*recorded, strict=True))
    turns = np.arange(len(played)).repeat([len(record[1]) for record in recorded])
    games_played, actions_played = map(np.concatenate, zip(*played, strict=True))
    turn_keys = np.full(len(played), _MIXER).cumprod().repeat([len(games) for games, _ in played])
    np.add.at(signatures, games_played, (actions_played + 1) * turn_keys)
    return Episodes(
        all_states,
        View(cells, masks, movers),
        Draws(*all_draws),
        {name: np.concatenate([noted[name] for noted in notes]) for name in notes[0]},
        game_of,
        opening_lengths[game_of] + turns,
        outcomes,
        np.bincount(games_played, minlength=count),
        signatures,
    )
