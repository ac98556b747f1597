"""The fitted formula. It predicts by reading the very text that it shows, and needs only NumPy."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_symbolic.program import TINY, Program
from genofuzz_symbolic.reader import Reader, size_of

HUGE = 1e100
"""A prediction this many standard deviations from zero has overflowed in all but name."""

_CODE = {op: f"{{0}} {op} {{1}}" for op in "+-*/"} | {
    "pdiv": f"choose(fabs({{1}}) - {TINY}, {{0}} / choose(fabs({{1}}) - {TINY}, {{1}}, 1.0), 1.0)",
    "pow": "pow({0}, {1})",
    "min": "fmin({0}, {1})",
    "max": "fmax({0}, {1})",
    "neg": "-{0}",
    "abs": "fabs({0})",
}


@dataclass(frozen=True)
class Formula:
    """A formula in the columns' names and units. `str` gives its text."""

    terms: tuple[str, ...]
    rmse: float
    """On the training rows that the search scored."""

    @property
    def size(self) -> int:
        """How many numbers, inputs, operators and functions it holds."""
        return size_of(str(self))

    def __str__(self) -> str:
        return " ".join(self.terms)


class FormulaPredictor(gf.Predictor):
    """The last formula of a front. Where it is undefined or overflows, the prediction is `fallback`.

    Attributes:
        formula_: the model as text.
        front_: formulas of growing size and falling error, from a constant to the model.
    """

    def __init__(self, front: Sequence[Formula], fallback: float, encoding: gf.Encoding) -> None:
        self.front_, self.formula_, self.fallback = list(front), str(front[-1]), fallback
        self._features, self._target = encoding.features, encoding.target
        self._reader = Reader([feature.name for feature in encoding.features])
        self._program = self._reader.read(self.formula_)
        # Unlike `decode`, (scaled - zero) * scale takes an input back to its own units with an exact 0 for 0.
        used = {j: self._features[j] for op, j, _ in self._program.steps if op == "x"}
        self._used = {j: (feature.encode(0.0), feature.scale) for j, feature in used.items()}
        self._reach = min(HUGE * self._target.scale, 1e308)
        if len(self._program.terms) > 1 or any(op == "z" for op, _, _ in self._program.steps):
            raise ValueError("its formula is not finished")

    def predict(self, X: gf.Array) -> gf.Array:
        values = self._evaluate(self._program, X)
        if isinstance(values, np.ndarray):
            return self._target.encode(np.where(abs(values) < self._reach, values, self.fallback))
        return np.full(len(X), self._target.encode(values if abs(values) < self._reach else self.fallback))

    def rules(self) -> Sequence[str]:
        """The formula, a term at a time."""
        first, *others = self.front_[-1].terms
        return [f"{self._target.name} = {first}", *others]

    def notes(self) -> Sequence[str]:
        notes = []
        if any(op == "pdiv" for op, _, _ in self._program.steps):
            notes.append("pdiv(a, b) is a/b, or 1 where b is 0.")
        if flags := [j for j in self._used if self._features[j].kind in ("category", "missing")]:
            notes.append(f"A condition such as {self._reader.spellings[flags[0]]} is 1 where it holds, and else 0.")
        if any(self._features[j].kind == "date" for j in self._used):
            notes.append("A date counts days since 1970-01-01.")
        return notes

    def explain(self, X: gf.Array) -> tuple[gf.Array, gf.Array]:
        """Each term's share of the terms' total size, and its value."""
        added = np.empty((len(X), len(self.front_[-1].terms)))
        for k, term in enumerate(self.front_[-1].terms):
            added[:, k] = self._evaluate(self._reader.read(term), X)
        undefined = ~np.broadcast_to(abs(self._evaluate(self._program, X)) < self._reach, len(X))
        added[undefined] = 0.0
        added[undefined, -1] = self.fallback
        total = np.abs(added).sum(axis=1, keepdims=True)
        return np.abs(added) / np.where(total > 0, total, 1.0), added

    def sections(self, data: gf.Dataset) -> Sequence[gf.Section]:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 3.4), layout="constrained")
        axes = figure.subplots()
        sizes, errors = [formula.size for formula in self.front_], [formula.rmse for formula in self.front_]
        axes.plot(sizes, errors, marker="o", drawstyle="steps-post")
        axes.set(xlabel="size", ylabel=f"training RMSE of {self._target.name}")
        if 0 < min(errors) < max(errors) / 30:
            axes.set_yscale("log")
        return [
            gf.Section(
                "Accuracy against size",
                "The most accurate formula found at each size. The last is the model.",
                ["size", "training RMSE", "formula"],
                [(formula.size, f"{formula.rmse:.3g}", str(formula)) for formula in self.front_],
                {"Accuracy against size": figure},
            )
        ]

    def steps(self) -> Sequence[tuple[str, str]]:
        steps = []
        for index, (op, a, b) in enumerate(self._program.steps):
            if op == "x":
                code = f"(x[{a}] - {_literal(self._used[a][0])}) * {_literal(self._used[a][1])}"
            elif op == "number":
                code = _literal(self._program.constants[a])
            else:
                code = _CODE.get(op, op + "({0})").format(f"v{a}", f"v{b}")
            steps.append((f"v{index}", code))
        value = f"v{self._program.terms[0]}"
        finite = f"choose({_literal(self._reach)} - fabs({value}), {value}, {_literal(self.fallback)})"
        return [*steps, ("result", f"({finite} - {_literal(self._target.center)}) / {float(self._target.scale)!r}")]

    def state(self, keep_rows: bool) -> dict[str, Any]:
        return {"front": [asdict(formula) for formula in self.front_], "fallback": self.fallback}

    @classmethod
    def load(cls, state: Mapping[str, Any], encoding: gf.Encoding) -> FormulaPredictor:
        front = [Formula(tuple(map(str, entry["terms"])), float(entry["rmse"])) for entry in state["front"]]
        return cls(front, float(state["fallback"]), encoding)

    def _evaluate(self, program: Program, X: gf.Array) -> Any:
        columns = X[0] if len(X) == 1 else X.T  # Numbers are ten times as quick as arrays of one.
        return program.evaluate({j: (columns[j] - zero) * scale for j, (zero, scale) in self._used.items()})[0]


def _literal(value: float) -> str:
    return "(1e308 * 10.0)" if math.isinf(value) else f"({float(value)!r})"
