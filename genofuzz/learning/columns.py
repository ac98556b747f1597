"""One view of a user's table, whether it came as an array, a mapping, or a pandas or polars frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from genofuzz.errors import GenofuzzError, suggest
from genofuzz.learning import cells

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Content = Literal["number", "date", "text"]


@dataclass(frozen=True)
class Column:
    name: str
    cells: NDArray[Any]
    rows: Indices
    """The number by which the user knows each row."""
    categorical: bool = False

    @cached_property
    def labels(self) -> tuple[list[str], Indices]:
        """The distinct texts, and which of them each row holds. An empty cell's text is ''."""
        values = self.cells.tolist()
        try:
            distinct = dict.fromkeys(values)
        except TypeError:
            raise GenofuzzError(f"Column '{self.name}' holds lists or mappings. Give each cell one value.") from None
        texts = {"": 0}
        codes = {value: texts.setdefault(cells.label(value), len(texts)) for value in distinct}
        return list(texts), np.fromiter(map(codes.__getitem__, values), np.intp, len(values))

    @cached_property
    def content(self) -> Content:
        """What most cells hold, so that a stray word cannot turn numbers into categories."""
        if self.categorical or self.cells.dtype.kind == "b":
            return "text"
        if self.cells.dtype.kind in "fium" or (self.cells.dtype.kind == "O" and set(map(type, self.cells)) <= {float}):
            return "number"
        if self.cells.dtype.kind == "M":
            return "date"
        texts, codes = self.labels
        votes = Counter[Content]({"number": 0})
        for text, count in zip(texts, np.bincount(codes, minlength=len(texts)), strict=True):
            if not cells.is_blank(text):
                votes[_content(text)] += count
        return votes.most_common(1)[0][0]

    def numbers(self) -> Array:
        """The cells as floats, NaN where empty."""
        if self.cells.dtype.kind == "m":
            return np.asarray(self.cells / np.timedelta64(1, "D"))
        if self.cells.dtype.kind not in "fiub":
            # Numbers among objects need not pass through text.
            if self.cells.dtype.kind == "O" and set(map(type, self.cells)) <= {float, int}:
                return replace(self, cells=self.cells.astype(np.float64)).numbers()
            self.check_currency()
            truths = {"false": 0.0, "true": 1.0} if set(self.labels[0]) <= {"", "true", "false"} else {}
            return self._parsed(truths.get if truths else cells.number, "a number")
        values = np.array(self.cells, dtype=np.float64)
        if (infinite := np.isinf(values)).any():
            raise self.error(int(infinite.argmax()), "infinity is not a usable number. Mend it, or empty the cell.")
        return values

    def days(self) -> Array:
        """The cells as days since 1970, NaN where empty."""
        if self.cells.dtype.kind == "M":
            return np.asarray((self.cells - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
        return self._parsed(cells.days, "a date such as 2024-01-31")

    def typed(self) -> Any:
        """The cells for a pandas frame. A column with a stray word stays text, and is refused only if it is used."""
        import pandas as pd

        if self.cells.dtype.kind not in "OTU":
            return pd.Categorical(self.cells) if self.categorical else self.cells
        with suppress(GenofuzzError):
            if self.content == "number":
                return self.numbers()
            if self.content == "date":
                return np.rint(self.days() * 86_400_000).astype("timedelta64[ms]") + np.datetime64(0, "ms")
        texts, codes = self.labels
        values = np.array([text or None for text in texts], dtype=object)[codes]
        return pd.Categorical(values) if self.categorical else values

    def check_currency(self) -> None:
        """A number loses its currency's sign, so a column may have only one."""
        texts, codes = self.labels
        joined = "".join(texts)
        if sum(sign in joined for sign in cells.CURRENCIES) < 2:
            return
        signs = {k: sign for k, text in enumerate(texts) for sign in cells.CURRENCIES if sign in text}
        amounts = [(k, sign) for k, sign in signs.items() if cells.is_value(texts[k])]
        for k, sign in amounts:
            if sign != amounts[0][1]:
                message = f"'{texts[k]}' is in another currency than '{texts[amounts[0][0]]}'. Convert them to one."
                raise self.error(int(np.argmax(codes == k)), message)

    def error(self, position: int, message: str) -> GenofuzzError:
        return GenofuzzError(f"Row {self.rows[position]}, column '{self.name}': {message}")

    def take(self, which: Any) -> Column:
        return Column(self.name, self.cells[which], self.rows[which], self.categorical)

    def _parsed(self, parse: Callable[[str], float | None], expected: str) -> Array:
        texts, codes = self.labels
        values = [np.nan if cells.is_blank(text) else parse(text) for text in texts]
        wrong = np.array([value is None or np.isinf(value) for value in values])[codes]
        if wrong.any():
            first, others = int(wrong.argmax()), int(wrong.sum()) - 1
            more = f" ({others} more in this column)" if others else ""
            raise self.error(
                first, f"'{texts[codes[first]][:60]}' is not {expected}{more}. Mend it, or empty the cell."
            )
        return np.array(values, dtype=np.float64)[codes]


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    rows: Indices
    named: bool
    """False for an array, whose columns are known only by position."""

    @classmethod
    def of(cls, X: Any) -> Table:
        if isinstance(X, Table):
            return X
        if _is_mapping(X):
            lists = {cells.name(key): values if np.ndim(values) else [values] for key, values in X.items()}
            rows = np.arange(max(map(len, lists.values()), default=0))
            return cls({name: as_column(values, name, rows) for name, values in lists.items()}, rows, named=True)
        if hasattr(X, "to_frame"):
            X = X.to_frame()
        if not has_columns(X):
            array = matrix(X)
            rows = np.arange(len(array))
            return cls({f"x{j}": Column(f"x{j}", values, rows) for j, values in enumerate(array.T)}, rows, named=False)
        named = any(isinstance(name, str) for name in X.columns)
        names = [cells.name(name) if named else f"x{j}" for j, name in enumerate(X.columns)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise GenofuzzError(f"Two columns are named '{repeated[0]}'. Give each a name of its own.")
        rows = _row_numbers(X)
        columns = {name: as_column(X[key], name, rows) for name, key in zip(names, X.columns, strict=True)}
        return cls(columns, rows, named)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name if name in self.columns else find_name(name, self.columns)]

    def __contains__(self, name: str) -> bool:
        return name in self.columns or cells.fold(name) in map(cells.fold, self.columns)

    def select(self, names: Iterable[str]) -> Table:
        return Table({self[name].name: self[name] for name in names}, self.rows, named=True)

    def target(self, name: str | None) -> Column:
        """The column to predict, by default the last."""
        column = self[list(self.columns)[-1] if name is None else name]
        if column.content != "number" and not set(column.labels[0]) <= {"", "true", "false"}:
            kind = "dates" if column.content == "date" else "text"
            raise GenofuzzError(
                f"The target '{column.name}' holds {kind}, and only numbers can be predicted. "
                "Choose another column with --target."
            )
        return column

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame({name: column.typed() for name, column in self.columns.items()}, index=pd.Index(self.rows))

    def take(self, which: Any) -> Table:
        return Table({name: column.take(which) for name, column in self.columns.items()}, self.rows[which], self.named)


def has_columns(X: Any) -> bool:
    """Whether `X` is a frame or a mapping, and not an array."""
    if type(X).__name__ == "LazyFrame":
        raise GenofuzzError("X is a LazyFrame, whose rows are not computed yet. Pass X.collect().")
    return type(X) is not np.ndarray and (hasattr(X, "columns") or _is_mapping(X))


def find_name(name: str, known: Iterable[str]) -> str:
    """The column that `name` means, whatever its letter case and spacing."""
    known = list(known)
    if name in known:
        return name
    matches = [option for option in known if cells.fold(option) == cells.fold(name)]
    if len(matches) > 1:
        raise GenofuzzError(f"'{name}' could be the column '{matches[0]}' or '{matches[1]}'. Spell it exactly.")
    if not matches:
        raise GenofuzzError(f"The table has no column '{name}'. {suggest(name, known)}")
    return matches[0]


def matrix(X: Any) -> NDArray[Any]:
    if hasattr(X, "toarray"):
        raise GenofuzzError("X is sparse, and only dense tables are supported. Pass X.toarray().")
    try:
        array = X if type(X) is np.ndarray else np.asarray(np.ma.filled(X, np.nan) if np.ma.isMA(X) else X)
    except ValueError:
        raise GenofuzzError("The rows of X differ in length. Give each row one value for each input.") from None
    if array.ndim != 2:
        raise GenofuzzError(
            f"X must be a table of rows × inputs, but its shape is {array.shape}. "
            "Use X.reshape(-1, 1) for one input, or X.reshape(1, -1) for one row."
        )
    return array


def as_column(values: Any, name: str, rows: Indices) -> Column:
    """A series, a list or an array as a column with these rows."""
    if isinstance(values, Column):
        return values
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "tz", None):
        values = values.dt.tz_convert(None)
    array = np.asarray(np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else values)
    if array.dtype.kind == "c":
        raise GenofuzzError(f"Complex data not supported: '{name}' needs real numbers.")
    if array.shape not in ((len(rows),), (len(rows), 1)):
        raise GenofuzzError(f"'{name}' needs one value for each of the {len(rows)} rows, but has shape {array.shape}.")
    return Column(name, array.reshape(-1), rows, categorical=str(dtype).lower().startswith(("categor", "enum")))


def _is_mapping(X: Any) -> bool:
    return isinstance(X, Mapping) and not hasattr(X, "shape")  # One of SciPy's sparse matrices is a dict too.


def _row_numbers(frame: Any) -> Indices:
    index = getattr(frame, "index", None)
    return np.asarray(index, dtype=np.intp) if index is not None and index.dtype.kind in "iu" else np.arange(len(frame))


def _content(text: str) -> Content:
    return "number" if cells.number(text) is not None else "date" if cells.days(text) is not None else "text"
