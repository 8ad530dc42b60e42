"""What a notebook shows for a position, a run, and training in progress. It loads without PyTorch."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from sparring.charts.boards import board_svg
from sparring.charts.curves import run_charts
from sparring.judge.wording import no_winner, scores_text, whose_move, winner_of
from sparring.rules.position import Position
from sparring.training.diagnoses import Diagnosis, diagnose
from sparring.training.rating import Rating, rating_of
from sparring.training.run import MetricsLine, Run, as_of, head_start_in, latest_numbers

if TYPE_CHECKING:
    from sparring.training.loop import Status

FIGURES = {
    "steps": "{:,.0f} steps",
    "games": "{:,.0f} games",
    "seconds": "{:,.0f} s",
    "entropy": "entropy {:.2f}",
    "exploitability": "exploitability {:.3g}",
    "mean_score_alone": "mean score {:.2f}",
    "mean_score_vs_random": "mean score {:.2f} against random",
    "mean_score_of_random": "random's {:.2f}",
    "rating": "{:.0f} Elo",
    "mistake_rate": "{:.1%} mistakes",
    "score_vs_random": "{:.1%} against random",
    "score_vs_punisher": "{:.1%} against punisher",
    "even_score": "{:.1%} is even",
}
GRID = "display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(min(340px,100%),1fr))"


def as_html(shown: "Position | Run | Status") -> str:
    if isinstance(shown, Position):
        return f"<div>{board_svg(shown)}<p>{escape(_caption(shown))}</p></div>"
    run = shown if isinstance(shown, Run) else Run(shown.folder)
    config, lines = run.config(), run.metrics()
    remarks = head_start_in(config) + _findings(diagnose(config, lines))
    summary = _summary(run.name, *latest_numbers(lines), rating_of(lines), remarks)
    return f"<div>{summary}{_charts(run.name, lines)}</div>"


class LivePanel:
    """One output of the running cell, redrawn with each new line of metrics."""

    handle: Any = None

    def __call__(self, status: "Status") -> None:
        from IPython.display import display

        title = f"{status.game}, {status.method}: {status.done:.0%}"
        if status.done < 1:
            title += f", {status.seconds_left:,.0f} s left"
        bar = f'<progress value="{status.done:.3f}" style="width:min(100%,480px)"></progress>'
        remarks = [*status.head_start, *status.notes, *_findings(status.diagnoses)]
        summary = _summary(title, status.latest, status.measured_at, status.rating, remarks)
        panel = {"text/html": f"<div>{bar}{summary}</div>", "text/plain": title}
        if self.handle is None:
            self.handle = display(panel, raw=True, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self.handle.update(panel, raw=True)


def _caption(position: Position) -> str:
    game, winner = position.game, winner_of(position)
    if not position.result:
        state = whose_move(position)
    else:
        state = f"{game.sides[winner]} won" if winner is not None else no_winner(game)
    if position.last_move and (position.result or not game.hidden):
        state += f", after {position.last_move}"
    return f"{state}. {scores}" if (scores := scores_text(position)) else state


def _findings(diagnoses: Iterable[Diagnosis]) -> list[str]:
    return [f"{found.finding} {found.advice}" for found in diagnoses]


def _summary(
    title: str,
    latest: MetricsLine,
    measured_at: Mapping[str, float],
    rating: Rating | None,
    remarks: list[str],
) -> str:
    steps = latest.get("steps", 0)
    if rating:
        remarks = [rating.sentences(steps), *remarks]
    figures = [
        form.format(latest[key]) + as_of(measured_at[key], steps)
        for key, form in FIGURES.items()
        if type(latest.get(key)) in (int, float)
    ]
    paragraphs = "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
    return f"<p><b>{escape(title)}</b><br>{' · '.join(figures) or 'No metrics yet.'}</p>{paragraphs}"


def _charts(name: str, lines: list[MetricsLine]) -> str:
    """Plotly's script comes with the first chart, so they draw offline and with no notebook extension."""
    from plotly.io import to_html

    charts = (
        to_html(
            figure, {"displayModeBar": False}, include_plotlyjs=index == 0, full_html=False, validate=False
        )
        for index, figure in enumerate(run_charts({name: lines}).values())
    )
    return f'<div style="{GRID}">{"".join(charts)}</div>'
