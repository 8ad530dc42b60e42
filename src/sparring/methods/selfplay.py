"""Playing training games: one loop for every method, network and opponent.

Games are played side by side in a fixed number of slots, and a finished game's slot goes to the next game.
With a compiled head and network the whole loop is one kernel, so threads do not wait for each other.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.options import Afterstates, Options, Symmetries, room_for, symmetries_of
from sparring.agents.sampling import draw_one
from sparring.arrays import Cells, Floats, Ints, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.compiled.records import NeedsPython, fused
from sparring.compiled.streams import Stream, stream_from, uniform
from sparring.methods.episodes import Episodes, Games, Steps, no_steps, with_more_room
from sparring.methods.settings import Settings
from sparring.nets.base import Dropout, Runner
from sparring.nets.dense import BLOCK
from sparring.players.base import Player
from sparring.rules.batch import random_step
from sparring.rules.calls import Rules, legal_actions, mover, observe, outcome, play
from sparring.rules.results import ONGOING

SURE = 0.8  # A value beyond this marks a game as all but decided.
EMPTY = -1  # The game in a slot that has none.
CACHED_BYTES, BATCH_BYTES = (
    2**20,
    2**27,
)  # The slots' room: in a kernel, and where each ply costs Python calls.
_MIXER = 6364136223846793005


class Actor(Protocol):
    """Whatever fills in the options' logits and values: an agent's head, or a search on top of one."""

    def evaluate(
        self,
        rules: Rules,
        network: Runner,
        symmetries: Symmetries,
        states: States,
        cells: Cells,
        options: Options,
        after: Afterstates,
        only_wins: bool,
        /,
    ) -> None: ...


class Exploration(NamedTuple):
    """As the settings of the same names."""

    random_starts: float
    random_start_actions: int
    temperature: float
    epsilon: float
    resign: float
    longest_game: int


class Slots(NamedTuple):
    """The games in play fill the first slots."""

    games: Ints
    states: States
    cells: Cells
    start: State
    weights: Floats  # (actions,): working memory for a draw
    stream: Stream
    used: Ints  # (3,): slots in play, games begun, and steps recorded


LIVE, BEGUN, RECORDED = range(3)


@dataclass(frozen=True)
class Rival(NeedsPython):
    """An opponent other than the learner itself. It takes the other seat from each game's `learner_seats`."""

    player: Player
    learner_seats: Ints
    rng: np.random.Generator

    def replied(
        self, rules: Rules, exploration: Exploration, slots: Slots, after: Afterstates, games: Games
    ) -> bool:
        """Play an action in each game where it is to move. False if there is none."""
        rows = np.empty(len(slots.games), np.int64)
        if not len(rows := rows[: _rivals_turns(rules, slots, self.learner_seats, rows)]):
            return False
        actions = np.ascontiguousarray(self.player.sample(slots.states.take(rows, axis=0), self.rng))
        _play_actions(rules, exploration, slots, after, games, rows, actions)
        return True


