"""What both notations compile to: kinds of node, the slots that hold their children, and constraints."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING

from genofuzz.genotype.variable import Gene, Variable

if TYPE_CHECKING:
    from genofuzz.genotype.node import Node
    from genofuzz.genotype.space import Space

COMPARISONS: dict[str, Callable[[Gene, Gene], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
SCOPES = ("sibling", "level", "all")


class Extent:
    """How small and how large the trees of a kind or a slot can be. `Space` fills it in."""

    def __init__(self) -> None:
        self.sizes: list[tuple[int, float]] = []
        """Each depth at which a smaller tree becomes possible, with that size. Empty if no tree can finish."""
        self.size: float = math.inf
        self.ample: float = math.inf
        """The smallest tree's size, and the depth that it needs."""
        self.most: float = math.inf
        self.recursive = False

    def least(self, depth: float = math.inf) -> float:
        """The size of the smallest tree that is no deeper than `depth`."""
        if depth >= self.ample:
            return self.size
        for needed, size in reversed(self.sizes):
            if needed <= depth:
                return size
        return math.inf

    @property
    def least_depth(self) -> int:
        return self.sizes[0][0]


class Slot(Extent):
    """A place for `low` to `high` children, each of any of `kinds`."""

    def __init__(self, kinds: Iterable[Kind] = (), low: int = 1, high: int = 1) -> None:
        super().__init__()
        self.kinds, self.low, self.high = list(kinds), low, high
        self.allowed: frozenset[Kind] = frozenset()
        # The kinds, each as often as its weight: all, those that can grow without end, and those that lead to an end.
        self.weighted: list[Kind] = []
        self.growing: list[Kind] = []
        self.closing: list[Kind] = []


class Kind(Extent):
    """A template's node, a BNF alternative or a typed leaf. At most one of its slots is free, to hold any count."""

    space: Space
    index: int

    def __init__(
        self,
        label: str,
        variables: Sequence[Variable] = (),
        *,
        choice: int | None = None,
        parts: Sequence[str] | None = None,
        offset: int = 0,
    ) -> None:
        super().__init__()
        self.label, self.variables, self.choice = label, tuple(variables), choice
        self.parts = None if parts is None else tuple(parts)
        """In BNF, the text before, between and after the children."""
        self.offset = offset
        """Where the grammar's text defines it."""
        self.positions = {variable.name: position for position, variable in enumerate(variables)}
        self.slots: tuple[Slot, ...] = ()
        self.free: int | None = None
        self.weight = 1
        self.sole: Slot | None = None
        """The slot of all its children, if there is just one."""
        self.plain = False
        """Whether it has no variables and a fixed number of children."""
        self.frame: tuple[str, str, str] | None = None
        """Without variables, the text before, between and after one or two children."""
        self.leaf: Node | None = None
        """The only node of a kind that has neither variables nor children."""
        identity = repr((label, choice, self.parts, list(self.positions), [v.options for v in variables]))
        self.salt = int.from_bytes(blake2b(identity.encode(errors="replace"), digest_size=7).digest())

    def slot(self, position: int, count: int) -> Slot:
        """The slot of the child at `position` among `count` children."""
        if self.free is None or position < self.free:
            return self.slots[position]
        return self.slots[max(self.free, position - count + len(self.slots))]

    def places(self, count: int) -> Sequence[Slot]:
        """The slot of each of `count` children."""
        if self.free is None:
            return self.slots
        run = self.run(count)
        return (*self.slots[: run.start], *[self.slots[run.start]] * len(run), *self.slots[run.start + 1 :])

    def run(self, count: int) -> range:
        """The positions of the free children among `count`."""
        assert self.free is not None
        return range(self.free, self.free + count - len(self.slots) + 1)

    @cached_property
    def fewest(self) -> Sequence[Slot]:
        """The slot of each child, when it has as few as it may."""
        return self.places(self.counts[0])

    @cached_property
    def counts(self) -> range:
        """The numbers of children that it may have."""
        return range(sum(slot.low for slot in self.slots), sum(slot.high for slot in self.slots) + 1)


@dataclass(eq=False)
class Constraint:
    """A relation between one variable's values in the nodes of a kind that share a scope."""

    kind: Kind
    position: int
    condition: str
    scope: str
    offset: int = 0
    holders: set[Kind] = field(default_factory=set)
    """The kinds whose trees can hold such a node."""

    @property
    def variable(self) -> Variable:
        return self.kind.variables[self.position]

    @property
    def distinct(self) -> bool:
        return self.condition in ("!=", ">", "<")

    @property
    def ordered(self) -> bool:
        return self.condition[0] in "<>"

    @property
    def capacity(self) -> float:
        """The most nodes that can share a scope."""
        return self.variable.count if self.distinct else math.inf

    def holds(self, genes: Sequence[Gene]) -> bool:
        if self.condition == "!=":
            return len(set(genes)) == len(genes)
        return all(map(COMPARISONS[self.condition], genes[1:], genes))

    def __str__(self) -> str:
        return f'constraint("{self.kind.label}", "{self.variable.name}", "{self.condition}", "{self.scope}")'
