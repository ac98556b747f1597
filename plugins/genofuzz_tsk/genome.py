"""Between a tree of the grammar and a rule base."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_tsk.antecedents import Antecedents, Condition
from genofuzz_tsk.rulebase import RuleBase

LABELS = {
    "Model": ("Epsilon", "Tau"),
    "Terms": (),
    "Term": ("Input", "Common", "Local"),
    "Rules": (),
    "Rule": (),
    "Condition": ("Input", "Center", "Width"),
}


class Genome:
    def __init__(self, schema: gf.Schema, inputs: int) -> None:
        self._constant = "Term" not in schema.labels or schema.counts("Terms", "Term")[1] == 0
        labels = {label: names for label, names in LABELS.items() if label != "Term" or not self._constant}
        schema.require(labels, by="the TSK fitness", inputs=inputs)
        self.schema = schema
        self._variables = {name: schema.variable(label, name) for label, names in labels.items() for name in names}
        for variable in self._variables.values():
            _check(variable, inputs)

    def read(self, tree: gf.Node) -> RuleBase:
        models, rules = tree.find("Model"), tree.find("Rule")
        if len(models) != 1 or not rules:
            raise gf.GenofuzzError(
                "The TSK fitness needs one Model and at least one Rule in every tree of the grammar."
            )
        nodes = () if self._constant else tree.find("Term")
        terms = {node["Input"]: (node["Common"], node["Local"]) for node in nodes}
        common, local = np.array([*terms.values()], dtype=np.float64).reshape(-1, 2).T
        premises = [[Condition(c["Input"], c["Center"], c["Width"]) for c in rule.find("Condition")] for rule in rules]
        used = np.array([*terms], dtype=np.intp)
        return RuleBase(Antecedents.of(premises), used, common, local, models[0]["Tau"], models[0]["Epsilon"])

    def write(self, base: RuleBase) -> gf.Node | None:
        """The tree for a rule base, or None if the grammar does not allow it."""
        node = self.schema.node
        try:
            terms = zip(base.terms.tolist(), base.common.tolist(), base.local.tolist(), strict=True)
            rules = [
                node("Rule", *(node("Condition", Input=j, Center=c, Width=w) for j, c, w in sorted(premise)))
                for premise in base.antecedents.premises()
            ]
            used = node("Terms", *(node("Term", Input=j, Common=c, Local=v) for j, c, v in sorted(terms)))
            tree = node("Model", used, node("Rules", *rules), Epsilon=base.epsilon, Tau=base.tau)
            self.schema.validate(tree)
        except gf.GenofuzzError:
            return None
        return tree

    def limit(self, base: RuleBase, before: RuleBase | None = None) -> RuleBase:
        """The rule base within the grammar's ranges. What tuning may not touch goes back to how it was `before`."""

        def limited(name: str, of: Callable[[RuleBase], Any]) -> Any:
            variable = self._variables[name]
            if before is not None and not _tunable(variable):
                return of(before)
            return np.minimum(np.maximum(of(base), variable.low), variable.high)

        center, width = (
            limited("Center", lambda b: b.antecedents.center),
            limited("Width", lambda b: b.antecedents.width),
        )
        if self._constant:
            terms, common, local = base.terms[:0], base.common[:0], base.local[:0]
        else:
            terms, common, local = (
                base.terms,
                limited("Common", lambda b: b.common),
                limited("Local", lambda b: b.local),
            )
        return RuleBase(
            replace(base.antecedents, center=center, width=width),
            terms,
            common,
            local,
            float(limited("Tau", lambda b: b.tau)),
            float(limited("Epsilon", lambda b: b.epsilon)),
        )


def _tunable(variable: gf.Variable) -> bool:
    return variable.type in ("real", "log") and not variable.untouchable


def _check(variable: gf.Variable, inputs: int) -> None:
    values = variable.options or (variable.low, variable.high)
    if variable.name == "Input":
        wanted = f"whole numbers from 0 to {inputs - 1}"
        right = variable.type in ("integer", "choice") and all(value in range(inputs) for value in values)
    else:
        wanted, least = ("numbers", -np.inf) if variable.name == "Center" else ("numbers above 0", 0)
        right = all(not isinstance(value, str) and value > least for value in values)
    if not right:
        raise gf.GenofuzzError(f"The TSK fitness needs the grammar's variable '{variable.name}' to hold {wanted}.")
