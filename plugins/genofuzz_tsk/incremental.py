"""Incremental learning, section 3 of Łęski (2002): an exact solution that follows its rows as they come and go."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

import genofuzz as gf
from genofuzz_tsk import kernels
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.interior import interior_point
from genofuzz_tsk.problem import Problem, Solution


class Rows(NamedTuple):
    design: Matrix
    y: Matrix
    weight: Matrix
    norm: Matrix
    multiplier: Matrix
    residual: Matrix
    state: Matrix


class Incremental:
    """The solution of a problem, found row by row or taken from an exact `start`, and ready for changes."""

    def __init__(self, problem: Problem, start: Solution | None = None) -> None:
        self._problem, self._free = problem, _constant_column(problem)
        self._constant = problem.design[0, self._free]
        width = problem.design.shape[1] - 1
        self._path = (
            np.zeros(width + 1),
            np.zeros(width + 2, np.int64),
            np.zeros((width, width)),
            np.zeros((width, width)),
        )
        self._store = Rows._make([np.zeros((0, width)), *np.zeros((5, 0)), np.zeros(0, np.int64)])
        self._count, self._size, self._converged = 0, 0, True
        if start is None or start.multipliers is None:
            self.add(problem.design, problem.y, problem.weight)
        else:
            self._take_over(start.coef, start.multipliers)

    @property
    def coef(self) -> Matrix:
        coef = self._path[0]
        return np.insert(coef[:-1], self._free, coef[-1] / self._constant)

    def add(self, design: Matrix, y: Matrix, weight: Matrix) -> None:
        """Learn more rows, which take the next positions."""
        self._settle(self._append(design, y, weight))

    def reweigh(self, position: int, weight: float) -> None:
        """Change a row's weight. At zero the row is forgotten."""
        self._size = kernels.release(position, self._rows.state, self._path, self._size)
        self._rows.weight[position] = weight
        self._settle(np.array([position], np.int64))

    def solution(self) -> Solution:
        rows = self._rows
        design = np.insert(rows.design, self._free, self._constant, axis=1)
        problem = replace(self._problem, design=design, y=rows.y, weight=rows.weight)
        found = problem.solution(self.coef, self._converged, rows.multiplier.copy())
        # The duality gap tells whether rounding has drifted the path.
        residual = rows.y - design @ found.coef
        slack = rows.weight @ np.maximum(np.abs(residual) - problem.epsilon, 0) - rows.multiplier @ residual
        gap = slack + problem.epsilon * np.abs(rows.multiplier).sum()
        imbalance = rows.multiplier @ design - problem.tau * problem.penalized * found.coef
        gap += np.square(imbalance[problem.penalized]).sum() / (2 * problem.tau)
        gap += abs(imbalance[self._free] * found.coef[self._free])
        return replace(found, converged=self._converged and gap <= 1e-7 * found.objective + 1e3 * problem.rounding)

    @property
    def _rows(self) -> Rows:
        return Rows(*(values[: self._count] for values in self._store))

    def _append(self, design: Matrix, y: Matrix, weight: Matrix) -> Matrix:
        start, self._count = self._count, self._count + len(y)
        if self._count > len(self._store.y):
            room = self._count + self._count // 4
            self._store = Rows(*(np.resize(values, (room, *values.shape[1:])) for values in self._store))
        design = np.delete(design, self._free, axis=1)
        added = design, y, weight, np.linalg.norm(design, axis=1), 0, 0, kernels.UNSETTLED
        for values, new in zip(self._rows, added, strict=True):
            values[start:] = new
        return np.arange(start, self._count, dtype=np.int64)

    def _take_over(self, coef: Matrix, multipliers: Matrix) -> None:
        """Settle at once the rows whose set is plain from the solution; the others follow the path a short way."""
        problem = self._problem
        self._append(problem.design, problem.y, problem.weight)
        self._path[0][:] = np.append(np.delete(coef, self._free), coef[self._free] * self._constant)
        rows, residual = self._rows, problem.y - problem.design @ coef
        side = np.sign(residual) * (np.abs(residual) > problem.epsilon)
        plain = np.abs(multipliers - side * rows.weight) <= 1e-9 * rows.weight
        rows.state[plain] = 2 * side[plain]
        rows.multiplier[:] = np.where(plain, side * rows.weight, multipliers)
        self._settle(np.flatnonzero(~plain).astype(np.int64))

    def _settle(self, queue: Matrix) -> None:
        epsilon, tau = float(self._problem.epsilon), float(self._problem.tau)
        self._size, done = kernels.settle(queue, tuple(self._rows), self._path, self._size, epsilon, tau)
        self._converged &= done


def incremental(problem: Problem) -> Solution:
    # Rows that arrive sorted drag the solution back and forth, so they arrive shuffled.
    order = np.random.default_rng(0).permutation(len(problem.y))
    shuffled = replace(problem, design=problem.design[order], y=problem.y[order], weight=problem.weight[order])
    found = Incremental(shuffled).solution()
    if not found.converged:
        # The path works in the design's own coordinates, where very unequal columns can defeat it.
        return interior_point(problem)
    assert found.multipliers is not None
    return replace(found, multipliers=found.multipliers[np.argsort(order)])


def _constant_column(problem: Problem) -> int:
    free = np.flatnonzero(~problem.penalized)
    if problem.tau == 0:
        raise gf.GenofuzzError("The incremental method needs tau above 0. For tau = 0, use 'interior-point'.")
    if len(free) != 1 or np.ptp(problem.design[:, free]) > 0 or problem.design[0, free[0]] == 0:
        raise gf.GenofuzzError(
            "The incremental method needs exactly one unpenalised column, and it must be a non-zero constant. "
            "For any other design, use 'interior-point'."
        )
    return int(free[0])
