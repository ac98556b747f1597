"""The symbolic learner: its options, its default budget, and the way from a search to a formula."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

import genofuzz as gf
from genofuzz_symbolic.predictor import FormulaPredictor

if TYPE_CHECKING:
    from genofuzz_symbolic.fitness import FormulaRisk


@dataclass
class SymbolicLearner(gf.Learner["FormulaRisk"]):
    """Symbolic regression: one formula, from a BNF grammar of formulas.

    Args:
        tuning: the most Levenberg-Marquardt steps on a sentence's constants in one evaluation. 0 turns tuning off.
        parsimony: multiplies the charge for size. More gives shorter formulas.
    """

    name: ClassVar[str] = "symbolic"
    grammar: ClassVar[str] = "symbolic"

    tuning: int = 8
    parsimony: float = 1.0

    def __post_init__(self) -> None:
        tuning, parsimony = list[object]([self.tuning, self.parsimony])
        if not isinstance(tuning, Integral) or self.tuning < 0:
            raise gf.GenofuzzError(f"tuning must be a whole number of steps, 0 or more, not {tuning!r}.")
        if not isinstance(parsimony, Real) or not 0 <= self.parsimony < math.inf:
            raise gf.GenofuzzError(f"parsimony must be a number, 0 or more, not {parsimony!r}.")

    def settings(self, data: gf.Dataset) -> Mapping[str, Any]:
        breeding = {"selection": tournament_on_risk, "crossover": 0.4, "mutation": 0.4}
        return {"population": 120, "generations": 60, "max_size": 150, "stall": 25, **breeding}

    def fitness(self, data: gf.Dataset) -> FormulaRisk:
        # Imported here, so that loading a model does not load Numba.
        from genofuzz_symbolic.fitness import FormulaRisk

        return FormulaRisk(data, self.tuning, self.parsimony)

    def predictor(self, fitness: FormulaRisk, result: gf.Result) -> FormulaPredictor:
        from genofuzz_symbolic.finish import finish

        return finish(fitness, [result.best, *result.population])

    @classmethod
    def load(cls, state: Mapping[str, Any], encoding: gf.Encoding) -> FormulaPredictor:
        return FormulaPredictor.load(state, encoding)


def tournament_on_risk(individuals: Sequence[Any], count: int, rng: Random) -> list[Any]:
    """Tournaments of two on the first objective alone.

    NSGA-II's survival keeps small formulas alive, from which exact ones grow. Its own tournaments would also spend
    most of the search on them.
    """
    ranked = sorted(individuals, key=lambda individual: math.inf if individual.failed else individual.score[0])
    return [ranked[min(rng.choices(range(len(ranked)), k=2))] for _ in range(count)]