class SelfPlay:
    """The memory for some games, which each round uses again. Its `Episodes` last until the next `play`."""

    def __init__(self, agent: Agent, settings: Settings, resign: float = 0.0) -> None:
        self.agent, self.settings = agent, settings
        self.exploration = Exploration(
            settings.random_starts,
            settings.random_start_actions,
            settings.temperature,
            settings.epsilon,
            resign,
            settings.longest_game,
        )
        self._identity, self._steps = symmetries_of(agent.game, every=False), no_steps(agent)
        self._room: tuple[int, Slots, Options, Afterstates] | None = None

    def play(
        self, actor: Actor, count: int, rng: np.random.Generator, rival: Rival | None = None
    ) -> Episodes:
        """Play `count` games to their ends. Only the learner's steps are recorded."""
        agent, settings = self.agent, self.settings
        network = agent.network.runner(Dropout(settings.dropout * settings.dropout_in_sampling, rng))
        in_python = any(isinstance(part, NeedsPython) for part in (actor, network, rival))
        slots, options, after = self._room_for(
            *((count, BATCH_BYTES) if in_python else (BLOCK, CACHED_BYTES))
        )
        slots.used[:], slots.stream[:] = 0, stream_from(rng)
        games = Games(*np.empty((len(Games._fields), count), np.int64))
        # A rival's games are scored, and a guess at how one would have ended is no score.
        exploration = self.exploration._replace(resign=0.0) if rival else self.exploration
        rules = agent.game.rules
        while not _play(
            rules,
            actor,
            network,
            rival,
            self._identity,
            exploration,
            slots,
            options,
            after,
            games,
            self._steps,
        ):
            self._steps = with_more_room(self._steps, len(self._steps.games) + 16 * count + len(slots.games))
        recorded = slots.used[RECORDED]
        return Episodes(games, Steps._make([column[:recorded] for column in self._steps]))

    def _room_for(self, most: int, most_bytes: int) -> tuple[Slots, Options, Afterstates]:
        if self._room is None or self._room[0] != most:
            game, outputs = self.agent.game, self.agent.network.shape.outputs
            options, after = room_for(game, outputs, self.agent.head.looks_ahead, most, most_bytes)
            count, start = len(options.values), np.array(game.start_state, np.int64)
            slots = Slots(
                np.empty(count, np.int64),
                np.empty((count, len(start)), np.int64),
                np.empty((count, game.cell_count), np.uint8),
                start,
                np.empty(game.actions, np.float32),
                np.zeros(1, np.uint64),
                np.zeros(3, np.int64),
            )
            self._room = most, slots, options, after
        return self._room[1:]


@fused
def _play(
    rules: Rules,
    actor: Actor,
    network: Runner,
    rival: Rival | None,
    identity: Symmetries,
    exploration: Exploration,
    slots: Slots,
    options: Options,
    after: Afterstates,
    games: Games,
    steps: Steps,
) -> bool:
    """True once every game is over. False if `steps` needs more room first."""
    while _fill_slots(rules, exploration, slots, after, games):
        live = slots.used[LIVE]
        if slots.used[RECORDED] + live > len(steps.games):
            return False
        if rival is not None and rival.replied(rules, exploration, slots, after, games):
            continue
        _list_options(rules, slots, options, after)
        actor.evaluate(
            rules, network, identity, slots.states[:live], slots.cells[:live], options, after, True
        )
        _move(rules, exploration, slots, options, after, games, steps)
    return True


@kernel
def _fill_slots(
    rules: Rules, exploration: Exploration, slots: Slots, after: Afterstates, games: Games
) -> int:
    """Close up the slots of finished games, and begin new games in those that are free."""
    live = 0
    for slot in range(slots.used[LIVE]):
        if slots.games[slot] == EMPTY:
            continue
        if live < slot:
            slots.games[live] = slots.games[slot]
            copy_row(slots.states[slot], slots.states[live])
            copy_row(slots.cells[slot], slots.cells[live])
        live += 1
    while live < len(slots.games) and slots.used[BEGUN] < len(games.outcomes):
        game, state, opening, signature = slots.used[BEGUN], slots.states[live], 0, 0
        copy_row(slots.start, state)
        if uniform(slots.stream) < exploration.random_starts:
            opening = 1 + int(uniform(slots.stream) * exploration.random_start_actions)
        for _ in range(opening):
            random_step(rules, state, np.float64(uniform(slots.stream)), after.mask, after.spare)
        observe(rules, state, slots.cells[live])
        for word in state:
            signature = (signature + word) * _MIXER
        games.outcomes[game], games.openings[game], games.lengths[game] = ONGOING, opening, 0
        slots.games[live], games.signatures[game] = game, signature
        slots.used[BEGUN], live = game + 1, live + 1
    slots.used[LIVE] = live
    return live


@kernel
def _list_options(rules: Rules, slots: Slots, options: Options, after: Afterstates) -> None:
    for slot in range(slots.used[LIVE]):
        first = options.starts[slot]
        options.starts[slot + 1] = first + legal_actions(
            rules, slots.states[slot], after.mask, options.actions[first:]
        )


