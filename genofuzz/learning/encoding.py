"""The step from a table to a matrix, which is saved with the model."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from genofuzz.errors import GenofuzzError
from genofuzz.learning import cells
from genofuzz.learning.columns import Array, Column, Indices, Table, has_columns, matrix

Values = TypeVar("Values", float, Array)
BLOCK_CELLS = 1 << 17
"""Long tables are worked on in blocks of about this many cells, which fit the processor's cache."""


@dataclass(frozen=True)
class Feature:
    """One column of the matrix, and how it comes from a column of the table."""

    name: str
    column: str
    kind: Literal["number", "date", "category", "missing"] = "number"
    level: str | None = None
    center: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 1.0
    fill: float = 0.0
    """The matrix's value for an empty cell or an unseen category."""

    def encode(self, value: Values) -> Values:
        return (value - self.center) / self.scale

    def decode(self, scaled: Values) -> Values:
        return scaled * self.scale + self.center

    def format(self, value: float) -> str:
        """A value in the user's units as short text, with the digits that the column's spread calls for."""
        if not math.isfinite(value):
            return str(value)
        if self.kind == "date":
            return cells.date_text(value, with_time=self.high - self.low < 30)
        decimals = 2 - math.floor(math.log10(min(self.scale, max(abs(value), self.scale / 100))))
        return f"{round(value, decimals) + 0.0:.12g}"


