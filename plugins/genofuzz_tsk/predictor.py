"""The fitted TSK model, as the toolkit sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import genofuzz as gf
from genofuzz_tsk import wording
from genofuzz_tsk.antecedents import Antecedents, Condition, Matrix
from genofuzz_tsk.sample import GROSS
from genofuzz_tsk.system import System

if TYPE_CHECKING:
    from genofuzz_tsk.online import Memory


@dataclass(eq=False)
class TSKPredictor(gf.Predictor):
    encoding: gf.Encoding
    system: System
    cover: Matrix
    """Each rule's share of the training rows."""
    marks: Mapping[int, Sequence[float]]
    """What the words mean for each input that has a condition."""
    places: Sequence[Sequence[float]]
    """For each rule and each of its conditions, where along that input the rule acts. This picks the word."""
    noise: float
    epsilon: float
    memory: Memory | None

    @property
    def epsilon_(self) -> float:
        """The size of an error that costs nothing, in the target's units."""
        return self.epsilon * self.encoding.target.scale

    def predict(self, X: gf.Array) -> gf.Array:
        return self.system.predict(X)

    def rules(self) -> list[wording.Rule]:
        return wording.rules(self.system, self.encoding, self.cover.tolist(), self.marks, self.places, self.noise)

    def notes(self) -> list[str]:
        target = self.encoding.target
        notes = [f"Errors within ε = {self.epsilon_:.3g} cost nothing in the fit."]
        if self.system.limits is not None:
            low, high = (target.format(target.decode(limit)) for limit in self.system.limits)
            notes.append(
                f"A prediction is the rules' mean, weighted by how true each is, and kept from {low} to {high}."
            )
        return notes

    def explain(self, X: gf.Array) -> tuple[gf.Array, gf.Array]:
        firing, outputs = self.system.parts(X)
        # Where a limit holds the prediction back, the rules share the correction.
        correction = self.predict(X) - (firing * outputs).sum(axis=0)
        return firing.T, (firing * self.encoding.target.decode(outputs + correction)).T

    def outliers(self, data: gf.Dataset, predicted: gf.Array) -> Matrix:
        """The rows that count for less than a third of a well-fitted one."""
        return np.abs(data.y - predicted) > GROSS / 2.5 * self.noise

    def sections(self, data: gf.Dataset) -> list[gf.Section]:
        from genofuzz_tsk.plots import fuzzy_sets

        return fuzzy_sets(self.rules(), data)

    def steps(self) -> list[tuple[str, str]]:
        return self.system.steps()

    def export(self, to: str) -> str:
        from genofuzz_tsk.fis import fis

        if to != "fis":
            raise gf.GenofuzzError(f"A TSK model cannot be exported as '{to}'. Choose python, c or fis.")
        return fis(self.rules(), self.encoding)

    def update(self, data: gf.Dataset, *, forget: bool) -> None:
        self.system = self._memory().update(data, forget=forget)

    def state(self, keep_rows: bool) -> dict[str, Any]:
        system = self.system
        parts = zip(
            system.antecedents.premises(), system.lines.T.tolist(), self.cover.tolist(), self.places, strict=True
        )
        return {
            "terms": system.terms.tolist(),
            "rules": [
                {"if": list(map(list, premise)), "then": line, "share": share, "at": list(places)}
                for premise, line, share, places in parts
            ],
            "limits": system.limits and list(system.limits),
            "words": {str(j): list(marks) for j, marks in self.marks.items()},
            "noise": self.noise,
            "epsilon": self.epsilon,
            "rows": self._memory().state() if keep_rows else None,
        }

    @classmethod
    def load(cls, state: Mapping[str, Any], encoding: gf.Encoding) -> TSKPredictor:
        system, memory = _system(state, len(encoding.features)), None
        cover = np.array([float(rule["share"]) for rule in state["rules"]])
        marks = {
            j: np.array(state["words"][str(j)], float).reshape(5).tolist() for j in system.antecedents.input.tolist()
        }
        places = [_places(rule) for rule in state["rules"]]
        if state["rows"] is not None:
            from genofuzz_tsk.online import Memory

            memory = Memory.load(state["rows"], system, float(state["epsilon"]))
        return cls(encoding, system, cover, marks, places, float(state["noise"]), float(state["epsilon"]), memory)

    def _memory(self) -> Memory:
        if self.memory is None:
            raise gf.GenofuzzError(
                "This model's file holds no training rows, so it cannot add, forget or save any. "
                "Fit it again, and use save(path, keep_rows=True)."
            )
        return self.memory


def _places(rule: Mapping[str, Any]) -> list[float]:
    """A file without them takes its words from the centres."""
    centers = [center for _, center, _ in rule["if"]]
    return [float(place) for place, _ in zip(rule.get("at", centers), centers, strict=True)]


def _system(state: Mapping[str, Any], inputs: int) -> System:
    rules, terms = state["rules"], list(state["terms"])
    premises = [[Condition(*condition) for condition in rule["if"]] for rule in rules]
    if not all(j in range(inputs) for j in terms + [condition.input for premise in premises for condition in premise]):
        raise ValueError("a rule names an input that the model does not have")
    antecedents = Antecedents.of(premises)
    lines = np.array([rule["then"] for rule in rules], dtype=np.float64).reshape(len(rules), len(terms) + 1).T
    if not (rules and (antecedents.width > 0).all() and np.isfinite(np.append(lines, antecedents.parameters)).all()):
        raise ValueError("its rules are missing, or hold numbers that are not allowed")
    low, high = map(float, state["limits"] or (-np.inf, np.inf))
    if not low <= high:
        raise ValueError("its limits are out of order")
    return System(antecedents, np.array(terms, dtype=np.intp), lines, inputs, (low, high) if state["limits"] else None)
