# mypy: ignore-errors
"""Copied into exported Python, each only if it is called. A helper calls only those above it.

The functions of `math` raise where C's return infinity or NaN, and a model may discard such a value.
"""

import math

INPUTS = []


def _cells(row):
    cells = [row[name] for name in INPUTS] if hasattr(row, "keys") else list(row)
    if len(cells) != len(INPUTS):
        raise ValueError(f"Expected {len(INPUTS)} values, one for each of INPUTS, but got {len(cells)}.")
    return cells


def _is_missing(value):
    return str(value).strip() in ("", "nan", "NaT", "<NA>") or value is None


def _scaled(value, center, scale, fill):
    return fill if _is_missing(value) else (float(value) - center) / scale


def _days(value):
    from datetime import datetime, timedelta

    if _is_missing(value):
        return None
    moment = datetime.fromisoformat(str(value) if len(str(value)) > 7 else f"{value}-01")
    return (moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta()) - datetime(1970, 1, 1)) / timedelta(1)


def _gist(text):
    from re import sub
    from unicodedata import normalize

    return sub(r"\.0*$", "", " ".join(normalize("NFKC", text).replace("_", " ").casefold().split()))


def _level(value, levels, level, fill):
    if _is_missing(value):
        return fill
    text = str(value).removesuffix(".0") if isinstance(value, float) else " ".join(str(value).split())
    if text not in levels:
        text = {"0": "false", "1": "true", **{_gist(name): name for name in levels}}.get(_gist(text))
    return float(text == level) if text in levels else fill


def divide(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


def exp(a):
    return math.inf if a > 709.782712893384 else math.exp(a)


def log(a):
    return math.log(a) if a > 0 else -math.inf if a == 0 else math.nan


def sqrt(a):
    return math.sqrt(a) if a >= 0 else math.nan


def sin(a):
    return math.sin(a) if math.isfinite(a) else math.nan


def cos(a):
    return math.cos(a) if math.isfinite(a) else math.nan


def tanh(a):
    return math.tanh(a)


def fabs(a):
    return abs(a)


def fmin(a, b):
    return a if a < b or b != b else b


def fmax(a, b):
    return a if a > b or b != b else b


def pow(a, b):
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        return math.nan if a < 0 and b % 1 else -math.inf if a < 0 and b % 2 else math.inf


def choose(c, a, b):
    return a if c > 0 else b
