"""Genotypes: immutable trees that share their unchanged parts."""

from __future__ import annotations

import marshal
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn
from zlib import crc32

from genofuzz.errors import GenofuzzError, suggest
from genofuzz.genotype import drawing
from genofuzz.genotype.variable import Gene, Variable

if TYPE_CHECKING:
    from genofuzz.genotype.kinds import Kind
    from genofuzz.genotype.space import Space

SHALLOW = 60
"""Nodes up to this depth build their text by recursion and keep it. Deeper ones would keep a quadratic amount."""

Flat = list[Any]
"""A tree as JSON values in post-order: a kind's index, or [index, number of children, genes, steps]."""


class _Fields:
    """A node while `make` fills it in. Setting fields past `Node.__setattr__` would cost three times as much."""

    __slots__ = ("_text", "children", "depth", "genes", "key", "kind", "size", "steps")

    kind: Kind
    children: tuple[Node, ...]
    genes: tuple[Gene, ...]
    steps: tuple[float, ...]
    """Each real's step size, once one has been mutated. They take no part in equality."""
    size: int
    depth: int
    key: int
    """A 64-bit fingerprint of the whole tree, the same in every process."""
    _text: str | None


class Node(_Fields):
    """A tree. Get one from `Schema.sample`, `Schema.parse` or `Schema.node`.

    Attributes:
        children: the nodes below, in order.
        size: the number of nodes.
        depth: the number of nodes on the longest path down, so a leaf has depth 1.
    """

    __slots__ = ()

    @property
    def label(self) -> str:
        return self.kind.label

    @property
    def choice(self) -> int | None:
        """In BNF, the index of the rule's alternative."""
        return self.kind.choice

    @property
    def parts(self) -> tuple[str, ...] | None:
        """In BNF, the literal text before, between and after the children."""
        return self.kind.parts

    @property
    def values(self) -> dict[str, Any]:
        return {variable.name: variable.value(g) for variable, g in zip(self.kind.variables, self.genes, strict=True)}

    @property
    def text(self) -> str:
        """In BNF the sentence, and for a template `Label(Var=value, child, ...)`."""
        text = self._text or (_shallow_text(self) if self.depth <= SHALLOW else _deep_text(self))
        layout = self.kind.space.layout
        return layout(text) if layout else text

    def __getitem__(self, name: str) -> Any:
        position = self._position(name)
        return self.kind.variables[position].value(self.genes[position])

    def walk(self) -> Iterator[Node]:
        """Every node in pre-order, this one first."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += node.children[::-1]

    def find(self, label: str) -> list[Node]:
        """Every node with that label, this one included, in pre-order."""
        found = [node for node in self.walk() if node.kind.label == label]
        if not found and label not in self.kind.space.labels:
            raise GenofuzzError(f"The grammar has no label '{label}'. {suggest(str(label), self.kind.space.labels)}")
        return found

    def replace(self, /, children: Iterable[Node] | None = None, **values: Any) -> Node:
        """A copy with other children or values."""
        genes = list(self.genes)
        for name, value in values.items():
            position = self._position(name)
            genes[position] = self.kind.variables[position].gene(value)
        return make(self.kind, self.children if children is None else nodes(children), tuple(genes), self.steps)

    def numbers(self) -> list[Node]:
        """A BNF tree's typed leaves, in pre-order."""
        return [node for node in self.walk() if node.genes and not node.children]

    def with_numbers(self, values: Iterable[float]) -> Node:
        """A copy in which the leaves that `numbers` lists have these values."""
        order, remaining, built = list(self.walk()), list(values), list[Node]()
        if len(remaining) != (count := sum([1 for node in order if node.genes and not node.children])):
            raise GenofuzzError(f"The tree has {count} numbers, but was given {len(remaining)} values.")
        for node in reversed(order):
            if node.children:
                children = tuple(built[: -len(node.children) - 1 : -1])
                del built[-len(children) :]
                same = all(map(operator.is_, children, node.children))
                built.append(node if same else make(node.kind, children, node.genes, node.steps))
            elif node.genes:
                built.append(make(node.kind, (), (node.kind.variables[0].gene(remaining.pop()),), node.steps))
            else:
                built.append(node)
        return built[0]

    def draw(self) -> str:
        """The tree as lines of text, for a terminal."""
        return drawing.outline(self)

    def _repr_html_(self) -> str:
        return drawing.html(self)

    def _position(self, name: str) -> int:
        if name not in self.kind.positions:
            raise GenofuzzError(f"'{self.label}' has no variable {name!r}. {suggest(str(name), self.kind.positions)}")
        return self.kind.positions[name]

    __iter__ = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    def __hash__(self) -> int:
        return self.key

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        text = self.text
        return f"<Node {text if len(text) <= 200 else text[:200] + '...'}>"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Trees are immutable. Use tree.replace(...) for a changed copy.")

    def __deepcopy__(self, memo: object) -> Node:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return unflatten, (self.kind.space, flatten(self))


