"""Time series: inputs that are earlier values of a column. The name `sales_lag2` is all that a model needs to know."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from genofuzz.errors import GenofuzzError
from genofuzz.learning.columns import Array, Column, Indices, Table
from genofuzz.learning.encoding import Encoding

if TYPE_CHECKING:
    import pandas as pd

Lags = int | Iterable[int]


def lagged(table: Any, lags: Lags | Mapping[str, Lags], target: str | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """Inputs and target for predicting each row of a time series from earlier rows.

    Args:
        table: a frame or an array with the earliest row first, or a single series.
        lags: a count n for the lags 1 to n, or the lags themselves, for every column of numbers; or either of these
            for each column that is to have lags, by name.
        target: the column to predict; by default the last. The other columns also stay inputs at their own row.

    Returns:
        X and y, without the first rows, whose history is incomplete.

    Example:
        >>> X, y = lagged(furnace, {"co2": 4, "gas": 6}, target="co2")
    """
    import pandas as pd

    source = _series_table(table)
    goal = source[list(source.columns)[-1] if target is None else target]
    _check_order(source)
    if not isinstance(lags, Mapping):
        steps = _steps(lags)
        lags = {name: steps for name, column in source.columns.items() if column.content == "number"}
    wanted = [(source[name], step) for name, steps in lags.items() for step in _steps(steps)]
    if any(column is goal and step == 0 for column, step in wanted):
        raise GenofuzzError(f"Lag 0 of '{goal.name}' is the target itself. Start its lags at 1.")
    longest = max((step for _, step in wanted), default=0)
    if not 0 < longest < len(source.rows):
        raise GenofuzzError(
            f"The longest lag is {longest}. It must be from 1 to {len(source.rows) - 1} for this table."
        )
    columns = [column for column in source.columns.values() if column is not goal and column.content != "date"]
    columns += [_shifted(column, step) for column, step in wanted if step]
    index = pd.Index(source.rows[longest:])
    X = pd.DataFrame({column.name: _series(column)[longest:] for column in columns}, index=index)
    return X, pd.Series(goal.numbers()[longest:], index=index, name=goal.name)


def history_needed(X: Any, encoding: Encoding) -> int:
    """The longest lag that must be rebuilt from `X`: 0 if it has all the inputs already."""
    if not encoding.lags or (not hasattr(X, "columns") and np.shape(X)[1:] == (len(encoding.columns),)):
        return 0
    table = _series_table(X)
    if not table.named and len(table.columns) == len(encoding.columns):
        return 0
    return max((step for name, (_, step) in encoding.lags.items() if name not in table), default=0)


def rebuild_lags(X: Any, encoding: Encoding, predict: Callable[[Array], Array]) -> Array:
    """The features of each row that has enough history. Where the target is empty, later rows use its forecast."""
    table, history, target = _series_table(X), history_needed(X, encoding), encoding.target.name
    if len(table.rows) <= history:
        raise GenofuzzError(
            f"The model looks back {history} rows, so it needs at least {history + 1}; the table has {len(table.rows)}."
        )
    _check_order(table)
    rebuilt = {name: lag for name, lag in encoding.lags.items() if name not in table}
    added = {name: _shifted(table[source], step) for name, (source, step) in rebuilt.items()}
    raw = encoding.read(Table({**table.columns, **added}, table.rows, named=True))
    own = {step: encoding.inputs[name] for name, (source, step) in rebuilt.items() if source == target}
    for row in np.flatnonzero(np.isnan(table[target].numbers())) if own else ():
        if row >= history:
            forecast = predict(raw[row : row + 1])[0]
            for step, features in own.items():
                raw[row + step : row + step + 1, features] = [forecast, 0][: len(features)]
    return raw[history:]


def _series_table(table: Any) -> Table:
    is_table = hasattr(table, "columns") or hasattr(table, "to_frame") or np.ndim(table) != 1
    return Table.of(table if is_table else np.reshape(table, (-1, 1)))


def _steps(lags: Lags) -> list[int]:
    steps = list(lags) if isinstance(lags, Iterable) else [lags]
    if not all(isinstance(step, int | np.integer) and 0 <= step <= 10_000 for step in steps):
        raise GenofuzzError(f"Lags are whole numbers from 0 to 10,000, not {lags!r}.")
    return sorted(set(steps)) if isinstance(lags, Iterable) else list(range(1, lags + 1))


def _shifted(column: Column, step: int) -> Column:
    """The column `step` rows earlier. Rows with no such row hold the first value, and callers leave them out."""
    earlier: Indices = np.maximum(np.arange(len(column.rows)) - step, 0)
    values = column.numbers() if column.content == "number" else column.cells
    return Column(f"{column.name}_lag{step}", values[earlier], column.rows, column.categorical)


def _series(column: Column) -> Any:
    import pandas as pd

    return pd.Categorical(column.cells) if column.categorical else column.cells


def _check_order(table: Table) -> None:
    """Lags of a table that runs backwards would be the future. Its first column of dates tells."""
    dates = next((column for column in table.columns.values() if column.content == "date"), None)
    if dates and (backwards := np.diff(dates.days()) < 0).any():
        raise dates.error(
            int(backwards.argmax()) + 1, "this date is before the one above. Sort the rows, earliest first."
        )
