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
        breeding = {"selection": distinct_tournament, "crossover": 0.4, "mutation": 0.4}
        return {"population": 200, "generations": 30, "max_size": 150, "stall": 15, **breeding}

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


def distinct_tournament(ranked: Sequence[Any], count: int, rng: Random) -> list[Any]:
    """Tournaments of three, among one tree for each score.

    Tuning turns many trees into one and the same function, whose copies would soon be the only parents.
    """
    by_score: dict[str, Any] = {}
    for individual in ranked:
        by_score.setdefault(f"{individual.score:.2e}", individual)
    distinct = list(by_score.values())
    return [distinct[min(rng.choices(range(len(distinct)), k=3))] for _ in range(count)]
