"""From a template tree's text, `Label(Var=value, child, ...)`, back to the tree."""

import json
from collections.abc import Callable
from typing import Any

from lark import Token

from genofuzz.errors import GenofuzzError, Source
from genofuzz.genotype.node import Node
from genofuzz.grammar.syntax import parse, parser


def read_tree(source: Source, build: Callable[..., Node]) -> Node:
    """`build` is `Schema.node`."""
    branches: list[Any] = list(parse(parser("tree_text"), source).children)
    for branch in branches:
        branches += [item for item in branch.children[1:] if item.data == "node"]
    built: dict[int, Node] = {}
    for branch in reversed(branches):
        label, *items = branch.children
        values: dict[str, Any] = {}
        for name, value in (item.children for item in items if item.data == "setting"):
            if name in values:
                raise source.error(name.start_pos, f"{name} is given twice. Remove one.")
            values[str(name)] = _value(value, source)
        try:
            built[id(branch)] = build(str(label), *(built[id(i)] for i in items if i.data == "node"), **values)
        except GenofuzzError as error:
            raise source.error(label.start_pos, str(error)) from None
    return built[id(branches[0])]


def _value(token: Token, source: Source) -> Any:
    try:
        if token.type == "STRING":
            return json.loads(token)
        return int(token) if token.lstrip("+-").isdigit() else float(token)
    except ValueError:
        raise source.error(token.start_pos or 0, "This value cannot be read. Write it as in JSON.") from None
