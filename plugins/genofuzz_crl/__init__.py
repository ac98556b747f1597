"""Constraint-regularized learning, after Hüllermeier, Renners and Grauel (2004)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genofuzz_crl.estimator import CRLRegressor
    from genofuzz_crl.fitness import penalized_risk
    from genofuzz_crl.learner import CRLLearner

__all__ = ["CRLLearner", "CRLRegressor", "penalized_risk"]

_HOMES = {"CRLLearner": "learner", "CRLRegressor": "estimator", "penalized_risk": "fitness"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
