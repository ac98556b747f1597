"""What the text of one cell means: nothing, a number, a date or a category."""

import math
import re
from datetime import UTC, date, datetime, timedelta

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_NO_NUMBER = {"", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "<na>", "?", ".", "-", "--", "–", "—"}
_NUMBER = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.I)
_TIDY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "$": None, "€": None, "£": None, "¥": None})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def fold(name: str) -> str:
    """A name without the letter case and spacing that people vary."""
    return " ".join(name.replace("_", " ").casefold().split())


def label(cell: object) -> str:
    """A cell as a category's name. Only an empty cell has none, since `NA` and `None` can be real names."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    text = "" if type(cell).__name__ in ("NoneType", "NAType", "NaTType") else " ".join(str(cell).split())
    return text.lower() if text.lower() in ("true", "false") else text


def is_blank(text: str) -> bool:
    """Whether this is one of the ways in which people leave a number or a date out."""
    return text.casefold() in _NO_NUMBER


def number(text: str) -> float | None:
    """The number in `1,234.5`, `$ 3`, `12%` or `(7.5)`, or None. The decimal mark is a point."""
    text = text.translate(_TIDY).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    digits = text.removesuffix("%").strip()
    if not _NUMBER.fullmatch(digits):
        return None
    return float(re.sub("[, '’]", "", digits)) / (100 if text.endswith("%") else 1)


def days(text: str) -> float | None:
    """Days since 1970 for an ISO date, or None."""
    if not _ISO_DATE.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH) / _DAY


def date_text(value: float, *, with_time: bool) -> str:
    """The inverse of `days`, held inside the years that a date can have."""
    value = min(max(value, (date.min - _EPOCH.date()).days + 1), (date.max - _EPOCH.date()).days - 1)
    if with_time:
        return (_EPOCH + timedelta(seconds=round(value * 86400))).isoformat(" ")
    return (_EPOCH + round(value) * _DAY).date().isoformat()
