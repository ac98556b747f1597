"""What the rows say about a layout's unknowns: least squares under a Gaussian prior, and its marginal likelihood."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

import genofuzz as gf
from genofuzz_crl.layout import Layout
from genofuzz_crl.model import Link
from genofuzz_fuzzy.insensitive import insensitive_loss, reweighted

_VARIANCE_RANGE = (1e-5, 1e7)
_POOLING = (2.0, 3.0)
"""How many coefficients' worth of pull draws a trend's variance, and a roughness's, toward those of like grids."""
_OUTLIER = 4.0
"""Under the ε-insensitive loss a residual counts for at most this many typical ones. Its pull is the same."""


@dataclass(frozen=True)
class Squares:
    """A weighted sum of squared errors: total − 2 moments·θ + θ·gram·θ."""

    gram: gf.Array
    moments: gf.Array
    total: float

    @classmethod
    def of(cls, design: gf.Array, targets: gf.Array, weight: gf.Array) -> Squares:
        if np.any(weight != 1):
            root = np.sqrt(weight)
            design, targets = design * root, targets * root
        return cls(design @ design.T, design @ targets, float(targets @ targets))

    def __add__(self, other: Squares) -> Squares:
        return Squares(self.gram + other.gram, self.moments + other.moments, self.total + other.total)


@dataclass(frozen=True)
class Loss:
    """Squared errors, or with an `epsilon` (in scaled units) the ε-insensitive loss on a like scale."""

    epsilon: float | None = None

    def working(self, rows: gf.Dataset, link: Link, sums: gf.Array | None) -> tuple[gf.Array, gf.Array]:
        """Targets and weights whose least squares is a Gauss-Newton step from `sums`, or a first guess without."""
        targets, weight = rows.y, rows.weight
        if sums is None:
            targets = targets if self.epsilon is None else np.clip(targets, -_OUTLIER, _OUTLIER)
            sums = link.unbend(np.maximum(targets, -0.75 / link.bend)) if link.bend else targets
        elif self.epsilon is not None:
            fitted = Link(link.bend)(sums)
            residual, typical = self._capped(targets - fitted, weight)
            pull, shift = reweighted(residual, self.epsilon, 0.1 * typical)
            targets, weight = fitted + residual - shift, weight * pull * typical
        if not link.bend:
            return targets, weight
        gain = np.maximum(link.gain(sums), 0.02)
        return sums + (targets - Link(link.bend)(sums)) / gain, weight * gain**2

    def residuals(self, rows: gf.Dataset, fitted: gf.Array) -> gf.Array:
        """The errors as the loss feels them."""
        return rows.y - fitted if self.epsilon is None else self._capped(rows.y - fitted, rows.weight)[0]

    def total(self, residual: gf.Array, weight: gf.Array) -> float:
        if self.epsilon is None:
            return float(weight @ residual**2)
        return self._capped(residual, weight)[1] ** 2 * float(weight.sum())

    def _capped(self, residual: gf.Array, weight: gf.Array) -> tuple[gf.Array, float]:
        """The residuals with outliers drawn in, and the typical error: ε plus the mean loss."""
        epsilon = self.epsilon or 0.0
        size = np.abs(residual)
        order = np.argsort(size)
        shares = np.cumsum(weight[order])
        reach = epsilon + _OUTLIER * size[order[np.searchsorted(shares, 0.7 * shares[-1])]] + 1e-6
        residual = np.clip(residual, -reach, reach)
        return residual, epsilon + float(weight @ insensitive_loss(residual, epsilon) / shares[-1]) + 1e-6


class Posterior:
    """Every θ is mean + whitening.T @ u, and then has penalised squares of `least` + u·u."""

    def __init__(self, squares: Squares, layout: Layout, variances: gf.Array, rows: float) -> None:
        self.groups, self.variances, self.rows = layout.groups, variances, rows
        self.precision = np.concatenate([[1e-6], 1 / variances.ravel()[self.groups]])
        matrix = squares.gram.copy()
        matrix.flat[:: len(matrix) + 1] += self.precision + 1e-13 * squares.gram.diagonal()
        root, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failed or not math.isfinite(squares.total):
            raise np.linalg.LinAlgError
        # Like variances share an inverse-gamma prior, so that few rows cannot single out one grid by chance.
        kinds, own = layout.kinds, variances.ravel()
        self.pooling = np.tile(_POOLING, len(variances))
        self.pooled = np.bincount(kinds)[kinds] / np.bincount(kinds, 1 / own)[kinds]
        self.unlikeness = float(self.pooling @ np.log(own / self.pooled)) / 2
        self.occam = float(np.log(root.diagonal()).sum() - np.log(self.precision[1:]).sum() / 2)
        """The price of the model's freedom, in nats."""
        self.whitening: gf.Array = dtrtri(root, lower=True, overwrite_c=True)[0]
        explained = self.whitening @ squares.moments
        self.mean: gf.Array = explained @ self.whitening
        self.floor = 1e-11 * squares.total + 1e-20
        self.least = max(squares.total - float(explained @ explained), 0.0) + self.floor

    def tuned(self, theta: gf.Array, squares: float) -> gf.Array:
        """The variances after a step of MacKay's toward the greatest marginal likelihood."""
        spread = np.einsum("ij,ij->j", self.whitening, self.whitening)
        count = self.variances.size
        determined = np.bincount(self.groups, 1 - (spread * self.precision)[1:], count)
        used = np.bincount(self.groups, theta[1:] ** 2, count) * self.rows / squares
        variances = (used + self.pooling * self.pooled) / (np.maximum(determined, 0.0) + self.pooling)
        return np.asarray(np.clip(variances, *_VARIANCE_RANGE).reshape(-1, 2))
