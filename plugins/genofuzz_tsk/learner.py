"""The TSK plugin."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import genofuzz as gf
from genofuzz_tsk.options import Options
from genofuzz_tsk.predictor import TSKPredictor

if TYPE_CHECKING:
    from genofuzz_tsk.risk import InsensitiveRisk

LONG_TABLE = 50_000
"""With this many rows, the passes over all of them take much of the time, and the search is cut short."""


@dataclass
class TSKLearner(Options, gf.Learner["InsensitiveRisk"]):
    """A few fuzzy rules with linear consequents, fitted under an ε-insensitive loss."""

    name = "tsk"
    grammar = "tsk"

    def settings(self, data: gf.Dataset) -> Mapping[str, Any]:
        if self.clusters is not None:
            return {"population": 2, "generations": 0, "elites": 1, "tournament": 1}
        # An evaluation tunes its tree, so a small population that lives long goes furthest.
        generations = 80 if len(data) < LONG_TABLE else 30
        return {
            "population": 6,
            "generations": generations,
            "tournament": 3,
            "elites": 1,
            "crossover": 0,
            "mutation": 1,
        }

    def fitness(self, data: gf.Dataset) -> InsensitiveRisk:
        from genofuzz_tsk.risk import InsensitiveRisk  # SciPy is slow to import, and a saved model does not need it.

        return InsensitiveRisk(data, self)

    def predictor(self, fitness: InsensitiveRisk, result: gf.Result) -> TSKPredictor:
        from genofuzz_tsk.finish import finish

        return finish(fitness, result.best)

    @classmethod
    def load(cls, state: Mapping[str, Any], encoding: gf.Encoding) -> TSKPredictor:
        return TSKPredictor.load(state, encoding)


def insensitive_risk(
    X: Any,
    y: Any,
    solver: str | None = None,
    epsilon: float | None = None,
    tau: float | None = None,
    sample_weight: Any = None,
) -> InsensitiveRisk:
    """The TSK fitness for `genofuzz.evolve`. The options are those of `TSKRegressor`.

    Example:
        >>> schema = gf.load_grammar("tsk", params={"inputs": X.shape[1]})
        >>> gf.evolve(schema, insensitive_risk(X, y, solver="incremental"), population=8, generations=20).best
    """
    return TSKLearner(solver, epsilon, tau).fitness(gf.make_dataset(X, y, sample_weight))
