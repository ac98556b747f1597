"""Sampling, mutation and crossover within a grammar and its limits. Each gives a valid tree, in bounded time."""

import math
from collections.abc import Iterable
from random import Random

from genofuzz.errors import GenofuzzError, suggest
from genofuzz.genotype.collector import collector_paused
from genofuzz.genotype.crossover import mix, splice
from genofuzz.genotype.graph import reach
from genofuzz.genotype.growth import Grower
from genofuzz.genotype.mutation import Move, Repertoire, Site, list_moves, sweep
from genofuzz.genotype.node import Node
from genofuzz.genotype.paths import Path, graft, pick, pick_among, slot_at
from genofuzz.genotype.repair import repair
from genofuzz.genotype.space import MAX_DEPTH, MAX_SIZE, Space, below

INITS = ("ptc2", "ramped")
ATTEMPTS = 12
FAIR_MARGIN = 8
SAMPLED_NODES, SAMPLED_LEVELS = 60, 6
"""How far a recursive grammar's first trees outgrow its smallest."""
SPARE_NODES, SPARE_LEVELS = 1000, 100
"""How far any of its trees may, unless the user sets limits."""


class Operators:
    """The default operators.

    Args:
        schema: the grammar.
        max_size: the most nodes in a tree. A recursive grammar gets 1,000 more than its smallest tree by default.
        max_depth: the most levels. By default 100 more than the shallowest tree, or no limit if `max_size` is given.
        integer_rate: if given, each mutation moves every real, and changes each other variable with this chance.
        starts: trees that the limits must admit. Default limits widen to do so.
    """

    def __init__(
        self,
        schema: Space,
        max_size: int | None = None,
        max_depth: int | None = None,
        integer_rate: float | None = None,
        starts: Iterable[Node] = (),
    ) -> None:
        self.space, self.root, self.integer_rate = schema, schema.root, integer_rate
        self.max_size, self.max_depth = _limits(schema, max_size, max_depth)
        self.provisional = math.isinf(schema.root.most) and max_size is None and max_depth is None
        """Whether the limits are ours, and not the user's or the grammar's."""
        for tree in starts:
            self.max_size = max_size or max(self.max_size, tree.size)
            self.max_depth = max_depth or max(self.max_depth, tree.depth)
            if not self.fits(tree):
                raise GenofuzzError(
                    f"A tree to start from has size {tree.size:,} and depth {tree.depth:,}, past "
                    f"max_size={self.max_size} or max_depth={self.max_depth}. Raise the limit."
                )
        self._repertoire = Repertoire(schema)
        self._within_loops = reach([part for parts in schema.components for part in parts if part.recursive], below)

    def sample(self, rng: Random, init: str = "ptc2") -> Node:
        """A random tree: by PTC2 with a random size, or by ramped half-and-half with a random depth."""
        if init not in INITS:
            raise GenofuzzError(f"There is no initialisation called '{init}'. {suggest(str(init), INITS)}")
        for attempt in range(2 * ATTEMPTS):
            grower = Grower(rng)
            if tree := self._valid(self._grow(grower, init, 0.7**attempt), grower, None):
                return tree
        if self.space.witness and self.fits(self.space.witness):
            return self.mutate(self.space.witness, rng)
        raise GenofuzzError(
            f"No tree was found that meets the constraints within max_size={self.max_size} and "
            f"max_depth={self.max_depth}. Raise these limits, or loosen the constraints."
        )

    @collector_paused()
    def population(self, count: int, rng: Random, init: str = "ptc2", given: Iterable[Node] = ()) -> list[Node]:
        """The `given` trees and random ones, `count` in all, with repeats only once new ones cannot be found."""
        found, misses = dict.fromkeys(given), 0
        while len(found) < count and misses < 30 + 10 * len(found):
            tree = self.sample(rng, init)
            misses = misses + 1 if tree in found else 0
            found[tree] = None
        return [*found, *(self.sample(rng, init) for _ in range(count - len(found)))][:count]

    def mutate(self, tree: Node, rng: Random) -> Node:
        """A tree that differs by one mutation, or the same tree if none is found."""
        if self.integer_rate is not None:
            swept = self._valid(sweep(tree, rng, self.integer_rate), Grower(rng), tree) or tree
            if swept.key != tree.key and rng.random() < 0.8:
                return swept
            tree = swept
        for _ in range(ATTEMPTS):
            node, path, moves = self._mutable(tree, rng)
            if not moves:
                continue
            grower, room = Grower(rng), self.max_size - tree.size + node.size
            site = Site(node, slot_at(path, self.root), room, self.max_depth - len(path), rng, grower)
            new = moves[int(rng.random() * len(moves))](site)
            child = new and new.key != node.key and self._valid(graft(path, new), grower, tree)
            if child and child.key != tree.key:
                return child
        return tree

    def cross(self, tree: Node, donor: Node, rng: Random) -> Node:
        """The tree with a part of the donor in it, or the same tree if none fits."""
        random = rng.random
        for _ in range(ATTEMPTS // 2):
            node, path = pick(tree, random)
            slot, blend = slot_at(path, self.root), None
            # As in Koza's bias: swaps of digits and names would crowd out those of whole expressions.
            if not slot.recursive and slot in self._within_loops and random() < 0.9:
                while path and not slot.recursive:
                    node = path.pop()[0]
                    slot = slot_at(path, self.root)
            if slot.high > 2 and random() < 0.5:
                node, blend = path.pop()[0], splice
            elif len(node.genes) > 1 and (not path or random() < 0.3):
                blend = mix
            elif not path and not slot.recursive:
                if node.kind.free is None:
                    continue
                blend = splice
            if blend:
                twin = pick_among(donor, frozenset([node.kind]), math.inf, math.inf, rng)
                new = twin and blend(node, twin, rng)
            else:
                room = self.max_size - tree.size + node.size
                if slot.recursive:  # size-fair (Langdon 2000): unbounded parts are what makes trees bloat
                    room = min(room, 2 * node.size + FAIR_MARGIN)
                new = pick_among(donor, slot.allowed, room, self.max_depth - len(path), rng)
            if new is None or new.key == node.key:
                continue
            if not blend and not self.space.constraints:
                return graft(path, new)
            if child := self._valid(graft(path, new), Grower(rng), tree):
                return child
        return tree

    def fits(self, tree: Node) -> bool:
        return tree.size <= self.max_size and tree.depth <= self.max_depth

    def _valid(self, tree: Node, grower: Grower, parent: Node | None) -> Node | None:
        mended = repair(tree, grower, parent) if self.space.constraints else tree
        return mended if mended and self.fits(mended) else None

    def _grow(self, grower: Grower, init: str, ambition: float) -> Node:
        rng, root = grower.rng, self.root
        depth, target = self.max_depth, None
        if init == "ramped" and math.isinf(root.most):
            depth = rng.randint(root.least_depth, min(depth, root.least_depth + SAMPLED_LEVELS))
            depth = depth if root.least(depth) <= self.max_size else self.max_depth
        least = root.least(depth)
        spare = min(self.max_size - least, max(SPARE_NODES, least)) * ambition
        if not math.isinf(root.most):
            spare *= 1 if least + spare >= root.most else min(1, 1.2 * rng.random())
        elif init == "ptc2":
            target = least + int(rng.random() * (1 + min(spare, max(SAMPLED_NODES, least))))
        elif rng.random() < 0.5:
            target = math.inf
        return grower.grow(root, least + int(spare), depth, target)

    def _mutable(self, tree: Node, rng: Random) -> tuple[Node, Path, list[Move]]:
        """A random node and the mutations that suit it. From one that has none, the nearest that has some."""
        node, path = pick(tree, rng.random)
        repertoire, slot = self._repertoire, slot_at(path, self.root)
        if slot.recursive and rng.random() < 0.2:  # a list grows at its end, which is only one node of many
            node = _end_of_recursion(node, path, rng)
            slot = slot_at(path, self.root)
        if (slot.high > 2 or slot.high > slot.low) and rng.random() < 0.3 and (moves := list_moves(path[-1][0].kind)):
            return path.pop()[0], path, moves
        if moves := repertoire.moves(slot, node.kind):
            return node, path, moves
        descending = node.kind in repertoire.varying
        while not (moves := repertoire.moves(slot_at(path, self.root), node.kind)):
            varying = [i for i, child in enumerate(node.children) if child.kind in repertoire.varying]
            if descending and node.children:
                position = rng.choice(varying or range(len(node.children)))
                path.append((node, position))
                node = node.children[position]
            elif path and not descending:
                node = path.pop()[0]
            else:
                break
        return node, path, moves


def _end_of_recursion(node: Node, path: Path, rng: Random) -> Node:
    while onward := [i for i, slot in enumerate(node.kind.places(len(node.children))) if slot.recursive]:
        path.append((node, onward[int(rng.random() * len(onward))]))
        node = node.children[path[-1][1]]
    return node


def _limits(space: Space, max_size: int | None, max_depth: int | None) -> tuple[int, int]:
    root = space.root
    for name, value, limit in (("max_size", max_size, MAX_SIZE), ("max_depth", max_depth, MAX_DEPTH)):
        if value is not None and value > limit:
            raise GenofuzzError(f"{name} is {value:,}, but genofuzz allows at most {limit:,}.")
    endless = math.isinf(root.most)
    if max_depth is None:
        max_depth = root.sizes[-1][0] + SPARE_LEVELS if endless and max_size is None else MAX_DEPTH
    if max_depth < root.least_depth:
        raise GenofuzzError(
            f"max_depth is {max_depth}, but the grammar's shallowest tree has depth {root.least_depth}. Raise it."
        )
    least = root.least(max_depth)
    if max_size is None:
        max_size = int(min(least + SPARE_NODES if endless else root.most, MAX_SIZE))
    if max_size < least:
        raise GenofuzzError(
            f"max_size is {max_size:,}, but the grammar's smallest tree within max_depth has {least:,.0f} nodes. "
            "Raise the limits."
        )
    return max_size, max_depth
