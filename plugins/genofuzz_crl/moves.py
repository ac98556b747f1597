"""Changes to a tree that are likely to pay. The schema builds and checks each, so a narrower grammar narrows them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from random import Random

import numpy as np

import genofuzz as gf
from genofuzz_crl.genotypes import Genotype
from genofuzz_crl.layout import FIRST_VARIANCES
from genofuzz_crl.screening import Offer

_JOINT_SHAPES = ((2, 1), (3, 1), (3, 2), (3, 3))
"""The order and spans of an axis that has room for one, two, three or four waves."""


class Moves:
    """Each move gives a tree, or None where the grammar does not allow it."""

    def __init__(self, genotype: Genotype) -> None:
        self.schema, self.allowed, self.scales = genotype.schema, genotype.allowed, genotype.workshop.scales
        self.spans = min(max(round(len(genotype.workshop.rows) ** 0.5 / 4), 2), 8)

    def grid(self, inputs: Sequence[int], order: int, spans: int, rough: float = FIRST_VARIANCES[1]) -> gf.Node | None:
        node, allowed = self.schema.node, self.allowed
        with suppress(gf.GenofuzzError):
            needed = self.schema.counts("Axis", "Knot")[0] if "Knot" in self.schema.labels else 0
            knots = [node("Knot", **allowed("Knot", {"Position": (k + 1) / (needed + 1)})) for k in range(needed)]
            orders = [order if len(self.scales[j].distinct) > 2 else 2 for j in inputs]
            axes = [
                node("Axis", *knots, **allowed("Axis", {"Input": j, "Order": own, "Spans": spans}))
                for j, own in zip(inputs, orders, strict=True)
            ]
            return node("Grid", *axes, **allowed("Grid", {"Trend": FIRST_VARIANCES[0], "Roughness": rough}))
        return None

    def with_grids(self, tree: gf.Node, grids: Sequence[gf.Node | None]) -> gf.Node | None:
        tree = tree.replace(children=[grid for grid in grids if grid is not None])
        with suppress(gf.GenofuzzError):
            self.schema.validate(tree)
            return tree
        return None

    def with_values(self, tree: gf.Node, **values: float) -> gf.Node:
        return tree.replace(**self.allowed(tree.label, values))

    def added(self, tree: gf.Node, offer: Offer) -> gf.Node | None:
        """With the grid on offer, and one for each of its inputs that has none of its own."""
        alone = [self.grid([j], 3, self.spans) for j in offer.inputs if (j,) not in inputs_of(tree)]
        joint = [self.grid(offer.inputs, *_JOINT_SHAPES[offer.waves - 1])] if len(offer.inputs) > 1 else []
        return self.with_grids(tree, [*tree.children, *alone, *joint]) or self._widened(tree, offer)

    def _widened(self, tree: gf.Node, offer: Offer) -> gf.Node | None:
        """For a grammar with no room for another grid, such as the paper's single one: more axes on the last."""
        present = inputs_of(tree)[-1] if tree.children else ()
        inputs = sorted({*present, *offer.inputs})
        grid = self.grid(inputs, 3, max(self.spans // len(inputs), 1)) if len(inputs) > len(present) else None
        return grid and self.with_grids(tree, [*tree.children[:-1], grid])

    def swapped(self, tree: gf.Node, g: int, grid: gf.Node | None) -> gf.Node | None:
        return self.with_grids(tree, [*tree.children[:g], grid, *tree.children[g + 1 :]])

    def resized(self, tree: gf.Node, g: int, factor: float, order: int = 0, only: int | None = None) -> gf.Node | None:
        """With more or fewer spans, or another order, on one grid's axes or `only` on one of them."""
        axes = list(tree.children[g].children)
        for a, axis in enumerate(axes):
            if only in (None, a):
                spans = axis.values.get("Spans", 1) * factor + axis["Order"] - (order or axis["Order"])
                spans = max(np.ceil(spans) if factor > 1 else np.floor(spans), 1)
                axes[a] = self.with_values(axis, Spans=spans, Order=order or axis["Order"])
        return self.swapped(tree, g, tree.children[g].replace(children=axes))

    def knotted(self, tree: gf.Node, g: int, a: int, positions: Sequence[float]) -> gf.Node | None:
        """With more knots on one axis."""
        axes = list(tree.children[g].children)
        with suppress(gf.GenofuzzError):
            knots = [self.schema.node("Knot", **self.allowed("Knot", {"Position": at})) for at in positions]
            axes[a] = axes[a].replace(children=sorted([*axes[a].children, *knots], key=lambda knot: knot["Position"]))
            return self.swapped(tree, g, tree.children[g].replace(children=axes))
        return None

    def random(self, tree: gf.Node, rng: Random) -> gf.Node | None:
        """A small change to one grid, or to what the grids share."""
        kind = rng.random()
        if kind < 0.2 or not tree.children:
            steps = {name: value + rng.gauss(0, 0.3) for name, value in tree.values.items() if name in ROOT_VARIABLES}
            return self.with_values(tree, **dict(rng.sample(sorted(steps.items()), min(len(steps), rng.randint(1, 2)))))
        g = rng.randrange(len(tree.children))
        a = rng.randrange(len(tree.children[g].children))
        if kind < 0.35:
            return self.swapped(tree, g, None)
        if kind < 0.5:
            return self.knotted(tree, g, a, [rng.random()])
        if kind < 0.6:
            return self.resized(tree, g, 1, order=2 if tree.children[g].children[a]["Order"] > 2 else 3, only=a)
        return self.resized(tree, g, rng.choice([0.5, 0.9, 1.1, 1.5, 2]), only=a)


ROOT_VARIABLES = ("Bend", "Warp", "Skew", "Scatter")


def inputs_of(tree: gf.Node) -> list[tuple[int, ...]]:
    return [tuple(sorted(axis["Input"] for axis in grid.children)) for grid in tree.children]
