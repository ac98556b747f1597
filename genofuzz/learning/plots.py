"""The figures that every model and every search gets. Each is small, so that a row of them folds on a phone."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from genofuzz.learning.dataset import Array
from genofuzz.learning.effects import Effect

MAX_POINTS = 1000
COLOURS = ["#2563a8", "#d9731a", "#2e8b57", "#b8336a", "#7353ba", "#8c6d46", "#17a2b8", "#6b7280"]
_STYLE: dict[Any, Any] = {
    # Users' names are text, whatever dollar signs they hold, and the browser has the fonts for them.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "genofuzz",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.formatter.use_mathtext": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3ad",
    "legend.frameon": False,
}


@contextmanager
def style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def against_actual(actual: Array, predicted: Array, name: str, margin: float | None) -> Figure:
    figure, axes = _panel(f"actual {name}", f"predicted {name}", height=3.3)
    points = np.array([actual, predicted])
    ends = _ends(points)
    far = ((points < ends[0]) | (points > ends[1])).any(axis=0)
    if margin is not None:
        axes.fill_between(ends, ends - margin, ends + margin, alpha=0.1, linewidth=0, label="90% interval")
    axes.plot(ends, ends, color=COLOURS[-1], linewidth=0.8)
    shown = points[:, ~far][:, _thinned(len(actual))]
    axes.plot(*shown, ".", color=COLOURS[0], alpha=0.55, markeredgewidth=0, markersize=7)
    if far.any():
        at_edge = points[:, far][:, _thinned(int(far.sum()))].clip(*ends)
        axes.plot(*at_edge, "x", color=COLOURS[1], label=f"{far.sum():,} beyond the edge")
    if margin is not None or far.any():
        axes.legend(loc="upper left")
    return figure


def over_time(rows: Any, actual: Array, predicted: Array, name: str) -> Figure:
    figure, axes = _panel("row", name, height=3.3)
    for values, label in ((actual, "actual"), (predicted, "predicted")):
        axes.plot(rows[-MAX_POINTS:], values[-MAX_POINTS:], linewidth=1.2, label=label)
    axes.legend()
    return figure


def effect(curve: Effect, name: str, limits: tuple[float, float]) -> Figure:
    if curve.levels:
        figure, axes = _panel(name, curve.column, height=max(2.5, 0.17 * len(curve.levels) + 0.6), left=0.34)
        axes.plot(curve.mean, curve.grid, "o")
        axes.hlines(curve.grid, curve.low, curve.high, alpha=0.25, linewidth=5)
        axes.set_yticks(curve.grid, [_short(level, 12) for level in curve.levels])
        axes.set(xlim=limits, ylim=(len(curve.levels) - 0.5, -0.5))
        return figure
    figure, axes = _panel(curve.column, name)
    axes.fill_between(curve.grid, curve.low, curve.high, alpha=0.15, linewidth=0)
    axes.plot(curve.grid, curve.mean, linewidth=2)
    axes.plot(curve.seen, np.full(len(curve.seen), limits[0]), "|", color=COLOURS[-1], alpha=0.3, markersize=10)
    axes.set_ylim(limits)
    if curve.feature.kind == "date":
        ticks = np.linspace(curve.grid[0], curve.grid[-1], 5)[1::2]
        axes.set_xticks(ticks, [curve.feature.format(tick) for tick in ticks])
    return figure


def progress(lines: Mapping[str, Sequence[float]], name: str) -> Figure:
    figure, axes = _panel("generation", name)
    for label, values in lines.items():
        axes.plot(values, label=label, marker="o" if len(values) == 1 else "")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    if len(lines) > 1:
        axes.legend()
    return figure


def front(scores: Array, first: int, second: int) -> Figure:
    figure, axes = _panel(f"objective {first + 1}", f"objective {second + 1}")
    axes.plot(scores[:, first], scores[:, second], "o", markersize=4)
    return figure


def _panel(xlabel: str, ylabel: str, height: float = 2.5, left: float = 0.21) -> tuple[Figure, Axes]:
    # Fixed margins, since a layout engine would draw everything twice.
    figure = Figure(figsize=(3.5, height))
    axes = figure.add_axes((left, 0.48 / height, 0.96 - left, 1 - 0.66 / height))
    axes.set(xlabel=_short(xlabel, 40), ylabel=_short(ylabel, 30))
    axes.locator_params(nbins=5)
    axes.ticklabel_format(scilimits=(-3, 5))
    return figure, axes


def _ends(values: Array) -> Array:
    """The range to draw: all the values, unless a few far ones would squeeze the rest into a corner."""
    low, high = np.quantile(values, [0.05, 0.95])
    near = values[(values >= low - 2 * (high - low)) & (values <= high + 2 * (high - low))]
    drawn = near if 0 < 4 * np.ptp(near) < np.ptp(values) else values
    return np.array([drawn.min(), drawn.max()])


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _thinned(count: int) -> slice:
    return slice(None, None, -(-count // MAX_POINTS))
