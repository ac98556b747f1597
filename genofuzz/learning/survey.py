"""Looking at the training rows to decide which features each column becomes."""

import re
import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.learning import cells
from genofuzz.learning.columns import Array, Column, Indices, Table
from genofuzz.learning.encoding import Encoding, Feature

MAX_LEVELS = 100
"""A column's commonest categories get an indicator each; the others share the row of zeros."""

_NAMES_A_KEY = {"id", "uid", "uuid", "serial"}
_NAMES_A_COUNTER = {"", "index", "idx", "row", "rownames", "no", "nr", "num", "number", "sample", "record", "case"}
_WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]* ?((?:[^\W\d_]|°)\S{0,11})")
_TIME = re.compile(r"\d+:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?", re.I)


def survey(table: Table, target: Feature, weight: Array, keep: Collection[str], weight_unit: float) -> Encoding:
    """The encoding for these training rows. Columns in `keep` are never taken for identifiers or free text."""
    features: list[Feature] = []
    left_out: dict[str, str] = {}
    for name, column in table.columns.items():
        found = (_categories if column.content == "text" else _quantity)(column, weight, name in keep)
        if isinstance(found, str):
            left_out[name] = found
        else:
            features += found
    if not features:
        features = [_first_constant(table, left_out)]
        del left_out[features[0].column]
    return Encoding(tuple(features), target, tuple(table.columns), table.named, left_out, weight_unit)


def target_feature(name: str, y: Array, weight: Array) -> Feature:
    """The target's scaling, from the values within about five standard deviations of a normal bulk."""
    low, middle, high = np.quantile(y, [0.1, 0.5, 0.9], weights=weight, method="inverted_cdf")
    if 0 < weight[rest := y != middle].sum() < weight.sum() / 2:
        # Where most rows share one value, such as zero, the others tell the spread.
        low, high = np.quantile(y[rest], [0.1, 0.9], weights=weight[rest], method="inverted_cdf")
        low, high = min(low, middle), max(high, middle)
    reach = 1.5 * (1 + 1e-9) * (high - low) if high > low else np.inf
    bulk = (y >= low - reach) & (y <= high + reach)
    return replace(_scaled(name, "number", y[bulk], weight[bulk]), low=float(y.min()), high=float(y.max()))


def _quantity(column: Column, weight: Array, keep: bool) -> list[Feature] | str:
    kind: Literal["number", "date"] = "date" if column.content == "date" else "number"
    values = column.days() if kind == "date" else column.numbers()
    gaps = []
    if (empty := np.isnan(values)).any():
        values, weight, gaps = values[~empty], weight[~empty], [_missing(column.name)]
    if not len(values):
        return "empty"
    feature = _scaled(column.name, kind, values, weight)
    if _is_constant(feature.low, feature.high) and not gaps:
        return "constant" if abs(feature.low) < 1e15 else "constant in the 15 digits that a number keeps"
    if not keep and kind == "number" and _is_identifier(column.name, values):
        return "an identifier"
    if kind == "number":
        _tell_far_value(column, values, np.flatnonzero(~empty))
    return [feature, *gaps]


def _tell_far_value(column: Column, values: Array, positions: Indices) -> None:
    """A code for a missing value, such as -9999, squeezes all the real values into one point."""
    distinct = np.unique(values)
    if len(distinct) < 10:
        return
    for end, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        if end != 0 and np.abs(rest - end).min() / 20 > np.ptp(rest):
            message = (
                f"{end:g} is far from the other values, which run from {rest[0]:g} to {rest[-1]:g}. "
                "If it stands for a missing value, empty the cells that hold it."
            )
            place = column.error(int(positions[np.argmax(values == end)]), message)
            warnings.warn(str(place), GenofuzzWarning, stacklevel=2)


