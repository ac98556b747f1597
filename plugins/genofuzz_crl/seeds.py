"""Trees for the search to start from, grown a grid at a time toward what the residuals and the knowledge ask for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import genofuzz as gf
from genofuzz_crl.moves import ROOT_VARIABLES, Moves, inputs_of

if TYPE_CHECKING:
    from genofuzz_crl.fitness import PenalizedRisk
    from genofuzz_crl.solver import Solution

_MILD_BENDS, _STRONG_BENDS = (0.0, 0.3, 0.6), (0.9, 1.1, 1.3, 1.5)
_SCATTERS, _WARPS, _SKEWS = (0.0, 0.5, 1.0), (0.0, 0.7, 1.4, 2.2), (0.0, 1.0)
_FEW, _MANY = 16, 60
"""With no more inputs than these, it is cheap to try them all at once: as curves, and as lines."""


class Nursery:
    best: Solution
    tree: gf.Node

    def __init__(self, fitness: PenalizedRisk, moves: Moves) -> None:
        self.fitness, self.moves = fitness, moves
        self.grown: dict[gf.Node, float] = {}

    def sprouts(self) -> list[gf.Node]:
        """The grids that the knowledge needs: plain, and then richer and looser."""
        moves, knowledge = self.moves, self.fitness.knowledge
        named = knowledge.named
        if self.fitness.own and len(moves.scales) <= _FEW:  # Nobody knows which inputs these speak of.
            named = list(range(len(moves.scales)))
        needed = {knowledge.subjects(clause) for clause in knowledge.clauses if clause.needs_effect}
        joint = sorted(inputs for inputs in needed if 1 < len(inputs) <= 3)
        root = moves.with_values(moves.schema.sample(1, seed=0)[0], **dict.fromkeys(ROOT_VARIABLES, 0.0))
        shapes = [(3, moves.spans, 0.1)]
        if needed or self.fitness.own:  # A stiff start would never find what lies between the rows.
            shapes += [(2, 1, 0.1), (2, 12, 1e3), (3, 12, 1e3)]
        trees = []
        for together in ([], joint):
            for order, spans, rough in shapes:
                grids = [moves.grid([j], order, spans, rough) for j in named]
                trees.append(moves.with_grids(root, grids + [moves.grid(own, order, 1, rough) for own in together]))
        if not any(trees):  # The grammar wants at least one grid, or has no room for so many.
            choices = [named] if named else [[j] for j in range(min(len(moves.scales), _FEW))]
            trees = [moves.with_grids(root, [moves.grid(inputs, 3, 2)]) for inputs in choices]
        return [tree for tree in dict.fromkeys(trees) if tree is not None]

    def grow(self, outsiders: Sequence[gf.Node] = ()) -> list[gf.Node]:
        """The best of the trees along the way. One of the `outsiders` that beats them all is grown further."""
        for tree in self.sprouts():
            self._consider(tree, tunings=3)
            # A user's own constraint brings no knots, and only a bend makes a sharp feature of coarse ones.
            for bend in _STRONG_BENDS if self.fitness.own and self.fitness.knowledge.may_bend else ():
                self._consider(self.moves.with_values(tree, Bend=bend), tunings=3)
        if not self.grown:
            return []
        if (count := len(self.moves.scales)) <= _FEW:
            self._add_all(3, self.moves.spans)
        self._add(widest=1)
        if _FEW < count <= _MANY:
            self._add_all(2, 1)
        # A bend can mimic an interaction, and then stand in its way. So each is given the first turn once.
        start, rivals = (self.best, self.tree), []
        for steps in ((self._reshape, self._add), (self._add, self._reshape)):
            self.best, self.tree = start
            for step in steps:
                step()
            rivals.append((self.best, self.tree))
        self.best, self.tree = min(rivals, key=lambda rival: round(rival[0].score, 6))
        for step in (self._refine, self._reshape, self._add, self._refine):
            step()
        for tree in outsiders:
            if self._consider(tree, tunings=3):
                self._add()
                self._refine()
        return sorted(self.grown, key=self.grown.__getitem__)[:16]

    def _add(self, widest: int = 3) -> None:
        failures, tried = 0, set[tuple[int, ...]]()
        while failures < 4 and len(tried) < 40:
            offers = self.fitness.offers(self.tree, self.best)
            offer = next((own for own in offers if len(own.inputs) <= widest and own.inputs not in tried), None)
            if offer is None:
                return
            tried.add(offer.inputs)
            failures = 0 if self._consider(self.moves.added(self.tree, offer), tunings=2) else failures + 1

    def _add_all(self, order: int, spans: int) -> None:
        present = inputs_of(self.tree)
        others = [self.moves.grid([j], order, spans) for j in range(len(self.moves.scales)) if (j,) not in present]
        self._consider(self.moves.with_grids(self.tree, [*self.tree.children, *others]), tunings=3)

    def _reshape(self) -> None:
        if self.fitness.knowledge.may_bend:
            self._try("Bend", _MILD_BENDS + _STRONG_BENDS)
        if self.best.layout.link.bend:
            self._rescatter()
        self._try("Warp", _WARPS)
        self._try("Skew", _SKEWS)

    def _try(self, name: str, values: Sequence[float]) -> None:
        for value in values:
            self._consider(self.moves.with_values(self.tree, **{name: value}))

    def _rescatter(self) -> None:
        """The bend that suits even noise follows the few largest rows, so a scatter also tries a plain logarithm."""
        for scatter in _SCATTERS:
            for bend in ({}, {"Bend": 1.0}) if scatter else ({},):
                self._consider(self.moves.with_values(self.tree, Scatter=scatter, **bend), tunings=2)

    def _refine(self) -> None:
        """Drop or straighten each grid whose rough part is lost in the noise, and make the others finer if it pays."""
        moves, rows = self.moves, self.fitness.solver.rows.weight.sum()
        for g in reversed(range(len(self.tree.children))):
            if self.best.structure.variances[g, 1] * rows < 3:
                if not self._consider(moves.swapped(self.tree, g, None)):
                    self._consider(moves.resized(self.tree, g, 0, order=2))
            elif self._consider(moves.resized(self.tree, g, 2)):
                self._consider(moves.resized(self.tree, g, 1.5))
            else:
                self._consider(moves.resized(self.tree, g, 1, order=2))

    def _consider(self, tree: gf.Node | None, tunings: int = 1) -> bool:
        """Score a tree, and go on from it if it is the best so far."""
        if (
            tree is None
            or (self.grown and tree == self.tree)
            or (solution := self.fitness.solution(tree, tunings)) is None
        ):
            return False
        tree, first = self.fitness.genotype.tuned(tree, solution.structure.variances), not self.grown
        self.grown[tree] = round(solution.score, 6)
        if not first and solution.score >= self.best.score - 1e-6:
            return False
        self.best, self.tree = solution, tree
        return True
