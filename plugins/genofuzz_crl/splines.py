"""An input's partition into B-spline fuzzy sets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

import genofuzz as gf
from genofuzz_crl.kernels import activate

MAX_ORDER = 4


class Axis(NamedTuple):
    """n knots of order k give n − k fuzzy sets. They sum to one from `low` to `high`, and are constant beyond."""

    input: int
    order: int
    knots: tuple[float, ...]

    @classmethod
    def over(cls, input: int, order: int, low: float, inner: Iterable[float], high: float) -> Axis:
        return cls(input, order, (*[low] * order, *inner, *[high] * order))

    @property
    def size(self) -> int:
        return len(self.knots) - self.order

    @property
    def low(self) -> float:
        return self.knots[self.order - 1]

    @property
    def high(self) -> float:
        return self.knots[self.size]

    def centres(self) -> gf.Array:
        """Greville's abscissae: a straight line has its values there as its coefficients."""
        return np.convolve(self.knots[1:-1], np.full(self.order - 1, 1 / (self.order - 1)), "valid")

    def memberships(self, x: gf.Array, derivative: int = 0) -> gf.Array:
        """Sets × points: each set's value, or a derivative of it."""
        x = np.minimum(np.maximum(x, self.low), self.high)
        if derivative:
            differences, lower = self.differentiate()
            return differences @ lower.memberships(x, derivative - 1)
        first, degrees = np.empty(len(x), np.uintp), np.empty((self.order, len(x)))
        activate(np.array(self.knots), self.order, x, len(x), first, degrees)
        dense = np.zeros((self.size, len(x)))
        dense[first.astype(np.intp) + np.arange(self.order)[:, None], np.arange(len(x))] = degrees
        return dense

    def differentiate(self) -> tuple[gf.Array, Axis]:
        """The derivative is a spline of one order less: the matrix from these coefficients to its own, and its axis."""
        t, k = np.array(self.knots), self.order
        differences = np.diff(np.eye(self.size), axis=1) * (k - 1) / (t[k:-1] - t[1:-k])
        return differences, Axis(self.input, k - 1, self.knots[1:-1])


@lru_cache(maxsize=1024)
def controls(axes: tuple[Axis, ...], low: float, high: float, derivative: int = 0) -> list[gf.Array]:
    """Sets × controls for each of one input's axes.

    From `low` to `high`, any sum of splines on these axes has a value (or derivative) that is a weighted mean of its
    controls. They are its coefficients on a partition fine enough to hold all the axes.
    """
    if high - low < 1e-7:
        sides = [np.nextafter(low, -np.inf), low] if derivative else [low]
        return [axis.memberships(np.array(sides), derivative) for axis in axes]
    order = max(axis.order for axis in axes)
    repeats: dict[float, int] = {}
    for axis in sorted(axes, key=lambda axis: -axis.order):  # A kink takes a repeated knot at a higher order.
        repeats |= {knot: order - axis.order + 1 for knot in axis.knots if low < knot < high}
    common = Axis.over(axes[0].input, order, low, (t for t in sorted(repeats) for _ in range(repeats[t])), high)
    at = common.centres()
    from_values = np.linalg.inv(common.memberships(at))
    for _ in range(derivative):
        differences, common = common.differentiate()
        from_values = from_values @ differences
    return [axis.memberships(at) @ from_values for axis in axes]


Grid = tuple[Axis, ...]
"""A complete rule base: one rule for each choice of a set on every axis, the last axis varying fastest."""


def rule_count(grid: Grid) -> int:
    return math.prod(axis.size for axis in grid)


def firing(grid: Grid, X: gf.Array, input: int = -1, derivative: int = 0) -> gf.Array:
    """Rules × rows: how strongly each rule fires, or a derivative of that in one input."""
    if derivative and all(axis.input != input for axis in grid):
        return np.zeros((rule_count(grid), len(X)))
    return products([axis.memberships(X[:, axis.input], derivative * (axis.input == input)) for axis in grid])


def products(factors: Sequence[gf.Array]) -> gf.Array:
    """Rules × points, from each axis's sets × points."""
    return reduce(lambda left, right: (left[:, None] * right).reshape(-1, left.shape[1]), factors)


def kronecker(factors: Sequence[gf.Array]) -> gf.Array:
    """`np.kron` of matrices, at a fraction of its overhead."""

    def pair(left: gf.Array, right: gf.Array) -> gf.Array:
        shape = (left.shape[0] * right.shape[0], left.shape[1] * right.shape[1])
        return (left[:, None, :, None] * right[None, :, None, :]).reshape(shape)

    return reduce(pair, factors)
