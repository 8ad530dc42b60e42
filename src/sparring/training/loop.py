"""The training loop: rounds of training, with metrics, snapshots and saves between them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

from sparring.cancelling import Cancelled, current_scope, on_calling_thread
from sparring.display import ShownInNotebooks
from sparring.threads import one_torch_thread
from sparring.training.clock import Clock
from sparring.training.diagnoses import Diagnosis, diagnose
from sparring.training.metrics import Window
from sparring.training.python_cost import PythonCost
from sparring.training.rating import Rating, rating_of
from sparring.training.run import MetricsLine
from sparring.training.strength import Strength
from sparring.training.trainer import Trainer
from sparring.training.writer import RunWriter

LINE_SECONDS = 0.5
FIRST_SNAPSHOT, SNAPSHOT_GROWTH = 10_000, 1.4
FREE_START_SECONDS = 1.0  # Of getting ready, so that a run of a few seconds still trains.
# How far past a budget of minutes the last batch, a first batch, and the last measuring may go.
LAST_BATCH_SECONDS, FIRST_BATCH_SECONDS, LAST_MEASURE_SECONDS, LAST_MEASURE_SHARE = 0.5, 2.0, 2.0, 0.04


@dataclass(frozen=True)
class Status(ShownInNotebooks):
    """How far a run has got, and how it is doing. `train` and `resume` return one."""

    folder: Path
    game: str
    method: str
    steps: int
    games: int
    seconds: float
    done: float
    """The share of the run's budget that is used, from 0 to 1."""
    seconds_left: float
    latest: MetricsLine
    """The latest value of each metric."""
    measured_at: dict[str, int]
    """For each metric, the step at which its latest value was measured."""
    rating: Rating | None
    """How strong the agent was when it was last measured, or None before its first match."""
    diagnoses: list[Diagnosis]
    """What is going wrong. The list is empty for a healthy run."""
    notes: list[str]
    """Remarks on the settings, such as that the run samples off-policy."""
    head_start: list[str]
    """What the run had from an earlier agent, recorded games or chosen positions. Empty if it had none."""


OnProgress = Callable[[Status], None]


