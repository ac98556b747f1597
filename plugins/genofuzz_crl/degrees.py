"""A vague clause's degree, eq. (6): the infimum over points, and the inequalities that hold it above a level."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import genofuzz as gf
from genofuzz_crl.layout import Basis, Layout
from genofuzz_crl.logic import Implication
from genofuzz_crl.model import SplineModel
from genofuzz_crl.statements import Box, Clause, moved

NEAREST, MOST_ROWS = 20, 2000
"""The inputs that a clause does not name come from the rows that meet its premise, or else from the nearest 20."""

_COARSE, _DENSE = 160, 60_000


@dataclass(frozen=True, eq=False)
class Probe:
    """Points at which a clause is tested."""

    clause: Clause
    points: gf.Array
    domain: Box
    implication: Implication

    @cached_property
    def premise(self) -> gf.Array:
        return self.clause.applies(self.points)

    @cached_property
    def inside(self) -> gf.Array:
        return self.clause.inside(self.points, self.domain)

    def degrees(self, quantities: gf.Array) -> gf.Array:
        return self.implication.degree(self.premise, self.clause.conclusion.membership(quantities))

    def of_model(self, model: SplineModel) -> gf.Array:
        """The degree at each point."""
        stencil = self.clause.quantity.stencil(self.inside, self.domain)
        return self.degrees(np.sum([weight * model(points) for weight, points in stencil], axis=0))

    def at(self, points: gf.Array) -> Probe:
        return Probe(self.clause, points, self.domain, self.implication)

    def design(self, basis: Basis) -> gf.Array:
        quantity = self.clause.quantity
        terms = [
            w * basis.at(moved(self.inside, pins), quantity.input, quantity.derivative) for w, pins in quantity.terms
        ]
        return np.asarray(np.sum(terms, axis=0))


class Gauge:
    """A probe on one layout, where its quantity is linear in θ."""

    def __init__(self, probe: Probe, layout: Layout) -> None:
        self.probe, self.link, self.quantity = probe, layout.link, probe.clause.quantity
        ones = np.ones(len(probe.points))
        self.design = layout.stack(self.quantity.constant * ones, lambda b: b.memo.get(probe, probe.design, b))
        self.values = None
        if self.link.bend and self.quantity.derivative:
            self.values = layout.stack(ones, lambda b: b.memo.get((probe, "value"), b.at, probe.points))

    def degree(self, theta: gf.Array) -> float:
        sums = theta @ self.design
        return float(self.probe.degrees(self.link(sums) if self.quantity.is_value else sums * self._gain(theta)).min())

    def bounds(self, level: float, near: gf.Array) -> tuple[gf.Array, gf.Array]:
        """Between which ends θ @ design must lie for the degree to reach `level`, for a θ close to `near`."""
        low, high = self.probe.clause.conclusion.cut(self.probe.implication.needs(self.probe.premise, level))
        if self.quantity.is_value:
            return self.link.preimage(low, high)
        gain = self._gain(near)
        return low / gain, high / gain

    def _gain(self, theta: gf.Array) -> gf.Array | float:
        return 1.0 if self.values is None else self.link.gain(theta @ self.values)


def coarse_probe(clause: Clause, domain: Box, implication: Implication, X: gf.Array) -> Probe:
    """Few enough points for the search."""
    rows = _nearest_rows(clause, domain, X)
    if len(rows) > 8:  # The rows with each input's extremes are the likeliest to break a clause.
        extremes = dict.fromkeys([*np.column_stack([rows.argmin(axis=0), rows.argmax(axis=0)]).flat, *range(8)])
        rows = rows[list(extremes)[: 8 if _ranging(clause, domain) else _COARSE]]
    return Probe(clause, _lattice(clause, domain, rows, min(_COARSE // len(rows), 49)), domain, implication)


def weakest(probe: Probe, model: SplineModel, X: gf.Array) -> tuple[float, gf.Array]:
    """The degree, and the points where it is weakest, worst first: from a dense lattice, refined round its lows."""
    clause, domain = probe.clause, probe.domain
    rows, ranging = _nearest_rows(clause, domain, X), _ranging(clause, domain)
    count = min(max(_DENSE * 10 // max(X.shape[1], 10) // len(rows), 16), 2000 * len(ranging) ** 3 or 1)
    points = np.vstack([probe.points, _lattice(clause, domain, rows, count)])
    degrees = probe.at(points).of_model(model)
    points = points[
        [part[degrees[part].argmin()] for part in np.array_split(np.arange(len(points)), min(len(points), 48))]
    ]
    reach = clause.region(domain, 1e-3)
    for zoom, j in itertools.product((1.0, 0.1, 0.01, 0.001), ranging):
        span = clause.region(domain, 1e-300)
        near = np.repeat(points[:, None], 41, axis=1)
        near[:, :, j] += np.linspace(-zoom, zoom, 41) * (reach.high[j] - reach.low[j])
        near[:, :, j] = np.clip(near[:, :, j], span.low[j], span.high[j])
        degrees = probe.at(near.reshape(-1, X.shape[1])).of_model(model).reshape(-1, 41)
        points = near[np.arange(len(near)), degrees.argmin(axis=1)]
    degrees = probe.at(points).of_model(model)
    return float(degrees.min()), points[np.argsort(degrees, kind="stable")]


def _ranging(clause: Clause, domain: Box) -> list[int]:
    """The inputs that the clause names and leaves free."""
    region = clause.region(domain, 1e-3)
    pinned = set.intersection(*({j for j, _ in pins} for _, pins in clause.quantity.terms))
    return [j for j in clause.inputs if region.low[j] < region.high[j] and j not in pinned]


def _nearest_rows(clause: Clause, domain: Box, X: gf.Array) -> gf.Array:
    if len(clause.inputs) == X.shape[1]:
        return X[:1]
    distance = np.zeros(len(X))
    for j, fuzzy in clause.premise:
        distance += fuzzy.distance(X[:, j]) ** 2
    count = min(max(int(np.sum(distance < 1e-12)), NEAREST), MOST_ROWS)
    return X[np.argsort(distance.round(12), kind="stable")[:count]]


def _lattice(clause: Clause, domain: Box, rows: gf.Array, count: int) -> gf.Array:
    """Each of `rows` with the named inputs set to about `count` points, which include the premise's core."""
    ranging, region = _ranging(clause, domain), clause.region(domain, 1e-3)
    steps = max(round(count ** (1 / max(len(ranging), 1))), 2)
    ticks = []
    for j in clause.inputs:
        own = np.linspace(region.low[j], region.high[j], steps if j in ranging else 1)
        core = [end for input, fuzzy in clause.premise if input == j for end in (fuzzy.low, fuzzy.high)]
        ticks.append(np.unique([*own, *np.clip(core, region.low[j], region.high[j])]))
    sizes = [len(own) for own in ticks]
    if np.prod(sizes, dtype=float) <= 8 * count:
        named = np.array(list(itertools.product(*ticks)))
    else:
        rng = np.random.default_rng(0)
        named = np.column_stack([rng.choice(own, count) for own in ticks])
    points = np.tile(rows, (len(named), 1))
    points[:, clause.inputs] = np.repeat(named, len(rows), axis=0)
    return points
