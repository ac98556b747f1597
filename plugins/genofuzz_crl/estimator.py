"""The scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields
from os import PathLike
from typing import Any

import genofuzz as gf
from genofuzz_crl.learner import CRLLearner


class CRLRegressor(gf.Regressor):
    """Fuzzy rules that obey what you know. The parameters not listed here are those of `gf.Regressor`.

    Args:
        knowledge: statements, one a line, or a `pathlib.Path` to them.
        knowledge_weight: λ, the worth of a vague statement. By default 40 nats, or 1 under the paper's risk.
        constraints: functions from a model to a degree in [0, 1], weighed like vague statements.
        risk: "likelihood", or "paper" for the mean squared error.
        coefficients: "solved", or "paper" to mutate them, with `grammar="crl-paper"`.
        threshold: under the paper's scheme, how far least squares may move a coefficient.
        loss: "squared", or "insensitive" to resist outliers.
        epsilon: the error that the insensitive loss ignores, in the target's units.
        conjunction: "sum", "min", "product" or "lukasiewicz".
        implication: "lukasiewicz", "goedel" or "goguen".
        max_rules: the most rules in a model.

    Attributes:
        degrees_: each statement's degree, in order.
        verdicts_: for each statement, where it is weakest, what it costs, and what opposes it.
        path_: the error and the degrees for a range of λ.

    Example:
        >>> model = CRLRegressor(knowledge="mpg decreases with weight", random_state=0).fit(X, y)
        >>> print(*model.verdicts_)
    """

    def __init__(
        self,
        *,
        knowledge: str | gf.Source | PathLike[str] | None = None,
        knowledge_weight: float | None = None,
        constraints: Sequence[Callable[[Any], float]] = (),
        risk: str = CRLLearner.risk,
        coefficients: str = CRLLearner.coefficients,
        threshold: float = CRLLearner.threshold,
        loss: str = CRLLearner.loss,
        epsilon: float | None = None,
        conjunction: str = CRLLearner.conjunction,
        implication: str = CRLLearner.implication,
        max_rules: int = CRLLearner.max_rules,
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
        self.knowledge = knowledge
        self.knowledge_weight = knowledge_weight
        self.constraints = constraints
        self.risk = risk
        self.coefficients = coefficients
        self.threshold = threshold
        self.loss = loss
        self.epsilon = epsilon
        self.conjunction = conjunction
        self.implication = implication
        self.max_rules = max_rules

    def _learner(self) -> CRLLearner:
        return CRLLearner(**{field.name: getattr(self, field.name) for field in fields(CRLLearner)})
