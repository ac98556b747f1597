"""Pictures of a tree, for a terminal and for a notebook."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genofuzz.genotype.node import Node

MAX_DRAWN = 400
"""The most nodes in a picture."""
CHARACTER, ROW, GAP = 7.3, 52, 10


def outline(tree: Node) -> str:
    lines: list[str] = []
    stack = [(tree, "", "")]
    while stack and len(lines) < MAX_DRAWN:
        node, branch, trunk = stack.pop()
        lines.append(branch + _caption(node))
        for from_last, child in enumerate(node.children[::-1]):
            stack.append((child, trunk + ("├─ " if from_last else "└─ "), trunk + ("│  " if from_last else "   ")))
    if stack:
        lines.append(f"... and {tree.size - len(lines):,} more nodes")
    return "\n".join(lines)


def html(tree: Node) -> str:
    """An SVG picture, or the outline of a tree that is too large for one."""
    if tree.size > MAX_DRAWN:
        return f"<pre>{escape(outline(tree))}</pre>"
    widths: dict[Node, float] = {}
    for node in reversed(list(tree.walk())):
        widths[node] = max(_box(node) + GAP, sum(widths[child] for child in node.children))
    shapes, stack = [], [(tree, widths[tree] / 2, 2)]
    while stack:
        node, x, y = stack.pop()
        left = x - sum(widths[child] for child in node.children) / 2
        for child in node.children:
            stack.append((child, left + widths[child] / 2, y + ROW))
            shapes.append(f'<path d="M{x:.0f} {y + 24}L{left + widths[child] / 2:.0f} {y + ROW}" stroke="#8896a6"/>')
            left += widths[child]
        shapes.append(
            f'<rect x="{x - _box(node) / 2:.0f}" y="{y}" width="{_box(node):.0f}" height="24" rx="6" fill="#e6eef8"/>'
            f'<text x="{x:.0f}" y="{y + 16}" fill="#15202b">{escape(_caption(node))}</text>'
        )
    size = f'width="{widths[tree]:.0f}" height="{tree.depth * ROW - 24}"'
    font = 'font-family="monospace" font-size="12" text-anchor="middle"'
    return f'<div style="overflow-x:auto"><svg role="img" {size} {font}>{"".join(shapes)}</svg></div>'


def _box(node: Node) -> float:
    return CHARACTER * len(_caption(node)) + 14


def _caption(node: Node) -> str:
    if node.parts is not None and not node.genes:
        body = node.parts[0] + "".join(f"<{c.label}>{p}" for c, p in zip(node.children, node.parts[1:], strict=True))
        caption = f"<{node.label}> ::= {body or repr('')}"
    else:
        values = (f"{name}={v:.4g}" if isinstance(v, float) else f"{name}={v!r}" for name, v in node.values.items())
        caption = " ".join([node.label, *values])
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in caption)
