"""Finding the constraints that a tree breaks, and mending them with as little change as will do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from typing import TypeVar

from genofuzz.genotype.growth import Grower
from genofuzz.genotype.kinds import SCOPES, Constraint, Kind
from genofuzz.genotype.node import Node, make
from genofuzz.genotype.variable import Gene, Variable

ROUNDS = 40
FRESH, OLD, ARRIVED = range(3)
"""Whose value gives way first: a newly made node's, then an old one's, and last one just mutated or crossed in."""


class Draft:
    """A node that repair can change."""

    __slots__ = ("children", "genes", "kind", "node", "standing")

    def __init__(self, node: Node, standing: int) -> None:
        self.node, self.kind, self.genes, self.standing = node, node.kind, list(node.genes), standing
        self.children: list[Draft] = []

    def may_change(self, variable: Variable) -> bool:
        return self.standing == FRESH or not variable.untouchable

    def walk(self) -> list[Draft]:
        """Every draft, each before its children."""
        drafts = [self]
        for draft in drafts:
            drafts += draft.children
        return drafts

    def freeze(self) -> Node:
        for draft in reversed(self.walk()):
            node, children, genes = draft.node, tuple([child.node for child in draft.children]), tuple(draft.genes)
            if genes != node.genes or list(map(id, children)) != list(map(id, node.children)):
                draft.node = make(node.kind, children, genes, node.steps)
        return self.node


Tree = TypeVar("Tree", Node, Draft)


def breaches(tree: Tree, constraint: Constraint) -> Iterator[list[Tree]]:
    """Each group of nodes, in pre-order, that share the constraint's scope and do not meet it."""
    scope, numbers = constraint.scope, count(1)
    groups: dict[int, list[Tree]] = {}
    stack: list[tuple[Tree, int | None]] = [(tree, 0 if scope in SCOPES else None)]
    while stack:
        node, group = stack.pop()
        if node.kind is constraint.kind and group is not None:
            groups.setdefault(group, []).append(node)
        if not node.children:
            continue
        if scope == "sibling" or (group is None and node.kind.label == scope):
            group = next(numbers)
        elif scope == "level" and group is not None:
            group += 1
        stack += [(child, group) for child in node.children[::-1] if child.kind in constraint.holders]
    for members in groups.values():
        if len(members) > 1 and not constraint.holds([member.genes[constraint.position] for member in members]):
            yield members


def first_broken(tree: Node) -> Constraint | None:
    return next((constraint for constraint in tree.kind.space.constraints if any(breaches(tree, constraint))), None)


def repair(tree: Node, grower: Grower, parent: Node | None = None) -> Node | None:
    """The tree with its constraints restored, or None. Without a `parent` that it came from, any node may go."""
    return _Repair(tree, grower, parent).run() if first_broken(tree) else tree


