"""From a file's bytes to numbered rows of cells."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse, islice
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from genofuzz.errors import GenofuzzError, GenofuzzWarning, suggest
from genofuzz.learning import cells
from genofuzz.learning.columns import Array

Record = tuple[int, list[Any]]
"""A row's number in the file, and its cells: texts, or in a workbook also floats."""

HEAD_ROWS = 200
"""How many rows are looked at to find the separator and the header."""


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def is_blank(record: Record) -> bool:
    for cell in record[1]:  # noqa: SIM110  A generator would slow down every row of a long file.
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def has_unsaved_formulas(workbook: bytes) -> bool:
    """Whether an xlsx file has a formula without its result, as programs that do not calculate write it."""
    with suppress(BadZipFile), ZipFile(io.BytesIO(workbook)) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(re.search(rb"</f>(<v ?/>|<v></v>)?</c>", sheet) for sheet in sheets)
    return False


@dataclass(frozen=True)
class TextFile:
    content: bytes
    name: str
    encoding: str

    def __post_init__(self) -> None:
        try:
            self.content.decode(self.encoding)
        except LookupError:
            raise GenofuzzError(f"There is no encoding '{self.encoding}'. Try utf-8, cp1252 or utf-16.") from None
        except UnicodeError as error:
            line = self.content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise GenofuzzError(
                f"{self.name}, line {line}: this is not {self.encoding} text. Save it as CSV UTF-8, or name its "
                "encoding, such as --encoding cp1252 or --encoding utf-16."
            ) from None

    @cached_property
    def separator(self) -> str:
        name, *below = [line.strip() for line in islice(self._lines(), HEAD_ROWS)]
        marked = any("," in line for line in below)
        if marked and name and "," not in name and all(cells.comma_number(line) is not None for line in below if line):
            return ";"  # A single column with decimal commas.
        return max("\t;|, ", key=self._regular_rows)

    def records(self, separator: str | None = None) -> Iterator[Record]:
        """The rows, without the empty lines."""
        separator = separator or self.separator
        lines = map(str.strip, self._lines()) if separator == " " else self._lines()
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for row in reader:
                if row:
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise GenofuzzError(
                f'{self.name}, row {line}: a quoted cell does not end as it should ({error}). Close it with ", '
                'and write a quote inside it as "".'
            ) from None

    def numbers(self, first_row: int, width: int) -> Array | None:
        """The quick way, for rows of nothing but numbers with no blank row among them."""
        lines = self.content.count(b"\n", 0, len(self.content.rstrip())) + 2 - first_row
        try:
            values = np.loadtxt(self._lines(), delimiter=self.separator, skiprows=first_row - 1, comments=None, ndmin=2)
        except ValueError:
            return None
        return values if values.shape == (lines, width) else None

    def _lines(self) -> Iterator[str]:
        lines = io.TextIOWrapper(io.BytesIO(self.content), self.encoding, newline="")
        return chain([lines.readline().removeprefix("\ufeff")], lines)

    def _regular_rows(self, separator: str) -> float:
        """How many of the first rows this separator cuts into the same number of cells."""
        widths = Counter[int]()
        with suppress(GenofuzzError):
            for _, row in islice(filterfalse(is_blank, self.records(separator)), HEAD_ROWS):
                # Spaces also come between words, so they count only between numbers.
                if len(row) > 1 and (separator != " " or all(cells.number(cell) is not None for cell in row)):
                    widths[len(row)] += 1
        return max(widths.values(), default=0.5 if separator == "," else 0)


def workbook_records(content: bytes, name: str, sheet: str | None) -> Iterator[Record]:
    """The rows of the named sheet, or else of the first that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = b"opendocument" not in content[:100]

    def records(title: str) -> list[Record]:
        page = book.get_sheet_by_name(title, load_merged_cells=merges)
        rows: list[list[Any]] = page.to_python(skip_empty_area=False, preserve_errors=True)
        # A cell that is merged down a column holds for each of its rows.
        for (top, left), (bottom, right) in page.merged_cell_ranges if merges else ():
            for row in rows[top + 1 : bottom + 1] if left == right else ():
                row[left : left + 1] = rows[top][left : left + 1]
        return [(number, [_workbook_cell(cell) for cell in row]) for number, row in enumerate(rows, 1)]

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None:
            titles = {title.casefold(): title for title in book.sheet_names}
            if sheet.casefold() not in titles:
                raise GenofuzzError(f"{name} has no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}")
            return iter(records(titles[sheet.casefold()]))
        shown = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        for title in shown:
            rows = records(title)
            head = list(islice(filterfalse(is_blank, rows), HEAD_ROWS))
            if sum(any(map(cells.is_value, row)) for _, row in head) > len(head) / 2:
                break
        else:
            title = shown[0]
            rows = records(title)
    except (CalamineError, IndexError) as error:
        raise GenofuzzError(f"Cannot open {name} as a workbook ({error}). Save it again as xlsx or CSV.") from None
    if len(shown) > 1:
        message = f"Read the sheet '{title}' of {name}, which has {len(shown)}. Choose another with --sheet."
        warnings.warn(message, GenofuzzWarning, stacklevel=2)
    return iter(rows)


def _workbook_cell(cell: Any) -> float | str:
    if type(cell) in (int, float):
        return float(cell)
    if hasattr(cell, "total_seconds"):
        return float(cell.total_seconds() / 86400)
    return str(getattr(cell, "value", cell))
