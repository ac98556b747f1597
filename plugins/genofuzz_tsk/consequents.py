"""The THEN parts of a rule base as an ε-insensitive problem, eq. (35) of Łęski (2002)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import genofuzz as gf
from genofuzz_fuzzy.insensitive import reweighted
from genofuzz_tsk.antecedents import Antecedents, Matrix, expand, regressors
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.options import Options
from genofuzz_tsk.problem import BLOCK, Problem, backsolve, cholesky, gram

LONG_PASSES = 3


@dataclass(frozen=True, eq=False)
class Consequents:
    """The design holds, for each regressor, a column for the rules' mean and others for their differences.

    So every solver gets the same problem: one free constant, and all else penalised.
    """

    antecedents: Antecedents
    terms: Matrix
    scales: Matrix
    """What each column is multiplied by, regressors × rules. The larger, the less it is penalised."""
    epsilon: float
    tau: float

    @classmethod
    def of(cls, fit: Fit, options: Options, target: gf.Feature, tolerance: float) -> Consequents:
        """The problem whose penalty matches the prior of `fit`, and whose ε is `tolerance` times its noise scale."""
        base, rules = fit.base, len(fit.firing)
        epsilon = tolerance * base.epsilon if options.epsilon is None else options.epsilon / target.scale
        if options.tau is None:
            common, local = np.sqrt(base.variances)
            tau = base.epsilon**2 * (1.0 if options.solver == "least-squares" else _curvature(fit, epsilon))
        else:
            local = np.ones(len(fit.regressors))
            common, tau = local / np.sqrt(rules), options.tau
        scales = np.column_stack([common, *[local] * (rules - 1)])
        scales[-1, 0] = 1.0
        return cls(base.antecedents, base.terms, scales, float(epsilon), float(tau))

    def design(self, X: Matrix) -> Matrix:
        inputs = np.asarray(X.T, dtype=np.float64)
        mixed = self._mixing @ self.antecedents.firing(inputs)
        mixed[0] = 1.0
        columns = expand(mixed, regressors(inputs, self.terms))
        columns *= self.scales.reshape(-1, 1)
        return columns.T

    def problem(self, X: Matrix, y: Matrix, weight: Matrix) -> Problem:
        y, weight = np.asarray(y, dtype=np.float64), np.asarray(weight, dtype=np.float64)
        return Problem(self.design(X), y, weight, self.epsilon, self.tau, self._penalized)

    def lines(self, coef: Matrix) -> Matrix:
        """Each rule's own slopes and offset, regressors × rules."""
        return np.asarray(coef.reshape(self.scales.shape) * self.scales @ self._mixing)

    def refined(self, coef: Matrix, X: Matrix, y: Matrix, weight: Matrix, floor: float) -> Matrix:
        """A few steps of the iterative method, in blocks, for a table whose design would not fit in memory."""
        for _ in range(LONG_PASSES):
            normal, descent = np.diag(self.tau * self._penalized), -self.tau * self._penalized * coef
            for start in range(0, len(y), BLOCK):
                rows = slice(start, start + BLOCK)
                design = self.design(X[rows])
                residual = y[rows] - design @ coef
                stiffness, shift = reweighted(residual, self.epsilon, floor)
                normal += gram(design.T, weight[rows] * stiffness)
                descent += weight[rows] * stiffness * (residual - shift) @ design
            coef = coef + backsolve(cholesky(normal), descent)
        return coef

    @property
    def _penalized(self) -> Matrix:
        return np.asarray(np.arange(self.scales.size) != self.scales.size - len(self.antecedents))

    @cached_property
    def _mixing(self) -> Matrix:
        """A row of ones, then orthonormal contrasts between the rules (Helmert's)."""
        k = np.arange(len(self.antecedents))
        contrasts = (np.tri(len(k), k=-1) - np.diag(k))[1:] / np.sqrt(k * (k + 1))[1:, None]
        return np.vstack([np.ones(len(k)), contrasts])


def _curvature(fit: Fit, epsilon: float) -> float:
    """The loss's mean second derivative, which is the density of the errors at the tube's two edges."""
    noise, weight = fit.base.epsilon, fit.sample.weight
    near = sum(np.exp(-2 * np.square((fit.residual - edge) / noise)) for edge in (-epsilon, epsilon))
    return max(float(weight @ near) / fit.sample.count / np.sqrt(np.pi / 2), 0.1) / noise
