"""Tables as people save them: CSV, TSV, workbooks and standard input."""

from __future__ import annotations

import sys
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.learning import cells, notation
from genofuzz.learning.columns import Column, Table
from genofuzz.learning.layout import ends_in_sum, find_end, find_start, is_subtotal
from genofuzz.learning.records import HEAD_ROWS, Record, TextFile, is_workbook, workbook_records

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sheet:
    """A file's table before its notation is settled."""

    text: Table
    separator: str | None
    """None for a workbook."""
    decimal: str | None
    dates: str | None

    def table(self, names: Iterable[str] | None = None, categories: Collection[str] = ()) -> Table:
        """These columns with numbers and dates in standard notation. Those in `categories` stay as typed."""
        usual = self._usual_mark()
        columns = [self.text[name] for name in (self.text.columns if names is None else names)]
        kept = {self.text[name].name: replace(self.text[name], categorical=True) for name in categories}
        read = {column.name: kept.get(column.name) or self._standard(column, usual) for column in columns}
        return Table(read, self.text.rows, self.text.named)

    def _standard(self, column: Column, usual: str | None) -> Column:
        if column.cells.dtype.kind == "f":
            return column
        if (self.decimal or usual) == "." and (plain := notation.plain_numbers(column)):
            return plain
        return notation.with_iso_dates(notation.with_points(column, self.decimal, usual), self.dates)

    def _usual_mark(self) -> str | None:
        rows = min(HEAD_ROWS, 10 + 10_000 // len(self.text.columns))
        head = [cell for column in self.text.columns.values() for cell in column.cells[:rows].tolist()]
        marks = notation.decimal_marks(head)
        if any(isinstance(cell, float) and cell % 1 for cell in head) and not marks:
            return "."
        if marks:
            mark, count = marks.most_common(1)[0]
            return mark if count > 0.9 * marks.total() else None
        has_commas = any(isinstance(cell, str) and "," in cell and cells.is_value(cell) for cell in head)
        return "." if self.separator == "," or (self.separator != ";" and not has_commas) else None


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str = "utf-8",
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """A CSV, TSV or workbook as a frame, whose index is each row's number in the file.

    Args:
        path: the file, or "-" for standard input.
        sheet: a workbook's sheet; by default the first that holds a table.
        encoding: of a text file.
        header: the number of the row of column names, or 0 for none; by default it is found.
        decimal: "." or ",", for a file that does not show which.
        dates: "day-first" or "month-first", likewise.
    """
    table = read_sheet(path, sheet=sheet, encoding=encoding, header=header, decimal=decimal, dates=dates).table()
    return table.frame()


def read_xy(
    path: str | PathLike[str], target: str | None = None, encoding: str = "utf-8"
) -> tuple[pd.DataFrame, pd.Series]:
    """A file's inputs and its target, by default the last column."""
    table = read_sheet(path, encoding=encoding).table()
    frame, name = table.frame(), table.target(target).name
    return frame.drop(columns=name), frame[name]


def read_sheet(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str = "utf-8",
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    verbatim: bool = False,
) -> Sheet:
    """As `read_table`, but each column is interpreted only when asked for. `verbatim` keeps numbers as typed too."""
    if decimal not in (None, ".", ","):
        raise GenofuzzError(f"The decimal mark is '.' or ',', not '{decimal}'.")
    if dates not in (None, *notation.DATE_ORDERS):
        raise GenofuzzError(f"Dates are day-first or month-first, not '{dates}'.")
    name = "Standard input" if str(path) == "-" else str(path)
    try:
        content = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
    except OSError as error:
        raise GenofuzzError(f"Cannot read {path}: {error.strerror}.") from None
    if is_workbook(content):
        return Sheet(_table(workbook_records(content, name, sheet), name, header), None, decimal, dates)
    if sheet is not None:
        raise GenofuzzError(f"{name} is not a workbook, so it has no sheet '{sheet}'.")
    text = TextFile(content, name, encoding)
    quick = not verbatim and decimal != "," and text.separator in ",\t"
    return Sheet(_table(text.records(), name, header, text, quick=quick), text.separator, decimal, dates)


def _table(
    records: Iterator[Record], file: str, header_row: int | None, text: TextFile | None = None, *, quick: bool = False
) -> Table:
    head = list(islice(records, HEAD_ROWS))
    if not head:
        raise GenofuzzError(f"{file} is empty.")
    header, start = find_start(head) if header_row is None else _given_start(head, header_row, file)
    if start >= len(head):
        raise GenofuzzError(f"{file} has column names, but no rows of data below them.")
    if header_row is None:
        above = [record for i, record in enumerate(head[:start]) if i != header]
        _tell_skipped(file, above, "above the data", " If that is wrong, give --header ROW.")
        if header is None:
            _warn(f"{file} has no header, so its columns are x0, x1 and so on. If it has one, give --header ROW.")
    titles = [""] * len(head[start][1]) if header is None else [cells.name(cell) for cell in head[header][1]]
    if text and quick and (values := text.numbers(head[start][0], len(titles))) is not None:
        return _named(titles, list(values.T), head[start][0] + np.arange(len(values)), file, named=header is not None)
    dtype = np.dtypes.StringDType() if text else np.dtype(object)
    numbers, parts = [], []
    for chunk in _chunks(_without_subtotals(chain(head[start:], records), file), len(titles), file):
        numbers.append(np.array([number for number, _ in chunk]))
        parts.append(
            np.array(
                [row if len(row) == len(titles) else _fitted(number, row, titles, file) for number, row in chunk],
                dtype=dtype,
            )
        )
    if not parts[0].size:
        raise GenofuzzError(f"{file} has subtotals, but no rows of data.")
    rows = np.concatenate(numbers)
    columns = [np.concatenate([part[:, j] for part in parts]) for j in range(len(titles))]
    if len(rows) > 3 and rows[-1] - rows[-2] > 1 and _ends_in_sums(columns):
        _warn(f"Skipped in {file}, below the data: row {rows[-1]}, which holds the sums of the columns.")
        rows, columns = rows[:-1], [values[:-1] for values in columns]
    if len(titles) == 1 and (gaps := np.diff(rows) > 1).any():
        _warn(f"Skipped in {file}: the blank row {rows[gaps.argmax()] + 1}. If it is a missing value, write NA there.")
    return _named(titles, columns, rows, file, named=header is not None)


def _given_start(head: list[Record], row: int, file: str) -> tuple[int | None, int]:
    numbers = [number for number, _ in head]
    if row and row not in numbers:
        raise GenofuzzError(f"Row {row} of {file} cannot be the header: it is blank, or not in the first {HEAD_ROWS}.")
    return (numbers.index(row), numbers.index(row) + 1) if row else (None, 0)


def _without_subtotals(records: Iterator[Record], file: str) -> Iterator[Record]:
    skipped = []
    for record in records:
        if is_subtotal(record[1]):
            skipped.append(record)
        else:
            yield record
    _tell_skipped(file, skipped, "among the data")


def _ends_in_sums(columns: list[NDArray[Any]]) -> bool:
    """Whether most of the numbers in the last row are their columns' sums."""
    sums = [ends_in_sum(values.tolist()) for values in columns if cells.is_value(values[-1])]
    return sum(sums) > len(sums) / 2


def _chunks(records: Iterator[Record], width: int, file: str) -> Iterator[list[Record]]:
    """The rows of data, a few at a time, since a list of Python strings takes many times the file's size."""
    chunk = list(islice(records, 2 * HEAD_ROWS))
    while more := list(islice(records, HEAD_ROWS)):
        yield chunk[:-HEAD_ROWS]
        chunk = chunk[-HEAD_ROWS:] + more
    end = find_end(chunk, width)
    _tell_skipped(file, chunk[end:], "below the data")
    yield chunk[:end]


def _fitted(number: int, row: list[Any], titles: list[str], file: str) -> list[Any]:
    """A row of another length than the header, if they differ only in empty cells."""
    width = len(titles)
    if any(map(cells.label, row[width:])) or any(titles[len(row) :]) or (len(row) < width and not any(titles)):
        advice = "Put quotes round a cell that holds the separator" if len(row) > width else "Leave a missing one empty"
        raise GenofuzzError(f"{file}, row {number}: it has {len(row)} cells, but the table has {width}. {advice}.")
    return (row + [""] * width)[:width]


def _named(titles: list[str], columns: list[NDArray[Any]], rows: NDArray[Any], file: str, *, named: bool) -> Table:
    used = [(title, values) for title, values in zip(titles, columns, strict=True) if title or _has_values(values)]
    names = [title or (f"Unnamed: {j}" if named else f"x{j}") for j, (title, _) in enumerate(used)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise GenofuzzError(f"{file} has two columns named '{repeated[0]}'. Give each a name of its own.")
    table = {name: Column(name, values, rows) for name, (_, values) in zip(names, used, strict=True)}
    return Table(table, rows, named)


def _has_values(values: NDArray[Any]) -> bool:
    return any(map(cells.label, values))


def _tell_skipped(file: str, records: Sequence[Record], where: str, advice: str = "") -> None:
    if records:
        shown = (f"{number} ('{next(filter(None, map(cells.label, row)))[:30]}')" for number, row in records[:4])
        _warn(f"Skipped in {file}, {where}: row {', '.join(shown)}{', ...' if len(records) > 4 else ''}.{advice}")


def _warn(message: str) -> None:
    warnings.warn(message, GenofuzzWarning, stacklevel=2)
