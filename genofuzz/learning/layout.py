"""Finding the table among a file's rows: its header, and the titles, units, totals and notes around it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median_high
from typing import Any

from genofuzz.learning import cells
from genofuzz.learning.records import Record

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean):?", re.I)
_STATISTIC = re.compile(
    r"(avg|median|min(imum)?|max(imum)?|count|sd|std|(st|std|standard)\.? ?dev(iation)?)[.:]?", re.I
)
_SUBTOTAL = re.compile(r"sub[- ]?totals?\b", re.I)


def find_start(head: Sequence[Record]) -> tuple[int | None, int]:
    """Positions among the first rows: of the header, if there is one, and of the first row of data."""
    rows = [row for _, row in head]
    numeric = _numeric_columns(rows)
    first = next((i for i, row in enumerate(rows) if _count(row, numeric, cells.is_value) > len(numeric) / 2), None)
    width = median_high(map(_filled, rows[first:]))
    longest = max(map(len, rows[first:]))
    # A title with many commas is wider than the table. So is the header of rows that are all too short.
    above = [i for i, row in enumerate(rows[:first]) if not _filled(row[longest:]) or i + 1 == first]
    # Of rows with equally many names, the header is the first one after the last blank row.
    header = max(above, key=lambda i: (len(set(filter(_is_word, rows[i]))), head[i][0] - i, -i), default=None)
    if first is None:
        header = next(i for i, row in enumerate(rows) if _filled(row) > width / 2)
    elif header is not None and _filled(rows[header]) <= width / 2 and sum(map(_is_word, rows[first - 1])) == width:
        header = first - 1  # Names that repeat, below the names of their groups.
    elif header is None or _filled(rows[header]) <= width / 2:
        # A header may be mostly numbers, such as wavelengths or the 0, 1, 2 that pandas writes.
        texts = [text for text in map(cells.label, rows[first]) if text]
        counts = len(texts) > 2 and texts == [str(j) for j in range(len(texts))]
        years = _is_years(rows[first], numeric) and not any(_is_years(row, numeric) for row in rows[first + 1 :])
        if not counts and not years and not _count(rows[first], numeric, _is_word):
            return None, next(i for i, row in enumerate(rows) if i == first or not any(map(_is_word, row)))
        header = first
    return header, next((i for i in range(header + 1, len(rows)) if not _is_units(rows[i], numeric)), len(rows))


def find_end(tail: Sequence[Record], width: int) -> int:
    """How many of the last rows are data, and not totals or notes."""
    end = len(tail)
    while end > 1 and _is_footer(tail, end - 1, width):
        end -= 1
    return end


def is_subtotal(row: list[Any]) -> bool:
    return bool(_SUBTOTAL.match(_lead(row)))


def repeats_header(row: list[Any], header: list[Any]) -> bool:
    return row == header and any(map(_is_word, row))


def ends_in_sum(column: Sequence[Any]) -> bool:
    """Whether the last cell is the sum of those above it, with either decimal mark."""
    for parse in (cells.number, cells.comma_number):
        if total := parse(cells.name(column[-1])):
            above = sum(parse(cells.name(cell)) or 0 for cell in column[:-1])
            if math.isclose(total, above, rel_tol=1e-3):
                return True
    return False


def _lead(row: list[Any]) -> str:
    return next(filter(None, (str(cell).strip() for cell in row)), "")


def _is_years(row: list[Any], numeric: Sequence[int]) -> bool:
    """Whether the cells above the numbers are years in even steps."""
    texts = [cells.name(row[j]) for j in numeric if j < len(row)]
    if not all(re.fullmatch(r"(19|20)\d\d", text) for text in texts):
        return False
    return {int(later) - int(earlier) for earlier, later in pairwise(texts)} in ({1}, {-1}, {5}, {10})


def _is_units(row: list[Any], numeric: Sequence[int]) -> bool:
    """A row with no values, but words above the numbers, or dashes for the columns that have no unit."""
    if any(map(cells.is_value, row)):
        return False
    words, dashes = _count(row, numeric, _is_word), _count(row, numeric, lambda cell: cells.label(cell) in ("-", "–"))
    names_a_case = sum(map(_is_word, row)) > words
    return words > 1 or (words + dashes > 0 and len(numeric) > 1 and not names_a_case)


def _is_footer(tail: Sequence[Record], position: int, width: int) -> bool:
    row = tail[position][1]
    lead = _lead(row)
    # A lone Max could be somebody's name, so a statistic counts only next to another.
    near = [_lead(other) for _, other in tail[position - 1 : position + 2]]
    in_block = sum(bool(_TOTAL.fullmatch(text) or _STATISTIC.fullmatch(text)) for text in near) > 1
    if _TOTAL.fullmatch(lead) or (_STATISTIC.fullmatch(lead) and in_block):
        # Unless it is just one of a column's categories.
        return not any(lead in other for _, other in tail[:position])
    if _filled(row) > 1 or not _is_word(lead) or width == 1:
        return False
    start = position
    while start and _filled(tail[start - 1][1]) == 1:
        start -= 1
    return len(row) < width or (start > 0 and tail[position][0] - tail[start - 1][0] > position - start + 1)


def _numeric_columns(rows: Sequence[list[Any]]) -> list[int]:
    """The columns that hold numbers or dates, judged by the lower half of the rows."""
    body = rows[len(rows) // 2 :]
    columns = ([row[j] for row in body if j < len(row)] for j in range(max(map(len, body))))
    return [j for j, column in enumerate(columns) if sum(map(cells.is_value, column)) > sum(map(_is_word, column))]


def _count(row: list[Any], columns: Sequence[int], test: Callable[[Any], bool]) -> int:
    return sum(test(row[j]) for j in columns if j < len(row))


def _filled(row: list[Any]) -> int:
    return sum(bool(cells.label(cell)) for cell in row)


def _is_word(cell: Any) -> bool:
    return not cells.is_value(cell) and not cells.is_blank(cells.label(cell))
