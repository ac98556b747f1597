"""The compiled loops: B-spline activations, and the model's sum over its rules, eq. (8)."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

_BLOCK = 256


def _compiled(*arguments: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def compile_(function: Callable[..., None]) -> Any:
        options = {"error_model": "numpy", "nogil": True}
        try:
            return numba.njit(numba.void(*arguments), cache=True, **options)(function)
        except RuntimeError:  # No cache folder is writable.
            return numba.njit(numba.void(*arguments), **options)(function)

    return compile_


def _given(dimensions: int, kind: Any = numba.float64) -> Any:
    return numba.types.Array(kind, dimensions, "C", readonly=True)


@_compiled(_given(1), numba.intp, _given(1), numba.intp, numba.uintp[::1], numba.float64[:, ::1])
def activate(knots: Any, order: int, x: Any, count: int, first: Any, degrees: Any) -> None:
    """For `count` points, the first B-spline that is not zero, and the values of `order` splines from there.

    Points are the inner loop, so that it runs in vector registers.
    """
    for i in range(count):
        first[i] = 0
        degrees[0, i] = 1.0
    for knot in range(order, len(knots) - order):
        edge = knots[knot]
        for i in range(count):
            first[i] += np.uintp(x[i] >= edge)
    for step in range(1, order):
        carried = degrees[step]
        for i in range(count):
            carried[i] = 0.0
        for r in range(step):
            lefts, rights, values = knots[order + r - step :], knots[order + r :], degrees[r]
            for i in range(count):
                left, right = lefts[first[i]], rights[first[i]]
                share = values[i] / (right - left)
                values[i] = carried[i] + (right - x[i]) * share
                carried[i] = (x[i] - left) * share


@_compiled(_given(2), _given(2, numba.intp), _given(2, numba.intp), _given(1), _given(1), numba.float64[::1])
def add_grids(X: Any, grids: Any, axes: Any, knots: Any, coefficients: Any, out: Any) -> None:
    """Add each grid's value to `out`.

    A row of `grids` holds where its axes start and end, and where its coefficients start. A row of `axes` holds the
    input, the order, and where its knots start and end.
    """
    block, widest, highest = min(_BLOCK, len(X)), 0, 0
    for g in range(len(grids)):
        widest = max(widest, grids[g, 1] - grids[g, 0])
    for a in range(len(axes)):
        highest = max(highest, axes[a, 1])
    at, degrees, firing = np.empty(block), np.empty((widest, highest, block)), np.empty(block)
    first, corner = np.empty(block, np.uintp), np.empty(block, np.uintp)
    for start in range(0, len(X), _BLOCK):
        rows, sums, count = X[start:], out[start:], min(block, len(X) - start)
        for g in range(len(grids)):
            own, rules = axes[grids[g, 0] : grids[g, 1]], 1
            for i in range(count):
                corner[i] = 0
            for a in range(len(own)):
                input, order, t = own[a, 0], own[a, 1], knots[own[a, 2] : own[a, 3]]
                low, high, size = t[order - 1], t[len(t) - order], np.uintp(len(t) - order)
                for i in range(count):
                    at[i] = min(max(rows[i, input], low), high)
                activate(t, order, at, count, first, degrees[a])
                for i in range(count):
                    corner[i] = corner[i] * size + first[i]
                rules *= order
            for rule in range(rules):
                offset, digits = 0, rule
                for i in range(count):
                    firing[i] = 1.0
                for a in range(len(own)):
                    order = own[a, 1]
                    offset = offset * (own[a, 3] - own[a, 2] - order) + digits % order
                    for i in range(count):
                        firing[i] *= degrees[a, digits % order, i]
                    digits //= order
                consequents = coefficients[grids[g, 2] + offset :]
                for i in range(count):
                    sums[i] += consequents[corner[i]] * firing[i]
