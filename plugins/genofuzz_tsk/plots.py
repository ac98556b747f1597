"""The report's pictures of the fuzzy sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

import genofuzz as gf
from genofuzz_tsk.wording import FuzzySet, Rule

MOST_FIGURES = 9


def fuzzy_sets(rules: Sequence[Rule], data: gf.Dataset) -> list[gf.Section]:
    sets: dict[str, list[tuple[int, FuzzySet]]] = defaultdict(list)
    for r, rule in enumerate(rules):
        for condition in rule.conditions:
            sets[condition.input].append((r, condition))
    columns = {feature.name: (feature, data.X[:20_000, j]) for j, feature in enumerate(data.encoding.features)}
    busiest = sorted(sets, key=lambda name: -len(sets[name]))
    figures = {name: _figure(*columns[name], sets[name]) for name in busiest[:MOST_FIGURES]}
    text = "How true each condition is along its input. Numbers name the rules, and the grey bars are the rows."
    if len(busiest) > MOST_FIGURES:
        text += f" These are the {MOST_FIGURES} inputs with most conditions, of {len(busiest)}."
    return [gf.Section("Fuzzy sets", text, figures=figures, gallery=True)] if figures else []


def _figure(feature: gf.Feature, scaled: gf.Array, sets: Sequence[tuple[int, FuzzySet]]) -> Figure:
    figure = Figure(figsize=(3.5, 2.5))
    figure.subplots_adjust(left=0.12, right=0.95, top=0.97, bottom=0.12)
    axes, is_indicator = figure.subplots(), feature.kind in ("category", "missing")
    counts, edges = np.histogram(feature.decode(scaled), 30, (feature.low, feature.high))
    axes.stairs(0.4 * counts / max(counts.max(), 1), edges, fill=True, color="0.87")
    grid = np.linspace(feature.low, feature.high, 2 if is_indicator else 200)
    labelled: list[tuple[int, int]] = []
    for r, condition in sets:
        truth = np.exp(-0.5 * ((grid - condition.center) / condition.width) ** 2)
        color, peak = colormaps["tab10"](r % 10), int(truth.argmax())
        axes.plot(grid, truth, "o:" if is_indicator else ("-", "--", "-.")[r // 10 % 3], color=color, linewidth=1.4)
        taken = {level for other, level in labelled if abs(peak - other) <= len(grid) // 16}
        level = min(set(range(len(taken) + 1)) - taken)
        offset, place = (0, 4 + 8 * level), (grid[peak], truth[peak])
        axes.annotate(str(r + 1), place, offset, textcoords="offset points", ha="center", color=color, fontsize=8)
        labelled.append((peak, level))
    axes.set(ylim=(0, 1.3), yticks=[0, 0.5, 1])
    if is_indicator:
        axes.set_xticks([0, 1], ["no", "yes"])
    elif feature.kind == "date":
        ticks = np.linspace(feature.low, feature.high, 7)[1::2]
        axes.set_xticks(ticks, [feature.format(tick) for tick in ticks], fontsize=7)
    return figure
