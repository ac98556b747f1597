"""What the reports say, as sections. `page` turns them into HTML."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import TYPE_CHECKING

import numpy as np

from genofuzz.learning import effects, plots
from genofuzz.learning.dataset import Array, Dataset
from genofuzz.learning.learner import Section
from genofuzz.learning.model import Model, Training, predict_scaled
from genofuzz.learning.page import page
from genofuzz.learning.summary import counted, error_section, figure, rules_section, size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genofuzz.evolution.result import Result

MAX_EFFECTS, MAX_LISTED, MAX_TREE_LINES = 9, 20, 500


def model_report(model: Model, training: Training) -> str:
    with plots.style():
        return page(f"A model of {model.encoding.target.name}", size(model), model_sections(model, training))


def evolution_report(result: Result) -> str:
    """A search's progress, sizes, front and best tree as one HTML page."""
    generations, evaluations = len(result.history) - 1, result.evaluations
    about = f"Best score {_score(result.score)}, after {counted(generations, 'generation')}"
    with plots.style():
        return page("A search", f"{about} and {counted(evaluations, 'evaluation')}", evolution_sections(result))


def evolution_plots(result: Result) -> dict[str, Figure]:
    """The figures of a run's report, by title."""
    return figures_of(evolution_sections(result))


def model_sections(model: Model, training: Training) -> list[Section]:
    data = training.data
    predicted = predict_scaled(model.predictor, data)
    with plots.style():
        sections = [
            replace(error_section(model), figures=_fit_figures(model, training, predicted), gallery=True),
            rules_section(model),
            *model.predictor.sections(data),
            _effects(model, data),
            _outliers(model, data, predicted),
            _inputs(model),
        ]
        return [*sections, _searches(training.searches)] if training.searches else sections


def evolution_sections(result: Result) -> list[Section]:
    with plots.style():
        figures = {**_score_figures(result), "Size of the trees": _sizes([result])}
        sections = [Section("Progress", figures=figures, gallery=True)]
        if isinstance(result.score, tuple) and len(result.score) > 1:
            sections.append(_front(result))
    lines = result.best.draw().splitlines()
    drawing = "\n".join(lines[:MAX_TREE_LINES] + ["..."] * (len(lines) > MAX_TREE_LINES))
    about = f"{counted(result.best.size, 'node')}, {result.best.depth} deep."
    return [*sections, Section("The best tree", about, code=f"{result.best.text}\n\n{drawing}")]


def figures_of(sections: Sequence[Section]) -> dict[str, Figure]:
    return {
        f"{section.title}: {caption}" if caption and caption != section.title else section.title: drawn
        for section in sections
        for caption, drawn in section.figures.items()
    }


def _fit_figures(model: Model, training: Training, predicted: Array) -> dict[str, Figure]:
    target, figures = model.encoding.target, {}
    if training.held_out is not None and training.predicted is not None:
        pair = target.decode(training.held_out.y), target.decode(training.predicted)
        figures["Held-out rows"] = plots.against_actual(*pair, target.name, model.margin())
        if training.data.ordered:
            figures["Held-out rows, in order"] = plots.over_time(training.held_out.rows, *pair, target.name)
    pair = target.decode(training.data.y), target.decode(predicted)
    return figures | {"All rows, by the final model": plots.against_actual(*pair, target.name, None)}


def _effects(model: Model, data: Dataset) -> Section:
    moves = effects.importances(model.predictor, data)
    used = [column for column, move in moves.items() if move > 1e-9 * model.encoding.target.scale]
    if not used:
        return Section("Effects", "No input changes the prediction.")
    curves = [effects.effect(model.predictor, data, column) for column in used[:MAX_EFFECTS]]
    values = np.concatenate([part for curve in curves for part in (curve.low, curve.mean, curve.high)])
    room = 0.05 * np.ptp(values) or model.encoding.target.scale
    limits = float(values.min() - room), float(values.max() + room)
    text = (
        "The mean prediction as one input moves and the others keep their values; the band holds the middle half of "
        "the rows. The inputs that matter most come first."
    )
    if rest := used[MAX_EFFECTS:]:
        text += f"\nNot drawn: {_listed(rest)}."
    if unused := [column for column in moves if column not in used]:
        text += f"\nWithout effect: {_listed(unused)}."
    figures = {curve.column: plots.effect(curve, model.encoding.target.name, limits) for curve in curves}
    return Section("Effects", text, figures=figures, gallery=True)


