"""From a structure to its best model and penalized risk, eq. (4)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

import genofuzz as gf
from genofuzz_crl.compromise import Compromise, Demands
from genofuzz_crl.degrees import weakest
from genofuzz_crl.evidence import Loss, Posterior, Squares
from genofuzz_crl.layout import Layout, Structure, Workshop
from genofuzz_crl.model import Link, SplineModel
from genofuzz_crl.splines import rule_count
from genofuzz_crl.statements import Knowledge
from genofuzz_fuzzy.threads import one_thread

SEARCH_ROWS = 3000
"""The search looks at no more rows than this. The winner's coefficients come from all."""

_NATS_A_JOIN, _NATS_A_KNOT, _NATS_UNNAMED, _NATS_IGNORED = 2.0, 2.5, 1.0, 3.0
_LEAST_NOISE = 0.05
"""Under a scatter of 1, the noise at the link's floor over that at the mean."""
_RULES_A_NAT = 40
"""So many rules cost one nat, and twice as many four: a long model must earn its reading."""


@dataclass(frozen=True, eq=False)
class Solution:
    structure: Structure
    """With the variances that were used."""
    layout: Layout
    theta: gf.Array
    risk: float
    """R_emp."""
    degrees: list[float]
    score: float
    """R_pen."""

    @property
    def model(self) -> SplineModel:
        return self.layout.model(self.theta)


