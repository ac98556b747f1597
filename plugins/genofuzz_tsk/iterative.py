"""Section 4 of Łęski (2002): weighted least squares again and again, repaired and as printed."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from genofuzz_fuzzy.insensitive import insensitive_loss, reweighted
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.problem import Problem, Solution, Whitened, backsolve

TOLERANCE, MAX_STEPS = 1e-6, 500


def iterative(problem: Problem) -> Solution:
    """The repaired method, whose margins may shrink as well as grow, so that it minimises eq. (35).

    The first step is the plain one. To cure the slow tail, rows away from the tube's edges then lose their share of
    the matrix, which turns the step into Newton's; each step has a line search; and the floor falls in stages.
    """
    space, weight, epsilon = Whitened(problem), problem.weight, problem.epsilon
    coef, caution = space.start, 1.0
    residual = problem.y - coef @ space.columns
    floor = float(np.abs(residual).mean()) / 2 or 1.0
    for _ in range(MAX_STEPS):
        force = rounded_slope(residual, epsilon, floor)
        descent = space.columns @ (weight * force) - space.pull(coef)
        at_edge = np.abs(np.abs(residual) - epsilon) < floor
        stiffness = weight * reweighted(residual, epsilon, floor)[0] * np.where(at_edge, 1.0, caution)
        move = backsolve(space.factor(stiffness), descent)
        loss = insensitive_loss(residual, epsilon)
        enough = TOLERANCE * (weight @ loss + space.size(coef)) + 100 * problem.rounding
        rounding_cost = weight @ (loss - force * residual + epsilon * np.abs(force))
        if caution < 1e-5 and descent @ move < 0.01 * max(rounding_cost, enough):
            if rounding_cost <= enough:
                return problem.solution(space.basis @ coef, True)
            floor, caution = floor / 5, 1e-3
            continue
        change = move @ space.columns
        length = _line_search(_slope_along(problem, space, floor, (coef, move), (residual, change)))
        coef, residual = coef + length * move, residual - length * change
        caution = max(caution / (10 if length > 0.1 else 2), 1e-12)
    return problem.solution(space.basis @ coef, False)


def ho_kashyap(problem: Problem) -> Solution:
    """The method as printed, with the paper's settings. Its margins only grow, so it does not minimise eq. (35)."""
    space, sides = Whitened(problem), np.array([[1.0], [-1.0]])
    bounds = sides * problem.y - problem.epsilon
    margin, emphasis = np.full(bounds.shape, 1e-6), np.ones(bounds.shape)
    for _ in range(100):
        weight = emphasis * problem.weight
        right = space.columns @ (sides * weight * (bounds + margin)).sum(axis=0)
        coef = backsolve(space.factor(weight.sum(axis=0), penalty=0.5), right)  # (37)
        error = sides * (coef @ space.columns) - bounds - margin
        emphasis = 1 / np.maximum(np.abs(error), 1e-12)
        growth = 0.98 * (error + np.abs(error))  # (38)
        margin += growth
        if np.linalg.norm(growth) <= 1e-4:
            return problem.solution(space.basis @ coef, True)
    return problem.solution(space.basis @ coef, False)


def least_squares(problem: Problem) -> Solution:
    """Zero-tolerance learning, eq. (7), with τ as a ridge penalty."""
    space = Whitened(problem, error_size=1.0)
    coef = backsolve(space.factor(problem.weight), space.start)
    return problem.solution(space.basis @ coef, True)


def rounded_slope(residual: Matrix, epsilon: float, floor: float) -> Matrix:
    """The derivative of the loss whose corners are rounded over `floor`."""
    return np.asarray(
        ((residual - epsilon).clip(-floor, floor) + (residual + epsilon).clip(-floor, floor)) / (2 * floor)
    )


def _slope_along(
    problem: Problem, space: Whitened, floor: float, step: tuple[Matrix, Matrix], effect: tuple[Matrix, Matrix]
) -> Callable[[float], float]:
    (coef, move), (residual, change) = step, effect
    first, second, pull = float(space.pull(coef) @ move), 2 * space.size(move), problem.weight * change
    return lambda t: first + t * second - float(pull @ rounded_slope(residual - t * change, problem.epsilon, floor))


def _line_search(slope: Callable[[float], float]) -> float:
    """Where a rising function that starts below zero crosses it."""
    from scipy.optimize import brentq

    high = 1.0
    if slope(0.0) >= 0:
        return high
    while slope(high) < 0:
        if high > 1e9:
            return high
        high *= 4
    return float(brentq(slope, 0.0, high, xtol=1e-18, rtol=1e-6, disp=False))
