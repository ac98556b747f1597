"""Parsed lines of knowledge to clauses about one table."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from lark import Token, Tree

import genofuzz as gf
from genofuzz_crl.contradictions import refuse_contradictions
from genofuzz_crl.logic import FuzzySet
from genofuzz_crl.statements import Box, Clause, Knowledge, Pins, Quantity, Statement
from genofuzz_crl.syntax import Line, Phrase, number_of, parse
from genofuzz_crl.vocabulary import ABOUT, Vocabulary

FLANK = 0.1
"""The flank that a sharp conclusion gets in a vague statement, with target and inputs in standard deviations."""

_REACHED = math.exp(-2)
"""A premise must come within two widths of the domain."""

_RISES, _FALLS = FuzzySet(low=0.0), FuzzySet(high=0.0)


def understand(source: gf.Source, data: gf.Dataset) -> Knowledge:
    """The knowledge in `source`, or a located error for what does not fit the table or contradicts itself."""
    lines = parse(source)
    reader = _Reader(data, lines)
    statements = tuple(reader.statement(line) for line in lines if line.is_statement)
    indicators = frozenset(j for j, feature in enumerate(reader.features) if feature.kind in ("category", "missing"))
    knowledge = Knowledge(source, statements, reader.domain, indicators, tuple(reader.words.meanings))
    refuse_contradictions(knowledge)
    return knowledge


class _Reader:
    def __init__(self, data: gf.Dataset, lines: list[Line]) -> None:
        self.data, self.words = data, Vocabulary(data, lines)
        self.features, self.target = data.encoding.features, data.encoding.target
        low, high = np.array([(f.encode(f.low), f.encode(f.high)) for f in self.features]).T.copy()
        for line in lines:
            if line.tree.data == "range":
                name, *ends = line.tree.children
                j = self.words.input(line, name)
                first, last = (self.words.number(line, end, self.features[j]) for end in ends)
                if max(-first, last) > 1e6:
                    raise line.error(name, "This range is over a million times the data's spread. Narrow it.")
                low[j], high[j] = min(low[j], first), max(high[j], last)
        # Rounded outward as the rows are, so that the last digits of the scaling leave no trace in the model.
        self.domain = Box((np.rint(low * 2**30) - 1) / 2**30, (np.rint(high * 2**30) + 1) / 2**30)

    def statement(self, line: Line) -> Statement:
        *opening, claim = line.tree.children
        premise: tuple[tuple[int, FuzzySet], ...] = ()
        for condition in line.tree.find_data("condition"):
            premise += tuple(self._condition(line, *condition.children))
            if Clause(premise, Quantity(), _RISES).region(self.domain, _REACHED).empty:
                raise line.error(condition, "This condition and an earlier one cannot both hold. Drop or change one.")
        self.words.target(line, next(child for child in claim.children if isinstance(child, Tree)))
        clauses = [replace(own, premise=premise + own.premise) for own in getattr(self, f"_{claim.data}")(line, claim)]
        for condition in line.tree.find_data("condition"):
            self._refuse_senseless(line, condition, clauses)
        clauses = [clause for clause in clauses if not clause.region(self.domain, _REACHED).empty]
        if not clauses:
            raise line.error(claim, "This leaves no part of the domain to speak of. Narrow the ±, or widen the range.")
        if any(isinstance(word, Token) for word in opening) or any(fuzzy.spread for _, fuzzy in premise):
            clauses = [self._with_flank(clause) for clause in clauses]
        return Statement(line.text, line.number, line.offset + line.tree.meta.start_pos, tuple(clauses))

    def _condition(self, line: Line, name: Phrase, node: Phrase) -> list[tuple[int, FuzzySet]]:
        sets = self.words.condition(line, name, node)
        for j, fuzzy in sets:
            if Clause(((j, fuzzy),), Quantity(), _RISES).region(self.domain, _REACHED).empty:
                feature = self.features[j]
                ends = (feature.format(feature.decode(end[j])) for end in (self.domain.low, self.domain.high))
                raise line.error(
                    node,
                    f"This lies outside the domain, where {feature.name} runs from {' to '.join(ends)}. "
                    f"Mend the number, or widen the domain with a line '{feature.name} ranges from ... to ...'.",
                )
        return sets

    def _refuse_senseless(self, line: Line, condition: Phrase, clauses: list[Clause]) -> None:
        """Refuse a condition that the claim would ignore, or that leaves the claim nothing to speak of."""
        (j, _), *others = self.words.condition(line, *condition.children)
        column = self.features[j].column
        for quantity in (clause.quantity for clause in clauses):
            if all(j in dict(pins) for _, pins in quantity.terms):
                message = (
                    f"Both points set '{column}', so this condition has no effect. Drop it, or name another input."
                )
                raise line.error(condition, message)
            if quantity.input == j and others:  # Only `is missing` gives a number more than one set.
                message = f"Where '{column}' is missing it has no value to vary. Drop this, or name another input."
                raise line.error(condition, message)

    def _with_flank(self, clause: Clause) -> Clause:
        if clause.conclusion.spread:
            return clause
        quantity = clause.quantity
        units = self.words.rate(quantity.input, quantity.derivative) if quantity.derivative else self.target
        self.words.meanings[f"A vague statement's sharp limit on {units.name} is ± {FLANK * units.scale:.3g}."] = None
        return replace(clause, conclusion=replace(clause.conclusion, spread=FLANK))

    def _signs(self, line: Line, claim: Phrase, derivative: int) -> list[Clause]:
        _, verb, names = claim.children
        sign = _RISES if verb.type in ("INCREASES", "RISES", "CONVEX") else _FALLS
        return [Clause((), Quantity(derivative, self.words.input(line, name)), sign) for name in names.children]

    def _direction(self, line: Line, claim: Phrase) -> list[Clause]:
        return self._signs(line, claim, 1)

    def _shape(self, line: Line, claim: Phrase) -> list[Clause]:
        return self._signs(line, claim, 2)

    def _value(self, line: Line, claim: Phrase) -> list[Clause]:
        fuzzy = self.words.fuzzy_set(line, claim.children[1], self.target, self.data.y)
        # A hair inside, so that scaling back to the user's units cannot round across a bound.
        low, high = (
            end + side * 1e-14 * (abs(end) + abs(self.target.center / self.target.scale)) if math.isfinite(end) else end
            for end, side in ((fuzzy.low, 1), (fuzzy.high, -1))
        )
        return [Clause((), Quantity(), replace(fuzzy, low=low, high=high) if low < high else fuzzy)]

    def _derivative(self, line: Line, claim: Phrase) -> list[Clause]:
        kind, _, name, node = claim.children
        derivative, input = 1 if kind.type == "SLOPE" else 2, self.words.input(line, name)
        fuzzy = self.words.fuzzy_set(line, node, self.words.rate(input, derivative), None)
        return [Clause((), Quantity(derivative, input), fuzzy)]

    def _comparison(self, line: Line, claim: Phrase) -> list[Clause]:
        _, here, relation, factor, name, there, width = claim.children
        self.words.target(line, name)
        times = number_of(factor) if factor else 1.0
        edge = (times - 1) * self.target.center / self.target.scale + 0.0
        spread = number_of(width) / self.target.scale if width else ABOUT * (relation.data == "near")
        if spread and not width:
            self.words.meanings[f"'about' without ± is ± {ABOUT * self.target.scale:.3g} for {self.target.name}."] = (
                None
            )
        low, high = -math.inf if relation.data == "under" else edge, math.inf if relation.data == "over" else edge
        terms = ((1.0, self._pins(line, here)), (-times, self._pins(line, there)))
        return [Clause((), Quantity(terms=terms), FuzzySet(low, high, spread))]

    def _pins(self, line: Line, point: Phrase) -> Pins:
        pins: dict[int, float] = {}
        for pin in point.children:
            name, token = pin.children
            is_number = token.type in ("NUMBER", "DATE")
            node = Tree("exactly", [token, None], pin.meta) if is_number else Tree("word", [token], pin.meta)
            for j, fuzzy in self._condition(line, name, node):
                if fuzzy.spread or fuzzy.low != fuzzy.high:
                    raise line.error(token, "A point needs one exact value for each input that it names.")
                if j in pins:
                    raise line.error(name, "This point names an input twice. Drop one.")
                pins[j] = fuzzy.low
        return tuple(sorted(pins.items()))

    def _peak(self, line: Line, claim: Phrase) -> list[Clause]:
        _, name, node = claim.children
        slope = Quantity(1, self.words.input(line, name))
        [(j, top)] = self._condition(line, name, node)
        return [
            Clause(((j, FuzzySet(high=top.low - top.spread)),), slope, _RISES),
            Clause(((j, FuzzySet(low=top.high + top.spread)),), slope, _FALLS),
        ]
