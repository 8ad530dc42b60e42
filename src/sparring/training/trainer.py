"""One round of training for any method: play a batch of games, then learn from it."""

import math
from copy import deepcopy
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.file import Description
from sparring.arrays import States
from sparring.cancelling import Cancelled, CancelScope, current_scope
from sparring.compiled.records import NeedsPython
from sparring.errors import UserError
from sparring.methods import method_named
from sparring.methods.base import BatchSummary, joined, rows_of
from sparring.methods.episodes import Episodes, Tally, tally
from sparring.methods.own import attributes_of, own_method, restore_attributes
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import Settings
from sparring.nets import build_network
from sparring.nets.base import Dropout, StepSize
from sparring.nets.compact import expanded
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays, under, within
from sparring.players.base import Player
from sparring.ranks import Ranks
from sparring.rules.contract import Game
from sparring.rules.survey import typical_game
from sparring.threads import core_count, even_slices, in_parallel, one_torch_thread
from sparring.training.earlier import Earlier
from sparring.training.lessons import Lessons
from sparring.training.new_shape import new_shape
from sparring.training.opponents import Opponents
from sparring.training.sizing import games_in_batch, least_games_a_task

TASKS_A_CORE = 2  # A fast core then takes over some of a slow one's games.
GAMES_A_PYTHON_TASK = 64  # Where each ply costs Python calls, fewer would only wait for the GIL.
AVERAGING_STEP = 0.05  # The running mean is updated when the latest weights would get this share.
SLOW_LEARNING_SECONDS = 0.4
WARM_UP_BATCHES = 16  # A new optimiser's first steps are its largest, and would undo a head start.
MOST_SENIORITY = 32
FRESH_GENERATOR: Any = {"bit_generator": "SFC64", "has_uint32": 0, "uinteger": 0}


@dataclass
class Counts:
    steps: int = 0
    games: int = 0
    batches: int = 0
    seconds: float = 0.0
    averaged_at: int = 0
    inherited_steps: int = 0
    """Those of the agent that it started from. Its schedules go on from there."""

    @property
    def age(self) -> int:
        return self.inherited_steps + self.steps

    @property
    def seniority(self) -> float:
        """How many times longer the agent has trained than the run. Capped, so that short runs still tell."""
        return min(self.age / self.steps, MOST_SENIORITY) if self.steps else 1


@dataclass(frozen=True)
class Round:
    """What one batch of games came to. Its arrays are good until the next round begins."""

    episodes: list[Episodes]  # this rank's
    samples: Any
    tally: Tally  # over all ranks
    logged: list[dict[str, float]]  # one for each gradient step
    play_seconds: float
    learn_seconds: float


