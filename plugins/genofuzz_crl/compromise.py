"""The coefficients that minimise eq. (4) for one layout.

"Each statement has at least this degree" is a set of linear inequalities, so for given levels the best coefficients
are one convex quadratic programme. The levels are searched, since the risk can have two minima along one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import daqp
import numpy as np

import genofuzz as gf
from genofuzz_crl.degrees import Gauge, Probe
from genofuzz_crl.evidence import Posterior
from genofuzz_crl.guarantees import TOLERANCE, Guard
from genofuzz_crl.layout import Layout
from genofuzz_crl.model import SplineModel
from genofuzz_crl.statements import Knowledge

_ROUNDS = 100
_COARSE_LEVELS = (1.0, 0.9, 0.6, 0.25)
_FINE_LEVELS = (1.0, 0.999, 0.99, 0.97, *np.linspace(0.95, 0.05, 19))


class Candidate(NamedTuple):
    theta: gf.Array
    squares: float
    """The squared errors plus the roughness penalty."""
    degrees: list[float]
    """Of the vague statements, and then of the user's own constraints."""
    held: Sequence[gf.Array] | gf.Array = ()
    floors: Sequence[float] | gf.Array = ()
    """The inequalities held @ θ ≥ floors, which keep what was gained for the user's constraints."""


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
        self.cuts, self.least = np.empty((0, layout.size)), np.empty(0)

    def best(self, posterior: Posterior, thorough: bool) -> Candidate | None:
        """None if the layout cannot keep the guarantees."""
        self.posterior = posterior
        self.whitened = {gauge: (posterior.whitening @ gauge.design).T for own in self.gauges for gauge in own}
        self.near, levels = posterior.mean, [0.0] * len(self.gauges)
        best = self._solve(levels)
        if best is None or not self.demands.weight or min(best.degrees, default=1.0) > 1 - 1e-6:
            return best
        if self.gauges:
            best, levels = self._search_levels(best, thorough)
        for k in list(range(len(self.demands.own))) * (8 if thorough else 1):
            best = self._climb(best, levels, k)
        return best

    def objective(self, candidate: Candidate) -> float:
        return self.risk(candidate.squares) - self.demands.weight * self.demands.conjunction(candidate.degrees)

    def _search_levels(self, free: Candidate, thorough: bool) -> tuple[Candidate, list[float]]:
        count, weight, ladder = len(self.gauges), self.demands.weight, _FINE_LEVELS if thorough else _COARSE_LEVELS
        best, levels, self.near = free, [0.0] * count, free.theta

        def consider(trial: list[float]) -> None:
            nonlocal best, levels
            if (found := self._solve(trial)) and self.objective(found) < self.objective(best) - 1e-9:
                best, levels, self.near = found, trial, found.theta

        def may_pay(degrees: list[float]) -> bool:
            """Whether these degrees would win if they cost nothing in fit."""
            hoped = self.objective(free._replace(degrees=degrees + best.degrees[count:]))
            return hoped < self.objective(best) - (1e-4 if thorough else 0.02) * weight

        for level in ladder:  # All together first: under a t-norm, raising one statement alone may gain nothing.
            if may_pay([max(level, degree) for degree in free.degrees[:count]]):
                consider([level] * count)
        # The statements that the data like best choose first.
        for i in sorted(range(count), key=lambda i: -free.degrees[i]) * (1 + thorough) * (count > 1):
            for level in (*ladder, 0.0):
                if level != levels[i] and may_pay([*[1.0] * i, max(level, free.degrees[i]), *[1.0] * (count - i - 1)]):
                    consider([*levels[:i], level, *levels[i + 1 :]])
        for step in (0.025, -0.025, 0.012, -0.012, 0.006, -0.006) * thorough:
            for i in range(count):
                if 0 < levels[i] < 0.99:
                    consider([*levels[:i], min(levels[i] + step, 1.0), *levels[i + 1 :]])
        return best, levels

    def _climb(self, best: Candidate, levels: list[float], k: int) -> Candidate:
        """A step up the numerical gradient of one of the user's constraints, which are opaque to us."""
        if best.degrees[len(levels) + k] > 1 - 1e-4:
            return best
        whitening, constraint = self.posterior.whitening, self.demands.own[k]
        for reach in (1e-3, 0.3, 3.0):  # A degree that is flat here may rise further off.
            steps = whitening * (reach / np.abs(whitening).max(axis=1, keepdims=True))
            sides = [[constraint(self.layout.model(best.theta + sign * step)) for step in steps] for sign in (1, -1)]
            slopes = np.subtract(*np.log(np.add(sides, 1e-300))) * np.abs(whitening).max(axis=1)
            if slopes.any():
                break
        else:
            return best
        row = np.linalg.solve(whitening, slopes / np.linalg.norm(slopes))
        start, unit, origin = row @ best.theta, float(np.sqrt(best.squares / self.posterior.rows)), best
        for distance in unit * 1.5 ** np.arange(-4, 16):
            found = self._solve(levels, (np.vstack([*origin.held, row]), np.r_[origin.floors, start + distance]))
            best = min(best, found or best, key=self.objective)
        return best

    def _solve(self, levels: list[float], held: tuple[gf.Array, gf.Array] | None = None) -> Candidate | None:
        mean, whitening = self.posterior.mean, self.posterior.whitening
        blocks = [(self.cuts @ whitening.T, self.least - self.cuts @ mean, np.full(len(self.least), np.inf))]
        for level, gauges in zip(levels, self.gauges, strict=True):
            for gauge in gauges if level else ():
                low, high = gauge.bounds(level, self.near)
                binding, now = (low > -np.inf) | (high < np.inf), mean @ gauge.design
                blocks.append((self.whitened[gauge][binding], (low - now)[binding], (high - now)[binding]))
        cuts = [held] if held else []
        for _ in range(_ROUNDS):
            blocks += [(rows @ whitening.T, least - rows @ mean, np.full(len(rows), np.inf)) for rows, least in cuts]
            if (u := _shortest(*map(np.concatenate, zip(*blocks, strict=True)))) is None:
                return None
            theta = mean + u @ whitening
            cuts = [(rows, np.full(len(rows), least)) for guard in self.guards for rows, least in guard.cuts(theta)]
            if not cuts:
                degrees = [min(gauge.degree(theta) for gauge in gauges) for gauges in self.gauges]
                degrees += [constraint(self.layout.model(theta)) for constraint in self.demands.own]
                return Candidate(theta, self.posterior.least + float(u @ u), degrees, *(held or ()))
            self.cuts, self.least = map(np.concatenate, zip((self.cuts, self.least), *cuts, strict=True))
        return None


def _shortest(rows: gf.Array, low: gf.Array, high: gf.Array) -> gf.Array | None:
    """The shortest u with low ≤ rows @ u ≤ high, or None."""
    size = rows.shape[1]
    if np.all((low <= 0) & (high >= 0)):
        return np.zeros(size)
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    idle = norms < 1e-12
    if np.any((low > high) | (low == np.inf) | (high == -np.inf) | idle & ((low > TOLERANCE) | (high < -TOLERANCE))):
        return None
    rows, norms = rows[~idle], norms[~idle]
    # A little slack keeps an interior where the inequalities force a stretch to be flat.
    low, high = (low[~idle] - TOLERANCE / 10) / norms, (high[~idle] + TOLERANCE / 10) / norms
    if not len(rows):
        return np.zeros(size)
    precision = TOLERANCE / 2 / max(norms.max(), 1.0)
    u, _, status, _ = daqp.solve(
        np.eye(size),
        np.zeros(size),
        rows / norms[:, None],
        np.minimum(high, 1e30),
        np.maximum(low, -1e30),
        primal_tol=precision,
    )
    return np.asarray(u) if status > 0 else None
