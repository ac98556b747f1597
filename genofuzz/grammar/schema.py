"""A compiled grammar, whichever notation it came from."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from random import Random
from typing import Any

from genofuzz.errors import GenofuzzError, Source, suggest
from genofuzz.genotype import validation
from genofuzz.genotype.growth import Grower
from genofuzz.genotype.kinds import Constraint, Kind
from genofuzz.genotype.node import Node, make, nodes
from genofuzz.genotype.operators import Operators
from genofuzz.genotype.repair import repair
from genofuzz.genotype.space import Space
from genofuzz.genotype.variable import Variable
from genofuzz.grammar import checks, layout
from genofuzz.grammar.bnf import compile_bnf
from genofuzz.grammar.lookahead import Lookahead
from genofuzz.grammar.sentences import parse_sentence
from genofuzz.grammar.syntax import DATA_PARAMETERS, Parameters
from genofuzz.grammar.template import compile_template
from genofuzz.grammar.tree_text import read_tree

NOTATIONS = ("gt", "bnf", "pybnf")
MAX_CHARACTERS = 2_000_000


class Schema(Space):
    """The trees that a grammar allows. Get one from `load_grammar` or `parse_grammar`.

    Attributes:
        source: the grammar's text and name.
        notation: "gt", "bnf" or "pybnf".
        params: the value of each parameter that the grammar has.
        labels: the names of its nodes or rules.
    """

    def __init__(self, source: Source, notation: str, params: Mapping[str, float]) -> None:
        if len(source.text) > MAX_CHARACTERS:
            raise GenofuzzError(f"{source.name} has {len(source.text):,} characters. The limit is {MAX_CHARACTERS:,}.")
        self.source, self.notation, self._given = source, notation, tuple(params.items())
        parameters, constraints = Parameters(params, source), list[Constraint]()
        if notation == "gt":
            kinds, root, constraints = compile_template(source, parameters)
        else:
            kinds, root = compile_bnf(source, parameters)
        self.params = parameters.settled()
        super().__init__(kinds, root, constraints, layout.lay_out if notation == "pybnf" else None)
        self._by_label: dict[str, list[Kind]] = {}
        for kind in kinds:
            self._by_label.setdefault(kind.label, []).append(kind)
        self.warnings = checks.check(self, source)

    def sample(
        self,
        count: int = 1,
        seed: int | None = None,
        *,
        init: str = "ptc2",
        max_size: int | None = None,
        max_depth: int | None = None,
    ) -> list[Node]:
        """Random trees of various sizes, all different while the grammar has that many."""
        if count < 0:
            raise GenofuzzError(f"The count must be 0 or more, not {count}.")
        return Operators(self, max_size, max_depth).population(count, Random(None if seed is None else str(seed)), init)

    def validate(self, tree: Node) -> None:
        """Raise a `GenofuzzError` that says why, unless the grammar allows the tree."""
        validation.validate(self, tree)

    def repair(self, tree: Node) -> Node | None:
        """The tree with its constraints restored, or None if they cannot be."""
        return repair(validation.adopt(self, tree), Grower(Random(0)))

    def parse(self, text: str) -> Node:
        """The tree with that `text`. Of a BNF sentence's trees it is a smallest, and always the same."""
        source = Source(text)
        if self.notation != "gt":
            return parse_sentence(self._lookahead, source)
        tree = read_tree(source, self.node)
        try:
            return validation.validate(self, tree)
        except GenofuzzError as error:
            raise source.error(0, str(error)) from None

    def node(self, label: str, /, *children: Node | Iterable[Node], **values: Any) -> Node:
        """A node built by hand. In BNF, `choice=` names the alternative where the children leave a doubt."""
        kinds = self._kinds(label)
        if "children" in values and "children" not in kinds[0].positions:
            children += (values.pop("children"),)
        below = nodes(n for child in children for n in (child if isinstance(child, list | tuple) else [child]))
        kind = kinds[0] if self.notation == "gt" else _alternative(kinds, below, values)
        if values.keys() != kind.positions.keys():
            for name in values:
                self.variable(label, name)
            raise GenofuzzError(
                f"'{label}' needs a value for {', '.join(v for v in kind.positions if v not in values)}."
            )
        if below or kind.slots:
            validation.check_children(kind, below)
        return make(kind, below, tuple([variable.gene(values[variable.name]) for variable in kind.variables]))

    def variable(self, label: str, name: str) -> Variable:
        kind = self._kinds(label)[0]
        if name not in kind.positions:
            raise GenofuzzError(f"'{label}' has no variable '{name}'. {suggest(name, kind.positions)}")
        return kind.variables[kind.positions[name]]

    def counts(self, label: str, child: str) -> tuple[int, int]:
        """The fewest and the most children labelled `child` that a template's node can have."""
        wanted = self._kinds(child)[0]
        slots = [slot for slot in self._kinds(label)[0].slots if wanted in slot.allowed]
        return sum(slot.low for slot in slots if len(slot.kinds) == 1), sum(slot.high for slot in slots)

    def require(self, needs: Mapping[str, Iterable[str]], *, by: str, inputs: int | None = None) -> None:
        """Refuse a grammar that lacks these labels and their variables, or was built for another number of inputs."""
        for label, names in needs.items():
            try:
                self._kinds(label)
                for name in names:
                    self.variable(label, name)
            except GenofuzzError as error:
                reads = ", ".join(f"{label}({', '.join(names)})" for label, names in needs.items())
                raise GenofuzzError(f"{self.source.name} does not suit {by}, which reads {reads}. {error}") from None
        for name in DATA_PARAMETERS:
            if inputs is not None and self.params.get(name, inputs) != inputs:
                raise GenofuzzError(
                    f"{self.source.name} was built for {self.params[name]} inputs, but the data has {inputs}. "
                    f"Load it with params={{'{name}': {inputs}}}."
                )

    def summary(self) -> dict[str, Any]:
        """The least depth and size, the labels that recurse, and the number of trees (None if it is endless)."""
        trees = checks.language_size(self)
        return {
            "least_depth": self.root.least_depth,
            "least_size": int(self.root.least()),
            "recursive": list(dict.fromkeys(kind.label for kind in self.kinds if kind.recursive)),
            "trees": trees if isinstance(trees, int) else None,
        }

    def _kinds(self, label: str) -> list[Kind]:
        if label not in self._by_label:
            raise GenofuzzError(f"The grammar has no label '{label}'. {suggest(str(label), self.labels)}")
        return self._by_label[label]

    @cached_property
    def _lookahead(self) -> Lookahead:
        return Lookahead(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return compiled, (self.source, self.notation, self._given)

    def __repr__(self) -> str:
        return f"<Schema {self.source.name}: {', '.join(self.labels[:8])}{', ...' * (len(self.labels) > 8)}>"


@lru_cache(maxsize=32)
def compiled(source: Source, notation: str, params: tuple[tuple[str, float], ...]) -> Schema:
    return Schema(source, notation, dict(params))


def _alternative(kinds: list[Kind], children: tuple[Node, ...], values: dict[str, Any]) -> Kind:
    if kinds[0].variables:
        inside = (k for k in kinds if k.variables[0].low <= values.get("value", 0) <= k.variables[0].high)
        return next(inside, kinds[0])
    choice = values.pop("choice", None)
    fitting = [
        kind
        for kind in kinds
        if choice in (None, kind.choice) and [slot.kinds[0].label for slot in kind.slots] == [c.label for c in children]
    ]
    if len(fitting) != 1:
        problem = "Several alternatives" if fitting else "No alternative"
        raise GenofuzzError(f"{problem} of <{kinds[0].label}> would take these children. Give choice=, counted from 0.")
    return fitting[0]
