"""The paper's interactive learning: what each statement costs, what opposes it, and what another λ would give.

All of it comes from solving the winner's structure, and one grown with no knowledge, again with other demands.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import genofuzz as gf
from genofuzz_crl.compromise import Demands
from genofuzz_crl.constraints import OwnConstraint
from genofuzz_crl.degrees import weakest
from genofuzz_crl.fitness import PenalizedRisk
from genofuzz_crl.layout import FIRST_VARIANCES, Structure
from genofuzz_crl.model import SplineModel
from genofuzz_crl.solver import Solution
from genofuzz_crl.statements import Statement
from genofuzz_crl.verdicts import PathStep, Verdict

_PATH = (0.0, 0.03, 0.1, 0.3, 1.0, 10.0)
"""Multiples of λ."""
_INSISTING = 1e9
_CLEARLY = 5.0
"""The nats by which another structure must beat the winner's, so that chance is not charged to a statement."""


class Audit:
    def __init__(self, fitness: PenalizedRisk, tree: gf.Node, model: SplineModel) -> None:
        self.solver, self.demands, self.model = fitness.solver, fitness.demands, model
        self.knowledge, self.rows, self.data = fitness.knowledge, fitness.solver.rows, fitness.data
        self.items: list[Statement | OwnConstraint] = [*self.knowledge.statements, *fitness.own]
        self.weighed: list[Statement | OwnConstraint] = [*self.knowledge.vague, *fitness.own]
        self.typical_weight = fitness.options.weight or replace(fitness.options, knowledge_weight=None).weight
        # The search drops an input whose effect the knowledge forbids. The data need it back to make their case.
        structure = fitness.genotype.structure(tree)
        lacking = sorted(self.solver.named - {axis.input for grid in structure.grids for axis in grid})
        added = [(self.solver.workshop.axis(j, fitness.genotype.order(j, 3), 3),) for j in lacking]
        variances = np.vstack([structure.variances, *[FIRST_VARIANCES] * len(added)])
        self.structure = replace(structure, grids=(*structure.grids, *added), variances=variances)
        self.loose = replace(self.structure, variances=np.maximum(variances, 100.0))
        self.unaided = [fitness.genotype.structure(own) for own in fitness.unaided()] if self.items else []

    def verdicts(self) -> list[Verdict]:
        if not self.items:
            return []
        whole = self._solved(self.demands)
        found = dict(zip(map(id, self.weighed), self._degrees(self.model), strict=True))
        clashes = [pair for item in self.weighed if found[id(item)][0] < 0.9 for pair in self._clashes(item)]
        verdicts = []
        for item in self.items:
            degree, where = found.get(id(item), (1.0, ""))
            freed, rivals = self._freed(self._without([item]))
            free, bound = self._errors(freed), self._errors(self._solved(self.demands, rivals) if rivals else whole)
            cost = self._rise(free, bound)
            if degree < 0.9:
                alone = self._without([rival for rival in self.weighed if rival is not item])
                bound = self._errors(self._solved(replace(alone, weight=_INSISTING), rivals))
            rise = self._rise(free, bound)
            opposed = rise > 0.02 and self.rows.weight.sum() * math.log1p(rise) > 12
            worst = np.argsort(self.rows.weight * (free - bound).round(9), kind="stable")[: 5 * (opposed or rise > 0.1)]
            rows = tuple(self.rows.rows[worst].tolist())
            conflicts = tuple(own.text for own in self.items if {id(item), id(own)} in clashes)
            line, sharp = (item.line, item.sharp) if isinstance(item, Statement) else (None, False)
            verdicts.append(Verdict(item.text, line, sharp, degree, where, cost, bool(opposed), rows, conflicts))
        return verdicts

    def path(self) -> list[PathStep]:
        """Each λ takes the best of the models found for any λ, so that the degree never falls along the path."""
        if not self.weighed:
            return []
        share = 1.0 if self.solver.paper_risk else float(self.rows.weight.sum() / self.data.weight.sum())
        weights = [self.typical_weight * multiple for multiple in _PATH]
        _, rivals = self._freed(replace(self.demands, weight=0.0))
        solutions = [self._solved(replace(self.demands, weight=own * share), rivals, thorough=True) for own in weights]
        pool = [(own, [degree for degree, _ in self._degrees(own.model)]) for own in solutions if own]
        conjunction, steps = self.demands.conjunction, []
        for weight in weights if pool else ():
            own, degrees = min(pool, key=lambda pair: pair[0].risk - weight * share * conjunction(pair[1]))
            rmse = math.sqrt(np.average(self._errors(own), weights=self.rows.weight)) * self.data.encoding.target.scale
            degree = conjunction(degrees) / conjunction([1.0] * len(degrees))
            steps.append(PathStep(weight, rmse, degree, tuple(degrees), own.model))
        return steps

    def _clashes(self, item: Statement | OwnConstraint) -> list[set[int]]:
        """This statement paired with each that cannot hold beside it as well as alone, whatever the data."""

        def reached(*kept: Statement | OwnConstraint) -> float:
            demands = self._without([own for own in self.items if own not in kept])
            found = self.solver.solve(
                replace(self.loose, bend=0.0), replace(demands, weight=_INSISTING, conjunction=math.fsum), 0
            )
            return sum(found.degrees) if found else math.nan

        alone, others = reached(item), [own for own in self.items if own is not item]
        return [{id(item), id(own)} for own in others if reached(item, own) < alone + reached(own) - 0.15]

    def _freed(self, demands: Demands) -> tuple[Solution | None, list[Structure]]:
        """The best model under lighter demands, and its structure if that is one that the knowledge kept out."""
        own = self._solved(demands)
        margin = 0.0 if self.solver.paper_risk else _CLEARLY
        for structure in self.unaided:
            if (found := self.solver.solve(structure, demands, 3)) and (not own or found.score < own.score - margin):
                return found, [structure]
        return own, []

    def _solved(self, demands: Demands, rivals: Sequence[Structure] = (), thorough: bool = False) -> Solution | None:
        """From the winner's variances and from loose ones, since a stiff model never learns what it is missing."""
        found = [self.solver.solve(start, demands, 3, thorough) for start in (self.structure, self.loose, *rivals)]
        return min(filter(None, found), key=lambda solution: solution.score, default=None)

    def _without(self, dropped: list[object]) -> Demands:
        knowledge = self.knowledge.without(dropped)
        probes = [own for s, own in zip(self.knowledge.vague, self.demands.probes, strict=True) if s not in dropped]
        return replace(
            self.demands, knowledge=knowledge, probes=probes, own=[c for c in self.demands.own if c not in dropped]
        )

    def _errors(self, solution: Solution | None) -> gf.Array:
        return self.solver.loss.residuals(self.rows, (solution.model if solution else self.model)(self.rows.X)) ** 2

    def _rise(self, free: gf.Array, bound: gf.Array) -> float:
        """The share by which the RMSE rises. The small term keeps an exact fit from making any rise look large."""
        before, after = (np.average(errors, weights=self.rows.weight) + 1e-6 for errors in (free, bound))
        return max(math.sqrt(after / before) - 1, 0.0)

    def _degrees(self, model: SplineModel) -> list[tuple[float, str]]:
        """For each statement that is weighed, its degree and its weakest point in words."""
        found = []
        for probes in self.demands.probes:
            degree, points, clause = min(
                ((*weakest(probe, model, self.data.X), probe.clause) for probe in probes), key=lambda low: low[0]
            )
            pinned = {j for _, pins in clause.quantity.terms for j, _ in pins}
            shown = [j for j in clause.inputs if j not in pinned] or [
                j for j in range(points.shape[1]) if j not in pinned
            ][:4]
            found.append((degree, self._place(points[0], shown) if degree < 0.995 else ""))
        return found + [(constraint(model), "") for constraint in self.demands.own]

    def _place(self, point: gf.Array, inputs: list[int]) -> str:
        features = [(self.data.encoding.features[j], float(point[j])) for j in inputs]
        return ", ".join(
            f"{f.name} = {f.format(f.decode(x))}"
            if f.kind in ("number", "date")
            else f"{f.column} = {f.level or 'missing'}"
            for f, x in features
            if f.kind in ("number", "date") or x > 0.5
        )