class _Repair:
    def __init__(self, tree: Node, grower: Grower, parent: Node | None) -> None:
        self.grower, self.rng, self.whole = grower, grower.rng, parent is None
        self.constraints = tree.kind.space.constraints
        self.root = self._draft(tree)
        self.gone = _mark_inherited(self.root, parent or tree)

    def run(self) -> Node | None:
        for attempt in range(ROUNDS):
            broken = False
            for constraint in self.constraints:
                for members in list(breaches(self.root, constraint)):
                    broken = True
                    excess = max(0, len(members) - constraint.capacity)
                    # Constraints that undo each other's repairs can only be met by fewer nodes.
                    stuck = attempt >= 8 and attempt % 3 == 2
                    if excess or stuck or not self._mend(constraint, members):
                        if not self._thin(members, int(excess) or len(members) // 2):
                            return None
                        if constraint.kind.recursive:
                            break
            if not broken:
                return self.root.freeze()
        return None

    def _draft(self, tree: Node) -> Draft:
        def draft(node: Node) -> Draft:
            return Draft(node, FRESH if id(node.genes) in self.grower.fresh else ARRIVED)

        drafts = [draft(tree)]
        for above in drafts:
            above.children = list(map(draft, above.node.children))
            drafts += above.children
        return drafts[0]

    def _mend(self, constraint: Constraint, members: list[Draft]) -> bool:
        variable, position = constraint.variable, constraint.position
        by_right = sorted(members, key=lambda member: (member.may_change(variable), -member.standing))
        if constraint.condition == "==":
            value = by_right[0].genes[position]
            return all(_assign(member, constraint, value) for member in members)
        if constraint.distinct and not self._separate(constraint, by_right):
            return False
        return not constraint.ordered or self._sort(constraint, members)

    def _separate(self, constraint: Constraint, by_right: list[Draft]) -> bool:
        """Give each repeat another value, by choice one that the change set free: so the two are exchanged."""
        position = constraint.position
        owners = {member.genes[position]: member for member in reversed(by_right)}
        repeats = [member for member in by_right if owners[member.genes[position]] is not member]
        freed = [genes[position] for kind, genes in self.gone if kind is constraint.kind]
        spare = [gene for gene in dict.fromkeys(freed) if gene not in owners]
        spare += self._unused(constraint.variable, {*owners, *spare}, len(repeats) - len(spare))
        return len(spare) >= len(repeats) and all(map(_assign, repeats, [constraint] * len(repeats), spare))

    def _unused(self, variable: Variable, taken: set[Gene], wanted: int) -> list[Gene]:
        needed = len(taken) + wanted
        if wanted <= 0:
            return []
        if variable.count <= 4 * needed:
            drawn: Sequence[Gene] = self.rng.sample(range(int(variable.low), int(variable.high) + 1), needed)
        else:
            drawn = [variable.draw(self.rng) for _ in range(2 * wanted + 8)]
        return [gene for gene in dict.fromkeys(drawn) if gene not in taken][:wanted]

    def _sort(self, constraint: Constraint, members: list[Draft]) -> bool:
        """Whole nodes move for one of a kind's orders, an untouchable's if there is one. For the others, values do."""
        position = constraint.position
        ordered = sorted(members, key=lambda member: member.genes[position], reverse=constraint.condition[0] == "<")
        orders = [other for other in self.constraints if other.kind is constraint.kind and other.ordered]
        if position != max(orders, key=lambda other: other.variable.untouchable).position:
            return all(map(_assign, members, [constraint] * len(members), [m.genes[position] for m in ordered]))
        nested = constraint.kind.recursive and constraint.scope not in ("sibling", "level") and _nested(members)
        contents = [(member.node, member.genes, member.standing, member.children) for member in ordered]
        for member, (node, genes, standing, children) in zip(members, contents, strict=True):
            member.node, member.genes, member.standing = node, genes, standing
            member.children = member.children if nested else children
        return True

    def _thin(self, members: list[Draft], wanted: int) -> bool:
        """Delete or regrow the branches that hold some of the members."""
        candidates = [member for member in members if self.whole or member.standing != OLD]
        parents = {child: draft for draft in self.root.walk() for child in draft.children}
        chosen = self.rng.sample(candidates, min(wanted, len(candidates)))
        return any([self._remove(member, parents) for member in chosen]) or (self.whole and wanted < len(members))  # noqa: C419

    def _remove(self, draft: Draft, parents: dict[Draft, Draft]) -> bool:
        while (parent := parents.get(draft)) is not None:
            if draft not in parent.children:
                return True
            position = parent.children.index(draft)
            slot = parent.kind.slot(position, len(parent.children))
            if slot.low < slot.high and len(parent.kind.run(len(parent.children))) > slot.low:
                del parent.children[position]
                return True
            if len(slot.kinds) > 1 and self.whole and self.rng.random() < 0.8:
                other = self.rng.choice([kind for kind in slot.kinds if kind is not draft.kind])
                if other.least() <= 1000:
                    parent.children[position] = self._draft(self.grower.grow(slot, other.least(), 1e9, 0, other))
                    return True
            draft = parent
        return False


def _mark_inherited(root: Draft, parent: Node) -> list[tuple[Kind, tuple[Gene, ...]]]:
    """Mark as old what the parent has too, by choice in the same place, and return what only the parent has.

    This goes by value. Which nodes two trees share differs after a checkpoint, or a trip to a worker.
    """
    unclaimed = Counter((node.kind, node.genes) for node in parent.walk())
    in_place, pairs = list[Draft](), [(root, parent)]
    for draft, twin in pairs:
        if draft.kind is twin.kind and draft.node.genes == twin.genes:
            in_place.append(draft)
        level = list(takewhile(lambda pair: pair[0].node == pair[1], zip(draft.children, twin.children, strict=False)))
        # After a child that came or went, the others line up from the end.
        pairs += [*level, *zip(draft.children[len(level) :][::-1], twin.children[len(level) :][::-1], strict=False)]
    for draft in dict.fromkeys([*in_place, *root.walk()]):
        if unclaimed[draft.kind, draft.node.genes]:
            unclaimed[draft.kind, draft.node.genes] -= 1
            draft.standing = min(draft.standing, OLD)
    return list(+unclaimed)


def _assign(member: Draft, constraint: Constraint, gene: Gene) -> bool:
    if member.genes[constraint.position] != gene:
        if not member.may_change(constraint.variable):
            return False
        member.genes[constraint.position] = gene
    return True


def _nested(members: list[Draft]) -> bool:
    return any(below.kind is member.kind for member in members for below in member.walk()[1:])
