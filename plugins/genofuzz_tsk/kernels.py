"""The inner loop of incremental learning, section 3 of Łęski (2002), compiled by Numba.

A row's state is the sign of its multiplier, times 1 on the margin (the paper's Sv) and 2 beyond it (Er); it is 0
inside the tube (Re). Where the paper updates the inverse of Γ, eqs. (33) and (34), this updates the QR factors of
the margin rows less the first of them. That is the same rank-one work without squaring the condition number.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

UNSETTLED = 9
"""The state of a row whose optimality condition is not yet kept."""
NEGLIGIBLE = 1e-12
WATCH_STEPS = 100


def compiled(function: Function) -> Function:
    options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**options)(function))


@compiled
def dot(matrix: Any, row: int, vector: Any) -> float:
    """Taking the row by its number saves counting references to a view."""
    total = 0.0
    for j in range(matrix.shape[1]):
        total += matrix[row, j] * vector[j]
    return total


@compiled
def project(row: Any, first: Any, Q: Any, rank: int, along: Any, rest: Any) -> float:
    """Split `row` − `first` into its coordinates in Q and the rest. Returns the length of the rest."""
    for j in range(len(rest)):
        rest[j] = row[j] - first[j]
    for k in range(rank):
        along[k] = 0.0
    for _ in range(2):
        for k in range(rank):
            part = dot(Q, k, rest)
            along[k] += part
            for j in range(len(rest)):
                rest[j] -= part * Q[k, j]
    square = 0.0
    for j in range(len(rest)):
        square += rest[j] ** 2
    return float(np.sqrt(square))


@compiled
def join(row: int, D: Any, margin: Any, size: int, Q: Any, R: Any, rest: Any) -> int:
    """Add a row to the margin set, and return the set's size. R is held by columns."""
    margin[size] = row
    if size:
        length = project(D[row], D[margin[0]], Q, size - 1, R[size - 1], rest)
        R[size - 1, size - 1] = length
        for j in range(len(rest)):
            Q[size - 1, j] = rest[j] / length
    return size + 1


@compiled
def leave(place: int, margin: Any, size: int, Q: Any, R: Any) -> int:
    """Remove the margin set's row at `place`, and return the set's size."""
    rank = size - 1
    for k in range(place, rank):
        margin[k] = margin[k + 1]
    if place == 0:
        for k in range(1, rank):
            R[k, 0] -= R[0, 0]
    gone = max(place - 1, 0)
    for k in range(gone, rank - 1):
        for j in range(k + 2):
            R[k, j] = R[k + 1, j]
    for k in range(gone, rank - 1):
        length = np.hypot(R[k, k], R[k, k + 1])
        cos, sin = R[k, k] / length, R[k, k + 1] / length
        for j in range(k, rank - 1):
            R[j, k], R[j, k + 1] = cos * R[j, k] + sin * R[j, k + 1], cos * R[j, k + 1] - sin * R[j, k]
        for j in range(Q.shape[1]):
            Q[k, j], Q[k + 1, j] = cos * Q[k, j] + sin * Q[k + 1, j], cos * Q[k + 1, j] - sin * Q[k, j]
    return rank


@compiled
def watch(rows: Any, coef: Any, epsilon: float, radius: float, watched: Any) -> int:
    """List the settled rows that a move of `coef` within `radius` could bring to an edge, and return their count."""
    D, y, _, norm, _, residual, state = rows
    count = 0
    for i in range(len(y)):
        if state[i] != UNSETTLED:
            residual[i] = y[i] - dot(D, i, coef) - coef[-1]
            if state[i] % 2 or abs(abs(residual[i]) - epsilon) <= radius * (norm[i] + 1):
                watched[count] = i
                count += 1
    return count


