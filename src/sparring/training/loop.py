"""The training loop: rounds of training, with metrics, snapshots and saves between them."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import torch

from sparring.display import ShownInNotebooks
from sparring.threads import in_parallel, shares
from sparring.training.diagnoses import Diagnosis, diagnose
from sparring.training.metrics import Window, divergence, policy_on
from sparring.training.run import MetricsLine
from sparring.training.strength import Strength
from sparring.training.trainer import Trainer
from sparring.training.writer import RunWriter

LINE_SECONDS = 0.5
FIRST_SNAPSHOT, SNAPSHOT_GROWTH = 10_000, 1.4


@dataclass(frozen=True)
class Status(ShownInNotebooks):
    """A run as it stands."""

    folder: Path
    game: str
    method: str
    steps: int
    games: int
    seconds: float
    done: float
    """The share of the run's budget."""
    seconds_left: float
    latest: MetricsLine
    """The latest value of each metric."""
    diagnoses: list[Diagnosis]
    notes: list[str]


OnProgress = Callable[[Status], None]


class Loop:
    """Only the team's leader has a writer; the other ranks train and follow its word on when to stop."""

    def __init__(
        self, trainer: Trainer, folder: Path, writer: RunWriter | None, progress: OnProgress | None
    ) -> None:
        self.trainer, self.folder, self.writer, self.progress = trainer, folder, writer, progress
        self.settings, self.counts = trainer.settings, trainer.counts
        self.lines = writer.run.metrics() if writer else []
        self.latest = {key: value for line in self.lines for key, value in line.items()}
        self.window = Window()
        self.strength = Strength(trainer.agent, writer.run) if writer else None
        self.saved_at, self.measure_at = self.counts.seconds, 0.0

    def run(self) -> Status:
        """Train until the budget is spent. After Ctrl-C it saves, then raises KeyboardInterrupt."""
        with _one_torch_thread(), _stop_requests() as stop:
            # The first round compiles kernels, so the clock starts after it.
            clock: float | None = None
            over = self._agree(self.done >= 1)
            while not over:
                measuring_kl = self.writer is not None and self._line_is_due()
                if measuring_kl:
                    probe = self.window.probe(self.trainer.game)
                    before = policy_on(self.trainer.learner, probe)
                self.window.add(self.trainer.advance())
                if clock is not None:
                    self.counts.seconds += perf_counter() - clock
                    clock = perf_counter()
                over = self._agree(self.done >= 1 or stop.is_set())
                if self.writer and (measuring_kl or over):
                    kl = (
                        {"kl": divergence(before, policy_on(self.trainer.learner, probe))}
                        if measuring_kl
                        else {}
                    )
                    self._write_line(self.writer, kl, final=over, hurry=stop.is_set())
                clock = clock or perf_counter()
        if stop.is_set():
            raise KeyboardInterrupt
        return self.status()

    @property
    def done(self) -> float:
        if self.settings.steps:
            return min(self.counts.steps / self.settings.steps, 1.0)
        if self.settings.total_games:
            return min(self.counts.games / self.settings.total_games, 1.0)
        return min(self.counts.seconds / (60 * (self.settings.minutes or 1)), 1.0)

    def status(self) -> Status:
        settings, counts, done = self.settings, self.counts, self.done
        left = 60 * settings.minutes * (1 - done) if settings.minutes else counts.seconds * (1 / done - 1)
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
            diagnoses=diagnose(settings.model_dump(), self.lines),
            notes=settings.notes(),
        )

    def _agree(self, wish: bool) -> bool:
        return bool(self.trainer.team.total(int(wish))[0])

    def _line_is_due(self) -> bool:
        """Early lines come by steps, to catch the fast start; a long run's lines thin out."""
        gap = max(LINE_SECONDS, self.counts.seconds / 1000)
        grown = self.counts.steps >= 1.25 * self.latest.get("steps", 0)
        return bool(grown or self.counts.seconds >= self.latest["seconds"] + gap)

    def _write_line(self, writer: RunWriter, extra: MetricsLine, *, final: bool, hurry: bool) -> None:
        assert self.strength
        counts, started = self.counts, perf_counter()
        line = self.window.close(self.trainer) | extra
        if not hurry and (final or counts.seconds >= self.measure_at):
            line |= self.strength.measure(counts.steps)
            line["measure_seconds"] = perf_counter() - started
            # The first one compiles, so its time says nothing of the next.
            rest = line["measure_seconds"] / self.settings.measuring_share if self.measure_at else 0
            self.measure_at = counts.seconds + max(1, rest)
        writer.log(line)
        self.lines.append(line)
        self.latest |= line
        if final or counts.seconds >= self.saved_at + self.settings.save_seconds:
            writer.save(*self.trainer.state(), self.trainer.agent)
            self.saved_at = counts.seconds
        if final or counts.steps >= max(
            FIRST_SNAPSHOT, SNAPSHOT_GROWTH * max(writer.run.snapshots(), default=0)
        ):
            writer.snapshot(self.trainer.agent, counts.steps)
        if self.progress:
            self.progress(self.status())


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Our threads already fill the cores; PyTorch's would only spin against them."""
    usual = torch.get_num_threads()
    in_parallel(lambda _: torch.set_num_threads(1), shares(2**20))
    try:
        yield
    finally:
        torch.set_num_threads(usual)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks for a stop after this round. The second stops at once."""
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: signal.signal(number, on_signal) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
