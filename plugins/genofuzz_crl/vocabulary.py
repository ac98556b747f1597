"""What the names, numbers and words in knowledge mean for one table."""

from __future__ import annotations

import math
from dataclasses import replace
from datetime import datetime, timedelta

from lark import Token

import genofuzz as gf
from genofuzz_crl.logic import FuzzySet
from genofuzz_crl.syntax import Line, Phrase, number_of, text_of, value_of
from genofuzz_fuzzy.words import landmarks

ABOUT = 0.25
"""The width of `about` without ±, in standard deviations of the column."""

_WORDS = ("low", "medium", "high")


class Vocabulary:
    """Turns tokens into inputs and fuzzy sets in scaled units, and notes in `meanings` what it took from the data."""

    def __init__(self, data: gf.Dataset, lines: list[Line]) -> None:
        self.data, self.encoding = data, data.encoding
        self.meanings: dict[str, None] = {}
        self.defined: dict[str, tuple[Line, Phrase]] = {
            _fold(line.tree.children[0]): (line, line.tree.children[1])
            for line in lines
            if line.tree.data == "definition"
        }

    def target(self, line: Line, name: Phrase) -> None:
        """Refuse a name other than the target's."""
        text, target = text_of(name.children[0]), self.encoding.target.name
        is_column = _fold(text) in map(_fold, self.encoding.columns)
        if _fold(text) == _fold(target) or (_fold(text) == "y" and not is_column):
            return
        problem = f"'{text}' is an input" if is_column else f"There is no column '{text}'"
        raise line.error(name, f"{problem}, and this place is for the target. Did you mean '{target}'?")

    def features(self, line: Line, name: Phrase) -> list[int]:
        """The inputs that one column of the table became."""
        text, columns = text_of(name.children[0]), self.encoding.columns
        matches = [text] if text in columns else [column for column in columns if _fold(column) == _fold(text)]
        if len(matches) > 1:
            raise line.error(name, f"'{text}' could be the column '{matches[0]}' or '{matches[1]}'. Spell it exactly.")
        if not matches and _fold(text) == _fold(self.encoding.target.name):
            raise line.error(name, f"'{text}' is the target, and this place is for an input.")
        if not matches:
            raise line.error(name, f"There is no column '{text}'. {gf.suggest(text, self.encoding.inputs)}")
        if reason := self.encoding.left_out.get(matches[0]):
            raise line.error(name, f"The column '{matches[0]}' is not an input: it is {reason}. Drop this statement.")
        return self.encoding.inputs[matches[0]]

    def input(self, line: Line, name: Phrase) -> int:
        """The input for a column of numbers or dates."""
        input = self.features(line, name)[0]
        if (feature := self.encoding.features[input]).kind == "category":
            example = f'if {feature.column} is "{feature.level}" then ...'
            raise line.error(name, f"'{feature.column}' holds categories, which have no order. Write: {example}")
        return input

    def condition(self, line: Line, name: Phrase, node: Phrase) -> list[tuple[int, FuzzySet]]:
        """`name is ...` as a set for each input that it speaks of."""
        inputs = self.features(line, name)
        first, last = (self.encoding.features[inputs[end]] for end in (0, -1))
        token = node.children[0]
        asks_missing = node.data == "word" and _fold(text_of(token)) == "missing" and last.kind == "missing"
        if first.kind != "category":
            if asks_missing:
                return [(inputs[0], FuzzySet(first.fill, first.fill)), (inputs[-1], FuzzySet(1.0, 1.0))]
            return [(inputs[0], self.fuzzy_set(line, node, first, self.data.X[:, inputs[0]]))]
        if node.data not in ("word", "exactly") or any(node.children[1:]):
            raise line.error(node, f"'{first.column}' holds categories. Name one, such as \"{first.level}\".")
        levels = {self.encoding.features[j].level or "missing": j for j in reversed(inputs)}
        folded = {_fold(level): j for level, j in levels.items()}
        text = text_of(token)
        if (chosen := levels.get(text, folded.get(_fold(text)))) is None:
            raise line.error(node, f"'{first.column}' has no category '{text}'. {gf.suggest(text, sorted(levels))}")
        return [(j, FuzzySet(float(j == chosen), float(j == chosen))) for j in inputs]

    def fuzzy_set(self, line: Line, node: Phrase, feature: gf.Feature, values: gf.Array | None) -> FuzzySet:
        """A set on `feature`, whose training `values` give `low`, `medium` and `high` their meaning."""
        if node.data == "word":
            return self._word(line, node, feature, values)
        *numbers, width = node.children
        ends = [self.number(line, token, feature) for token in numbers]
        spread = number_of(width) / feature.scale if width else 0.0
        if node.data == "about" and not width:
            spread = ABOUT
            self.meanings[f"'about' without ± is ± {ABOUT * feature.scale:.3g} for {feature.name}."] = None
        low, high = -math.inf if node.data == "below" else ends[0], math.inf if node.data == "above" else ends[-1]
        return FuzzySet(low, high, spread)

    def number(self, line: Line, token: Token, feature: gf.Feature) -> float:
        value = value_of(token)
        if isinstance(value, datetime) != (feature.kind == "date"):
            advice = "dates. Write one as 2024-01-31" if feature.kind == "date" else "numbers, not dates"
            raise line.error(token, f"'{feature.name}' holds {advice}.")
        days = (value - datetime(1970, 1, 1)) / timedelta(days=1) if isinstance(value, datetime) else value
        return feature.encode(days)

    def rate(self, input: int, derivative: int) -> gf.Feature:
        """The units of the target's slope or curvature in an input."""
        target, feature = self.encoding.target, self.encoding.features[input]
        name = f"the {('slope', 'curvature')[derivative - 1]} of {target.name} in {feature.name}"
        return replace(target, name=name, center=0.0, scale=target.scale / feature.scale**derivative)

    def _word(self, line: Line, node: Phrase, feature: gf.Feature, values: gf.Array | None) -> FuzzySet:
        word = text_of(node.children[0])
        if _fold(word) in self.defined:
            return self.fuzzy_set(*self.defined[_fold(word)], feature, values)
        known = [*self.defined, *(() if values is None else _WORDS)]
        if values is None or _fold(word) not in known:
            advice = f"{gf.suggest(word, known)} " if known else ""
            raise line.error(node, f"'{word}' means nothing for {feature.name}. {advice}A 'define' line adds a word.")
        _, low, medium, high, _ = landmarks(values, self.data.weight)
        relation, at, fuzzy = {
            "low": ("below", low, FuzzySet(-math.inf, low, (medium - low) / 2)),
            "medium": ("about", medium, FuzzySet(medium, medium, (high - low) / 4)),
            "high": ("above", high, FuzzySet(high, math.inf, (high - medium) / 2)),
        }[_fold(word)]
        fuzzy = replace(fuzzy, spread=fuzzy.spread or ABOUT)
        meaning = f"{relation} {feature.format(feature.decode(at))} ± {fuzzy.spread * feature.scale:.3g}"
        self.meanings[f"'{feature.name} is {_fold(word)}' means {meaning}."] = None
        return fuzzy


def _fold(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
