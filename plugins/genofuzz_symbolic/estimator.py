"""Symbolic regression as a scikit-learn estimator."""

from os import PathLike
from typing import Any

import genofuzz as gf
from genofuzz_symbolic.learner import SymbolicLearner


class SymbolicRegressor(gf.Regressor):
    """Finds one formula for the target. The other parameters are those of `genofuzz.Regressor`.

    Args:
        tuning: the most Levenberg-Marquardt steps on a sentence's constants in one evaluation. 0 turns tuning off.
        parsimony: multiplies the charge for size. More gives shorter formulas.

    Attributes:
        formula_: the model as text, in the columns' names and units.
        front_: formulas of growing `size` and falling `rmse`, from a constant to the model.

    Example:
        >>> SymbolicRegressor(random_state=0).fit(table[["mass", "speed"]], table["energy"]).formula_
        '0.5*mass*speed**2'
    """

    def __init__(
        self,
        *,
        tuning: int = SymbolicLearner.tuning,
        parsimony: float = SymbolicLearner.parsimony,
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
        self.tuning = tuning
        self.parsimony = parsimony

    def _learner(self) -> SymbolicLearner:
        return SymbolicLearner(self.tuning, self.parsimony)
