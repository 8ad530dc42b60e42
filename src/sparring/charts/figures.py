"""Plotly figures as plain JSON, in one style that suits light and dark pages."""

from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

Figure = dict[str, Any]
"""`data` and `layout`. `layout.meta.about` says how to read the chart."""
Trace = dict[str, Any]
Numbers = NDArray[np.float64]

COLOURS = ("#3b82f6", "#e8710a", "#12a579", "#d6499a", "#8b6cef", "#b59a00", "#0fa7c2", "#e5484d")
INK, GRID = "#7b8494", "rgba(128,136,150,0.2)"
LEGEND = {"orientation": "h", "x": 0, "y": 0, "xref": "container", "yref": "container", "yanchor": "bottom"}
MOST_POINTS, LONGEST_NAME = 1000, 40
SAME_END = 0.9  # Runs of one budget end a batch apart. Those that get this far count to the end.


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def as_text(name: str) -> str:
    """Plotly reads some HTML in labels, and fills in %{...}."""
    return escape(name, quote=False).replace("%{", "&#37;{")


def figure(title: str, about: str, traces: list[Trace], x_title: str, y_title: str, **y_axis: Any) -> Figure:
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True, "ticklabelstandoff": 4}
    entries = sum(trace.get("showlegend", True) for trace in traces)
    layout = {
        "title": {
            "text": title,
            "x": 0.01,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
            "font": {"size": 15, "weight": 600},
        },
        "meta": {"about": about},
        "height": 320 + 19 * max(entries - 3, 0),  # On a phone each entry of the legend may take a row.
        "margin": {"l": 56, "r": 12, "t": 36, "b": 44},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": axis | {"title": {"text": x_title, "standoff": 6}, "rangemode": "tozero"},
        "yaxis": axis | {"title": {"text": y_title, "standoff": 6}} | y_axis,
        "legend": LEGEND | {"tracegroupgap": 0, "maxheight": 0.75},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": layout}


def curve(x: Numbers, y: Numbers, name: str, ink: str, dash: str = "solid") -> Trace:
    x, y = thinned(x, y)
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(x) <= 20 else "lines",
        "name": as_text(name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"),
        "legendgroup": as_text(name),
        "x": x.tolist(),
        "y": _rounded(y),
        "line": {"color": ink, "dash": dash, "width": 2 if dash == "solid" and len(x) < 300 else 1.3},
        "marker": {"size": 5},
    }


def band(x: Numbers, low: Numbers, high: Numbers, name: str, ink: str) -> Trace:
    """It hides and shows with the curve of the same name."""
    return {
        "type": "scatter",
        "mode": "none",
        "legendgroup": as_text(name),
        "x": [*x.tolist(), *x[::-1].tolist()],
        "y": _rounded(np.concatenate([low, high[::-1]])),
        "fill": "toself",
        "fillcolor": "rgba({},{},{},0.17)".format(*bytes.fromhex(ink[1:])),
        "hoverinfo": "skip",
        "showlegend": False,
    }


def mean_curve(
    points: list[tuple[Numbers, Numbers]], name: str, ink: str, dash: str = "solid"
) -> list[Trace]:
    """One run's curve. Of several, their range and then their mean, over those that have got so far."""
    if len(points) == 1:
        return [curve(*points[0], name, ink, dash)]
    grid = max((x for x, _ in points), key=lambda x: x[-1])
    grid = grid[np.unique(np.linspace(0, len(grid) - 1, MOST_POINTS // 2).astype(int))]
    end = SAME_END * grid[-1]
    values = np.array([np.interp(grid, x, y, right=np.nan if x[-1] < end else None) for x, y in points])
    return [
        band(grid, np.nanmin(values, axis=0), np.nanmax(values, axis=0), name, ink),
        curve(grid, np.nanmean(values, axis=0), name, ink, dash),
    ]


def thinned(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    """Both ends, and the lowest and highest point of each stretch, so that no spike is lost."""
    if len(y) <= MOST_POINTS:
        return x, y
    width = -(-len(y) // (MOST_POINTS // 2 - 1))
    stretches = np.pad(y, (0, -len(y) % width), mode="edge").reshape(-1, width)
    starts = np.arange(0, len(y), width)
    extremes = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    kept = np.unique(np.concatenate([*extremes, [0, len(y) - 1]]))
    return x[kept], y[kept]


def _rounded(values: Numbers) -> list[float]:
    return [float(f"{value:.5g}") for value in values.tolist()]