@compiled
def settle(queue: Any, rows: Any, path: Any, size: int, epsilon: float, tau: float) -> tuple[int, bool]:
    """Move each queued row's multiplier until its condition holds, keeping those of all settled rows on the way.

    Returns the margin set's size, and whether every row came to rest.
    """
    D, y, bound, norm, multiplier, residual, state = rows
    coef, margin, Q, R = path
    width = D.shape[1]
    w, rest, rho, kappa = coef[:width], np.zeros(width), np.zeros(width + 2), np.zeros(len(y))
    # Only rows near an edge are followed, for as long as `coef` stays within `radius` of `anchor`.
    watched, anchor, count, radius, age, done = np.zeros(len(y), np.int64), coef.copy(), 0, -1.0, 0, True
    for c in queue:
        residual[c] = y[c] - dot(D, c, w) - coef[width]
        for _ in range(100 * (width + 1) + 10 * len(y)):
            # Which way c's multiplier goes, and where it or its residual would stop.
            side = np.sign(multiplier[c]) if multiplier[c] else np.sign(residual[c])
            excess, held = side * residual[c] - epsilon, abs(multiplier[c])
            if held == 0 and (excess <= 0 or bound[c] == 0):
                state[c] = 0 if bound[c] else UNSETTLED
                break
            if held == bound[c] and excess >= 0:
                state[c] = int(2 * side)
                break
            over = held > bound[c]
            growing = excess >= 0 and not over
            way, stop = side if growing else -side, side * bound[c] if growing or over else 0.0

            # The sensitivities of eqs. (28) to (31), for a unit step. With no margin row only the bias can move.
            psi, length, step = way, 0.0, np.inf
            if size:
                first = margin[0]
                length = project(D[c], D[first], Q, size - 1, rho[1:], rest)
                if size > width or length <= NEGLIGIBLE * (norm[c] + norm[first]):
                    length = 0.0
                for j in range(width):
                    rest[j] = way * rest[j] / tau if length else 0.0
                psi, step, rho[0] = -dot(D, first, rest), abs(stop - multiplier[c]), -way
                for k in range(size - 1, 0, -1):
                    part = rho[k] / R[k - 1, k - 1]
                    for j in range(1, k):
                        rho[j] -= part * R[k - 1, j - 1]
                    rho[k] = -way * part
                    rho[0] -= rho[k]

            # The longest step before some row changes its set.
            entering, leaving, edge, moves = -1, -1, 0.0, size == 0 or length > 0
            if moves:
                speed = length * length / tau if size else 1.0
                if not over and abs(excess) < step * speed:
                    step, entering, edge = abs(excess) / speed, c, side
                least = NEGLIGIBLE * length / tau
                for k in range(count):
                    kappa[k] = -dot(D, watched[k], rest) - psi if size else -psi
                for k in range(count):
                    i, rate = watched[k], kappa[k]
                    if abs(abs(residual[i]) - epsilon) >= step * abs(rate) or state[i] % 2:
                        continue
                    if size and abs(rate) <= least * (norm[i] + norm[margin[0]]):
                        continue
                    toward = state[i] / 2 if state[i] else np.sign(rate)
                    room = max((toward * epsilon - residual[i]) * np.sign(rate), 0.0)
                    if room < step * abs(rate) and state[i] * rate <= 0:
                        step, entering, edge = room / abs(rate), i, toward
            for k in range(size):
                i = margin[k]
                room = bound[i] - state[i] * multiplier[i] if state[i] * rho[k] > 0 else state[i] * multiplier[i]
                if abs(rho[k]) > NEGLIGIBLE and max(room, 0.0) < step * abs(rho[k]):
                    step, entering, leaving = max(room, 0.0) / abs(rho[k]), -1, k
            stride, strayed = step * np.hypot(length / tau, psi) if moves else 0.0, 0.0
            for j in range(width + 1):
                strayed += (coef[j] - anchor[j]) ** 2
            strayed, age = np.sqrt(strayed), age + 1
            if not strayed + stride <= radius or age > WATCH_STEPS:
                radius, age = 2 * strayed + 3 * stride, 0
                for j in range(width + 1):
                    anchor[j] = coef[j]
                count = watch(rows, coef, epsilon, radius, watched)
                continue
            if step == np.inf:  # No row can take over the multiplier, so it is only rounding.
                multiplier[c] = stop
                continue

            if moves:
                coef[width] += step * psi
                residual[c] -= step * way * speed
                for k in range(count):
                    residual[watched[k]] += step * kappa[k]
            if size:
                multiplier[c] += way * step
                for j in range(width):
                    w[j] += step * rest[j]
                for k in range(size):
                    multiplier[margin[k]] += step * rho[k]
            if leaving >= 0:
                i = margin[leaving]
                full = state[i] * rho[leaving] > 0
                multiplier[i], state[i] = state[i] * bound[i] * full, 2 * state[i] * full
                size = leave(leaving, margin, size, Q, R)
            elif entering >= 0:
                state[entering] = int(edge)
                size = join(entering, D, margin, size, Q, R, rest)
                if entering == c:
                    break
            else:
                multiplier[c] = stop
        else:
            done = False
        if state[c] != UNSETTLED:
            watched[count] = c
            count += 1
    return size, done


@compiled
def release(row: int, state: Any, path: Any, size: int) -> int:
    """Mark a row as unsettled, and return the margin set's size."""
    _, margin, Q, R = path
    state[row] = UNSETTLED
    for k in range(size):
        if margin[k] == row:
            return leave(k, margin, size, Q, R)
    return size