def _categories(column: Column, weight: Array, keep: bool) -> list[Feature] | str:
    texts, codes = column.labels
    shares = {
        text: share for text, share in zip(texts, np.bincount(codes, weight / weight.sum()), strict=False) if share
    }
    gaps = [_missing(column.name)] if shares.pop("", 0) else []
    filled = sum(shares.values())
    commonest = sum(sorted(shares.values())[-MAX_LEVELS:])
    rarely_repeats = len(shares) > max(2, round(filled * weight.sum()) / 2) or commonest < filled / 4
    quantity = None if column.categorical else _quantity_as_text(list(shares)[:1000])
    if rarely_repeats and not keep and not column.categorical:
        return quantity or "free text or an identifier"
    if quantity:
        message = f"Column '{column.name}' is read as categories, since it holds {quantity}."
        warnings.warn(message, GenofuzzWarning, stacklevel=2)
    if not column.categorical and len(numbers := [text for text in shares if cells.number(text) is not None]) > 1:
        word = next(text for text in _commonest(shares) if text not in numbers)
        message = f"Column '{column.name}' is mostly words such as '{word}', so its numbers are read as categories too."
        warnings.warn(message, GenofuzzWarning, stacklevel=2)
    shares = _merge_spellings(column.name, shares)
    if len(shares) + len(gaps) < 2:
        return "constant" if shares else "empty"
    levels = _commonest(shares)[:MAX_LEVELS]
    if rare := len(shares) - len(levels):
        message = f"Column '{column.name}' has {len(shares):,} categories. The {rare:,} rarest are read as one."
        warnings.warn(message, GenofuzzWarning, stacklevel=2)
    # An unseen category is an average of the seen ones, unless the model has learned what a row of zeros means.
    zeros_seen = bool(gaps) or len(levels) < len(shares)
    return [
        Feature(
            f"{column.name}={level}", column.name, "category", level, fill=0 if zeros_seen else float(shares[level])
        )
        for level in sorted(levels)
    ] + gaps


def _quantity_as_text(texts: list[str]) -> str | None:
    """What most of these texts are and how to make numbers of them, if they are times or have one unit."""
    texts = [text for text in texts if not cells.is_blank(text)]
    most = max(1, 0.75 * len(texts))
    if len(times := list(filter(_TIME.fullmatch, texts))) > most:
        return f"times such as '{times[0]}'; to use them as numbers, write them as hours or minutes"
    matches = list(filter(None, map(_WITH_UNIT.fullmatch, texts)))
    for unit, count in Counter(match[1] for match in matches).most_common(1):
        if count > most:
            return f"numbers with the unit '{unit}'; to use them as numbers, move the unit to the header"
    return None


def _merge_spellings(name: str, shares: dict[str, float]) -> dict[str, float]:
    """Each category under its commonest spelling. Short names stay apart, since `Aa` and `aa` can be two genotypes."""
    merged: dict[str, float] = {}
    usual: dict[str, str] = {}
    for level in _commonest(shares):
        spelling = usual.setdefault(cells.gist(level), level) if len(level) > 2 else level
        merged[spelling] = merged.get(spelling, 0) + shares[level]
    if others := [level for level in shares if level not in merged]:
        more = f", and {len(others) - 1} more likewise" if len(others) > 1 else ""
        message = f"In column '{name}', '{others[0]}' is read as '{usual[cells.gist(others[0])]}'{more}."
        warnings.warn(message, GenofuzzWarning, stacklevel=2)
    return merged


def _commonest(shares: dict[str, float]) -> list[str]:
    return sorted(shares, key=lambda level: (-round(shares[level], 12), level))


def _missing(name: str) -> Feature:
    return Feature(f"{name}=missing", name, "missing")


def _scaled(name: str, kind: Literal["number", "date"], values: Array, weight: Array) -> Feature:
    low, high = float(values.min()), float(values.max())
    if _is_constant(low, high):
        return Feature(name, name, kind, center=low, scale=abs(low) or 1.0, low=low, high=high)
    # Moments of the values mapped to [0, 1] neither overflow nor underflow.
    unit = (values - low) / (high - low)
    mean = np.average(unit, weights=weight)
    spread = np.sqrt(np.average((unit - mean) ** 2, weights=weight))
    center, scale = float(low + mean * (high - low)), float(spread * (high - low))
    return Feature(name, name, kind, center=center, scale=scale, low=low, high=high)


def _is_constant(low: float, high: float) -> bool:
    """Whether the values differ by no more than rounding."""
    return high - low <= 1e-15 * max(abs(low), abs(high))


def _is_identifier(name: str, values: Array) -> bool:
    """Whole numbers can be measurements, so the name must say so too."""
    words = cells.fold(re.sub(r"(?<=[a-z])(?=[A-Z])|\W|^Unnamed: \d+$", " ", name)).split() or [""]
    is_key = words[0] in _NAMES_A_KEY or words[-1] in _NAMES_A_KEY
    counts_rows = words[-1] in _NAMES_A_COUNTER and np.ptp(values) < 2 * len(values)
    return bool((is_key or counts_rows) and np.all(values % 1 == 0) and len(np.unique(values)) > 0.9 * len(values))


def _first_constant(table: Table, left_out: dict[str, str]) -> Feature:
    """With no input that varies the right model is a constant, and a learner still needs one column."""
    for name, column in table.columns.items():
        if left_out[name].startswith("constant") and column.content == "number":
            return _scaled(name, "number", column.numbers()[:1], np.ones(1))
    reasons = "; ".join(f"'{name}' is {reason}" for name, reason in left_out.items()) or "it has none but the target"
    raise GenofuzzError(f"The table has no column that can serve as an input: {reasons}.")
