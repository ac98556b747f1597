"""Symbolic regression: a formula in the columns' names, from a BNF grammar of formulas."""

from typing import TYPE_CHECKING, Any

from genofuzz_symbolic.learner import SymbolicLearner
from genofuzz_symbolic.predictor import Formula

if TYPE_CHECKING:
    from genofuzz_symbolic.estimator import SymbolicRegressor

__all__ = ["Formula", "SymbolicLearner", "SymbolicRegressor"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes seconds to import, and the command line does without it.
    if name == "SymbolicRegressor":
        from genofuzz_symbolic.estimator import SymbolicRegressor

        return SymbolicRegressor
    raise AttributeError(f"module 'genofuzz_symbolic' has no attribute '{name}'")
