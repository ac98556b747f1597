"""Growing a random tree within a size and a depth."""

import math
from random import Random
from typing import Any

from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.node import Node, make


class Grower:
    """Grows trees, and remembers which nodes it made: repair may still change their untouchable variables."""

    __slots__ = ("fresh", "rng")

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.fresh: dict[int, object] = {}
        """The genes that it drew, by `id`. Copies of a node on the path to a change share them."""

    def genes(self, kind: Kind) -> tuple[float, ...]:
        genes: tuple[float, ...] = ()
        for variable in kind.variables:
            genes += (variable.draw(self.rng),)
        self.fresh[id(genes)] = genes
        return genes

    def grow(self, slot: Slot, room: float, depth: float, target: float | None, first: Kind | None = None) -> Node:
        """A tree for `slot` of at most `room` nodes and `depth` levels, which must allow its smallest.

        This is Luke's PTC2: open places are filled in random order, by kinds that go on growing until the tree
        has `target` nodes, and after that by kinds that end it. Without a target, all kinds are drawn alike.
        """
        random = self.rng.random
        top: list[Any] = [None]
        frontier = [(slot, depth, top, 0)]
        inner: list[tuple[Kind, list[Any], list[Any], int]] = []
        size = slot.least(depth)  # open places count at their least
        while frontier:
            picked = int(random() * len(frontier))
            slot, depth, siblings, position = frontier[picked]
            frontier[picked] = frontier[-1]
            frontier.pop()
            growing = target is None or size < target
            options = slot.weighted if target is None else slot.growing if growing else slot.closing
            kind, first = first or options[int(random() * len(options))], None
            size -= slot.size if depth >= slot.ample else slot.least(depth)
            least = kind.size if depth >= kind.ample else kind.least(depth)
            if size + least > room:
                fitting = [option for option in options if size + option.least(depth) <= room]
                kind = self.rng.choice(fitting or [k for k in slot.weighted if size + k.least(depth) <= room])
                least = kind.least(depth)
            size += least
            if not kind.slots:
                siblings[position] = kind.leaf or make(kind, (), self.genes(kind))
                continue
            places = kind.fewest
            if kind.free is not None and (free := kind.slots[kind.free]).low < free.high:
                each = free.least(depth - 1)
                limit = room if target is None or not math.isinf(free.most) else min(room, target + each * growing)
                spare = int(min(free.high - free.low, max(0, (limit - size) / each)))
                # A lone open branch must go on, or the tree would end far short of its target.
                needed = target is not None and growing and not frontier and not free.low and free.recursive
                extra = self.rng.randint(min(needed, spare), spare)
                size += extra * each if extra else 0
                places = kind.places(len(places) + extra)
            children: list[Any] = [None] * len(places)
            inner.append((kind, children, siblings, position))
            for position, place in enumerate(places):
                frontier.append((place, depth - 1, children, position))
        for kind, children, siblings, position in reversed(inner):
            siblings[position] = make(kind, tuple(children), self.genes(kind) if kind.variables else ())
        tree: Node = top[0]
        return tree
