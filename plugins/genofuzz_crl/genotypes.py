"""Reading trees: those of grammars/crl.gt, and those of the paper's Template 4.1."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_crl.layout import FIRST_VARIANCES, Structure, Workshop
from genofuzz_crl.splines import MAX_ORDER, Axis
from genofuzz_crl.statements import Knowledge

_BY = "the CRL fitness"
_VARIANCES = ("Trend", "Roughness")


class Genotype:
    """Sums of grids. A variable that the grammar leaves out takes its default."""

    order_at = "Axis"

    def __init__(self, schema: gf.Schema, workshop: Workshop, knowledge: Knowledge) -> None:
        self.schema, self.workshop, self.indicators = schema, workshop, knowledge.indicators
        self.curved = {
            c.quantity.input: s for s in knowledge.statements for c in s.clauses if c.quantity.derivative == 2
        }
        self._require()
        orders = self.numbers(self.order_at, "Order")
        if not set(orders) <= set(range(2, MAX_ORDER + 1)):
            raise gf.GenofuzzError(f"{schema.source.name}: Order must stay within 2 to {MAX_ORDER} for {_BY}.")
        if self.curved and max(orders) < 3:
            message = "This grammar cannot express this: curvature needs an Order of 3 or more. Raise Order's maximum."
            raise knowledge.source.error(next(iter(self.curved.values())).offset, message)

    def structure(self, tree: gf.Node) -> Structure:
        nodes = [grid for grid in tree.find("Grid") if grid.children]
        grids, knots = [], 0
        for grid in nodes:
            axes: dict[int, Axis] = {}
            for axis in grid.find("Axis"):
                values, positions = axis.values, tuple(knot["Position"] for knot in axis.children)
                input, knots = int(values["Input"]), knots + len(positions)
                order = self.order(input, values["Order"])
                axes[input] = self.workshop.axis(input, order, int(values.get("Spans", 1)), positions)
            grids.append(tuple(sorted(axes.values())))
        variances = [list(map(grid.values.get, _VARIANCES, FIRST_VARIANCES)) for grid in nodes]
        bend, warp, skew = (min(max(float(tree.values.get(name, 0)), 0.0), 10.0) for name in ("Bend", "Warp", "Skew"))
        scatter = min(max(float(tree.values.get("Scatter", 0)), 0.0), 1.0)
        return Structure(
            tuple(grids), np.maximum(np.reshape(variances, (-1, 2)), 1e-9), bend, warp, skew, knots, scatter
        )

    def tuned(self, tree: gf.Node, variances: gf.Array) -> gf.Node:
        """The tree with these variances, where it has room for them."""
        if not self.remembers:
            return tree
        grids = [
            grid.replace(
                **self.allowed("Grid", {name: float(f"{v:.3g}") for name, v in zip(_VARIANCES, own, strict=True)})
            )
            for grid, own in zip(tree.children, variances, strict=False)
        ]
        repaired = self.schema.repair(tree.replace(children=grids))
        return tree if repaired is None else repaired

    @cached_property
    def is_sum(self) -> bool:
        """Whether every tree is just a root over grids over axes, which is the shape that our moves know."""
        labels = set(self.schema.labels) - {"Grid", "Axis", "Knot"}
        counts = self.schema.counts
        return len(labels) == 1 and counts("Grid", "Axis")[0] > 0 and counts(labels.pop(), "Grid")[1] > 0

    @cached_property
    def remembers(self) -> bool:
        """Whether trees carry their variances, so that a child need not find them afresh."""
        variables = [self.variable("Grid", name) for name in _VARIANCES]
        return self.is_sum and all(variable and variable.continuous and variable.mutable for variable in variables)

    def order(self, input: int, order: int) -> int:
        return 2 if input in self.indicators else max(int(order), 3 if input in self.curved else 2)

    def variable(self, label: str, name: str) -> gf.Variable | None:
        with suppress(gf.GenofuzzError):
            return self.schema.variable(label, name)
        return None

    def numbers(self, label: str, name: str) -> tuple[Any, ...]:
        """A variable's options, or else its two ends."""
        variable = self.schema.variable(label, name)
        return variable.options or (variable.low, variable.high)

    def allowed(self, label: str, values: dict[str, float]) -> dict[str, Any]:
        """The nearest values that the grammar allows, for those of these variables that it has."""
        variables = {name: variable for name in values if (variable := self.variable(label, name))}
        return {
            name: min(v.options, key=lambda option: abs(option - values[name])) if v.options else v.clip(values[name])
            for name, v in variables.items()
        }

    def _require(self) -> None:
        needs = {
            "Grid": (),
            "Axis": ("Input", "Order"),
            **({"Knot": ("Position",)} if "Knot" in self.schema.labels else {}),
        }
        self.schema.require(needs, by=_BY, inputs=len(self.workshop.scales))
        self._require_inputs("Axis", "Input")
        if self.variable("Axis", "Spans") and max(self.numbers("Axis", "Spans")) > 10_000:
            raise gf.GenofuzzError(f"{self.schema.source.name}: Spans may be at most 10,000. Lower its maximum.")

    def _require_inputs(self, label: str, name: str) -> None:
        if not set(self.numbers(label, name)) <= set(range(count := len(self.workshop.scales))):
            raise gf.GenofuzzError(
                f"{self.schema.source.name}: {name} must stay within 0 to {count - 1}, since the data have {count} "
                "inputs. Write its maximum as $inputs - 1."
            )


class PaperGenotype(Genotype):
    """One grid, whose k-th selector names the input of its k-th linguistic variable."""

    order_at = "LinVar"
    is_sum = remembers = False

    def structure(self, tree: gf.Node) -> Structure:
        axes: dict[int, Axis] = {}
        for selector, variable in zip(tree.find("LinVar-Selector"), tree.find("LinVar"), strict=False):
            input = int(selector["LinVarIndex"])
            positions = np.sort([knot["KnotPos"] for knot in variable.find("Knot")])
            axes[input] = self._axis(input, self.order(input, variable["Order"]), positions)
        grids = (tuple(sorted(axes.values())),) if axes else ()
        return Structure(grids, np.tile(FIRST_VARIANCES, (len(grids), 1)))

    def _axis(self, input: int, order: int, positions: gf.Array) -> Axis:
        """Footnote 5, with the inner knots stretched to the domain's ends so that the sets sum to one."""
        scale, outer = self.workshop.scales[input], order - 1
        inner = positions[outer:-outer]
        if len(inner) < 2 or np.diff(inner).min() <= 1e-6 * (inner[-1] - inner[0]):
            return Axis.over(input, order, scale.low, (), scale.high)
        ends = np.clip(positions, 0, 1) * 0.999
        unit = np.r_[-2 + ends[:outer], 2 * (inner - inner[0]) / (inner[-1] - inner[0]) - 1, 1.001 + ends[-outer:]]
        knots = scale.low + (unit + 1) / 2 * (scale.high - scale.low)
        knots[[outer, -order]] = scale.low, scale.high
        return Axis(input, order, tuple(knots.tolist()))

    def _require(self) -> None:
        self.schema.require({"LinVar-Selector": ("LinVarIndex",), "LinVar": ("Order",), "Knot": ("KnotPos",)}, by=_BY)
        self._require_inputs("LinVar-Selector", "LinVarIndex")


def genotype_for(schema: gf.Schema, workshop: Workshop, knowledge: Knowledge) -> Genotype:
    return (PaperGenotype if "LinVar" in schema.labels else Genotype)(schema, workshop, knowledge)
