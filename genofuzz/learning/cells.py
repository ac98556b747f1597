"""What the text of one cell means: nothing, a number, a date or a category."""

import math
import re
import unicodedata
from datetime import UTC, date, datetime, timedelta

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_NO_NUMBER = {"", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "<na>", "?", ".", "-", "--", "–", "—"}
_NUMBER = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.I)
CURRENCIES = "$€£¥"
_TIDY = str.maketrans("−－．\xa0\u202f\u2009", "--.   ", CURRENCIES)
_SWAP_MARKS = str.maketrans(".,", ",.")
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?")
LOCAL_DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d{4}[-/]\d\d|(\d\d?[- ])?[a-z]{3,9}\.?[- ]\d\d?,? \d{4}"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]\d{4})"
    r"(,?[T ]\d\d?:\d\d.*)?",
    re.I,
)
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def fold(text: str) -> str:
    """A name without the letter case and spacing that people vary."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())


def gist(level: str) -> str:
    """What the spellings of one category have in common."""
    return re.sub(r"\.0*$", "", fold(level))


def name(cell: object) -> str:
    """A cell as one line of text."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if type(cell).__name__ in ("NoneType", "NAType", "NaTType"):
        return ""
    return unicodedata.normalize("NFC", " ".join(str(cell).split()))


def label(cell: object) -> str:
    """A cell as a category's name. Only an empty cell has none, since `NA` and `None` can be real names."""
    text = name(cell)
    return text.lower() if text.lower() in ("true", "false") else text


def printable(text: str) -> str:
    """The text with the characters that would steer a terminal written as escapes. Line breaks stay."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def is_value(cell: object) -> bool:
    """Whether this is a number or a date, in any notation."""
    if isinstance(cell, str) and cell.replace(".", "", 1).removeprefix("-").isdecimal():
        return True
    text = name(cell)
    return number(text) is not None or comma_number(text) is not None or bool(LOCAL_DATE.fullmatch(text))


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


def comma_number(text: str) -> float | None:
    """The number in `1.234,5`, or None."""
    return number(text.translate(_SWAP_MARKS))


def days(text: str) -> float | None:
    """Days since 1970 for an ISO date or month, or None."""
    if not _ISO_DATE.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text if len(text) > 7 else f"{text}-01")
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
