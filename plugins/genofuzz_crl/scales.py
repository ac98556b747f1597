"""Where an input's knots go, and which shapes on them are likely before any target is seen."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Iterable

import numpy as np

import genofuzz as gf
from genofuzz_crl.splines import Axis

_STEPS = 480
"""Positions are multiples of 1/480, so that knots on different axes of one input coincide or stay apart."""


class Scale:
    """One input. A position runs from 0 to 1 over its domain, half by rank among the rows and half by distance."""

    def __init__(
        self, input: int, values: gf.Array, weight: gf.Array, low: float, high: float, marks: Iterable[float]
    ) -> None:
        self.input, self.values, self.weight = input, values, weight / weight.sum()
        self.low, self.high, self.marks = float(low), float(high if high > low + 1e-6 else low + 1), sorted(marks)
        self.distinct, which = np.unique(values, return_inverse=True)
        mass = np.bincount(which, self.weight)
        ranks = np.linspace(0, 1, min(max(len(values) // 8, 4), 128))
        inner = np.interp(ranks[1:-1], np.cumsum(mass) - mass / 2, self.distinct)
        self._at = np.r_[self.low, np.clip(inner, self.low, self.high), self.high]
        self._positions = (ranks + self._share(self._at)) / 2
        self.tail = next((float(w) for w in range(6) if self.weight @ self._warped(values, w) > 0.4), 6.0)
        """The warp that would bring the rows to the middle of the domain."""

    def position(self, x: gf.Array) -> gf.Array:
        return np.asarray(np.interp(x, self._at, self._positions))

    def axis(self, order: int, spans: int, positions: Iterable[float]) -> Axis:
        """Knots at the knowledge's thresholds, at `positions`, and at `spans` even steps."""
        if len(self.distinct) <= 2 and not self.marks:
            return Axis.over(self.input, order, self.low, (), self.high)
        each_value = len(self.distinct) <= spans + 1
        steps = np.rint(np.r_[[*positions], [] if each_value else np.arange(1, spans) / spans] * _STEPS) / _STEPS
        wanted = [*np.interp(steps, self._positions, self._at), *(self.distinct if each_value else ())]
        knots = [self.low, self.high]
        for candidates, gap in ((self.marks, 1e-6), (wanted, 1e-4)):
            for knot in candidates:
                after = min(max(bisect(knots, knot), 1), len(knots) - 1)
                if min(knot - knots[after - 1], knots[after] - knot) > gap * min(self.high - self.low, 4.0):
                    insort(knots, float(knot))
        return Axis.over(self.input, order, self.low, knots[1:-1], self.high)

    def shapes(self, axis: Axis) -> tuple[gf.Array, gf.Array, gf.Array]:
        """The sets' degrees at the rows, each set's share of the rows, and sets × rough shapes.

        With standard normal weights on the shapes, the prior is the penalty ∫h′² at order 2 and ∫h″² above.
        """
        degrees = axis.memberships(self.values)
        mass = degrees @ self.weight
        at = self.position(axis.centres())
        line, held = np.array([np.ones(axis.size), at]), mass + 0.1 / axis.size
        unline = np.eye(axis.size) - line.T @ np.linalg.solve(line * held @ line.T, line * held)
        distance = np.abs(at[:, None] - at)
        kernel = -7.5 * distance if axis.order == 2 else 35 * distance**3  # Each has a mean variance of 1.
        variances, shapes = np.linalg.eigh(unline @ kernel @ unline.T)
        rough = shapes[:, 2:] * np.sqrt(np.abs(variances[2:]))
        return degrees, mass, rough - mass @ rough

    def trend(self, axis: Axis, mass: gf.Array, warp: float, skew: float) -> gf.Array:
        """The coefficients of the simplest effect, standardised: a line, or with a warp a logarithm."""
        trend = self._warped(axis.centres(), warp + skew * self.tail)
        trend -= mass @ trend
        return np.asarray(trend / max(float(mass @ trend**2), 0.01) ** 0.5)

    def _share(self, x: gf.Array) -> gf.Array:
        return np.clip((x - self.low) / (self.high - self.low), 0.0, 1.0)

    def _warped(self, x: gf.Array, warp: float) -> gf.Array:
        return np.log1p(np.expm1(warp) * self._share(x)) / warp if warp > 1e-6 else self._share(x)
