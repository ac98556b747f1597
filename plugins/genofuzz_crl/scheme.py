"""The paper's way with coefficients (section 4.3): they are genes, which least squares corrects only from close by."""

from __future__ import annotations

import math

import numpy as np

import genofuzz as gf
from genofuzz_crl.fitness import PenalizedRisk, rounded
from genofuzz_crl.model import Link, SplineModel
from genofuzz_crl.splines import Axis


class PaperScheme(PenalizedRisk):
    """The k-th knot's Coefficient, in the target's own units, is the consequent of the k-th rule."""

    def prepare(self, schema: gf.Schema) -> None:
        by = "the paper's scheme for coefficients (see the grammar crl-paper)"
        schema.require({"LinVar": ("Order",), "Knot": ("KnotPos", "Coefficient")}, by=by)
        if guarantees := self.knowledge.guarantees:
            message = "The paper's scheme for coefficients cannot keep a guarantee. Write 'roughly' before this line."
            raise self.knowledge.source.error(guarantees[0].offset, message)
        super().prepare(schema)
        if any(len(tree.find("LinVar")) != 1 or not tree.find("LinVar-Selector") for tree in schema.sample(50, seed=0)):
            raise gf.GenofuzzError(f"{schema.source.name}: {by} needs just one LinVar, and its selector, in each tree.")

    def seeds(self, schema: gf.Schema) -> list[gf.Node]:
        """Random coefficients would never come within the threshold of least squares, so trees start from it."""
        return [self._corrected(tree, math.inf) for tree in schema.sample(100, seed=0)]

    def __call__(self, tree: gf.Node) -> gf.Score:
        tree = self._corrected(tree, self.options.threshold)
        model, data = self.model(tree), self.data
        risk = self.solver.risk(float(data.weight @ (data.y - model(data.X)) ** 2), float(data.weight.sum()))
        degrees = [min(float(probe.of_model(model).min()) for probe in own) for own in self.demands.probes]
        degrees += [constraint(model) for constraint in self.own]
        return gf.Score(rounded(risk - self.demands.weight * self.demands.conjunction(degrees)), tree=tree)

    def model(self, tree: gf.Node) -> SplineModel:
        axis = self._axis(tree)
        genes = np.array([knot["Coefficient"] for knot in tree.find("Knot")])
        return SplineModel([(axis,)], 0.0, [self.data.encoding.target.encode(np.resize(genes, axis.size))], Link())

    def _axis(self, tree: gf.Node) -> Axis:
        return self.genotype.structure(tree).grids[0][0]

    def _corrected(self, tree: gf.Node, threshold: float) -> gf.Node:
        axis, rows = self._axis(tree), self.solver.rows
        root = np.sqrt(rows.weight)
        least = np.linalg.lstsq((axis.memberships(rows.X[:, axis.input]) * root).T, rows.y * root)[0].astype(float)
        gene, knots = self.genotype.schema.variable("Knot", "Coefficient"), tree.find("Knot")
        changes = {
            knot: knot.replace(Coefficient=gene.clip(value))
            for knot, value in zip(knots, rows.encoding.target.decode(least).tolist(), strict=False)
            if abs(value - knot["Coefficient"]) < threshold
        }

        def changed(node: gf.Node) -> gf.Node:
            return node.replace(children=map(changed, node.children)) if node.children else changes.get(node, node)

        return self.genotype.schema.repair(changed(tree)) or tree
