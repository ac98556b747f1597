"""Guarantees as linear inequalities on the unknowns, which prove them at every point of the domain.

A spline lies within the hull of its controls. So a sum of grids is bounded by the sum of the grids' extreme controls,
and more tightly where grids that share inputs are summed first. Each choice of extremes is one inequality. They are
too many to list, so `Guard.cuts` gives those that a candidate breaks.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

import genofuzz as gf
from genofuzz_crl.layout import Layout
from genofuzz_crl.splines import Axis, controls
from genofuzz_crl.statements import Box, Clause

TOLERANCE = 2e-10
"""How far a control may pass its bound, in standard deviations."""

_SHARED_CELLS = 600
"""Grids that overlap are summed first if that takes no more controls than this."""


@dataclass(frozen=True)
class _Table:
    """One grid's controls: an array over its free inputs and then its unknowns."""

    inputs: list[int]
    unknowns: slice
    controls: gf.Array


class _Group:
    """Tables that are summed before their extremes are taken, at each control of the pivot input."""

    def __init__(self, tables: list[_Table], pivot: int, sizes: dict[int, int]) -> None:
        inputs = [pivot, *sorted({j for table in tables for j in table.inputs} - {pivot})]
        self.shape = tuple(sizes.get(j, 1) for j in inputs)
        self.parts = []
        for table in tables:
            ordered = table.controls.transpose(*(table.inputs.index(j) for j in inputs if j in table.inputs), -1)
            own = [sizes[j] if j in table.inputs else 1 for j in inputs]
            self.parts.append((table.unknowns, ordered.reshape(*own, -1)))

    def values(self, theta: gf.Array) -> gf.Array:
        total = np.zeros(self.shape)
        for unknowns, part in self.parts:
            total += (part.reshape(-1, part.shape[-1]) @ theta[unknowns]).reshape(part.shape[:-1])
        return total.reshape(self.shape[0], -1)

    def add_rows(self, rows: gf.Array, pivots: np.typing.NDArray[np.intp], cells: np.typing.NDArray[np.intp]) -> None:
        index = np.unravel_index(pivots * math.prod(self.shape[1:]) + cells, self.shape)
        for unknowns, part in self.parts:
            rows[:, unknowns] += part[tuple(i if size > 1 else 0 for i, size in zip(index, part.shape, strict=False))]


class Guard:
    """One sharp clause on one layout."""

    def __init__(self, clause: Clause, layout: Layout, domain: Box) -> None:
        self.constant, self.size = clause.quantity.constant, layout.size
        low, high = clause.conclusion.low, clause.conclusion.high
        if clause.quantity.is_value:
            low, high = map(float, layout.link.preimage(np.array(low), np.array(high)))
        self.sides = [(sign, sign * end) for sign, end in ((1, low), (-1, high)) if sign * end > -math.inf]
        tables = _tables(clause, layout, clause.region(domain)) if self.sides else []
        sizes = {j: size for table in tables for j, size in zip(table.inputs, table.controls.shape, strict=False)}
        uses = Counter(j for table in tables for j in table.inputs)
        pivot = clause.quantity.input if clause.quantity.derivative else max(uses, key=uses.__getitem__, default=-1)
        self.groups = [_Group(own, pivot, sizes) for own in _grouped(tables, pivot, sizes) or [[]]]

    def cuts(self, theta: gf.Array) -> list[tuple[gf.Array, float]]:
        """Pairs (rows, least): the inequalities rows @ θ ≥ least that this θ breaks most."""
        values, cuts = [group.values(theta) for group in self.groups] if self.sides else [], []
        for sign, least in self.sides:
            worst = sum((own.min(axis=1) if sign > 0 else own.max(axis=1) for own in values), self.constant * theta[0])
            broken = np.flatnonzero(sign * worst < least - TOLERANCE)
            if len(broken):
                rows = np.zeros((len(broken), self.size))
                rows[:, 0] = self.constant
                for group, own in zip(self.groups, values, strict=True):
                    group.add_rows(rows, broken, (sign * own[broken]).argmin(axis=1))
                cuts.append((sign * rows, least))
        return cuts


def _tables(clause: Clause, layout: Layout, region: Box) -> list[_Table]:
    quantity = clause.quantity
    involved = [
        (basis, unknowns)
        for basis, unknowns in zip(layout.bases, layout.slices, strict=True)
        if not quantity.derivative or any(axis.input == quantity.input for axis in basis.grid)
    ]
    axes = sorted({axis for basis, _ in involved for axis in basis.grid})
    matrices: dict[Axis, gf.Array] = {}
    for j in {axis.input for axis in axes}:
        own = tuple(axis for axis in axes if axis.input == j)
        derivative = quantity.derivative * (j == quantity.input)
        matrices.update(zip(own, controls(own, region.low[j], region.high[j], derivative), strict=True))
    tables = []
    for weight, pins in quantity.terms:
        pinned = dict(pins)
        for basis, unknowns in involved:
            factors = [
                axis.memberships(np.array([pinned[axis.input]])) if axis.input in pinned else matrices[axis]
                for axis in basis.grid
            ]
            free = {axis.input: matrices[axis].shape[1] for axis in basis.grid if axis.input not in pinned}
            table = basis.shapes
            for factor in factors:  # Each step turns the first axis into controls, and moves it last.
                table = table.reshape(len(factor), -1).T @ factor
            table = weight * table.reshape(len(basis.rough), -1).T.reshape(*free.values(), -1)
            tables.append(_Table(list(free), unknowns, table))
    return tables


def _grouped(tables: list[_Table], pivot: int, sizes: dict[int, int]) -> list[list[_Table]]:
    groups: list[tuple[set[int], list[_Table]]] = []
    for table in sorted(tables, key=lambda table: -len(set(table.inputs) - {pivot})):
        own = set(table.inputs) - {pivot}
        holding = (group for group in groups if own <= group[0])
        sharing = (g for g in groups if own & g[0] and math.prod(sizes[j] for j in own | g[0]) <= _SHARED_CELLS)
        if home := next(holding, None) or next(sharing, None):
            home[0].update(own)
            home[1].append(table)
        else:
            groups.append((own, [table]))
    return [members for _, members in groups]
