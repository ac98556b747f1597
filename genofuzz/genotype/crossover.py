"""Crossover beyond the swap of one subtree: for lists of free children, and for nodes with several variables."""

from random import Random

from genofuzz.genotype.node import Node, make
from genofuzz.genotype.paths import two_of, with_children
from genofuzz.genotype.variable import FIRST_STEP


def splice(node: Node, donor: Node, rng: Random) -> Node | None:
    """The node with some free children of a donor of its kind: one more, or a stretch in the same positions."""
    ours, theirs = node.kind.run(len(node.children)), node.kind.run(len(donor.children))
    if not theirs:
        return None
    children = list(node.children)
    if len(ours) < node.kind.slots[ours.start].high and rng.random() < 0.3:
        children.insert(rng.randint(ours.start, ours.stop), donor.children[rng.choice(theirs)])
        return with_children(node, children)
    shared = min(ours.stop, theirs.stop)
    first, last = two_of(range(ours.start, shared + 2), rng)
    if last > shared:
        children[first : ours.stop] = donor.children[first : theirs.stop]
    else:
        children[first:last] = donor.children[first:last]
    return with_children(node, children)


def mix(node: Node, donor: Node, rng: Random) -> Node:
    """The node with about half of its values, and their step sizes, from a donor of its kind."""
    sources = [donor if variable.mutable and rng.random() < 0.5 else node for variable in node.kind.variables]
    genes = tuple([source.genes[i] for i, source in enumerate(sources)])
    steps = tuple([source.steps[i] if source.steps else FIRST_STEP for i, source in enumerate(sources)])
    return make(node.kind, node.children, genes, steps if node.steps or donor.steps else ())
