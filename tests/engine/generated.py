"""Random templates, and a checker for their trees that shares no code with the engine."""

import operator
import random
import warnings
from collections import defaultdict
from itertools import pairwise

import genofuzz as gf

ORDERS = {"==": operator.eq, ">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}


class Template:
    def __init__(self, seed):
        rng = random.Random(seed)
        labels = [f"N{i}" for i in range(rng.randint(2, 5))]
        self.variables = {f"V{i}": self.random_variable(rng) for i in range(4)}
        self.nodes, self.constraints = {}, []
        for i, label in enumerate(labels):
            later = labels[i + 1 :]
            fixed = [some(rng, later, 2) for _ in range(rng.randint(0, 2) if later else 0)]
            free = some(rng, labels if rng.random() < 0.3 else later, 2) if later and rng.random() < 0.8 else []
            least = rng.randint(0, 3) * bool(set(free) & set(later))
            self.nodes[label] = {
                "low": len(fixed) + least,
                "high": len(fixed) + (least + rng.randint(least == 0, 4)) * bool(free),
                "fixed": fixed,
                "free": free,
                "free_at": rng.randint(0, len(fixed)),
                "variables": rng.sample(list(self.variables), rng.randint(i > 0, 2)),
            }
        for _ in range(rng.randint(0, 3)):
            label = rng.choice(labels[1:])
            scope = rng.choice(["sibling", "sibling", "level", "all", rng.choice(labels[: labels.index(label)])])
            self.constraints.append(
                (label, rng.choice(self.nodes[label]["variables"]), rng.choice([*ORDERS, "!="]), scope)
            )

    @staticmethod
    def random_variable(rng):
        kind = rng.choice(["integer", "integer", "real", "log", "choice", "options"])
        low = rng.randint(1, 3) if kind == "log" else rng.randint(-3, 3)
        values = ("c", "a", "b", 7) if kind == "options" else (low, low + rng.choice([0, 1, 2, 5, 30]))
        return kind, values, rng.random() < 0.25

    @property
    def text(self):
        lines = []
        for label, node in self.nodes.items():
            lines.append(f"node({label!r}, {node['low']}, {node['high']}, {tuple(node['variables']) or 'empty'})")
            places = [f"conjunction({label!r}, {tuple(options)}, TRUE)" for options in node["fixed"]]
            places[node["free_at"] : node["free_at"]] = [f"conjunction({label!r}, {c!r}, FALSE)" for c in node["free"]]
            lines += places
        for name, (kind, values, untouchable) in self.variables.items():
            described = f"{values}, 'choice'" if kind == "options" else f"{values[0]}, {values[1]}, {kind!r}"
            lines.append(f"var({name!r}, {described}, {untouchable})")
        return "\n".join([*lines, *(f"constraint{constraint}" for constraint in self.constraints)])

    def schema(self):
        """None if the template is refused."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", gf.GenofuzzWarning)
            try:
                return gf.parse_grammar(self.text)
            except gf.LocatedError:
                return None

    def check(self, tree):
        """Assert that the tree is valid, and return its size and depth."""
        assert tree.label == "N0"
        visited = list(visit(tree, (), ()))
        for node, _, _ in visited:
            self.check_node(node)
        for label, name, condition, scope in self.constraints:
            kind, options, _ = self.variables[name]
            groups = defaultdict(list)
            for node, address, ancestors in visited:
                if node.label == label:
                    shared = [address[:i] for i, ancestor in enumerate(ancestors) if ancestor == scope]
                    for group in {"sibling": [address[:-1]], "level": [len(address)], "all": [0]}.get(scope, shared):
                        groups[group].append(options.index(node[name]) if kind == "options" else node[name])
            for values in groups.values():
                if condition == "!=":
                    assert len(set(values)) == len(values)
                else:
                    assert all(ORDERS[condition](later, earlier) for earlier, later in pairwise(values))
        return len(visited), 1 + max(len(address) for _, address, _ in visited)

    def check_node(self, node):
        rule = self.nodes[node.label]
        assert rule["low"] <= len(node.children) <= rule["high"]
        free = [rule["free"]] * (len(node.children) - len(rule["fixed"]))
        places = rule["fixed"][: rule["free_at"]] + free + rule["fixed"][rule["free_at"] :]
        assert all(child.label in place for child, place in zip(node.children, places, strict=True))
        for name in rule["variables"]:
            kind, values, _ = self.variables[name]
            assert node[name] in values if kind == "options" else values[0] <= node[name] <= values[1]
            assert kind == "options" or type(node[name]) is (float if kind in ("real", "log") else int)


def some(rng, items, most):
    return rng.sample(items, rng.randint(1, min(most, len(items))))


def visit(node, address, ancestors):
    yield node, address, ancestors
    for position, child in enumerate(node.children):
        yield from visit(child, (*address, position), (*ancestors, node.label))
