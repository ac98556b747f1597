"""How much a change to a rule base would explain, estimated without fitting it."""

from __future__ import annotations

import numpy as np

from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.fit import Fit


def column_gains(fit: Fit, columns: Matrix, variances: Matrix) -> Matrix:
    """The log evidence that each group of weighted columns would add. `columns` is groups × members × rows."""
    groups, members, rows = columns.shape
    columns = np.ascontiguousarray(columns)
    absorbed = fit.absorbed(columns.reshape(-1, rows)).T.reshape(groups, members, -1)
    scale = np.sqrt(variances) / fit.base.epsilon
    gram = columns @ columns.transpose(0, 2, 1)
    new = (gram - absorbed @ absorbed.transpose(0, 2, 1)) * np.outer(scale, scale) + np.eye(members)
    pull = columns @ (fit.root * fit.residual) * scale / fit.base.epsilon
    values, vectors = np.linalg.eigh(new)
    values = np.maximum(values, 1.0)
    return np.asarray((np.einsum("gm,gmk->gk", pull, vectors) ** 2 / values - np.log(values)).sum(axis=1) / 2)


def input_gains(fit: Fit, inputs: Matrix) -> Matrix:
    """How much a line in each of these inputs would explain."""
    return column_gains(fit, (fit.sample.inputs[inputs] * fit.root)[:, None], np.ones(1))


def input_odds(fit: Fit) -> Matrix:
    """The chance of trying each input in a condition: high if the rules use it, or if the errors depend on it.

    The errors' sizes are tested as well as their signs, since an input may act only together with another.
    """
    errors = fit.root * fit.residual
    probes = np.stack([errors, np.abs(errors)])
    probes -= probes.mean(axis=1, keepdims=True)
    probes /= np.linalg.norm(probes, axis=1, keepdims=True) + 1e-20
    dependence = np.square(fit.sample.shapes @ probes.T).sum(axis=(0, 2))
    inputs = len(dependence)
    likely = dependence > 8 + 2 * np.log(inputs)  # Chance alone gives χ² with 4 degrees of freedom.
    likely[fit.base.terms] = likely[fit.base.antecedents.input] = True
    odds = np.where(likely, 1.0, min(0.5, 1.5 / inputs))
    return np.asarray(odds / odds.sum())
