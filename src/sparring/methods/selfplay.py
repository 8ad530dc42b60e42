"""Playing training games: one loop for every method, network and opponent.

Games are played side by side in a fixed number of slots, and a finished game's slot goes to the next game.
With a compiled head and network the whole loop is one kernel, so threads do not wait for each other.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.options import Options, Query
from sparring.arrays import Ints, States
from sparring.compiled.records import NeedsPython, fused
from sparring.methods.episodes import Episodes, Steps, no_games, no_steps, with_more_room
from sparring.methods.settings import Settings
from sparring.methods.slots import (
    LIVE,
    RECORDED,
    Exploration,
    Slots,
    Table,
    fill_slots,
    list_options,
    make_moves,
    play_actions,
    rivals_turns,
    roll_dice,
)
from sparring.nets.base import Dropout, Runner
from sparring.nets.dense import BLOCK
from sparring.players.base import Player

CACHED_BYTES, BATCH_BYTES = 2**20, 2**27  # The slots' room: in a kernel, and where each ply calls Python.


class Actor(Protocol):
    """Whatever fills in the options' logits and values: an agent's head, or a search on top of one."""

    def evaluate(self, network: Runner, query: Query, options: Options, /) -> None: ...


@dataclass(frozen=True)
class Rival(NeedsPython):
    """An opponent other than the learner itself. It takes all seats but each game's `learner_seats`."""

    player: Player
    learner_seats: Ints
    rng: np.random.Generator

    def replied(self, table: Table) -> bool:
        """Play an action in each game where it is to move. False if there is none."""
        rows = np.empty(len(table.slots.games), np.int64)
        if not len(rows := rows[: rivals_turns(table, self.learner_seats, rows)]):
            return False
        actions = self.player.sample(table.slots.states.take(rows, axis=0), self.rng)
        play_actions(table, rows, np.ascontiguousarray(actions))
        return True


class SelfPlay:
    """The memory for some games, which each round uses again. Its `Episodes` last until the next `play`."""

    def __init__(self, agent: Agent, settings: Settings, starts: States | None = None) -> None:
        """Each game begins at a random one of the unfinished `starts`, or else at the game's own start."""
        self.agent, self.settings, self._steps = agent, settings, no_steps(agent)
        self._starts = np.array([agent.game.start_state]) if starts is None else starts
        self._slots: dict[int, Slots] = {}
        self.stream = np.zeros(1, np.uint64)

    def play(
        self,
        actor: Actor,
        count: int,
        rng: np.random.Generator,
        rival: Rival | None,
        resign: float = 0,
        patience: float = math.inf,
    ) -> Episodes:
        """Play `count` games to their ends. Only the learner's steps are recorded."""
        own = self.settings
        network = self.agent.network.runner(Dropout(own.dropout * own.dropout_in_sampling, rng))
        in_python = rival or isinstance(actor, NeedsPython) or isinstance(network, NeedsPython)
        slots = self._slots_for(count, BATCH_BYTES) if in_python else self._slots_for(BLOCK, CACHED_BYTES)
        slots.counts[:], self.stream[0] = 0, rng.bit_generator.random_raw()
        # A rival's games are scored, and a guess at how one would have ended is no score.
        resign = 0.0 if rival else float(resign)
        exploration = Exploration(  # A default of 0 or 1 is an int, for which the loop would compile again.
            float(own.random_starts),
            own.random_start_actions,
            float(own.temperature),
            float(own.epsilon),
            own.longest_game,
            resign,
            int(min(own.longest_game, patience)),
        )
        table = Table(self.agent.game.rules, exploration, slots, no_games(count, self.agent.game.players))
        while not _play(actor, network, rival, table, self._steps):
            self._steps = with_more_room(
                self._steps, len(self._steps.games) + 16 * count + 2 * len(slots.games)
            )
        recorded = slots.counts[RECORDED]
        return Episodes(table.games, Steps._make([column[:recorded] for column in self._steps]))

    def _slots_for(self, most: int, most_bytes: int) -> Slots:
        if most not in self._slots:
            options, starts = self.agent.room_for(most, most_bytes), self._starts
            count, weights = len(options.values), np.empty(len(options.mask), np.float32)
            games, states = np.empty(count, np.int64), np.tile(starts[0], (count, 1))
            cells, viewers = np.empty((count, options.images.shape[1]), np.uint8), np.empty_like(games)
            counts = np.zeros(3, np.int64)
            slots = Slots(games, states, cells, viewers, options, starts, weights, self.stream, counts)
            self._slots = {most: slots}
        return self._slots[most]


@fused
def _play(actor: Actor, network: Runner, rival: Rival | None, table: Table, steps: Steps) -> bool:
    """True once every game is over. False if `steps` needs more room first."""
    slots = table.slots
    while fill_slots(table):
        live = slots.counts[LIVE]
        if slots.counts[RECORDED] + live > len(steps.games):
            return False
        if table.rules.chances and roll_dice(table, steps):
            continue
        if rival is not None and rival.replied(table):
            continue
        list_options(table.rules, slots.states[:live], slots.options)
        actor.evaluate(
            network, Query(table.rules, slots.states[:live], slots.cells[:live], 1, True), slots.options
        )
        make_moves(table, steps)
    return True
