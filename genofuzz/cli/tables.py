"""The options with which commands read a table, and the CSV that `predict` writes."""

import csv
import io
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from genofuzz.cli.shared import option
from genofuzz.errors import GenofuzzError
from genofuzz.learning import cells

Data = Annotated[
    Path, typer.Argument(help="A CSV, TSV or xlsx file, or - for standard input.", metavar="DATA", show_default=False)
]
Sheet = Annotated[str | None, option(help="The workbook's sheet.", metavar="NAME")]
Encoding = Annotated[str, option(help="The table's encoding, if not UTF-8.", metavar="NAME")]
Header = Annotated[int | None, option(help="The row of column names; 0 for none.", metavar="ROW")]
Decimal = Annotated[str | None, option(help="The decimal mark, . or , if the table does not show it.", metavar="MARK")]
Dates = Annotated[str | None, option(help="day-first or month-first, likewise.", metavar="ORDER")]

_STARTS_A_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")


def reading(command: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that say how to read its table."""
    return {name: command[name] for name in ("sheet", "encoding", "header", "decimal", "dates")}


def column_names(options: Iterable[str] | None, known: Collection[str]) -> list[str]:
    """The columns that repeated or comma-separated options name. A name may itself hold a comma."""
    from genofuzz.learning.columns import find_name

    folded = set(map(cells.fold, known))
    split = ([given] if cells.fold(given) in folded else given.split(",") for given in options or ())
    return [find_name(name.strip(), known) for names in split for name in names if name.strip()]


def parse_lags(options: Sequence[str]) -> Any:
    """`12` or `1,2,12` or `0-6` for all columns, or `NAME=` one of these for each."""
    lags: dict[str, int | list[int]] = {}
    for given in options:
        name, _, text = given.rpartition("=")
        if not re.fullmatch(r"\d{1,5}(-\d{1,5})?(,\d{1,5}(-\d{1,5})?)*", text := text.replace(" ", "")):
            raise GenofuzzError(f"Cannot read --lags {given}. Give a count (12), a list (1,2,12) or NAME=0-6.")
        ends = [[int(end) for end in part.split("-")] for part in text.split(",")]
        listed = [step for part in ends for step in range(min(part), max(part) + 1)]
        lags[name.strip()] = int(text) if text.isdigit() else listed
    if "" in lags and len(options) > 1:
        raise GenofuzzError("Give --lags once for all columns, or once for each as NAME=LAGS.")
    return lags.get("", lags)


def write_csv(columns: Mapping[str, Any]) -> None:
    """Write arrays of equal length to standard output, in UTF-8."""
    rows = len(next(iter(columns.values())))
    _write_rows([list(map(_inert, columns))])
    for start in range(0, rows, 10_000):
        _write_rows(zip(*(_texts(values[start : start + 10_000]) for values in columns.values()), strict=True))


def write_out(text: str) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write((cells.printable(text) if sys.stdout.isatty() else text).encode())


def _write_rows(rows: Iterable[Sequence[str]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    write_out(buffer.getvalue())


def _texts(values: Any) -> list[str]:
    if values.dtype.kind == "f":
        return [repr(value) if value == value else "" for value in values.tolist()]
    texts = [cell if isinstance(cell, str) else cells.name(cell) for cell in values.tolist()]
    # One search of the whole block spares most columns a look at each cell.
    return list(map(_inert, texts)) if re.search(r"[+=@\r\t]|-(?![\d.]+\n)", "\n".join([*texts, ""])) else texts


def _inert(text: str) -> str:
    """The cell with a ' in front if a spreadsheet would run it as a formula."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    runs = _STARTS_A_FORMULA.match(text) and not cells.is_value(text) and not cells.is_blank(text.strip())
    return f"'{text}" if runs else text