@kernel
def _move(
    rules: Rules,
    exploration: Exploration,
    slots: Slots,
    options: Options,
    after: Afterstates,
    games: Games,
    steps: Steps,
) -> None:
    """In each slot: draw one of the options, record the step, and play it."""
    for slot in range(slots.used[LIVE]):
        first, last = options.starts[slot], options.starts[slot + 1]
        actions, given = options.actions[first:last], -1
        for index in range(len(actions) if options.chosen[slot] >= 0 else 0):
            given = index if actions[index] == options.chosen[slot] else given
        chance, logits = np.float64(uniform(slots.stream)), options.logits[first:last]
        drawn = draw_one(logits, chance, exploration.temperature, exploration.epsilon, given, slots.weights)
        option, game, step = first + drawn.option, slots.games[slot], slots.used[RECORDED]

        slots.used[RECORDED] += 1
        copy_row(slots.states[slot], steps.states[step])
        copy_row(slots.cells[slot], steps.cells[step])
        if steps.masks.shape[1]:
            for action in range(steps.masks.shape[1]):
                steps.masks[step, action] = False
            for action in actions:
                steps.masks[step, action] = True
        steps.games[step], steps.movers[step] = game, mover(rules, slots.states[slot])
        steps.move_numbers[step] = games.openings[game] + games.lengths[game]
        steps.actions[step], steps.choices[step] = options.actions[option], drawn.choices
        steps.probabilities[step], steps.sampled_probabilities[step] = (
            drawn.probability,
            drawn.sampled_probability,
        )
        steps.entropies[step], steps.values[step] = drawn.entropy, options.values[slot]
        steps.action_values[step] = options.action_values[option]

        if len(after.states):  # The head has already played and observed it.
            copy_row(after.states[option], slots.states[slot])
            if after.input_rows[option] >= 0:
                copy_row(after.cells[after.input_rows[option]], slots.cells[slot])
            _enter(
                exploration,
                slots,
                games,
                slot,
                options.actions[option],
                after.lengths[option],
                after.outcomes[option],
            )
        else:
            _play_action(rules, exploration, slots, after, games, slot, options.actions[option])
        if abs(options.values[slot]) > SURE and uniform(slots.stream) < exploration.resign:
            slots.games[slot] = EMPTY


@inlined
def _play_action(
    rules: Rules,
    exploration: Exploration,
    slots: Slots,
    after: Afterstates,
    games: Games,
    slot: int,
    action: int,
) -> None:
    play(rules, slots.states[slot], action, after.spare)
    copy_row(after.spare, slots.states[slot])
    ending = outcome(rules, after.spare)
    if ending == ONGOING:
        observe(rules, after.spare, slots.cells[slot])
    _enter(exploration, slots, games, slot, action, 1, ending)


@inlined
def _enter(
    exploration: Exploration, slots: Slots, games: Games, slot: int, action: int, length: int, ending: int
) -> None:
    game = slots.games[slot]
    games.outcomes[game], games.lengths[game] = ending, games.lengths[game] + length
    games.signatures[game] = (games.signatures[game] + action + 1) * _MIXER
    if ending != ONGOING or games.lengths[game] >= exploration.longest_game:
        slots.games[slot] = EMPTY


@kernel
def _rivals_turns(rules: Rules, slots: Slots, learner_seats: Ints, rows: Ints) -> int:
    count = 0
    for slot in range(slots.used[LIVE]):
        rows[count] = slot
        count += mover(rules, slots.states[slot]) != learner_seats[slots.games[slot]]
    return count


@kernel
def _play_actions(
    rules: Rules,
    exploration: Exploration,
    slots: Slots,
    after: Afterstates,
    games: Games,
    rows: Ints,
    actions: Ints,
) -> None:
    for index, slot in enumerate(rows):
        _play_action(rules, exploration, slots, after, games, slot, actions[index])
