"""Decimal commas and local date formats, rewritten as points and ISO dates. What could mean two things is refused."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genofuzz.learning import cells
from genofuzz.learning.columns import Column

DATE_ORDERS = {"day-first": "%d %m", "month-first": "%m %d"}
_UNAMBIGUOUS_DAYS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %m", "%b %Y", "%B %Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def decimal_marks(texts: Iterable[object]) -> Counter[str]:
    """How many of the cells can be read with only a decimal point, and how many with only a comma."""
    marks = Counter[str]()
    for text in texts:
        if isinstance(text, str) and ("." in text or "," in text):
            point, comma = cells.number(text), cells.comma_number(text)
            if (point is None) != (comma is None):
                marks["." if comma is None else ","] += 1
    return marks


def plain_numbers(column: Column) -> Column | None:
    """The quick way, for a column of nothing but numbers with decimal points and empty cells."""
    if column.cells.dtype.kind != "T":
        return None
    try:
        values = np.where(column.cells == "", "nan", column.cells).astype(np.float64)
    except ValueError:
        return None
    # Python reads 2024_01 as a number, and no one else does.
    return None if "_" in "".join(column.cells[:1000].tolist()) else replace(column, cells=values)


def with_points(column: Column, given: str | None, usual: str | None) -> Column:
    """The column with decimal points. Its own cells tell its mark, or else `usual` does, unless one is `given`."""
    texts = [cell for cell in dict.fromkeys(column.cells.tolist()) if isinstance(cell, str)]
    marked = [text for text in texts if ("." in text or "," in text) and cells.is_value(text)]
    own = decimal_marks(marked)
    mark = given or (own.most_common(1)[0][0] if own else usual)
    if mark is None:
        for text in marked:
            if (point := cells.number(text)) is not None:
                raise column.error(
                    column.cells.tolist().index(text),
                    f"'{text}' could be {point:.12g} or {cells.comma_number(text):.12g}. "
                    "Name the decimal mark with --decimal . or --decimal ,",
                )
    if mark != ",":
        return column
    column.check_currency()
    numbers = {text: number for text in marked if (number := cells.comma_number(text)) is not None}
    return _rewritten(column, numbers)


def commas_as_points(values: NDArray[Any]) -> NDArray[Any]:
    """A column of a file with decimal commas, as typed but for the marks: `1.234,5 €` becomes `1234.5 €`."""
    texts = [cell for cell in dict.fromkeys(values.tolist()) if isinstance(cell, str) and ("." in cell or "," in cell)]
    marks = decimal_marks(texts)
    if not texts or marks["."] > marks[","]:
        return values
    changes = {text: text.replace(".", "").replace(",", ".") for text in texts if cells.comma_number(text) is not None}
    return np.array([changes.get(cell, cell) for cell in values.tolist()], dtype=object)


def with_iso_dates(column: Column, order: str | None) -> Column:
    """The column with ISO dates, if most of its cells are dates in one of the usual formats."""
    texts = [text for cell in dict.fromkeys(column.cells.tolist()) if not cells.is_blank(text := str(cell).strip())]
    local = [text for text in texts if cells.LOCAL_DATE.fullmatch(text) and cells.days(text) is None]
    if not local or sum(bool(cells.LOCAL_DATE.fullmatch(text)) for text in texts) <= len(texts) / 2:
        return column
    dotted = all(re.match(r"\d+\.\d+\.", text) for text in local)
    orders = [order or "day-first"] if order or dotted else list(DATE_ORDERS)
    readings = sorted((_dates(local, DATE_ORDERS[name]) for name in orders), key=len, reverse=True)
    best, other = readings[0], readings[-1]
    if len(best) == len(other) and best != other:
        text = next(text for text in best if best[text] != other.get(text))
        raise column.error(
            [str(cell).strip() for cell in column.cells.tolist()].index(text),
            f"'{text}' could have the day or the month first. Say which: --dates day-first or --dates month-first.",
        )
    return _rewritten(
        column, {cell: best[text] for cell in column.cells.tolist() if (text := str(cell).strip()) in best}
    )


def _dates(texts: list[str], order: str) -> dict[str, str]:
    days = [f"{order} %Y", f"{order} %y", *_UNAMBIGUOUS_DAYS]
    formats = [day + time for time in _TIMES for day in days]
    found: dict[str, str] = {}
    for tried, text in enumerate(texts):
        if tried > 20 and not found:
            break
        words = " ".join(re.sub("[-/.,]", " ", text).split())
        for position, pattern in enumerate(formats):
            try:
                found[text] = datetime.strptime(words, pattern).isoformat(" ")
            except ValueError:
                continue
            formats.insert(0, formats.pop(position))
            break
    return found


def _rewritten(column: Column, changes: Mapping[str, object]) -> Column:
    return replace(column, cells=np.array([changes.get(cell, cell) for cell in column.cells.tolist()], dtype=object))
