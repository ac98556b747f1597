"""Each input's effect: the predictions for training rows as that input alone is swept over its range."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from genofuzz.learning.dataset import Array, Dataset
from genofuzz.learning.encoding import Feature
from genofuzz.learning.learner import Predictor

SAMPLE_ROWS, GRID_POINTS = 200, 41


@dataclass(frozen=True)
class Effect:
    """In the user's units. `low` and `high` are the quartiles of the rows' predictions, and `mean` their mean."""

    feature: Feature
    levels: list[str]
    grid: Array
    mean: Array
    low: Array
    high: Array
    seen: Array

    @property
    def column(self) -> str:
        return self.feature.column


def importances(predictor: Predictor, data: Dataset) -> dict[str, float]:
    """How far, in the root mean square, predictions move when an input is shuffled among the rows. Largest first."""
    X = _sample(data)
    base, shuffle = predictor.predict(X), np.random.default_rng(0).permutation(len(X))
    moves = {}
    for column, positions in data.encoding.inputs.items():
        changed = X.copy()
        changed[:, positions] = X[:, positions][shuffle]
        # A rare value may be absent from the sample, and must not pass for having no effect.
        extremes = [pick(data.X[:, j]) for j in positions for pick in (np.argmin, np.argmax)][: len(X)]
        changed[: len(extremes), positions] = data.X[np.array(extremes)][:, positions]
        moves[column] = float(np.sqrt(np.mean((predictor.predict(changed) - base) ** 2))) * data.encoding.target.scale
    return dict(sorted(moves.items(), key=lambda item: -item[1]))


def effect(predictor: Predictor, data: Dataset, column: str) -> Effect:
    X, positions = _sample(data), data.encoding.inputs[column]
    features = [data.encoding.features[j] for j in positions]
    first, levels = features[0], [feature.level for feature in features if feature.level is not None]
    if levels:
        grid, settings = np.arange(len(levels), dtype=float), np.eye(len(levels), len(features))
    else:
        grid = np.linspace(first.low, first.high, GRID_POINTS)
        settings = np.outer(first.encode(grid), np.eye(len(features))[0])
    swept = np.tile(X, (len(grid), 1))
    swept[:, positions] = np.repeat(settings, len(X), axis=0)
    predicted = data.encoding.target.decode(predictor.predict(swept)).reshape(len(grid), len(X))
    low, high = np.quantile(predicted, [0.25, 0.75], axis=1)
    return Effect(first, levels, grid, predicted.mean(axis=1), low, high, first.decode(X[:, positions[0]]))


def _sample(data: Dataset) -> Array:
    return np.ascontiguousarray(data.X[:: -(-len(data) // SAMPLE_ROWS)])
