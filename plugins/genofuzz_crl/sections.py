"""CRL's parts of the report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import genofuzz as gf
from genofuzz_crl.model import SplineModel
from genofuzz_crl.statements import Knowledge, moved
from genofuzz_crl.verdicts import PathStep

if TYPE_CHECKING:
    from genofuzz_crl.predictor import CRLPredictor

_MOST_PANELS = 9
_KNOWLEDGE = "tab:orange"


def sections_of(predictor: CRLPredictor, data: gf.Dataset) -> list[gf.Section]:
    model, knowledge = predictor.model, predictor.audit.knowledge if predictor.audit else None
    data = data.take(np.linspace(0, len(data) - 1, min(len(data), 600)).astype(np.intp))
    sections = []
    if predictor.verdicts_:
        header = ("Statement", "Verdict", "Degree", "Weakest at", "Adds to the error", "Rows against", "Conflicts with")
        rows = [
            (
                v.text,
                v.outcome,
                f"{v.degree:.2f}",
                v.weakest,
                f"{v.cost:.1%}",
                ", ".join(map(str, v.rows)),
                "; ".join(v.conflicts),
            )
            for v in predictor.verdicts_
        ]
        sections.append(gf.Section("What became of the knowledge", " ".join(predictor.meanings), header, rows))
    if inputs := _by_effect(model, data)[:_MOST_PANELS]:
        text = (
            "Each curve is the mean prediction as one input varies, and each dot a row's error added to it. "
            "Below it are the input's fuzzy sets." + " Knowledge is in orange." * bool(predictor.verdicts_)
        )
        figures = {"Effects and fuzzy sets": _effects(model, data, knowledge, inputs)}
        sections.append(gf.Section("Fuzzy sets and knowledge", text, figures=figures))
    if knowledge and (path := predictor.path_):
        texts = [verdict.text for verdict in predictor.verdicts_ if not verdict.guarantee]
        table = [(f"{s.weight:g}", f"{s.rmse:.4g}", *(f"{degree:.2f}" for degree in s.degrees)) for s in path]
        text = "λ is the weight of the vague statements. This model's fuzzy sets are kept, and its rules fitted again."
        figures = {"Error and degrees along λ": _path(path, texts, data.encoding.target)}
        sections.append(gf.Section("The path over λ", text, ("λ", "Training RMSE", *texts), table, figures))
        named = {j for statement in knowledge.vague for clause in statement.clauses for j in clause.inputs}
        order = _by_effect(path[-1].model, data)
        if inputs := ([j for j in order if j in named] or order)[:3]:
            figures = {
                f"λ = {s.weight:g}: degree {s.degree:.2f}": _effects(s.model, data, knowledge, inputs) for s in path
            }
            _share_heights(list(figures.values()))
            sections.append(gf.Section("The model at each λ", figures=figures))
    return sections


def _by_effect(model: SplineModel, data: gf.Dataset) -> list[int]:
    """The inputs that the model uses, those that move it most first. Categories have no fuzzy sets to show."""
    predicted, used = model(data.X), sorted({axis.input for grid in model.grids for axis in grid})
    used = [j for j in used if data.encoding.features[j].kind in ("number", "date")] or used
    return sorted(used, key=lambda j: -np.std(model(moved(data.X, ((j, data.X[::-1, j]),))) - predicted))


def _effects(model: SplineModel, data: gf.Dataset, knowledge: Knowledge | None, inputs: list[int]) -> Figure:
    columns = min(len(inputs), 3 - (len(inputs) == 4))
    lines = -(-len(inputs) // columns)
    figure = Figure(figsize=(9, 3.2 * lines + 0.8 * (columns == 1)), layout="constrained")
    panels = figure.subplots(2 * lines, columns, height_ratios=[3, 1] * lines, squeeze=False)
    for k in range(lines * columns):
        top, bottom = panels[k // columns * 2 : k // columns * 2 + 2, k % columns]
        if k < len(inputs):
            _draw_effect(top, bottom, model, data, knowledge, inputs[k])
            top.set_ylabel("" if k % columns else data.encoding.target.name)
        else:
            top.remove()
            bottom.remove()
    return figure


def _draw_effect(
    top: Axes, bottom: Axes, model: SplineModel, data: gf.Dataset, knowledge: Knowledge | None, j: int
) -> None:
    """One input's effect over its partition, as in the paper's Figs. 4 and 5."""
    feature, target = data.encoding.features[j], data.encoding.target
    axis = max((axis for grid in model.grids for axis in grid if axis.input == j), key=lambda axis: axis.size)
    x, others = np.union1d(np.linspace(axis.low, axis.high, 200), np.clip(axis.knots, axis.low, axis.high)), data.X[:60]
    curve = (
        model(moved(np.tile(others, (len(x), 1)), ((j, np.repeat(x, len(others))),))).reshape(len(x), -1).mean(axis=1)
    )
    dots = np.interp(data.X[:, j], x, curve) + data.y - model(data.X)
    top.plot(
        feature.decode(data.X[:, j]), target.decode(dots), ".", color="0.5", alpha=min(1, 8 / len(dots) ** 0.5), ms=4
    )
    top.plot(feature.decode(x), target.decode(curve), color="tab:blue", linewidth=2)
    bottom.plot(feature.decode(x), axis.memberships(x).T, linewidth=1)
    bottom.sharex(top)
    bottom.set(xlabel=feature.name, yticks=[0, 1], ylim=(0, 1.05))
    top.tick_params(labelbottom=False)
    if feature.kind == "date":
        ticks = feature.decode(np.linspace(axis.low, axis.high, 5)[1::2]).tolist()
        bottom.set_xticks(ticks, [feature.format(tick)[:10] for tick in ticks])
    elif feature.kind != "number":
        bottom.set_xticks([0, 1], ["no", "yes"])
    if knowledge:
        _draw_knowledge(top, knowledge, data.encoding, j)


def _draw_knowledge(panel: Axes, knowledge: Knowledge, encoding: gf.Encoding, j: int) -> None:
    """A box for each statement on the value, a band for any other that holds in a region, and the rest in words."""
    feature, target, words = encoding.features[j], encoding.target, []
    for clause in (clause for clause in knowledge.clauses if j in clause.inputs):
        region = clause.region(knowledge.domain, 0.5)
        left, right = feature.decode(np.array([region.low[j], region.high[j]]))
        if clause.quantity.is_value:
            low, high = (float(target.decode(end)) for end in clause.conclusion.cut(np.array(0.5)))
            floor, ceiling = panel.get_ylim()
            low, high = low if low > -np.inf else min(floor, high), high if high < np.inf else max(ceiling, low)
            panel.fill_between([left, right], low, high, color=_KNOWLEDGE, alpha=0.3)
        elif j in dict(clause.premise):
            panel.axvspan(left, right, ymax=0.04, color=_KNOWLEDGE, alpha=0.6)
        if clause.sign and clause.quantity.input == j:
            word = (("falls", "rises"), ("concave", "convex"))[clause.quantity.derivative - 1][clause.sign > 0]
            words.append("roughly " * bool(clause.conclusion.spread) + word + " in part" * bool(clause.premise))
        for value in {value for _, pins in clause.quantity.terms for input, value in pins if input == j}:
            panel.axvline(feature.decode(value), color=_KNOWLEDGE, linestyle=":")
    panel.set_title(", ".join(list(dict.fromkeys(words))[:2]), color=_KNOWLEDGE, fontsize="medium", loc="left")


def _share_heights(figures: list[Figure]) -> None:
    """Keep the scales still as the slider moves."""
    for panels in zip(*(figure.axes for figure in figures), strict=False):
        ends = [end for panel in panels for end in panel.get_ylim()]
        for panel in panels:
            panel.set_ylim(min(ends), max(ends))


def _path(path: list[PathStep], texts: list[str], target: gf.Feature) -> Figure:
    figure = Figure(figsize=(9, 3.2 + 0.22 * min(len(texts), 8)), layout="constrained")
    error, degrees = figure.subplots(1, 2)
    error.plot([step.rmse for step in path], "o-", color="0.3")
    lines = degrees.plot([step.degrees for step in path], "o-")
    error.set_ylabel(f"training RMSE of {target.name}")
    degrees.set(ylabel="degree", ylim=(-0.03, 1.03))
    for panel in (error, degrees):
        panel.set_xticks(range(len(path)), [f"{step.weight:g}" for step in path])
        panel.set_xlabel("λ")
    figure.legend(lines[:8], [text[:100] for text in texts[:8]], loc="outside lower center", frameon=False)
    return figure
