"""The ε-insensitive problem, eq. (35) of Łęski (2002), and the coordinates in which the batch solvers work on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from genofuzz_fuzzy.insensitive import insensitive_loss
from genofuzz_tsk.antecedents import Matrix

BLOCK = 2048
"""Rows are weighted in blocks of this many, which stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Solution:
    coef: Matrix
    objective: float
    """Eq. (35) at `coef`, whichever method found it."""
    converged: bool
    """False if the method stopped short of its tolerance."""
    multipliers: Matrix | None = None
    """Each row's τλ of eq. (23), from the exact methods."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σ weight · max(0, |y − design · coef| − ε) + τ/2 · |coef[penalized]|²."""

    design: Matrix
    y: Matrix
    weight: Matrix
    epsilon: float
    tau: float
    penalized: Matrix

    def solution(self, coef: Matrix, converged: bool, multipliers: Matrix | None = None) -> Solution:
        loss = self.weight @ insensitive_loss(self.y - self.design @ coef, self.epsilon)
        objective = float(loss + self.tau / 2 * np.square(coef[self.penalized]).sum())
        return Solution(coef, objective, bool(converged), multipliers)

    @property
    def rounding(self) -> float:
        """The objective cannot be told more finely than this."""
        return 1e-15 * float(self.weight @ np.abs(self.y)) + 1e-300


class Whitened:
    """The problem in coordinates that undo the columns' scales and collinearity. The first guess is `start`."""

    def __init__(self, problem: Problem, error_size: float | None = None) -> None:
        y, weight = problem.y, problem.weight
        if error_size is None:
            error_size = float(weight @ np.abs(y - np.median(y)) / weight.sum()) or 1.0
        self.basis = _basis(problem, problem.tau * error_size * problem.penalized)
        self.columns = self.basis.T @ problem.design.T
        self.start = self.columns @ (weight * y)
        self._held = np.sqrt(problem.tau) * self.basis[problem.penalized]
        self.penalty = self._held.T @ self._held

    def pull(self, coef: Matrix) -> Matrix:
        """The penalty's gradient."""
        return np.asarray(self._held.T @ (self._held @ coef))

    def size(self, coef: Matrix) -> float:
        """The penalty's value."""
        return float(np.square(self._held @ coef).sum()) / 2

    def factor(self, weight: Matrix, penalty: float = 1.0) -> Matrix:
        """The Cholesky factor of the normal equations for these row weights."""
        return cholesky(gram(self.columns, weight) + penalty * self.penalty)


def gram(columns: Matrix, weight: Matrix) -> Matrix:
    total, root = np.zeros((len(columns), len(columns))), np.sqrt(weight)
    for start in range(0, len(weight), BLOCK):
        block = columns[:, start : start + BLOCK] * root[start : start + BLOCK]
        total += block @ block.T
    return total


def cholesky(matrix: Matrix) -> Matrix:
    """The lower factor, after adding to the diagonal whatever rounding has made necessary."""
    factor, failed = lapack.dpotrf(matrix.T, lower=1)
    for jitter in (1e-15, 1e-12, 1e-9, 1e-6, 1e-3, 1.0, 1e3):
        if failed:
            diagonal = np.abs(matrix.diagonal())
            factor, failed = lapack.dpotrf(matrix + np.diag(jitter * (diagonal + 1e-9 * diagonal.max())), lower=1)
    return np.asarray(factor)


def backsolve(factor: Matrix, right: Matrix) -> Matrix:
    return np.asarray(lapack.dpotrs(factor, right, lower=1)[0])


def _basis(problem: Problem, ridge: Matrix) -> Matrix:
    """Directions that make the ridge regression's normal equations the identity, without those that change nothing."""
    normal = gram(problem.design.T, problem.weight) + np.diag(ridge)
    lengths = np.sqrt(np.where(normal.diagonal() > 0, normal.diagonal(), 1.0))
    factor, failed = lapack.dpotrf(normal / np.outer(lengths, lengths), lower=1)
    if not failed and factor.diagonal().min() > 1e-4:
        return np.asarray(lapack.dtrtri(factor, lower=1)[0].T / lengths[:, None])
    # The normal equations square the condition number, so a hard case goes back to the rows.
    stacked = np.vstack([problem.design * np.sqrt(problem.weight)[:, None], np.diag(np.sqrt(ridge))]) / lengths
    _, values, vectors = np.linalg.svd(np.linalg.qr(stacked, mode="r"))
    kept = values > 1e-13 * values[0]
    if not kept.any():
        return np.ones((len(ridge), 1))
    return np.asarray(vectors[kept].T / values[kept] / lengths[:, None])
