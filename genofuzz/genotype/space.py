"""The set of trees that a grammar allows, with what sampling and the operators need to know about it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from genofuzz.genotype.graph import components, reach
from genofuzz.genotype.kinds import Constraint, Extent, Kind, Slot
from genofuzz.genotype.node import Node, make

MAX_SIZE = 1_000_000
"""The most nodes in a tree."""
MAX_DEPTH = 100_000


class Space:
    """Kinds and slots form a graph: a kind leads to its slots, and a slot to the kinds that it allows."""

    def __init__(
        self,
        kinds: Sequence[Kind],
        root: Slot,
        constraints: Sequence[Constraint] = (),
        layout: Callable[[str], str] | None = None,
    ) -> None:
        self.kinds, self.root, self.constraints = tuple(kinds), root, tuple(constraints)
        self.labels = tuple(dict.fromkeys(kind.label for kind in kinds))
        self.layout = layout
        """The last step from a tree to its text."""
        self.witness: Node | None = None
        """A tree that meets the constraints, to fall back on when they are too tight to meet by chance."""
        self.slots = list(dict.fromkeys([root, *(slot for kind in kinds for slot in kind.slots)]))
        self._above: dict[Extent, list[Extent]] = defaultdict(list)
        parts: list[Extent] = [*self.kinds, *self.slots]
        for part in parts:
            for lower in dict.fromkeys(below(part)):
                self._above[lower].append(part)
        for index, kind in enumerate(kinds):
            self._number(kind, index)
        for part, sizes in self.least_counts(lambda _: 1).items():
            part.sizes, (part.ample, part.size) = sizes, sizes[-1]
        self.components = components(parts, below, self._above.__getitem__)
        """Parts that lead to each other, each group after those that it leads to."""
        for component in self.components:
            _measure(component)
        for constraint in constraints:
            constraint.holders = self.holding([constraint.kind])

    def holding(self, kinds: Iterable[Kind]) -> set[Kind]:
        """The kinds whose trees can hold a node of one of `kinds`, those included."""
        return {part for part in reach(list[Extent](kinds), self._above.__getitem__) if isinstance(part, Kind)}

    def reachable(self) -> set[Extent]:
        return reach([self.root], below)

    def least_counts(self, count: Callable[[Kind], int]) -> dict[Extent, list[tuple[int, float]]]:
        """For each part that can finish, the least sum of `count` over a tree, at each depth where it falls."""
        found: dict[Extent, list[tuple[int, float]]] = {}

        def improves(part: Extent, total: float) -> bool:
            if part in found and found[part][-1][1] <= total:
                return False
            found[part] = [*(entry for entry in found.get(part, ()) if entry[0] < depth), (depth, total)]
            return True

        depth, pending = 1, list(self.kinds)
        while pending:
            totals = [
                (kind, count(kind) + sum(slot.low * found[slot][-1][1] for slot in kind.slots if slot.low))
                for kind in pending
                if all(slot in found for slot in kind.slots if slot.low)
            ]
            better = [(kind, total) for kind, total in totals if improves(kind, min(total, 1e300))]
            slots = [slot for kind, total in better for slot in self._above[kind] if improves(slot, min(total, 1e300))]
            above = dict.fromkeys(kind for slot in dict.fromkeys(slots) for kind in self._above[slot])
            depth, pending = depth + 1, [kind for kind in above if isinstance(kind, Kind)]
        return found

    def _number(self, kind: Kind, index: int) -> None:
        kind.space, kind.index = self, index
        kind.sole = kind.slots[0] if len(set(kind.slots)) == 1 else None
        kind.plain = not kind.variables and kind.free is None
        if not kind.variables:
            parts = kind.parts or (f"{kind.label}(", ", ", ")")
            kind.frame = parts[0], parts[len(parts) // 2], parts[-1]
        if kind.plain and not kind.slots:
            kind.leaf = make(kind)


def below(part: Extent) -> Sequence[Extent]:
    return part.slots if isinstance(part, Kind) else part.kinds if isinstance(part, Slot) else ()


def _measure(component: list[Extent]) -> None:
    members = set(component)
    for part in component:
        part.recursive = len(component) > 1
        if isinstance(part, Kind) and not part.recursive:
            most = 1 + sum(slot.high * slot.most for slot in part.slots)
            part.most = most if math.isinf(most) else min(most, MAX_SIZE)
        elif isinstance(part, Slot) and part.sizes:
            if not part.recursive:
                part.most = max(kind.most for kind in part.kinds)
            part.allowed = frozenset(part.kinds)
            part.weighted = [kind for kind in part.kinds if kind.sizes for _ in range(kind.weight)]
            part.growing = [kind for kind in part.weighted if math.isinf(kind.most)] or part.weighted
            # Each step either leaves the cycle or comes nearer to a way out of it.
            part.closing = [
                kind for kind in part.weighted if kind not in members or kind.least_depth == part.least_depth
            ]
