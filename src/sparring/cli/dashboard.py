"""Showing a run as it trains: a live panel on a terminal, and plain lines elsewhere."""

import shlex
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from sparring.training.loop import Status

PLAIN_LINE_SECONDS = 10
SPARKS, SPARK_WIDTH = "▁▂▃▄▅▆▇█", 24
LOSSES = ("loss", "policy_loss", "value_error", "illegal_mass", "entropy_bonus")


class Dashboard:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.last: Status | None = None
        waiting = Text("Getting ready. The first run also compiles the rules, which takes some seconds.")
        self._live = Live(waiting, console=console, auto_refresh=False) if console.is_terminal else None
        self._history: dict[str, list[float]] = {"entropy": [], "mistake_rate": []}
        self._said: set[str] = set()
        self._next_line = 0.0

    def __enter__(self) -> Self:
        if self._live:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.transient = self.last is None
            self._live.stop()

    def show(self, status: Status) -> None:
        self.last = status
        if self._live:
            self._live.update(self._panel(status), refresh=True)
            return
        if status.seconds >= self._next_line or status.done == 1:
            self._next_line = status.seconds + PLAIN_LINE_SECONDS
            self.console.print("  ".join(f"{name} {text}" for name, text in _figures(status).items()))
        for key, warning in _warnings(status).items():
            if key not in self._said:
                self._said.add(key)
                self.console.print(warning)

    def _panel(self, status: Status) -> Panel:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", no_wrap=True)
        curves = {"entropy": self._spark("entropy", status), "mistakes": self._spark("mistake_rate", status)}
        for name, text in _figures(status).items():
            table.add_row(name, Text.assemble(text, "  ", (curves.get(name, ""), "cyan")))
        warnings = [
            Text(warning, "yellow", no_wrap=False, overflow="fold") for warning in _warnings(status).values()
        ]
        title = Text(f"{status.game}, {status.method}: {status.folder}")
        return Panel(
            Group(Padding(ProgressBar(1, status.done), (0, 0, 1, 0)), table, *warnings),
            title=title,
            title_align="left",
        )

    def _spark(self, key: str, status: Status) -> str:
        if key not in status.latest:
            return ""
        history = self._history[key]
        history.append(status.latest[key])
        shown, top = history[:: len(history) // SPARK_WIDTH + 1], max(history) or 1
        return "".join(SPARKS[round(max(value, 0) / top * (len(SPARKS) - 1))] for value in shown)


def closing_words(status: Status, game_flag: str, *, trained: bool) -> str:
    folder, latest = shlex.quote(str(status.folder)), status.latest
    opening = "Trained" if trained else "Nothing left to do: this run has already trained"
    lines = [f"{opening} for {status.steps:,} steps ({status.games:,} games) in {_clock(status.seconds)}."]
    if "mistake_rate" in latest:
        lines.append(f"With no search it errs in {latest['mistake_rate']:.1%} of the exam's positions.")
    if "score_vs_punisher" in latest:
        random, punisher = latest["score_vs_random"], latest["score_vs_punisher"]
        lines.append(f"It scores {random:.1%} against random and {punisher:.1%} against punisher.")
    lines += [f"{found.finding} {found.advice}" for found in status.diagnoses]
    commands = (f"play {folder}", f"grade {folder}", f"report {folder}", f"resume {folder} --minutes 5")
    return "\n".join([*lines, "Next:", *(f"  sparring {command}{game_flag}" for command in commands)])


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _figures(status: Status) -> dict[str, str]:
    latest = status.latest
    playing = latest["play_seconds"] / (latest["play_seconds"] + latest["learn_seconds"])
    scores = {
        key.removeprefix("score_vs_"): value for key, value in latest.items() if key.startswith("score_vs_")
    }
    figures = {
        "time": f"{_clock(status.seconds)} ({status.done:.0%}), {_clock(status.seconds_left)} left",
        "steps": f"{status.steps:,} at {latest['steps_per_second']:,.0f}/s",
        "phases": f"self-play {playing:.0%}, learning {1 - playing:.0%}",
        "entropy": f"{latest['entropy']:.2f} of {latest['max_entropy']:.2f}",
        "losses": ", ".join(f"{key.replace('_', ' ')} {latest[key]:.3g}" for key in LOSSES if key in latest),
        "scores": ", ".join(f"{score:.0%} v {name}" for name, score in scores.items()),
    }
    return figures | ({"mistakes": f"{latest['mistake_rate']:.1%}"} if "mistake_rate" in latest else {})


def _warnings(status: Status) -> dict[str, str]:
    found = {diagnosis.name: f"{diagnosis.finding} {diagnosis.advice}" for diagnosis in status.diagnoses}
    return {note: note for note in status.notes} | found
