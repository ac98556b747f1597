"""A fitted CRL model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import genofuzz as gf
from genofuzz_crl.model import SplineModel
from genofuzz_crl.rules import Rule, link_notes, rules_of, steps_of
from genofuzz_crl.splines import firing
from genofuzz_crl.verdicts import PathStep, Verdict

if TYPE_CHECKING:
    from genofuzz_crl.audit import Audit


@dataclass(eq=False)
class CRLPredictor(gf.Predictor):
    model: SplineModel
    encoding: gf.Encoding
    verdicts_: Sequence[Verdict]
    meanings: Sequence[str]
    audit: Audit | None = None
    """None for a loaded model."""

    @property
    def degrees_(self) -> gf.Array:
        """Each statement's degree in order, and then those of the user's own constraints."""
        return np.array([verdict.degree for verdict in self.verdicts_])

    @cached_property
    def path_(self) -> list[PathStep]:
        """The error and the degrees for a range of λ. Empty without a vague statement, and for a loaded model."""
        return self.audit.path() if self.audit else []

    def predict(self, X: gf.Array) -> gf.Array:
        return self.model(X)

    def rules(self) -> list[Rule]:
        return rules_of(self.model, self.encoding)

    def notes(self) -> list[str]:
        return [*link_notes(self.model, self.encoding.target), *map(str, self.verdicts_), *self.meanings]

    def explain(self, X: gf.Array) -> tuple[gf.Array, gf.Array]:
        """The rules share the way from the first rule's value to the prediction as they share the sum."""
        model, target = self.model, self.encoding.target
        strength = np.concatenate([np.ones((1, len(X))), *(firing(grid, X) for grid in model.grids)]).T
        added = strength * np.concatenate([[0.0], *model.coefficients])
        moved, shift = model(X) - model.start, added.sum(axis=1)
        added *= np.divide(moved, shift, out=np.ones(len(X)), where=np.abs(shift) > 1e-9)[:, None] * target.scale
        added[:, 0] = target.decode(model.start)
        return strength, added

    def steps(self) -> list[tuple[str, str]]:
        return steps_of(self.model)

    def sections(self, data: gf.Dataset) -> list[gf.Section]:
        from genofuzz_crl.sections import sections_of

        return sections_of(self, data)

    def state(self, keep_rows: bool) -> dict[str, Any]:
        return {**self.model.state(), "verdicts": list(map(asdict, self.verdicts_)), "meanings": list(self.meanings)}

    @classmethod
    def load(cls, state: Mapping[str, Any], encoding: gf.Encoding) -> CRLPredictor:
        model = SplineModel.load(state, len(encoding.features))
        return cls(model, encoding, list(map(Verdict.load, state["verdicts"])), list(map(str, state["meanings"])))
