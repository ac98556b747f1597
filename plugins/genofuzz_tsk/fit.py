"""The consequents of a rule base by weighted, penalised least squares, and what else that solve tells."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import digamma

from genofuzz_tsk.antecedents import Matrix, expand, regressors, shares
from genofuzz_tsk.problem import cholesky
from genofuzz_tsk.rulebase import RuleBase
from genofuzz_tsk.sample import Sample

CENTER_SPREAD, LOG_WIDTH_SPREAD = 1.5, 0.7
"""The prior's standard deviations for the antecedents; a centre's is in spreads of its input."""
POOLING = 5.0
"""How many coefficients' worth of say the other terms have in a term's expected slope."""
ROUNDING = {4: 1e-6, 8: 1e-13}
"""The relative error of a Gram matrix, by bytes of precision."""


class Fit:
    def __init__(self, sample: Sample, base: RuleBase, trust: Matrix) -> None:
        self.sample, self.base = sample, base
        self.root = np.sqrt(trust)
        self.distances = base.antecedents.distances(sample.inputs)
        self.firing = shares(base.antecedents.log_firing(self.distances))
        self.regressors = regressors(sample.inputs, base.terms)
        self.design = expand(self.firing, self.regressors * self.root)
        self.whitener = self._whitener()
        solved = self.whitener.T @ (self.whitener @ (self.design @ (self.root * sample.y)))
        self.use(solved.reshape(len(self.regressors), -1))

    def use(self, coef: Matrix) -> None:
        """Take these consequents, regressors × rules."""
        self.coef = coef
        self.outputs = coef.T.astype(self.regressors.dtype) @ self.regressors
        self.prediction = np.einsum("rn,rn->n", self.firing, self.outputs)
        self.residual = self.sample.y - self.prediction

    def cost(self, base: RuleBase) -> float:
        """The negative log posterior of this fit, with the noise and the variances of `base`."""
        (common, local), (mean, scatter) = base.variances, self._slopes
        penalty = (mean / common).sum() + (scatter / local).sum() + self.prior[0] ** 2 @ self.prior[1]
        return self.sample.misfit(self.residual, base.epsilon) + float(penalty) / 2

    def risk(self) -> float:
        """The negative log marginal likelihood in nats, by Laplace's method over consequents and antecedents."""
        (common, local), rules = self.base.variances, len(self.firing)
        log_noise = np.log(self.base.epsilon)
        prior_volume = (np.log(rules * common).sum() + (rules - 1) * np.log(local).sum()) / 2
        volume = np.log(self.whitener.diagonal()).sum() + self.coef.size * log_noise
        if len(self.distances):
            prior_volume -= np.log(self.prior[1]).sum() / 2
            volume -= np.log(cholesky(self.newton[0]).diagonal()).sum()
        return float(self.cost(self.base) + self.sample.count * log_noise + prior_volume - volume)

    @cached_property
    def prior(self) -> tuple[Matrix, Matrix]:
        """How far each antecedent parameter is from its prior mean, and the prior's precision."""
        antecedents = self.base.antecedents
        spread = self.sample.spread[antecedents.input]
        mean = np.concatenate([self.sample.middle[antecedents.input], np.log(spread)])
        spreads = [CENTER_SPREAD * spread, np.full(len(spread), LOG_WIDTH_SPREAD)]
        return antecedents.parameters - mean, np.concatenate(spreads) ** -2.0

    @cached_property
    def leverage(self) -> Matrix:
        """How each weighted prediction moves with each rule's log firing strength."""
        return np.asarray(self.firing * (self.outputs - self.prediction) * self.root)

    @cached_property
    def newton(self) -> tuple[Matrix, Matrix]:
        """The Gauss-Newton matrix and the descent gradient for the antecedents, with the consequents solved out."""
        antecedents = self.base.antecedents
        pull = self.leverage[antecedents.rule] * self.distances
        by_center = pull * (1 / antecedents.width).astype(pull.dtype)[:, None]
        jacobian = np.concatenate([by_center, pull * self.distances])
        gram, absorbed = jacobian @ jacobian.T, self.absorbed(jacobian)
        (offset, precision), variance = self.prior, self.base.epsilon**2
        matrix = (gram - absorbed.T @ absorbed) / variance
        matrix.flat[:: len(matrix) + 1] += precision + gram.diagonal() * (ROUNDING[gram.itemsize] / variance)
        return matrix, jacobian @ (self.root * self.residual) / variance - precision * offset

    def absorbed(self, columns: Matrix) -> Matrix:
        """Coordinates of the part of each weighted column that the consequents can already express."""
        return np.asarray(self.whitener @ (self.design @ columns.T))

    def reestimated(self) -> tuple[RuleBase, Matrix]:
        """The rule base with the noise and prior that this fit points to (MacKay's updates), and new row weights."""
        (common, local), (mean, scatter), rules = self.base.variances, self._slopes, len(self.firing)
        blocks, variance = self.whitener.reshape(self.coef.size, -1, rules), self.base.epsilon**2
        mean_doubt = np.square(blocks @ np.full(rules, 1 / rules)).sum(axis=0) * variance
        scatter_doubt = np.einsum("pjr,pjr->j", blocks, blocks) * variance - rules * mean_doubt
        known_mean = np.maximum(1 - mean_doubt / common, 1e-6)
        known_scatter = np.maximum(rules - 1 - scatter_doubt / local, 1e-6)
        least = self.sample.least_noise(self.residual)
        trust, kept = self.sample.trust(self.residual, max(self.base.epsilon, least))
        freedom = float(kept.sum() - known_mean.sum() - known_scatter.sum())
        noise = max(float(np.sqrt(trust @ np.square(self.residual) / max(freedom, 1.0))), least)
        if freedom < self.sample.count / 5:  # A fit with coefficients enough to interpolate says little of the noise.
            noise = max(noise, self.base.epsilon)
        # Shrinking the slopes of collinear inputs would erase their small differences, which carry the signal.
        expected = np.maximum(_pooled(mean[:-1], known_mean[:-1]), self.sample.collinear[self.base.terms])
        base = replace(self.base, epsilon=noise, common=expected)
        if rules > 1:
            spreads = _pooled(scatter, known_scatter)
            base = replace(base, local=spreads[:-1], tau=float(spreads[-1] ** -2))
        return base, self.sample.trust(self.residual, noise)[0]

    @property
    def _slopes(self) -> tuple[Matrix, Matrix]:
        """For each regressor, the square of the rules' mean, and their sum of squares about it."""
        mean = self.coef.sum(axis=1) / self.coef.shape[1]
        return mean**2, np.square(self.coef - mean[:, None]).sum(axis=1)

    def _whitener(self) -> Matrix:
        """The inverse Cholesky factor of the normal equations."""
        (common, local), (size, rules) = self.base.variances, (len(self.regressors), len(self.firing))
        matrix, variance = (self.design @ self.design.T).astype(np.float64), self.base.epsilon**2
        matrix.flat[:: len(matrix) + 1] *= 1 + ROUNDING[self.design.itemsize]
        matrix.flat[:: len(matrix) + 1] += np.repeat(variance / local, rules)
        each = np.arange(size)
        coupling = variance * (1 / (rules * common) - 1 / local) / rules
        matrix.reshape(size, rules, size, rules)[each, :, each, :] += coupling[:, None, None]
        return np.asarray(lapack.dtrtri(cholesky(matrix), lower=1, overwrite_c=1)[0])


def _pooled(squares: Matrix, known: Matrix) -> Matrix:
    """Standard deviations from sums of squares and their degrees of freedom, each drawn toward the typical one."""
    # The log of a variance estimated from few degrees of freedom is too low, by a known amount.
    half = np.maximum(known, 1.0) / 2
    logs = np.log(squares / known + 1e-8) + np.log(half) - digamma(half)
    typical = np.exp(known @ logs / (known.sum() + 1e-9))
    return np.asarray(np.sqrt((squares + POOLING * typical) / (known + POOLING)))
