"""Rules as sentences, in the data's own names and units."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import genofuzz as gf
from genofuzz_fuzzy.words import WORDS
from genofuzz_tsk.antecedents import Condition
from genofuzz_tsk.system import System

FAR_FROM_ZERO = 100
"""An input whose mean is this many standard deviations from zero is printed less a round number."""
NEGLIGIBLE, LEAST_NOISE = 0.01, 0.01
"""A term is not printed if it changes by less than this share of the noise over its input's whole range.
Noise counts as at least this share of the target's spread, which is as finely as the intercept is printed."""
UNITS = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86400}


@dataclass(frozen=True)
class FuzzySet:
    """exp(−½((value − center) / width)²), in the input's own units."""

    input: str
    center: float
    width: float
    text: str


@dataclass(frozen=True, repr=False)
class Rule:
    conditions: tuple[FuzzySet, ...]
    intercept: float
    slopes: Mapping[str, float]
    share: float
    """The share of the training rows that it covers."""
    conclusion: str

    def __str__(self) -> str:
        premise = " AND ".join(condition.text for condition in self.conditions) or "anything"
        share = f"{self.share:.0%}" if self.share >= 0.005 else "under 1%"
        return f"IF {premise} THEN {self.conclusion}  [{share} of rows]"

    __repr__ = __str__


def rules(
    system: System,
    encoding: gf.Encoding,
    cover: Sequence[float],
    marks: Mapping[int, Sequence[float]],
    places: Sequence[Sequence[float]],
    noise: float,
) -> list[Rule]:
    target, used, opposites = encoding.target, [encoding.features[j] for j in system.terms], _opposites(encoding)
    listed = []
    for premise, (*scaled, offset), share, acts_at in zip(
        system.antecedents.premises(), system.lines.T.tolist(), cover, places, strict=True
    ):
        sets = tuple(
            _set(encoding.features[c.input], c, _word(place, marks[c.input]), opposites)
            for c, place in zip(premise, acts_at, strict=True)
        )
        slopes = {feature: slope * target.scale / feature.scale for feature, slope in zip(used, scaled, strict=True)}
        at_center = target.decode(offset)
        intercept = at_center - sum(slope * feature.center for feature, slope in slopes.items())
        named = {feature.name: slope for feature, slope in slopes.items()}
        line = _simplified(at_center, slopes, opposites, NEGLIGIBLE * max(noise, LEAST_NOISE) * target.scale)
        listed.append(Rule(sets, intercept, named, share, _conclusion(target, *line)))
    return listed


def _opposites(encoding: gf.Encoding) -> dict[gf.Feature, gf.Feature]:
    """For each column that always holds one of two categories, the first's indicator and the second's."""
    columns = ([encoding.features[j] for j in positions] for positions in encoding.inputs.values())
    return {
        pair[0]: pair[1] for pair in columns if len(pair) == 2 and all(f.level is not None and f.fill for f in pair)
    }


def _word(place: float, marks: Sequence[float]) -> str:
    return min(zip(WORDS, marks, strict=True), key=lambda pair: abs(pair[1] - place))[0]


def _set(feature: gf.Feature, condition: Condition, word: str, opposites: Mapping[gf.Feature, gf.Feature]) -> FuzzySet:
    center, width = feature.decode(condition.center), condition.width * feature.scale
    if feature.kind in ("category", "missing"):
        # On an indicator, all that matters is how much less the set holds the other value.
        lean = (condition.center - 0.5) / condition.width**2
        other = next((b if a == feature else a for a, b in opposites.items() if feature in (a, b)), None)
        holds = _indicator(other, True) if other and lean <= 0 else _indicator(feature, lean > 0)
        text = f"{holds} (else {math.exp(-abs(lean)):.0%} true)"
    elif feature.kind == "date":
        unit = _unit(width)
        text = f"{feature.name} is {word} (about {feature.format(center)} ± {_short(width * UNITS[unit], 3)} {unit})"
    else:
        about = replace(feature, scale=min(feature.scale, width)).format(center)  # A narrow set needs more digits.
        text = f"{feature.name} is {word} (about {about} ± {_short(width, 3)})"
    return FuzzySet(feature.name, center, width, text)


def _simplified(
    at_center: float, slopes: Mapping[gf.Feature, float], opposites: Mapping[gf.Feature, gf.Feature], least: float
) -> tuple[float, dict[gf.Feature, float]]:
    """The same line with one term for a column of two categories, and none that changes it by less than `least`."""
    slopes = dict(slopes)
    for first, second in opposites.items():
        if first in slopes and second in slopes:
            at_center += slopes[first]
            slopes[second] -= slopes.pop(first)
    return at_center, {f: slope for f, slope in slopes.items() if abs(slope) * (f.high - f.low) >= least}


def _conclusion(target: gf.Feature, at_center: float, slopes: Mapping[gf.Feature, float]) -> str:
    """The intercept makes up for the rounding of the slopes and of the origins."""
    terms = ""
    for feature, slope in slopes.items():
        name, origin, per_unit = _regressor(feature)
        size = _short(abs(slope) / per_unit, 4)
        at_center -= math.copysign(float(size), slope) * per_unit * (feature.center - origin)
        terms += f" {'-' if slope < 0 else '+'} {size}·{name}"
    return f"{target.name} = {target.format(at_center)}{terms}"


def _regressor(feature: gf.Feature) -> tuple[str, float, int]:
    """What a slope multiplies: its text, the input's value where it is zero, and its size for one unit of the input."""
    if feature.kind in ("category", "missing"):
        return f"[{_indicator(feature, True)}]", 0.0, 1
    if feature.kind == "date":
        unit = _unit(feature.high - feature.low)
        origin = round(feature.center * UNITS[unit]) / UNITS[unit]
        return f"({unit} from {feature.format(origin)} to {feature.name})", origin, UNITS[unit]
    if abs(feature.center) < FAR_FROM_ZERO * feature.scale:
        return feature.name, 0.0, 1
    origin = round(feature.center, -math.floor(math.log10(3 * feature.scale)))
    return f"({feature.name} {'+' if origin < 0 else '-'} {repr(abs(origin)).removesuffix('.0')})", origin, 1


def _unit(days: float) -> str:
    return next((unit for unit, in_a_day in UNITS.items() if days * in_a_day >= 2), "seconds")


def _indicator(feature: gf.Feature, holds: bool) -> str:
    return f"{feature.column} is {'' if holds else 'not '}{'missing' if feature.level is None else feature.level}"


def _short(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):.10g}"
