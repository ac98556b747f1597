"""Training rows laid out for the kernels, and what a program achieves on them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random

import numpy as np

import genofuzz as gf
from genofuzz_symbolic import kernels
from genofuzz_symbolic.program import Program

PROBES = 256
FLOOR = 1e-16
"""A scaled squared error this small is only rounding, so the smaller formula wins."""


class Machine:
    """A program as the kernels take it. Tuning changes `numbers`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.code = np.array([(kernels.OPCODES[op], a, b) for op, a, b in program.steps], dtype=np.int64)
        self.numbers = np.zeros(len(self.code))
        self.numbers[self.code[:, 0] == kernels.NUMBER] = program.constants
        self.terms = np.array(program.terms, dtype=np.int64)
        self.free = np.array(list(program.tunable), dtype=np.int64)
        self.bounds = np.array(list(program.tunable.values()), dtype=np.float64).reshape(-1, 2)

    @property
    def constants(self) -> list[float]:
        return list(self.numbers[self.code[:, 0] == kernels.NUMBER].tolist())


@dataclass(frozen=True)
class Fit:
    """A program under its least-squares weights, for the scaled target."""

    error: float
    """The mean squared error."""
    risk: float
    """The root of that error, raised by the charges for size and for wildness: what the search minimises."""
    weights: gf.Array
    intercept: float


class Rows:
    """At most `limit` rows of the data, always the same ones, followed by the probes."""

    def __init__(self, data: gf.Dataset, limit: int) -> None:
        if len(data) > limit:
            data = data.take(np.sort(np.random.default_rng(0).choice(len(data), limit, replace=False)))
        self.encoding, self.y, self.share = data.encoding, data.y, data.weight / data.weight.sum()
        self._root, self._mean = np.sqrt(self.share), float(self.share @ self.y)
        scaled = np.vstack([data.X, _probes(data)]).T
        self._X = np.ascontiguousarray(np.vstack([*map(_unscaled, data.encoding.features, scaled), scaled]))
        self.columns, self.standardised = np.split(self._X[:, : len(data)], 2)
        """The inputs in their own units and standardised, a row each."""
        self.count = float(1 / (self.share @ self.share))
        """Kish's effective number of rows."""

    def tune(self, machine: Machine, trials: int, gain: float, restarts: int = 0) -> None:
        """Tune the constants. Each restart draws a few neighbouring ones afresh, and is kept if it ends lower."""
        if not (len(machine.free) and trials):
            return
        fixed = machine.terms, self._X, self.y, self._root, machine.free, machine.bounds, trials, gain
        least = kernels.tune(machine.code, machine.numbers, *fixed)
        rng, free = Random(machine.numbers.tobytes()), list(machine.program.tunable.items())
        for _ in range(restarts):
            numbers, first = machine.numbers.copy(), rng.randrange(len(free))
            for step, (low, high) in free[max(first - 1, 0) : first + rng.randint(1, 3)]:
                numbers[step] = rng.uniform(low, high) if high - low < math.inf else rng.gauss(0, 2)
            if (error := kernels.tune(machine.code, numbers, *fixed)) < 0.95 * least:
                machine.numbers, least = numbers, error

    def assess(self, machine: Machine, parsimony: float) -> Fit:
        error, weights, means, leverage, poles = kernels.assess(
            machine.code, machine.numbers, machine.terms, self._X, self.y, self._root
        )
        if not error < math.inf:
            return Fit(math.inf, math.inf, weights, 0.0)
        # Schwarz's charge for the numbers and one nat a step, over the degrees of freedom that the numbers leave.
        rows, numbers = self.count, len(machine.free) + int(np.count_nonzero(weights))
        charge = (numbers * math.log(rows) + len(machine.code)) / max(rows - numbers - 1, 0.1)
        # The weights' noise, as it shows at the probes. A formula that is undefined there has no leverage to go by.
        wildness = math.log1p(leverage / self.count) if leverage < math.inf else 2.0
        cost = math.log(error + FLOOR) + parsimony * charge + wildness + 2.0 * poles
        return Fit(error, math.exp(min(cost / 2, 700)), weights, self._mean - float(weights @ means))


def _probes(data: gf.Dataset) -> gf.Array:
    """Points near the rows and a little past their range, where a formula should not run wild."""
    rng = np.random.default_rng(0)
    probes = data.X[np.arange(PROBES) % len(data)]
    spread = np.resize([0.4, 0.4, 0.4, 1.5], PROBES)  # The wide ones reach the corners.
    for j, feature in enumerate(data.encoding.features):
        if feature.kind in ("number", "date"):
            margin = 0.1 * (feature.high - feature.low)
            # A quantity that is never negative stays so, and one that is positive stays clear of zero.
            low = max(feature.low - margin, 0.8 * feature.low) if feature.low >= 0 else feature.low - margin
            high = min(feature.high + margin, 0.8 * feature.high) if feature.high <= 0 else feature.high + margin
            moved = probes[:, j] + rng.normal(0, spread)
            probes[:, j] = np.clip(moved, feature.encode(low), feature.encode(high))
    return probes


def _unscaled(feature: gf.Feature, scaled: gf.Array) -> gf.Array:
    """Scaling kept nine digits. Rounding to eight gives back zeros, whole numbers and short decimals exactly."""
    return np.round(feature.decode(scaled), min(8 - math.floor(math.log10(feature.scale)), 300))
