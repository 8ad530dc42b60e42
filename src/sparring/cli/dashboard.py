"""Showing a run as it trains: a live panel on a terminal, and plain lines elsewhere."""

from collections import defaultdict
from contextlib import ExitStack
from math import isfinite, nan
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from sparring.cli.progress import progress_bar
from sparring.methods.metric_names import own_metrics
from sparring.nets.shape import OWN
from sparring.shells import quoted
from sparring.training.loop import Status
from sparring.training.run import as_of

PLAIN_LINE_SECONDS, MOST_OWN_ROWS = 10, 8
SPARKS, SPARK_WIDTH = "▁▂▃▄▅▆▇█", 24
SPARKED = {
    "entropy": "entropy",
    "rating": "rating",
    "mistakes": "mistake_rate",
    "exploitability": "exploitability",
}
LOSSES = ("loss", "policy_loss", "value_error", "illegal_mass", "entropy_bonus")


class Dashboard(ExitStack):
    def __init__(self, console: Console, *, has_records: bool = False) -> None:
        super().__init__()
        self.console = console
        self._first_work = "learning from the records" if has_records else "playing the first games"
        self.last: Status | None = None
        self._live = Live(console=console, refresh_per_second=1) if console.is_terminal else None
        self._history: dict[str, dict[int, float]] = defaultdict(dict)
        self._said: set[str] = set()
        self._next_line = 0.0

    def __enter__(self) -> Self:
        self.enter_context(progress_bar(f"Getting ready, and {self._first_work}"))
        return self

    def show(self, status: Status) -> None:
        if self.last is None:
            self.close()  # The bar gives way to the run's own figures.
            for sentences in status.head_start:
                self.console.print(sentences)
            if self._live:
                self.enter_context(self._live)
        self.last = status
        if self._live:
            self._live.update(self._panel(status), refresh=True)
            return
        if status.seconds >= self._next_line or status.done == 1:
            self._next_line = status.seconds + min(max(status.seconds / 3, 1), PLAIN_LINE_SECONDS)
            self.console.print("  ".join(f"{name} {text}" for name, text in _figures(status).items()))
        for key, warning in _warnings(status).items():
            if key not in self._said:
                self._said.add(key)
                self.console.print(warning)

    def _panel(self, status: Status) -> Panel:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", no_wrap=True)
        curves = {name: self._spark(key, status) for name, key in (_own(status) | SPARKED).items()}
        curves["mean score"] = self._spark(_mean_score_key(status), status)
        for name, text in _figures(status).items():
            table.add_row(name, Text.assemble(text, "  ", (curves.get(name, ""), "cyan")))
        warnings = [
            Text(warning, "yellow", no_wrap=False, overflow="fold") for warning in _warnings(status).values()
        ]
        title = Text(f"{status.game}, {status.method}: {status.folder}")
        return Panel(
            Group(
                ProgressBar(1, status.done),
                Padding(Spinner("line") if status.done < 1 else "", (1, 0, 0, 0)),
                table,
                *warnings,
            ),
            title=title,
            title_align="left",
        )

    def _spark(self, key: str, status: Status) -> str:
        if not isfinite(status.latest.get(key, nan)):
            return ""
        self._history[key][status.measured_at[key]] = status.latest[key]
        history = list(self._history[key].values())
        shown, bottom = history[:: len(history) // SPARK_WIDTH + 1], min(*history, 0)
        height = max(history) - bottom or 1
        return "".join(SPARKS[round((value - bottom) / height * (len(SPARKS) - 1))] for value in shown)


def closing_words(status: Status, files: dict[str, str], *, trained: bool) -> str:
    """`files` has the flag for each of the user's own files, by its name."""
    folder, latest = quoted(status.folder), status.latest
    opening = "Trained" if trained else "Nothing left to do: this run has already trained"
    lines = [f"{opening} for {status.steps:,} steps ({status.games:,} games) in {_clock(status.seconds)}."]
    if not status.steps:
        learned = "nothing from self-play" if status.head_start else "nothing"
        lines = [f"The time ran out before its first games had ended, so it has learned {learned} yet."]
    lines += status.head_start
    if "mistake_rate" in latest:
        mistakes = f"{latest['mistake_rate']:.1%} of the exam's positions{_age(status, 'mistake_rate')}"
        lines.append(f"With no search it makes a mistake in {mistakes}.")
    games = f", in {latest['measured_games']:,} games each" if "measured_games" in latest else ""
    if "mean_score_of_random" in latest:
        lines.append(f"Its mean score is {_beside_random(status)}{games}{_age(status, 'measured_games')}.")
    elif scores := _scores(status):
        scored = " and ".join(f"{scores[name]:.1%} against {name}" for name in scores if name != "past")
        lines.append(f"It scores {scored}{games}{_age(status, 'score_vs_random')}.")
        if "even_score" in latest:
            lines[-1] += f" It has one seat, so an even share is {latest['even_score']:.1%}."
    if "exploitability" in latest:
        lines.append(
            f"Its exploitability is {latest['exploitability']:.3g}{_age(status, 'exploitability')}: "
            "that is what a player who knew its policy could gain in a game."
        )
    if rating := status.rating:
        lines.append(rating.sentences(status.steps))
    lines += [f"{found.finding} {found.advice}" for found in status.diagnoses]
    to_load = files.get("game", "") + files.get("net", "")
    commands = [f"{name} {folder}{to_load}" for name in ("play", "grade", "report")]
    if "game_kind" in latest and "exploitability" not in latest:  # Few such games have an exam.
        game = files.get("game", "").removeprefix(" --game ") or status.game
        commands[1] = f"match {game} {folder} random{files.get('net', '')}"
    commands.append(f"resume {folder} --minutes 5{''.join(files.values())}")
    return "\n".join([*lines, "Next:", *(f"  sparring {command}" for command in commands)])


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _figures(status: Status) -> dict[str, str]:
    latest = status.latest
    playing = latest["play_seconds"] / (latest["play_seconds"] + latest["learn_seconds"])
    figures = {
        "time": f"{_clock(status.seconds)} ({status.done:.0%}), {_clock(status.seconds_left)} left",
        "steps": f"{status.steps:,} at {latest['steps_per_second']:,.0f}/s",
        "phases": f"self-play {playing:.0%}, learning {1 - playing:.0%}",
        "entropy": f"{latest['entropy']:.2f} of {latest['max_entropy']:.2f}",
        "losses": ", ".join(f"{key.replace('_', ' ')} {latest[key]:.3g}" for key in LOSSES if key in latest),
    }
    if "mean_score_of_random" in latest:
        figures["mean score"] = _beside_random(status) + _age(status, "measured_games")
    elif scores := [f"{score:.0%} v {name}" for name, score in _scores(status).items()]:
        even = f" ({latest['even_score']:.0%} is even)" if "even_score" in latest else ""
        figures["scores"] = ", ".join(scores) + even + _age(status, "score_vs_random")
    else:
        figures["scores"] = "not measured yet"
    if "exploitability" in latest:
        figures["exploitability"] = f"{latest['exploitability']:.3g}{_age(status, 'exploitability')}"
    if rating := status.rating:
        figures["rating"] = f"{rating.elo:.0f} Elo, {rating.claim}{as_of(rating.steps, status.steps)}"
    if "mistake_rate" in latest:
        figures["mistakes"] = f"{latest['mistake_rate']:.1%}{_age(status, 'mistake_rate')}"
    return figures | {name: f"{latest[key]:.3g}" for name, key in _own(status).items()}


def _own(status: Status) -> dict[str, str]:
    """The first few metrics of a user's own method, by their labels."""
    keys = own_metrics(status.latest)[:MOST_OWN_ROWS] if status.method.startswith(OWN) else []
    return {f"{key}:": key for key in keys}


def _scores(status: Status) -> dict[str, float]:
    """By opponent, from the latest measuring alone. It may have had no time for them all."""
    last_scored = status.measured_at.get("score_vs_random")
    return {
        key.removeprefix("score_vs_"): value
        for key, value in status.latest.items()
        if key.startswith("score_vs_") and status.measured_at[key] == last_scored
    }


def _mean_score_key(status: Status) -> str:
    return "mean_score_alone" if "mean_score_alone" in status.latest else "mean_score_vs_random"


def _beside_random(status: Status) -> str:
    own, randoms = (
        f"{status.latest[key]:z,.2f}" for key in (_mean_score_key(status), "mean_score_of_random")
    )
    if "mean_score_alone" in status.latest:
        return f"{own}, where random gets {randoms}"
    return f"{own} against random, who gets {randoms}"


def _age(status: Status, key: str) -> str:
    return as_of(status.measured_at[key], status.steps)


def _warnings(status: Status) -> dict[str, str]:
    found = {diagnosis.name: f"{diagnosis.finding} {diagnosis.advice}" for diagnosis in status.diagnoses}
    return {note: note for note in status.notes} | found
