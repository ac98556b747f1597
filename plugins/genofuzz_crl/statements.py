"""Knowledge as mathematics, in the scaled units that the learner sees."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

import genofuzz as gf
from genofuzz_crl.logic import FuzzySet
from genofuzz_crl.model import Link

Pins = tuple[tuple[int, float], ...]
"""Inputs that are held at given values."""


@dataclass(frozen=True, eq=False)
class Box:
    """An interval for each input."""

    low: gf.Array
    high: gf.Array

    @property
    def empty(self) -> bool:
        return bool(np.any(self.low > self.high))


@dataclass(frozen=True)
class Quantity:
    """What a conclusion speaks of: a derivative of the model, or a weighted sum of its values."""

    derivative: int = 0
    input: int = -1
    terms: tuple[tuple[float, Pins], ...] = ((1.0, ()),)

    @property
    def is_value(self) -> bool:
        return self == Quantity()

    @property
    def constant(self) -> float:
        """The quantity for a model that is 1 everywhere."""
        return 0.0 if self.derivative else sum(weight for weight, _ in self.terms)

    def step(self, domain: Box) -> float:
        """Of a derivative's finite differences."""
        return float(domain.high[self.input] - domain.low[self.input]) * (1e-6, 1e-4)[self.derivative - 1]

    def stencil(self, points: gf.Array, domain: Box) -> list[tuple[float, gf.Array]]:
        """Weights and moved copies of `points`: the weighted sum of the model there is the quantity."""
        if not self.derivative:
            return [(weight, moved(points, pins)) for weight, pins in self.terms]
        low, high = domain.low[self.input], domain.high[self.input]
        step = self.step(domain)
        centre = np.clip(points[:, self.input], low + step, high - step)
        weights = ({-1: -0.5, 1: 0.5}, {-1: 1.0, 0: -2.0, 1: 1.0})[self.derivative - 1]
        return [
            (weight / step**self.derivative, moved(points, ((self.input, centre + shift * step),)))
            for shift, weight in weights.items()
        ]


def moved(points: gf.Array, pins: tuple[tuple[int, float | gf.Array], ...]) -> gf.Array:
    points = points.copy()
    for input, value in pins:
        points[:, input] = value
    return points


@dataclass(frozen=True)
class Clause:
    """Wherever the inputs lie in the premise's sets, the quantity lies in the conclusion: eq. (6)."""

    premise: tuple[tuple[int, FuzzySet], ...]
    quantity: Quantity
    conclusion: FuzzySet

    @property
    def inputs(self) -> list[int]:
        """The inputs that the clause names."""
        named = {input for input, _ in self.premise} | {input for _, pins in self.quantity.terms for input, _ in pins}
        return sorted(named | {self.quantity.input} - {-1})

    @property
    def is_bound(self) -> bool:
        """Whether it holds the model's value, everywhere, between sharp limits."""
        return self.quantity.is_value and not self.premise and not self.conclusion.spread

    @property
    def sign(self) -> int:
        """+1 or -1 if it asks only for that sign of a derivative, and else 0."""
        signs = {(0.0, math.inf): 1, (-math.inf, 0.0): -1}
        return signs.get((self.conclusion.low, self.conclusion.high), 0) if self.quantity.derivative else 0

    @property
    def is_ordinal(self) -> bool:
        """Whether it only says which of two values is the greater, so that any rising link keeps it."""
        if self.quantity.derivative:
            return self.quantity.derivative == 1 and self.sign != 0
        ends = {self.conclusion.low, self.conclusion.high}
        return self.quantity.constant == 0 and not self.conclusion.spread and ends <= {0.0, -math.inf, math.inf}

    @property
    def needs_effect(self) -> bool:
        """Whether it can take more than a constant model to meet it."""
        if self.quantity.constant:
            return bool(self.inputs)
        return not self.conclusion.low <= 0 <= self.conclusion.high

    def survives(self, curving: int) -> bool:
        """Whether it can be met through a rising link that is convex (+1) or concave (-1)."""
        curves_alike = self.quantity.derivative == 2 and self.sign == curving and not self.conclusion.spread
        return self.quantity.is_value or self.is_ordinal or curves_alike

    def applies(self, points: gf.Array) -> gf.Array:
        """The premise's degree at each point."""
        return reduce(np.minimum, (s.membership(points[:, input]) for input, s in self.premise), np.ones(len(points)))

    def inside(self, points: gf.Array, domain: Box) -> gf.Array:
        """Where to read the quantity. A derivative may jump at a sharp premise's edge, so it is read just within."""
        j = self.quantity.input
        if not (sharp := [fuzzy for input, fuzzy in self.premise if input == j and not fuzzy.spread]):
            return points
        margin = 2 * self.quantity.step(domain)
        low, high = max(fuzzy.low for fuzzy in sharp) + margin, min(fuzzy.high for fuzzy in sharp) - margin
        return moved(points, ((j, np.clip(points[:, j], low, high)),)) if low < high else points

    def marks(self, input: int, domain: Box) -> list[float]:
        """The values of an input, strictly inside the domain, at which the clause starts, ends or compares."""
        marks = [end for j, fuzzy in self.premise if j == input for end in (fuzzy.low, fuzzy.high)]
        marks += [value for _, pins in self.quantity.terms for j, value in pins if j == input]
        return [mark for mark in marks if domain.low[input] + 1e-8 < mark < domain.high[input] - 1e-8]

    def region(self, domain: Box, level: float = 1.0) -> Box:
        """The part of the domain where the premise reaches `level`."""
        low, high = domain.low.copy(), domain.high.copy()
        for input, fuzzy in self.premise:
            ends = fuzzy.cut(np.array(level))
            low[input], high[input] = max(low[input], float(ends[0])), min(high[input], float(ends[1]))
        return Box(low, high)


