"""Fuzzy sets, implications and t-norms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import genofuzz as gf


@dataclass(frozen=True)
class FuzzySet:
    """1 from `low` to `high`, with Gaussian flanks of width `spread`. Without a spread it is sharp."""

    low: float = -math.inf
    high: float = math.inf
    spread: float = 0.0

    def distance(self, values: gf.Array) -> gf.Array:
        """How far each value lies from the set's core."""
        return np.asarray(np.maximum(np.maximum(self.low - values, values - self.high), 0.0))

    def membership(self, values: gf.Array) -> gf.Array:
        if not self.spread:
            return np.where(self.distance(values) == 0, 1.0, 0.0)
        return np.exp(-0.5 * (self.distance(values) / self.spread) ** 2)

    def cut(self, levels: gf.Array) -> tuple[gf.Array, gf.Array]:
        """For each level, the ends of the interval where membership is at least that."""
        reach = self.spread * np.sqrt(-2 * np.log(np.clip(levels, 1e-300, 1.0)))
        reach = np.where(levels > 0, reach, math.inf)
        return self.low - reach, self.high + reach


@dataclass(frozen=True)
class Implication:
    degree: Callable[[gf.Array, gf.Array], gf.Array]
    """The degree of "premise implies conclusion"."""
    needs: Callable[[gf.Array, float], gf.Array]
    """The least conclusion that reaches a given degree under each premise."""


IMPLICATIONS = {
    "lukasiewicz": Implication(lambda p, c: np.minimum(1.0, 1 - p + c), lambda p, degree: p - 1 + degree),
    # This one drops as soon as the conclusion falls short of the premise, so it is asked for a margin.
    "goedel": Implication(lambda p, c: np.where(p <= c, 1.0, c), lambda p, degree: np.minimum(p**0.9, degree)),
    "goguen": Implication(lambda p, c: np.divide(c, p, out=np.ones_like(c), where=p > c), lambda p, degree: p * degree),
}

CONJUNCTIONS: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": math.fsum,
    "min": lambda degrees: min(degrees, default=1.0),
    "product": math.prod,
    "lukasiewicz": lambda degrees: max(0.0, math.fsum(degrees) - len(degrees) + 1),
}
