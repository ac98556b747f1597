"""The mutations. Each takes a node where it stands and gives its replacement, or None where it does not apply."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from genofuzz.genotype.growth import Grower
from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.node import Node, make
from genofuzz.genotype.paths import graft, pick, pick_among, slot_at, two_of, with_children
from genofuzz.genotype.space import Space
from genofuzz.genotype.variable import FIRST_STEP

NEW_NODES = 5
"""Half of all new subtrees are as small as can be. The others have about this many nodes more."""


@dataclass(slots=True)
class Site:
    """A node to change, and the size and depth that its replacement may have."""

    node: Node
    slot: Slot
    room: float
    depth: float
    rng: Random
    grower: Grower

    def grow(self, slot: Slot, room: float, depth: float, first: Kind | None = None) -> Node | None:
        least = (first or slot).least(depth)
        if least > room:
            return None
        target = least if self.rng.random() < 0.5 else least + int(self.rng.expovariate(1 / NEW_NODES))
        return self.grower.grow(slot, min(room, 2 * max(least, self.node.size) + 30), depth, target, first)


Move = Callable[[Site], Node | None]


class Repertoire:
    """Which mutations suit a kind in a slot, each listed as often as it should be drawn."""

    def __init__(self, space: Space) -> None:
        variables = [(kind, variable) for kind in space.kinds for variable in kind.variables]
        self._pinned = space.holding(kind for kind, variable in variables if variable.untouchable)
        self._tunable = space.holding(kind for kind, v in variables if v.continuous and v.mutable)
        self.varying = space.holding(kind for kind in space.kinds if _varies(kind))
        """The kinds that have more than one tree."""
        self._moves: dict[tuple[Slot, Kind], list[Move]] = {}

    def moves(self, slot: Slot, kind: Kind) -> list[Move]:
        if (moves := self._moves.get((slot, kind))) is None:
            valued, choice = any(variable.mutable for variable in kind.variables), len(slot.kinds) > 1
            # A node made afresh as the same kind would pass for a mutation of its untouchable variables.
            renewable = kind in self.varying and kind not in self._pinned and slot is not kind.space.root
            weights: dict[Move, int] = {
                change_values: 10 * valued,
                change_reals: 2 * (kind in self._tunable and len(kind.variables) + len(kind.slots) > valued),
                regrow: 3 * (choice and kind not in self._pinned) or (renewable and bool(kind.slots)),
                change_kind: 3 * choice,
                expand: 2 * slot.recursive,
                shrink: 2 * (slot.recursive and kind.recursive),
            }
            moves = [move for move, weight in weights.items() for _ in range(weight)] + list_moves(kind)
            self._moves[slot, kind] = moves
        return moves


def _varies(kind: Kind) -> bool:
    open_slots = (len(slot.kinds) > 1 or slot.high > min(slot.low, 1) for slot in kind.slots)
    return any(open_slots) or any(variable.mutable for variable in kind.variables)


def list_moves(kind: Kind) -> list[Move]:
    if kind.free is None:
        return []
    slot = kind.slots[kind.free]
    resizing: list[Move] = [add, delete]
    return [*resizing * 3 * (slot.low < slot.high), *[swap, move, reverse] * (slot.high > 1 and not _sorted(slot))]


def _sorted(slot: Slot) -> bool:
    """Whether repair would undo any reordering."""
    kind = slot.kinds[0]
    strict = any(c.kind is kind and c.ordered and c.distinct and c.scope == "sibling" for c in kind.space.constraints)
    return strict and len(slot.kinds) == 1


def change_values(site: Site) -> Node:
    """One variable, and now and then others of the same node."""
    node, rng = site.node, site.rng
    mutable = [position for position, variable in enumerate(node.kind.variables) if variable.mutable]
    if len(mutable) > 1:
        first = rng.choice(mutable)
        mutable = [position for position in mutable if position == first or rng.random() * len(mutable) < 0.5]
    return _changed(node, node.children, mutable, rng, alone=True)


def change_reals(site: Site) -> Node | None:
    """Every real below the node. Of a recursive part, which may be most of the tree, only now and then."""
    return None if site.slot.recursive and site.rng.random() < 0.7 else sweep(site.node, site.rng, integer_rate=0)


def sweep(tree: Node, rng: Random, integer_rate: float) -> Node:
    """The paper's mutation of variables: every real takes a step, and each other variable changes by chance."""
    built: list[Node] = []
    for node in reversed(list(tree.walk())):
        variables = enumerate(node.kind.variables)
        chosen = [i for i, v in variables if v.mutable and (v.continuous or rng.random() < integer_rate)]
        children = tuple([built.pop() for _ in node.children])
        same = not chosen and all(map(operator.is_, children, node.children))
        built.append(node if same else _changed(node, children, chosen, rng, alone=False))
    return built[0]


