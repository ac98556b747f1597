"""The coefficients that minimise eq. (4) for one layout.

"Each statement has at least this degree" is a set of linear inequalities, so for given levels the best coefficients
are one convex quadratic programme. The levels are searched, since the risk can have two minima along one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import genofuzz as gf
from genofuzz_crl.degrees import Gauge, Probe
from genofuzz_crl.evidence import Posterior
from genofuzz_crl.guarantees import Guard
from genofuzz_crl.layout import Layout
from genofuzz_crl.model import SplineModel
from genofuzz_crl.programme import Programme
from genofuzz_crl.statements import Knowledge

_ROUNDS, _NEW_POINTS = 100, 24
_COARSE_LEVELS = (0.995, 0.9, 0.6, 0.25)
_FINE_LEVELS = (1.0, 0.999, 0.99, 0.97, *np.linspace(0.95, 0.05, 19))


class Candidate(NamedTuple):
    theta: gf.Array
    squares: float
    """The squared errors plus the roughness penalty."""
    degrees: list[float]
    """Of the vague statements, and then of the user's own constraints."""


@dataclass(frozen=True)
class Demands:
    """What a model is held to."""

    knowledge: Knowledge
    probes: Sequence[Sequence[Probe]]
    """For each vague statement, a probe for each clause."""
    own: Sequence[Callable[[SplineModel], float]]
    weight: float
    conjunction: Callable[[Sequence[float]], float]


