"""Checking that a tree from outside belongs to a grammar."""

from collections.abc import Sequence

from genofuzz.errors import GenofuzzError
from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.node import Node, make
from genofuzz.genotype.repair import breaches, first_broken
from genofuzz.genotype.space import MAX_SIZE, Space


def check_children(kind: Kind, children: tuple[Node, ...]) -> None:
    places = kind.slots if kind.free is None and len(children) == len(kind.slots) else _places(kind, len(children))
    for position, child in enumerate(children):
        if child.kind not in places[position].allowed:
            raise _misplaced(child, places[position], f"Child {position + 1} of '{kind.label}'")


def adopt(space: Space, tree: object) -> Node:
    """The tree, checked, and rebuilt from this grammar's kinds if another made it."""
    if not isinstance(tree, Node):
        hint = " schema.parse(text) makes one from its text." * isinstance(tree, str)
        raise GenofuzzError(f"Expected one tree, not {tree!r:.200}.{hint}")
    if tree.size > MAX_SIZE:
        raise GenofuzzError(f"The tree has {tree.size:,} nodes, but genofuzz allows at most {MAX_SIZE:,}.")
    every = [tree]
    for node in every:
        if node.kind.space is not space:
            return _rebuilt(space, tree)
        every += node.children
    if tree.kind not in space.root.allowed:
        raise _misplaced(tree, space.root, "The root")
    for node in every:
        if node.children or node.kind.slots:
            check_children(node.kind, node.children)
    return tree


def validate(space: Space, tree: object) -> Node:
    """`adopt`, and the constraints too."""
    valid = adopt(space, tree)
    if constraint := first_broken(valid):
        values = [node[constraint.variable.name] for node in next(breaches(valid, constraint))]
        raise GenofuzzError(f"The tree breaks {constraint}: the values are {', '.join(map(repr, values[:20]))}.")
    return valid


def _rebuilt(space: Space, tree: Node) -> Node:
    pending = [(tree, _counterpart(tree, space.root, "The root"))]
    for node, kind in pending:
        places = zip(node.children, _places(kind, len(node.children)), strict=True)
        pending += [(child, _counterpart(child, slot, f"A child of '{kind.label}'")) for child, slot in places]
    built, end = [node for node, _ in pending], len(pending)
    for index in reversed(range(end)):
        node, kind = pending[index]
        children, end = tuple(built[end - len(node.children) : end]), end - len(node.children)
        genes = tuple(variable.gene(node[variable.name]) for variable in kind.variables)
        built[index] = make(kind, children, genes, node.steps if len(node.steps) == len(genes) else ())
    return built[0]


def _counterpart(node: Node, slot: Slot, where: str) -> Kind:
    alike = [kind for kind in slot.kinds if (kind.label, kind.parts) == (node.label, node.parts)]
    for kind in sorted(alike, key=lambda kind: kind.choice != node.choice):
        if kind.parts is None or [s.kinds[0].label for s in kind.slots] == [child.label for child in node.children]:
            return kind
    raise _misplaced(node, slot, where)


def _places(kind: Kind, count: int) -> Sequence[Slot]:
    if count not in (counts := kind.counts):
        expected = counts[0] if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        raise GenofuzzError(f"'{kind.label}' takes {expected} children, not {count}.")
    return kind.places(count)


def _misplaced(node: Node, slot: Slot, where: str) -> GenofuzzError:
    labels = dict.fromkeys(kind.label for kind in slot.kinds)
    if node.label in labels:
        return GenofuzzError(f"{where} is a '{node.label}' that this grammar does not have there: {node.text[:80]}")
    return GenofuzzError(f"{where} must be {' or '.join(map(repr, labels))}, not '{node.label}'.")
