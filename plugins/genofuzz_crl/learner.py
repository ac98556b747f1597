"""The plugin: what the toolkit needs to fit, save and check CRL models."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import genofuzz as gf
from genofuzz_crl.options import Options

if TYPE_CHECKING:
    from genofuzz_crl.fitness import PenalizedRisk
    from genofuzz_crl.predictor import CRLPredictor


@dataclass(frozen=True, kw_only=True)
class CRLLearner(Options, gf.Learner["PenalizedRisk"]):
    """Constraint-regularized learning: B-spline fuzzy rules that obey what you know, written in plain sentences."""

    name: ClassVar[str] = "crl"
    grammar: ClassVar[str] = "crl"

    def settings(self, data: gf.Dataset) -> Mapping[str, Any]:
        if self.coefficients == "paper":
            return {"population": 100, "generations": 50, "tournament": 7}
        return {"population": 16, "generations": 12, "tournament": 4, "elites": 2, "crossover": 0.15, "mutation": 0.9}

    def fitness(self, data: gf.Dataset) -> PenalizedRisk:
        # Imported here, so that loading a model needs neither the parser nor the solvers.
        from genofuzz_crl.fitness import PenalizedRisk
        from genofuzz_crl.scheme import PaperScheme

        return (PaperScheme if self.coefficients == "paper" else PenalizedRisk)(data, self)

    def predictor(self, fitness: PenalizedRisk, result: gf.Result) -> CRLPredictor:
        from genofuzz_crl.audit import Audit
        from genofuzz_crl.predictor import CRLPredictor

        for tree in dict.fromkeys([result.best, *result.population]):
            if model := fitness.model(tree):
                break
        else:
            raise fitness.inexpressible()
        audit = Audit(fitness, tree, model)
        verdicts = audit.verdicts()
        for verdict in verdicts:
            if verdict.guarantee and verdict.opposed:
                message = (
                    f"The data clearly oppose '{verdict.text}', or a sum of small grids cannot follow both. "
                    "It is kept; 'roughly' before it would let it give way."
                )
                warnings.warn(message, gf.GenofuzzWarning, stacklevel=2)
            elif verdict.degree < 0.5 and self.weight:
                message = f"The model does not follow '{verdict.text}': it gave way to the data or to other knowledge."
                warnings.warn(message, gf.GenofuzzWarning, stacklevel=2)
        return CRLPredictor(model, fitness.data.encoding, verdicts, fitness.knowledge.meanings, audit)

    @classmethod
    def load(cls, state: Mapping[str, Any], encoding: gf.Encoding) -> CRLPredictor:
        from genofuzz_crl.predictor import CRLPredictor

        return CRLPredictor.load(state, encoding)

    @classmethod
    def check(cls, source: gf.Source, data: gf.Dataset | None = None) -> list[str]:
        """How knowledge reads, as lines to print. With data, its names, regions and guarantees are checked too."""
        from genofuzz_crl.meaning import understand
        from genofuzz_crl.syntax import parse

        if data is None:
            lines = [f"line {line.number}: {line.text}" for line in parse(source)]
            return [*lines, "The syntax is right. Give --data to check the names, regions and guarantees too."]
        knowledge = understand(source, data)
        lines = [f"line {s.line}, {'guaranteed' if s.sharp else 'weighed'}: {s.text}" for s in knowledge.statements]
        return [*(lines or ["There are no statements."]), *knowledge.meanings]
