"""The rows that a model has learned, and the exact consequents as rows are added and forgotten."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import genofuzz as gf
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.consequents import Consequents
from genofuzz_tsk.problem import Solution
from genofuzz_tsk.solvers import check_options, solved
from genofuzz_tsk.system import System

if TYPE_CHECKING:
    from genofuzz_tsk.incremental import Incremental

MANY = 100
"""For more rows than this at once, solving afresh is quicker than following the path."""
MAX_CELLS = 100_000_000
MARGIN = 0.5
"""Predictions may pass the targets' range by this share of it."""
DUST = 1e-8
"""A weight that is left over from rounding."""


@dataclass(eq=False)
class Memory:
    consequents: Consequents
    method: str
    X: Matrix
    y: Matrix
    weight: Matrix
    gross: Matrix
    """The rows that the fit rejected as gross errors. They are remembered, but have no say."""
    _path: Incremental | None = field(default=None, init=False)

    def system(self, coef: Matrix) -> System:
        """The model for these coefficients. One rule is a plain line, which needs no limits."""
        consequents, y = self.consequents, self.y[(self.weight > 0) & ~self.gross]
        system = System(consequents.antecedents, consequents.terms, consequents.lines(coef), self.X.shape[1])
        margin = MARGIN * np.ptp(y)
        limits = float(y.min() - margin), float(y.max() + margin)
        return system if len(system.antecedents) == 1 else replace(system, limits=limits)

    def update(self, data: gf.Dataset, *, forget: bool) -> System:
        if (len(self.y) + len(data)) * self.consequents.scales.size > MAX_CELLS:
            raise gf.GenofuzzError("This model holds too many rows to add or forget any exactly. Fit it again.")
        changed, weight, new = self._plan(data, forget)
        follow = len(data) <= MANY and self.consequents.tau > 0 and self.method not in ("ho-kashyap", "least-squares")
        path = self._path = self._follower() if follow else None
        self.X, self.y = np.concatenate([self.X, data.X[new]]), np.append(self.y, data.y[new])
        before, self.weight, self.gross = len(self.weight), weight, np.append(self.gross, np.zeros(len(new), bool))
        self._places.update(zip(_keys(data.X[new], data.y[new]), range(before, len(weight)), strict=True))
        if path is None:
            return self.system(self._solve(self.method).coef)
        path.add(self.consequents.design(data.X[new]), data.y[new], weight[before:])
        for position in changed:
            if not self.gross[position]:
                path.reweigh(int(self._in_path[position]), weight[position])
        return self.system(path.coef)

    def state(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name)[self.weight > 0].tolist() for name in ("X", "y", "weight", "gross")}
        problem = self.consequents
        return {"method": self.method, "scales": problem.scales.tolist(), "tau": problem.tau, **arrays}

    @classmethod
    def load(cls, state: dict[str, Any], system: System, epsilon: float) -> Memory:
        check_options(state["method"], epsilon, state["tau"])
        y = np.array(state["y"], dtype=np.float64).reshape(-1)
        X = np.array(state["X"], dtype=np.float64).reshape(len(y), system.inputs)
        weight = np.array(state["weight"], dtype=np.float64).reshape(y.shape)
        gross = np.array(state["gross"], dtype=bool).reshape(y.shape)
        scales = np.array(state["scales"], dtype=np.float64).reshape(system.lines.shape)
        if gross.all() or weight.min() <= 0 or not all(np.isfinite(values).all() for values in (X, y, weight, scales)):
            raise ValueError("its training rows are not all numbers with positive weights")
        consequents = Consequents(system.antecedents, system.terms, scales, epsilon, state["tau"])
        return cls(consequents, state["method"], X, y, weight, gross)

    def _plan(self, data: gf.Dataset, forget: bool) -> tuple[list[int], Matrix, list[int]]:
        """The known rows that change, all rows' weights afterwards, and which rows of `data` are new."""
        places, known = self._places, len(self.y)
        weight, changed, new = np.append(self.weight, np.zeros(len(data))), set(), dict[bytes, tuple[int, int]]()
        for i, key in enumerate(_keys(data.X, data.y)):
            position = places[key] if key in places else new.setdefault(key, (known + len(new), i))[0]
            weight[position] += -data.weight[i] if forget else data.weight[i]
            if weight[position] < -DUST:
                raise gf.GenofuzzError(
                    f"Cannot forget row {data.rows[i]}: the model has not learned it, or not that many times. "
                    "Give its inputs and target exactly as they were learned. Nothing was changed."
                )
            changed.add(position)
        weight[weight < DUST] = 0.0
        if forget and not weight[:known][~self.gross].any():
            raise gf.GenofuzzError("A model cannot forget all its rows. Nothing was changed.")
        return sorted(p for p in changed if p < known), weight[: known + len(new)], [i for _, i in new.values()]

    def _solve(self, method: str) -> Solution:
        used = (self.weight > 0) & ~self.gross
        return solved(self.consequents.problem(self.X[used], self.y[used], self.weight[used]), method)

    def _follower(self) -> Incremental:
        from genofuzz_tsk.incremental import Incremental

        if self._path is not None:
            return self._path
        start, kept = self._solve("interior-point"), ~self.gross
        multipliers = np.zeros(kept.sum())
        multipliers[self.weight[kept] > 0] = start.multipliers
        problem = self.consequents.problem(self.X[kept], self.y[kept], self.weight[kept])
        return Incremental(problem, replace(start, multipliers=multipliers))

    @property
    def _in_path(self) -> Matrix:
        return np.asarray(np.cumsum(~self.gross) - 1)

    @cached_property
    def _places(self) -> dict[bytes, int]:
        """Where each row is. A time series may hold equal rows: their weights are gathered on the first."""
        places: dict[bytes, int] = {}
        firsts = [places.setdefault(key, i) for i, key in enumerate(_keys(self.X, self.y))]
        self.weight = np.bincount(firsts, self.weight, len(firsts))
        return places


def _keys(X: Matrix, y: Matrix) -> list[bytes]:
    return [row.tobytes() for row in np.column_stack([X, y])]