_keep_text = _Fields.__dict__["_text"].__set__


def make(
    kind: Kind, children: tuple[Node, ...] = (), genes: tuple[Gene, ...] = (), steps: tuple[float, ...] = ()
) -> Node:
    """A node, unchecked. This is the engine's innermost loop."""
    # Python gives -1 and -2 one hash; the checksum tells them apart.
    key = hash((kind.salt, genes, crc32(marshal.dumps(genes, 2)))) if genes else kind.salt
    node = _Fields()
    node.kind = kind
    node.children = children
    node.genes = genes
    node.steps = steps
    node._text = None
    # One or two children are most of any tree. Spelt out, they take half the time, with their text thrown in.
    count = len(children)
    if count == 2:
        a, b = children
        node.size = a.size + b.size + 1
        node.depth = (a.depth if a.depth > b.depth else b.depth) + 1
        node.key = hash((key, a.key, b.key))
        if a._text and b._text and kind.frame and node.depth <= SHALLOW:
            before, between, after = kind.frame
            node._text = f"{before}{a._text}{between}{b._text}{after}"
    elif count == 1:
        (a,) = children
        node.size = a.size + 1
        node.depth = a.depth + 1
        node.key = hash((key, a.key))
        if a._text and kind.frame and node.depth <= SHALLOW:
            before, _, after = kind.frame
            node._text = f"{before}{a._text}{after}"
    elif children:
        node.size = sum([child.size for child in children]) + 1
        node.depth = max([child.depth for child in children]) + 1
        node.key = hash((key, *[child.key for child in children]))
    else:
        node.size = node.depth = 1
        node.key = key
        if len(genes) < 2:  # with more, the text would cost more than the node, and may never be asked for
            node._text = _parts(node)[0]
    node.__class__ = Node
    return node  # type: ignore[return-value]


def nodes(children: Iterable[object]) -> tuple[Node, ...]:
    """The children that a user gave, which must be nodes."""
    found = []
    for child in children:
        if not isinstance(child, Node):
            raise GenofuzzError(f"A child must be a tree, not {child!r}.")
        found.append(child)
    return tuple(found)


def flatten(tree: Node) -> Flat:
    flat: Flat = []
    stack = [tree]
    while stack:
        node = stack.pop()
        kind = node.kind
        flat.append(kind.index if kind.plain else [kind.index, len(node.children), node.genes, node.steps])
        stack += node.children
    return flat[::-1]


def unflatten(space: Space, flat: Flat) -> Node:
    built: list[Node] = []
    for entry in flat:
        if isinstance(entry, int):
            kind = space.kinds[entry]
            count, genes, steps = len(kind.slots), (), ()
        else:
            kind, count, genes, steps = space.kinds[entry[0]], entry[1], tuple(entry[2]), tuple(entry[3])
        first = len(built) - count
        built[first:] = [kind.leaf or make(kind, tuple(built[first:]), genes, steps)]
    (tree,) = built
    return tree


def _shallow_text(node: Node) -> str:
    parts = _parts(node)
    text = parts[0]
    for position, child in enumerate(node.children, 1):
        text += (child._text or _shallow_text(child)) + parts[position]
    _keep_text(node, text)
    return text


def _deep_text(tree: Node) -> str:
    pieces: list[str] = []
    stack: list[Node | str] = [tree]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            pieces.append(item)
        elif item.depth <= SHALLOW:
            pieces.append(item._text or _shallow_text(item))
        else:
            parts = _parts(item)
            pieces.append(parts[0])
            for child, part in zip(item.children[::-1], parts[:0:-1], strict=True):
                stack += (part, child)
    return "".join(pieces)


def _parts(node: _Fields) -> Sequence[str]:
    """The text before, between and after a node's children."""
    kind = node.kind
    if kind.parts is not None:
        return [repr(node.genes[0])] if node.genes else kind.parts
    if len(node.genes) == 1 and not node.children:
        return [f"{kind.label}({kind.variables[0].assignment(node.genes[0])})"]
    values = ", ".join(map(Variable.assignment, kind.variables, node.genes))
    if not node.children:
        return [f"{kind.label}({values})"]
    return [f"{kind.label}({values}{', ' if values else ''}", *[", "] * (len(node.children) - 1), ")"]