def _outliers(model: Model, data: Dataset, predicted: Array) -> Section:
    target, sizes = model.encoding.target, abs(data.y - predicted)
    found = np.flatnonzero(model.predictor.outliers(data, predicted))
    if not len(found):
        return Section("Outliers", "No row lies unusually far from the model.")
    worst = found[np.argsort(-sizes[found], kind="stable")][:MAX_LISTED]
    text = f"Unusually far from the model: {len(found):,} of {counted(len(data), 'distinct row')}."
    text += f" These are the farthest {MAX_LISTED}." if len(found) > MAX_LISTED else ""
    rows = [[data.rows[i], *(figure(target.decode(values[i])) for values in (data.y, predicted))] for i in worst]
    return Section("Outliers", text, ["row", target.name, "predicted"], rows)


def _inputs(model: Model) -> Section:
    rows = []
    for column, positions in model.encoding.inputs.items():
        features = [model.encoding.features[j] for j in positions]
        first, levels = features[0], [feature.level for feature in features if feature.level is not None]
        seen = _listed(levels) if levels else f"{first.format(first.low)} to {first.format(first.high)}"
        rows.append([column, seen + (", or missing" if features[-1].kind == "missing" else "")])
    rows += [[column, f"left out: {reason}"] for column, reason in model.encoding.left_out.items()]
    return Section("Inputs", "Outside these values a prediction is an extrapolation.", ["column", "in training"], rows)


def _searches(searches: Sequence[Result]) -> Section:
    stages = ["Search without the held-out rows", "Search on all rows"][-len(searches) :]
    figures = {
        stage: next(iter(_score_figures(result).values())) for stage, result in zip(stages, searches, strict=True)
    }
    return Section("Progress", figures=figures | {"Size of the trees": _sizes(searches)}, gallery=True)


def _score_figures(result: Result) -> dict[str, Figure]:
    best = np.array([record["score"] for record in result.history], dtype=float).reshape(len(result.history), -1)
    if best.shape[1] == 1:
        return {"Best score": plots.progress({"best": list(best[:, 0])}, "best score")}
    return {
        f"Objective {k}": plots.progress({"best": list(values)}, f"objective {k}") for k, values in enumerate(best.T, 1)
    }


def _sizes(searches: Sequence[Result]) -> Figure:
    return plots.progress({"mean": [record["size"] for result in searches for record in result.history]}, "mean nodes")


def _front(result: Result) -> Section:
    front = sorted(result.front, key=lambda member: member[1])
    scores = np.array([score for _, score in front], dtype=float)
    pairs = islice(combinations(range(scores.shape[1]), 2), 6)
    figures = {f"Objectives {i + 1} and {j + 1}": plots.front(scores, i, j) for i, j in pairs}
    shown = front[:: -(-len(front) // 50)]
    text = f"{counted(len(front), 'tree')} that no other beats on every objective."
    text += f" {len(shown)} of them are listed." if len(shown) < len(front) else ""
    rows = [[*map(_score, score), tree.text[:300] + "…" * (len(tree.text) > 300)] for tree, score in shown]
    header = [*(f"objective {k + 1}" for k in range(scores.shape[1])), "tree"]
    return Section("The front", text, header, rows, figures, gallery=True)


def _score(score: float | tuple[float, ...]) -> str:
    return ", ".join(f"{value:.6g}" for value in np.atleast_1d(score))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_LISTED]) + (f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else "")
