"""A model as sentences, and as assignments for exported code."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import genofuzz as gf
from genofuzz_crl.model import SplineModel
from genofuzz_crl.splines import Axis


@dataclass(frozen=True)
class Rule:
    conditions: tuple[str, ...]
    """Empty for the first rule, which always fires."""
    effect: str

    def __str__(self) -> str:
        return f"if {' and '.join(self.conditions)} then {self.effect}" if self.conditions else self.effect


def rules_of(model: SplineModel, encoding: gf.Encoding) -> list[Rule]:
    target, bend = encoding.target, model.link.bend
    rules = [Rule((), f"{target.name} starts from {target.format(target.decode(model.start))}")]
    for grid, coefficients in zip(model.grids, model.coefficients, strict=True):
        premises = itertools.product(*(_sets(axis, encoding.features[axis.input]) for axis in grid))
        for conditions, c in zip(premises, coefficients.tolist(), strict=True):
            amount = f"{float(f'{abs(c) * target.scale:.3g}'):.12g}"
            added = f"add {amount} to {target.name}" if c >= 0 else f"take {amount} from {target.name}"
            rules.append(
                Rule(conditions, f"multiply {target.name} by {math.exp(min(bend * c, 700)):.3g}" if bend else added)
            )
    return rules


def link_notes(model: SplineModel, target: gf.Feature) -> list[str]:
    link, notes = model.link, ["Each rule acts to the degree that it fires."] * bool(model.grids)
    if link.bend and model.grids:
        notes.append(
            f"The factors apply to how far {target.name} is above {target.format(target.decode(-1 / link.bend))}."
        )
    for limit, side in ((link.low, "below"), (link.high, "above")):
        if math.isfinite(limit):
            notes.append(f"The result is never let {side} {target.format(target.decode(limit))}.")
    return notes


def _sets(axis: Axis, feature: gf.Feature) -> list[str]:
    centres = axis.centres().tolist()
    if feature.kind in ("category", "missing"):
        return [f"{feature.column} is {'' if c > 0.5 else 'not '}{feature.level or 'missing'}" for c in centres]
    return [f"{feature.name} is about {feature.format(feature.decode(centre))}" for centre in centres]


def steps_of(model: SplineModel) -> list[tuple[str, str]]:
    steps: list[tuple[str, str]] = []
    sets = {axis: _recursion(axis, f"a{a}", steps) for a, axis in enumerate(sorted({*itertools.chain(*model.grids)}))}
    total = f"({model.constant!r})"
    for g, (grid, coefficients) in enumerate(zip(model.grids, model.coefficients, strict=True)):
        firing = map("*".join, itertools.product(*(sets[axis] for axis in grid)))
        terms = [f"({c!r})*{strength}" for c, strength in zip(coefficients.tolist(), firing, strict=True)]
        for start in range(0, len(terms), 4):
            steps.append((f"sum{g}_{start // 4}", " + ".join([total, *terms[start : start + 4]])))
            total = steps[-1][0]
    link = model.link
    if link.bend:  # exp(z) - 1 = 2 t / (1 - t) with t = tanh(z / 2), which keeps its digits for a small z.
        steps += [("z", f"fmin({link.bend!r}*{total}, 200.0)"), ("t", "tanh(fmin(z, 1.0)/2.0)")]
        total = f"choose(z - 1.0, exp(z) - 1.0, 2.0*t/(1.0 - t))/{link.bend!r}"
    for function, limit in (("fmax", link.low), ("fmin", link.high)):
        total = f"{function}({total}, {limit!r})" if math.isfinite(limit) else total
    return [*steps, ("scaled", total)]


def _recursion(axis: Axis, x: str, steps: list[tuple[str, str]]) -> list[str]:
    """Add the Cox-de Boor recursion to `steps`, from the triangles up, and return the names of the sets' degrees."""
    t = axis.knots
    steps.append((x, f"fmin(fmax(x[{axis.input}], {axis.low!r}), {axis.high!r})"))
    names: dict[int, str] = {}
    for order in range(2, axis.order + 1):
        lower, names = names, {}
        for j in range(axis.order - order, axis.size):
            flanks = {
                i: f"({x} - ({edge!r}))/({width!r})"
                for i, edge, width in (
                    (j, t[j], t[j + order - 1] - t[j]),
                    (j + 1, t[j + order], t[j + 1] - t[j + order]),
                )
                if width and (order == 2 or i in lower)
            }
            if order == 2:
                rising, falling = (flanks.get(i, "1.0") for i in (j, j + 1))
                degree = f"fmax(fmin({rising}, {falling}), 0.0)"
            else:
                degree = " + ".join(f"{flank}*{lower[i]}" for i, flank in flanks.items())
            names[j] = f"{x}_{order}_{j}"
            steps.append((names[j], degree))
    return list(names.values())