class Loop:
    """Only the leading rank has a writer. The others train, and stop when any rank does."""

    def __init__(
        self,
        trainer: Trainer,
        folder: Path,
        writer: RunWriter | None,
        clock: Clock,
        progress: OnProgress | None,
    ) -> None:
        self.trainer, self.folder, self.writer, self.clock, self.progress = (
            trainer,
            folder,
            writer,
            clock,
            progress,
        )
        self.settings, self.window = trainer.settings, Window(trainer)
        self.lines: list[MetricsLine] = []
        self.latest: MetricsLine = {}
        self.measured_at: dict[str, int] = {}
        for line in writer.run.metrics() if writer else []:
            self._remember(line)
        share = self.settings.measuring_share
        self.strength = Strength(trainer.agent, writer.run, share, clock, self.lines) if writer else None
        self.deadline = 60 * self.settings.minutes if self.settings.minutes else inf
        self.began_at = self.saved_at = trainer.counts.seconds
        self.python_cost = PythonCost(trainer.game, clock)

    def run(self) -> Status:
        """Train until the budget is spent or a stop is asked for. Sound weights are saved in any case."""
        self.clock.seconds = self.trainer.counts.seconds + max(self.clock.now() - FREE_START_SECONDS, 0)
        try:
            with one_torch_thread():
                self._train()
        except FloatingPointError:
            self._log(self.window.totals() | {"not_finite": 1})
            raise
        except BaseException:  # A faulty rule, say, or a closed pipe under `progress`.
            with suppress(OSError, FloatingPointError):
                self._save()
            raise
        return self.status()

    @property
    def done(self) -> float:
        counts = self.trainer.counts
        if self.settings.steps:
            return min(counts.steps / self.settings.steps, 1.0)
        if self.settings.total_games:
            return min(counts.games / self.settings.total_games, 1.0)
        return min(counts.seconds / self.deadline, 1.0)

    def status(self) -> Status:
        settings, counts, done = self.settings, self.trainer.counts, self.done
        left = (1 - done) * (self.deadline if settings.minutes else counts.seconds / (done or 1))
        return Status(
            folder=self.folder,
            game=settings.game,
            method=settings.method,
            steps=counts.steps,
            games=counts.games,
            seconds=counts.seconds,
            done=done,
            seconds_left=left,
            latest=dict(self.latest),
            measured_at=dict(self.measured_at),
            rating=rating_of(self.lines),
            diagnoses=diagnose(settings.model_dump(), self.lines),
            head_start=list(self.trainer.agent.head_start),
            notes=[
                *settings.notes(),
                *self.python_cost.notes(final=done >= 1),
                *(self.writer.notes() if self.writer else []),
            ],
        )

    def _train(self) -> None:
        over, overrun = self._agree(self.done >= 1), FIRST_BATCH_SECONDS
        while not over:
            current_scope().check()
            line_is_due = self.writer is not None and self._line_is_due()
            try:
                with self.clock.until(self.deadline + overrun), self.python_cost.measuring():
                    if self.trainer.lessons:
                        self.trainer.learn_from_records()
                    else:
                        self.window.play_round(measuring_kl=line_is_due)
            except Cancelled:
                over = True
            self.trainer.counts.seconds, overrun = self.clock.now(), LAST_BATCH_SECONDS
            over = self._agree(over or self.done >= 1 or self.clock.stop_asked)
            if self.writer and (line_is_due or over):
                self._between_rounds(self.writer, final=over)

    def _agree(self, wish: bool) -> bool:
        return bool(self.trainer.ranks.total(int(wish))[0])

    def _line_is_due(self) -> bool:
        """Early lines come by steps, to catch the fast start; a long run's lines thin out."""
        counts = self.trainer.counts
        grown = counts.steps >= 1.25 * self.latest.get("steps", 0)
        return bool(
            grown or counts.seconds >= self.latest["seconds"] + max(LINE_SECONDS, counts.seconds / 1000)
        )

    def _between_rounds(self, writer: RunWriter, *, final: bool) -> None:
        counts, has_news = self.trainer.counts, self.window.has_rounds
        if has_news:
            self._log(self.window.close() | self._measured(final))
        if final or counts.seconds >= self.saved_at + self.settings.save_seconds:
            self._save()
        due = max(FIRST_SNAPSHOT, SNAPSHOT_GROWTH * writer.last_snapshot)
        if counts.steps > writer.last_snapshot and (final or counts.steps >= due):
            writer.snapshot(self.trainer.agent, counts.steps)
        if (progress := self.progress) and self.lines:
            status = self.status()
            on_calling_thread(lambda: progress(status))

    def _measured(self, final: bool) -> MetricsLine:
        assert self.strength
        steps = self.trainer.counts.steps
        if self.clock.stop_asked or not (final or self.strength.is_due(steps)):
            return {}
        if not final:
            return self.strength.measure(steps, self.deadline)
        trained = self.clock.now() - self.began_at
        overrun = max(LAST_MEASURE_SECONDS, LAST_MEASURE_SHARE * trained)
        # It aims short of its limit, since a match that is cut off tells nothing.
        spare = 0.75 * min(overrun, trained / 10, self.deadline + overrun - self.clock.now())
        return self.strength.measure(steps, self.deadline + overrun, spare)

    def _log(self, line: MetricsLine) -> None:
        if self.writer:
            self.writer.log(line)
        self._remember(line)

    def _remember(self, line: MetricsLine) -> None:
        self.lines.append(line)
        self.latest |= line
        self.measured_at |= dict.fromkeys(line, int(line["steps"]))

    def _save(self) -> None:
        if self.writer:
            self.writer.save(*self.trainer.state(), self.trainer.agent)
            self.saved_at = self.trainer.counts.seconds
