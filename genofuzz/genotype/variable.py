"""A node's variables: their ranges, and how they are drawn and mutated."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from random import Random
from typing import Any, Literal

from genofuzz.errors import GenofuzzError

Gene = float
"""What a node stores for a variable: its number, or its position in a list of options."""

FIRST_STEP = 0.1
"""A real's first step size, as a share of its range."""
REDRAW = 0.1
"""The share of a lone real's mutations that start afresh, so that a shrunken step cannot trap it."""


@dataclass(frozen=True)
class Variable:
    """A named value with a range. With `options`, `low` and `high` are positions in that list."""

    name: str
    type: Literal["integer", "real", "log", "choice"]
    low: float
    high: float
    options: tuple[Any, ...] = ()
    untouchable: bool = False

    @cached_property
    def continuous(self) -> bool:
        return self.type in ("real", "log")

    @cached_property
    def count(self) -> float:
        """How many values it can take."""
        return math.inf if self.continuous and self.low < self.high else int(self.high - self.low) + 1

    @cached_property
    def mutable(self) -> bool:
        return self.low < self.high and not self.untouchable

    def clip(self, value: float) -> float:
        """The nearest number in the range."""
        value = min(max(value, self.low), self.high)
        return float(value) if self.continuous else round(value)

    def value(self, gene: Gene) -> Any:
        return self.options[int(gene)] if self.options else gene

    def assignment(self, gene: Gene) -> str:
        """As it stands in a tree's text."""
        return f"{self.name}={json.dumps(self.value(gene), ensure_ascii=False) if self.options else gene}"

    def gene(self, value: Any) -> Gene:
        """What to store for a value, which must be of this variable's type and in its range."""
        if type(value) is float and self.type == "real" and self.low <= value <= self.high:
            return value + 0.0  # -0.0 becomes 0.0: equal values must make equal trees
        if self.options:
            if value in self.options:
                return self.options.index(value)
            raise GenofuzzError(f"{self.name} must be one of {', '.join(map(repr, self.options))}, not {value!r}.")
        if isinstance(value, float | int | Real) and self.low <= value <= self.high:  # type: ignore[operator]
            if self.continuous:
                return float(value) + 0.0
            if value % 1 == 0:
                return int(float(value))
        kind = "a number" if self.continuous else "a whole number"
        raise GenofuzzError(f"{self.name} must be {kind} from {self.low} to {self.high}, not {value!r}.")

    def draw(self, rng: Random) -> Gene:
        return self._at(rng.random()) if self.continuous else self.low + int(rng.random() * self.count)

    def mutate(self, gene: Gene, rng: Random) -> Gene:
        """Another whole number: a small step where nearness means something, or else any other."""
        if (self.type == "integer" or self.options) and rng.random() < 0.6:
            distance = int(max(1, self.count / 4) ** (rng.random() ** 2))
            step = distance if rng.random() < 0.5 else -distance
            return gene + step if self.low <= gene + step <= self.high else gene - step
        other = self.low + int(rng.random() * (self.count - 1))
        return other + (other >= gene)

    def adapt(self, gene: Gene, step: float, rng: Random, alone: bool) -> tuple[Gene, float]:
        """A real and its step size after one self-adapting move of an evolution strategy."""
        if alone and rng.random() < REDRAW:
            return self.draw(rng), FIRST_STEP
        step = min(max(step * math.exp(rng.gauss(0, 1.0 if alone else 0.4)), 1e-15), 0.5)
        return self._at(self._share(gene) + rng.gauss(0, step)), step

    def _share(self, gene: Gene) -> float:
        if self.type == "log":
            return (math.log(gene) - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
        return (gene / 2 - self.low / 2) / (self.high / 2 - self.low / 2)  # halved, so that no range overflows

    def _at(self, share: float) -> Gene:
        if not 0 < share < 1:
            return self.low if share <= 0 else self.high
        if self.type == "log":
            gene = math.exp((1 - share) * math.log(self.low) + share * math.log(self.high))
        else:
            gene = (1 - share) * self.low + share * self.high
        return gene if self.low <= gene <= self.high else self.clip(gene)
