"""Rules as sentences, in the data's own names and units."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import genofuzz as gf
from genofuzz_fuzzy.words import WORDS
from genofuzz_tsk.antecedents import Condition
from genofuzz_tsk.system import System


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
    system: System, encoding: gf.Encoding, cover: Sequence[float], marks: Mapping[int, Sequence[float]]
) -> list[Rule]:
    target, used = encoding.target, [encoding.features[j] for j in system.terms]
    listed = []
    for premise, (*scaled, offset), share in zip(
        system.antecedents.premises(), system.lines.T.tolist(), cover, strict=True
    ):
        sets = tuple(_set(encoding.features[c.input], c, marks[c.input]) for c in premise)
        slopes = {feature: slope * target.scale / feature.scale for feature, slope in zip(used, scaled, strict=True)}
        at_center = target.decode(offset)
        intercept = at_center - sum(slope * feature.center for feature, slope in slopes.items())
        named = {feature.name: slope for feature, slope in slopes.items()}
        listed.append(Rule(sets, intercept, named, share, _conclusion(target, at_center, slopes)))
    return listed


def _set(feature: gf.Feature, condition: Condition, marks: Sequence[float]) -> FuzzySet:
    _, center, width = condition
    if feature.kind in ("category", "missing"):
        # On an indicator, all that matters is how much less the set holds the other value.
        lean = (center - 0.5) / width**2
        text = f"{_indicator(feature, lean > 0)} (else {math.exp(-abs(lean)):.0%} true)"
    else:
        word = min(zip(WORDS, marks, strict=True), key=lambda pair: abs(pair[1] - center))[0]
        spread = _short(width * feature.scale, 3) + " days" * (feature.kind == "date")
        text = f"{feature.name} is {word} (about {feature.format(feature.decode(center))} ± {spread})"
    return FuzzySet(feature.name, feature.decode(center), width * feature.scale, text)


def _conclusion(target: gf.Feature, at_center: float, slopes: Mapping[gf.Feature, float]) -> str:
    """The intercept makes up for the rounding of the slopes, which would matter for an input such as a year."""
    terms = ""
    for feature, slope in slopes.items():
        size, name = _short(abs(slope), 4), feature.name
        if feature.kind == "date":
            name = f"(days from {feature.format(feature.center)} to {name})"
        else:
            at_center -= math.copysign(float(size), slope) * feature.center
        if feature.kind in ("category", "missing"):
            name = f"[{_indicator(feature, True)}]"
        terms += f" {'-' if slope < 0 else '+'} {size}·{name}"
    return f"{target.name} = {target.format(at_center)}{terms}"


def _indicator(feature: gf.Feature, holds: bool) -> str:
    return f"{feature.column} is {'' if holds else 'not '}{'missing' if feature.level is None else feature.level}"


def _short(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):.10g}"