class Trainer:
    starts: States | None = None
    """Chosen positions for its games to begin at."""
    lessons: Lessons | None = None
    """Recorded games that it has yet to finish learning from."""

    def __init__(
        self,
        game: Game,
        settings: Settings,
        ranks: Ranks,
        shape: Shape | None = None,
        earlier: Earlier | None = None,
    ) -> None:
        """A new network has the `shape` that is given, or else one that can take `earlier`'s weights."""
        self.game, self.settings, self.ranks = game, settings, ranks
        own = settings.own
        self.method = (
            own_method(own.method, game, settings)
            if own.method
            else method_named(settings.method)(game, settings)
        )
        if shape and shape.outputs != self.method.head.outputs(game):
            raise UserError(
                f"{settings.method} needs other outputs than this run's network has. Undo that edit."
            )
        shape = shape or new_shape(game, settings, self.method.head, ranks, earlier)
        network = build_network(shape, settings.seed, settings.device, own.net)
        self.learner = Agent(game, network, self.method.head)
        self.agent = self.learner.twin() if settings.averaging else self.learner
        """What is saved and graded."""
        self.optimiser = network.optimiser()
        self.opponents = Opponents(self.learner, settings)
        self.counts = Counts()
        self._tables: list[tuple[SelfPlay, np.random.Generator]] = []
        self._learns_slowly = isinstance(network.runner(), NeedsPython)

    @property
    def learning_rate(self) -> float:
        own, counts = self.settings, self.counts
        warmth = min(counts.batches / WARM_UP_BATCHES, 1) if own.start_from or own.records else 1
        settling = math.sqrt(1 + (counts.age / own.settle_steps if own.settle_steps else 0))
        return warmth * own.learning_rate / settling

    def take_learner_as_start(self) -> None:
        """After its weights were set by other means than self-play."""
        self.learner.head = self.agent.head = self.method.head
        self.agent.network.load(self.learner.network.weights())
        self.optimiser = self.learner.network.optimiser()
        if self.opponents.copies:
            self.opponents = Opponents(self.learner, self.settings)

    def learn_from_records(self) -> None:
        """One gradient step, or none if it ends in `Cancelled`. Self-play keeps half of any `minutes`."""
        lessons, own = self.lessons, self.settings
        assert lessons
        lessons.take_step(self.optimiser, self.ranks)
        is_late = lessons.is_under_way and self.counts.seconds > 60 * (own.minutes or math.inf) / 2
        if lessons.passes >= own.record_epochs or self.ranks.total(int(is_late))[0]:
            if not lessons.passes:
                said = (*(own.head_start or ()), "The time allowed for learning from only part of the games.")
                self.settings = own.model_copy(update={"head_start": said})
            self.lessons = None
            self.take_learner_as_start()
            self.describe_agent()
        elif not lessons.step:
            self.agent.network.load(self.learner.network.weights())

    def describe_agent(self) -> None:
        self.agent.steps, self.agent.head_start = self.counts.age, self.settings.head_start or ()

    def rehearse(self) -> None:
        """Take a round on a copy, so that a fault in the user's code shows before anything is written."""
        if not (self.settings.own.net or self.settings.own.method):
            return
        copy = Trainer(self.game, self.settings, Ranks(alone=True), self.learner.network.shape)
        try:
            with one_torch_thread():
                copy.advance()
        except FloatingPointError:
            advice = "Look for a log of 0, a division by 0, or the square root of a negative number."
            raise UserError(f"The loss is not finite on the very first games. {advice}") from None

    def advance(self) -> Round:
        """Play, then learn. If it ends in `Cancelled`, the trainer is as it was before."""
        started, counts = perf_counter(), self.counts
        # Generators follow from the seed and the batch's number, so there is no random state to save.
        opponent = self.opponents.choose(np.random.default_rng([self.settings.seed, counts.batches]))
        rng = np.random.default_rng([self.settings.seed, counts.batches, 1 + self.ranks.rank])
        episodes, samples, total = self._play(opponent, rng)
        playing_ended = perf_counter()

        # Quick learning is simply finished. Slow learning can be stopped, so it keeps a way back.
        before = deepcopy(self.state()) if self._learns_slowly and self.ranks.size == 1 else None
        counts.steps += int(total.steps)
        counts.games += int(total.games)
        counts.batches += 1
        self.method.steps_trained = counts.steps
        progress = BatchSummary(counts.age, total.entropy / max(total.max_entropy, 1e-9))
        try:
            with CancelScope(shielded=before is None):
                logged = self._learn(self.method.before_learning(samples, progress, rng), rng)
        except Cancelled:
            assert before
            self.restore(*before)
            raise
        self.learner.head = self.agent.head = self.method.head  # The method may have tuned it.
        self.opponents.record(opponent, total.points / max(total.finished, 1), int(total.finished))
        self._average()
        self.describe_agent()
        learn_seconds = perf_counter() - playing_ended
        self._learns_slowly = learn_seconds > SLOW_LEARNING_SECONDS
        return Round(episodes, samples, total, logged, playing_ended - started, learn_seconds)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "counts": asdict(self.counts),
            "agent": Description.of(self.agent).as_json(),
            "settings": self.settings.model_dump(mode="json", exclude_none=True),
        }
        arrays = under("learner", self.learner.network.stored_weights()) | under(
            "method", self.method.state()
        )
        arrays |= under("optimiser", self.optimiser.state()) | under("opponents", self.opponents.state())
        if self.settings.own.method:
            arrays |= under("attributes", attributes_of(self.method))
        if self.agent is not self.learner:
            arrays |= under("average", self.agent.network.stored_weights())
        if self.lessons:
            arrays |= under("lessons", self.lessons.state())
        return header, arrays | ({} if self.starts is None else {"starts": self.starts})

    def restore(self, header: dict[str, Any], arrays: Arrays) -> None:
        self.counts = Counts(**header["counts"])
        self.method.steps_trained = self.counts.steps
        shape, latest = self.learner.network.shape, within("learner", arrays)
        self.agent.network.load(expanded(shape, within("average", arrays) or latest))
        self.learner.network.load(expanded(shape, latest))
        restore_attributes(self.method, within("attributes", arrays))
        self.method.restore(within("method", arrays))
        self.learner.head = self.agent.head = self.method.head
        self.optimiser.restore(within("optimiser", arrays))
        self.opponents.restore(within("opponents", arrays))
        self.starts, lessons = arrays.get("starts"), within("lessons", arrays)
        self.lessons = Lessons(self.learner, self.settings, lessons) if lessons else None
        self.describe_agent()

    def _play(self, opponent: Player | None, rng: np.random.Generator) -> tuple[list[Episodes], Any, Tally]:
        counts = self.counts
        so_far = (int(count * counts.seniority) for count in (counts.games, counts.steps))
        games = games_in_batch(self.settings.games, typical_game(self.game), *so_far)
        spans = even_slices(games, self._tasks(games, opponent))
        self._tables += [
            (SelfPlay(self.learner, self.settings, self.starts), np.random.Generator(np.random.SFC64()))
            for _ in spans[len(self._tables) :]
        ]
        seats = (np.arange(games) + counts.games) % self.game.players
        seeds = rng.integers(2**64, size=(len(spans), 4), dtype=np.uint64)

        def play(task: int) -> tuple[Episodes, Any, Tally]:
            own_seats, (table, own_rng) = seats[spans[task]], self._tables[task]
            # Making a new generator would hold the GIL for five times as long.
            own_rng.bit_generator.state = FRESH_GENERATOR | {"state": {"state": seeds[task]}}
            rival = Rival(opponent, own_seats, own_rng) if opponent else None
            episodes, samples = self.method.play(table, len(own_seats), own_rng, rival)
            return episodes, samples, tally(episodes, own_seats)

        try:
            played = in_parallel(play, range(len(spans)))
        except Cancelled:
            played = []
        if self.ranks.total(int(not played))[0]:  # All ranks give up the batch, or none does.
            raise Cancelled
        episodes, samples, tallies = zip(*played, strict=True)
        return (
            list(episodes),
            joined(samples),
            Tally(*self.ranks.total(list(map(sum, zip(*tallies, strict=True)))).tolist()),
        )

    def _tasks(self, games: int, opponent: Player | None) -> int:
        if isinstance(self.learner.network.runner(), NeedsPython):
            return min(core_count(), games)
        least = least_games_a_task(typical_game(self.game))
        if opponent or not self.method.plays_in_a_kernel:
            return max(1, min(core_count(), games // min(4 * least, GAMES_A_PYTHON_TASK)))
        return max(1, min(TASKS_A_CORE * core_count(), games // least))

    def _learn(self, samples: Any, rng: np.random.Generator) -> list[dict[str, float]]:
        settings, count = self.settings, len(samples[0])
        # Ranks must take the same number of steps, each with something to give.
        counts = self.ranks.joined(np.array([count]))
        steps = min(max(1, round(counts.mean() / settings.batch_size)), int(counts.min()))
        size = StepSize(
            self.learning_rate,
            settings.table_rate,
            settings.max_gradient_norm,
            settings.momentum,
            settings.whitening,
        )
        logged = []
        for _ in range(settings.epochs):
            # BatchNorm in a user's network sees one piece at a time, so each must be like the whole.
            shuffled = rows_of(samples, rng.permutation(count)) if steps > 1 or settings.own.net else samples
            for span in even_slices(count, steps):
                logged.append(self._step(rows_of(shuffled, span), size, Dropout(settings.dropout, rng)))
                if self.method.gone_far_enough(logged[-1]):
                    return logged
        return logged

    def _step(self, minibatch: Any, size: StepSize, dropout: Dropout) -> dict[str, float]:
        current_scope().check()
        objective = self.method.objective(minibatch)
        if prepare := getattr(objective, "prepare", None):
            prepare(self.optimiser, dropout)
        self.optimiser.find_gradient(minibatch[0], objective, dropout)
        means = objective.means()
        if self.ranks.size > 1:
            means = dict(zip(means, self.ranks.mean(np.array(list(means.values()))).tolist(), strict=True))
        if not math.isfinite(means["loss"]):
            raise FloatingPointError("The loss is not finite.")
        return means | {"gradient_norm": self.optimiser.update(size, self.ranks)}

    def _average(self) -> None:
        if self.agent is self.learner:
            return
        counts = self.counts
        share = (counts.steps - counts.averaged_at) / (
            counts.steps * counts.seniority * self.settings.averaging
        )
        if share >= AVERAGING_STEP:
            counts.averaged_at = counts.steps
            self.agent.network.move_towards(self.learner.network, min(share, 1.0))