@dataclass(frozen=True)
class Statement:
    """A line of knowledge. Its degree is that of its weakest clause."""

    text: str
    line: int
    offset: int
    clauses: tuple[Clause, ...]

    @property
    def sharp(self) -> bool:
        """Whether it is a guarantee."""
        return not any(clause.conclusion.spread for clause in self.clauses)


@dataclass(frozen=True, eq=False)
class Knowledge:
    source: gf.Source
    statements: tuple[Statement, ...]
    domain: Box
    indicators: frozenset[int]
    """The inputs that stand for a category or for an empty cell."""
    meanings: tuple[str, ...] = ()
    """What the words and widths that came from the data stand for."""

    @cached_property
    def clauses(self) -> list[Clause]:
        return [clause for statement in self.statements for clause in statement.clauses]

    @cached_property
    def guarantees(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.sharp]

    @cached_property
    def vague(self) -> list[Statement]:
        return [statement for statement in self.statements if not statement.sharp]

    @cached_property
    def may_bend(self) -> bool:
        return all(clause.survives(+1) for clause in self.clauses)

    @cached_property
    def may_cap(self) -> bool:
        return all(clause.survives(-1) for clause in self.clauses)

    @cached_property
    def limits(self) -> Link:
        """The guaranteed bounds that the link can keep by cutting the model off, with no harm to another statement."""
        bounds = [clause.conclusion for clause in self.clauses if clause.is_bound]
        low = max((bound.low for bound in bounds if self.may_bend), default=-math.inf)
        return Link(0.0, low, min((bound.high for bound in bounds if self.may_cap), default=math.inf))

    def ceiling(self, reached: float, headroom: float) -> float:
        """Where to cut a model off: at a guaranteed bound, or else above the rows and every value that is asked for."""
        if self.limits.high < math.inf or not self.may_cap:
            return self.limits.high
        asked = [clause.conclusion.low for clause in self.clauses if clause.quantity.is_value]
        return max([reached, *asked]) + headroom

    @cached_property
    def named(self) -> list[int]:
        return sorted({input for clause in self.clauses for input in self.subjects(clause)})

    def subjects(self, clause: Clause) -> tuple[int, ...]:
        """The clause's inputs, without the categories that it only rules out by naming another."""
        pins = [pin for _, own in clause.quantity.terms for pin in own]
        chosen = {j for j, fuzzy in clause.premise if fuzzy.low} | {j for j, value in pins if value}
        return tuple(j for j in clause.inputs if j in chosen or j not in self.indicators)

    def marks(self, input: int) -> set[float]:
        return {mark for clause in self.clauses for mark in clause.marks(input, self.domain)}

    def without(self, dropped: Collection[object]) -> Knowledge:
        return replace(self, statements=tuple(s for s in self.statements if s not in dropped))
