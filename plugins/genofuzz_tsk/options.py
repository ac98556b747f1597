"""The options that the learner, the fitness and the estimator share."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

import genofuzz as gf

MAX_CLUSTERS = 100


@dataclass
class Options:
    solver: str | None = None
    """The method of `solve` for the consequents of every tree. By default only the winner's are solved exactly."""
    epsilon: float | None = None
    """Errors up to this size, in the target's units, cost nothing. By default it is learned."""
    tau: float | None = None
    """One penalty for all consequents, on the scaled data. By default each input's is learned."""
    clusters: int | None = None
    """Take this many rules from fuzzy c-means, as the paper does, in place of a search."""

    def check(self) -> None:
        from genofuzz_tsk.solvers import check_options

        check_options(self.method, *(0 if value is None else value for value in (self.epsilon, self.tau)))
        if self.solver == "incremental" and self.tau == 0:
            raise gf.GenofuzzError("The incremental solver needs tau above 0. For tau = 0, use 'interior-point'.")
        if self.clusters is not None and not (
            isinstance(self.clusters, Integral) and 1 <= self.clusters <= MAX_CLUSTERS
        ):
            raise gf.GenofuzzError(f"clusters must be a whole number from 1 to {MAX_CLUSTERS}, not {self.clusters!r}.")

    @property
    def method(self) -> str:
        return "interior-point" if self.solver is None else self.solver
