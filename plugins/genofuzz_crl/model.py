"""The fitted function: a constant plus a sum of zero-order Takagi-Sugeno rule grids, passed through a link."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_crl.kernels import add_grids
from genofuzz_crl.splines import MAX_ORDER, Axis, Grid, rule_count

_HAIR = 1e-10
"""Limits lie a rounding error inside their bounds, and a value at the bound itself must still be in reach."""


@dataclass(frozen=True)
class Link:
    """From the rules' sum s to the target: (exp(bend · s) − 1) / bend, held within `low` and `high`.

    With a bend the rules multiply, and without one they add. The link never falls, so it keeps directions.
    """

    bend: float = 0.0
    low: float = -math.inf
    high: float = math.inf

    def __call__(self, sums: gf.Array) -> gf.Array:
        values = np.expm1(np.minimum(self.bend * sums, 200.0)) / self.bend if self.bend else sums
        return np.minimum(np.maximum(values, self.low), self.high) if self.limits else values

    @property
    def limits(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    def preimage(self, low: gf.Array, high: gf.Array) -> tuple[gf.Array, gf.Array]:
        """The sums whose values lie from `low` to `high`. Where there are none, the first end is above the second."""
        first = np.where(low <= self.low, -math.inf, np.where(low > self.high + _HAIR, math.inf, self.unbend(low)))
        last = np.where(high >= self.high, math.inf, np.where(high < self.low - _HAIR, -math.inf, self.unbend(high)))
        return first, last

    def gain(self, sums: gf.Array) -> gf.Array:
        """The link's slope, but for its limits."""
        return np.exp(np.clip(self.bend * sums, -30.0, 30.0))

    def unbend(self, values: gf.Array) -> gf.Array:
        with np.errstate(divide="ignore"):
            return np.log1p(np.maximum(self.bend * values, -1.0)) / self.bend if self.bend else values


class SplineModel:
    def __init__(self, grids: Sequence[Grid], constant: float, coefficients: Sequence[gf.Array], link: Link) -> None:
        self.grids, self.constant, self.coefficients, self.link = grids, constant, coefficients, link
        grid_rows: list[tuple[int, ...]] = []
        axis_rows: list[tuple[int, ...]] = []
        knots: list[float] = []
        start = 0
        for grid, own in zip(grids, coefficients, strict=True):
            grid_rows.append((len(axis_rows), len(axis_rows) + len(grid), start))
            start += len(own)
            for axis in grid:
                axis_rows.append((axis.input, axis.order, len(knots), len(knots) + len(axis.knots)))
                knots += axis.knots
        self._packed = (
            np.array(grid_rows, np.intp).reshape(-1, 3),
            np.array(axis_rows, np.intp).reshape(-1, 4),
            np.array(knots, float),
            np.concatenate([np.empty(0), *coefficients]),
        )
        self._width = max((row[0] + 1 for row in axis_rows), default=0)

    @property
    def start(self) -> float:
        """The value before any grid acts."""
        return float(self.link(np.array(self.constant)))

    def sums(self, X: gf.Array) -> gf.Array:
        if X.shape[1] < self._width:  # The compiled loop checks no index.
            raise gf.GenofuzzError(f"The model reads {self._width} inputs, but was given {X.shape[1]}.")
        out = np.full(len(X), self.constant)
        add_grids(np.ascontiguousarray(X, float), *self._packed, out)
        return out

    def __call__(self, X: gf.Array) -> gf.Array:
        return self.link(self.sums(X))

    def state(self) -> dict[str, Any]:
        return {
            "constant": self.constant,
            "bend": self.link.bend,
            "limits": [limit if math.isfinite(limit) else None for limit in (self.link.low, self.link.high)],
            "grids": [
                {"axes": [{**axis._asdict(), "knots": list(axis.knots)} for axis in grid], "coefficients": own.tolist()}
                for grid, own in zip(self.grids, self.coefficients, strict=True)
            ],
        }

    @classmethod
    def load(cls, state: Mapping[str, Any], inputs: int) -> SplineModel:
        grids = [tuple(_load_axis(axis, inputs) for axis in grid["axes"]) for grid in state["grids"]]
        coefficients = [np.array(grid["coefficients"], float) for grid in state["grids"]]
        for grid, own in zip(grids, coefficients, strict=True):
            if not grid or own.shape != (rule_count(grid),) or not np.isfinite(own).all():
                raise ValueError("a grid's coefficients do not match its rules")
        low, high = state["limits"]
        limits = (-math.inf if low is None else float(low), math.inf if high is None else float(high))
        return cls(grids, float(state["constant"]), coefficients, Link(float(state["bend"]), *limits))


def _load_axis(state: Mapping[str, Any], inputs: int) -> Axis:
    axis = Axis(int(state["input"]), int(state["order"]), tuple(map(float, state["knots"])))
    gaps = np.diff(axis.knots)
    if not (0 <= axis.input < inputs and 2 <= axis.order <= min(axis.size, MAX_ORDER)):
        raise ValueError("an axis has an unknown input or too few knots")
    if not (np.isfinite(axis.knots).all() and np.all(gaps >= 0) and np.all(gaps[axis.order - 1 : axis.size] > 0)):
        raise ValueError("an axis's knots are out of order")
    return axis
