"""A formula as a straight list of arithmetic steps, in which equal subexpressions are one step."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import genofuzz as gf

Step = tuple[str, int, int]
"""An operation and its operands, which are earlier steps. A unary operation names its operand twice.

The leaves are ("x", j, j) for input j, ("z", j, j) for input j standardised, and ("number", k, k) for constant k.
"""

Range = tuple[float, float]
LEAVES = ("x", "z", "number")
TINY = 1e-12
"""`pdiv` takes a divisor of at most this size for zero, since scaling an input and back leaves some rounding."""

OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "pdiv": lambda a, b: np.where(np.abs(b) > TINY, np.divide(a, b), 1.0),
    "pow": np.power,
    "min": np.fmin,
    "max": np.fmax,
    "neg": operator.neg,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}
BINARY = frozenset(list(OPERATIONS)[:8])


@dataclass
class Program:
    steps: list[Step] = field(default_factory=list)
    constants: list[float] = field(default_factory=list)
    tunable: dict[int, Range] = field(default_factory=dict)
    """The steps of the constants that may be tuned, with their ranges."""
    holes: list[int] = field(default_factory=list)
    """Those of them that are typed leaves, in the sentence's order."""
    terms: list[int] = field(default_factory=list)
    """The steps whose weighted sum, with an intercept, is the model."""
    known: dict[Step | float | str, int] = field(default_factory=dict)

    def add(self, op: str, a: int, b: int | None = None) -> int:
        """The step for this operation, which is new unless an equal one exists."""
        step = (op, a, a if b is None else b)
        index = self.known.setdefault(step, len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        return index

    def number(self, value: float, tunable: Range | None = None) -> int:
        if not tunable and value in self.known:
            return self.known[value]
        index = self.add("number", len(self.constants))
        self.constants.append(value)
        if tunable:
            self.tunable[index] = tunable
        else:
            self.known[value] = index
        return index

    def mark(self) -> int:
        """The step for a weight `?`: a 1 of its own, since the real weights are applied to whole terms."""
        if "?" not in self.known:
            self.known["?"] = self.add("number", len(self.constants))
            self.constants.append(1.0)
        return self.known["?"]

    def power(self, base: int, exponent: int) -> int:
        """A small whole power becomes products, which are far quicker than `pow`."""
        op, k, _ = self.steps[exponent]
        if op != "number" or exponent in self.tunable or self.constants[k] not in range(1, 17):
            return self.add("pow", base, exponent)
        result = base
        for bit in f"{int(self.constants[k]):b}"[1:]:
            result = self.add("*", result, result)
            if bit == "1":
                result = self.add("*", result, base)
        return result

    def part(self, terms: Sequence[int], constants: Sequence[float]) -> Program:
        """The program for some of the terms, with these constants and without the steps that it no longer needs."""
        needed = set(terms)
        for index, (op, a, b) in reversed(list(enumerate(self.steps))):
            if index in needed and op not in LEAVES:
                needed.update((a, b))
        part, moved = Program(), dict[int, int]()
        for index in sorted(needed):
            op, a, b = self.steps[index]
            if op == "number":
                moved[index] = part.number(constants[a], self.tunable.get(index))
            else:
                moved[index] = part.add(op, a) if op in LEAVES else part.add(op, moved[a], moved[b])
        part.terms = [moved[term] for term in terms]
        return part

    @np.errstate(all="ignore")
    def evaluate(self, columns: Mapping[int, Any] | gf.Array, constants: Sequence[float] | None = None) -> list[Any]:
        """Each term's values, given the inputs' columns. The program must not read standardised inputs."""
        # NumPy's numbers give infinity where Python's would raise.
        numbers = np.array(self.constants if constants is None else constants, dtype=np.float64)
        values: list[Any] = []
        for op, a, b in self.steps:
            if op in BINARY:
                values.append(OPERATIONS[op](values[a], values[b]))
            else:
                values.append(numbers[a] if op == "number" else columns[a] if op == "x" else OPERATIONS[op](values[a]))
        return [values[term] for term in self.terms]
