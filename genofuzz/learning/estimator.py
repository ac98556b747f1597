"""The scikit-learn estimator that every learner shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from genofuzz.errors import GenofuzzError
from genofuzz.learning.columns import has_columns
from genofuzz.learning.dataset import Array, make_dataset
from genofuzz.learning.fitting import Grammar, fit
from genofuzz.learning.learner import Learner
from genofuzz.learning.model import Explanation, Model

_FROM_MODEL = {"export", "margin", "outside", "outside_inputs", "plots", "report"}


class Regressor(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """The base of the learners' estimators. A subclass adds its own parameters and `_learner`.

    Args:
        grammar: a path, a bundled name or a schema, in place of the learner's own.
        population: trees in a generation. The learner chooses by default.
        generations: of the search on four fifths of the rows; half as many follow on all rows.
        warm_start: whether `fit` starts from the population that the last fit ended with.
        random_state: the seed.
        n_jobs: worker processes, -1 for one a core. The model does not depend on it.

    Attributes:
        model_: the fitted `Model`, whose `export`, `outside`, `plots` and `report` can be called on the estimator.
        rules_: `str` of each is a readable sentence.
        validation_: the held-out errors, beside a linear baseline's.
    """

    _online: ClassVar[bool] = False
    """Whether the learner's predictor has `update`, and so the estimator `partial_fit` and `forget`."""

    def __init__(
        self,
        *,
        grammar: Grammar | None = None,
        population: int | None = None,
        generations: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.grammar = grammar
        self.population = population
        self.generations = generations
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _learner(self) -> Learner[Any]:
        """The learner that this estimator's parameters describe."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Evolve a model from an array or a pandas or polars frame. It needs no scaling, and may have gaps and text."""
        data = make_dataset(_table(X), self._target(y), sample_weight)
        given = {"population": self.population, "generations": self.generations}
        settings: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        if self.warm_start and hasattr(self, "model_") and self.model_.result:
            if [f.name for f in self.model_.encoding.features] != [f.name for f in data.encoding.features]:
                raise GenofuzzError("warm_start needs the same inputs as the last fit. Set warm_start=False.")
            settings["initial"] = self.model_.result.population
        state = self.random_state
        seed = int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1))
        jobs = effective_n_jobs(self.n_jobs)
        self.model_: Model = fit(self._learner(), data, grammar=self.grammar, seed=seed, jobs=jobs, **settings)
        return self

    def predict(self, X: Any) -> Array:
        X = self._inputs(X)
        return self.model_.predict(X)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Rows of (low, high) that hold about this share of new targets."""
        X = self._inputs(X)
        return self.model_.predict_interval(X, coverage)

    def explain(self, X: Any) -> Explanation:
        """How strongly each rule fires for each row, and what it adds to the prediction."""
        X = self._inputs(X)
        return self.model_.explain(X)

    @available_if(lambda self: self._online)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from more rows, with the rules' conditions fixed. The first call is a `fit`."""
        if not hasattr(self, "model_"):
            return self.fit(X, y, sample_weight)
        self.model_.partial_fit(self._inputs(X), self._target(y), sample_weight)
        return self

    @available_if(lambda self: self._online)  # type: ignore[untyped-decorator]
    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Unlearn rows that the model was given."""
        X = self._inputs(X)
        self.model_.forget(X, self._target(y), sample_weight)
        return self

    def save(self, path: str | PathLike[str], keep_rows: bool = False) -> None:
        """Write the model for `genofuzz.load_model`. It holds the training rows only with `keep_rows`."""
        check_is_fitted(self)
        self.model_.save(path, keep_rows)

    @property
    def validation_(self) -> Any:
        return self.model_.validation

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.encoding.columns)

    @property
    def feature_names_in_(self) -> Any:
        if not self.model_.encoding.named:
            raise AttributeError("feature_names_in_")
        return np.array(self.model_.encoding.columns, dtype=object)

    def __getattr__(self, name: str) -> Any:
        if name in _FROM_MODEL or (name.endswith("_") and not name.startswith("_")):
            check_is_fitted(self)
            return getattr(self.model_, name)
        # Only to raise Python's own error, or that of a property which declined.
        return object.__getattribute__(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_html_inner(self) -> str:
        return str(super()._repr_html_inner()) + (self.model_._repr_html_() if hasattr(self, "model_") else "")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = dict(super()._repr_mimebundle_(**options))
        return bundle | {"text/html": self._repr_html_inner()} if "text/html" in bundle else bundle

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self)
        X = _table(X)
        if isinstance(X, np.ndarray) and X.shape[1] != self.n_features_in_:
            raise GenofuzzError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input."
            )
        return X

    def _target(self, y: Any) -> Any:
        if y is None:
            raise GenofuzzError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return y if hasattr(y, "to_frame") else column_or_1d(y, warn=True)


def _table(X: Any) -> Any:
    """Frames and float matrices as they are; anything else as scikit-learn reads it, and with its messages."""
    if has_columns(X) or (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f"):
        return X
    return check_array(X.filled(np.nan) if np.ma.isMA(X) else X, dtype=None, ensure_all_finite=False)