class Compromise:
    """The demands on one layout. The cuts that it finds serve all later solves."""

    def __init__(self, layout: Layout, demands: Demands, risk: Callable[[float], float]) -> None:
        self.layout, self.demands, self.risk = layout, demands, risk
        knowledge = demands.knowledge
        self.guards = [Guard(c, layout, knowledge.domain) for s in knowledge.guarantees for c in s.clauses]
        self.gauges = [[Gauge(probe, layout) for probe in probes] for probes in demands.probes]
        self.programme = Programme(layout.size)
        self.watched: dict[Gauge, dict[int, int]] = {gauge: {} for own in self.gauges for gauge in own}
        """The programme's row for each of a gauge's points that has joined it."""
        self.levels: list[float] = []

    def best(self, posterior: Posterior, thorough: bool) -> Candidate | None:
        """None if the layout cannot keep the guarantees. Unless `thorough`, the last call's levels serve again."""
        self.programme.under(posterior)
        self.near = posterior.mean
        best = self._solve(self.levels) if self.levels and not thorough else None
        if best is None:
            self.levels = [0.0] * len(self.gauges)
            if (best := self._solve(self.levels)) and self.gauges and self.demands.weight:
                best, self.levels = self._search_levels(best, thorough)
        if best and self.demands.weight:
            steps: list[int] = []
            for k in list(range(len(self.demands.own))) * (8 if thorough else 1):
                best = self._climb(best, k, steps)
            self.programme.low[steps] = -np.inf
        return best

    def objective(self, candidate: Candidate) -> float:
        return self.risk(candidate.squares) - self.demands.weight * self.demands.conjunction(candidate.degrees)

    def _search_levels(self, free: Candidate, thorough: bool) -> tuple[Candidate, list[float]]:
        count, ladder = len(self.gauges), _FINE_LEVELS if thorough else _COARSE_LEVELS
        best, levels, self.near = free, [0.0] * count, free.theta
        worthwhile = self.demands.weight * (1e-4 if thorough else 0.02)

        def consider(trial: list[float], hoped: list[float]) -> None:
            """Solve for these levels, unless the hoped-for degrees would not win even at no cost in fit."""
            nonlocal best, levels
            ideal = free._replace(degrees=hoped + best.degrees[count:])
            if trial != levels and self.objective(ideal) < self.objective(best) - worthwhile:
                found = self._solve(trial)
                if found and self.objective(found) < self.objective(best) - 1e-9:
                    best, levels, self.near = found, trial, found.theta

        for level in ladder:  # All together first: under a t-norm, raising one statement alone may gain nothing.
            if count == 1 or level == ladder[0] or self.demands.conjunction is not math.fsum:
                consider([level] * count, [max(level, degree) for degree in free.degrees[:count]])
        # The statements that the data like best choose first.
        for i in sorted(range(count), key=lambda i: -free.degrees[i]) * (1 + thorough) * (count > 1):
            for level in (*ladder, 0.0):
                if level > free.degrees[i] or (levels[i] and not level):
                    others = [1.0] * count if thorough else best.degrees[:count]
                    consider(_with(levels, i, level), _with(others, i, max(level, free.degrees[i])))
        for step, i in itertools.product((0.025, -0.025, 0.012, -0.012, 0.006, -0.006) * thorough, range(count)):
            if 0 < levels[i] < 0.99:
                consider(_with(levels, i, min(levels[i] + step, 1.0)), [1.0] * count)
        return best, levels

    def _climb(self, best: Candidate, k: int, taken: list[int]) -> Candidate:
        """A step up the numerical gradient of a user's constraint. An inequality in `taken` holds the gain."""
        if best.degrees[len(self.gauges) + k] > 1 - 1e-4:
            return best
        programme, constraint = self.programme, self.demands.own[k]
        whitening = programme.posterior.whitening
        for reach in (1e-3, 0.3, 3.0):  # A degree that is flat here may rise further off.
            steps = whitening * (reach / np.abs(whitening).max(axis=1, keepdims=True))
            sides = [[constraint(self.layout.model(best.theta + sign * step)) for step in steps] for sign in (1, -1)]
            slopes = np.subtract(*np.log(np.add(sides, 1e-300))) * np.abs(whitening).max(axis=1)
            if slopes.any():
                break
        else:
            return best
        row = np.linalg.solve(whitening, slopes / np.linalg.norm(slopes))
        start, noise = float(row @ best.theta), (best.squares / programme.posterior.rows) ** 0.5
        taken += programme.add(row[None], reached := -np.inf)
        for least in start + noise * 1.5 ** np.arange(-4, 16):
            programme.low[taken[-1]] = least
            if (found := self._solve(self.levels)) and self.objective(found) < self.objective(best):
                best, reached = found, least
        programme.low[taken[-1]] = reached
        return best

    def _solve(self, levels: list[float]) -> Candidate | None:
        """Few of the inequalities bind, so each joins the programme only once a solution has broken it."""
        programme, pairs = self.programme, zip(levels, self.gauges, strict=True)
        bounds = {gauge: gauge.bounds(level, self.near) for level, own in pairs if level for gauge in own}
        for gauge, watched in self.watched.items():
            ends = [end[list(watched)] for end in bounds[gauge]] if gauge in bounds else (-np.inf, np.inf)
            programme.low[list(watched.values())], programme.high[list(watched.values())] = ends
        for _ in range(_ROUNDS):
            if (solved := programme.solve()) is None:
                return None
            (theta, squares), known = solved, len(programme.rows)
            for gauge, (low, high) in bounds.items():
                sums = theta @ gauge.design
                excess = np.maximum(low - sums, sums - high)
                excess[list(self.watched[gauge])] = 0.0
                if worst := np.argsort(-excess)[: min(np.sum(excess > 1e-7), _NEW_POINTS)].tolist():
                    places = programme.add(gauge.design[:, worst].T, low[worst], high[worst])
                    self.watched[gauge].update(zip(worst, places, strict=True))
            for guard in self.guards:
                for rows, least in guard.cuts(theta):
                    programme.add(rows, least)
            if len(programme.rows) == known:
                degrees = [min(gauge.degree(theta) for gauge in gauges) for gauges in self.gauges]
                return Candidate(theta, squares, degrees + [own(self.layout.model(theta)) for own in self.demands.own])
        return None


def _with(values: Sequence[float], i: int, value: float) -> list[float]:
    return [*values[:i], value, *values[i + 1 :]]