class Solver:
    def __init__(self, data: gf.Dataset, knowledge: Knowledge, loss: Loss, paper_risk: bool) -> None:
        self.data, self.loss, self.paper_risk = data, loss, paper_risk
        self.rows = data.take(np.linspace(0, len(data) - 1, min(len(data), SEARCH_ROWS)).astype(np.intp))
        self.workshop = Workshop(self.rows, knowledge)
        self.named = set(knowledge.named)

    @one_thread()
    def solve(
        self, structure: Structure, demands: Demands, tunings: int = 1, thorough: bool = False
    ) -> Solution | None:
        """The best model on the search's rows, after `tunings` updates of the variances. None if there is none."""
        # Nobody knows how high a user's own constraint wants the model.
        rows, layout = self.rows, self.workshop.layout(structure, demands.knowledge, ceiling=not demands.own)
        design = layout.stack(np.ones(len(rows)), lambda basis: basis.design)
        return self._settle(structure, layout, demands, rows, design, tunings, thorough)

    @one_thread()
    def finish(self, structure: Structure, demands: Demands, tunings: int = 6) -> Solution | None:
        """The best model on all rows, with the vague statements tested densely."""
        found = self.solve(structure, demands, tunings, thorough=True)
        for _ in range(1 + 7 * bool(demands.probes)):
            if found and len(self.data) > len(self.rows):
                found = self._on_all_rows(found, demands)
            if found is None or (tighter := self._tightened(found, demands)) is demands:
                break
            demands = tighter
            if len(self.data) == len(self.rows):
                found = self.solve(found.structure, demands, thorough=True) or found
        return found

    def risk(self, squares: float, rows: float) -> float:
        """The part of R_emp that depends on the coefficients."""
        if self.paper_risk:
            return squares / rows * self.data.encoding.target.scale**2
        return rows / 2 * math.log(squares / rows + 1e-300)

    def noise(self, structure: Structure, layout: Layout, rows: gf.Dataset, sums: gf.Array) -> gf.Array | float:
        """Each row's noise over their geometric mean, which keeps the scatter out of the likelihood's other terms.

        Taken as even, noise that grows with the target would have the rules chase the few largest rows.
        """
        if not (structure.scatter and layout.link.bend) or self.paper_risk or self.loss.epsilon is not None:
            return 1.0
        logs = structure.scatter * np.log(layout.link.gain(sums) + _LEAST_NOISE)
        return np.asarray(np.exp(logs - np.average(logs, weights=rows.weight)))

    def _working(
        self, structure: Structure, layout: Layout, rows: gf.Dataset, sums: gf.Array | None
    ) -> tuple[gf.Array, gf.Array]:
        targets, weight = self.loss.working(rows, layout.link, sums)
        return targets, weight / self.noise(structure, layout, rows, targets if sums is None else sums) ** 2

    def _settle(
        self,
        structure: Structure,
        layout: Layout,
        demands: Demands,
        rows: gf.Dataset,
        given: gf.Array | Squares,
        tunings: int,
        thorough: bool,
    ) -> Solution | None:
        """Alternate the coefficients with the variances, and with the rows' weights where a link or the loss asks.

        `given` is the rows' design matrix, or where that would be too large their squares, with the weights fixed.
        """

        def squares_near(theta: gf.Array | None) -> Squares:
            if isinstance(given, Squares):
                return given
            return Squares.of(given, *self._working(structure, layout, rows, None if theta is None else theta @ given))

        count, variances = float(rows.weight.sum()), structure.variances
        compromise = Compromise(layout, demands, lambda squares: self.risk(squares, count))
        warm_up = 0 if isinstance(given, Squares) else bool(layout.link.bend) + 2 * (self.loss.epsilon is not None)
        try:
            squares = squares_near(None)
            for _ in range(warm_up):
                squares = squares_near(Posterior(squares, layout, variances, count).mean)
            while True:
                posterior = Posterior(squares, layout, variances, count)
                if (best := compromise.best(posterior, thorough and not tunings)) is None:
                    return None
                if not tunings:
                    break
                variances, tunings = posterior.tuned(best.theta, best.squares), tunings - 1
                squares = squares_near(best.theta) if warm_up else squares
        except np.linalg.LinAlgError:
            return None
        penalty = float(posterior.precision @ best.theta**2)
        total = max(best.squares - penalty, 0.0)
        if warm_up and not isinstance(given, Squares):
            sums = best.theta @ given
            residual = (rows.y - Link(layout.link.bend)(sums)) / self.noise(structure, layout, rows, sums)
            total = self.loss.total(residual, rows.weight)
        if self.paper_risk:
            risk = self.risk(total, count)
        else:
            risk = self.risk(total + penalty + posterior.floor, count)
            risk += posterior.occam + posterior.unlikeness + self._charge(structure)
        score = risk - demands.weight * demands.conjunction(best.degrees)
        tuned = replace(structure, variances=variances)
        return Solution(tuned, layout, best.theta, risk, best.degrees, score) if math.isfinite(score) else None

    def _charge(self, structure: Structure) -> float:
        """Nats for the choices that the search made, which the marginal likelihood does not see.

        An input that the knowledge names is taken to matter: its own grid is free, and ignoring it is not.
        """
        choice = math.log(max(self.data.X.shape[1] / 4, 1.0))
        alone = sum(len(grid) == 1 and grid[0].input not in self.named for grid in structure.grids)
        joint = [len(grid) for grid in structure.grids if len(grid) > 1]
        ignored = self.named - {axis.input for grid in structure.grids for axis in grid}
        return (
            alone * (choice + _NATS_UNNAMED)
            + sum(axes * choice + (axes - 1) * _NATS_A_JOIN for axes in joint)
            + len(ignored) * _NATS_IGNORED
            + structure.free_knots * _NATS_A_KNOT
            + (sum(map(rule_count, structure.grids)) / _RULES_A_NAT) ** 2
        )

    def _on_all_rows(self, found: Solution, demands: Demands) -> Solution | None:
        data, layout = self.data, found.layout
        is_linear = not layout.link.bend and self.loss.epsilon is None
        for _ in range(1 if is_linear else min(max(100_000 // len(data), 1), 3)):
            sums = None if is_linear else found.model.sums(data.X)
            targets, weight = self._working(found.structure, layout, data, sums)
            blocks = (slice(start, start + 2048) for start in range(0, len(data), 2048))
            squares = reduce(
                Squares.__add__, (Squares.of(layout.design(data.X[b]), targets[b], weight[b]) for b in blocks)
            )
            better = self._settle(found.structure, layout, demands, data, squares, 4, True)
            if better is None:
                return None
            found = better
        return found

    def _tightened(self, found: Solution, demands: Demands) -> Demands:
        """The demands with more points wherever a clause is weaker than its probe showed."""
        model, probes, changed = found.model, [], False
        for own, claimed in zip(demands.probes, found.degrees, strict=False):
            lows = [weakest(probe, model, self.data.X) for probe in own]
            if demands.weight and min(degree for degree, _ in lows) < claimed - 0.002:
                own = [p.at(np.vstack([p.points, points])) for p, (_, points) in zip(own, lows, strict=True)]
                changed = True
            probes.append(own)
        return replace(demands, probes=probes) if changed else demands
