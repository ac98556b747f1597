"""`solve`: one door to the five methods for the consequents."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_fuzzy.threads import one_thread
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.interior import interior_point
from genofuzz_tsk.iterative import ho_kashyap, iterative, least_squares
from genofuzz_tsk.problem import Problem, Solution

MAX_COLUMNS, MAX_SIZE = 10_000, 1e100


def _incremental(problem: Problem) -> Solution:
    from genofuzz_tsk.incremental import incremental  # Only this method needs Numba, which is slow to import.

    return incremental(problem)


METHODS: dict[str, Callable[[Problem], Solution]] = {
    "iterative": iterative,
    "incremental": _incremental,
    "interior-point": interior_point,
    "ho-kashyap": ho_kashyap,
    "least-squares": least_squares,
}


def solve(
    design: Any,
    y: Any,
    epsilon: float = 0.05,
    tau: float = 0.2,
    penalized: Any = None,
    method: str = "interior-point",
    sample_weight: Any = None,
) -> Solution:
    """Minimise Σ weight · max(0, |y − design · coef| − ε) + τ/2 · |coef[penalized]|², eq. (35) of Łęski (2002).

    Args:
        design: rows × columns.
        y: a target for each row.
        epsilon: errors up to this size cost nothing.
        tau: the strength of the penalty.
        penalized: a bool for each column. By default every column is, but the first constant one.
        method: "interior-point" and "incremental" are exact, and "iterative" nearly so. "ho-kashyap" is the paper's
            section 4 as printed, and "least-squares" is ridge regression; neither minimises this objective.
        sample_weight: how many times each row counts.

    Returns:
        The `coef`, their `objective`, and whether the method `converged`. If it did not, it also warns.

    Example:
        >>> solve([[1, 0], [1, 1], [1, 2], [1, 3]], [1, 3, 5, 70], epsilon=0, tau=2).coef.round(3)
        array([1., 2.])
    """
    check_options(method, epsilon, tau)
    design = _numbers("design", design)
    if design.ndim != 2 or not design.size or design.shape[1] > MAX_COLUMNS:
        raise gf.GenofuzzError(f"design must be rows × 1 to {MAX_COLUMNS:,} columns, but its shape is {design.shape}.")
    y = _numbers("y", y, len(design))
    weight = np.ones(len(y)) if sample_weight is None else _numbers("sample_weight", sample_weight, len(y))
    if weight.min() < 0 or not weight.any():
        raise gf.GenofuzzError("sample_weight must be zero or more for every row, and above zero for at least one.")
    problem = Problem(design, y, weight, float(epsilon), float(tau), _mask(penalized, design))
    if (used := weight > 0).all():
        return solved(problem, method)
    return replace(
        solved(replace(problem, design=design[used], y=y[used], weight=weight[used]), method), multipliers=None
    )


def solved(problem: Problem, method: str) -> Solution:
    with one_thread():
        solution = METHODS[method](problem)
    if not solution.converged:
        message = f"The {method} method stopped short of its tolerance, so its coefficients may not be the best."
        warnings.warn(message, gf.GenofuzzWarning, stacklevel=3)
    return solution


def check_options(method: object, epsilon: object, tau: object) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise gf.GenofuzzError(f"There is no solver called '{method}'. {gf.suggest(str(method), METHODS)}")
    for name, value in (("epsilon", epsilon), ("tau", tau)):
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise gf.GenofuzzError(f"{name} must be a number, zero or more, not {value!r}.")


def _numbers(name: str, values: Any, rows: int | None = None) -> Matrix:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise gf.GenofuzzError(f"{name} must be an array of numbers.") from None
    if rows is not None and array.shape != (rows,):
        raise gf.GenofuzzError(f"{name} needs one value for each of the {rows} rows, but has shape {array.shape}.")
    if array.size and not -MAX_SIZE < array.min() <= array.max() < MAX_SIZE:
        where = np.argwhere(~(np.abs(array) < MAX_SIZE))[0]
        raise gf.GenofuzzError(
            f"{name}{where.tolist()} is {array[tuple(where)]}. Values must be finite and under 1e100."
        )
    return array


def _mask(penalized: Any, design: Matrix) -> Matrix:
    if penalized is None:
        constant = (design == design[0]).all(axis=0) & (design[0] != 0)
        return np.asarray(~constant | (np.cumsum(constant) > 1))
    mask = np.asarray(penalized)
    if mask.shape != design.shape[1:] or not ((mask == 0) | (mask == 1)).all():
        raise gf.GenofuzzError(f"penalized needs True or False for each of the {design.shape[1]} columns.")
    return mask.astype(bool)
