"""From a file's bytes to numbered rows of cells."""

from __future__ import annotations

import csv
import io
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from genofuzz.errors import GenofuzzError, GenofuzzWarning, suggest
from genofuzz.learning import cells

Record = tuple[int, list[Any]]
"""A row's number in the file, and its cells: texts, or in a workbook also floats."""

HEAD_ROWS = 200
"""How many rows are looked at to find the separator and the header."""


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def text_records(content: bytes, name: str, encoding: str) -> tuple[Iterator[Record], str]:
    """The rows that are not blank, and their separator."""
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise GenofuzzError(f"There is no encoding '{encoding}'. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise GenofuzzError(
            f"{name}, line {line}: this is not {encoding} text. Save it as CSV UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from None
    separator = max("\t;|, ", key=lambda candidate: _regular_rows(text[:1_000_000], candidate))
    return _split(text, separator, name), separator


def workbook_records(content: bytes, name: str, sheet: str | None) -> Iterator[Record]:
    """The rows that are not blank, from the named sheet or else the first that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def records(title: str) -> list[Record]:
        rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False, preserve_errors=True)
        converted = ([_workbook_cell(cell) for cell in row] for row in rows)
        return [(number, row) for number, row in enumerate(converted, 1) if any(map(cells.label, row))]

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
            if sum(any(map(cells.is_value, row)) for _, row in rows[:HEAD_ROWS]) > len(rows[:HEAD_ROWS]) / 2:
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


def _split(text: str, separator: str, name: str) -> Iterator[Record]:
    lines = io.StringIO(text, newline="")
    source = map(str.strip, lines) if separator == " " else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise GenofuzzError(
            f'{name}, row {line}: a quoted cell does not end as it should ({error}). Close it with ", '
            'and write a quote inside it as "".'
        ) from None


def _regular_rows(text: str, separator: str) -> float:
    """How many of the first rows this separator cuts into the same number of cells."""
    widths = Counter[int]()
    with suppress(GenofuzzError):
        for _, row in islice(_split(text, separator, ""), HEAD_ROWS):
            # Spaces also come between words, so they count only between numbers.
            if len(row) > 1 and (separator != " " or all(cells.number(cell) is not None for cell in row)):
                widths[len(row)] += 1
    return max(widths.values(), default=0.5 if separator == "," else 0)


def _workbook_cell(cell: Any) -> float | str:
    if type(cell) in (int, float):
        return float(cell)
    if hasattr(cell, "total_seconds"):
        return float(cell.total_seconds() / 86400)
    return str(getattr(cell, "value", cell))
