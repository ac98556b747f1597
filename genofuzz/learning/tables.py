"""Tables as people save them: CSV, TSV, workbooks and standard input."""

from __future__ import annotations

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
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
from genofuzz.learning.layout import ends_in_sum, find_end, find_start, is_subtotal, repeats_header
from genofuzz.learning.records import (
    HEAD_ROWS,
    Record,
    TextFile,
    has_unsaved_formulas,
    is_blank,
    is_workbook,
    workbook_records,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sheet:
    """A file's table before its notation is settled."""

    text: Table
    gaps: list[Record]
    """The rows between the header and the last row of data that are not data: blank ones, units, subtotals."""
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

    def every_row(self, added: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """The columns with their gaps back in place and with decimal points, then `added`, empty in the gaps."""
        places = np.searchsorted(self.text.rows, [number for number, _ in self.gaps])

        def whole(values: NDArray[Any], fill: Any) -> NDArray[Any]:
            return np.insert(values.astype(object), places, fill) if self.gaps else values

        own = [whole(c.cells, [row[j] for _, row in self.gaps]) for j, c in enumerate(self.text.columns.values())]
        if (self.decimal or self._usual_mark()) == ",":
            own = list(map(notation.commas_as_points, own))
        return own + [np.insert(values, places, np.nan) for values in added.values()]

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


def read_xy(path: str | PathLike[str], target: str | None, **options: Any) -> tuple[pd.DataFrame, pd.Series]:
    """A file's inputs and its target, by default the last column. The options are `read_table`'s."""
    table = read_sheet(path, **options).table()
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
        table, gaps = _table(workbook_records(content, name, sheet), name, header)
        empty = [title for title, column in table.columns.items() if not _has_values(column.cells)]
        if empty and has_unsaved_formulas(content):
            _warn(
                f"{name} has formulas whose results were not saved, and column '{empty[0]}' reads as empty. "
                "Open the file in a spreadsheet program and save it again."
            )
        return Sheet(table, gaps, None, decimal, dates)
    if sheet is not None:
        raise GenofuzzError(f"{name} is not a workbook, so it has no sheet '{sheet}'.")
    text = TextFile(content, name, encoding)
    quick = not verbatim and decimal != "," and text.separator in ",\t"
    return Sheet(*_table(text.records(), name, header, text, quick=quick), text.separator, decimal, dates)


def _table(
    records: Iterator[Record], file: str, header_row: int | None, text: TextFile | None = None, *, quick: bool = False
) -> tuple[Table, list[Record]]:
    """The data, and the other rows between the header and its last row."""
    blank: list[Record] = []
    records = _set_aside(records, is_blank, blank)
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
    titles = [""] * len(head[start][1]) if header is None else _titles(head[header], head[start:], file)
    if text and quick and (values := text.numbers(head[start][0], len(titles))) is not None:
        rows = head[start][0] + np.arange(len(values))
        return _named(titles, list(values.T), rows, [], file, named=header is not None)
    dtype = np.dtypes.StringDType() if text else np.dtype(object)
    numbers, parts = [], []
    top, names = (head[start][0], []) if header is None else head[header]
    subtotals: list[Record] = []
    repeats: list[Record] = []
    records = _set_aside(chain(head[start:], records), lambda record: is_subtotal(record[1]), subtotals)
    records = _set_aside(records, lambda record: repeats_header(record[1], names), repeats)
    for chunk in _chunks(records, len(titles), file):
        numbers.append(np.array([number for number, _ in chunk]))
        parts.append(
            np.array(
                [row if len(row) == len(titles) else _fitted(number, row, titles, file) for number, row in chunk],
                dtype=dtype,
            )
        )
    _tell_skipped(file, subtotals, "among the data")
    _tell_skipped(file, repeats, "as a repeat of the header")
    if not parts[0].size:
        raise GenofuzzError(f"{file} has subtotals or headers, but no rows of data.")
    rows = np.concatenate(numbers)
    columns = [np.concatenate([part[:, j] for part in parts]) for j in range(len(titles))]
    if len(rows) > 3 and rows[-1] - rows[-2] > 1 and _ends_in_sums(columns):
        _warn(f"Skipped in {file}, below the data: row {rows[-1]}, which holds the sums of the columns.")
        rows, columns = rows[:-1], [values[:-1] for values in columns]
    if len(titles) == 1 and (gaps := np.diff(rows) > 1).any():
        _warn(f"Skipped in {file}: the blank row {rows[gaps.argmax()] + 1}. If it is a missing value, write NA there.")
    others = sorted(record for record in chain(head[:start], blank, subtotals, repeats) if top < record[0] < rows[-1])
    return _named(titles, columns, rows, others, file, named=header is not None)


def _titles(header: Record, body: list[Record], file: str) -> list[str]:
    titles, widths = list(map(cells.name, header[1])), {len(row) for _, row in body}
    if titles[0] == "#" and widths == {len(titles) - 1}:
        return titles[1:]  # As numpy.savetxt writes them.
    if len(body) > 1 and widths == {len(titles) + 1} and all(cells.label(row[-1]) for _, row in body):
        raise GenofuzzError(
            f"{file}, row {header[0]}: the header has {len(titles)} names, but the rows have {len(titles) + 1} cells. "
            "Add the missing name. If the first cell is a row name from R's write.table, save with row.names = FALSE."
        )
    return titles


def _given_start(head: list[Record], row: int, file: str) -> tuple[int | None, int]:
    numbers = [number for number, _ in head]
    if row and row not in numbers:
        raise GenofuzzError(f"Row {row} of {file} cannot be the header: it is blank, or not in the first {HEAD_ROWS}.")
    return (numbers.index(row), numbers.index(row) + 1) if row else (None, 0)


def _set_aside(records: Iterator[Record], test: Callable[[Record], bool], aside: list[Record]) -> Iterator[Record]:
    for record in records:
        if test(record):
            aside.append(record)
        else:
            yield record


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


def _named(
    titles: list[str], columns: list[NDArray[Any]], rows: NDArray[Any], gaps: list[Record], file: str, *, named: bool
) -> tuple[Table, list[Record]]:
    used = [j for j, title in enumerate(titles) if title or _has_values(columns[j])]
    names = [titles[j] or (f"Unnamed: {k}" if named else f"x{k}") for k, j in enumerate(used)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise GenofuzzError(
            f"{file} has two columns named '{repeated[0]}'. Give each a name of its own. "
            "Only one row is read as the header, so join a header of several rows into one."
        )
    table = {name: Column(name, columns[j], rows) for name, j in zip(names, used, strict=True)}
    return Table(table, rows, named), [(n, [row[j] if j < len(row) else "" for j in used]) for n, row in gaps]


def _has_values(values: NDArray[Any]) -> bool:
    return any(map(cells.label, values))


def _tell_skipped(file: str, records: Sequence[Record], where: str, advice: str = "") -> None:
    if records:
        shown = (f"{number} ('{next(filter(None, map(cells.label, row)))[:30]}')" for number, row in records[:4])
        _warn(f"Skipped in {file}, {where}: row {', '.join(shown)}{', ...' if len(records) > 4 else ''}.{advice}")


def _warn(message: str) -> None:
    warnings.warn(message, GenofuzzWarning, stacklevel=2)
