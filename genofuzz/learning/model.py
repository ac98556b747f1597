"""A fitted model: a learner's predictor, behind the encoding that lets it take the user's tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from genofuzz.errors import GenofuzzError
from genofuzz.learning import storage
from genofuzz.learning.columns import Table
from genofuzz.learning.dataset import Array, Dataset, blocks, make_dataset
from genofuzz.learning.encoding import Encoding
from genofuzz.learning.lags import history_needed, rebuild_lags
from genofuzz.learning.learner import Learner, Predictor
from genofuzz.learning.validation import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genofuzz.evolution.result import Result


@dataclass(frozen=True)
class Training:
    """What a fit leaves in memory and a model file does not hold."""

    data: Dataset
    searches: tuple[Result, ...]
    held_out: Dataset | None = None
    predicted: Array | None = None
    """Scaled predictions for the held-out rows, by models that had not seen them."""


@dataclass(frozen=True)
class Explanation:
    """Two arrays of rows × rules. Each row of `contribution` sums to that row's prediction."""

    rules: Sequence[object]
    strength: Array
    contribution: Array

    def row(self, index: int) -> str:
        """The rules that fired for one row, strongest first."""
        strength, contribution = self.strength[index], self.contribution[index]
        fired = [k for k in np.argsort(-strength, kind="stable") if strength[k] >= 0.005]
        return "\n".join(f"{strength[k]:4.0%}  {contribution[k]:+10.4g}  {self.rules[k]}" for k in fired)

    def __str__(self) -> str:
        shown = [f"Row {i}: {self.contribution[i].sum():.6g}\n{self.row(i)}" for i in range(len(self.strength))[:5]]
        return "\n".join(shown + ["..."] * (len(self.strength) > 5))


