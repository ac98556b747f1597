"""Trees for the search to start from, grown a grid at a time toward what the residuals and the knowledge ask for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import genofuzz as gf
from genofuzz_crl.layout import FIRST_VARIANCES
from genofuzz_crl.screening import Screen

if TYPE_CHECKING:
    from genofuzz_crl.fitness import PenalizedRisk
    from genofuzz_crl.solver import Solution

_SHARED = {"Bend": (0.4, 0.8, 1.1), "Warp": (0.0, 0.7, 1.4, 2.2), "Skew": (0.0, 1.0)}


class Nursery:
    """Every tree is built by the schema and checked against it, so a narrower grammar narrows the seeds too."""

    best: Solution
    tree: gf.Node

    def __init__(self, fitness: PenalizedRisk) -> None:
        self.fitness, self.genotype, self.schema = fitness, fitness.genotype, fitness.genotype.schema
        self.rows = fitness.solver.rows
        self.spans = min(max(round(len(self.rows) ** 0.5 / 4), 2), 8)
        self.grown: list[tuple[Solution, gf.Node]] = []

    def sprouts(self) -> list[gf.Node]:
        """The grids that the knowledge needs, plain and then ever richer."""
        if "Grid" not in self.schema.labels:
            return []
        clauses = self.fitness.knowledge.clauses
        named = sorted({input for clause in clauses for input in clause.inputs})
        joint = sorted({tuple(c.inputs) for c in clauses if c.needs_effect and 1 < len(c.inputs) <= 3})
        root = self.schema.sample(1, seed=0)[0]
        root = root.replace(**self.genotype.allowed(root.label, {"Bend": 0, "Warp": 0, "Skew": 0}))
        trees = [
            self._valid(
                root,
                [
                    *(self._grid([j], order, spans, rough) for j in named),
                    *(self._grid(own, order, 1, rough) for own in pairs),
                ],
            )
            for pairs in ([[], joint] if joint else [[]])
            for order, spans, rough in ((3, self.spans, 0.1), (2, 1, 0.1), (2, 12, 1e3), (3, 12, 1e3))[
                : 4 if named else 1
            ]
        ]
        return [tree for tree in trees if tree]

    def grow(self) -> list[gf.Node]:
        """The trees along the way, best first."""
        for tree in self.sprouts():
            self._consider(tree, tunings=3)
        if not self.grown:
            return []
        screen = Screen(self.rows, self.fitness.solver.workshop.scales)
        if self.rows.X.shape[1] <= 16:
            others = set(range(self.rows.X.shape[1])) - {inputs[0] for inputs in self._inputs() if len(inputs) == 1}
            self._try([*self.tree.children, *(self._grid([j], 3, self.spans) for j in sorted(others))], tunings=3)
        self._add(screen, widest=1)
        for _ in range(2):
            self._reshape()
            self._refine()
            self._add(screen, widest=3)
        self._refine()
        ranked = sorted(self.grown, key=lambda pair: round(pair[0].score, 6))
        return list(dict.fromkeys(tree for _, tree in ranked))[:16]

    def _add(self, screen: Screen, widest: int) -> None:
        failures, tried = 0, set[tuple[int, ...]]()
        while failures < 4 and len(tried) < 40:
            present = self._inputs()
            residual = self.fitness.solver.loss.residuals(self.rows, self.best.model(self.rows.X))
            if not (found := screen.best(residual, [own for own in present if len(own) < widest], {*present, *tried})):
                return
            inputs, degree = found
            tried.add(inputs)
            alone = [self._grid([j], 3, self.spans) for j in inputs if (j,) not in present]
            joint = [self._grid(inputs, *((2, 1), (3, 1), (3, 2), (3, 3))[degree - 1])] * (len(inputs) > 1)
            failures = 0 if self._try([*self.tree.children, *alone, *joint], tunings=2) else failures + 1

    def _reshape(self) -> None:
        for name, values in _SHARED.items():
            for value in values if name != "Bend" or self.fitness.knowledge.may_bend else ():
                tree = self.tree.replace(**self.genotype.allowed(self.tree.label, {name: value}))
                if tree != self.tree:
                    self._consider(self.schema.repair(tree))

    def _refine(self) -> None:
        """Make each grid finer while that pays, or else drop it or make it coarser."""
        for g in reversed(range(len(self.tree.children))):
            if self._idle(g):
                _ = self._swap(g, None) or self._swap(g, self._resized(g, 0))
            elif self._swap(g, self._resized(g, 2)):
                self._swap(g, self._resized(g, 2))
            else:
                self._swap(g, self._resized(g, 1, order=2))

    def _idle(self, g: int) -> bool:
        """Whether a grid's rough part is lost in the noise."""
        return bool(self.best.structure.variances[g, 1] * self.rows.weight.sum() < 3)

    def _swap(self, g: int, grid: gf.Node | None) -> bool:
        grids = self.tree.children
        return grid != grids[g] and self._try([*grids[:g], *([grid] if grid else []), *grids[g + 1 :]])

    def _resized(self, g: int, factor: int, order: int | None = None) -> gf.Node:
        grid = self.tree.children[g]
        axes = []
        for axis in grid.children:
            spans = axis.values.get("Spans", 1)
            changes = {"Spans": max(spans * factor, 1), "Order": axis["Order"] if factor else 2}
            if order:
                changes = {"Spans": spans + (axis["Order"] > order), "Order": order}
            axes.append(axis.replace(**self.genotype.allowed("Axis", changes)))
        return grid.replace(children=axes)

    def _inputs(self) -> list[tuple[int, ...]]:
        return [tuple(axis.input for axis in grid) for grid in self.best.structure.grids]

    def _grid(self, inputs: Sequence[int], order: int, spans: int, rough: float = FIRST_VARIANCES[1]) -> gf.Node:
        allowed, scales = self.genotype.allowed, self.fitness.solver.workshop.scales
        axes = [
            self.schema.node(
                "Axis",
                **allowed("Axis", {"Input": j, "Order": order if len(scales[j].distinct) > 2 else 2, "Spans": spans}),
            )
            for j in inputs
        ]
        return self.schema.node("Grid", *axes, **allowed("Grid", {"Trend": FIRST_VARIANCES[0], "Roughness": rough}))

    def _valid(self, root: gf.Node, grids: Sequence[gf.Node]) -> gf.Node | None:
        tree = root.replace(children=grids)
        try:
            self.schema.validate(tree)
        except gf.GenofuzzError:
            return None
        return tree

    def _try(self, grids: Sequence[gf.Node], tunings: int = 1) -> bool:
        return self._consider(self._valid(self.tree, grids), tunings)

    def _consider(self, tree: gf.Node | None, tunings: int = 1) -> bool:
        """Score a tree, and go on from it if it is the best so far."""
        if tree is None or (solution := self.fitness.solution(tree, tunings)) is None:
            return False
        tree = self.genotype.tuned(tree, solution.structure.variances)
        self.grown.append((solution, tree))
        if len(self.grown) > 1 and solution.score >= self.best.score - 1e-6:
            return False
        self.best, self.tree = solution, tree
        return True
