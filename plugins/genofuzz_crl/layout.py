"""A model's shape without its coefficients. Its sum is linear in the unknowns θ, of which θ[0] is a constant."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import genofuzz as gf
from genofuzz_crl.memo import Memo
from genofuzz_crl.model import Link, SplineModel
from genofuzz_crl.scales import Scale
from genofuzz_crl.splines import Axis, Grid, firing, kronecker, products
from genofuzz_crl.statements import Knowledge

FIRST_VARIANCES = (1.0, 0.1)


@dataclass(frozen=True, eq=False)
class Structure:
    """What a tree says."""

    grids: tuple[Grid, ...]
    variances: gf.Array
    """Grids × (trend, roughness): the prior variances, over that of the noise."""
    bend: float = 0.0
    warp: float = 0.0
    skew: float = 0.0
    free_knots: int = 0
    scatter: float = 0.0


@dataclass(frozen=True, eq=False)
class Basis:
    """One grid's unknowns."""

    grid: Grid
    shapes: gf.Array
    """Rules × unknowns: from the unknowns to the rules' coefficients."""
    rough: gf.Array
    """For each unknown, 0 if it is part of the trend and else 1."""
    design: gf.Array
    """Unknowns × the search's rows."""
    memo: Memo[gf.Array] = field(default_factory=lambda: Memo(64))

    def at(self, X: gf.Array, input: int = -1, derivative: int = 0) -> gf.Array:
        return self.shapes.T @ firing(self.grid, X, input, derivative)


@dataclass(frozen=True, eq=False)
class Layout:
    bases: list[Basis]
    link: Link

    @cached_property
    def slices(self) -> list[slice]:
        ends = itertools.accumulate((len(basis.rough) for basis in self.bases), initial=1)
        return list(itertools.starmap(slice, itertools.pairwise(ends)))

    @cached_property
    def groups(self) -> np.typing.NDArray[np.intp]:
        """For each unknown after the constant, the place of its variance in the flattened `Structure.variances`."""
        return np.concatenate([[], *(2 * g + basis.rough for g, basis in enumerate(self.bases))]).astype(np.intp)

    @cached_property
    def kinds(self) -> np.typing.NDArray[np.intp]:
        """A number for each variance, which it shares with those of grids over as many inputs."""
        kinds = (2 * len(basis.grid) + np.arange(2) for basis in self.bases)
        unused = np.bincount(self.groups, minlength=2 * len(self.bases)) == 0
        return np.where(unused, 0, np.concatenate([[], *kinds])).astype(np.intp)

    @property
    def size(self) -> int:
        return 1 + len(self.groups)

    def stack(self, constant: gf.Array, part: Callable[[Basis], gf.Array]) -> gf.Array:
        """Unknowns × points, from the constant's row and each grid's part."""
        return np.concatenate([constant[None], *map(part, self.bases)])

    def design(self, X: gf.Array) -> gf.Array:
        return self.stack(np.ones(len(X)), lambda basis: basis.at(X))

    def model(self, theta: gf.Array) -> SplineModel:
        coefficients = [basis.shapes @ theta[own] for basis, own in zip(self.bases, self.slices, strict=True)]
        return SplineModel([basis.grid for basis in self.bases], float(theta[0]), coefficients, self.link)


class Workshop:
    """Makes axes and layouts for one set of rows, and keeps the parts that trees share."""

    def __init__(self, rows: gf.Dataset, knowledge: Knowledge) -> None:
        self.rows, domain = rows, knowledge.domain
        self.scales = [
            Scale(j, np.ascontiguousarray(values), rows.weight, domain.low[j], domain.high[j], knowledge.marks(j))
            for j, values in enumerate(rows.X.T)
        ]
        lowest = np.quantile(rows.y, 0.05, weights=rows.weight, method="inverted_cdf")
        self._depth = max(-float(lowest), 0.25)
        target = rows.encoding.target
        least, self._most = target.encode(target.low), target.encode(target.high)
        # The fewer the rows, the further a new target may pass them.
        self._headroom = (self._most - least) * (0.5 + 100 / float(rows.weight.sum()))
        self._axes, self._bases = Memo[Axis](2048), Memo[Basis](192)
        self._shapes = Memo[tuple[gf.Array, gf.Array, gf.Array]](256)

    def axis(self, input: int, order: int, spans: int, positions: tuple[float, ...] = ()) -> Axis:
        return self._axes.get((input, order, spans, positions), self.scales[input].axis, order, spans, positions)

    def layout(self, structure: Structure, knowledge: Knowledge, *, ceiling: bool = True) -> Layout:
        covered = {frozenset(axis.input for axis in grid) for grid in structure.grids}
        bases = []
        for grid in structure.grids:
            inputs = [axis.input for axis in grid]
            parts = tuple(part for part in covered if len(part) < len(grid) and part.issubset(inputs))
            key: Hashable = (grid, frozenset(parts), structure.warp, structure.skew)
            bases.append(self._bases.get(key, self._basis, grid, parts, structure.warp, structure.skew))
        # A Bend of 1 puts the link's floor at the low end of the targets.
        bend = structure.bend / self._depth if knowledge.may_bend else 0.0
        # Factors that no row combines can multiply to any size.
        high = knowledge.ceiling(self._most, self._headroom) if bend and ceiling else knowledge.limits.high
        return Layout(bases, Link(bend, knowledge.limits.low, high))

    def _basis(self, grid: Grid, covered: tuple[frozenset[int], ...], warp: float, skew: float) -> Basis:
        """Products of a constant, a trend or a rough shape on each axis, but for those that a smaller grid has."""
        shapes, designs = [], []
        for axis in grid:
            scale = self.scales[axis.input]
            degrees, mass, rough = self._shapes.get(axis, scale.shapes, axis)
            shapes.append(np.column_stack([np.ones(axis.size), scale.trend(axis, mass, warp, skew), rough]))
            designs.append(shapes[-1].T @ degrees)
        index = np.indices([axis.size for axis in grid]).reshape(len(grid), -1)
        kept = index.any(axis=0)
        for part in covered:
            kept &= np.not_equal(index.T > 0, [axis.input in part for axis in grid]).any(axis=1)
        rough = (index.max(axis=0) > 1)[kept].astype(float)
        return Basis(grid, kronecker(shapes)[:, kept], rough, products(designs)[kept])
