"""The IF parts of a rule base: Gaussian sets joined by the product, eqs. (2) and (5) of Łęski (2002).

Inside this package a matrix of inputs is inputs × rows, so that each input's values lie together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]
"""Floats of single precision during the search, and of double precision elsewhere."""

FAINTEST = {4: -25.0, 8: -300.0}
"""The least log firing strength by bytes of precision, which keeps products clear of slow subnormal numbers."""


class Condition(NamedTuple):
    input: int
    center: float
    width: float


Premise = Sequence[Condition]


@dataclass(frozen=True, eq=False)
class Antecedents:
    """The number of rules, and each condition's rule, input, centre and width."""

    rules: int
    rule: Matrix
    input: Matrix
    center: Matrix
    width: Matrix

    @classmethod
    def of(cls, premises: Sequence[Premise]) -> Antecedents:
        listed = [(r, *condition) for r, premise in enumerate(premises) for condition in premise]
        rule, column, center, width = np.array(listed, dtype=np.float64).reshape(-1, 4).T
        return cls(len(premises), rule.astype(np.intp), column.astype(np.intp), center, width)

    def __len__(self) -> int:
        return self.rules

    def premises(self) -> list[list[Condition]]:
        conditions: list[list[Condition]] = [[] for _ in range(self.rules)]
        for r, *condition in zip(*(a.tolist() for a in (self.rule, self.input, self.center, self.width)), strict=True):
            conditions[r].append(Condition(*condition))
        return conditions

    @property
    def parameters(self) -> Matrix:
        """What gradient steps move: the centres, then the log widths."""
        return np.concatenate([self.center, np.log(self.width)])

    def with_parameters(self, values: Matrix) -> Antecedents:
        k = len(self.rule)
        return replace(self, center=values[:k], width=np.exp(values[k:]))

    def distances(self, inputs: Matrix) -> Matrix:
        """How many widths each row lies from each condition's centre, conditions × rows."""
        distances = inputs[self.input]
        distances -= self.center.astype(inputs.dtype)[:, None]
        distances *= (1 / self.width).astype(inputs.dtype)[:, None]
        return distances

    def log_firing(self, distances: Matrix) -> Matrix:
        """The log of eq. (2), rules × rows."""
        return np.asarray(self._halves.astype(distances.dtype, copy=False) @ np.square(distances))

    def firing(self, inputs: Matrix) -> Matrix:
        """Each rule's share of each row, rules × rows."""
        return shares(self.log_firing(self.distances(inputs)))

    @cached_property
    def _halves(self) -> Matrix:
        return -0.5 * np.equal.outer(np.arange(len(self)), self.rule)


def shares(logs: Matrix) -> Matrix:
    """The normalised strengths of eq. (5), in place. In logs they are never 0/0, however far a row lies."""
    logs -= logs.max(axis=0)
    np.exp(np.maximum(logs, FAINTEST[logs.itemsize], out=logs), out=logs)
    logs /= logs.sum(axis=0)
    return logs


def regressors(inputs: Matrix, terms: Matrix) -> Matrix:
    """The paper's x′: the inputs that consequents use, then a row of ones."""
    return np.concatenate([inputs[terms], np.ones((1, inputs.shape[1]), inputs.dtype)])


def expand(firing: Matrix, regressors: Matrix) -> Matrix:
    """The paper's d(x′) for each row: every regressor times every rule's share, the rules varying fastest."""
    return (regressors[:, None, :] * firing).reshape(len(regressors) * len(firing), firing.shape[1])
