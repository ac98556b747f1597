"""Finding a place in a tree, and copying the path to a change there."""

from collections.abc import Callable
from random import Random

from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.node import Node, make

Path = list[tuple[Node, int]]
"""From the root down: each ancestor, and the position of the child that leads on."""


def pick(node: Node, random: Callable[[], float]) -> tuple[Node, Path]:
    """A node of the tree, each as likely as any other."""
    index = int(random() * node.size)
    path: Path = []
    while index:
        index -= 1
        position = 0
        for child in node.children:
            if index < child.size:
                break
            index -= child.size
            position += 1
        path.append((node, position))
        node = child
    return node, path


def pick_among(tree: Node, allowed: frozenset[Kind], room: float, depth: float, rng: Random) -> Node | None:
    """A random subtree of an allowed kind that fits, if there is one."""
    for _ in range(6):
        node = pick(tree, rng.random)[0]
        if node.kind in allowed and node.size <= room and node.depth <= depth:
            return node
    fitting = [node for node in tree.walk() if node.kind in allowed and node.size <= room and node.depth <= depth]
    return rng.choice(fitting) if fitting else None


def slot_at(path: Path, root: Slot) -> Slot:
    if not path:
        return root
    parent, position = path[-1]
    return parent.kind.slot(position, len(parent.children))


def graft(path: Path, node: Node) -> Node:
    """The tree with `node` at the end of the path."""
    for parent, position in reversed(path):
        children = [*parent.children]
        children[position] = node
        node = make(parent.kind, tuple(children), parent.genes, parent.steps)
    return node


def with_children(node: Node, children: list[Node]) -> Node:
    return make(node.kind, tuple(children), node.genes, node.steps)


def with_steps_of(tree: Node, original: Node) -> Node:
    """The tree with the step sizes of `original` where their shapes agree, and with none elsewhere."""
    pairs: list[tuple[Node, Node | None]] = [(tree, original)]
    for node, twin in pairs:
        twins = twin.children if twin and twin.kind is node.kind else ()
        pairs += [(child, twins[i] if i < len(twins) else None) for i, child in enumerate(node.children)]
    built, end = [node for node, _ in pairs], len(pairs)
    for index in reversed(range(end)):
        node, twin = pairs[index]
        children, end = tuple(built[end - len(node.children) : end]), end - len(node.children)
        steps = twin.steps if twin and twin.kind is node.kind else ()
        if steps != node.steps or any(new is not old for new, old in zip(children, node.children, strict=True)):
            built[index] = make(node.kind, children, node.genes, steps)
    return built[0]
