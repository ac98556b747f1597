"""The compiled loops: a program's values and derivatives, least squares, and Levenberg-Marquardt.

`code` has a row (operation, a, b) a step. `X` has a row a column: the inputs, then the inputs standardised.
`numbers` has each constant's value at its step, and `values` a row a step.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from genofuzz_symbolic.program import LEAVES, OPERATIONS, TINY

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

OPCODES = {op: code for code, op in enumerate([*LEAVES, *OPERATIONS])}
RAW, STANDARD, NUMBER, ADD, SUB, MUL, DIV, PDIV, POW, MIN, MAX, NEG, ABS, SQRT, EXP, LOG, SIN, COS, TANH = range(19)


def kernel(function: Function) -> Function:
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # No folder for the cache is writable.
        return cast(Function, numba.njit(function, **options))


@kernel
def _forward(code: Indices, numbers: Array, X: Array, values: Array, needed: NDArray[np.bool_]) -> None:
    rows = values.shape[1]
    for step in range(len(code)):
        if not needed[step]:
            continue
        op, out = code[step, 0], values[step]
        if op == NUMBER:
            out[:] = numbers[step]
            continue
        if op < NUMBER:
            column = X[code[step, 1] + op * (len(X) // 2)]
            for i in range(rows):
                out[i] = column[i]
            continue
        a, b = values[code[step, 1]], values[code[step, 2]]
        # A loop an operation, so that each is vectorised.
        if op == MUL:
            for i in range(rows):
                out[i] = a[i] * b[i]
        elif op in (ADD, SUB):
            sign = 1.0 if op == ADD else -1.0
            for i in range(rows):
                out[i] = a[i] + sign * b[i]
        elif op in (DIV, PDIV):
            for i in range(rows):
                out[i] = 1.0 if op == PDIV and not abs(b[i]) > TINY else a[i] / b[i]
        elif op == ABS:
            for i in range(rows):
                out[i] = abs(a[i])
        elif op == SQRT:
            for i in range(rows):
                out[i] = np.sqrt(a[i])
        else:
            for i in range(rows):
                out[i] = _value(op, a[i], b[i])


@kernel
def _value(op: int, a: float, b: float) -> Any:
    if op == EXP:
        return np.exp(a)
    if op == SIN:
        return np.sin(a)
    if op == COS:
        return np.cos(a)
    if op == LOG:
        return np.log(a)
    if op == TANH:
        return 1 - 2 / (np.exp(2 * a) + 1) if abs(a) > 0.01 else np.tanh(a)  # Twice as quick as libm's.
    if op == POW:
        return np.power(a, b)
    return -a if op == NEG else min(a, b) if op == MIN else max(a, b)


@kernel
def _slopes(op: int, a: float, b: float, out: float) -> tuple[float, float]:
    """The derivatives of a step by its two operands."""
    if op == EXP:
        return out, 0.0
    if op == SIN:
        return np.cos(a), 0.0
    if op == COS:
        return -np.sin(a), 0.0
    if op == LOG:
        return 1 / a, 0.0
    if op == TANH:
        return 1 - out * out, 0.0
    if op == SQRT:
        return 0.5 / out if out else 0.0, 0.0
    if op in (ABS, NEG):
        return -1.0 if op == NEG or a < 0 else 1.0, 0.0
    if op == PDIV:
        return (1 / b, -out / b) if abs(b) > TINY else (0.0, 0.0)
    if op == POW:
        return (b * out / a, out * np.log(abs(a))) if a else (0.0, 0.0)
    return (1.0, 0.0) if out == a else (0.0, 1.0)


@kernel
def _backward(code: Indices, values: Array, adjoints: Array, varies: NDArray[np.bool_]) -> None:
    """Reverse-mode differentiation: from the terms' weights in `adjoints`, the model's derivative by every step."""
    rows = values.shape[1]
    for step in range(len(code) - 1, -1, -1):
        op, left, right = code[step, 0], code[step, 1], code[step, 2]
        if op <= NUMBER or not varies[step]:
            continue
        up, out, a, b = adjoints[step], values[step], values[left], values[right]
        if op > DIV:
            for i in range(rows):
                by_a, by_b = _slopes(op, a[i], b[i], out[i])
                adjoints[left, i] += up[i] * by_a
                adjoints[right, i] += up[i] * by_b
            continue
        for side in range(2):
            if not varies[code[step, 1 + side]]:
                continue
            down, other = adjoints[code[step, 1 + side]], a if side else b
            if op == MUL:
                for i in range(rows):
                    down[i] += up[i] * other[i]
            elif op == DIV:
                for i in range(rows):
                    down[i] += up[i] * (-out[i] if side else 1.0) / b[i]
            else:
                sign = -1.0 if op == SUB and side else 1.0
                for i in range(rows):
                    down[i] += sign * up[i]


@kernel
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _centre(column: Array, root: Array, out: Array) -> float:
    """Write the column, less its weighted mean and times the root weights, whose squares sum to 1. Give the mean."""
    mean = 0.0
    for i in range(len(root)):
        mean += column[i] * root[i] * root[i]
    for i in range(len(root)):
        out[i] = (column[i] - mean) * root[i]
    if _dot(out, out) < 1e-22 * mean * mean:  # Constant but for rounding.
        out[:] = 0.0
    return mean


@kernel
def _gram(design: Array, residual: Array) -> Array:
    """The lower triangle of the normal equations, with their right side as one more row."""
    size = len(design)
    gram = np.zeros((size + 1, size))
    for j in range(size):
        gram[size, j] = _dot(design[j], residual)
        for k in range(j + 1):
            gram[j, k] = _dot(design[j], design[k])
    return gram


@kernel
def _solve(gram: Array, damping: float, undamped: int) -> tuple[Array, Array]:
    """The solution and the Cholesky factor. A column that the earlier ones explain gets zeros in both."""
    size = gram.shape[1]
    factor, solution = np.zeros((size + 1, size)), np.zeros(size)
    for j in range(size):
        explained = _dot(factor[j, :j], factor[j, :j])
        pivot = gram[j, j] * (1.0 if j < undamped else 1 + damping) - explained
        if pivot > 1e-13 * gram[j, j]:
            factor[j, j] = np.sqrt(pivot)
            for i in range(j + 1, size + 1):
                factor[i, j] = (gram[i, j] - _dot(factor[i, :j], factor[j, :j])) / factor[j, j]
    for j in range(size - 1, -1, -1):
        if factor[j, j]:
            total = factor[size, j]
            for i in range(j + 1, size):
                total -= factor[i, j] * solution[i]
            solution[j] = total / factor[j, j]
    return solution, factor


@kernel
def _project(values: Array, terms: Indices, y: Array, root: Array, design: Array, residual: Array) -> Any:
    """Least squares on the terms: their weights, their means and the Cholesky factor. It fills in `residual`."""
    means = np.empty(len(terms))
    _centre(y, root, residual)
    for j in range(len(terms)):
        means[j] = _centre(values[terms[j]], root, design[j])
    weights, factor = _solve(_gram(design[: len(terms)], residual), 0.0, 0)
    for j in range(len(terms)):
        weight, column = weights[j], design[j]
        for i in range(len(root)):
            residual[i] -= weight * column[i]
    return weights, means, factor


@kernel
def tune(
    code: Indices, numbers: Array, terms: Indices, X: Array, y: Array, root: Array,
    free: Indices, bounds: Array, trials: int, gain: float
) -> float:  # fmt: skip
    """Move the constants at the steps `free` downhill, until a step gains less than the share `gain` of the error.

    This is Levenberg-Marquardt with the terms' weights solved out (variable projection, with Kaufman's Jacobian).
    It gives the mean squared error that it reached.
    """
    rows, count = len(root), len(terms)
    varies = np.zeros(len(code), np.bool_)
    for step in free:
        varies[step] = True
    for step in range(len(code)):
        if code[step, 0] > NUMBER:
            varies[step] = varies[code[step, 1]] or varies[code[step, 2]]
    values, adjoints = np.empty((len(code), rows)), np.empty((len(code), rows))
    design, residual = np.empty((count + len(free), rows)), np.empty(rows)
    needed, trial, gram = np.ones(len(code), np.bool_), numbers.copy(), np.zeros((1, 1))
    least, damping = np.inf, 0.01
    for attempt in range(trials + 1):
        _forward(code, trial, X, values, needed)
        needed = varies
        weights, _, _ = _project(values, terms, y, root, design, residual)
        error = _dot(residual, residual)
        if error < least:
            settled, least, damping = error > (1 - gain) * least, error, damping / 10
            for step in free:
                numbers[step] = trial[step]
            if settled or attempt == trials:
                break
            adjoints[:] = 0.0
            for j in range(count):
                adjoints[terms[j]] = weights[j]
            _backward(code, values, adjoints, varies)
            for j in range(len(free)):
                _centre(adjoints[free[j]], root, design[count + j])
            gram = _gram(design, residual)
        elif attempt == 0 or damping > 1e4:
            break
        else:
            damping *= 20
        move, _ = _solve(gram, damping, count)
        for j in range(len(free)):
            trial[free[j]] = min(max(numbers[free[j]] + move[count + j], bounds[j, 0]), bounds[j, 1])
    return least


@kernel
def assess(code: Indices, numbers: Array, terms: Indices, X: Array, y: Array, root: Array) -> Any:
    """The mean squared error, the terms' weights and means, the mean leverage of the probes, and the number of poles.

    The probes are the columns of `X` that have no `y`. A pole is a divisor that changes sign.
    """
    rows, count = len(root), len(terms)
    values, residual = np.empty((len(code), X.shape[1])), np.empty(rows)
    _forward(code, numbers, X, values, np.ones(len(code), np.bool_))
    weights, means, factor = _project(values, terms, y, root, np.empty((count, rows)), residual)
    whitened, leverage, poles = np.zeros((count, X.shape[1] - rows)), 0.0, 0
    for j in range(count):
        if factor[j, j]:
            out, probes = whitened[j], values[terms[j], rows:]
            for i in range(len(out)):
                out[i] = (probes[i] - means[j]) / factor[j, j]
            for k in range(j):
                share, earlier = factor[j, k] / factor[j, j], whitened[k]
                for i in range(len(out)):
                    out[i] -= share * earlier[i]
            leverage += _dot(out, out) / len(out)
    for step in range(len(code)):
        if code[step, 0] in (DIV, PDIV):
            divisor, negative = values[code[step, 2]], 0
            for i in range(len(divisor)):
                negative += divisor[i] < 0
            poles += 0 < negative < len(divisor)
    return _dot(residual, residual), weights, means, leverage, poles
