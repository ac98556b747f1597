"""The scikit-learn estimator."""

from __future__ import annotations

from os import PathLike
from typing import Any

import genofuzz as gf
from genofuzz_tsk.learner import TSKLearner


class TSKRegressor(gf.Regressor):
    """A few readable fuzzy rules, evolved from the training rows alone and robust to outliers.

    Args:
        solver: the method of `solve` that finds the consequents of every tree. By default the search uses
            reweighted least squares, and the winner gets "interior-point".
        epsilon: errors up to this size, in the target's units, cost nothing. By default it is learned.
        tau: one penalty for all consequents, on the scaled data. By default each input's is learned.
        clusters: take this many rules from fuzzy c-means, as Łęski (2002) does, in place of a search.

    The other parameters and the fitted attributes are those of `genofuzz.Regressor`.

    Example:
        >>> model = TSKRegressor(random_state=0).fit(X, y)
        >>> print(*model.rules_, sep="\\n")
    """

    _online = True

    def __init__(
        self,
        *,
        solver: str | None = None,
        epsilon: float | None = None,
        tau: float | None = None,
        clusters: int | None = None,
        grammar: gf.Schema | str | PathLike[str] | None = None,
        population: int | None = None,
        generations: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            grammar=grammar,
            population=population,
            generations=generations,
            warm_start=warm_start,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.solver = solver
        self.epsilon = epsilon
        self.tau = tau
        self.clusters = clusters

    def _learner(self) -> TSKLearner:
        return TSKLearner(self.solver, self.epsilon, self.tau, self.clusters)
