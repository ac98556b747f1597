"""The TSK fitness: tune a tree's rules, and score them by their marginal likelihood."""

from __future__ import annotations

from random import Random

import numpy as np

import genofuzz as gf
from genofuzz_fuzzy.threads import one_thread
from genofuzz_tsk import growth
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.consequents import Consequents
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.genome import Genome
from genofuzz_tsk.options import Options
from genofuzz_tsk.sample import Sample
from genofuzz_tsk.scoring import score
from genofuzz_tsk.solvers import METHODS
from genofuzz_tsk.starts import best_lines, screened
from genofuzz_tsk.tuning import tune

SEARCH_ROWS, SEARCH_CELLS = 6000, 2_000_000
STEPS = 12
"""Gradient steps in an evaluation."""
SEEDS = 6
GROWN_COEFFICIENTS, MAX_COEFFICIENTS = 400, 1000
"""A mutation stays within the first of these, and a tree past the second scores worst without being fitted."""
BLIND = 0.05
"""The share of mutations that are the grammar's own, which do not look at the errors."""
HOPEFUL = 0.3
"""The share that also heed the rows which the rules have given up on, in case they are a regime of their own."""
TOLERANCE = 0.8
"""ε in noise scales, where a named solver takes part in the search."""


class InsensitiveRisk:
    """A fitness for `grammars/tsk.gt` and grammars like it. Lower is better; the unit is the nat."""

    genome: Genome

    @one_thread()
    def __init__(self, data: gf.Dataset, options: Options) -> None:
        options.check()
        self.options, self.target = options, data.encoding.target
        rows = max(min(SEARCH_ROWS, SEARCH_CELLS // data.X.shape[1]), 500)
        sample = Sample.of(data, rows, robust=options.solver != "least-squares")
        self.lines = best_lines(sample)
        self.sample, self._first_trust = screened(sample, self.lines[0])
        self.data = data

    def prepare(self, schema: gf.Schema) -> None:
        self.genome = Genome(schema, len(self.sample.inputs))

    @one_thread()
    def __call__(self, tree: gf.Node) -> gf.Score:
        if not hasattr(self, "genome"):
            raise gf.GenofuzzError("Call fitness.prepare(schema) before you score a tree; evolve does it for you.")
        if self.genome.read(tree).coefficients > MAX_COEFFICIENTS:
            return gf.Score(np.inf)
        tree, fit = self.tuned(tree, self.sample, self._first_trust, STEPS)
        if self.options.solver is not None:
            consequents = Consequents.of(fit, self.options, self.target, TOLERANCE)
            problem = consequents.problem(self.sample.inputs.T, self.sample.y, self.sample.weight)
            fit.use(consequents.lines(METHODS[self.options.solver](problem).coef))
        return gf.Score(score(fit), tree=tree)

    def tuned(self, tree: gf.Node, sample: Sample, trust: Matrix, steps: int) -> tuple[gf.Node, Fit]:
        """The tree after gradient steps, and its fit. It stays as it is if they would break a constraint."""
        start = Fit(sample, self.genome.read(tree), trust)
        fit = tune(start, steps, self.genome.limit)
        improved = self.genome.write(fit.base)
        return (tree, tune(start, steps, lambda _, before: before)) if improved is None else (improved, fit)

    @one_thread()
    def seeds(self, schema: gf.Schema) -> list[gf.Node]:
        """Linear models, and rules grown from the best of them."""
        rng = np.random.default_rng(0)
        fits = [Fit(self.sample, line.base, self._first_trust) for line in self.lines]
        bases = [fit.base for fit in fits]
        for k in range(SEEDS - len(bases)):
            bases.append((growth.split_with_new_terms, growth.add_rule)[k // 2 % 2](fits[k % len(fits)], rng))
        trees = (self.genome.write(self.genome.limit(base)) for base in bases)
        return [tree for tree in trees if tree is not None]

    @one_thread()
    def mutate(self, tree: gf.Node, rng: Random, operators: gf.Operators) -> gf.Node:
        """Change the rules where the errors call for it, as far as the grammar allows."""
        base = self.genome.read(tree)
        most = max(min(GROWN_COEFFICIENTS, self.sample.count), base.coefficients)
        if rng.random() > BLIND and base.coefficients <= MAX_COEFFICIENTS:
            rough = Fit(self.sample, base, self._first_trust)
            hopeful = rng.random() < HOPEFUL
            fit = rough if hopeful else Fit(self.sample, base, self.sample.trust(rough.residual, base.epsilon)[0])
            for move in rng.choices(list(growth.MOVES), list(growth.MOVES.values()), k=4):
                changed = move(fit, np.random.default_rng(rng.getrandbits(64)))
                if changed.coefficients <= most and (child := self.genome.write(self.genome.limit(changed))):
                    return child
        child = operators.mutate(tree, rng)
        return child if self.genome.read(child).coefficients <= most else tree

    def __getstate__(self) -> dict[str, object]:
        """Workers need only the sample, not the whole table."""
        return {**vars(self), "data": None}
