"""Learning from recorded games, a gradient step at a time, so that a run can stop and resume anywhere."""

import math
from collections.abc import Callable

import numpy as np

from sparring.agents.agent import Agent
from sparring.cancelling import Cancelled, CancelScope
from sparring.methods.base import joined, rows_of
from sparring.methods.imitation import PolicyImitation, RecordedMoves, ValueImitation
from sparring.methods.settings import Settings
from sparring.nets.base import Dropout, Optimiser, StepSize
from sparring.nets.storage import Arrays
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.records.played import PlayedGames, plies
from sparring.rules.batch import final_scores, random_walk, starts, step
from sparring.rules.chance import by_chance
from sparring.rules.game_batch import NO_ACTION, GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.results import ONGOING
from sparring.rules.survey import typical_game
from sparring.threads import even_slices

MOVES_A_STEP, FEWEST_STEPS = 256, 32
SHOWN_MOVES, SHOWN_AT_ONCE = 50_000, 64
MOST_MOVES_A_PART, MOST_BYTES_A_PART = 2**16, 2**26


def games_played_by(agent: Agent, settings: Settings, time_is_up: Callable[[], bool]) -> PlayedGames:
    """Games against itself, each from a few random moves, for another agent to learn from."""
    game, typical, rng = (
        agent.game,
        typical_game(agent.game),
        np.random.default_rng([settings.seed, 0, 0, 0, 4]),
    )
    player, batches = AgentPlayer(agent, "the teacher"), []
    for _ in range(math.ceil(SHOWN_MOVES / typical.length / SHOWN_AT_ONCE)):
        openings = rng.integers(1 + int(typical.length / 3), size=SHOWN_AT_ONCE)
        set_ups = random_walk(game, starts(game, SHOWN_AT_ONCE), openings, rng)
        games = GameBatch(game, set_ups)
        for _ in range(min(settings.longest_game, int(4 * typical.length))):
            if len(rows := games.ongoing[games.by_chance[games.ongoing]]):
                games.roll(rows, rng.random(len(rows)))
            if len(rows := games.ongoing[~games.by_chance[games.ongoing]]):
                games.play(rows, player.sample(games.states[rows], rng))
        is_played = games.actions != NO_ACTION
        batches.append((set_ups, is_played.sum(axis=1), games.outcomes, games.actions[is_played]))
        if time_is_up():
            break
    set_ups, lengths, outcomes, actions = map(np.concatenate, zip(*batches, strict=True))
    firsts = lengths.cumsum() - lengths
    return PlayedGames(set_ups, np.arange(len(set_ups)), firsts, lengths, outcomes, actions.astype(np.int32))


class Lessons:
    """Each pass shuffles the games and cuts them into parts. Only the part in hand is held as positions."""

    def __init__(self, learner: Agent, settings: Settings, state: Arrays) -> None:
        """`state` is what `state` gave, or at first the fields of `PlayedGames`."""
        self.learner, self.settings = learner, settings
        self.played = PlayedGames._make(state[name] for name in PlayedGames._fields)
        self.part, self.step = map(int, state.get("place", (0, 0)))
        room = min(MOST_MOVES_A_PART, MOST_BYTES_A_PART / self.played.set_ups[0].nbytes)
        self.parts_a_pass = min(math.ceil(len(self.played.actions) / room), len(self.played.lengths))
        self._moves: RecordedMoves | None = None
        self._imitation = ValueImitation(learner) if learner.head.looks_ahead else PolicyImitation(learner)

    @property
    def passes(self) -> int:
        """Those that are finished."""
        return self.part // self.parts_a_pass

    @property
    def is_under_way(self) -> bool:
        """Until it is, no lack of time cuts it short."""
        return self.part > 0 or self.step >= FEWEST_STEPS

    def state(self) -> Arrays:
        return self.played._asdict() | {"place": np.array([self.part, self.step])}

    def take_step(self, optimiser: Optimiser, ranks: Ranks) -> None:
        """All ranks take the same step. If it ends in `Cancelled`, nothing has changed."""
        own, rng = self.settings, np.random.default_rng([self.settings.seed, self.part, self.step, 0, 1])
        try:
            moves = self._moves = self._moves or self._moves_of_part()
            spans = even_slices(len(moves.actions), 1 + len(moves.actions) // MOVES_A_STEP)
            cells, objective = self._imitation.lesson(rows_of(moves, spans[self.step]), rng)
            if len(cells):
                optimiser.find_gradient(cells, objective, Dropout(own.dropout, rng))
            is_cancelled = False
        except Cancelled:
            is_cancelled = True
        if ranks.total(int(is_cancelled))[0]:
            raise Cancelled
        if len(cells):
            if not math.isfinite(objective.means()["loss"]):
                raise FloatingPointError("The loss is not finite.")
            done = (self.part + self.step / len(spans)) / (self.parts_a_pass * own.record_epochs)
            rate = own.learning_rate * max(1 - done, 0)
            with CancelScope(shielded=True):
                optimiser.update(StepSize(rate, own.table_rate, own.max_gradient_norm), ranks)
        self.step += 1
        if self.step == len(spans):
            self.part, self.step, self._moves = self.part + 1, 0, None

    def _moves_of_part(self) -> RecordedMoves:
        game, played, seed = self.learner.game, self.played, self.settings.seed
        games = np.random.default_rng([seed, self.passes, 0, 0, 2]).permutation(len(played.lengths))
        games = np.array_split(games, self.parts_a_pass)[self.part % self.parts_a_pass]
        games.sort()
        ends, chosen = played.set_ups[played.set_up_of[games]], []
        for ply in plies(game, played, games):
            is_last = (ply.left == 0) | (ply.outcomes != ONGOING)
            places = games.searchsorted(ply.games[is_last])
            ends[places] = step(game, ply.states[is_last], ply.actions[is_last])[0]
            chosen.append(rows_of(ply, np.flatnonzero(~by_chance(game, ply.states))))
        moves = RecordedMoves(played.set_ups[:0], games[:0], np.zeros((0, game.players), np.float32))
        if chosen:
            every, kind = joined(chosen), kind_of(game)
            scores = final_scores(game, ends[games.searchsorted(every.games)], played.outcomes[every.games])
            returns = (scores - kind.middle) / kind.spread * self.settings.discount ** every.left[:, None]
            moves = RecordedMoves(every.states, every.actions, returns.astype(np.float32))
        return rows_of(
            moves, np.random.default_rng([seed, self.part, 0, 0, 3]).permutation(len(moves.actions))
        )
