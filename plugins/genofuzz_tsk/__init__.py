"""Takagi-Sugeno-Kang fuzzy rules with ε-insensitive consequents (Łęski 2002), their antecedents evolved."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genofuzz_tsk.estimator import TSKRegressor
    from genofuzz_tsk.learner import TSKLearner, insensitive_risk
    from genofuzz_tsk.problem import Solution
    from genofuzz_tsk.solvers import solve

# Each name is imported when first used, so that a saved model predicts with NumPy alone.
_HOMES = {
    "Solution": "problem",
    "TSKLearner": "learner",
    "TSKRegressor": "estimator",
    "insensitive_risk": "learner",
    "solve": "solvers",
}

__all__ = ["Solution", "TSKLearner", "TSKRegressor", "insensitive_risk", "solve"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'genofuzz_tsk' has no attribute '{name}'")
    return getattr(import_module(f"genofuzz_tsk.{_HOMES[name]}"), name)
