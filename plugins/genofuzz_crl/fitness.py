"""The penalized risk of a tree, eq. (4)."""

from __future__ import annotations

import math
from copy import copy
from random import Random
from typing import Any

import genofuzz as gf
from genofuzz_crl.compromise import Demands
from genofuzz_crl.constraints import OwnConstraint
from genofuzz_crl.degrees import coarse_probe
from genofuzz_crl.evidence import Loss
from genofuzz_crl.genotypes import Genotype, genotype_for
from genofuzz_crl.layout import Structure
from genofuzz_crl.logic import CONJUNCTIONS, IMPLICATIONS
from genofuzz_crl.meaning import understand
from genofuzz_crl.memo import Memo
from genofuzz_crl.model import SplineModel
from genofuzz_crl.moves import Moves, inputs_of
from genofuzz_crl.options import MAX_RULES, Options
from genofuzz_crl.screening import Offer, Screen
from genofuzz_crl.seeds import Nursery
from genofuzz_crl.solver import Solution, Solver
from genofuzz_crl.splines import rule_count
from genofuzz_fuzzy.threads import one_thread

EPSILON = 0.05
"""The default ε, in standard deviations of the target."""


class PenalizedRisk:
    """A fitness to minimise. It solves each tree's coefficients, and writes the tuned variances back."""

    genotype: Genotype

    def __init__(self, data: gf.Dataset, options: Options) -> None:
        self.data, self.options = data, options
        self.knowledge = knowledge = understand(options.source(), data)
        epsilon = EPSILON if options.epsilon is None else options.epsilon / data.encoding.target.scale
        loss = Loss(epsilon if options.loss == "insensitive" else None)
        self.solver = Solver(data, knowledge, loss, options.risk == "paper")
        self._screen, self._offers = Screen(self.solver.rows, self.solver.workshop.scales), Memo[list[Offer]](64)
        implication = IMPLICATIONS[options.implication]
        probes = [[coarse_probe(c, knowledge.domain, implication, data.X) for c in s.clauses] for s in knowledge.vague]
        self.own = [OwnConstraint(function, data.encoding) for function in options.constraints]
        self.demands = Demands(knowledge, probes, self.own, options.weight, CONJUNCTIONS[options.conjunction])

    def prepare(self, schema: gf.Schema) -> None:
        """Refuse a grammar that lacks our labels, is too large, or cannot keep the guarantees."""
        self.genotype = genotype_for(schema, self.solver.workshop, self.knowledge)
        self.moves = Moves(self.genotype) if self.genotype.is_sum else None
        self._unaided = Memo[list[gf.Node]](1)
        sprouts = Nursery(self, self.moves).sprouts() if self.moves else []
        if any(map(self.solution, sprouts)):
            return
        trees = [*sprouts, *schema.sample(50, seed=0)]
        if (fewest := min(_rules(self.genotype.structure(tree)) for tree in trees)) > self.options.max_rules:
            raise gf.GenofuzzError(
                f"{schema.source.name}: this grammar's smaller models have {fewest:,} rules, and the limit is "
                f"{self.options.max_rules:,}. Give it fewer axes or knots, or raise max_rules (up to {MAX_RULES:,})."
            )
        if self.knowledge.guarantees and not any(map(self.solution, trees)):
            raise self.inexpressible()

    @one_thread()
    def seeds(self, schema: gf.Schema) -> list[gf.Node]:
        rivals = self.unaided() if self.demands.probes else []
        return Nursery(self, self.moves).grow(rivals) if self.moves else []

    @one_thread()
    def unaided(self) -> list[gf.Node]:
        """The best tree grown with no knowledge, if the grammar lets us grow one.

        Under a false statement no single step toward the truth pays, so the search alone never finds what opposes it.
        """
        if not self.moves:
            return []
        free = copy(self)
        free.knowledge, free.own = self.knowledge.without(self.knowledge.statements), []
        free.demands = Demands(free.knowledge, [], [], 0.0, math.fsum)
        return self._unaided.get((), Nursery(free, self.moves).grow)[:1]

    def mutate(self, tree: gf.Node, rng: Random, operators: gf.Operators) -> gf.Node:
        """Mostly a move that is likely to pay, and otherwise the grammar's own mutation, which can reach any tree."""
        kind, child = rng.random(), None
        if self.moves and kind < 0.2 and (offers := self._offers.get(tree, self._fresh_offers, tree)):
            child = self.moves.added(tree, offers[int(len(offers) * rng.random() ** 3)])
        elif self.moves and kind < 0.8:
            child = self.moves.random(tree, rng)
        return operators.mutate(tree, rng) if child is None or child == tree else child

    @one_thread()
    def offers(self, tree: gf.Node, solution: Solution) -> list[Offer]:
        solver, rows, model = self.solver, self.solver.rows, solution.model
        sums = model.sums(rows.X)
        noise = solver.noise(solution.structure, solution.layout, rows, sums)
        return self._screen.offers(solver.loss.residuals(rows, model.link(sums)) / noise, inputs_of(tree))

    def _fresh_offers(self, tree: gf.Node) -> list[Offer]:
        solution = self.solution(tree, tunings=0)
        return self.offers(tree, solution)[:20] if solution else []

    def __call__(self, tree: gf.Node) -> gf.Score:
        if not hasattr(self, "genotype"):
            raise gf.GenofuzzError("Call prepare(schema) on this fitness first, as gf.evolve does.")
        if (solution := self.solution(tree)) is None:
            return gf.Score(math.inf)
        return gf.Score(rounded(solution.score), tree=self.genotype.tuned(tree, solution.structure.variances))

    def solution(self, tree: gf.Node, tunings: int = 1) -> Solution | None:
        structure = self.genotype.structure(tree)
        if _rules(structure) > self.options.max_rules:
            return None
        return self.solver.solve(structure, self.demands, tunings if self.genotype.remembers else 4)

    def model(self, tree: gf.Node) -> SplineModel | None:
        """The finished model of a tree, from all rows. None if it cannot keep the guarantees."""
        structure = self.genotype.structure(tree)
        solution = self.solver.finish(structure, self.demands) if _rules(structure) <= self.options.max_rules else None
        return solution.model if solution else None

    def inexpressible(self) -> gf.GenofuzzError:
        if not (guarantees := self.knowledge.guarantees):
            return gf.GenofuzzError(f"No tree had at most {self.options.max_rules} rules. Raise max_rules.")
        blamed = next((s for s in guarantees if any(c.needs_effect for c in s.clauses)), guarantees[0])
        lines = ", ".join(str(statement.line) for statement in guarantees)
        return self.knowledge.source.error(
            blamed.offset,
            f"This grammar cannot express the guarantees (line {lines}), though no contradiction was found among them. "
            "Allow it more knots, a higher order or more axes in a grid, or make a line vague with 'roughly'.",
        )


def penalized_risk(X: Any, y: Any, sample_weight: Any = None, **options: Any) -> PenalizedRisk:
    """The CRL fitness for `gf.evolve`, with the options of `CRLLearner`.

    Example:
        >>> schema = gf.load_grammar("crl", params={"inputs": X.shape[1]})
        >>> gf.evolve(schema, penalized_risk(X, y, knowledge="y increases with x0"))
    """
    from genofuzz_crl.learner import CRLLearner

    return CRLLearner(**options).fitness(gf.make_dataset(X, y, sample_weight))


def rounded(score: float) -> float:
    """Without the last digits, in which trees that mean the same differ by chance."""
    return float(f"{score:.9g}")


def _rules(structure: Structure) -> int:
    return sum(map(rule_count, structure.grids))
