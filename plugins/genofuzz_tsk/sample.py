"""The rows that a search looks at, and the likelihood by which it judges their errors."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import genofuzz as gf
from genofuzz_tsk.antecedents import Matrix

FREEDOM = 8.0
"""Errors follow Student's t with these degrees of freedom: nearly normal, but with room for a few large ones."""
GROSS = 10.0
"""An error of this many noise scales is as likely to be a gross one. Beyond that a row soon has no say at all."""
INFLATION, MOST_COLLINEAR, ROWS_AN_INPUT = 30.0, 24, 6
"""An input is collinear if its variance inflation factor passes the first of these."""
ORDINARY_SHARE = 0.85
"""At least this share of the rows lies within three noise scales."""
SPIKE = 2 / 3
LEAST_NOISE = 1e-4
TYPICAL_SPREAD = 2.56
"""The distance between a normal distribution's 10% and 90% points."""


@dataclass(frozen=True, eq=False)
class Sample:
    inputs: Matrix
    y: Matrix
    weight: Matrix
    count: float
    """The sum of the weights."""
    middle: Matrix
    spread: Matrix
    """Each input's median and spread, which a long tail does not inflate."""
    collinear: Matrix
    """Which inputs the others nearly determine, where there are rows enough to tell them apart."""
    robust: bool
    spiked: bool
    """Whether the target is mostly one value. The other values are then all the signal there is, not outliers."""
    vouched: Matrix = field(default_factory=lambda: np.zeros(0, np.intp))
    """Rows that lie far from the best line, but together, and so are a regime for the rules to find."""

    @classmethod
    def of(cls, data: gf.Dataset, rows: int, *, robust: bool, dtype: type[np.floating] = np.float32) -> Sample:
        part = thinned(data, rows)
        low, middle, high = np.quantile(part.X, [0.1, 0.5, 0.9], axis=0)
        spread = np.where(high > low, np.maximum((high - low) / TYPICAL_SPREAD, 0.02), 1.0)
        # A wild target is as gross at this bound as beyond it, and its square stays finite.
        y = np.clip(part.y, -1e6, 1e6)
        inputs, y, weight = (np.ascontiguousarray(values, dtype) for values in (part.X.T, y, part.weight))
        spiked = bool(np.bincount(np.unique(y, return_inverse=True)[1], weight).max() > SPIKE * weight.sum())
        return cls(inputs, y, weight, float(part.weight.sum()), middle, spread, _collinear(part), robust, spiked)

    @cached_property
    def shapes(self) -> Matrix:
        """Each input and its distance from its mean, both standardised."""
        shapes = np.stack([self.inputs, np.abs(self.inputs)])
        shapes -= shapes.mean(axis=2, keepdims=True)
        return np.asarray(shapes / (shapes.std(axis=2, keepdims=True) + 1e-3))

    def misfit(self, residual: Matrix, noise: float) -> float:
        """The negative log likelihood of the errors, less what depends only on `noise`."""
        if not self.robust:
            return float(self.weight @ np.square(residual)) / (2 * noise**2)
        _, ordinary, gross = _densities(residual, noise)
        return -float(self.weight @ np.log(ordinary + gross))

    def least_noise(self, residual: Matrix) -> float:
        """Outliers are few and scattered. Without this bound, any rows that are hard to fit could pass for them."""
        if self.spiked:
            return max(float(np.sqrt(self.weight @ np.square(residual) / self.count)), LEAST_NOISE)
        sizes, rank = np.abs(residual), int(ORDINARY_SHARE * len(residual))
        vouched = np.sort(sizes[self.vouched])[len(self.vouched) // 2] if len(self.vouched) else 0.0
        return max(float(np.partition(sizes, rank)[rank]) / 3, float(vouched) / 3, LEAST_NOISE)

    def trust(self, residual: Matrix, noise: float) -> tuple[Matrix, Matrix]:
        """Each row's weight in the next least-squares step, and how much of it counts as no gross error."""
        if not self.robust:
            return self.weight, self.weight
        closeness, ordinary, gross = _densities(residual, noise)
        kept = self.weight * ordinary / (ordinary + gross)
        return kept * closeness * ((FREEDOM + 1) / FREEDOM), kept


def thinned(data: gf.Dataset, rows: int) -> gf.Dataset:
    """At most `rows` rows, evenly spaced."""
    return data if len(data) <= rows else data.take(np.linspace(0, len(data) - 1, rows).astype(np.intp))


def _collinear(data: gf.Dataset) -> Matrix:
    numbers = np.array([feature.kind == "number" for feature in data.encoding.features])
    found = np.zeros(len(numbers), dtype=bool)
    if 1 < numbers.sum() <= min(MOST_COLLINEAR, len(data) / ROWS_AN_INPUT):
        covariance = np.cov(data.X[:, numbers].T, aweights=data.weight, bias=True) + 1e-9 * np.eye(numbers.sum())
        found[numbers] = np.linalg.inv(covariance).diagonal() * covariance.diagonal() > INFLATION
    return found


def _densities(residual: Matrix, noise: float) -> tuple[Matrix, Matrix, float]:
    closeness = np.maximum(1 / (1 + np.square(residual) * (1 / (FREEDOM * noise**2))), 1e-4)
    power = (FREEDOM + 1) / 2
    return closeness, np.exp(power * np.log(closeness)), (1 + GROSS**2 / FREEDOM) ** -power
