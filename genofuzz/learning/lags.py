"""Time series: inputs that are earlier values of a column. The name `sales_lag2` is all that a model needs to know."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.learning.columns import Array, Column, Indices, Table, has_columns
from genofuzz.learning.encoding import Encoding

if TYPE_CHECKING:
    import pandas as pd

Lags = int | Iterable[int]


def lagged(table: Any, lags: Lags | Mapping[str, Lags], target: str | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """Inputs and target for predicting each row of a time series from earlier rows.

    Args:
        table: a frame or an array with the earliest row first, or a single series.
        lags: a count n for the lags 1 to n, or the lags themselves, for every column of numbers. Or a mapping that
            gives either for each column that is to have lags. The other columns also stay inputs at their own row,
            unless the mapping lists a column's lags without 0. Dates and counters only give the order.
        target: the column to predict; by default the last.

    Returns:
        X and y, without the first rows, whose history is incomplete.

    Example:
        >>> X, y = lagged(furnace, {"co2": 4, "gas": 6}, target="co2")
    """
    X, y = lagged_table(_series_table(table), lags, target)
    return X.frame(), Table({y.name: y}, y.rows, named=True).frame()[y.name]


def lagged_table(source: Table, lags: Lags | Mapping[str, Lags], target: str | None) -> tuple[Table, Column]:
    goal = source.target(target)
    clocks = [column for column in source.columns.values() if column is not goal and _is_clock(column)]
    for clock in clocks[:1]:
        _check_order(clock)
    others = [name for name in source.columns if name != goal.name and name not in {clock.name for clock in clocks}]
    if isinstance(lags, Mapping):
        steps = {source[name].name: _steps(given) for name, given in lags.items()}
        exact = {source[name].name for name, given in lags.items() if isinstance(given, Iterable)}
        now = [name for name in source.columns if 0 in steps.get(name, ()) or (name in others and name not in exact)]
    else:
        numeric = [name for name in others if source[name].content == "number"]
        steps, now = dict.fromkeys([goal.name, *numeric], _steps(lags)), others
    if goal.name in now:
        raise GenofuzzError(f"Lag 0 of '{goal.name}' is the target itself. Start its lags at 1.")
    longest = max((step for listed in steps.values() for step in listed), default=0)
    if not 0 < longest < len(source.rows):
        raise GenofuzzError(
            f"The longest lag is {longest}. It must be from 1 to {len(source.rows) - 1} for this table."
        )
    columns = [source[name] for name in now]
    columns += [_shifted(source[name], step) for name, listed in steps.items() for step in listed if step]
    complete = slice(longest, None)
    X = Table({column.name: column for column in columns}, source.rows, named=True)
    return X.take(complete), goal.take(complete)


def history_needed(X: Any, encoding: Encoding) -> int:
    """The longest lag that must be rebuilt from `X`: 0 if it has all the inputs already."""
    if not encoding.lags or (not has_columns(X) and np.shape(X)[1:] == (len(encoding.columns),)):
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
    for dates in [column for column in table.columns.values() if column.content == "date"][:1]:
        _check_order(dates)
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
    is_table = has_columns(table) or hasattr(table, "to_frame") or np.ndim(table) != 1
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


def _is_clock(column: Column) -> bool:
    """Whether the column is one of dates, or counts in equal steps."""
    if column.content != "number":
        return column.content == "date"
    steps = np.diff(column.numbers())
    return bool(len(steps) > 3 and steps[0] != 0 and np.allclose(steps, steps[0], rtol=1e-6, atol=0))


def _check_order(clock: Column) -> None:
    """Lags of a table that runs backwards would be the future."""
    if (backwards := np.diff(clock.days() if clock.content == "date" else clock.numbers()) < 0).any():
        raise clock.error(int(backwards.argmax()) + 1, "this is before the row above. Sort the rows, earliest first.")
    if clock.content == "date":
        _check_steps(clock)


def _check_steps(clock: Column) -> None:
    """A lag counts rows, so it is a span of time only if the rows are one step apart."""
    days = clock.days()
    steps = np.diff(days)
    if (repeats := steps == 0).any():
        message = "this date repeats the row above. Lags need one row for each time, so give one series at a time."
        raise clock.error(int(repeats.argmax()) + 1, message)
    if not len(steps) or np.isnan(steps).any():
        return
    dates = np.floor(days).astype("datetime64[D]")
    if np.is_busday(dates).all() and np.median(steps) < 2:
        steps -= np.diff(dates).astype(int) - np.busday_count(dates[:-1], dates[1:])
    # The margin allows for months of unequal length.
    if (gaps := steps > 1.5 * np.quantile(steps, 0.5, method="lower")).any():
        more = f" ({gaps.sum() - 1} more in this column)" if gaps.sum() > 1 else ""
        message = f"dates are missing before this row{more}, so lags reach further back there. Add the missing rows."
        warnings.warn(str(clock.error(int(gaps.argmax()) + 1, message)), GenofuzzWarning, stacklevel=2)