@dataclass(frozen=True)
class Encoding:
    features: tuple[Feature, ...]
    target: Feature
    columns: tuple[str, ...]
    """All the training table's columns, used or not: the order in which an array's columns are read."""
    named: bool
    left_out: Mapping[str, str]
    """The reason for each column that is not used."""
    weight_unit: float = 1.0
    """The sample weight that counts as one row."""

    @cached_property
    def inputs(self) -> dict[str, list[int]]:
        """Each column that is used, with the positions of its features."""
        inputs: dict[str, list[int]] = {}
        for j, feature in enumerate(self.features):
            inputs.setdefault(feature.column, []).append(j)
        return inputs

    @cached_property
    def lags(self) -> dict[str, tuple[str, int]]:
        """For each input with a name such as `sales_lag2`, the column and how many rows earlier."""
        matches = (re.fullmatch(r"(.+)_lag([1-9]\d{0,8})", name, re.S) for name in self.inputs)
        return {match[0]: (match[1], int(match[2])) for match in matches if match}

    @cached_property
    def block_rows(self) -> int:
        return max(256, min(8192, BLOCK_CELLS // len(self.features)))

    def table(self, X: Any) -> Table:
        """The columns of `X` that are used, under their training names. Frames match by name, arrays by position."""
        table = Table.of(X)
        if table.named and (self.named or all(name in table for name in self.inputs)):
            return Table({name: table[name] for name in self.inputs}, table.rows, named=True)
        names = self._names_for(len(table.columns))
        return Table(dict(zip(names, table.columns.values(), strict=True)), table.rows, named=True)

    def read(self, X: Any) -> Array:
        """Each feature's value in the user's units, NaN for an empty cell or an unseen category."""
        table = self.table(X)
        raw = np.empty((len(self.features), len(table.rows)))
        for name, positions in self.inputs.items():
            raw[positions] = _read(table.columns[name], [self.features[j] for j in positions])
        return raw.T

    def read_blocks(self, X: Any) -> Iterator[Array]:
        """What `read` gives, a block of rows at a time, so that memory does not grow with the table."""
        if not has_columns(X):
            X = matrix(X)
            if self._plain and X.dtype.kind == "f" and X.shape[1] == len(self.features) and not np.isinf(X).any():
                yield from (X[block] for block in blocks(len(X), self.block_rows))
                return
        table = self.table(X)
        for chunk in blocks(len(table.rows), 8 * self.block_rows):
            raw = self.read(table.take(chunk))
            yield from (raw[block] for block in blocks(len(raw), self.block_rows))

    def outside(self, raw: Array) -> NDArray[np.bool_]:
        """Rows × inputs: whether the cell is beyond the training range, or is a gap or a category not seen there."""
        low, high = np.array([(feature.low, feature.high) for feature in self.features]).T
        beyond = ~((raw >= low) & (raw <= high))
        flags = np.empty((len(raw), len(self.inputs)), dtype=bool)
        for k, positions in enumerate(self.inputs.values()):
            flags[:, k] = beyond[:, positions[0]]
            if self.features[positions[-1]].kind == "missing":
                flags[:, k] &= raw[:, positions[-1]] == 0
        return flags

    def scaled(self, raw: Array) -> Array:
        """The matrix for what `read` gave."""
        center, scale, fill = self._scaling
        X: Array = np.subtract(raw, center, order="C")
        X /= scale
        np.copyto(X, fill, where=np.isnan(X))
        return X

    def transform(self, X: Any) -> Array:
        """The matrix for a table."""
        return self.scaled(self.read(X))

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def load(cls, state: Mapping[str, Any]) -> Encoding:
        features, target = tuple(map(_load_feature, state["features"])), _load_feature(state["target"])
        columns, left_out = tuple(map(str, state["columns"])), dict(state["left_out"])
        if not features or not {feature.column for feature in features} <= set(columns):
            raise ValueError("its features do not match its columns")
        if not 0 < (weight_unit := float(state["weight_unit"])) < math.inf:
            raise ValueError("its unit of weight is not a positive number")
        return cls(features, target, columns, bool(state["named"]), left_out, weight_unit)

    @cached_property
    def _plain(self) -> bool:
        """Whether the matrix is just the table, scaled."""
        return not self.left_out and all(feature.kind == "number" for feature in self.features)

    @cached_property
    def _scaling(self) -> Array:
        return np.array([(feature.center, feature.scale, feature.fill) for feature in self.features]).T.copy()

    def _names_for(self, width: int) -> list[str]:
        for names in (self.columns, self.inputs):
            if width == len(names):
                return list(names)
        raise GenofuzzError(
            f"X has {width} columns, but the model was fitted on {len(self.columns)}: {', '.join(self.columns[:20])}."
        )


def blocks(rows: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))


def _read(column: Column, features: list[Feature]) -> list[Array]:
    """The values of one column's features. A 'missing' indicator, where there is one, comes last."""
    levels = [feature.level for feature in features if feature.level is not None]
    if levels:
        which, empty = _match_levels(column, levels)
        values = [np.where(which < 0, np.nan, which == k) for k in range(len(levels))]
    else:
        values = [column.days() if features[0].kind == "date" else column.numbers()]
        empty = np.isnan(values[0])
    return [*values, empty.astype(np.float64)][: len(features)]


def _match_levels(column: Column, levels: list[str]) -> tuple[Indices, Any]:
    """Each row's position in `levels` (-1 for none), and whether the cell is empty."""
    texts, codes = column.labels
    known = {"0": "false", "1": "true"} | {cells.gist(level): level for level in levels}
    positions = {level: k for k, level in enumerate(levels)}
    found = [positions.get(text, positions.get(known.get(cells.gist(text), ""), -1)) for text in texts]
    return np.array(found)[codes], codes == texts.index("")


def _load_feature(state: Mapping[str, Any]) -> Feature:
    numbers = {key: float(state[key]) for key in ("center", "scale", "low", "high", "fill")}
    kind, level = state["kind"], state["level"]
    level_fits = isinstance(level, str) if kind == "category" else level is None
    if kind not in ("number", "date", "category", "missing") or not level_fits:
        raise ValueError(f"a feature's kind is '{kind}' and its level '{level}'")
    if not all(map(math.isfinite, numbers.values())) or numbers["scale"] <= 0:
        raise ValueError("a feature's scale is not a positive number")
    return Feature(str(state["name"]), str(state["column"]), kind, level, **numbers)