def _changed(node: Node, children: tuple[Node, ...], positions: list[int], rng: Random, alone: bool) -> Node:
    if not positions:
        return make(node.kind, children, node.genes, node.steps)
    genes, steps = list(node.genes), node.steps
    for position in positions:
        variable = node.kind.variables[position]
        if variable.continuous:
            steps = steps or (FIRST_STEP,) * len(genes)
            genes[position], step = variable.adapt(genes[position], steps[position], rng, alone)
            steps = (*steps[:position], step, *steps[position + 1 :])
        else:
            genes[position] = variable.mutate(genes[position], rng)
    return make(node.kind, children, tuple(genes), steps)


def regrow(site: Site) -> Node | None:
    return site.grow(site.slot, site.room, site.depth)


def change_kind(site: Site) -> Node | None:
    """Another kind in this place, keeping the children that it can hold."""
    kind = site.rng.choice(site.slot.weighted)
    if kind is site.node.kind:
        kind = site.rng.choice([other for other in site.slot.kinds if other is not kind])
    frame = kind.leaf or site.grow(site.slot, site.room, site.depth, kind)
    if frame is None or not frame.children:
        return frame
    children, unplaced = list(frame.children), list(site.node.children)
    for position, slot in enumerate(kind.places(len(children))):
        if unplaced and unplaced[0].kind in slot.allowed:
            children[position] = unplaced.pop(0)
    return with_children(frame, children)


def expand(site: Site) -> Node | None:
    """A new node in this place, with the old one somewhere below it."""
    kind = site.rng.choice(site.slot.growing)
    frame = site.grow(site.slot, site.room - site.node.size + 1, site.depth, kind)
    if frame is None:
        return None
    for _ in range(6):
        path = pick(frame, site.rng.random)[1]
        if path and site.node.kind in slot_at(path, site.slot).allowed:
            return graft(path, site.node)
    return None


def shrink(site: Site) -> Node | None:
    """A descendant in this node's place: mostly a child, which drops one item of a list."""
    if site.rng.random() < 0.7 and (near := [child for child in site.node.children if child.kind in site.slot.allowed]):
        return site.rng.choice(near)
    return pick_among(site.node, site.slot.allowed, site.node.size - 1, site.depth, site.rng)


def add(site: Site) -> Node | None:
    node = site.node
    children, run = list(node.children), node.kind.run(len(node.children))
    slot = node.kind.slots[run.start]
    if len(run) == slot.high or not (child := site.grow(slot, site.room - node.size, site.depth - 1)):
        return None
    children.insert(site.rng.randint(run.start, run.stop), child)
    return with_children(node, children)


def delete(site: Site) -> Node | None:
    node = site.node
    children, run = list(node.children), node.kind.run(len(node.children))
    if len(run) == node.kind.slots[run.start].low:
        return None
    del children[site.rng.choice(run)]
    return with_children(node, children)


def _reordering(reorder: Callable[[list[Node], Random], list[Node]]) -> Move:
    """The move that reorders a random stretch of the free children."""

    def apply(site: Site) -> Node | None:
        children, run = list(site.node.children), site.node.kind.run(len(site.node.children))
        if len(run) < 2:
            return None
        first, last = two_of(run, site.rng)
        children[first : last + 1] = reorder(children[first : last + 1], site.rng)
        return with_children(site.node, children)

    return apply


swap = _reordering(lambda nodes, _: [nodes[-1], *nodes[1:-1], nodes[0]])
move = _reordering(lambda nodes, rng: [*nodes[1:], nodes[0]] if rng.random() < 0.5 else [nodes[-1], *nodes[:-1]])
reverse = _reordering(lambda nodes, _: nodes[::-1])
