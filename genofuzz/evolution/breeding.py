"""From parents to children, with the default operators or the user's."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

from genofuzz.errors import GenofuzzError
from genofuzz.evolution.scores import Fitness
from genofuzz.evolution.settings import Settings
from genofuzz.genotype.node import Node
from genofuzz.genotype.operators import Operators
from genofuzz.grammar.schema import Schema

RETRIES = 3
"""How often a child that repeats another tree is mutated again."""


class Breeder:
    def __init__(self, schema: Schema, fitness: Fitness, operators: Operators, settings: Settings) -> None:
        self.schema, self.operators, self.settings = schema, operators, settings
        self.mutate: Callable[[Node, Random], Node] = operators.mutate
        self.cross: Callable[[Node, Node, Random], Node] = operators.cross
        mutate = settings.mutate
        if not mutate and hasattr(fitness, "mutate"):
            mutate = lambda tree, rng: fitness.mutate(tree, rng, operators)  # noqa: E731
        if mutate:
            self.mutate = lambda tree, rng: self._accepted(mutate(tree, rng)) or operators.mutate(tree, rng)
        if cross := settings.cross:
            self.cross = lambda tree, donor, rng: self._accepted(cross(tree, donor, rng)) or tree

    def children(self, parents: Sequence[Node], present: Iterable[Node], rng: Random) -> list[Node]:
        """A child for each parent, with the next parent as its donor."""
        random, cross, mutate = rng.random, self.cross, self.mutate
        crossover, mutation = self.settings.crossover, self.settings.mutation
        seen, children = {tree.key for tree in present}, []
        # In a language with few trees most retries are in vain, so a generation has only so many to waste.
        patience = 10 + len(parents) // 2 if mutation else 0
        for tree, donor in zip(parents, [*parents[1:], *parents[:1]], strict=True):
            if random() < crossover:
                tree = cross(tree, donor, rng)
            if random() < mutation:
                tree = mutate(tree, rng)
            retries = RETRIES
            while tree.key in seen and retries and patience > 0:
                tree, retries = mutate(tree, rng), retries - 1
                patience -= tree.key in seen
            seen.add(tree.key)
            children.append(tree)
        return children

    def _accepted(self, tree: Any) -> Node | None:
        """What a user's operator made, with its constraints restored. None if it gave up or passed the limits."""
        try:
            mended = None if tree is None else self.schema.repair(tree)
        except GenofuzzError as error:
            raise GenofuzzError(f"An operator made a tree that the grammar does not allow. {error}") from None
        return mended if mended and self.operators.fits(mended) else None
