"""The fitness: a sentence's error once its constants are tuned and its weights solved, with a charge for size."""

from __future__ import annotations

import math
import re

import numpy as np

import genofuzz as gf
from genofuzz_symbolic.program import Program
from genofuzz_symbolic.reader import HOLE, NUMBER, Reader
from genofuzz_symbolic.rows import Fit, Machine, Rows

TUNING_ROWS, SCORING_ROWS = 256, 2000
RESTARTS = 4
LINEAR_TERMS = 12

# Such a leaf is not an operand of its own: in `-3.0**2` the sign comes last, and in `1e<real>` it is part of a number.
_NOT_AN_OPERAND = re.compile(rf"{HOLE}(?:(?<=[\w.]{HOLE})|[\w.{HOLE}]|\s*(?:\*\*|\^))")


class FormulaRisk:
    """Scores the trees of any BNF grammar whose sentences are formulas. It reads their text, and no label.

    The two objectives are the risk and the tree's size.
    """

    def __init__(self, data: gf.Dataset, tuning: int, parsimony: float) -> None:
        self.data, self.tuning, self.parsimony = data, tuning, parsimony
        self.rows, self._few_rows = Rows(data, SCORING_ROWS), Rows(data, TUNING_ROWS)
        self.reader = Reader([feature.name for feature in data.encoding.features])

    def prepare(self, schema: gf.Schema) -> None:
        """Refuse a grammar whose sentences are not formulas over these inputs."""
        schema.require({}, by="the symbolic fitness", inputs=self.data.X.shape[1])
        # A number that the grammar spells out is meant as it is. One that it builds from digits is there to be tuned.
        self.reader.fixed = NUMBER.findall(schema.source.text)
        for tree in schema.sample(100, seed=0):
            if tree.parts is None:
                raise gf.GenofuzzError("Symbolic regression needs a BNF grammar of formulas, not a genotype template.")
            self.program(tree)

    def seeds(self, schema: gf.Schema) -> list[gf.Node]:
        """Linear models, where the grammar spells them as the bundled one does. Chance is slow to sum many inputs."""
        columns, root = self.rows.standardised, np.sqrt(self.rows.share)
        left = (columns - (columns @ self.rows.share)[:, None]) * root
        terms, trees = [], []
        for _ in range(min(len(columns), LINEAR_TERMS)):
            # Forward selection: the input that explains most of what the chosen ones leave.
            norms = np.sqrt(np.sum(left**2, axis=1) + 1e-9)
            j = int(np.argmax(np.abs(left @ (self.rows.y * root)) / norms))
            left -= np.outer(left @ left[j], left[j]) / norms[j] ** 2
            terms.append(f"?*x[{j}]")
            try:
                trees.append(schema.parse(" + ".join(terms)))
            except gf.GenofuzzError:
                break
        return trees

    def __call__(self, tree: gf.Node) -> gf.Score:
        program, leaves = self._read(tree)
        machine, fit = self.tuned(program)
        if fit.risk == math.inf or not (self.tuning and program.holes):
            return gf.Score((fit.risk, tree.size))
        tuned = iter(machine.numbers[program.holes].tolist())
        numbers = [leaf["value"] if leaf.label == "integer" else next(tuned) for leaf in leaves]
        return gf.Score((fit.risk, tree.size), tree=tree.with_numbers(numbers))

    def program(self, tree: gf.Node) -> Program:
        return self._read(tree)[0]

    def tuned(self, program: Program) -> tuple[Machine, Fit]:
        machine = Machine(program)
        self._few_rows.tune(machine, self.tuning, gain=0.01, restarts=RESTARTS)
        return machine, self.rows.assess(machine, self.parsimony)

    def _read(self, tree: gf.Node) -> tuple[Program, list[gf.Node]]:
        sentence, leaves = _with_holes(tree)
        if _NOT_AN_OPERAND.search(sentence):
            return self.reader.read(tree.text), leaves
        reals = [(leaf.genes[0], leaf.kind.variables[0]) for leaf in leaves if leaf.label != "integer"]
        return self.reader.read(sentence, [(value, (v.low, v.high)) for value, v in reals]), leaves


def _with_holes(tree: gf.Node) -> tuple[str, list[gf.Node]]:
    """The sentence with a hole for each real number, and the tree's typed leaves."""
    pieces, leaves = [], []
    pending: list[gf.Node | str] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.genes:
            pieces.append(node.text if node.label == "integer" else HOLE)
            leaves.append(node)
        else:
            parts, k = node.kind.parts or ("",), len(node.children)
            pieces.append(parts[0])
            while k:
                pending += parts[k], node.children[k - 1]
                k -= 1
    return "".join(pieces), leaves
