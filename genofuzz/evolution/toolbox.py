"""Our operators in a DEAP toolbox, for DEAP's own algorithms."""

import random
from collections.abc import Sequence
from typing import Any

from genofuzz.evolution.scores import Fitness
from genofuzz.evolution.selection import Objectives, Toolbox
from genofuzz.evolution.settings import listed
from genofuzz.genotype.node import Node
from genofuzz.genotype.operators import Operators
from genofuzz.grammar.schema import Schema


class Member:
    """The mutable individual that DEAP expects, round an immutable tree."""

    def __init__(self, tree: Node, weights: Sequence[float]) -> None:
        self.tree, self.fitness = tree, Objectives(weights=weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Member) and self.tree == other.tree

    def __len__(self) -> int:
        return self.tree.size

    def __repr__(self) -> str:
        return repr(self.tree)


def deap_toolbox(
    schema: Schema,
    fitness: Fitness,
    *,
    maximize: bool | Sequence[bool] = False,
    max_size: int | None = None,
    max_depth: int | None = None,
) -> Any:
    """A toolbox with `individual`, `population`, `mate`, `mutate` and `evaluate`. Register a `select` yourself.

    Its individuals have a `tree` and a `fitness`. As DEAP does, it draws from the global `random`.
    """
    operators, weights = Operators(schema, max_size, max_depth), [1.0 if up else -1.0 for up in listed(maximize)]
    rng: Any = random

    def mate(first: Member, second: Member) -> tuple[Member, Member]:
        a, b = first.tree, second.tree
        first.tree, second.tree = operators.cross(a, b, rng), operators.cross(b, a, rng)
        return first, second

    def mutate(member: Member) -> tuple[Member]:
        member.tree = operators.mutate(member.tree, rng)
        return (member,)

    toolbox = Toolbox()
    toolbox.register("individual", lambda: Member(operators.sample(rng), weights))
    toolbox.register("population", lambda n: [Member(tree, weights) for tree in operators.population(n, rng)])
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("evaluate", lambda member: tuple(listed(fitness(member.tree))))
    return toolbox
