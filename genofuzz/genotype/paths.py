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
        position, child, index = 0, node.children[0], index - 1
        while index >= child.size:
            index -= child.size
            position += 1
            child = node.children[position]
        path.append((node, position))
        node = child
    return node, path


def pick_among(tree: Node, allowed: frozenset[Kind], room: float, depth: float, rng: Random) -> Node | None:
    """A random subtree of an allowed kind that fits, if there is one."""
    within = tree
    for _ in range(6):
        node, path = pick(within, rng.random)
        while node.kind not in allowed and path:
            node = path.pop()[0]
        if node.kind in allowed and node.size <= room and node.depth <= depth:
            return node
        within = tree if node is within else node
    fitting = [node for node in tree.walk() if node.kind in allowed and node.size <= room and node.depth <= depth]
    return rng.choice(fitting) if fitting else None


def two_of(positions: range, rng: Random) -> tuple[int, int]:
    """Two different positions, in order."""
    first, second = int(rng.random() * len(positions)), int(rng.random() * (len(positions) - 1))
    return (positions[second], positions[first]) if second < first else (positions[first], positions[second + 1])


def slot_at(path: Path, root: Slot) -> Slot:
    if not path:
        return root
    parent, position = path[-1]
    return parent.kind.sole or parent.kind.slot(position, len(parent.children))


def graft(path: Path, node: Node) -> Node:
    """The tree with `node` at the end of the path."""
    for parent, position in reversed(path):
        children = parent.children
        if len(children) == 2:
            children = (children[0], node) if position else (node, children[1])
        else:
            children = (node,) if len(children) == 1 else (*children[:position], node, *children[position + 1 :])
        node = make(parent.kind, children, parent.genes, parent.steps)
    return node


def with_children(node: Node, children: list[Node]) -> Node:
    return make(node.kind, tuple(children), node.genes, node.steps)


def with_steps_of(tree: Node, original: Node) -> Node:
    """The tree with the step sizes of `original` where their shapes agree, and with none elsewhere."""
    if _same_steps(tree, original):
        return tree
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


def _same_steps(tree: Node, other: Node) -> bool:
    ours, theirs = [tree], [other]
    for node, twin in zip(ours, theirs, strict=True):
        if node is not twin:
            if node.steps != twin.steps or node.kind is not twin.kind or len(node.children) != len(twin.children):
                return False
            ours += node.children
            theirs += twin.children
    return True
