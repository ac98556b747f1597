"""What the rows held out of the search say about a model: its error, and how wide its intervals must be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from genofuzz.errors import GenofuzzError
from genofuzz.learning.dataset import GRID, Array, Dataset

MAX_RESIDUALS = 999


@dataclass(frozen=True)
class Errors:
    """Errors on held-out rows, in the target's units."""

    rmse: float
    mae: float
    r2: float | None
    """None if the held-out targets are all equal."""

    @classmethod
    def of(cls, predicted: Array, data: Dataset) -> Errors:
        residual, scale = predicted - data.y, data.encoding.target.scale
        squared, absolute, mean = np.average([residual**2, abs(residual), data.y], axis=1, weights=data.weight)
        r2 = float(1 - squared / np.average((data.y - mean) ** 2, weights=data.weight)) if np.ptp(data.y) else None
        return cls(float(scale * np.sqrt(squared)), float(scale * absolute), r2)

    @classmethod
    def load(cls, state: Mapping[str, Any]) -> Errors:
        return cls(float(state["rmse"]), float(state["mae"]), None if state["r2"] is None else float(state["r2"]))


@dataclass(frozen=True)
class Validation:
    """The test of a model that was fitted as the final one was, but without these rows."""

    rows: int
    ordered: bool
    """Whether these were the last rows of a time series."""
    model: Errors
    linear: Errors
    """The errors of ridge regression on the same split."""
    residuals: tuple[float, ...]
    """The sizes of the residuals, ascending. Of many, evenly spaced quantiles are kept."""

    @classmethod
    def of(cls, predicted: Array, final: Array, baseline: Array, test: Dataset) -> Validation:
        """From the predictions of models that had not seen the rows, of the final model, and of the baseline."""
        sizes = (abs(np.array([predicted, final]) - test.y) + 1 / GRID) * test.encoding.target.scale
        count = min(len(test), MAX_RESIDUALS)
        levels = np.arange(1, count + 1) / (count + 1)
        # Where most targets are one value, a final model that lies a hair further from it would miss them all.
        residuals = np.quantile(sizes, levels, axis=1, weights=test.weight, method="inverted_cdf").max(axis=1)
        errors = Errors.of(predicted, test), Errors.of(baseline, test)
        return cls(len(test), test.ordered, *errors, tuple(residuals.tolist()))

    def half_width(self, coverage: float) -> float:
        """The split-conformal margin: of m residuals, the kth smallest exceeds a new one with chance k / (m + 1)."""
        if not 0 < coverage < 1:
            raise GenofuzzError(f"The coverage must lie between 0 and 1, such as 0.9 for 90%, not {coverage}.")
        count = len(self.residuals)
        if coverage <= (reach := count / (count + 1)):
            return float(np.interp(coverage * (count + 1), np.arange(count + 1), (0, *self.residuals)))
        # Past the largest residual the margin grows as Student's t, which is right for normal errors.
        from scipy.special import stdtrit

        return float(self.residuals[-1] * stdtrit(count, (1 + coverage) / 2) / stdtrit(count, (1 + reach) / 2))

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def load(cls, state: Mapping[str, Any]) -> Validation:
        residuals = tuple(sorted(map(float, state["residuals"])))
        if not residuals or residuals[0] < 0:
            raise ValueError("its residuals are missing or negative")
        errors = Errors.load(state["model"]), Errors.load(state["linear"])
        return cls(int(state["rows"]), bool(state["ordered"]), *errors, residuals)


def ridge(train: Dataset, X: Array) -> Array:
    """Ridge regression's predictions, with the penalty that generalised cross-validation prefers."""
    x_mean, y_mean = np.average(train.X, axis=0, weights=train.weight), np.average(train.y, weights=train.weight)
    root = np.sqrt(train.weight / train.weight.mean())
    design, target = (train.X - x_mean) * root[:, None], (train.y - y_mean) * root
    if design.shape[1] > len(design):
        axes, singular, _ = np.linalg.svd(design.T, full_matrices=False)
        spectrum = singular**2
    else:
        spectrum, axes = np.linalg.eigh(design.T @ design)
    projected = target @ design @ axes
    inverse = 1 / (np.maximum(spectrum, 0) + np.logspace(-4, 4, 17)[:, None])
    squares = target @ target - (inverse * (2 - spectrum * inverse)) @ projected**2
    freedom = np.maximum(len(train) - 1 - inverse @ spectrum, 1e-9)
    best = np.argmin(np.maximum(squares, 0) / freedom**2)
    return np.asarray((X - x_mean) @ (axes @ (inverse[best] * projected)) + y_mean)