@dataclass(eq=False, repr=False)
class Model:
    """What `fit` and `load_model` return. A learner's own attributes, such as `degrees_`, are found here too.

    Frames are matched to the training columns by name, arrays by position.
    """

    learner: str
    encoding: Encoding
    predictor: Predictor
    validation: Validation | None = None
    """None if there were too few rows to hold any out."""
    training: Training | None = None
    """None for a loaded model."""

    @property
    def rules_(self) -> Sequence[object]:
        return self.predictor.rules()

    @property
    def result(self) -> Result | None:
        """The final search."""
        return self.training.searches[-1] if self.training else None

    @property
    def data(self) -> Dataset | None:
        """The rows that `fit` was given."""
        return self.training.data if self.training else None

    def predict(self, X: Any) -> Array:
        """The target for each row. A time series' first rows, which lack the history for their lags, get NaN."""
        parts = [self._predict(raw) for raw in self._read(X)]
        return self._pad(X, parts, np.empty(0))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Rows of (low, high) that hold about this share of new targets, judged by the held-out residuals."""
        margin = self.margin(coverage)
        return np.asarray(self.predict(X)[:, None] + np.array([-margin, margin]))

    def margin(self, coverage: float = 0.9) -> float:
        """Half the width of a prediction interval."""
        if self.validation is None:
            raise GenofuzzError("This model has no intervals: it was fitted on too few rows to hold any out.")
        return self.validation.half_width(coverage)

    def outside(self, X: Any) -> NDArray[np.bool_]:
        """For each row, whether an input lies outside its training range or is of a kind not seen in training."""
        return np.asarray(self.outside_inputs(X).any(axis=1))

    def outside_inputs(self, X: Any) -> NDArray[np.bool_]:
        """The same, as rows × the columns of `encoding.inputs`."""
        parts = [self.encoding.outside(raw) for raw in self._read(X)]
        return self._pad(X, parts, np.empty((0, len(self.encoding.inputs)), dtype=bool), blank=False)

    def explain(self, X: Any) -> Explanation:
        """How strongly each rule fires for each row, and what it adds to the prediction."""
        rules, parts = self.rules_, [self.predictor.explain(self.encoding.scaled(raw)) for raw in self._read(X)]
        empty = np.empty((0, len(rules)))
        return Explanation(rules, *(self._pad(X, [part[k] for part in parts], empty) for k in (0, 1)))

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Model:
        """Learn from more rows. The encoding, the held-out error and the intervals stay those of the first fit."""
        self.predictor.update(make_dataset(X, y, sample_weight, encoding=self.encoding), forget=False)
        return self

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Model:
        """Unlearn rows that the model was given."""
        self.predictor.update(make_dataset(X, y, sample_weight, encoding=self.encoding), forget=True)
        return self

    def save(self, path: str | PathLike[str], keep_rows: bool = False) -> None:
        """Write the model as JSON. With `keep_rows` it holds the training rows, which `partial_fit` needs."""
        storage.write(path, self.learner, self.encoding, self.predictor.state(keep_rows), self.validation)

    def export(self, to: str, name: str = "predict") -> str:
        """Source code with no dependencies for `to` = "python" or "c", or a format of the learner's own."""
        from genofuzz.learning.export import export

        return export(self, to, name)

    def report(self, X: Any = None, y: Any = None) -> str:
        """The report as one HTML page. A loaded model needs a table to draw it from."""
        from genofuzz.learning.report import model_report

        return model_report(self, self._training(X, y))

    def plots(self, X: Any = None, y: Any = None) -> dict[str, Figure]:
        """The report's matplotlib figures, by title."""
        from genofuzz.learning.report import figures_of, model_sections

        return figures_of(model_sections(self, self._training(X, y)))

    def __str__(self) -> str:
        from genofuzz.learning.summary import describe

        return describe(self)

    def __repr__(self) -> str:
        return f"<{self.learner} model of {self.encoding.target.name!r} with {len(self.rules_)} rules>"

    def _repr_html_(self) -> str:
        from genofuzz.learning.page import notebook_html

        return notebook_html(self)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and hasattr(self.predictor, name):
            return getattr(self.predictor, name)
        raise AttributeError(f"This model has no attribute '{name}'.")

    def _predict(self, raw: Array) -> Array:
        return self.encoding.target.decode(self.predictor.predict(self.encoding.scaled(raw)))

    def _as_table(self, X: Any) -> Any:
        """A pandas series that is indexed by the inputs' names is one row."""
        if getattr(X, "ndim", None) == 1 and hasattr(X, "to_dict") and X.index.dtype.kind == "O":
            row = Table.of(X.to_dict())
            return row if any(name in row for name in self.encoding.inputs) else X
        return X

    def _read(self, X: Any) -> Iterator[Array]:
        X = self._as_table(X)
        if history_needed(X, self.encoding):
            raw = rebuild_lags(X, self.encoding, self._predict)
            return (raw[block] for block in blocks(len(raw), self.encoding.block_rows))
        return self.encoding.read_blocks(X)

    def _pad(self, X: Any, parts: list[NDArray[Any]], empty: NDArray[Any], blank: Any = np.nan) -> NDArray[Any]:
        """The blocks' results as one array, after blanks for the rows that were only history."""
        if history := history_needed(self._as_table(X), self.encoding):
            parts = [np.full((history, *(parts[0] if parts else empty).shape[1:]), blank), *parts]
        return parts[0] if len(parts) == 1 else np.concatenate(parts or [empty])

    def _training(self, X: Any, y: Any) -> Training:
        if X is not None and y is not None:
            return Training(make_dataset(X, y, encoding=self.encoding), ())
        if self.training is None or X is not None:
            raise GenofuzzError("Pass both X and y: a model file holds no rows to draw from.")
        return self.training


def load_model(path: str | PathLike[str], learner: type[Learner[Any]] | None = None) -> Model:
    """The model in a file that `save` wrote, or in a run's folder. Nothing in the file is run as code.

    Args:
        path: the file, or the folder that holds `model.json`.
        learner: the learner's class, if it is not an installed plugin.
    """
    return Model(*storage.read(path, learner))


def predict_scaled(predictor: Predictor, data: Dataset) -> Array:
    return np.concatenate([predictor.predict(data.X[block]) for block in blocks(len(data), data.encoding.block_rows)])
