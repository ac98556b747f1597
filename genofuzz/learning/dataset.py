"""The training rows as every learner receives them."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.learning import cells
from genofuzz.learning.columns import Array, Indices, Table, as_column
from genofuzz.learning.encoding import Encoding, blocks
from genofuzz.learning.survey import survey, target_feature

__all__ = ["Array", "Dataset", "blocks", "make_dataset"]

GRID = 2.0**30
"""Training values are multiples of 1/GRID, which hides the rounding that row order and units leave in the scaling."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Scaled, finite training rows. Unless `ordered`, equal rows are merged and the order looks random."""

    X: Array
    y: Array
    weight: Array
    """How many rows each stands for."""
    rows: Indices
    """Each row's number in the user's table: a frame's whole-number index, or else its position."""
    ordered: bool
    encoding: Encoding

    def __len__(self) -> int:
        return len(self.y)

    def take(self, indices: Any) -> Dataset:
        X, y = np.ascontiguousarray(self.X[indices]), np.ascontiguousarray(self.y[indices])
        return replace(self, X=X, y=y, weight=np.ascontiguousarray(self.weight[indices]), rows=self.rows[indices])


def make_dataset(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    ordered: bool | None = None,
    keep: Collection[str] = (),
    encoding: Encoding | None = None,
) -> Dataset:
    """Encode a table for a learner, with a warning for each row or column that is left out.

    Args:
        X: an array, or a pandas or polars frame.
        y: the target. Rows where it is missing are left out.
        sample_weight: whole numbers count as repeats of a row; other weights are scaled to a mean of 1.
        ordered: whether the rows are a time series. By default they are if a column has a name that `lagged` gives.
        keep: columns to use even if they look like identifiers or free text.
        encoding: a fitted model's encoding, to use in place of a new one.
    """
    table = Table.of(X)
    name = getattr(y, "name", None)
    name = cells.name(name) if isinstance(name, str) and name.strip() else "y"
    if y is None:
        raise GenofuzzError("The target y is missing. Give one value for each row of X.")
    target, weight = as_column(y, name, table.rows).numbers(), _weights(sample_weight, table.rows)
    twin = table.columns.get(name) if encoding is None else None
    if twin and twin.content == "number" and np.array_equal(twin.numbers(), target, equal_nan=True):
        raise GenofuzzError(f"The target '{name}' is among the inputs too. Drop it from X.")
    usable = _usable(name, target, weight, table.rows)
    if not usable.all():
        table, target, weight = table.take(usable), target[usable], weight[usable]
    if encoding is None:
        unit = 1.0 if np.all(weight % 1 == 0) else float(weight.mean())
        kept = {table[column].name for column in keep}
        encoding = survey(table, target_feature(name, target, weight), weight / unit, kept, unit)
        if reasons := ", ".join(f"'{column}' ({reason})" for column, reason in encoding.left_out.items()):
            warnings.warn(f"Left out of the inputs: {reasons}.", GenofuzzWarning, stacklevel=2)
    if ordered is None:
        ordered = bool(encoding.lags)
    matrix = np.empty((len(target), len(encoding.features)))
    for block, raw in zip(blocks(len(target), encoding.block_rows), encoding.read_blocks(table), strict=True):
        matrix[block] = _on_grid(encoding.scaled(raw))
    weight = np.maximum(_on_grid(weight / encoding.weight_unit), 1 / GRID)
    data = Dataset(matrix, _on_grid(encoding.target.encode(target)), weight, table.rows, ordered, encoding)
    return data if ordered else _merged(data)


def _weights(sample_weight: Any, rows: Indices) -> Array:
    if sample_weight is None:
        return np.ones(len(rows))
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(rows), sample_weight)
    column = as_column(sample_weight, getattr(sample_weight, "name", None) or "sample_weight", rows)
    weight = column.numbers()
    if (wrong := ~(weight >= 0)).any():
        raise column.error(int(wrong.argmax()), "a weight must be a number, zero or more.")
    return weight


def _usable(name: str, target: Array, weight: Array, rows: Indices) -> Any:
    missing = np.isnan(target)
    if missing.all():
        raise GenofuzzError(f"There is nothing to learn from: no row has a value for the target '{name}'.")
    if missing.any():
        listed = ", ".join(map(str, rows[missing][:5])) + (", ..." if missing.sum() > 5 else "")
        message = f"Left out {missing.sum()} of {len(rows)} rows, which have no '{name}' (row {listed})."
        warnings.warn(message, GenofuzzWarning, stacklevel=3)
    usable = ~missing & (weight > 0)
    if not usable.any():
        raise GenofuzzError("Every sample weight is zero. Give at least one row a positive weight.")
    return usable


def _on_grid(values: Array) -> Array:
    # Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
    return np.rint(values * GRID) / GRID + 0.0


def _merged(data: Dataset) -> Dataset:
    """The distinct rows, sorted by a hash of their values, which is far quicker than sorting by the values."""
    keys = np.zeros(len(data), dtype=np.uint64)
    for block in blocks(len(data), data.encoding.block_rows):
        key = keys[block]
        for values in (*data.X[block].T, data.y[block]):
            key ^= values.view(np.uint64)
            for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
                key ^= key >> np.uint64(31)
                key *= np.uint64(multiplier)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.r_[True, np.diff(keys[order]) != 0])
    firsts = np.minimum.reduceat(order, starts)
    return replace(data.take(firsts), weight=np.add.reduceat(data.weight[order], starts))
